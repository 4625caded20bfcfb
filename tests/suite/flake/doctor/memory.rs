//! Which GPUs hold a model.

use serde_json::json;

use super::host::{FIRST_GPU, GIB, Host, with_status};
use crate::support::assert_has;

tests! {
    [Python] => [
        a_small_host_gets_a_memory_limit_only_for_a_model_that_needs_one,
        a_large_frame_buffer_gets_no_limit_that_the_system_cannot_fill,
        the_limit_is_that_of_the_module_that_amdgpu_uses,
        cards_add_up,
        the_advice_is_for_the_gpus_that_hold_the_model,
        a_small_integrated_gpu_is_left_out_beside_a_larger_one,
    ],
}

fn a_small_host_gets_a_memory_limit_only_for_a_model_that_needs_one() {
    let laptop = Host::new(30).gpu(110_003, 2);
    assert!(!laptop.examine(&[]).ok().stdout.contains("gpuMemoryGiB"));
    laptop
        .examine(&["--model-gb", "20"])
        .prints(&["gpuMemoryGiB = 21;"]);
}

fn a_large_frame_buffer_gets_no_limit_that_the_system_cannot_fill() {
    for arguments in [&[][..], &["--kyojin"]] {
        let text = Host::new(14)
            .gpu(110_501, 112)
            .examine(arguments)
            .ok()
            .stdout;
        assert!(!text.contains("gpuMemoryGiB"), "{text}");
    }
}

fn the_limit_is_that_of_the_module_that_amdgpu_uses() {
    let host = |ttm, amdttm| {
        Host::strix_halo()
            .page_limit("ttm", ttm)
            .page_limit("amdttm", amdttm)
    };
    let in_tree = |host: Host| host.put("sys/module/ttm/holders/amdgpu", "");
    let model = ["--model-gb", "80"];
    host(62, 120).examine(&model).ok();
    host(120, 62)
        .examine(&model)
        .exits(1)
        .prints(&["boot with amdttm.pages_limit=21495808"]);
    in_tree(host(120, 62)).examine(&model).ok();
    in_tree(host(62, 120))
        .examine(&model)
        .exits(1)
        .prints(&["boot with ttm.pages_limit=21495808"]);
}

fn cards_add_up() {
    let twins = Host::new(128).gpu(110_000, 24).gpu(110_000, 24);
    twins
        .examine(&["--model-gb", "40"])
        .ok()
        .prints(&["GPU memory: 48.0 GiB", "needs 41 GiB"]);
    twins
        .examine(&["--model-gb", "50"])
        .exits(1)
        .prints(&["LACKING GPU memory: 48.0 GiB"]);
    twins
        .export("HIP_VISIBLE_DEVICES", "1")
        .examine(&["--model-gb", "40"])
        .exits(1)
        .prints(&["LACKING GPU memory: 24.0 GiB", "HIP_VISIBLE_DEVICES hides"]);

    let report = Host::desktop()
        .gpu(120_001, 16)
        .examine(&["--model-gb", "35", "--json"])
        .ok()
        .json();
    assert_eq!(
        report["commands"],
        json!([
            r#"nix run --impure --expr '(builtins.getFlake (toString ./.)).legacyPackages.x86_64-linux.forGpuTargets [ "gfx1100" "gfx1201" ]' llama-cpp -- --model FILE.gguf"#
        ])
    );

    Host::new(128)
        .gpu(110_000, 24)
        .gpu(110_000, 24)
        .without(format!("{FIRST_GPU}/mem_info_vram_total"))
        .examine(&["--model-gb", "40"])
        .exits(1)
        .prints(&["UNKNOWN GPU memory"]);
}

fn the_advice_is_for_the_gpus_that_hold_the_model() {
    let halo_and_card = || Host::strix_halo().gpu(120_001, 16);
    let old_and_new = || Host::new(32).gpu(90_006, 32).gpu(120_001, 16);
    let limited = halo_and_card().put(format!("{FIRST_GPU}/mem_info_gtt_total"), 8 * GIB);
    for (host, gb, code, gpus, program) in [
        (
            Host::new(32).gpu(90_006, 32).gpu(100_306, 1),
            "20",
            0,
            r#""gfx906""#,
            "#gfx906.llama-cpp-from-source ",
        ),
        (
            old_and_new(),
            "10",
            0,
            r#""gfx1201""#,
            "#gfx1201.llama-cpp ",
        ),
        (
            old_and_new(),
            "40",
            0,
            r#""gfx906" "gfx1201""#,
            "' llama-cpp-from-source ",
        ),
        (
            halo_and_card(),
            "10",
            0,
            r#""gfx1201""#,
            "#gfx1201.llama-cpp ",
        ),
        (
            halo_and_card(),
            "80",
            0,
            r#""gfx1151""#,
            "#gfx1151.llama-cpp ",
        ),
        // llama.cpp does not split a model between a card and an integrated GPU.
        (
            halo_and_card(),
            "115",
            1,
            r#""gfx1151""#,
            "#gfx1151.llama-cpp ",
        ),
        (limited, "80", 1, r#""gfx1151""#, "#gfx1151.llama-cpp "),
    ] {
        let report = host
            .examine(&["--model-gb", gb, "--json"])
            .exits(code)
            .json();
        let settings = report["nixos"].as_str().unwrap();
        assert_has(settings, &[&format!("gpus = [ {gpus} ];")]);
        assert_eq!(
            settings.contains(r#"from = "source""#),
            program.contains("from-source")
        );
        assert_has(report["commands"][0].as_str().unwrap(), &[program]);
    }
}

fn a_small_integrated_gpu_is_left_out_beside_a_larger_one() {
    // The second pair is in one of AMD's archives.
    for (small, name) in [(100_306, "gfx1036"), (110_003, "gfx1103")] {
        let host = Host::new(62).gpu(small, 2).gpu(110_000, 16);
        let report = host
            .examine(&["--json", "--flake", "git+file:///my flake"])
            .ok()
            .json();
        assert_has(&with_status(&report, "note").concat(), &[name, "left out"]);
        assert_eq!(
            report["commands"],
            json!(["nix run 'git+file:///my flake'#gfx1100.llama-cpp -- --model FILE.gguf"])
        );
        assert_eq!(
            report["nixos"],
            "hardware.rocm.enable = true;\nhardware.rocm.gpus = [ \"gfx1100\" ];"
        );
        host.examine(&["--model-gb", "20"])
            .exits(1)
            .prints(&["LACKING GPU memory: 16.0 GiB"]);
    }
}
