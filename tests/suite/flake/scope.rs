//! The scope and the outputs instantiate.

use std::path::Path;

use serde_json::json;

use crate::cli::update_pins::with_pin;
use crate::support::scopes::{Scope, packages_in};
use crate::support::{Outcome, PROJECT, assert_has, nix, temp};

tests! {
    [Nixpkgs] => [
        every_package_instantiates,
        the_flake_has_its_outputs,
        the_scope_can_replace_rocm_packages,
        every_kind_of_pin_loads,
        an_unpinned_source_names_the_command,
        no_package_depends_on_the_tool,
    ],
}

/// A Nix function from a scope to the derivations of its members that have a source.
fn derivations() -> String {
    nix::call("flake/derivations", "")
}

fn every_package_instantiates() {
    let scopes = nix::eval_flake(&format!(
        "map {} [ rocm rocm.gfx1151 rocm.llvm ]",
        derivations()
    ));
    for name in packages_in(&Path::new(PROJECT).join("pkgs/rocm"))
        .keys()
        .filter(|name| *name != "llvm" && !name.starts_with("mivisionx"))
    {
        assert!(
            scopes[0][name].is_string() && scopes[1][name].is_string(),
            "{name}"
        );
    }
    for shared in ["rocm-toolchain", "clr", "tensile"] {
        assert_eq!(scopes[0][shared], scopes[1][shared], "{shared}");
    }
    assert_has(
        scopes[1]["rocblas"].as_str().unwrap(),
        &["rocblas-gfx1151-"],
    );
    let llvm = [
        "bintools",
        "clang",
        "clang-unwrapped",
        "compiler-rt",
        "compiler-rt-libc",
        "libcxx",
        "lld",
        "llvm",
        "openmp",
        "rocm-toolchain",
        "rocmClangStdenv",
    ];
    assert_eq!(
        scopes[2].as_object().unwrap().keys().collect::<Vec<_>>(),
        llvm
    );
}

fn the_flake_has_its_outputs() {
    let outputs = nix::eval_file("flake/outputs");
    assert_eq!(outputs["legacy"], outputs["packages"]["clr"]);
    assert_eq!(
        outputs["packages"]["default"].as_str().unwrap(),
        outputs["checks"]["rocm-scope"]
    );
    assert_has(outputs["app"].as_str().unwrap(), &["/bin/rocm-scope"]);

    for server in ["glm", "mimo", "qwen"].map(|model| format!("kyojin-serve-{model}")) {
        assert!(
            outputs["apps"][&server]
                .as_str()
                .unwrap()
                .ends_with(&format!("/bin/{server}"))
        );
    }
    assert_eq!(outputs["template"]["flake.nix"], "regular");

    // Nix accepts the lock file as it is, without fetching anything.
    let copy = temp();
    for file in ["flake.nix", "flake.lock"] {
        crate::support::copy(Path::new(PROJECT).join(file), copy.path().join(file));
    }
    let flake = format!("path:{}", copy.path().canonicalize().unwrap().display());
    Outcome::of(nix::command("nix").args([
        "flake",
        "metadata",
        "--offline",
        "--no-update-lock-file",
        &flake,
    ]))
    .ok();
}

fn the_scope_can_replace_rocm_packages() {
    let same = nix::eval_file("flake/replaces-rocm");
    assert_eq!(same, true);
}

fn every_kind_of_pin_loads() {
    let urls = nix::eval_flake(
        "lib.mapAttrs (_: source: builtins.seq source.drvPath source.url) (removeAttrs rocm.sources [ \"mivisionx\" ])",
    );
    assert_has(urls["clr"].as_str().unwrap(), &["rocm-systems.git"]);
    assert_has(urls["half"].as_str().unwrap(), &["/archive/refs/tags/"]);
    assert_has(
        urls["kyojin"].as_str().unwrap(),
        &[&format!(
            "/archive/{}.tar.gz",
            Scope::flake().pins()["kyojin"]["commit"].as_str().unwrap()
        )],
    );
}

fn an_unpinned_source_names_the_command() {
    let scope = with_pin(
        "half",
        json!({ "kind": "github", "owner": "ROCm", "repo": "half", "tag": "rocm-10.1", "hash": null }),
    );
    nix::ask_in(scope.top.path(), "rocm.half.drvPath")
        .fails(&["Pin it with: rocm-scope update half"]);
}

/// The copy has no `src` and no `Cargo.toml`, and is elsewhere.
fn no_package_depends_on_the_tool() {
    let (copy, body) = (Scope::flake(), format!("{} rocm", derivations()));
    assert_eq!(
        nix::ask_in(copy.top.path(), &body).ok().json(),
        nix::eval_flake(&body)
    );
}
