//! `.#<gpu>.<program>` and their self-tests, instantiated against real nixpkgs.

use serde_json::json;

use crate::support::nix;

tests! {
    [Nixpkgs] => [
        every_gpu_has_its_selftests,
        no_package_waits_for_an_emulator_or_downloads_one,
        llama_cpp_runs_its_chat_program_and_is_fixed_on_any_scope,
        ollama_takes_an_integrated_gpu_that_was_named,
        a_gpu_that_the_general_scope_lacks_is_refused_where_it_is_named,
    ],
}

fn every_gpu_has_its_selftests() {
    let steps = nix::eval_file("programs/selftests");
    let all = [
        "kernel",
        "run-time compile",
        "rocBLAS GEMM in f32",
        "rocBLAS GEMM in f16",
        "hipBLASLt GEMM in f32",
        "hipBLASLt GEMM in f16",
    ];
    for scope in ["gfx1201", "gfx942", "source gfx1151"] {
        assert_eq!(steps[scope], json!(all), "{scope}");
    }
    for scope in ["gfx1030", "source gfx906"] {
        assert_eq!(steps[scope], json!(all[..4]), "{scope}");
    }
    assert_eq!(
        steps["llama-cpp"],
        json!(["logits in f16", "logits in q4_0"])
    );
    assert_eq!(
        steps["pytorch"],
        json!(["product", "convolution", "attention"])
    );
}

fn no_package_waits_for_an_emulator_or_downloads_one() {
    let paths = nix::eval_file("programs/derivations");
    let needs = |name: &str, part: &str| {
        nix::requisites(paths[name].as_str())
            .iter()
            .any(|path| path.contains(part))
    };
    for name in ["llama-cpp", "pytorch", "selftest"] {
        assert!(
            !needs(name, "-emulated") && !needs(name, "fake-gpu"),
            "{name}"
        );
        assert!(
            needs(&format!("job {name}"), "-emulated")
                && needs(&format!("job {name}"), "rocm-sdk-gfx1151"),
            "{name}"
        );
    }
    for name in ["pytorch.selftest", "selftest-from-source"] {
        assert!(!needs(name, "rocm-sdk-gfx1151"), "{name}");
    }
}

fn llama_cpp_runs_its_chat_program_and_is_fixed_on_any_scope() {
    assert_eq!(
        nix::eval_file("programs/llama-cpp"),
        json!({ "mainPrograms": ["llama-cli"], "lackingTheHook": [] })
    );
}

fn ollama_takes_an_integrated_gpu_that_was_named() {
    assert_eq!(
        nix::eval_file("programs/ollama"),
        json!([
            "binaries' overlay for gfx1150",
            "gfx1103",
            "source overlay for gfx1103"
        ])
    );
}

fn a_gpu_that_the_general_scope_lacks_is_refused_where_it_is_named() {
    let instantiate = |package: &str| {
        let set =
            "import pkgs.path { config.rocmSupport = true; overlays = [ flake.overlays.rocm10 ]; }";
        nix::ask_in(
            crate::support::PROJECT.as_ref(),
            &format!("with {set}; ({package}).drvPath"),
        )
    };
    instantiate(r#"llama-cpp.override { rocmGpuTargets = [ "gfx1031" ]; }"#)
        .fails(&["is to be built for gfx1031", "forGpuTargets"]);
    instantiate(r#"python3Packages.torch.override { gpuTargets = [ "gfx1031" ]; }"#).fails(&[
        "torch is to be built for gfx1031",
        "overlays.rocm10-gfx1031",
    ]);
}
