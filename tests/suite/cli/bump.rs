//! `bump`: one change, one report, and its commits.

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::repo::Repo;
use crate::support::scopes::{Scope, recipe};
use crate::support::tiered::TieredSet;
use crate::support::{Outcome, assert_has, read, replace_in, snapshot, write};

tests! {
    [] => [
        it_does_what_it_can_and_names_the_rest,
        a_second_run_names_what_is_still_left,
        a_home_that_is_not_certain_is_not_taken,
        each_source_gets_a_commit_in_build_order,
        a_tree_with_other_changes_is_refused,
        pins_in_one_file_get_their_own_commits,
        a_package_ahead_of_the_set_moves_with_it,
        an_archive_with_a_file_name_after_its_tag_moves,
        each_release_is_checked_out_once,
        an_asset_is_downloaded_once,
        the_next_run_removes_what_a_killed_one_left,
    ],
}

const TO: [&str; 2] = ["--to", "therock-10.1"];

fn bump(set: &TieredSet, more: &[&str]) -> Outcome {
    set.run("bump", &[&TO, more].concat())
}

fn it_does_what_it_can_and_names_the_rest() {
    let set = TieredSet::new();
    let before = snapshot(&set.scope.dir);
    bump(&set, &["--dry-run", "--markdown"]).exits(1).prints(&[
        "# rocmPackages: 7.2.3 -> 10.1\n\n## To fix\n\n- [ ] `clr/default.nix:15`: `clr: conflict.patch: it conflicts",
        "- `rccl: followed to projects/rccl in ROCm/systems",
        "- `runtime: dropped merged.patch (upstream commit ",
        "The bump itself built and ran nothing.",
    ]);
    let scratch = crate::support::temp();
    let testing = scratch.path().join("testing.md");
    let with_testing = || {
        bump(
            &set,
            &[
                "--dry-run",
                "--markdown",
                "--testing",
                testing.to_str().unwrap(),
            ],
        )
    };
    crate::support::write(&testing, "\u{feff}## Testing\r\n\r\n**3 built.**\r\n");
    with_testing().prints(&["\n## Testing\n\n**3 built.**\n\n## Automation"]);
    crate::support::write(&testing, "");
    with_testing().fails(&["testing.md does not begin with `## Testing`"]);
    assert_eq!(snapshot(&set.scope.dir), before);

    let report = bump(&set, &["--json"]).exits(1).json();
    let message = "conflict.patch: it conflicts with upstream in a.txt";
    let fields = ["package", "file", "line", "message"];
    let items = report["by_hand"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(items.map(|item| json!(fields.map(|field| &item[field])))),
        json!([["clr", "clr/default.nix", 15, message]])
    );
    assert_has(
        read(set.scope.recipe("clr")).lines().nth(14).unwrap(),
        &["conflict.patch"],
    );
    assert_has(
        report["advice"][0]["message"].as_str().unwrap(),
        &["find_package(fmt)"],
    );
    assert_has(
        &read(set.scope.recipe("core")),
        &["lib.versions.patch (lib.versions.pad 3 finalAttrs.version)"],
    );
    assert_has(
        &read(set.scope.recipe("rccl")),
        &["    sparseCheckout = [\n      \"projects/rccl\"\n      \"shared\"\n    ];"],
    );
    assert_has(
        &read(set.scope.dir.join("runtime/near.patch")),
        &[" theirs\n"],
    );
    assert!(!set.scope.dir.join("runtime/merged.patch").exists());
    assert!(
        set.scope
            .packages()
            .values()
            .all(|package| package["version"] == "10.1")
    );
}

fn a_second_run_names_what_is_still_left() {
    let set = TieredSet::new();
    bump(&set, &[])
        .exits(1)
        .prints(&["`rocm-scope rebase clr --work-tree DIR --scope "]);
    bump(&set, &[])
        .exits(1)
        .prints(&["Nothing to move", "conflict.patch: it conflicts"]);
    replace_in(set.scope.recipe("clr"), "./conflict.patch", "");
    bump(&set, &[]).ok().prints(&[
        "clr/conflict.patch:1: clr: nothing in the scope refers to this file",
        "Nothing is left to fix.",
    ]);
    assert!(
        !bump(&set, &["--allow", "unused-file"])
            .ok()
            .stdout
            .contains("conflict.patch")
    );
}

fn a_home_that_is_not_certain_is_not_taken() {
    let set = TieredSet::new();
    set.github
        .repo("ROCm/systems")
        .file("shared/rccl/a.txt", "")
        .release("therock-10.1");
    let before = snapshot(&set.scope.dir);
    bump(&set, &[]).fails(&["rccl: ROCm/rccl has no tag", "--hold rccl"]);
    assert_eq!(snapshot(&set.scope.dir), before);
    let report = bump(&set, &["--hold", "rccl", "--json"]).json();
    assert_eq!(report["by_hand"].as_array().unwrap().len(), 1, "{report}");
}

fn each_source_gets_a_commit_in_build_order() {
    let set = TieredSet::new();
    let start = set.repo.commit_of("HEAD");
    bump(&set, &["--commit"]).exits(1);
    let log = set.repo.git(&[
        "log",
        "--reverse",
        "--format=%an: %B",
        "--name-only",
        &format!("{start}.."),
    ]);
    let expected = [
        "A User: rocmPackages.core: 7.2.3 -> 10.1",
        "In core/default.nix, the version is padded to three numbers.",
        "scope/core/default.nix",
        "A User: rocmPackages.runtime: 7.2.3 -> 10.1",
        "Dropped merged.patch, which is upstream.",
        "Rebased near.patch.",
        "scope/runtime/default.nix",
        "scope/runtime/merged.patch",
        "scope/runtime/near.patch",
        "A User: rocmPackages.clr: 7.2.3 -> 10.1",
        "Still to fix: conflict.patch: it conflicts with upstream in a.txt.",
        "scope/clr/default.nix",
        "A User: rocmPackages.rccl: 7.2.3 -> 10.1",
        "The source is now projects/rccl in ROCm/systems.",
        "scope/rccl/default.nix",
    ];
    assert_eq!(
        Vec::from_iter(
            log.lines()
                .filter(|line| !["", "Generated-by: rocm-scope"].contains(line))
        ),
        expected
    );
    assert_eq!(set.repo.git(&["status", "--porcelain"]), "");
    assert_eq!(
        set.repo.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main"
    );
}

fn a_tree_with_other_changes_is_refused() {
    let set = TieredSet::new();
    write(set.repo.0.join("notes"), "");
    write(set.scope.dir.join("clr/new.patch"), "");
    bump(&set, &["--commit"]).fails(&["not committed, as in scope/clr/new.patch;"]);
    set.repo.commit("More");
    write(set.repo.0.join("notes"), "edited");
    bump(&set, &["--commit"]).fails(&["not committed, as in notes;"]);
    assert_eq!(set.repo.git(&["status", "--porcelain"]), "M notes");
    std::fs::remove_dir_all(set.repo.0.join(".git")).unwrap();
    bump(&set, &["--commit"]).fails(&["in no git repository"]);
}

fn pins_in_one_file_get_their_own_commits() {
    let (scope, github) = (Scope::flake(), GitHub::start());
    let repo = Repo::of_user(&scope.top.path().canonicalize().unwrap());
    scope.publish(&github, "therock-", &["therock-10.1", "therock-10.2"]);
    let arguments = [
        "rocminfo",
        "rocm-core",
        "--to",
        "therock-10.2",
        "--commit",
        "--no-nix-check",
    ];
    Outcome::of(
        github
            .command("bump", &scope.dir, &arguments)
            .env("GIT_CONFIG_GLOBAL", "/dev/null"),
    );
    assert_eq!(
        repo.titles("HEAD")[1..],
        [
            "rocmPackages_10.rocm-core: 10.1 -> 10.2",
            "rocmPackages_10.rocminfo: 10.1 -> 10.2"
        ]
    );
    assert_has(
        &repo.git(&["log", "-1", "--format=%b"]),
        &["Still to fix: it is on therock-10.2, but the set is on therock-10.1."],
    );

    let pins_at = |commit: &str| {
        serde_json::from_str::<Value>(
            &repo.git(&["show", &format!("{commit}:pkgs/rocm/sources.json")]),
        )
        .unwrap()["pins"]
            .take()
    };
    let mut between = pins_at("HEAD~2");
    between["rocm-core"] = pins_at("HEAD")["rocm-core"].take();
    assert_eq!(pins_at("HEAD~1"), between);
    assert_eq!(pins_at("HEAD"), scope.pins());
}

fn a_package_ahead_of_the_set_moves_with_it() {
    let versions = [
        ("a", "7.1.0"),
        ("b", "7.1.0"),
        ("c", "7.1.1"),
        ("d", "7.0.0"),
        ("e", "7.3.0"),
    ];
    let scope = Scope::inline(&versions.map(|(name, version)| (name, recipe(name, version, ""))));
    let github = GitHub::start();
    scope.publish(
        &github,
        "rocm-",
        &[
            "rocm-7.0.0",
            "rocm-7.1.0",
            "rocm-7.1.1",
            "rocm-7.2.0",
            "rocm-7.3.0",
        ],
    );
    let arguments = ["--to", "rocm-7.2.0", "--no-nix-check"];
    Outcome::of(&mut github.command("bump", &scope.dir, &arguments))
        .exits(1)
        .prints(&[
            "c: rocm-7.1.1 -> rocm-7.2.0",
            "d: it is behind the set",
            "e: it is on this release already, or on a later one",
            "Already so before this bump:\n- off-release: d, e",
        ]);
    let arguments = ["a", "--to", "rocm-7.1.1", "--no-nix-check"];
    let command = format!(
        "`rocm-scope bump a --to rocm-7.2.0 --scope {}`",
        scope.dir.display()
    );
    Outcome::of(&mut github.command("bump", &scope.dir, &arguments))
        .exits(1)
        .prints(&[&command]);
}

fn an_archive_with_a_file_name_after_its_tag_moves() {
    let text = r#"{ stdenv, fetchzip }: stdenv.mkDerivation rec {
      pname = "a";
      version = "7.2.3";
      src = fetchzip { url = "https://github.com/ROCm/a/archive/rocm-${version}/a-${version}.tar.gz"; hash = ""; };
    }"#;
    let (scope, github) = (Scope::inline(&[("a", text.to_owned())]), GitHub::start());
    github
        .repo("ROCm/a")
        .releases(&["rocm-7.2.3", "rocm-7.3.0"]);
    github
        .update(&scope.dir, &["--no-nix-check"])
        .ok()
        .prints(&["a: rocm-7.2.3 -> rocm-7.3.0"]);
    assert_has(
        &read(scope.recipe("a")),
        &["version = \"7.3.0\"", "hash = \"sha256-"],
    );
}

fn each_release_is_checked_out_once() {
    let set = TieredSet::new();
    let outcome = bump(&set, &["--hold", "rccl"]).exits(1);
    for release in ["rocm-7.2.3", "therock-10.1"] {
        let line = format!("checking out ROCm/systems {release}");
        assert_eq!(
            outcome.stderr.matches(&line).count(),
            1,
            "{}",
            outcome.stderr
        );
    }
}

fn an_asset_is_downloaded_once() {
    let text = r#"{ stdenv, fetchzip }: stdenv.mkDerivation rec {
      pname = "a";
      version = "7.2.3";
      src = fetchzip { url = "https://github.com/ROCm/a/releases/download/rocm-${version}/a.tar.gz"; hash = ""; };
    }"#;
    let (scope, github) = (Scope::inline(&[("a", text.to_owned())]), GitHub::start());
    let (repo, tags) = (github.repo("ROCm/a"), ["rocm-7.2.3", "rocm-7.3.0"]);
    for tag in tags {
        write(
            repo.release(tag).asset_path(tag, "a.tar.gz"),
            crate::support::sdk::asset(tag),
        );
    }
    Outcome::of(&mut github.command("bump", &scope.dir, &["--no-nix-check"])).ok();
    let requests = github.take_requests();
    let downloads = |tag| {
        requests
            .iter()
            .filter(|request| request.path.contains(&format!("/download/{tag}/")))
            .count()
    };
    assert_eq!(tags.map(downloads), [1, 1]);
}

fn the_next_run_removes_what_a_killed_one_left() {
    let (set, temporary) = (TieredSet::new(), crate::support::temp());
    let command = || {
        let mut command = set.command("bump", &TO);
        command.env("TMPDIR", temporary.path());
        command
    };
    let entries = || temporary.path().read_dir().unwrap().count();
    let (sender, receiver) = std::sync::mpsc::channel();
    // The old release is fetched once the copy of the scope is there.
    let directory = temporary.path().to_owned();
    set.github.intercept(move |_| {
        let has_copy = directory.read_dir().unwrap().count() > 0;
        (has_copy && sender.send(()).is_ok()).then_some(crate::support::github::Answer::Stall)
    });
    let mut killed = command()
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    receiver.recv().unwrap();
    drop(receiver);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_eq!(entries(), 1);
    Outcome::of(&mut command()).exits(1).prints(&["To fix"]);
    assert_eq!(entries(), 0);
}
