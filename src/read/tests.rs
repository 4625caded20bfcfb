use std::fs;

use tempfile::TempDir;

use super::Tree;
use crate::model::build::Patch;
use crate::model::{Origin, Scope};
use crate::text::Change;

const HASH: &str = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";

/// `more` has further attributes, and may use `base` and `zlib`.
fn recipe(version: &str, more: &str) -> String {
    format!(
        r#"{{ stdenv, fetchFromGitHub, base, zlib }}:
        stdenv.mkDerivation (self: {{
          pname = "any";
          version = {version};
          src = fetchFromGitHub {{
            owner = "ROCm";
            repo = "systems";
            rev = "rocm-${{self.version}}";
            sparseCheckout = [ "shared" ];
            hash = "{HASH}";
          }};
          {more}
        }})"#
    )
}

/// A scope with a sound package `base`, an alias of it, and `top` with this recipe.
fn tree_with(top: &str) -> (TempDir, Tree) {
    let entry = "{ lib, newScope }: lib.makeScope newScope (self: {
      base = self.callPackage ./base.nix { };
      old-name = self.base;
      top = self.callPackage ./top.nix { };
    })";
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    fs::write(root.join("default.nix"), entry).unwrap();
    fs::write(root.join("base.nix"), recipe(r#""7.2.3""#, "")).unwrap();
    fs::write(root.join("top.nix"), top).unwrap();
    (directory, Tree::open(root).unwrap())
}

fn version_of<'s>(scope: &'s Scope, package: &str) -> Option<&'s str> {
    Some(&scope.package(package)?.known_version()?.text)
}

#[test]
fn a_revision_leads_back_to_the_version_that_it_is_made_from() {
    let (_directory, tree) = tree_with(&recipe(r#""7.3.0""#, ""));
    let scope = tree.read_sound_scope().unwrap();
    let source = scope.package("top").unwrap().known_source().unwrap();
    let Ok(Origin::GitHub { repo, rev, method }) = &source.origin else {
        panic!("{source:?}");
    };
    assert_eq!(format!("{repo} {}", rev.text), "ROCm/systems rocm-7.3.0");
    assert_eq!(method.sparse_checkout(), ["shared"]);
    assert_eq!(source.known_hash().unwrap().text, HASH);
    let place = rev.locate(5..10).unwrap();
    assert!(place.file.path.ends_with("top.nix"));
    assert_eq!(place.line(), 4);
}

#[test]
fn only_arguments_that_a_build_uses_are_dependencies() {
    for (more, expected) in [("buildInputs = [ base zlib ];", &["base"][..]), ("", &[])] {
        let (_directory, tree) = tree_with(&recipe(r#""1""#, more));
        let scope = tree.read_sound_scope().unwrap();
        assert_eq!(scope.package("top").unwrap().deps, expected, "{more}");
        assert_eq!(scope.owner_of("old-name").unwrap(), "base");
    }
}

#[test]
fn a_broken_recipe_hides_no_other_package() {
    let (_directory, tree) = tree_with("{ stdenv }: {");
    let scope = tree.read_scope().unwrap();
    assert_eq!(version_of(&scope, "base"), Some("7.2.3"));
    let places = Vec::from_iter(scope.faults.iter().map(|fault| tree.place(fault)));
    assert_eq!(places, ["top.nix:1"]);
    assert!(tree.read_sound_scope().is_err());
}

#[test]
fn a_version_from_nixpkgs_is_unknown_and_no_error() {
    let (_directory, tree) = tree_with(&recipe("zlib.version", ""));
    let scope = tree.read_sound_scope().unwrap();
    assert!(scope.package("top").unwrap().version.is_err());
}

#[test]
fn an_unknown_patch_keeps_its_place_in_the_list() {
    let (_directory, tree) = tree_with(&recipe(r#""1""#, "patches = [ zlib.fix ./a.patch ];"));
    let scope = tree.read_builds().unwrap();
    let patches = &scope.package("top").unwrap().builds[0].patches;
    let known = Vec::from_iter(patches.iter().map(|patch| patch.as_ref().ok()));
    let local = Patch::Local(tree.root.join("a.patch"));
    assert_eq!(known, [None, Some(&local)]);
}

#[test]
fn changes_are_read_before_they_are_written() {
    let (_directory, tree) = tree_with(&recipe(r#""1""#, ""));
    let change = Change::between(&tree.root.join("top.nix"), None, recipe(r#""2""#, ""));
    let after = tree.after(&[change.unwrap()]).unwrap();
    assert_eq!(version_of(&after.read_scope().unwrap(), "top"), Some("2"));
    assert_eq!(version_of(&tree.read_scope().unwrap(), "top"), Some("1"));
}
