//! ROCm's LLVM on nixpkgs' packaging.

use serde_json::json;

use crate::support::{assert_has, nix};

tests! {
    [Nixpkgs] => [
        the_toolchain_is_on_the_newest_base,
        an_older_base_is_named_in_a_warning,
        only_the_named_patches_are_taken,
        a_patch_that_nixpkgs_lacks_is_named,
        no_member_runs_its_tests,
        the_toolchain_follows_a_change_to_libllvm,
    ],
}

const COMPILED: &str =
    "{ inherit (rocm.llvm) clang-unwrapped compiler-rt libcxx lld llvm openmp; }";

/// ROCm's LLVM on a base whose libllvm has other attributes. `change` is a function for `overrideAttrs`.
fn on_changed_base(change: &str) -> String {
    nix::call("llvm/on-changed-base", &format!("change = {change};"))
}

fn the_toolchain_is_on_the_newest_base() {
    let compilers = nix::eval_file("llvm/newest-base");
    assert_eq!(compilers, true);
}

fn an_older_base_is_named_in_a_warning() {
    let messages = |base: &str| {
        let body = format!("(rocm.llvm.override {{ llvmPackages_23 = {base}; }}).llvm.name");
        nix::ask(&body).ok().stderr
    };
    assert_has(
        &messages("pkgs.llvmPackages_21"),
        &["warning", "LLVM 21.", "llvmPackages_23"],
    );
    let newest = messages(r#"pkgs.llvmPackages_22 // { release_version = "23.1.0"; }"#);
    assert!(!newest.contains("warning"), "{newest}");
}

fn only_the_named_patches_are_taken() {
    let names = "member: map (patch: lib.substring 33 (-1) (baseNameOf patch)) member.patches";
    assert_eq!(
        nix::eval_flake(&format!("lib.mapAttrs (_: {names}) {COMPILED}")),
        json!({
            "clang-unwrapped": ["purity.patch", "gnu-install-dirs.patch"],
            "compiler-rt": ["normalize-var.patch"],
            "libcxx": [],
            "lld": ["gnu-install-dirs.patch"],
            "llvm": ["gnu-install-dirs.patch"],
            "openmp": [],
        })
    );
    let grown = on_changed_base(
        r#"old: { patches = old.patches ++ [ (builtins.toFile "more-gnu-install-dirs.patch" "") ]; postPatch = "rm test/new.ll"; }"#,
    );
    let taken = nix::eval_flake(&format!(
        "let inherit ({grown}) llvm; in [ (({names}) llvm) llvm.postPatch ]"
    ));
    assert_eq!(taken, json!([["gnu-install-dirs.patch"], ""]));
}

fn a_patch_that_nixpkgs_lacks_is_named() {
    let shrunk = on_changed_base("old: { patches = lib.tail old.patches; }");
    nix::ask(&format!("{shrunk}.llvm.drvPath")).fails(&[
        "ROCm's llvm needs nixpkgs' patch gnu-install-dirs.patch",
        "llvm-lit-cfg-add-libs-to-dylib-path.patch",
    ]);
}

fn no_member_runs_its_tests() {
    let checked =
        format!("lib.attrNames (lib.filterAttrs (_: member: member.drvAttrs.doCheck) {COMPILED})");
    assert_eq!(nix::eval_flake(&checked), json!([]));
}

fn the_toolchain_follows_a_change_to_libllvm() {
    let view = nix::eval_file("llvm/changed-libllvm");
    for user in view["users"].as_array().unwrap() {
        let closure = nix::requisites(user.as_str());
        let has = |libllvm: &str| closure.iter().any(|path| view[libllvm] == *path);
        assert!(has("new") && !has("old"), "{user}");
    }
}
