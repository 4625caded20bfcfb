//! `bump`: one change, one report, and its commits.

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::repo::Repo;
use crate::support::scopes::Scope;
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
        "# rocmPackages: 7.2.3 -> 10.1\n\n## Left by hand\n\n- [ ] `clr/default.nix:15`: clr: `conflict.patch: it conflicts",
        "- rccl: followed to projects/rccl in ROCm/systems",
        "- runtime: dropped merged.patch (upstream's ",
        "Nothing was built or run.",
    ]);
    assert_eq!(snapshot(&set.scope.dir), before);

    let report = bump(&set, &["--json"]).exits(1).json();
    let message = "conflict.patch: it conflicts with upstream in a.txt";
    assert_eq!(
        report["by_hand"],
        json!([{"package": "clr", "file": "clr/default.nix", "line": 15, "message": message}])
    );
    assert_has(
        read(set.scope.recipe("clr")).lines().nth(14).unwrap(),
        &["conflict.patch"],
    );
    assert_has(
        report["advice"][0]["message"].as_str().unwrap(),
        &["find_package(fmt REQUIRED)"],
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
        .prints(&["rocm-scope rebase --from rocm-7.2.3 --work-tree DIR"]);
    bump(&set, &[])
        .exits(1)
        .prints(&["Nothing to move", "conflict.patch: it conflicts"]);
    replace_in(set.scope.recipe("clr"), "./conflict.patch", "");
    bump(&set, &[])
        .exits(1)
        .prints(&["clr/conflict.patch:1: clr: nothing in the scope refers to this file"]);
    bump(&set, &["--allow", "unused-file"])
        .ok()
        .prints(&["Nothing is left by hand."]);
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
        "conflict.patch no longer applies, and is left as it was.",
        "scope/clr/default.nix",
        "A User: rocmPackages.rccl: 7.2.3 -> 10.1",
        "The source is now projects/rccl in ROCm/systems.",
        "scope/rccl/default.nix",
    ];
    assert_eq!(
        Vec::from_iter(log.lines().filter(|line| !line.is_empty())),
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
            "rocmPackages.rocm-core: 10.1 -> 10.2",
            "rocmPackages.rocminfo: 10.1 -> 10.2"
        ]
    );
    assert_has(
        &repo.git(&["log", "-1", "--format=%b"]),
        &["Only the source moved."],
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
