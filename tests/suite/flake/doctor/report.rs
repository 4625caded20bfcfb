//! The report as a whole, its exit status, and the options.

use std::path::Path;

use serde_json::json;

use super::host::{FIRST_GPU, GIB, Host, doctor, with_status};
use crate::support::{Outcome, PROJECT, assert_has, read};

tests! {
    [Python] => [
        a_sound_strix_halo_gets_its_commands_and_settings,
        each_problem_comes_with_its_fix,
        what_cannot_be_read_is_unknown_and_not_ok,
        the_json_has_the_documented_fields,
        the_manual_shows_real_output,
        a_wrong_option_is_wrong_usage,
        this_host_is_read_as_it_is,
    ],
}

fn a_sound_strix_halo_gets_its_commands_and_settings() {
    assert_eq!(
        Host::strix_halo()
            .examine(&["--kyojin", "--model-gb", "95.5"])
            .ok()
            .stdout,
        r#"ok      /dev/kfd: readable and writable
ok      GPU: gfx1151
ok      GPU 0: gfx1151, integrated, as in AMD Strix Halo iGPU, 1.0 GiB of its own
ok      kernel: 7.1.0-rc2
ok      /dev/dri/renderD128: readable and writable
ok      firmware: MES 0x86
ok      GPU memory: 110.0 GiB; a model of 95.5 GB needs 98 GiB
ok      free memory: 122.0 GiB available; the model needs 98 GiB
ok      HSA_OVERRIDE_GFX_VERSION: not set

To see that it computes right:
  nix run .#gfx1151.selftest

To run a model:
  nix run .#gfx1151.kyojin -- --model DIR

On NixOS, with this flake's nixosModules.default:
  hardware.rocm.enable = true;
  hardware.rocm.gpus = [ "gfx1151" ];
  hardware.rocm.gpuMemoryGiB = 117;
  services.kyojin.enable = true;
  services.kyojin.model = "/srv/models/qwen";
"#
    );
}

fn each_problem_comes_with_its_fix() {
    let (sound, kernel) = (Host::strix_halo, "proc/sys/kernel/osrelease");
    let gtt = format!("{FIRST_GPU}/mem_info_gtt_total");
    let faults: [(Host, &[&str]); 12] = [
        (sound().put(kernel, "6.18.4-arch1"), &[]),
        // The frame buffer holds the model, and the system's memory need not.
        (Host::new(14).gpu(110_501, 112), &[]),
        (sound().without("dev/kfd"), &["/dev/kfd", "modprobe amdgpu"]),
        (
            sound().without("dev/dri/renderD128"),
            &["renderD128", "container"],
        ),
        (
            Host::new(124).gpu(90_010, 64),
            &["gfx90a", "only on Strix Halo"],
        ),
        (sound().put(kernel, "6.9.12"), &["Linux 6.18.4 or later"]),
        (sound().put(kernel, "6.18.1"), &["Linux 6.18.4 or later"]),
        (
            sound().put(kernel, "6.18-9-amd64"),
            &["Linux 6.18.4 or later"],
        ),
        (
            sound().put(
                format!("{FIRST_GPU}/fw_version/mes_fw_version"),
                "0x00000083",
            ),
            &["20251125"],
        ),
        (
            sound().put(gtt, 62 * GIB),
            &["62.0 GiB", "ttm.pages_limit=27000832"],
        ),
        (
            sound().put("sys/module/ttm/parameters/pages_limit", 262_144),
            &["1.0 GiB"],
        ),
        (
            sound().put(
                "proc/meminfo",
                "MemTotal: 130000000 kB\nMemAvailable: 19922944 kB",
            ),
            &["19.0 GiB available"],
        ),
    ];
    for (host, expected) in faults {
        let report = host
            .examine(&["--kyojin", "--json"])
            .exits(i32::from(!expected.is_empty()))
            .json();
        let lacking = with_status(&report, "lacking");
        assert_has(&lacking.concat(), expected);
        assert!(
            lacking
                .iter()
                .all(|finding| finding.contains(r#""ok":false"#))
        );
    }

    sound()
        .export("HSA_OVERRIDE_GFX_VERSION", "11.0.0")
        .examine(&[])
        .exits(1)
        .prints(&["LACKING HSA_OVERRIDE_GFX_VERSION: 11.0.0"]);
}

fn what_cannot_be_read_is_unknown_and_not_ok() {
    let sound = Host::strix_halo;
    for (host, name) in [
        (
            sound().without(format!("{FIRST_GPU}/fw_version/mes_fw_version")),
            "firmware",
        ),
        (
            sound().put("proc/meminfo", "MemTotal: 130000000 kB"),
            "free memory",
        ),
        (sound().without("proc/sys/kernel/osrelease"), "kernel"),
        (
            sound().without(format!("{FIRST_GPU}/mem_info_gtt_total")),
            "GPU memory",
        ),
    ] {
        host.examine(&["--kyojin"])
            .exits(1)
            .prints(&[&format!("UNKNOWN {name}:")]);
        let report = host.examine(&["--kyojin", "--json"]).json();
        assert_eq!(report["ok"], false);
        assert_has(
            &with_status(&report, "unknown").concat(),
            &[r#""ok":false"#],
        );
        assert_eq!(with_status(&report, "lacking").concat(), "");
    }
}

fn the_json_has_the_documented_fields() {
    let report = Host::desktop().examine(&["--json"]).ok().json();
    assert_eq!(
        report["gpus"][1],
        json!({
            "name": "gfx1100", "index": 1, "uuid": "GPU-00abcdef01234567", "render_node": "/dev/dri/renderD129",
            "vram_bytes": 24 * GIB, "gtt_bytes": 62 * GIB, "mes_firmware": 0x86, "in_table": true,
            "marketing_name": "AMD RX 7900 XTX", "integrated": false, "archive": "gfx110X-all", "has_scope": true,
        })
    );
    let mut fields = Vec::from_iter(report["findings"][0].as_object().unwrap().keys());
    fields.sort();
    assert_eq!(fields, ["found", "mend", "name", "ok", "status"]);
}

fn the_manual_shows_real_output() {
    let report = Host::desktop()
        .gpu(110_000, 24)
        .examine(&["--model-gb", "40"])
        .ok()
        .stdout;
    assert_has(
        &read(format!("{PROJECT}/docs/doctor.md")),
        &[&format!("```text\n{report}```")],
    );
}

fn a_wrong_option_is_wrong_usage() {
    for arguments in [
        ["--model-gb", "nan"],
        ["--model-gb", "1e999"],
        ["--model-gb", "big"],
        ["--root", "/no/such/directory"],
    ] {
        assert_has(
            &Outcome::of(doctor().args(arguments)).exits(2).stderr,
            &arguments,
        );
    }
}

fn this_host_is_read_as_it_is() {
    let outcome = Outcome::of(doctor().arg("--json"));
    let report = outcome.json();
    let has_kfd = Path::new("/dev/kfd").exists();
    assert_eq!(
        report["findings"][0]["found"] != "it does not exist",
        has_kfd
    );
    assert!(has_kfd || (outcome.code == Some(1) && report["ok"] == false));
}
