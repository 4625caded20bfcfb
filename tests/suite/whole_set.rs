//! Properties of the whole set, in real Nix: targets, overrides, closures and consumers.

use serde_json::{Value, json};

use crate::shards_nix::closure;
use crate::support::{PROJECT, nix};

tests! {
    [Nixpkgs] => [
        every_package_instantiates_in_every_scope_on_one_toolchain,
        device_code_follows_the_scopes_targets,
        an_unsupported_gpu_gets_the_host_part_and_dependents_do_without,
        overriding_a_member_changes_exactly_its_dependents,
        no_older_rocm_is_in_any_closure,
        consumers_get_one_rocm,
        an_unpinned_package_names_the_command,
    ],
}

/// The derivations of a scope that have a source.
pub const PINNED: &str =
    r#"(lib.filterAttrs (name: member: lib.isDerivation member && !lib.hasPrefix "mivisionx" name))"#;

fn paths(scope: &str) -> serde_json::Map<String, Value> {
    serde_json::from_value(nix::eval_flake(&format!("lib.mapAttrs (_: package: package.drvPath) ({PINNED} ({scope}))")))
        .unwrap()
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

fn an_unsupported_gpu_gets_the_host_part_and_dependents_do_without() {
    let unsupported = |scope| {
        nix::eval_flake(&format!(
            "lib.attrNames (lib.filterAttrs (_: package: !package.supportsTargetArches or true) ({PINNED} rocm.{scope}))"
        ))
    };
    assert_eq!(unsupported("gfx942"), json!([]));
    assert_eq!(unsupported("gfx1151"), json!(["hipsparselt", "mscclpp"]));
    let uses = |package, names: [&str; 3]| {
        let paths = closure(package);
        names.map(|name| paths.iter().any(|path| path[33..].starts_with(name)))
    };
    let optional = ["composable_kernel-", "hipblaslt-", "miopen-gfx"];
    assert_eq!(uses("rocm.gfx1151.migraphx", optional), [true, true, true]);
    assert_eq!(uses("rocm.gfx1030.migraphx", optional), [false, false, true]);
    assert_eq!(uses("rocm.gfx1010.migraphx", optional), [false, false, false]);
}

fn overriding_a_member_changes_exactly_its_dependents() {
    let before = paths("rocm.gfx1151");
    for member in ["rocm-core", "rocprim", "rocblas_base", "half"] {
        let after = paths(&format!(
            "(rocm.overrideScope (_: prev: {{ {member} = prev.{member}.overrideAttrs {{ changed = true; }}; }})).gfx1151"
        ));
        let old = before[member].as_str().unwrap();
        assert_ne!(after[member], old);
        let new_closure = nix::requisites(after.values().map(|path| path.as_str().unwrap()));
        assert!(!new_closure.iter().any(|path| path == old), "something still uses the old {member}");
        assert_eq!(after["rocm-toolchain"], before["rocm-toolchain"]);
    }
}

/// The derivations of nixpkgs' own ROCm, by name.
fn older_rocm() -> serde_json::Map<String, Value> {
    let paths = "lib.filterAttrs (_: path: path != false) (lib.mapAttrs (_: member: (builtins.tryEval (member.drvPath or false)).value)
        (removeAttrs (pkgs.rocmPackages // pkgs.rocmPackages.llvm) [ \"rocm-docs-core\" \"rocm-tests\" ]))";
    serde_json::from_value(nix::eval_flake(paths)).unwrap()
}

#[track_caller]
fn assert_one_rocm(closure: &[String]) {
    let older = older_rocm();
    assert!(older.len() > 50);
    let found: Vec<_> =
        older.iter().filter(|(_, path)| closure.iter().any(|own| *path == own)).map(|(name, _)| name).collect();
    assert!(found.is_empty(), "{found:?}");
    assert_eq!(closure.iter().filter(|path| path.rsplit('/').next().unwrap()[33..].starts_with("clr-1")).count(), 1);
}

fn no_older_rocm_is_in_any_closure() {
    let (general, narrow) = (paths("rocm"), paths("rocm.gfx1151"));
    assert_one_rocm(&nix::requisites(general.values().chain(narrow.values()).map(|path| path.as_str().unwrap())));
}

fn consumers_get_one_rocm() {
    let consumers = nix::eval_flake(&format!(
        "let flake = {}; in with pkgs.extend flake.overlays.rocm10-gfx1151;
         map (package: package.drvPath) [ llama-cpp-rocm python3Packages.torchWithRocm ollama-rocm flake.packages.x86_64-linux.llama-cpp-gfx1151 ]",
        nix::flake_outputs()
    ));
    assert_eq!(consumers[0], consumers[3]);
    let closure = nix::requisites(consumers.as_array().unwrap().iter().map(|path| path.as_str().unwrap()));
    assert_one_rocm(&closure);
    assert!(closure.iter().any(|path| path.contains("-miopen-gfx1151-")));
}

fn an_unpinned_package_names_the_command() {
    let attribute = format!("{}.legacyPackages.x86_64-linux.mivisionx.drvPath", nix::flake_outputs());
    nix::try_eval(&attribute).fails(&["rocm-scope update mivisionx --to TAG"]);
    // All that it lacks is the source.
    let with_source =
        "(rocm.overrideScope (_: prev: { sources = prev.sources // { mivisionx = prev.sources.half; }; }))";
    nix::try_eval(&nix::with_overlay(
        PROJECT.as_ref(),
        &format!("with {with_source}; [ mivisionx-hip.drvPath mivisionx-cpu.drvPath ]"),
    ))
    .ok();
}
