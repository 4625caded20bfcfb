//! `preflight`'s cache, and how much of real scopes it understands.

use serde_json::Value;

use crate::support::github::{Answer, GitHub};
use crate::support::scopes::{Scope, small_set};
use crate::support::{Outcome, assert_has, read, replace_in, snapshot, write};

tests! {
    [] => [
        it_shares_the_cache_of_update,
        a_damaged_tree_is_unpacked_again,
        all_of_our_own_edits_are_understood,
    ],
    [Nixpkgs] => [it_understands_nixpkgs_set],
}

const ANY_PATCH: &str = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+new\n";

fn run(github: &GitHub, scope: &Scope, arguments: &[&str]) -> Outcome {
    Outcome::of(&mut github.command("preflight", &scope.dir, arguments))
}

fn it_shares_the_cache_of_update() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    assert_has(
        &github.update(&scope.dir, &[]).ok().stderr,
        &["rocm-scope preflight"],
    );
    github.take_requests();
    run(&github, &scope, &[]).ok();
    github.assert_only_tags_were_listed();
}

/// The patches and replacements that were checked, and those that were not. The sources hold
/// the source roots and nothing else, so all that is understood fails.
fn coverage(scope: &Scope) -> (usize, Vec<Value>) {
    let github = GitHub::start();
    scope.publish_pins(&github);
    github.intercept(|path| {
        path.ends_with(".patch")
            .then(|| Answer::new(200, &[], ANY_PATCH))
    });
    let results = run(&github, scope, &["--json"]).json()["results"].take();
    let items = results
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["kind"] == "patch" || result["kind"] == "replacement");
    // A doubted failure was followed to its file.
    let (checked, unchecked): (Vec<_>, Vec<_>) = items.cloned().partition(|result| {
        result["status"] != "unchecked"
            || result["detail"]
                .as_str()
                .unwrap()
                .contains("may have changed")
    });
    (checked.len(), unchecked)
}

fn all_of_our_own_edits_are_understood() {
    let scope = Scope::flake();
    let ((checked, mut unchecked), packages) = (coverage(&scope), scope.packages());
    // The stand-in has only tags, and LLVM's other patches are nixpkgs'.
    let has_tag = |name: &str| {
        packages[name]["source"]["rev"]
            .as_str()
            .is_some_and(|rev| rev.len() < 40)
    };
    unchecked.retain(|result| {
        result["package"] != "llvm" && has_tag(result["package"].as_str().unwrap())
    });
    assert!(
        checked >= 30 && unchecked.is_empty(),
        "{checked} {unchecked:#?}"
    );
}

fn it_understands_nixpkgs_set() {
    let (checked, unchecked) = coverage(&Scope::of_nixpkgs());
    println!("{checked} checked, {} unchecked", unchecked.len());
    assert!(
        checked >= 100 && checked >= 9 * unchecked.len(),
        "{checked} {}",
        Value::from(unchecked)
    );
}

fn a_damaged_tree_is_unpacked_again() {
    let (github, scope) = small_set(&[]);
    let edit = "postPatch = \"substituteInPlace RELEASES --replace-fail rocm x\"; pname";
    replace_in(scope.recipe("half"), "pname", edit);
    let expected = run(&github, &scope, &["half"])
        .ok()
        .prints(&["1 applies"])
        .stdout;
    let kept = snapshot(&github.cache())
        .into_keys()
        .find(|path| path.ends_with("RELEASES"))
        .unwrap();
    let kept = github.cache().join(kept);
    write(&kept, "x".repeat(read(&kept).len()));
    assert_eq!(run(&github, &scope, &["half"]).ok().stdout, expected);
    std::fs::remove_file(kept).unwrap();
    assert_eq!(run(&github, &scope, &["half"]).ok().stdout, expected);
}
