//! Which GPUs the runtime can reach, and on which driver.

use serde_json::json;

use super::host::{Host, with_status};
use crate::support::assert_has;

tests! {
    [Python] => [
        a_gpu_without_binaries_or_without_a_driver_is_named,
        an_older_kernel_with_the_fix_is_enough,
        a_gpu_without_its_render_node_is_not_counted,
        a_render_node_that_does_not_open_stops_every_gpu,
        wsl_is_named_and_gets_no_advice_for_amdgpu,
    ],
}

fn a_gpu_without_binaries_or_without_a_driver_is_named() {
    let hosts: [(Host, i32, &[&str]); 6] = [
        (
            Host::new(32).gpu(90_006, 16),
            0,
            &[
                "built from source",
                "gfx906.llama-cpp-from-source",
                r#"from = "source""#,
            ],
        ),
        (
            Host::new(32).gpu(80_003, 8),
            1,
            &["gfx803", "do not support it"],
        ),
        (
            Host::new(32).gpu(140_000, 8),
            1,
            &["gfx1400", "does not know it"],
        ),
        (
            Host::new(32).card("0000:03:00.0", None),
            1,
            &["PCI 0000:03:00.0", "1002:744c", "no driver", "modprobe"],
        ),
        (
            Host::strix_halo().card("0000:09:00.0", Some("vfio-pci")),
            0,
            &["its driver is vfio-pci"],
        ),
        (Host::new(32), 1, &["No AMD GPU was found"]),
    ];
    for (host, code, expected) in hosts {
        host.examine(&[]).exits(code).prints(expected);
    }
}

fn an_older_kernel_with_the_fix_is_enough() {
    let older = Host::strix_halo().put("proc/sys/kernel/osrelease", "6.14.0-1018-oem");
    older.examine(&[]).exits(1).prints(&["LACKING kernel"]);
    older
        .property("cwsr_size", 19_185_664)
        .examine(&[])
        .ok()
        .prints(&["ok      kernel: 6.14.0-1018-oem"]);
}

fn a_gpu_without_its_render_node_is_not_counted() {
    let container = Host::desktop().without("dev/dri/renderD128");
    let report = container.examine(&["--json"]).ok().json();
    assert_has(
        &with_status(&report, "note").concat(),
        &["gfx1036", "renderD128"],
    );
    assert_eq!(
        json!([report["gpus"][0]["index"], report["gpus"][1]["index"]]),
        json!([null, 0])
    );
    assert_eq!(
        report["commands"],
        json!(["nix run .#gfx1100.llama-cpp -- --model FILE.gguf"])
    );
    container
        .export("ROCR_VISIBLE_DEVICES", "1")
        .examine(&[])
        .exits(1)
        .prints(&["LACKING ROCR_VISIBLE_DEVICES"]);

    Host::desktop()
        .without("dev/dri/renderD129")
        .examine(&[])
        .ok()
        .prints(&["nix run .#gfx1036.llama-cpp"]);
}

fn a_render_node_that_does_not_open_stops_every_gpu() {
    // No mode keeps root from a file, but nobody can write to a directory.
    Host::new(32)
        .gpu(90_002, 1)
        .gpu(110_000, 24)
        .without("dev/dri/renderD128")
        .put("dev/dri/renderD128/file", "")
        .examine(&[])
        .exits(1)
        .prints(&["LACKING /dev/dri/renderD128", "every GPU"]);
}

fn wsl_is_named_and_gets_no_advice_for_amdgpu() {
    let wsl = || {
        Host::new(32).without("dev/kfd").put(
            "proc/sys/kernel/osrelease",
            "6.6.87.2-microsoft-standard-WSL2",
        )
    };
    for (host, expected) in [
        (wsl().put("dev/dxg", ""), "UNKNOWN WSL 2"),
        (
            Host::new(32).without("dev/kfd").put("dev/dxg", ""),
            "UNKNOWN WSL 2",
        ),
        (wsl(), "LACKING /dev/dxg"),
    ] {
        for arguments in [&[][..], &["--kyojin"]] {
            let text = host
                .examine(arguments)
                .exits(1)
                .prints(&[expected, "untested"])
                .stdout;
            assert!(
                !text.contains("modprobe") && !text.contains("No AMD GPU"),
                "{text}"
            );
        }
    }
}
