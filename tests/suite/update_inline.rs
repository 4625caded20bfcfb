//! How `update` edits a nixpkgs-style tree.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::github::GitHub;
use crate::support::scopes::{OLD_HASH, Scope, recipe, small_set};
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, write};

tests! {
    [] => [
        only_the_literals_change,
        a_dry_run_prints_a_diff_that_applies,
        literals_are_found_wherever_they_are,
        a_shared_literal_cannot_drag_a_held_package_along,
        second_sources_move_or_are_listed,
        what_the_new_version_breaks_is_reported,
        nothing_outside_the_scope_is_written,
        a_source_for_nix_alone_is_refused_without_nix,
        an_edit_made_during_the_fetch_is_kept,
    ],
    [Nixpkgs] => [moves_nixpkgs_own_set],
}

fn only_the_literals_change() {
    let (github, scope) = small_set(&["therock-10.1"]);
    let old = format!(
        "\u{feff}# Größe: rocm-7.2.3 ✓\r\n{}",
        read(scope.recipe("clr")).replace('\n', "\r\n")
    );
    write(scope.recipe("clr"), &old);
    std::fs::set_permissions(scope.recipe("clr"), PermissionsExt::from_mode(0o640)).unwrap();
    github.update(&scope.dir, &["--to", "therock-10.1"]).ok();
    let expected = old
        .replace(r#""7.2.3""#, r#""10.1""#)
        .replace("\"rocm-$", "\"therock-$")
        .replace(OLD_HASH, &scope.source("clr", "hash"));
    assert_eq!(read(scope.recipe("clr")), expected);
    assert_ne!(scope.source("clr", "hash"), OLD_HASH);
    assert_eq!(
        scope.recipe("clr").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(snapshot(&scope.dir).len(), 4, "nothing is left behind");
}

fn a_dry_run_prints_a_diff_that_applies() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let before = snapshot(&scope.dir);
    let diff = github
        .update(&scope.dir, &["--dry-run"])
        .ok()
        .prints(&["--- a/clr/default.nix", r#"+  version = "7.3.0";"#])
        .stdout;
    assert_eq!(snapshot(&scope.dir), before);

    github.update(&scope.dir, &[]).ok();
    write(scope.top.path().join("diff"), diff);
    Outcome::of(
        Command::new("git")
            .args(["apply", "--reverse", "../diff"])
            .current_dir(&scope.dir),
    )
    .ok();
    assert_eq!(snapshot(&scope.dir), before);
}

fn literals_are_found_wherever_they_are() {
    let scope = Scope::of_file(
        r#"{ lib, stdenv, fetchFromGitHub, fetchurl }:
        let
          json = lib.importJSON ./pin.json;
          toml = lib.importTOML ./pin.toml;
          major = "7"; minor = "2"; prefix = "rocm";
          package = version: source: stdenv.mkDerivation { pname = "p"; inherit version; src = fetchFromGitHub ({ owner = "ROCm"; repo = "r"; } // source); };
        in {
          json = package json.version { tag = "rocm-${json.version}"; inherit (json) hash; };
          toml = package (lib.last (lib.splitString "-" toml.tag)) toml;
          apart = package "7.2" { rev = "refs/tags/rocm-7.2"; sha256 = ""; };
          parts = package "${major}.${minor}" { tag = "${prefix}-${major}.${minor}"; hash = "x"; };
          asset = stdenv.mkDerivation rec {
            pname = "a"; version = "7.2";
            src = fetchurl { url = "https://github.com/ROCm/r/releases/download/rocm-${version}/a.tar.gz"; hash = "y"; };
          };
        }"#,
    );
    write(
        scope.dir.join("pin.json"),
        r#"{ "note": "7.2", "version": "7.2", "hash": "z" }"#,
    );
    write(
        scope.dir.join("pin.toml"),
        "# rocm-7.2\ntag = 'rocm-7.2'\nhash = \"\"\n",
    );
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &["rocm-7.2", "therock-10.1"]);
    github.update(&scope.dir, &["--to", "therock-10.1"]).ok();
    for (name, package) in scope.packages() {
        assert_eq!(
            [&package["version"], &package["source"]["rev"]],
            ["10.1", "therock-10.1"],
            "{name}"
        );
        assert_eq!(
            package["source"]["hash"].as_str().unwrap().len(),
            OLD_HASH.len(),
            "{name}"
        );
    }
    assert_has(
        &read(scope.dir.join("pin.json")),
        &[r#"{ "note": "7.2", "version": "10.1","#],
    );
    assert_has(
        &read(scope.dir.join("pin.toml")),
        &["# rocm-7.2\ntag = 'therock-10.1'"],
    );
}

fn a_shared_literal_cannot_drag_a_held_package_along() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    write(scope.dir.join("version.nix"), r#""7.2.3""#);
    for name in ["clr", "runtime", "half"] {
        replace_in(scope.recipe(name), r#""7.2.3""#, "import ../version.nix");
    }
    let before = snapshot(&scope.dir);
    github.update(&scope.dir, &["--hold", "half"]).fails(&[
        "half: it would fetch ROCm/half rocm-7.3.0 with the hash of ROCm/half rocm-7.2.3",
    ]);
    assert_eq!(snapshot(&scope.dir), before);
    github.update(&scope.dir, &[]).ok();
    assert_eq!(read(scope.dir.join("version.nix")), r#""7.3.0""#);
}

fn second_sources_move_or_are_listed() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let second = |repo: &str, rev: &str| {
        format!(
            r#"${{fetchFromGitHub {{ owner = "ROCm"; repo = "{repo}"; rev = "{rev}"; hash = "{OLD_HASH}"; }}}}"#
        )
    };
    let script = format!(
        r#"postPatch = "cp {} {} ."; pname ="#,
        second("esmi", "esmi-4.2"),
        second("data", "rocm-${finalAttrs.version}")
    );
    replace_in(scope.recipe("half"), "pname =", &script);
    github
        .repo("ROCm/data")
        .releases(&["rocm-7.2.3", "rocm-7.3.0"]);

    github
        .update(&scope.dir, &["--hold", "half", "--dry-run"])
        .ok();
    github.update(&scope.dir, &[]).ok().prints(&[
        "- half.data: rocm-7.2.3 -> rocm-7.3.0",
        "Check by hand:\n- half: its second source stays: ROCm/esmi esmi-4.2",
    ]);
    let extra = &scope.packages()["half"]["extra_sources"];
    assert_eq!(
        (extra[0]["hash"] == OLD_HASH, extra[1]["hash"] == OLD_HASH),
        (true, false)
    );
}

fn what_the_new_version_breaks_is_reported() {
    let (github, scope) = small_set(&["rocm-7.3"]);
    replace_in(
        scope.recipe("clr"),
        "pname =",
        "PATCH = builtins.elemAt (builtins.splitVersion finalAttrs.version) 2; pname =",
    );
    github
        .update(&scope.dir, &[])
        .ok()
        .prints(&["Check by hand:\n- clr/default.nix:3: it no longer evaluates"]);
    assert_has(
        &scope.run(&["list"]).ok().stderr,
        &[
            "warning: list index 2 is out of bounds",
            "clr/default.nix:3",
        ],
    );

    let (github, scope) = small_set(&["therock-10.1"]);
    replace_in(
        scope.recipe("clr"),
        r#""rocm-${finalAttrs.version}""#,
        r#""rocm-7.2.3""#,
    );
    replace_in(
        scope.recipe("clr"),
        r#"= "7.2.3""#,
        r#"= builtins.replaceStrings [ "rocm-" ] [ "" ] finalAttrs.src.rev"#,
    );
    github
        .update(&scope.dir, &["--to", "therock-10.1"])
        .ok()
        .prints(&["the version of clr reads therock-10.1, and not 10.1"]);
}

fn nothing_outside_the_scope_is_written() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let outside = scope.top.path().join("half.nix");
    std::fs::rename(scope.recipe("half"), &outside).unwrap();
    std::os::unix::fs::symlink(&outside, scope.recipe("half")).unwrap();
    github.update(&scope.dir, &[]).fails(&[
        "half: it is pinned in",
        "outside the scope",
        "--hold half",
    ]);
    github.update(&scope.dir, &["--hold", "half"]).ok();
    assert_eq!(read(outside), recipe("half", "7.2.3", ""));
}

fn a_source_for_nix_alone_is_refused_without_nix() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    write(
        scope.recipe("half"),
        recipe("half", "7.2.3", r#"postFetch = "rm $out/RELEASES";"#),
    );
    let before = snapshot(&scope.dir);
    let outcome = Outcome::of(github.command("update", &scope.dir, &[]).env("PATH", ""));
    outcome.fails(&[
        "half: only Nix can hash its source (postFetch)",
        "install Nix",
        "--hold half",
    ]);
    assert_eq!(snapshot(&scope.dir), before);
}

fn an_edit_made_during_the_fetch_is_kept() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let (file, edited) = (
        scope.recipe("runtime"),
        read(scope.recipe("runtime")) + "# mine\n",
    );
    let (target, text) = (file.clone(), edited.clone());
    github.intercept(move |path| {
        path.contains("/archive/").then(|| write(&target, &text));
        None
    });
    github
        .update(&scope.dir, &[])
        .fails(&["runtime/default.nix was changed while"]);
    assert_eq!(
        (read(file), scope.source("clr", "rev")),
        (edited, "rocm-7.2.3".to_owned())
    );
}

fn moves_nixpkgs_own_set() {
    let (scope, github) = (Scope::of_nixpkgs(), GitHub::start());
    let old = scope.packages();
    let current = old["clr"]["source"]["rev"].as_str().unwrap();
    scope.publish(&github, current, &[current, "therock-10.1"]);
    let outcome = github.update(
        &scope.dir,
        &[
            "--tag-prefix",
            "therock",
            "--max-major",
            "10",
            "--hold",
            "hipblaslt",
        ],
    );
    outcome.ok().prints(&[
        "version 25.1.0-rocm",
        "amdsmi: its second source stays: amd/esmi_ib_library",
        "- rocm-docs-core: it has a version of its own",
    ]);

    for (name, package) in scope.packages() {
        let moves = old[&name]["source"]["rev"] == current && name != "hipblaslt";
        assert_eq!(package["source"]["rev"] == "therock-10.1", moves, "{name}");
        assert_eq!(
            package["source"]["hash"] != old[&name]["source"]["hash"],
            moves,
            "{name}"
        );
    }
    assert_eq!(scope.packages()["hipcc"]["version"], "25.1.0-rocm");
    let in_nix = nix::sources_of(&format!(
        "(import {} {{ }}).callPackage {} {{ }}",
        nix::nixpkgs().display(),
        scope.dir.display()
    ));
    assert!(crate::list::assert_agrees(&scope.dir, &in_nix, &[]) >= 64);
}
