//! No command loses a maintainer's work, or commits what it was not given.

use crate::support::patched_tool::{NEW, OLD, PatchedTool, change, diff, lines, package};
use crate::support::repo::{Repo, git};
use crate::support::sdk::{Setup, sdk_tarball, tarball_path};
use crate::support::tiered::TieredSet;
use crate::support::{Outcome, assert_has, copy, read, replace_in, snapshot, temp, write};

tests! {
    [Patch] => [
        a_resolution_is_taken_however_it_was_committed,
        each_mail_keeps_its_author_and_its_change,
    ],
    [] => [
        a_merge_that_was_given_up_is_no_resolution,
        a_work_tree_serves_one_patch_and_one_release,
        a_commit_keeps_the_crs_of_a_patch,
        a_patch_stays_for_whoever_else_names_it,
        a_patch_stays_for_an_older_build_in_passthru,
        ignored_files_are_not_copied,
        hidden_edits_and_unfinished_git_commands_are_refused,
        series_removes_nothing_that_it_did_not_make,
        an_sdk_stays_while_anyone_pins_it,
    ],
}

/// With a work tree in which the conflict is still open.
fn in_conflict() -> PatchedTool {
    let tool = PatchedTool::of_lines(&[(10, "theirs")], &[&change(&[(10, "ours")])]);
    tool.run(&["--work-tree", "work"]).exits(1);
    tool
}

fn a_resolution_is_taken_however_it_was_committed() {
    for finish in [
        &["commit", "--no-edit"][..],
        &["-c", "core.editor=true", "merge", "--continue"],
    ] {
        let tool = in_conflict();
        let work_tree = tool.work_tree(1);
        work_tree
            .file("a.txt", lines(&[(10, "both")]))
            .git(&["add", "a.txt"]);
        Outcome::of(git(&work_tree.0).args(finish).env_remove("GIT_EDITOR")).ok();
        work_tree.file("a.txt", lines(&[(10, "both"), (20, "later")]));
        assert_eq!(tool.statuses(&["--resolved", "work"], 0), ["rebased"]);
        tool.assert_gives(&[1], "a.txt", &lines(&[(10, "both"), (20, "later")]));
    }
}

fn a_merge_that_was_given_up_is_no_resolution() {
    for way_out in [
        &["merge", "--abort"][..],
        &["reset", "--hard"],
        &["checkout", "--force", "patch"],
    ] {
        let tool = in_conflict();
        let before = tool.files();
        tool.work_tree(1).git(way_out);
        tool.run(&["--resolved", "work"])
            .fails(&["was given up", "git merge patch"]);
        assert_eq!(tool.files(), before);
    }
}

fn a_work_tree_serves_one_patch_and_one_release() {
    let tool = in_conflict();
    tool.work_tree(1).file("a.txt", lines(&[(10, "both")]));
    tool.run(&["--resolved", "work"]).ok();
    let taken = read(tool.patch(1));
    write(
        tool.patch(1),
        taken.clone() + &diff("b.txt", "b\n", "by hand\n"),
    );
    let before = tool.files();
    tool.run(&["--resolved", "work"])
        .fails(&["1.patch has changed since its work tree was left"]);
    assert_eq!(tool.files(), before);

    write(tool.patch(1), taken);
    tool.repo
        .file("a.txt", lines(&[(10, "theirs again")]))
        .release("rocm-7.4.0");
    replace_in(tool.scope.recipe("tool"), "7.3.0", "7.4.0");
    let before = tool.files();
    for flag in ["--resolved", "--work-tree"] {
        let mut rebase =
            tool.github
                .command("rebase", &tool.scope.dir, &["--from", NEW, flag, "work"]);
        Outcome::of(rebase.current_dir(tool.scope.top.path()))
            .fails(&["is a work tree for rocm-7.3.0, and the pin is at rocm-7.4.0"]);
    }
    assert_eq!(tool.files(), before);
}

/// Upstream makes `changes`, and the patch has a mail from each of three authors.
fn with_three_mails(changes: &[(usize, &str)]) -> PatchedTool {
    let tool = PatchedTool::of_lines(changes, &[""]);
    tool.repo.git(&["switch", "--quiet", "--detach", OLD]);
    let all = [(5, "first"), (15, "second"), (25, "third")];
    for (index, (_, word)) in all.iter().enumerate() {
        let author = format!("--author={word} <{word}@example.invalid>");
        tool.repo.file("a.txt", lines(&all[..=index])).git(&[
            "commit",
            "--all",
            "--message",
            word,
            &author,
        ]);
    }
    write(
        tool.patch(1),
        tool.repo.git(&["format-patch", "--stdout", OLD]) + "\n",
    );
    tool.repo.git(&["switch", "--quiet", "--detach", NEW]);
    tool
}

/// The author and the added lines of each commit that `git am` makes.
fn applied_mails(tool: &PatchedTool) -> Vec<String> {
    tool.repo
        .git(&["am", "--quiet", tool.patch(1).to_str().unwrap()]);
    let log = tool.repo.git(&[
        "log",
        "--reverse",
        "--patch",
        "--format=+by %an",
        &format!("{NEW}.."),
    ]);
    let added = log
        .lines()
        .filter(|line| line.starts_with('+') && !line.starts_with("+++"));
    added.map(|line| line[1..].to_owned()).collect()
}

fn each_mail_keeps_its_author_and_its_change() {
    let tool = with_three_mails(&[(5, "first"), (13, "near")]);
    assert_eq!(tool.statuses(&[], 0), ["rebased"]);
    assert_eq!(
        applied_mails(&tool),
        ["by second", "second", "by third", "third"]
    );

    let resolved = |theirs: &[(usize, &str)], both: &[(usize, &str)]| {
        let tool = with_three_mails(theirs);
        tool.run(&["--work-tree", "work"]).exits(1);
        tool.work_tree(1).file("a.txt", lines(both));
        tool.run(&["--resolved", "work"]).ok();
        applied_mails(&tool)
    };
    assert_eq!(
        resolved(
            &[(15, "theirs")],
            &[(5, "first"), (15, "both"), (25, "third")]
        ),
        [
            "by first",
            "first",
            "by second",
            "both",
            "by third",
            "third"
        ]
    );
    // Nothing tells which part of this resolution is whose.
    assert_eq!(
        resolved(
            &[(15, "theirs"), (25, "theirs")],
            &[(5, "first"), (15, "both"), (25, "too")]
        ),
        ["by first", "first", "by second", "both", "too"]
    );
}

fn a_commit_keeps_the_crs_of_a_patch() {
    let crlf = |changes| lines(changes).replace('\n', "\r\n");
    let ways: [fn(&Repo); 2] = [
        |repo| drop(repo.git(&["config", "core.autocrlf", "input"])),
        |repo| {
            repo.file(".gitattributes", "* text=auto\n")
                .commit("Normalise");
        },
    ];
    for convert in ways {
        let patch = diff("a.txt", &crlf(&[]), &crlf(&[(10, "ours")]));
        let tool = PatchedTool::new(
            &[("a.txt", &crlf(&[]))],
            &[("a.txt", &crlf(&[(8, "theirs")]))],
            &[&patch],
        );
        let repo = tool.before_its_bump();
        convert(&repo);
        let mut series = tool.github.command(
            "series",
            &tool.scope.dir,
            &["--major", "7", "--no-nix-check", "--out"],
        );
        Outcome::of(
            series
                .arg(temp().path())
                .env("GIT_CONFIG_GLOBAL", "/dev/null"),
        );
        tool.bump(&["--commit"]).ok();
        for object in ["HEAD:scope/tool/1.patch", "rocm7/01:scope/7/tool/1.patch"] {
            assert_has(
                &repo.git(&["cat-file", "blob", object]),
                &[" theirs\r\n", "+ours\r\n"],
            );
        }
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

/// Adds a package of another repository, which has not changed.
fn add_other(tool: &PatchedTool, attributes: &str) {
    let text = package(attributes)
        .replace("\"tool\"", "\"other\"")
        .replace("{ stdenv,", "{ lib, withTests ? false, stdenv,");
    write(tool.scope.recipe("other"), text);
    replace_in(
        tool.scope.dir.join("default.nix"),
        "  tool =",
        "  other = self.callPackage ./other { };\n  tool =",
    );
    tool.github
        .repo("ROCm/other")
        .file("a.txt", lines(&[]))
        .releases(&[OLD, NEW]);
}

fn a_patch_stays_for_whoever_else_names_it() {
    for mention in ["../tool/1.patch", r#"(../tool + "/1.patch")"#] {
        let attributes = format!("patches = lib.optionals withTests [ {mention} ];");
        for command in [
            &["rebase", "--from", OLD][..],
            &["preflight", "--fix", "tool"],
        ] {
            let tool = PatchedTool::of_lines(&[(10, "ours")], &[&change(&[(10, "ours")])]);
            add_other(&tool, &attributes);
            let other = read(tool.scope.recipe("other"));
            Outcome::of(
                &mut tool
                    .github
                    .command(command[0], &tool.scope.dir, &command[1..]),
            );
            assert!(
                !read(tool.scope.recipe("tool")).contains("1.patch"),
                "{command:?}"
            );
            assert_eq!(
                (tool.patch(1).exists(), read(tool.scope.recipe("other"))),
                (true, other)
            );
        }

        let tool = PatchedTool::of_lines(&[(8, "theirs")], &[&change(&[(10, "ours")])]);
        add_other(&tool, &attributes);
        let before = tool.files();
        tool.run(&[])
            .exits(1)
            .prints(&["other/default.nix:", "names the same patch"]);
        assert_eq!(tool.files(), before);
    }
}

fn a_patch_stays_for_an_older_build_in_passthru() {
    let older = r#"src = fetchFromGitHub { owner = "ROCm"; repo = "tool"; tag = "rocm-6.0.0"; hash = "sha256-older"; };"#;
    for build in [
        format!("finalAttrs.finalPackage.overrideAttrs {{ {older} }}"),
        format!(r#"stdenv.mkDerivation {{ name = "older"; {older} patches = [ ./1.patch ]; }}"#),
    ] {
        for upstreams in [(10, "ours"), (8, "theirs")] {
            let tool = PatchedTool::of_lines(&[upstreams], &[&change(&[(10, "ours")])]);
            replace_in(
                tool.scope.recipe("tool"),
                "  patches",
                &format!("  passthru.older = {build};\n  patches"),
            );
            let before = tool.files();
            tool.run(&[]).exits(1).prints(&["in the passthru of tool"]);
            assert_eq!(tool.files(), before);
        }
    }
}

fn series(set: &TieredSet) -> Outcome {
    set.run("series", &["--major", "10", "--out", "texts"])
}

fn ignored_files_are_not_copied() {
    let set = TieredSet::new();
    set.repo
        .file(".git/info/exclude", "*.local\nresult\ntexts\ncache/\n");
    for name in ["token.local", "cache/token"] {
        write(set.scope.dir.join("core").join(name), "secret");
    }
    std::os::unix::fs::symlink(set.repo.0.join(".git"), set.scope.dir.join("core/result")).unwrap();
    series(&set).prints(&["rocm10/01 (2 commits)"]);
    let mut fork = crate::support::tool();
    Outcome::of(
        fork.args(["fork", "--commit", "--scope"])
            .arg(&set.scope.dir),
    )
    .ok();
    for commit in ["rocm10/01", "HEAD"] {
        assert_eq!(
            set.repo
                .git(&["ls-tree", "-r", "--name-only", commit, "scope/10/core"]),
            "scope/10/core/default.nix"
        );
    }
}

fn hidden_edits_and_unfinished_git_commands_are_refused() {
    let tool = PatchedTool::of_lines(&[], &[]);
    let repo = tool.before_its_bump();
    let recipe = read(tool.scope.recipe("tool"));
    for flag in ["skip-worktree", "assume-unchanged"] {
        repo.git(&[
            "update-index",
            &format!("--{flag}"),
            "scope/tool/default.nix",
        ]);
        write(
            tool.scope.recipe("tool"),
            format!("# Only for me.\n{recipe}"),
        );
        tool.bump(&["--commit"])
            .fails(&["scope/tool/default.nix (skip-worktree or assume-unchanged)"]);
        write(tool.scope.recipe("tool"), &recipe);
        repo.git(&[
            "update-index",
            &format!("--no-{flag}"),
            "scope/tool/default.nix",
        ]);
    }

    repo.git(&["switch", "--quiet", "--create", "side"]);
    repo.git(&["commit", "--allow-empty", "--message", "Side"]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.file(
        ".git/mail",
        "From: a <a@example.invalid>\nSubject: No diff\n\nWords.\n",
    );
    for (name, begin, end) in [
        ("merge", "merge --no-ff --no-commit side", "merge --abort"),
        ("rebase", "rebase --exec false main side", "rebase --abort"),
        ("am", "am .git/mail", "am --abort"),
        ("bisect", "bisect start", "bisect reset"),
    ] {
        Outcome::of(git(&repo.0).args(begin.split(' ')));
        let head = repo.commit_of("HEAD");
        tool.bump(&["--commit"])
            .fails(&[&format!("`git {name}` is under way")]);
        assert_eq!(
            (repo.commit_of("HEAD"), read(tool.scope.recipe("tool"))),
            (head, recipe.clone())
        );
        repo.git(&Vec::from_iter(end.split(' ')));
    }
    repo.git(&["update-index", "--skip-worktree", "scope/default.nix"]);
    tool.bump(&["--commit"]).ok();
}

fn series_removes_nothing_that_it_did_not_make() {
    let set = TieredSet::new();
    set.repo
        .file(".git/info/exclude", "texts\n")
        .file("texts/01.md", "My notes.\n");
    series(&set).fails(&["01.md is not a text that `series` wrote"]);
    assert_eq!(
        snapshot(&set.repo.0.join("texts"))
            .into_values()
            .collect::<Vec<_>>(),
        [b"My notes.\n"]
    );
    std::fs::remove_file(set.repo.0.join("texts/01.md")).unwrap();
    set.run(
        "series",
        &["--major", "10", "--out", set.scope.dir.to_str().unwrap()],
    )
    .fails(&["--out is the scope itself"]);
    series(&set).prints(&["in 3 parts"]);

    let branches = || set.repo.git(&["for-each-ref", "refs/heads/rocm10"]);
    let (linked, before) = (temp(), branches());
    set.repo.git(&[
        "worktree",
        "add",
        linked.path().to_str().unwrap(),
        "rocm10/02",
    ]);
    Outcome::of(git(linked.path()).args(["rebase", "--exec", "false", "HEAD~"])).exits(1);
    series(&set).fails(&["rocm10/02 is being rebased"]);
    assert_eq!(branches(), before);
    set.repo.git(&[
        "worktree",
        "remove",
        "--force",
        linked.path().to_str().unwrap(),
    ]);

    set.repo.git(&["switch", "--quiet", "rocm10/01"]);
    set.repo.file("mine", "").commit("Mine");
    set.repo.git(&["switch", "--quiet", "--detach"]);
    let before = branches();
    series(&set).fails(&["rocm10/01, which has a commit that rocm-scope did not make"]);
    assert_eq!(branches(), before);
}

fn an_sdk_stays_while_anyone_pins_it() {
    let setup = Setup::new("10.1.0");
    let pin = |version| setup.pin(version, &[(&tarball_path(version), sdk_tarball(version))]);
    setup.run("sdk fetch").ok();
    let (first, second_project) = (setup.root(), temp());
    let second_scope = second_project.path().join("scope");
    let fetch_in_second = |arguments: &[&str]| {
        let mut fetch = crate::support::tool();
        fetch
            .args(["sdk", "fetch", "--json", "--scope"])
            .arg(&second_scope)
            .arg("--dir")
            .arg(setup.store());
        Outcome::of(fetch.args(arguments)).ok().json()["removed"].take()
    };
    let copy_pins = || {
        copy(
            setup.scope.dir.join("sources.json"),
            second_scope.join("sources.json"),
        )
    };
    copy_pins();
    fetch_in_second(&[]);

    pin("10.2.0");
    assert_eq!(
        setup.run("sdk fetch --json").ok().json()["removed"],
        serde_json::json!([])
    );
    let (second, mut pins) = (setup.root(), serde_json::json!({ "format": 1, "pins": {} }));
    assert_eq!(fetch_in_second(&[]), serde_json::json!([]));

    let older: serde_json::Value =
        serde_json::from_str(&read(second_scope.join("sources.json"))).unwrap();
    pins["pins"]["older"] = older["pins"]["rocm-sdk"].clone();
    pins["pins"]["rocm-sdk"] = setup.scope.pins()["rocm-sdk"].take();
    write(second_scope.join("sources.json"), pins.to_string());
    for arguments in [&[][..], &["--pin", "older"]] {
        assert_eq!(fetch_in_second(arguments), serde_json::json!([]));
    }
    assert!(first.exists() && second.exists());
    copy_pins();
    assert_eq!(fetch_in_second(&[]), serde_json::json!([first]));
}
