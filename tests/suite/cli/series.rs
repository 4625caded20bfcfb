//! A fork that grows, and `series`, on a small set.

use crate::support::tiered::TieredSet;
use crate::support::{Outcome, assert_has, read, replace_in, snapshot, tool, write};

tests! {
    [] => [
        a_fork_grows_to_what_one_run_makes,
        edits_of_a_fork_stay_when_it_grows,
        a_fork_of_the_first_release_grows,
        each_tier_gets_a_branch_and_a_text,
        it_follows_the_base_and_upstream,
        hand_commits_stay_and_later_branches_follow_them,
        a_hand_commit_that_no_longer_fits_changes_nothing,
        all_refusals_come_before_the_first_part,
        a_held_package_is_named_where_it_brings_two_releases,
    ],
}

fn fork(set: &TieredSet, arguments: &[&str]) -> Outcome {
    Outcome::of(
        tool()
            .args(["fork", "--scope"])
            .arg(&set.scope.dir)
            .args(arguments)
            .env("GIT_CONFIG_GLOBAL", "/dev/null"),
    )
}

fn series(set: &TieredSet, more: &[&str]) -> Outcome {
    set.run(
        "series",
        &[&["--major", "10", "--out", "texts"], more].concat(),
    )
}

fn branches(set: &TieredSet) -> String {
    set.repo.git(&["for-each-ref", "refs/heads/rocm10"])
}

fn offered(set: &TieredSet) -> Vec<String> {
    crate::support::scopes::packages_in(&set.scope.dir.join("10"))
        .into_keys()
        .collect()
}

fn a_fork_grows_to_what_one_run_makes() {
    let (set, whole) = (TieredSet::new(), TieredSet::new());
    for set in [&set, &whole] {
        write(
            set.scope.dir.join("clr/tests/default.nix"),
            "# No makeScope here.\n{ }\n",
        );
        set.repo.commit("Add tests");
    }
    fork(&set, &["core", "--commit"])
        .ok()
        .prints(&["3 packages not in the new set yet: clr rccl runtime"]);
    assert_eq!(offered(&set), ["core"]);
    assert_eq!(
        fork(&set, &["clr", "--commit", "--json"]).ok().json()["copied"],
        serde_json::json!(["clr", "runtime"])
    );
    assert_eq!(offered(&set), ["clr", "core", "runtime"]);
    assert_eq!(
        set.repo.titles("HEAD~2.."),
        [
            "rocmPackages_10.core: copy from rocmPackages",
            "rocmPackages_10.{clr,runtime}: copy from rocmPackages"
        ]
    );
    assert_has(
        &fork(&set, &["clr", "--commit"]).ok().stderr,
        &["nothing to add"],
    );
    fork(&set, &[]).ok();
    fork(&whole, &[]).ok();
    assert_eq!(snapshot(&set.scope.dir), snapshot(&whole.scope.dir));
    assert!(set.scope.dir.join("10/clr/tests/default.nix").exists());
}

fn edits_of_a_fork_stay_when_it_grows() {
    let set = TieredSet::new();
    fork(&set, &["runtime"]).ok();
    let (entry, recipe) = (
        set.scope.dir.join("10/default.nix"),
        set.scope.dir.join("10/core/default.nix"),
    );
    replace_in(&entry, "{ lib,", "# Mine.\n{ lib,");
    replace_in(&recipe, "  pname", "  # Mine.\n  pname");
    fork(&set, &["clr"]).ok();
    assert_has(&read(&entry), &["# Mine.", "clr = self.callPackage ./clr"]);
    assert_has(&read(&recipe), &["# Mine."]);

    replace_in(&entry, "  runtime =", "  own = 1;\n  runtime =");
    let before = snapshot(&set.scope.dir);
    fork(&set, &["rccl"]).fails(&["10/default.nix was edited just where the new packages go"]);
    assert_eq!(snapshot(&set.scope.dir), before);
}

/// That release had the old recipes in the place of those that were not copied.
fn a_fork_of_the_first_release_grows() {
    let set = TieredSet::new();
    fork(&set, &["core"]).ok();
    let entry = read(set.scope.dir.join("default.nix"))
        .replace(" ./", " ../")
        .replace("../core", "./core");
    write(set.scope.dir.join("10/default.nix"), entry);
    fork(&set, &["runtime"]).ok();
    assert_eq!(offered(&set), ["core", "runtime"]);
}

fn each_tier_gets_a_branch_and_a_text() {
    let set = TieredSet::new();
    let before = snapshot(&set.scope.dir);
    series(&set, &["--dry-run"]).exits(1);
    assert!(branches(&set).is_empty() && !set.repo.0.join("texts").exists());

    series(&set, &[]).exits(1).prints(&[
        "therock-10.1 in 3 parts",
        "rocm10/03 (3 commits): clr rccl\n- clr/default.nix:15: clr: conflict.patch",
    ]);
    assert_eq!(snapshot(&set.scope.dir), before);
    assert_eq!(
        set.repo.git(&["status", "--porcelain", "--branch"]),
        "## main\n?? texts/"
    );
    assert_eq!(
        set.repo.titles("main..rocm10/01"),
        [
            "rocmPackages_10.core: copy from rocmPackages",
            "rocmPackages_10.core: 7.2.3 -> 10.1"
        ]
    );
    let last = [
        "rocmPackages_10.{clr,rccl}: copy from rocmPackages",
        "rocmPackages_10.clr: 7.2.3 -> 10.1",
        "rocmPackages_10.rccl: 7.2.3 -> 10.1",
    ];
    assert_eq!(set.repo.titles("rocm10/02..rocm10/03"), last);
    assert_eq!(
        set.repo
            .git(&["show", "rocm10/03~2:scope/10/rccl/default.nix"]),
        read(set.scope.recipe("rccl")).trim()
    );
    assert!(
        set.repo
            .git(&["diff", "--name-only", "main", "rocm10/03"])
            .lines()
            .all(|file| file.starts_with("scope/10/"))
    );
    assert_has(
        &read(set.repo.0.join("texts/03.md")),
        &[
            "# rocmPackages_10.{clr,rccl}: init at 10.1",
            "part 3 of 3",
            "## Automation",
            "stacked on part 2",
            "## How to review",
            "- [ ] `clr/default.nix:15`",
            "Not instantiated with Nix",
            "built and ran nothing",
            "- `rocm10/01`: `core`",
            "(this one)",
        ],
    );
    assert_has(
        &read(set.repo.0.join("texts/02.md")),
        &["Nothing is left to fix.", "rebased near.patch"],
    );

    let (first, testing) = (branches(&set), crate::support::temp());
    write(testing.path().join("02.md"), "## Testing\n\n**1 built.**\n");
    Outcome::of(
        set.command("series", &["--major", "10", "--out", "texts"])
            .arg("--testing")
            .arg(testing.path())
            .env("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z"),
    )
    .exits(1);
    assert_eq!(branches(&set), first);
    let is_tested = |text| read(set.repo.0.join("texts").join(text)).contains("**1 built.**");
    assert_eq!(["02.md", "03.md"].map(is_tested), [true, false]);
}

fn it_follows_the_base_and_upstream() {
    let set = TieredSet::new();
    write(set.repo.0.join(".git/info/exclude"), "texts\n");
    series(&set, &[]).exits(1);
    set.repo
        .git(&["merge", "--quiet", "--ff-only", "rocm10/01"]);
    set.without_conflict();
    series(&set, &[])
        .ok()
        .prints(&["rocm10/01 (already in the base)"]);
    assert_eq!(
        set.repo.commit_of("rocm10/02~2"),
        set.repo.commit_of("main")
    );
    assert!(!branches(&set).contains("/01") && !set.repo.0.join("texts/01.md").exists());

    set.github.repo("ROCm/systems").release("therock-10.2");
    series(&set, &[]).ok();
    assert_eq!(
        set.repo.titles("main..rocm10/01"),
        ["rocmPackages_10.core: 10.1 -> 10.2"]
    );
    assert_eq!(
        set.repo.titles("rocm10/03~1..rocm10/03"),
        ["rocmPackages_10.rccl: 7.2.3 -> 10.2"]
    );
}

fn on_branch(set: &TieredSet, branch: &str, work: impl FnOnce()) {
    set.repo.git(&["switch", "--quiet", branch]);
    work();
    set.repo.git(&["switch", "--quiet", "main"]);
}

fn hand_commits_stay_and_later_branches_follow_them() {
    let set = TieredSet::new();
    write(set.repo.0.join(".git/info/exclude"), "texts\n");
    series(&set, &[]).exits(1);
    let in_new_set = |file: &str| set.scope.dir.join("10").join(file);
    on_branch(&set, "rocm10/01", || {
        series(&set, &[]).fails(&["rocm10/01 is checked out"]);
        replace_in(
            in_new_set("core/default.nix"),
            "  pname",
            "  # Mine.\n  pname",
        );
        set.repo.git(&[
            "commit",
            "--quiet",
            "--all",
            "--amend",
            "--message",
            "Amended",
        ]);
    });
    on_branch(&set, "rocm10/03", || {
        replace_in(in_new_set("clr/default.nix"), "./conflict.patch ", "");
        set.repo
            .git(&["rm", "--quiet", "scope/10/clr/conflict.patch"]);
        set.repo.git(&[
            "commit",
            "--quiet",
            "--all",
            "--author",
            "Another <another@example.invalid>",
            "--message",
            "Drop it\n\nWhy.",
        ]);
    });
    let amended = set.repo.commit_of("rocm10/01");
    for round in 0..2 {
        series(&set, &[])
            .ok()
            .prints(&["rocm10/03 (4 commits)", "Left to fix: 0."]);
        assert!(round > 0 || set.repo.commit_of("rocm10/01") == amended);
        assert_eq!(
            set.repo.commit_of("rocm10/03~6"),
            set.repo.commit_of("rocm10/01")
        );
        assert_eq!(
            set.repo
                .git(&["log", "-1", "--format=%an: %B", "rocm10/03"]),
            "Another: Drop it\n\nWhy."
        );
        assert_has(
            &set.repo
                .git(&["show", "rocm10/03:scope/10/core/default.nix"]),
            &["# Mine."],
        );
        assert_has(
            &read(set.repo.0.join("texts/03.md")),
            &[
                "1. `Drop it`",
                "Nothing is left to fix.",
                "find_package(fmt)",
            ],
        );

        let first = branches(&set);
        series(&set, &[]).ok();
        assert_eq!(branches(&set), first);
        write(set.repo.0.join("elsewhere"), round.to_string());
        set.repo.commit("Move the base");
    }
    set.run("series", &["--major", "11", "--out", "texts"])
        .fails(&["no release of ROCm 11"]);
}

fn a_hand_commit_that_no_longer_fits_changes_nothing() {
    let set = TieredSet::new();
    write(set.repo.0.join(".git/info/exclude"), "texts\n");
    series(&set, &[]).exits(1);
    for (branch, name) in [("rocm10/01", "\"one\""), ("rocm10/02", "\"two\"")] {
        on_branch(&set, branch, || {
            replace_in(set.scope.dir.join("10/core/default.nix"), "\"any\"", name);
            set.repo.commit("Rename it");
        });
    }
    let before = (branches(&set), snapshot(&set.repo.0.join("texts")));
    series(&set, &[]).fails(&["of rocm10/02 conflicts with its new base; rebase rocm10/02 on"]);
    assert_eq!(
        (branches(&set), snapshot(&set.repo.0.join("texts"))),
        before
    );
}

fn all_refusals_come_before_the_first_part() {
    let set = TieredSet::new();
    let systems = set.github.repo("ROCm/systems");
    systems.git(&["rm", "-rq", "projects/runtime", "projects/rccl"]);
    systems.release("therock-10.1");
    let outcome = series(&set, &[]).fails(&[
        "rccl: ROCm/rccl has no tag",
        "add: --hold rccl --hold runtime",
    ]);
    assert!(!outcome.stderr.contains("part 1"), "{}", outcome.stderr);
}

fn a_held_package_is_named_where_it_brings_two_releases() {
    let set = TieredSet::new();
    series(&set, &["--hold", "runtime"])
        .exits(1)
        .prints(&["runtime: it is on rocm-7.2.3, so the build of clr, rccl has two releases"]);
}
