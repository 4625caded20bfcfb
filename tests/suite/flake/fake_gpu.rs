//! The fake GPU below the real HIP of Debian 13, with the self-test's steps that need no compiler for the GPU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::flake::selftest::{Selftest, of_steps};
use crate::support::needs::debian_hip;
use crate::support::{Outcome, PROJECT, assert_has, read, temp};

tests! {
    [Hip] => [a_kernel_is_dispatched_on_each_gpu_and_its_values_are_wrong, a_driver_without_gpus_fails_the_first_step],
    [Python] => [the_doctor_reads_every_gpu_of_the_table_as_it_was_meant, the_commands_status_is_kept_and_bad_options_are_named],
}

/// The directory with `driver.so`, `gpus` and `hiprtc`. The programs have Debian 13's loader and libraries.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-gpu");
    std::fs::create_dir_all(&directory).unwrap();
    let script = r#"
        # Debian 12's kernel headers lack this directory.
        ln -sfT "$usr/include/libdrm" drm
        flags="-Wall -Wextra -Werror -idirafter $usr/include -idirafter ." libraries=$usr/lib/x86_64-linux-gnu
        cc $flags -shared -fPIC -fvisibility=hidden "$pkgs"/fake-gpu/driver/*.c -o driver.so
        ln -sf "$libraries/libamdhip64.so" .
        for step in gpus hiprtc; do
          c++ $flags -std=c++20 -D__HIP_PLATFORM_AMD__ "$pkgs/selftest/steps/$step.cpp" -L. -lamdhip64 -o $step \
            -Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,"$libraries",--dynamic-linker,"$libraries/ld-linux-x86-64.so.2"
        done"#;
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(&directory);
    Outcome::of(
        shell
            .env("usr", debian_hip())
            .env("pkgs", format!("{PROJECT}/pkgs/programs")),
    )
    .ok();
    directory
});

fn without_gpu(driver: &Path, gpus: &[&str]) -> Command {
    let mut command = Command::new("python3");
    command
        .args([
            "-B",
            &format!("{PROJECT}/pkgs/programs/fake-gpu/without_gpu.py"),
            "--driver",
        ])
        .arg(driver);
    command.args(gpus.iter().map(|gpu| format!("--gpu={gpu}")));
    command
}

fn real_selftest() -> Selftest {
    let mut test = Selftest::new("", &[("run-time compile", "")]);
    test.plan["gpus"] = json!(["gfx90a", "gfx1100"]);
    test.plan["listGpus"] = json!([BUILT.join("gpus")]);
    test.plan["steps"][0]["command"] = json!([BUILT.join("hiprtc")]);
    test
}

fn a_kernel_is_dispatched_on_each_gpu_and_its_values_are_wrong() {
    let (test, directory) = (real_selftest(), temp());
    let dispatches = directory.path().join("dispatches");
    let mut command = without_gpu(&BUILT.join("driver.so"), &["gfx1100", "gfx1030", "gfx90a"]);
    command
        .arg("--dispatches")
        .arg(&dispatches)
        .args(test.words())
        .arg("--json");
    let report = Outcome::of(&mut command).exits(1).json();
    assert_eq!(
        of_steps(&report, "status"),
        json!([["wrong"], ["skipped"], ["wrong"]]),
        "{report:#}"
    );
    assert_eq!(report["runs_on"], "fake");

    let dispatches = read(dispatches);
    let mut ours = Vec::from_iter(
        dispatches
            .lines()
            .filter(|line| line.contains("mirror_roots")),
    );
    ours.sort_unstable();
    assert_eq!(
        ours,
        [
            "0 gfx1100 mirror_roots_at_run_time",
            "2 gfx90a mirror_roots_at_run_time"
        ]
    );
}

fn a_driver_without_gpus_fails_the_first_step() {
    let test = real_selftest();
    let mut command = without_gpu(&BUILT.join("driver.so"), &["gfx1100"]);
    // The driver stays, with no GPU to offer, so that a real one is not found either.
    command
        .args(["env", "FAKE_GPU=/nowhere"])
        .args(test.words());
    Outcome::of(&mut command)
        .exits(1)
        .prints(&["FAILED    finding the GPUs: hipGetDeviceCount"]);
}

fn the_doctor_reads_every_gpu_of_the_table_as_it_was_meant() {
    let table: serde_json::Value =
        serde_json::from_str(&read(format!("{PROJECT}/pkgs/gpus.json"))).unwrap();
    let names = Vec::from_iter(
        table["gpus"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gpu| gpu["name"].as_str().unwrap()),
    );
    let doctor =
        format!(r#"python3 -B {PROJECT}/pkgs/programs/doctor/doctor.py --json --root "$FAKE_GPU""#);
    let report = Outcome::of(without_gpu(Path::new(""), &names).args(["sh", "-c", &doctor])).json();
    let seen = Vec::from_iter(
        report["gpus"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gpu| gpu["name"].as_str().unwrap()),
    );
    // The driver has one number for a GPU and its strict mode.
    assert_eq!(
        seen,
        Vec::from_iter(names.iter().map(|name| name.trim_end_matches("-strict")))
    );
}

fn the_commands_status_is_kept_and_bad_options_are_named() {
    let run =
        |gpus: &[&str], words: &[&str]| Outcome::of(without_gpu(Path::new(""), gpus).args(words));
    run(&["gfx1151"], &["--", "sh", "-c", "exit 7"]).exits(7);
    run(&["gfx1151"], &["sh", "-c", "kill -ABRT $$"]).exits(134);
    run(&["gfx1151"], &["no-such-program"]).fails(&["no-such-program"]);
    run(&["gfx1151"], &["--dispatches=/no/directory", "true"]).fails(&["/no/directory"]);
    run(&["gfx1151"], &["--emulator=/", "true"]).fails(&["There is no emulator in /"]);
    for (gpus, words, message) in [
        (&["gfx1115"][..], &["true"][..], "invalid choice: 'gfx1115'"),
        (&["gfx1151"], &[], "name a command"),
        (
            &["gfx1151"; 2],
            &["--emulator=/", "true"],
            "only one GPU can be emulated",
        ),
    ] {
        assert_has(&run(gpus, words).exits(2).stderr, &[message]);
    }
}
