//! The self-test's runner, with shell scripts for its steps.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, PROJECT, assert_has, read, temp, write};

tests! {
    [Python] => [
        right_values_pass,
        each_kind_of_failure_is_named_and_the_next_step_runs,
        hung_steps_end_within_the_limit_with_their_children,
        an_interrupt_ends_the_running_step,
        each_gpu_is_tested_alone_within_the_users_filter,
        nothing_passes_without_a_fitting_gpu,
        the_report_has_no_unrelated_variable,
        a_missing_emulator_is_said_plainly,
    ],
    [Python, Preloading] => [the_emulator_gets_the_configuration_of_the_gpu],
}

const ONE_GPU: &str = r"printf 'GPU\tgfx1151:xnack-\tA Radeon\n'";

pub struct Selftest {
    directory: TempDir,
    pub plan: Value,
}

impl Selftest {
    /// Each step is a name and a script.
    pub fn new(listing: &str, steps: &[(&str, &str)]) -> Self {
        let steps = steps.iter().map(|(name, script)| {
            json!({ "name": name, "command": ["sh", "-c", script], "advice": format!("fixing {name}.") })
        });
        let plan = json!({
            "subject": "ROCm 1.0", "attribute": "selftest", "gpus": ["gfx1100", "gfx1151"], "sdk": null, "seconds": 300,
            "listGpus": ["sh", "-c", listing], "steps": Vec::from_iter(steps),
        });
        Self {
            directory: temp(),
            plan,
        }
    }

    /// The words that start it.
    pub fn words(&self) -> Vec<String> {
        let plan = self.directory.path().join("plan.json");
        write(&plan, self.plan.to_string());
        Vec::from([
            "env".to_owned(),
            format!("PYTHONPATH={PROJECT}/pkgs/programs/fake-gpu"),
            "python3".to_owned(),
            "-B".to_owned(),
            format!("{PROJECT}/pkgs/programs/selftest/selftest.py"),
            format!("--plan={}", plan.display()),
        ])
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let words = self.words();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(arguments).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("DIR", self.directory.path());
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }
}

/// One field of each step, for each GPU.
pub fn of_steps(report: &Value, field: &str) -> Value {
    let each = |list: &Value, map: &dyn Fn(&Value) -> Value| {
        list.as_array().unwrap().iter().map(map).collect()
    };
    each(&report["gpus"], &|gpu| {
        each(&gpu["steps"], &|step| step[field].clone())
    })
}

/// Whether the process whose number is in `file` ends, as one that was killed soon does.
fn ends(file: &Path) -> bool {
    let status = format!("/proc/{}/status", read(file).trim());
    eventually(|| std::fs::read_to_string(&status).map_or(true, |text| text.contains("zombie")))
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        holds()
            || (
                std::thread::sleep(std::time::Duration::from_millis(20)),
                false,
            )
                .1
    })
}

fn right_values_pass() {
    let mut test = Selftest::new(
        ONE_GPU,
        &[
            ("kernel", "echo noise >&2; echo all agree"),
            ("rare", "exit 1"),
        ],
    );
    test.plan["steps"][1]["gpus"] = json!(["gfx1100"]);
    let report = test.run(&[]).ok().stdout;
    assert!(report.starts_with("Self-test of ROCm 1.0, built for gfx1100, gfx1151\nLinux "));
    assert_eq!(
        report.split_once("\n\n").unwrap().1,
        "GPU 0: gfx1151, A Radeon\nok        kernel: all agree\nskipped   rare: it does not support gfx1151\n\nAll values are right.\n"
    );
    let report = test.run(&["--json"]).ok().json();
    assert_eq!(
        [&report["ok"], &report["runs_on"]],
        [&json!(true), &json!("hardware")]
    );
}

fn each_kind_of_failure_is_named_and_the_next_step_runs() {
    let mut test = Selftest::new(
        ONE_GPU,
        &[
            ("values", "echo 2 of 9 are wrong; exit 3"),
            (
                "call",
                r"printf 'no such \377 file\n' >&2; echo hipMalloc: error; exit 1",
            ),
            ("crash", "kill -SEGV $$"),
            ("silence", "true"),
            ("absent", ""),
            ("last", "echo fine"),
        ],
    );
    test.plan["steps"][4]["command"] = json!(["/no/such/program"]);
    assert_eq!(
        of_steps(&test.run(&["--json"]).exits(1).json(), "status"),
        json!([["wrong", "failed", "crashed", "failed", "failed", "ok"]])
    );
    test.run(&[]).exits(1).prints(&[
        "WRONG     values: 2 of 9 are wrong\n          Try: `sudo dmesg",
        "FAILED    call: hipMalloc: error\n          | no such \u{fffd} file\n          Try: fixing call.\n",
        "CRASHED   crash: it died of signal 11",
        "FAILED    silence: it ended without a result",
        "FAILED    absent: it does not start",
        "Paste all of this into a bug report",
    ]);
    Outcome::of(test.command(&[]).env("HSA_OVERRIDE_GFX_VERSION", "11.0.0")).prints(&[
        "\nHSA_OVERRIDE_GFX_VERSION=11.0.0\n",
        "Try: again without HSA_OVERRIDE_GFX_VERSION",
    ]);
}

fn hung_steps_end_within_the_limit_with_their_children() {
    let hang = (
        "hang",
        "trap '' TERM; sleep 600 & echo $! >$DIR/child; wait",
    );
    let test = Selftest::new(ONE_GPU, &[hang, ("next", "echo fine"), hang, hang, hang]);
    let statuses = of_steps(
        &test.run(&["--json", "--timeout", "4"]).exits(1).json(),
        "status",
    );
    assert_eq!(
        [0, 1, 4].map(|step| &statuses[0][step]),
        ["timed_out", "ok", "not_run"]
    );
    assert!(ends(&test.directory.path().join("child")));
    for wrong in ["0", "nan", "-1", "soon"] {
        test.run(&["--timeout", wrong]).exits(2);
    }
}

fn an_interrupt_ends_the_running_step() {
    let test = Selftest::new(
        ONE_GPU,
        &[(
            "hang",
            "sleep 600 & echo $! >$DIR/new; mv $DIR/new $DIR/child; wait",
        )],
    );
    let mut runner = test.command(&[]).stderr(Stdio::null()).spawn().unwrap();
    let child = test.directory.path().join("child");
    assert!(eventually(|| child.exists()));
    Outcome::of(Command::new("sh").args(["-c", &format!("kill -INT {}", runner.id())])).ok();
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    assert!(ends(&child));
}

fn each_gpu_is_tested_alone_within_the_users_filter() {
    let three = r"echo a warning; printf 'GPU\t%s\tname\n' gfx1100 gfx1036 gfx1151";
    let test = Selftest::new(three, &[("which", "echo $HIP_VISIBLE_DEVICES")]);
    let skipped = "this build has no kernels for gfx1036";
    assert_eq!(
        of_steps(&test.run(&["--json"]).ok().json(), "found"),
        json!([["0"], [skipped], ["2"]])
    );
    test.run(&[])
        .prints(&["Try: `nix run .#gfx1036.selftest`."]);
    for filter in ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"] {
        let report = Outcome::of(test.command(&["--json"]).env(filter, "5, 0,GPU-ab"))
            .ok()
            .json();
        assert_eq!(
            of_steps(&report, "found"),
            json!([["5"], [skipped], ["GPU-ab"]])
        );
    }
}

fn nothing_passes_without_a_fitting_gpu() {
    for (listing, found) in [
        (
            r"printf 'GPU\tgfx1036\tname\n'",
            "there is no gfx1100 or gfx1151",
        ),
        ("echo only a warning", "there is no gfx1100 or gfx1151"),
        ("echo no device; exit 1", "no device"),
        ("kill -ABRT $$", "it died of signal 6"),
    ] {
        Selftest::new(listing, &[("kernel", "echo fine")])
            .run(&[])
            .exits(1)
            .prints(&[&format!("finding the GPUs: {found}"), "nix run .#doctor"]);
    }
}

fn the_report_has_no_unrelated_variable() {
    let test = Selftest::new(ONE_GPU, &[("kernel", "echo fine")]);
    let variables = [
        ("HF_TOKEN", "secret"),
        ("HIP_API_KEY", "secret"),
        ("ROCR_VISIBLE_DEVICES", "0"),
    ];
    let report = Outcome::of(test.command(&["--json"]).envs(variables))
        .ok()
        .json();
    assert_eq!(
        report["environment"],
        json!({ "ROCR_VISIBLE_DEVICES": "0" })
    );
}

fn configure(sdk: &Path, name: &str, version: u32, gpus: u32) {
    let settings = json!({ "vm": { "gpu": { "num_gpus": gpus, "device": { "gfx_target_version": version } } } });
    write(
        sdk.join(format!("share/rocjitsu/configs/{name}.json")),
        settings.to_string(),
    );
}

fn a_missing_emulator_is_said_plainly() {
    let mut test = Selftest::new(ONE_GPU, &[("kernel", "echo fine")]);
    let sdk = test.directory.path().join("sdk");
    let says = |test: &Selftest, words: &str| {
        let report = test.run(&["--emulated", "--json"]).exits(1).json();
        assert_has(report["problems"][0]["found"].as_str().unwrap(), &[words]);
        assert_eq!(report["gpus"], json!([]));
    };
    says(&test, "none is pinned for this GPU");
    test.plan["sdk"] = json!(sdk);
    says(&test, "nix build .#rocmPackages_10-bin.gfx1100.sdk");
    configure(&sdk, "gfx942", 90_402, 1);
    says(&test, "it has no lib/librocjitsu.so");
    write(sdk.join("lib/librocjitsu.so"), "no library");
    says(&test, "no configuration for gfx1151");
    // The loader would pass over it, and the steps would run on the real GPU.
    configure(&sdk, "gfx1151", 110_501, 1);
    says(&test, "librocjitsu.so does not load");
}

fn the_emulator_gets_the_configuration_of_the_gpu() {
    let test = Selftest::new(
        ONE_GPU,
        &[(
            "kernel",
            "grep -q librocjitsu /proc/$$/maps && cat $ROCJITSU_RUNTIME_DIR/config_path",
        )],
    );
    let sdk = test.directory.path().join("sdk");
    write(sdk.join("lib/empty.c"), "");
    Outcome::of(
        Command::new("cc")
            .args(["-shared", "empty.c", "-o", "librocjitsu.so"])
            .current_dir(sdk.join("lib")),
    )
    .ok();
    configure(&sdk, "a_pair", 110_501, 2);
    configure(&sdk, "halo", 110_501, 1);
    write(sdk.join("share/rocjitsu/configs/broken.json"), "[");
    test.run(&["--emulator", sdk.to_str().unwrap()])
        .ok()
        .prints(&[
            "\nemulated GPU 0: gfx1151",
            "configs/halo.json\n",
            "right on the emulator. No GPU was tested.",
        ]);
}
