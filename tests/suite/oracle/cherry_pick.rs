//! `rebase` against `git cherry-pick`, on seeded changes.

use std::collections::BTreeMap;
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::any;

use crate::support::github::GitHub;
use crate::support::repo::git;
use crate::support::scopes::{Scope, recipe};
use crate::support::seeded::{case_count, samples};
use crate::support::{Outcome, read, write};

tests! {
    [Patch] => [seeded_patches_end_as_cherry_pick_ends_them],
}

/// Each edit names a line by its number, and either replaces it or adds one below it.
fn edited(edits: &[(usize, bool)], by: &str) -> String {
    let line = |number: usize| match edits.iter().find(|(at, _)| *at == number) {
        Some((_, true)) => format!("{by} {number}\n"),
        Some((_, false)) => format!("line {number}\n{by} {number}\n"),
        None => format!("line {number}\n"),
    };
    (0..60).map(line).collect()
}

fn seeded_patches_end_as_cherry_pick_ends_them() {
    let count = case_count(14);
    let edits = || vec((0..60_usize, any::<bool>()), 1..4);
    let cases = Vec::from_iter(samples((edits(), edits(), 0..6)).take(count));
    let package = |index| {
        (
            format!("p{index}"),
            recipe("cases", "7.3.0", "").replace("})\n", "patches = [ ./the.patch ]; })"),
        )
    };
    let (github, scope) = (
        GitHub::start(),
        Scope::inline(&Vec::from_iter((0..count).map(package))),
    );
    let repo = github.repo("ROCm/cases");
    for index in 0..count {
        repo.file(&format!("f{index}"), edited(&[], ""));
    }
    repo.release("rocm-7.2.3");
    for (index, (ours, theirs, kind)) in cases.iter().enumerate() {
        let text = if *kind == 0 {
            edited(ours, "ours")
        } else {
            edited(theirs, "theirs")
        };
        repo.file(&format!("f{index}"), text);
    }
    repo.release("rocm-7.3.0");
    let patch_file = |index| scope.dir.join(format!("p{index}/the.patch"));
    for (index, (ours, ..)) in cases.iter().enumerate() {
        repo.git(&[
            "switch",
            "--quiet",
            "--create",
            &format!("p{index}"),
            "rocm-7.2.3",
        ]);
        repo.file(&format!("f{index}"), edited(ours, "ours")).git(&[
            "commit",
            "--quiet",
            "--all",
            "--message",
            "Ours",
        ]);
        write(
            patch_file(index),
            repo.git(&["format-patch", "-1", "--stdout"]) + "\n",
        );
    }
    repo.git(&["switch", "--quiet", "main"]);

    let report =
        Outcome::of(&mut github.command("rebase", &scope.dir, &["--from", "rocm-7.2.3", "--json"]))
            .json();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for result in report["results"].as_array().unwrap() {
        let (name, status) = (
            result["package"].as_str().unwrap(),
            result["status"].as_str().unwrap(),
        );
        let index: usize = name[1..].parse().unwrap();
        let text_after = |command: &mut Command| {
            let text = (Outcome::of(command.current_dir(&repo.0)).code == Some(0))
                .then(|| read(repo.0.join(format!("f{index}"))));
            repo.git(&["reset", "--quiet", "--hard"]);
            text
        };
        let ours = match status {
            "conflict" => None,
            "upstream" => text_after(&mut Command::new("true")),
            _ => Some(
                text_after(
                    Command::new("patch")
                        .args(["-p1", "--fuzz=0", "--batch", "-i"])
                        .arg(patch_file(index)),
                )
                .unwrap(),
            ),
        };
        assert_eq!(
            ours,
            text_after(git(&repo.0).args(["cherry-pick", "--no-commit", name])),
            "{result}"
        );
        *counts.entry(status).or_default() += 1;
    }
    println!("{counts:?}");
    assert_eq!((counts.len(), counts.values().sum()), (4, count));
}
