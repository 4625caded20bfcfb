//! `list`, with real Nix as the oracle.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::scopes::{OLD_HASH, Scope, packages_in, recipe, rocm_modules};
use crate::support::{Outcome, PROJECT, nix, tool, write};

tests! {
    [] => [finds_the_bundled_scope_from_below, follows_overrides_aliases_and_deps, unknown_is_null_with_a_reason, reads_github_urls],
    [Nixpkgs] => [agrees_with_nix_on_nixpkgs, agrees_with_nix_on_this_flake],
}

fn finds_the_bundled_scope_from_below() {
    let listed = Outcome::of(
        tool()
            .arg("list")
            .current_dir(Path::new(PROJECT).join("src/cli"))
            .env("PATH", ""),
    );
    listed.ok().prints(&[
        "rocm-core",
        "ROCm/rocm-systems therock-",
        "see rocm-runtime",
    ]);
}

fn follows_overrides_aliases_and_deps() {
    let scope = Scope::of_file(
        r#"{ lib, newScope, python3Packages, cmake }: lib.makeScope newScope (self: with self; {
          base = callPackage ./base { };
          alias = self.base;
          newer = base.overrideAttrs { version = "8.0"; };
          user = callPackage ./user { withBase = false; };
          full = user.override { withBase = true; };
          py = python3Packages.callPackage ./user { inherit (self) base newer; withBase = cmake.isNew; };
          gone = throw "removed";
          helper = x: x;
          gfx1151 = overrideScope (_: _: { });
        })"#,
    );
    write(
        scope.recipe("base"),
        recipe("base", "7.2.3", r#"sparseCheckout = [ "a" ] ++ [ "b" ];"#),
    );
    write(
        scope.recipe("user"),
        r#"{ lib, stdenv, base, newer, withBase }: stdenv.mkDerivation rec {
          pname = "user"; version = "1.${toString (1 + 1)}"; inherit (newer) src;
          buildInputs = lib.optional withBase base;
          postPatch = "ls ${newer}/bin";
          passthru.tests = base;
        }"#,
    );
    let packages = scope.packages();
    assert_eq!(
        packages.keys().collect::<Vec<_>>(),
        ["alias", "base", "full", "newer", "py", "user"]
    );
    let source = &packages["base"]["source"];
    assert_eq!(
        json!([
            source["owner"],
            source["repo"],
            source["rev"],
            source["hash"],
            source["sparse_checkout"]
        ]),
        json!(["ROCm", "base", "rocm-7.2.3", OLD_HASH, ["a", "b"]])
    );
    assert_eq!(packages["alias"]["alias_of"], "base");
    assert_eq!(packages["newer"]["source"]["rev"], "rocm-8.0");
    assert_eq!(
        (&packages["user"]["version"], &packages["user"]["file"]),
        (&json!("1.2"), &json!("user/default.nix"))
    );
    assert_eq!(packages["user"]["deps"], json!(["newer"]));
    assert_eq!(packages["full"]["deps"], json!(["base", "newer"]));
    assert_eq!(
        packages["py"]["deps"],
        json!(["base", "newer"]),
        "both branches of an unknown condition count"
    );
}

fn unknown_is_null_with_a_reason() {
    let text = recipe("a", "1.0", "")
        .replace("{ stdenv,", "{ cmake, stdenv,")
        .replace(r#"version = "1.0""#, "version = cmake.version");
    let package = &Scope::inline(&[("a", text)]).packages()["a"];
    assert_eq!(
        (&package["version"], &package["source"]["rev"]),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(
        (&package["source"]["repo"], &package["source"]["hash"]),
        (&json!("a"), &json!(OLD_HASH))
    );
    let unknown = &package["unknown"][0];
    assert_eq!(
        (&unknown["file"], &unknown["line"]),
        (&json!("a/default.nix"), &json!(4))
    );
    assert_eq!(
        unknown["reason"],
        "`cmake` is not known: it comes from nixpkgs"
    );
}

fn reads_github_urls() {
    let scope = Scope::of_file(
        r#"{ stdenv, fetchurl, fetchzip, fetchgit }: builtins.mapAttrs (pname: src: stdenv.mkDerivation { inherit pname src; }) {
          asset = fetchurl { url = "https://github.com/o/r/releases/download/v1.0/x.tar.gz"; hash = "h"; };
          archive = fetchzip { url = "https://github.com/o/r/archive/refs/tags/v1.0.tar.gz"; hash = "h"; };
          git = fetchgit { url = "https://github.com/o/r.git"; tag = "v1.0"; sha256 = "h"; };
          plain = fetchurl { urls = [ "https://example.invalid/x" ]; hash = "h"; };
        }"#,
    );
    let packages = scope.packages();
    for name in ["asset", "archive", "git"] {
        let source = &packages[name]["source"];
        assert_eq!(
            json!([
                source["owner"],
                source["repo"],
                source["rev"],
                source["hash"]
            ]),
            json!(["o", "r", "v1.0", "h"]),
            "{name}"
        );
    }
    assert_eq!(packages["git"]["source"]["submodules"], true);
    assert_eq!(
        packages["plain"]["source"]["url"],
        "https://example.invalid/x"
    );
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
