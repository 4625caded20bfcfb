//! Which GPUs a scope builds for.

use serde_json::json;

use crate::support::{assert_has, nix};
use crate::whole_set::PINNED;

tests! {
    [Nixpkgs] => [
        clr_tells_consumers_the_targets,
        every_package_instantiates_in_every_scope_on_one_toolchain,
        device_code_follows_the_scopes_targets,
    ],
}

fn clr_tells_consumers_the_targets() {
    let views = nix::eval_flake(
        r#"map ({ clr, ... }: with clr; [
          (lib.length gpuTargets) (clr.localGpuTargets or "absent") gpuArchSuffix
          (selectGpuTargets { supported = [ "gfx942" "gfx1201" ]; }) (selectGpuTargets { supported = [ ]; })
        ]) [ rocm rocm.gfx1151 rocm.gfx12 { clr = rocm.clr.override { localGpuTargets = [ "GFX90A:xnack+" "gfx90a" ]; }; } ]"#,
    );
    assert_eq!(
        views,
        json!([
            [16, "absent", "", ["gfx942", "gfx1201"], []],
            [16, ["gfx1151"], "-gfx1151", [], ["gfx1151"]],
            [16, ["gfx1200", "gfx1201"], "-gfx1200-gfx1201", ["gfx1201"], ["gfx1200", "gfx1201"]],
            [16, ["gfx90a"], "-gfx90a", [], ["gfx90a"]],
        ])
    );
    let hook = nix::eval_flake("rocm.clr.setupHook.text");
    let names = [
        "HIP_PATH=",
        "HIP_PLATFORM=amd",
        "HIP_DEVICE_LIB_PATH=",
        "HIP_CLANG_PATH=",
        "HSA_PATH=",
        "ROCM_LIBPATCH_VERSION=",
        "NIX_CC_USE_RESPONSE_FILE=0",
    ];
    assert_has(hook.as_str().unwrap(), &names);
    assert!(!hook.as_str().unwrap().contains("ROCM_PATH"));
}

fn every_package_instantiates_in_every_scope_on_one_toolchain() {
    let shared = nix::eval_flake(&format!(
        "map (scope: builtins.deepSeq (lib.mapAttrs (_: package: package.drvPath) ({PINNED} scope)) [ scope.clr.drvPath scope.rocm-toolchain.drvPath ])
         ([ rocm ] ++ map (name: rocm.${{name}}) (rocm.allGpuTargets ++ lib.attrNames rocm.gpuFamilies))"
    ));
    assert_eq!(shared, json!(vec![&shared[0]; 21]));
}

fn device_code_follows_the_scopes_targets() {
    let named = nix::eval_flake(&format!(
        r#"let gpusIn = text: lib.unique (lib.flatten (lib.filter lib.isList (builtins.split "(gfx[0-9a-f]+)" text)));
          of = package: gpusIn (toString ((package.host or package).cmakeFlags or [ ] ++ [ package.gpuTargetList or "" ]));
        in lib.mapAttrs (_: package: {{ gpus = of package; supported = package.supportsTargetArches or true; }}) ({PINNED} (rocm.forGpuTargets [ "gfx1151" "gfx1100" ]))"#
    ));
    let with_gpus: Vec<_> = named
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, view)| view["gpus"] != json!([]) && view["supported"] == true)
        .collect();
    for (name, view) in &with_gpus {
        let expected = if *name == "mscclpp" { json!(["gfx1100"]) } else { json!(["gfx1100", "gfx1151"]) };
        assert_eq!(view["gpus"], expected, "{name}");
    }
    let libraries = "aotriton composable_kernel hipblaslt hipfile hiprt migraphx miopen rccl rocalution rocblas rocfft rocrand rocshmem rocsolver rocsparse rpp";
    libraries.split(' ').for_each(|library| assert!(with_gpus.iter().any(|(name, _)| *name == library), "{library}"));
}
