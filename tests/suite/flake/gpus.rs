//! Which GPUs a scope builds for.

use serde_json::{Value, json};

use crate::flake::whole_set::PINNED;
use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, assert_has, nix, read, replace_in, tool, write};

tests! {
    [Nixpkgs] => [
        nix_and_the_tool_read_every_name_alike,
        settings_of_the_first_format_still_make_a_scope,
        clr_tells_consumers_the_targets,
        every_package_instantiates_in_every_scope_on_one_toolchain,
        each_gpu_that_amd_builds_for_has_a_scope,
        nix_refuses_a_mistyped_name,
        a_gpu_scope_wins_over_an_earlier_override_of_clr,
        device_code_follows_the_scopes_targets,
    ],
}

fn clr_tells_consumers_the_targets() {
    let views = nix::eval_file("gpus/clr-targets");
    assert_eq!(
        views,
        json!([
            [16, "absent", "", ["gfx942", "gfx1201"], []],
            [16, ["gfx1151"], "-gfx1151", [], ["gfx1151"]],
            [
                16,
                ["gfx1200", "gfx1201"],
                "-gfx1200-gfx1201",
                ["gfx1201"],
                ["gfx1200", "gfx1201"]
            ],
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
    let shared = nix::eval_flake(&nix::call(
        "gpus/toolchains",
        &format!("pinned = {PINNED};"),
    ));
    assert_eq!(shared, json!(vec![&shared[0]; 34]));
}

fn each_gpu_that_amd_builds_for_has_a_scope() {
    let views = nix::eval_file("gpus/scopes");
    assert_eq!(
        views,
        json!([
            ["gfx1035"],
            ["gfx1250-strict"],
            ["gfx906", "gfx908", "gfx90a", "gfx942"],
            16,
            false
        ])
    );
    assert_eq!(
        nix::eval_flake("lib.sort lib.lessThan rocm.gpuScopeNames"),
        nix::eval_flake(r#"lib.filter (lib.hasPrefix "gfx") (lib.attrNames rocm)"#)
    );
}

fn nix_refuses_a_mistyped_name() {
    for (body, message) in [
        (
            r#"rocm.forGpuTargets [ "gfx1115" ] ? clr"#,
            "`gfx1115` is not a known GPU target or family; did you mean `gfx1151`?",
        ),
        (
            r#"rocm.forGpuTargets [ "gfx110x-al" ] ? clr"#,
            "did you mean `gfx110X-all`?",
        ),
        (
            r#"rocm.forGpuTargets [ "1151" ] ? clr"#,
            "did you mean `gfx1151`?",
        ),
        (
            r#"rocm.forGpuTargets [ "a radeon card" ] ? clr"#,
            "is not a known GPU target or family.",
        ),
        (
            r#"rocm.forGpuTargets [ "gfx90a:xnack" ] ? clr"#,
            "the unknown feature `xnack`",
        ),
        (
            r#"rocm.forGpuTargets "gfx1151" ? clr"#,
            "are a list of strings",
        ),
        ("rocm.forGpuTargets [ ] ? clr", "is empty"),
        (
            r#"(rocm.rocblas.override { gpuTargets = [ "gfx1210" ]; }).drvPath"#,
            "did you mean `gfx1201`?",
        ),
        (
            r#"(rocm.clr.override { localGpuTargets = [ "gfx924" ]; }).gpuArchSuffix"#,
            "did you mean `gfx942`?",
        ),
    ] {
        nix::ask(body).fails(&[message]);
    }
}

fn a_gpu_scope_wins_over_an_earlier_override_of_clr() {
    let lists = nix::eval_file("gpus/overridden-clr");
    assert_eq!(
        lists,
        json!([["gfx1201"], ["gfx1151"], ["gfx942"], ["gfx1030"]])
    );
}

fn device_code_follows_the_scopes_targets() {
    let named = nix::eval_flake(&nix::call(
        "gpus/device-code",
        &format!("pinned = {PINNED};"),
    ));
    let with_gpus: Vec<_> = named
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, view)| view["gpus"] != json!([]) && view["supported"] == true)
        .collect();
    for (name, view) in &with_gpus {
        let expected = if *name == "mscclpp" {
            json!(["gfx1100"])
        } else {
            json!(["gfx1100", "gfx1151"])
        };
        assert_eq!(view["gpus"], expected, "{name}");
    }
    let libraries = "aotriton composable_kernel hipblaslt hipfile hiprt migraphx miopen rccl rocalution rocblas rocfft rocrand rocshmem rocsolver rocsparse rpp";
    libraries.split(' ').for_each(|library| {
        assert!(
            with_gpus.iter().any(|(name, _)| *name == library),
            "{library}"
        )
    });
}

fn shards(list: &str) -> Outcome {
    Outcome::of(
        tool()
            .args(["shards", "--json", "--targets", list])
            .current_dir(PROJECT),
    )
}

fn nix_and_the_tool_read_every_name_alike() {
    let table: Value = serde_json::from_str(&read(format!("{PROJECT}/pkgs/gpus.json"))).unwrap();
    let gpus = table["gpus"].as_array().unwrap().iter();
    let names = gpus.flat_map(|gpu| {
        gpu["families"]
            .as_array()
            .unwrap()
            .iter()
            .chain([&gpu["name"]])
    });
    let names = std::collections::BTreeSet::from_iter(
        names.map(|name| name.as_str().unwrap().to_uppercase()),
    );
    let in_nix = nix::eval_flake(&format!(
        "lib.genAttrs (builtins.fromJSON ''{}'') (name: rocm.clr.normalizeGpuTargets [ name ])",
        json!(names)
    ));
    for name in &names {
        assert_eq!(shards(name).ok().json()["targets"], in_nix[name], "{name}");
    }
}

/// Such settings list their families, and which GPUs get composable_kernel's instances.
fn settings_of_the_first_format_still_make_a_scope() {
    let scope = Scope::flake();
    let settings = scope.dir.join("scope.toml");
    replace_in(
        &settings,
        "[ck]",
        "[ck]\ninstance_targets = [\"gfx94\", \"gfx12\"]",
    );
    write(
        &settings,
        read(&settings)
            + "[gpus.families]\ngfx11 = [\"gfx1100\", \"gfx1151\"]\nmine = [\"gfx1151\", \"gfx1201\"]\n",
    );
    scope.run(&["generate"]).ok();
    let body = nix::call("gpus/own-families", "");
    assert_eq!(
        nix::ask_in(scope.top.path(), &body).ok().json(),
        json!([
            ["gfx1100", "gfx1151"],
            ["gfx1200", "gfx1201"],
            ["gfx1201"],
            "mine"
        ])
    );
    assert_eq!(
        scope
            .run(&["shards", "--json", "--targets", "gfx11"])
            .ok()
            .json()["targets"],
        json!(["gfx1100", "gfx1151"])
    );
}
