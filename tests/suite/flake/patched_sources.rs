//! `patched-sources`: what it needs, and what it finds on small sources.

use serde_json::json;

use crate::flake::whole_set::PINNED;
use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, assert_has, copy, nix, read, replace_in};

tests! {
    [Nixpkgs] => [
        it_needs_every_source_and_no_rocm_package,
        it_names_what_is_not_pinned,
    ],
    [Nixpkgs, Patch] => [
        edits_that_hold_pass,
        a_stale_edit_or_patch_names_its_package,
    ],
}

fn of_this_flake(body: &str) -> Outcome {
    let patched =
        format!("import {PROJECT}/nix/patched-sources.nix {{ inherit pkgs; scope = rocm; }}");
    nix::ask(&format!("let patched = {patched}; in {body}"))
}

fn it_needs_every_source_and_no_rocm_package() {
    let view = of_this_flake(&nix::call(
        "patched-sources/derivations",
        &format!("pinned = {PINNED};"),
    ));
    let view = view.ok().json();
    let closure = nix::requisites(view["all"].as_str());
    let those = |kind: &str, needed: bool| -> Vec<String> {
        let paths = view[kind].as_object().unwrap();
        assert!(paths.len() > 50, "{kind}");
        let matching = paths
            .iter()
            .filter(|(_, path)| closure.iter().any(|own| *path == own) == needed);
        matching.map(|(name, _)| name.clone()).collect()
    };
    assert_eq!(
        (those("sources", false), those("packages", true)),
        (vec![], vec![])
    );
    for member in [
        "llvm",
        "clang",
        "lld",
        "compiler-rt-libc",
        "libcxx",
        "openmp",
        "aotriton",
    ] {
        assert!(
            closure
                .iter()
                .any(|path| path.ends_with(&format!("-{member}-patched.drv"))),
            "{member}"
        );
    }
}

fn it_names_what_is_not_pinned() {
    let outcome = of_this_flake("patched.report").ok();
    assert_has(&outcome.stderr, &["not pinned: mivisionx mivisionx-cpu"]);
    outcome.prints(&[
        "unpinned  mivisionx-cpu",
        "patched   llvm.lld",
        "patched   rocblas ",
    ]);
    of_this_flake("patched.packages.mivisionx.drvPath").fails(&["rocm-scope update mivisionx"]);
}

/// A flake whose `half` is the small one, with the texts that its edit and its patch expect.
fn with_small_half(edit_from: &str, patch_from: &str) -> Scope {
    let flake = Scope::flake();
    let half = flake.dir.join("half");
    copy(format!("{PROJECT}/tests/suite/cases/small-half/."), &half);
    replace_in(
        half.join("default.nix"),
        r#"from = "clang""#,
        &format!(r#"from = "{edit_from}""#),
    );
    replace_in(
        half.join("notes.patch"),
        "\n-old\n",
        &format!("\n-{patch_from}\n"),
    );
    flake
}

/// Builds with the host's tools, for a scope that is made from the real nixpkgs.
fn build_half(flake: &Scope) -> Outcome {
    let body = nix::call(
        "patched-sources/half",
        &format!(
            "host = {} {{ }}; root = {};",
            nix::host_nixpkgs(),
            flake.top.path().display()
        ),
    );
    let expression = nix::with_overlay(flake.top.path(), &body);
    // A toolchain among the inputs would start downloads, so the plan is read first.
    let derivation = nix::eval_flake(&format!("({expression}).drvPath"));
    let closure = nix::requisites(derivation.as_str());
    let built = Vec::from_iter(
        closure
            .iter()
            .filter(|path| path.contains("clr-") || path.contains("rocm-toolchain")),
    );
    assert_eq!(json!(built), json!([]));
    Outcome::of(
        nix::command("nix-store")
            .arg("--realise")
            .arg(derivation.as_str().unwrap()),
    )
}

fn edits_that_hold_pass() {
    let output = build_half(&with_small_half("clang", "old")).ok().stdout;
    assert_eq!(read(output.trim()), "");
}

fn a_stale_edit_or_patch_names_its_package() {
    for (flake, cause) in [
        (with_small_half("gcc", "old"), "doesn't match anything"),
        (with_small_half("clang", "older"), "FAILED"),
    ] {
        assert_has(
            &build_half(&flake).exits(100).stderr,
            &["-half-patched.drv' failed", cause],
        );
    }
}
