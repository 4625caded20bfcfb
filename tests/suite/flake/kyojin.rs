//! Kyojin and the SDK as derivations. `scripts/host-builds` runs their recipes.

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::scopes::Scope;
use crate::support::{assert_has, nix};

tests! {
    [Nixpkgs] => [
        there_is_one_torch_and_the_rest_stays_cached,
        swapping_the_jit_compiler_rebuilds_only_the_launchers,
        it_can_be_repinned,
        every_overlay_has_the_flakes_kyojin,
        another_torch_gets_a_warning,
        on_rocm_10_it_has_only_amds_torch_and_sdk,
        on_rocm_10_torch_and_the_compiler_are_of_one_release,
    ],
}

fn there_is_one_torch_and_the_rest_stays_cached() {
    let view = nix::eval_file("kyojin/python-modules");
    assert_eq!(view, json!([true, 1, true]));
}

fn swapping_the_jit_compiler_rebuilds_only_the_launchers() {
    let before = crate::flake::shards::closure("pkgs.kyojin");
    let sdk = crate::flake::shards::closure("pkgs.rocm-sdk");
    let after = crate::flake::shards::closure("pkgs.kyojin.override { jitSdk = pkgs.rocm-sdk; }");
    let new: Vec<&str> = after
        .iter()
        .filter(|path| !before.contains(path) && !sdk.contains(path))
        .map(|path| &path[33..])
        .collect();
    assert!(
        matches!(new[..], [only] if only.starts_with("kyojin-")),
        "{new:?}"
    );
    let has_sdk = |closure: &[String]| closure.iter().any(|path| path.contains("rocm-sdk"));
    assert!(has_sdk(&after) && !has_sdk(&before));
}

fn it_can_be_repinned() {
    let github = GitHub::start();
    github
        .repo("Yamz-Labs/kyojin")
        .releases(&["v1.3", "v1.99.0"]);
    for (arguments, version) in [
        (&["kyojin", "--to", "v1.3"][..], "1.3"),
        (&["kyojin"], "1.99.0"),
    ] {
        let scope = Scope::flake();
        github.update(&scope.dir, arguments).ok();
        let view = nix::ask_in(
            scope.top.path(),
            "with pkgs.kyojin; [ version engine.src.url ]",
        )
        .ok()
        .json();
        assert_eq!(view[0], version);
        assert_has(
            view[1].as_str().unwrap(),
            &[&github
                .repo("Yamz-Labs/kyojin")
                .commit_of(&format!("v{version}"))],
        );
    }
}

fn every_overlay_has_the_flakes_kyojin() {
    let paths = nix::eval_file("kyojin/in-overlays");
    assert_eq!(paths["overlays"], json!(vec![&paths["flake"]; 4]));
}

fn another_torch_gets_a_warning() {
    let with_torch = |version: &str| {
        let overlay = format!("{}/nix/overlay.nix", crate::support::PROJECT);
        let set = format!(r#"pkgs // {{ python3Packages.torch.version = "{version}"; }}"#);
        nix::ask(&format!("(import {overlay} ({set}) pkgs).kyojin.name"))
            .ok()
            .stderr
    };
    assert_has(
        &with_torch("2.12.0"),
        &["warning", "Kyojin 1.3 on torch 2.11"],
    );
    assert!(!with_torch("2.11.0").contains("warning"));
}

fn on_rocm_10_it_has_only_amds_torch_and_sdk() {
    let programs = "flake.legacyPackages.x86_64-linux.gfx1151";
    let closure = crate::flake::shards::closure(&format!("{programs}.kyojin"));
    let named = |prefix: &str| {
        Vec::from_iter(
            closure
                .iter()
                .map(|path| &path[33..])
                .filter(|name| name.starts_with(prefix)),
        )
    };
    assert_eq!(named("pytorch-wheels-"), ["pytorch-wheels-gfx1151.drv"]);
    assert_eq!(named("python3.12-torch-").len(), 1);
    assert_eq!(named("rocm-sdk-"), ["rocm-sdk-gfx1151-10.1.0.drv"]);
    for other in [
        "clr-",
        "rocm-runtime-",
        "python3.13-torch-",
        "python3.12-triton-",
    ] {
        assert_eq!(named(other), [""; 0]);
    }
    // No cache has these, and with their tests they would be hundreds.
    assert!(
        named("python3.12-").len() < 25,
        "{:?}",
        named("python3.12-")
    );

    let same = format!("with {programs}; kyojin.torch.drvPath == pytorch.torch.drvPath");
    assert_eq!(nix::eval_flake(&same), true);
    nix::ask("flake.legacyPackages.x86_64-linux.gfx1201.kyojin")
        .fails(&["only on Strix Halo", "gfx1201.llama-cpp"]);
}

fn on_rocm_10_torch_and_the_compiler_are_of_one_release() {
    let newer = "pkgs.extend (final: _: { rocmPackages_10-bin = final.rocmPackages_10_2-bin; })";
    let project = crate::support::PROJECT;
    let kyojin = format!(r#"(import {project}/pkgs/programs ({newer}) [ "gfx1151" ]).kyojin"#);
    let release = nix::eval_flake(&format!("{kyojin}.torch.rocmPackages.sdk.version"));
    assert_eq!(release, "10.1.0");
}
