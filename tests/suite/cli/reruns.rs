//! `bump`, run again, changes no byte and gives the same list, until something is fixed.

use proptest::collection::vec;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::patched_tool::{NEW, OLD, PatchedTool, change, diff};
use crate::support::repo::{Repo, git};
use crate::support::seeded::for_all;
use crate::support::{Outcome, assert_has, read, replace_in, temp, write};

tests! {
    [Patch] => [
        over_any_history_a_patch_ends_where_git_merges_it,
        a_rebased_patch_is_known_without_history,
        a_patch_written_since_the_move_is_against_the_pin,
    ],
    [] => [
        failing_edits_and_advice_outlast_commits_and_clones,
        from_names_what_a_shallow_clone_lacks,
        nothing_is_written_without_the_old_release,
        a_patch_behind_an_option_is_not_passed_over,
        a_source_of_apply_patches_moves_with_its_patches,
    ],
}

/// Functions that differ only in their names. `results` replaces the middle line of some.
fn functions(count: usize, lines_above: usize, results: &[(usize, &str)]) -> String {
    let function = |index| {
        let result = results
            .iter()
            .find(|(at, _)| *at == index)
            .map_or("plain", |(_, text)| text);
        format!("function {index}\na\nb\nc\n{result}\nd\ne\nf\n\n")
    };
    String::from_iter(
        (0..lines_above)
            .map(|line| format!("new {line}\n"))
            .chain((0..count).map(function)),
    )
}

fn with_functions(count: usize, ours: usize, new: &str) -> PatchedTool {
    let old = functions(count, 0, &[]);
    let patch = diff("a.txt", &old, &functions(count, 0, &[(ours, "ours")]));
    PatchedTool::new(&[("a.txt", &old)], &[("a.txt", new)], &[&patch])
}

fn list_of(outcome: &Outcome) -> Value {
    let report = outcome.json();
    json!([
        outcome.code,
        report["by_hand"],
        report["advice"],
        report["unchecked"]
    ])
}

/// What git makes of the new release and the patched old one. `None` for a conflict.
fn merged_by_git(tool: &PatchedTool) -> Option<String> {
    tool.repo.git(&["switch", "--quiet", "--detach", OLD]);
    tool.repo
        .git(&["apply", "--index", tool.patch(1).to_str().unwrap()]);
    tool.repo.commit("Patch");
    let is_clean = Outcome::of(git(&tool.repo.0).args(["merge", "--no-edit", NEW])).code == Some(0);
    let merged = read(tool.repo.0.join("a.txt"));
    tool.repo.git(&["checkout", "--quiet", "--force", NEW]);
    is_clean.then_some(merged)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    Bump,
    BumpAndCommit,
    /// The pins are moved and committed, and the patches are not carried yet.
    Interrupted,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Nothing,
    Commit,
    EditRecipe,
    DescribePatch,
    Resolve,
}

fn over_any_history_a_patch_ends_where_git_merges_it() {
    let starts = select(vec![Start::Bump, Start::BumpAndCommit, Start::Interrupted]);
    let events = vec(
        select(vec![
            Event::Nothing,
            Event::Commit,
            Event::EditRecipe,
            Event::DescribePatch,
            Event::Resolve,
        ]),
        2..4,
    );
    // Nine lines above put another function where the patch's was.
    let lines_above = select(vec![0, 2, 9, 18]);
    for_all(
        14,
        (0..3_usize, 0..4_usize, lines_above, starts, events),
        |(ours, theirs, above, start, events)| {
            let tool = with_functions(3, ours, &functions(3, above, &[(theirs, "theirs")]));
            let (mut wanted, repo) = (merged_by_git(&tool), tool.before_its_bump());
            repo.file(".git/info/exclude", "work\n");
            if start == Start::Interrupted {
                tool.github
                    .update(&tool.scope.dir, &["--no-nix-check"])
                    .ok();
                repo.commit("Move the pins");
            }
            let commits = if start == Start::BumpAndCommit {
                &["--commit"][..]
            } else {
                &[]
            };
            let mut list = list_of(&tool.bump(&[&["--json"], commits].concat()));

            for event in events {
                match event {
                    Event::Nothing => {}
                    Event::Commit => drop(Outcome::of(git(&repo.0).args([
                        "commit",
                        "--all",
                        "--allow-empty",
                        "--message",
                        "By hand",
                    ]))),
                    Event::EditRecipe => {
                        write(
                            tool.scope.recipe("tool"),
                            read(tool.scope.recipe("tool")) + "# More.\n",
                        );
                        repo.commit("Edit the recipe");
                    }
                    Event::DescribePatch => {
                        write(tool.patch(1), format!("Why.\n{}", read(tool.patch(1))))
                    }
                    Event::Resolve if wanted.is_some() => {}
                    Event::Resolve => {
                        let rebase = |flag| {
                            Outcome::of(
                                tool.github
                                    .command("rebase", &tool.scope.dir, &[flag, "work"])
                                    .current_dir(&repo.0),
                            )
                        };
                        rebase("--work-tree").exits(1);
                        let both = wanted.insert(functions(3, above, &[(ours, "both")]));
                        tool.work_tree(1).file("a.txt", both).commit("Resolve");
                        rebase("--resolved").ok();
                        list = json!([0, [], [], []]);
                    }
                }
                let before = tool.files();
                assert_eq!(list_of(&tool.bump(&["--json"])), list);
                assert_eq!(tool.files(), before);
            }
            assert_eq!(list[0], i32::from(wanted.is_none()), "{list}");
            if let Some(wanted) = wanted {
                assert_eq!(tool.patched(&[tool.patch(1)], "-p1", "a.txt"), wanted);
            }
        },
    );
}

fn a_rebased_patch_is_known_without_history() {
    let tool = with_functions(3, 1, &functions(3, 9, &[]));
    assert_eq!(tool.statuses(&[], 0), ["rebased"]);
    tool.assert_gives(&[1], "a.txt", &functions(3, 9, &[(1, "ours")]));
}

fn a_patch_written_since_the_move_is_against_the_pin() {
    let new = functions(3, 9, &[(1, "theirs")]);
    let tool = with_functions(3, 1, &new);
    let repo = tool.before_its_bump();
    tool.bump(&["--commit"]).exits(1);
    // It has no `index` line, and would also apply to the old release, in another function.
    let wanted = functions(3, 9, &[(0, "by hand"), (1, "theirs")]);
    write(tool.patch(1), diff("a.txt", &new, &wanted));
    for _ in 0..2 {
        tool.bump(&[]).ok();
        assert_eq!(tool.patched(&[tool.patch(1)], "-p1", "a.txt"), wanted);
        Outcome::of(git(&repo.0).args(["commit", "--all", "--message", "By hand"]));
    }
}

/// A bump that leaves an edit of a file that is gone, and advice on a new dependency.
fn with_work_left() -> (PatchedTool, Repo, Value) {
    let cmake = "project(tool)\n";
    let tool = PatchedTool::new(
        &[("CMakeLists.txt", cmake), ("gone.txt", "old\n")],
        &[("CMakeLists.txt", &format!("{cmake}find_package(fmt)\n"))],
        &[],
    );
    let script = "postPatch = ''\n for f in *.in; do process $f; done\n sed -i s/old/new/ gone.txt\n '';\n  patches";
    replace_in(tool.scope.recipe("tool"), "patches", script);
    let repo = tool.before_its_bump();
    let list = list_of(&tool.bump(&["--commit", "--json"]));
    assert_has(&list[1].to_string(), &["gone.txt"]);
    assert_has(&list[2].to_string(), &["fmt"]);
    (tool, repo, list)
}

fn failing_edits_and_advice_outlast_commits_and_clones() {
    let (tool, repo, list) = with_work_left();
    for _ in 0..3 {
        replace_in(tool.scope.dir.join("default.nix"), "})", "} )");
        repo.commit("By hand");
        replace_in(tool.scope.dir.join("default.nix"), "} )", "})");
        repo.commit("Back again");
    }
    let clone = temp();
    repo.git(&["clone", "--quiet", ".", clone.path().to_str().unwrap()]);
    assert_eq!(
        list_of(&tool.bump_in(&clone.path().join("scope"), &["--json"])),
        list
    );
}

fn from_names_what_a_shallow_clone_lacks() {
    let (tool, repo, list) = with_work_left();
    let clone = temp();
    repo.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", repo.0.display()),
        clone.path().to_str().unwrap(),
    ]);
    let scope = clone.path().join("scope");
    tool.bump_in(&scope, &[])
        .prints(&["nothing is compared with an earlier release", "--from TAG"]);
    assert_eq!(
        list_of(&tool.bump_in(&scope, &["--json", "--from", OLD])),
        list
    );
}

fn nothing_is_written_without_the_old_release() {
    let tool = PatchedTool::of_lines(&[(8, "theirs")], &[&change(&[(10, "ours")])]);
    let repo = tool.before_its_bump();
    let (before, head) = (tool.files(), repo.commit_of("HEAD"));
    let old = tool.repo.commit_of(OLD);
    tool.repo.git(&["tag", "--delete", OLD]);
    tool.bump(&["--commit"])
        .fails(&["nothing was written", OLD]);
    assert_eq!((tool.files(), repo.commit_of("HEAD")), (before, head));
    tool.repo.git(&["tag", OLD, &old]);
    tool.bump(&["--commit"]).ok().prints(&["rebased 1.patch"]);
}

fn a_patch_behind_an_option_is_not_passed_over() {
    let tool = PatchedTool::of_lines(&[(10, "theirs")], &[&change(&[(10, "ours")])]);
    let fetched = r#"(fetchpatch { url = "https://example.invalid/a.patch"; hash = "sha256-1"; })"#;
    replace_in(
        tool.scope.recipe("tool"),
        "patches = [",
        &format!("patches = if true then [ ] else [ {fetched}"),
    );
    tool.before_its_bump();
    tool.bump(&[]).prints(&[
        "tool: 1.patch: the recipe does not apply it with its usual options",
        "tool: the fetchpatch in line",
    ]);
}

fn a_source_of_apply_patches_moves_with_its_patches() {
    for (upstreams, code, words) in [
        ((10, "theirs"), 1, "1.patch: it conflicts"),
        ((8, "theirs"), 0, "rebased 1.patch"),
    ] {
        let tool = PatchedTool::of_lines(&[upstreams], &[&change(&[(10, "ours")])]);
        let recipe = tool.scope.recipe("tool");
        replace_in(&recipe, "{ stdenv,", "{ stdenv, applyPatches,");
        replace_in(&recipe, "src = ", "src = applyPatches { src = ");
        replace_in(&recipe, "./1.patch\n  ];", "./1.patch\n  ]; };");
        tool.before_its_bump();
        tool.bump(&[])
            .exits(code)
            .prints(&["7.2.3 -> 7.3.0", words]);
    }
}
