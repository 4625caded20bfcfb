//! `rebase`, with GNU patch as the judge of what it writes.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::github::Answer;
use crate::support::patched_tool::{NEW, OLD, PatchedTool, change, diff, lines, package};
use crate::support::repo::git;
use crate::support::{Outcome, assert_has, read, replace_in, write};

tests! {
    [Patch] => [
        a_patch_keeps_its_words_and_fits_the_new_lines,
        it_follows_renamed_files_and_directories,
        parts_that_upstream_has_taken_drop_out,
        a_series_keeps_building_on_itself,
        a_patch_that_would_land_on_a_copy_of_its_lines_is_moved,
        other_strip_levels_and_line_ends_stay,
        a_fetched_patch_that_must_change_becomes_a_file,
        a_conflict_is_resolved_in_a_work_tree,
        patches_of_one_name_get_a_work_tree_each,
        a_patch_that_builds_on_a_conflict_waits_and_others_do_not,
    ],
    [] => [
        a_series_that_is_upstream_is_removed,
        a_conflict_shows_both_sides_and_its_commits_and_changes_nothing,
        a_file_that_upstream_deleted_needs_a_choice,
        a_shared_patch_is_changed_only_for_all_who_have_it,
        the_old_release_is_that_of_the_last_commit,
        what_cannot_be_fetched_is_unchecked,
    ],
}

fn a_patch_keeps_its_words_and_fits_the_new_lines() {
    let (head, tail) = (
        "From 1 Mon Sep 17 00:00:00 2001\nSubject: Be ours\n\nThe reason.\n---\n a.txt | 2 +-\n\n",
        "-- \n2.40.0\n",
    );
    let far = change(&[(25, "far")]);
    let tool = PatchedTool::of_lines(
        &[(1, "first\nsecond"), (8, "theirs")],
        &[&format!("{head}{}{tail}", change(&[(10, "ours")])), &far],
    );
    let before = tool.files();
    tool.run(&["--dry-run"]).ok().prints(&[
        "+ theirs",
        "rebased   tool: 1.patch",
        "Change the files",
    ]);
    assert_eq!(tool.files(), before);

    assert_eq!(tool.statuses(&[], 0), ["rebased", "unchanged"]);
    let rebased = read(tool.patch(1));
    assert!(
        rebased.starts_with(&format!("{head}diff --git a/a.txt b/a.txt\n"))
            && rebased.ends_with(&format!(" line 13\n{tail}")),
        "{rebased}"
    );
    assert_eq!(read(tool.patch(2)), far);
    tool.assert_gives(
        &[1, 2],
        "a.txt",
        &lines(&[
            (1, "first\nsecond"),
            (8, "theirs"),
            (10, "ours"),
            (25, "far"),
        ]),
    );
}

fn it_follows_renamed_files_and_directories() {
    let (old, new) = (lines(&[]), lines(&[(30, "end")]));
    let patch = diff("src/a.txt", &old, &lines(&[(10, "ours")]))
        + "--- /dev/null\n+++ b/src/added.txt\n@@ -0,0 +1 @@\n+added\n";
    let tool = PatchedTool::new(
        &[("src/a.txt", &old), ("src/b.txt", "b\n")],
        &[("lib/renamed.txt", &new), ("lib/b.txt", "b\n")],
        &[&patch],
    );
    assert_eq!(tool.statuses(&[], 0), ["rebased"]);
    tool.assert_gives(
        &[1],
        "lib/renamed.txt",
        &lines(&[(10, "ours"), (30, "end")]),
    );
    tool.assert_gives(&[1], "lib/added.txt", "added\n");
}

fn parts_that_upstream_has_taken_drop_out() {
    let both = change(&[(5, "taken"), (20, "ours")])
        + "About b:\n--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+b\n";
    let tool = PatchedTool::of_lines(&[(5, "taken")], &[&both]);
    assert_eq!(tool.statuses(&[], 0), ["rebased"]);
    let rebased = read(tool.patch(1));
    assert!(
        !rebased.contains("taken") && !rebased.contains("b.txt") && rebased.contains("About b:"),
        "{rebased}"
    );
    tool.assert_gives(&[1], "a.txt", &lines(&[(5, "taken"), (20, "ours")]));
}

fn second_step() -> String {
    diff(
        "a.txt",
        &lines(&[(10, "ours")]),
        &lines(&[(10, "ours again")]),
    )
}

fn a_series_keeps_building_on_itself() {
    let tool = PatchedTool::of_lines(
        &[(8, "theirs")],
        &[&change(&[(10, "ours")]), &second_step()],
    );
    assert_eq!(tool.statuses(&[], 0), ["rebased", "rebased"]);
    let expected = lines(&[(8, "theirs"), (10, "ours again")]);
    tool.assert_gives(&[1, 2], "a.txt", &expected);

    // As if the first had been rebased by hand.
    write(tool.patch(2), second_step());
    assert_eq!(tool.statuses(&[], 0), ["unchanged", "rebased"]);
    tool.assert_gives(&[1, 2], "a.txt", &expected);
}

fn a_series_that_is_upstream_is_removed() {
    let tool = PatchedTool::of_lines(
        &[(10, "ours again")],
        &[&change(&[(10, "ours")]), &second_step()],
    );
    assert_eq!(tool.statuses(&[], 0), ["upstream", "upstream"]);
    assert!(!tool.patch(1).exists() && !tool.patch(2).exists());
    assert_has(&read(tool.scope.recipe("tool")), &["patches = [\n  ];"]);
}

fn a_patch_that_would_land_on_a_copy_of_its_lines_is_moved() {
    let body = "a\nb\nc\nold\nd\ne\nf\n";
    let old = format!("{}first\n{body}{}", lines(&[]), lines(&[]).to_uppercase());
    let new = format!("{}copy\n{body}{old}", "new\n".repeat(30));
    let tool = PatchedTool::new(
        &[("a.txt", &old)],
        &[("a.txt", &new)],
        &[&diff("a.txt", &old, &old.replace("old", "ours"))],
    );
    assert_eq!(tool.statuses(&[], 0), ["rebased"]);
    let expected = new.replace("first\na\nb\nc\nold", "first\na\nb\nc\nours");
    assert_eq!(tool.patched(&[tool.patch(1)], "-p1", "a.txt"), expected);
}

fn other_strip_levels_and_line_ends_stay() {
    for (strip, prefix) in [("-p0", ""), ("-p3", "x/projects/tool/")] {
        let crlf = |changes| lines(changes).replace('\n', "\r\n");
        let patch = diff("a b.txt", &crlf(&[]), &crlf(&[(10, "ours")]))
            .replace("a/a b.txt", &format!("{prefix}a b.txt\t"))
            .replace("b/a b.txt", &format!("{prefix}a b.txt\t"));
        let tool = PatchedTool::new(
            &[("a b.txt", &crlf(&[]))],
            &[("a b.txt", &crlf(&[(8, "theirs")]))],
            &[&patch],
        );
        replace_in(
            tool.scope.recipe("tool"),
            "  patches",
            &format!("  patchFlags = [ \"{strip}\" ];\n  patches"),
        );
        assert_eq!(tool.statuses(&[], 0), ["rebased"]);
        assert_has(&read(tool.patch(1)), &[&format!("+++ {prefix}a b.txt")]);
        assert_eq!(
            tool.patched(&[tool.patch(1)], strip, "a b.txt"),
            crlf(&[(8, "theirs"), (10, "ours")])
        );
    }
}

fn a_fetched_patch_that_must_change_becomes_a_file() {
    let tool = PatchedTool::new(
        &[("a.txt", &lines(&[]))],
        &[("moved.txt", &lines(&[(8, "theirs")]))],
        &[],
    );
    let mail = format!(
        "From 1 Mon Sep 17 00:00:00 2001\nSubject: Be ours\n\n---\n{}",
        change(&[(10, "ours")]).replace("/a.txt", "/projects/tool/a.txt")
    );
    tool.github.intercept(move |path| {
        path.ends_with("/1234.patch")
            .then(|| Answer::new(200, &[], mail.clone()))
    });
    let url = format!("{}/commit/1234.patch", tool.github.url);
    let call = format!(
        "(fetchpatch {{\n      # Why.\n      url = \"{url}\";\n      relative = \"projects/tool\";\n      hash = \"sha256-1\";\n    }})"
    );
    replace_in(
        tool.scope.recipe("tool"),
        "patches = [\n",
        &format!("patches = [\n    # Above.\n    {call}\n"),
    );

    let outcome = tool.run(&[]).ok().prints(&["rebased   tool: 1234.patch"]);
    assert_has(&outcome.stderr, &["git add"]);
    assert_has(
        &read(tool.scope.recipe("tool")),
        &["[\n    # Above.\n    # Why.\n    ./1234.patch\n  ];"],
    );
    assert_has(
        &read(tool.patch(1234)),
        &[&format!("Subject: Be ours\n\nOrigin: {url}\n---\n")],
    );
    tool.assert_gives(&[1234], "moved.txt", &lines(&[(8, "theirs"), (10, "ours")]));
}

fn a_conflict_shows_both_sides_and_its_commits_and_changes_nothing() {
    let tool = PatchedTool::of_lines(&[(10, "theirs")], &[&change(&[(10, "ours")])]);
    tool.repo
        .file("a.txt", lines(&[(10, "theirs"), (25, "elsewhere")]))
        .release(NEW);
    let before = tool.files();
    let result = tool.run(&["--json"]).exits(1).json()["results"][0].take();
    assert_eq!(result["status"], "conflict");
    assert_eq!(
        result["conflicts"],
        json!([{"file": "a.txt", "old": "line 10\n", "upstream": "theirs\n", "patch": "ours\n"}])
    );
    assert_eq!(
        result["commits"],
        json!([{"commit": tool.repo.commit_of("HEAD~2"), "title": "Change the files"}])
    );
    tool.run(&[]).exits(1).prints(&[
        "upstream has\n            | theirs",
        "the patch has\n            | ours",
    ]);
    assert_eq!(tool.files(), before);
}

fn git_in(directory: &Path, arguments: &[&str]) {
    Outcome::of(git(directory).args(arguments)).ok();
}

fn a_conflict_is_resolved_in_a_work_tree() {
    let tool = PatchedTool::of_lines(
        &[(10, "theirs")],
        &[&format!("The reason.\n\n{}", change(&[(10, "ours")]))],
    );
    let (before, directory) = (tool.files(), tool.work_tree(1).0);
    tool.run(&["--resolved", "work"])
        .fails(&["work is not a directory"]);
    tool.run(&["--work-tree", "work"])
        .exits(1)
        .prints(&["work/tool/1.patch"]);
    tool.run(&["--resolved", "work"])
        .fails(&["a.txt still has the marks of a conflict"]);

    write(directory.join("a.txt"), lines(&[(10, "both")]));
    write(
        directory.join("b.txt"),
        "b, which the patch did not touch\n",
    );
    write(directory.join("c.txt"), "c\n");
    tool.run(&["--work-tree", "work"]).exits(1);
    tool.run(&["--resolved", "work"])
        .fails(&["c.txt is new", "git add"]);
    assert_eq!(tool.files(), before);

    git_in(&directory, &["add", "c.txt"]);
    assert_eq!(tool.statuses(&["--resolved", "work"], 0), ["rebased"]);
    assert!(read(tool.patch(1)).starts_with("The reason.\n\ndiff "));
    assert_eq!(tool.statuses(&["--resolved", "work"], 0), ["unchanged"]);
    for (file, text) in [
        ("a.txt", &*lines(&[(10, "both")])),
        ("b.txt", "b, which the patch did not touch\n"),
        ("c.txt", "c\n"),
    ] {
        tool.assert_gives(&[1], file, text);
    }
}

fn patches_of_one_name_get_a_work_tree_each() {
    let [old, new] = [lines(&[]), lines(&[(10, "theirs")])];
    let ours = lines(&[(10, "ours")]);
    let tool = PatchedTool::new(
        &[("a.txt", &old), ("b.txt", &old)],
        &[("a.txt", &new), ("b.txt", &new)],
        &[&diff("a.txt", &old, &ours)],
    );
    let namesake = tool.scope.dir.join("tool/other/1.patch");
    write(&namesake, diff("b.txt", &old, &ours));
    replace_in(
        tool.scope.recipe("tool"),
        "./1.patch",
        "./1.patch ./other/1.patch",
    );
    let report = tool.run(&["--work-tree", "work", "--json"]).exits(1).json();
    let [first, second] =
        [0, 1].map(|index| Path::new(report["results"][index]["work_tree"].as_str().unwrap()));
    assert_ne!(first, second);

    // The second keeps its directory when the first has gone.
    let kept = second.with_file_name("kept");
    std::fs::rename(second, &kept).unwrap();
    write(first.join("a.txt"), &new);
    assert_eq!(
        tool.statuses(&["--resolved", "work"], 1),
        ["upstream", "conflict"]
    );
    std::fs::rename(kept, second).unwrap();
    write(second.join("b.txt"), lines(&[(10, "both")]));
    assert_eq!(tool.statuses(&["--resolved", "work"], 0), ["rebased"]);
    assert_eq!(
        tool.patched(&[namesake], "-p1", "b.txt"),
        lines(&[(10, "both")])
    );
}

fn a_file_that_upstream_deleted_needs_a_choice() {
    let tool = PatchedTool::new(
        &[("a.txt", &lines(&[]))],
        &[("b.txt", "b\n")],
        &[&change(&[(10, "ours")])],
    );
    tool.run(&["--work-tree", "work"])
        .exits(1)
        .prints(&["upstream has no such file", "Change the files"]);
    tool.run(&["--resolved", "work"])
        .fails(&["a.txt is still in conflict", "git rm"]);
    git_in(&tool.work_tree(1).0, &["rm", "--quiet", "a.txt"]);
    assert_eq!(tool.statuses(&["--resolved", "work"], 0), ["upstream"]);
    assert!(!tool.patch(1).exists());
}

fn a_patch_that_builds_on_a_conflict_waits_and_others_do_not() {
    let undoing = diff(
        "a.txt",
        &lines(&[(2, "early"), (10, "ours")]),
        &lines(&[(10, "ours")]),
    );
    let patches = [
        &*change(&[(2, "early"), (10, "ours")]),
        &undoing,
        &change(&[(25, "far")]),
    ];
    let tool = PatchedTool::of_lines(&[(10, "theirs"), (23, "near")], &patches);
    assert_eq!(
        tool.statuses(&["--work-tree", "work"], 1),
        ["conflict", "conflict", "rebased"]
    );
    tool.run(&[]).prints(&["it builds on 1.patch"]);
    assert_eq!(read(tool.patch(2)), undoing);

    write(
        tool.work_tree(1).0.join("a.txt"),
        lines(&[(2, "early"), (10, "both"), (23, "near")]),
    );
    assert_eq!(
        tool.statuses(&["--resolved", "work"], 0),
        ["rebased", "unchanged", "unchanged"]
    );
    tool.assert_gives(
        &[1, 2, 3],
        "a.txt",
        &lines(&[(10, "both"), (23, "near"), (25, "far")]),
    );
}

fn a_shared_patch_is_changed_only_for_all_who_have_it() {
    let tool = PatchedTool::of_lines(&[(8, "theirs")], &[&change(&[(10, "ours")])]);
    write(
        tool.scope.recipe("other"),
        package("patches = [ ../tool/1.patch ];").replace("\"tool\"", "\"other\""),
    );
    replace_in(
        tool.scope.dir.join("default.nix"),
        "  tool =",
        "  other = self.callPackage ./other { };\n  tool =",
    );
    let other = tool.github.repo("ROCm/other");
    other.file("a.txt", lines(&[])).releases(&[OLD, NEW]);
    let before = tool.files();
    tool.run(&["tool"])
        .exits(1)
        .prints(&["other has the same patch; rebase both in one run"]);
    tool.run(&[])
        .exits(1)
        .prints(&["other has the same patch, and needs it in another form"]);
    assert_eq!(tool.files(), before);

    other.file("a.txt", lines(&[(8, "theirs")])).release(NEW);
    assert_eq!(tool.statuses(&[], 0), ["rebased", "rebased"]);
}

fn the_old_release_is_that_of_the_last_commit() {
    let tool = PatchedTool::of_lines(&[(8, "theirs")], &[&change(&[(10, "ours")])]);
    let run = || Outcome::of(&mut tool.github.command("rebase", &tool.scope.dir, &[]));
    run().fails(&["--from TAG"]);
    replace_in(tool.scope.recipe("tool"), "7.3.0", "7.2.3");
    assert_has(
        &tool.run(&[]).ok().stderr,
        &["no pin has moved from rocm-7.2.3"],
    );
    for arguments in [
        &["init", "--quiet"][..],
        &["add", "--all"],
        &["commit", "--quiet", "--message", "Start"],
    ] {
        git_in(&tool.scope.dir, arguments);
    }
    tool.github.update(&tool.scope.dir, &[]).ok();
    run().ok().prints(&["1 rebased"]);
}

fn what_cannot_be_fetched_is_unchecked() {
    let tool = PatchedTool::of_lines(&[(8, "theirs")], &[&change(&[(10, "ours")])]);
    let call = format!(
        "(fetchpatch {{ url = \"{}/gone.patch\"; hash = \"\"; }})",
        tool.github.url
    );
    replace_in(tool.scope.recipe("tool"), "./1.patch", &call);
    let report = tool.run(&["--json"]).exits(1).json();
    assert_eq!(report["results"], Value::Array(Vec::new()));
    assert_eq!(
        report["unchecked"],
        json!([{"package": "tool", "item": "gone.patch", "reason": "it could not be fetched"}])
    );
}
