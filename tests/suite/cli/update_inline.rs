//! How `update` edits a nixpkgs-style tree.

use std::process::Command;

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, small_set};
use crate::support::{Outcome, nix, read, snapshot, write};

tests! {
    [] => [
        a_dry_run_prints_a_diff_that_applies,
        an_edit_made_during_the_fetch_is_kept,
    ],
    [Nixpkgs] => [moves_nixpkgs_own_set],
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
        "amdsmi: its second source is not moved: amd/esmi_ib_library",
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
    assert!(crate::oracle::list::assert_agrees(&scope.dir, &in_nix, &[]) >= 64);
}
