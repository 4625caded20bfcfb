//! Patches that only Nix can read, since its store is not where the store's paths say.

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, recipe};
use crate::support::{Outcome, nix, temp, write};

tests! {
    [Nix] => [an_inherited_patch_is_read_from_a_store_elsewhere],
}

const NIXPKGS: &str = r#"_: {
  callPackage = _: _: {
    half.patches = [ (builtins.toFile "inherited.patch" "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n") ];
  };
}"#;

fn an_inherited_patch_is_read_from_a_store_elsewhere() {
    let half = recipe("half", "7.2.3", "")
        .replace("{ stdenv,", "{ stdenv, zlib,")
        .replace("})\n", "inherit (zlib) patches; })");
    let (github, scope, directory) = (GitHub::start(), Scope::inline(&[("half", half)]), temp());
    let repo = github.repo("ROCm/half");
    repo.file("f", "old\n").release("rocm-7.2.3");
    let top = directory.path().canonicalize().unwrap();
    write(top.join("nixpkgs/default.nix"), NIXPKGS);

    let mut preflight = github.command("preflight", &scope.dir, &["--json", "--nixpkgs"]);
    let store = format!("local?real={0}/real&state={0}/var", top.display());
    nix::provide(preflight.arg(top.join("nixpkgs")))
        .env("NIX_STORE_DIR", top.join("store"))
        .env("NIX_REMOTE", store);
    let report = Outcome::of(&mut preflight).json();
    let mut results = report["results"].as_array().unwrap().iter();
    let patch = results.find(|result| result["kind"] == "patch").unwrap();
    assert_eq!(patch["status"], "applies", "{patch}");
    assert!(!top.join("store").exists());
}
