//! `list`, with real Nix as the oracle.

use std::path::Path;

use serde_json::json;

use crate::support::scopes::Scope;
use crate::support::scopes::{packages_in, rocm_modules};
use crate::support::{Outcome, PROJECT, nix, tool};

tests! {
    [] => [finds_the_bundled_scope_from_below, a_scope_that_is_still_a_function_is_an_error],
    [Nixpkgs] => [agrees_with_nix_on_nixpkgs, agrees_with_nix_on_this_flake],
}

fn finds_the_bundled_scope_from_below() {
    let listed = Outcome::of(
        tool()
            .arg("list")
            .current_dir(Path::new(PROJECT).join("tests/suite"))
            .env("PATH", ""),
    );
    listed.ok().prints(&[
        "rocm-core",
        "ROCm/rocm-systems therock-",
        "see rocm-runtime",
    ]);
}

/// Returns how many packages were compared.
pub fn assert_agrees(scope: &Path, in_nix: &str, except: &[&str]) -> usize {
    let (ours, theirs) = (packages_in(scope), nix::eval(in_nix));
    let theirs = theirs
        .as_object()
        .unwrap()
        .iter()
        .filter(|(name, _)| !except.contains(&name.as_str()));
    theirs
        .inspect(|(name, expected)| {
            for (field, value) in expected.as_object().unwrap() {
                let holder = if field == "version" {
                    &ours[*name]
                } else {
                    &ours[*name]["source"]
                };
                assert_eq!(&holder[field], value, "{field} of {name}");
            }
        })
        .count()
}

fn agrees_with_nix_on_nixpkgs() {
    let in_nix = nix::sources_of(&format!(
        "(import {} {{ }}).rocmPackages",
        nix::nixpkgs().display()
    ));
    assert!(assert_agrees(&rocm_modules(), &in_nix, &[]) >= 64);
}

fn agrees_with_nix_on_this_flake() {
    let project = Path::new(PROJECT);
    let scope = project.join("pkgs/rocm");
    // Their recipes are nixpkgs' files, which the tool does not read.
    let config: toml::Table = crate::support::read(scope.join("scope.toml"))
        .parse()
        .unwrap();
    let reused: Vec<&str> = config["reused"]
        .as_table()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    assert!(
        assert_agrees(
            &scope,
            &nix::with_overlay(project, &nix::sources_of("rocm")),
            &reused
        ) >= 18
    );
    let llvm = nix::eval_flake("with rocm.llvm.llvm; [ version monorepoSrc.outputHash ]");
    let ours = &packages_in(&scope)["llvm"];
    assert_eq!(json!([ours["version"], ours["source"]["hash"]]), llvm);
}

fn a_scope_that_is_still_a_function_is_an_error() {
    let scope = Scope::of_file("{ lib, newScope }: { metadata }: lib.makeScope newScope (_: { })");
    for command in ["list", "check"] {
        let outcome = scope.run(&[command]).exits(1);
        crate::support::assert_has(
            &(outcome.stdout + &outcome.stderr),
            &["this is still a function", "default.nix:1"],
        );
    }
}
