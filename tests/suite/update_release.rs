//! Which release `update` chooses, and which packages follow it.

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, in_monorepo, recipe, small_set};
use crate::support::{replace_in, snapshot, write};

tests! {
    [] => [
        takes_the_highest_number_and_explains_what_it_passed_over,
        changes_prefix_and_major_only_when_told,
        waits_for_every_monorepo,
        without_a_monorepo_the_busiest_repository_decides,
        pre_releases_and_downgrades_need_to,
        each_repository_has_its_own_spelling,
        members_without_the_tag_stop_the_bump_until_held,
        a_missing_sparse_path_is_refused_with_its_new_place,
        a_package_with_its_own_version_moves_only_by_name,
        an_unknown_name_or_tag_gets_a_suggestion,
    ],
}

fn takes_the_highest_number_and_explains_what_it_passed_over() {
    let (github, scope) = small_set(&[
        "rocm-7.10.0",
        "rocm-7.9.0",
        "rocm-7.11.0-rc1",
        "rocm-8.0.0",
        "therock-7.12",
        "nightly",
        "rocm-7.1.0",
    ]);
    github.update(&scope.dir, &[]).ok().prints(&[
        "rocmPackages: rocm-7.2.3 -> rocm-7.10.0\n\nMoved:\n",
        "- rocm-8.0.0: it is above the major cap of 7",
        "- therock-7.12: its prefix is not accepted",
        "- rocm-7.11.0-rc1: it is a pre-release",
    ]);
    assert!(
        scope
            .packages()
            .values()
            .all(|package| package["source"]["rev"] == "rocm-7.10.0"
                && package["version"] == "7.10.0")
    );

    let before = snapshot(&scope.dir);
    github
        .update(&scope.dir, &[])
        .ok()
        .prints(&["up to date at rocm-7.10.0", "rocm-8.0.0"]);
    assert_eq!(snapshot(&scope.dir), before);
}

fn changes_prefix_and_major_only_when_told() {
    let (github, scope) = small_set(&[
        "therock-10.0",
        "therock-7.14.1",
        "therock-10.1",
        "therock-11.0",
    ]);
    assert_eq!(
        github
            .update(
                &scope.dir,
                &["--tag-prefix", "therock", "--dry-run", "--json"]
            )
            .ok()
            .json()["to"],
        "therock-7.14.1"
    );
    github
        .update(
            &scope.dir,
            &["--tag-prefix", "therock", "--max-major", "10"],
        )
        .ok();
    assert_eq!(
        (
            scope.source("clr", "rev"),
            &scope.packages()["clr"]["version"]
        ),
        ("therock-10.1".into(), &json!("10.1"))
    );
}

fn waits_for_every_monorepo() {
    let names = [
        ("systems", "clr"),
        ("systems", "runtime"),
        ("libraries", "blas"),
        ("libraries", "fft"),
    ];
    let scope = Scope::inline(&names.map(|(repo, name)| (name, in_monorepo(repo, name))));
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &["rocm-7.2.3", "rocm-7.3.0"]);
    github.repo("ROCm/systems").release("rocm-7.4.0");
    github.update(&scope.dir, &[]).ok().prints(&[
        "-> rocm-7.3.0",
        "- rocm-7.4.0: it is missing from ROCm/libraries",
    ]);
}

fn without_a_monorepo_the_busiest_repository_decides() {
    let scope = Scope::inline(
        &[("a", "alone"), ("b", "busy"), ("c", "busy")]
            .map(|(name, repo)| (name, recipe(repo, "7.2.3", ""))),
    );
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &["rocm-7.2.3", "rocm-7.3.0"]);
    github.repo("ROCm/alone").release("rocm-7.4.0");
    github.update(&scope.dir, &[]).ok();
    assert_eq!(scope.source("a", "rev"), "rocm-7.3.0");
}

fn pre_releases_and_downgrades_need_to() {
    let (github, scope) = small_set(&["rocm-7.0.0", "therock-10.2rc1"]);
    github
        .update(
            &scope.dir,
            &["--tag-prefix", "therock", "--max-major", "10"],
        )
        .ok()
        .prints(&["up to date"]);
    for (to, tag) in [
        ("7.0", "rocm-7.0.0"),
        ("therock-10.2rc1", "therock-10.2rc1"),
    ] {
        github.update(&scope.dir, &["--to", to]).ok();
        assert_eq!(
            [scope.source("clr", "rev"), scope.source("half", "rev")],
            [tag, tag]
        );
    }
}

fn each_repository_has_its_own_spelling() {
    let scope = Scope::inline(&[
        ("clr", in_monorepo("systems", "clr")),
        ("runtime", in_monorepo("systems", "runtime")),
        ("migraphx", recipe("migraphx", "7.2.3", "")),
        ("hipfort", recipe("hipfort", "7.2.3", "")),
    ]);
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &["rocm-7.2.3"]);
    github
        .repo("ROCm/systems")
        .releases(&["rocm-10.1.0", "therock-10.1"]);
    github.repo("ROCm/migraphx").release("rocm-10.1");
    github
        .repo("ROCm/hipfort")
        .releases(&["rocm-10.1.0", "rocm-10.1.1"]);
    github.update(&scope.dir, &["--to", "therock-10.1"]).ok();
    assert_eq!(
        ["clr", "migraphx", "hipfort"].map(|name| scope.source(name, "rev")),
        ["therock-10.1", "rocm-10.1", "rocm-10.1.0"]
    );

    for repo in ["systems", "migraphx", "hipfort"] {
        github.repo(&format!("ROCm/{repo}")).release("therock-10.2");
    }
    github.update(&scope.dir, &[]).ok();
    assert_eq!(
        scope.source("hipfort", "rev"),
        "therock-10.2",
        "all spellings stay one set"
    );
}

fn members_without_the_tag_stop_the_bump_until_held() {
    let scope = Scope::inline(&[
        ("clr", in_monorepo("systems", "clr")),
        ("runtime", in_monorepo("systems", "runtime")),
        ("rocdbgapi", recipe("ROCdbgapi", "7.2.3", "")),
        ("agent", recipe("rocr_debug_agent", "7.2.3", "")),
    ]);
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &["rocm-7.2.3"]);
    github
        .repo("ROCm/systems")
        .file("projects/rocdbgapi/a", "")
        .file("projects/rocr-debug-agent/a", "")
        .release("rocm-7.3.0");
    let before = snapshot(&scope.dir);
    github.update(&scope.dir, &[]).fails(&[
        "rocdbgapi: ROCm/ROCdbgapi has no tag for rocm-7.3.0; it may now be projects/rocdbgapi in ROCm/systems",
        "projects/rocr-debug-agent in ROCm/systems",
        "--hold agent --hold rocdbgapi",
    ]);
    assert_eq!(snapshot(&scope.dir), before);

    github
        .update(&scope.dir, &["--hold", "agent", "--hold", "rocdbgapi"])
        .ok()
        .prints(&["- agent: held (rocm-7.2.3)"]);
    assert_eq!(
        [scope.source("clr", "rev"), scope.source("agent", "rev")],
        ["rocm-7.3.0", "rocm-7.2.3"]
    );

    github
        .repo("ROCm/ROCdbgapi")
        .releases(&["rocm-7.3.0", "rocm-7.4.0"]);
    github.update(&scope.dir, &["rocdbgapi"]).ok();
    assert_eq!(
        scope.source("rocdbgapi", "rev"),
        "rocm-7.3.0",
        "it catches up with the set, and goes no further"
    );
}

fn a_missing_sparse_path_is_refused_with_its_new_place() {
    let (github, scope) = small_set(&[]);
    let systems = github.repo("ROCm/systems");
    systems.git(&["mv", "projects/runtime", "shared/runtime"]);
    systems.release("rocm-7.3.0");
    github.repo("ROCm/half").release("rocm-7.3.0");
    let before = snapshot(&scope.dir);
    github
        .update(&scope.dir, &[])
        .fails(&["runtime: projects/runtime does not exist in ROCm/systems rocm-7.3.0; it may now be shared/runtime"]);
    assert_eq!(snapshot(&scope.dir), before);
}

fn a_package_with_its_own_version_moves_only_by_name() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    replace_in(
        scope.dir.join("default.nix"),
        "half =",
        "docs = self.callPackage ./docs { };\n  triton = self.callPackage ./triton { };\n  half =",
    );
    write(
        scope.recipe("docs"),
        recipe("docs", "1.34.0", "").replace("rocm-$", "v$"),
    );
    write(
        scope.recipe("triton"),
        recipe("triton", "0.11.1b", "").replace("rocm-$", "$"),
    );
    github
        .repo("ROCm/docs")
        .releases(&["v1.34.0", "v9.0.0", "v9.1.0rc1", "rocm-7.3.0"]);
    github.repo("ROCm/triton").releases(&["0.11.1b", "0.12b"]);

    github
        .update(&scope.dir, &[])
        .ok()
        .prints(&["- docs: it has a version of its own (v1.34.0)"]);
    github
        .update(&scope.dir, &["docs"])
        .ok()
        .prints(&["rocmPackages.docs: v1.34.0 -> v9.0.0"]);
    github.update(&scope.dir, &["triton"]).ok();
    assert_eq!(
        ["docs", "triton", "clr"].map(|name| scope.source(name, "rev")),
        ["v9.0.0", "0.12b", "rocm-7.3.0"]
    );
}

fn an_unknown_name_or_tag_gets_a_suggestion() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    github
        .update(&scope.dir, &["--hold", "runtim"])
        .fails(&["did you mean `runtime`?"]);
    github.update(&scope.dir, &["--to", "rocm-7.3.1"]).fails(&[
        "no tag rocm-7.3.1 in ROCm/systems",
        "did you mean `rocm-7.3.0`?",
    ]);
}
