//! The overlays that replace `rocmPackages`, and what nixpkgs' programs get from them.

use serde_json::json;

use crate::support::{Outcome, assert_has, nix};

tests! {
    [Nixpkgs] => [
        every_gpu_scope_has_an_overlay,
        ollama_gets_a_backend_that_it_knows,
        blender_gets_the_name_of_the_library,
        programs_without_rocm_stay_cached,
        torch_is_refused_an_aotriton_that_is_too_old,
        each_member_of_nixpkgs_set_is_there_or_says_what_to_use,
    ],
}

/// `body` with `pkgs` under `overlays.rocm10-gfx1151`, in the default configuration.
fn under_overlay(body: &str) -> Outcome {
    nix::ask(&format!(
        "let pkgs = onSource; rocm = pkgs.rocmPackages_10; in {body}"
    ))
}

fn every_gpu_scope_has_an_overlay() {
    let names = nix::eval_flake(&format!(
        "import {}",
        nix::expression_file("flake/overlay-names")
    ));
    let expected = r#"lib.sort lib.lessThan ([ "default" "rocm10" ] ++ map (name: "rocm10-${name}") pkgs.rocmPackages_10.gpuScopeNames
        ++ map (gpu: "rocm10-bin-${gpu}") (lib.intersectLists pkgs.rocmPackages_10.gpuScopeNames (lib.attrNames pkgs.rocmPackages_10-bin)))"#;
    assert_eq!(names, under_overlay(expected).ok().json());

    let targets = "name: (plain.extend flake.overlays.${name}).rocmPackages.clr.localGpuTargets";
    assert_eq!(
        under_overlay(&format!(
            r#"map ({targets}) [ "rocm10-gfx1035" "rocm10-gfx900" "rocm10-gfx12" ]"#
        ))
        .ok()
        .json(),
        json!([["gfx1035"], ["gfx900"], ["gfx1200", "gfx1201"]])
    );
}

fn ollama_gets_a_backend_that_it_knows() {
    for ollama in [
        "pkgs.ollama-rocm",
        r#"(pkgs.ollama.override { acceleration = "rocm"; })"#,
    ] {
        let view = under_overlay(&format!(
            "[ {ollama}.preBuild (map (input: input.name) {ollama}.buildInputs) ]"
        ));
        view.ok().prints(&[
            "-DOLLAMA_LLAMA_BACKENDS=rocm_v7_2",
            "-DAMDGPU_TARGETS='gfx1151'",
            "\"clr-10.",
        ]);
    }
}

fn blender_gets_the_name_of_the_library() {
    let view = under_overlay(
        r#"[ (pkgs.blender.override { rocmSupport = true; }).postPatch "${pkgs.rocmPackages.clr}" ]"#,
    );
    let view = view.ok().json();
    let edit = format!(
        r#"/libamdhip64.so.7"' '"{}/lib/libamdhip64.so""#,
        view[1].as_str().unwrap()
    );
    assert_has(view[0].as_str().unwrap(), &[&edit]);
}

fn programs_without_rocm_stay_cached() {
    let paths = "set: map (package: package.drvPath) [ set.ollama set.python3Packages.torch ] ++ [ set.blender.postPatch ]";
    assert_eq!(
        nix::ask(&format!("({paths}) onSource == ({paths}) pkgs"))
            .ok()
            .json(),
        true
    );
}

fn torch_is_refused_an_aotriton_that_is_too_old() {
    let with_versions = |torch: &str, aotriton: &str, attribute: &str| {
        let versions = format!(r#"torch = "{torch}"; aotriton = "{aotriton}";"#);
        let set = nix::call("flake/with-versions", &versions);
        under_overlay(&format!("{set}.{attribute}"))
    };
    with_versions("2.13.0", "0.11.1b", "python3Packages.torchWithRocm.drvPath").fails(&[
        "torch 2.13.0",
        "aotriton 0.12",
        "0.11.1b",
    ]);
    with_versions("2.13.0", "0.11.1b", "llama-cpp-rocm.drvPath").ok();
    with_versions("2.13.0", "0.12b", "rocmPackages.aotriton.name").ok();
    with_versions("2.12.0", "0.11.1b", "rocmPackages.aotriton.name").ok();

    // Here torch itself depends on the package that asks for torch's version.
    let everywhere = format!(
        "(import {} {{ config.rocmSupport = true; overlays = [ flake.overlays.rocm10 ]; }}).rocmPackages.aotriton.version",
        nix::nixpkgs().display()
    );
    under_overlay(&everywhere).ok();
}

fn each_member_of_nixpkgs_set_is_there_or_says_what_to_use() {
    let lacking = under_overlay(&nix::call("flake/lacking-members", "inherit plain;"));
    let lacking: Vec<String> = serde_json::from_value(lacking.ok().json()).unwrap();
    assert!(lacking.contains(&"rocmlir".to_owned()), "{lacking:?}");
    for name in lacking {
        under_overlay(&format!("pkgs.rocmPackages.{name}"))
            .fails(&[&format!("ROCm 10 has no `{name}`"), "Use "]);
    }
    under_overlay("flake.legacyPackages.x86_64-linux.rocmPackages_10.rocmlir-rock")
        .fails(&["rocmlir-triton"]);
    under_overlay(r#"(pkgs.rocmPackages_10.forGpuTargets [ "gfx1100" ]).rocmlir"#)
        .fails(&["rocmlir-triton"]);
}
