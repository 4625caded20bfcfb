//! `preflight`'s cache, and how much of real scopes it understands.

use serde_json::Value;

use crate::support::github::{Answer, GitHub};
use crate::support::scopes::{Scope, small_set};
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, write};

tests! {
    [] => [
        it_shares_the_cache_of_update,
        a_damaged_tree_is_unpacked_again,
    ],
    [Nixpkgs] => [it_understands_our_own_set, it_understands_nixpkgs_set],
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

/// The results that are unchecked, of at least `least` in all. The sources hold the source roots
/// and little else, so all that is understood fails, and a doubted failure was followed to its file.
fn unchecked_in(scope: &Scope, least: usize) -> Vec<Value> {
    let github = GitHub::start();
    scope.publish_pins(&github);
    github.intercept(|path| {
        (path.contains(".patch") || path.contains(".diff"))
            .then(|| Answer::new(200, &[], ANY_PATCH))
    });
    let mut command = github.command("preflight", &scope.dir, &["--json", "--nixpkgs"]);
    let results =
        Outcome::of(nix::provide(github.confine(command.arg(nix::nixpkgs())))).json()["results"]
            .take();
    let (results, packages) = (results.as_array().unwrap(), scope.packages());
    assert!(results.len() >= least, "{}", results.len());
    let is_unchecked = |result: &&Value| {
        let (detail, source) = (
            result["detail"].as_str().unwrap(),
            &packages[result["package"].as_str().unwrap()]["source"],
        );
        // The stand-in has only tags.
        let is_commit = source["rev"].as_str().is_some_and(|rev| rev.len() == 40);
        result["status"] == "unchecked" && !detail.contains("may have changed") && !is_commit
    };
    let unchecked = Vec::from_iter(results.iter().filter(is_unchecked).cloned());
    let is_inherited = |result: &&Value| {
        result["item"] == "gnu-install-dirs.patch" && result["status"] != "unchecked"
    };
    assert!(
        results.iter().any(|result| is_inherited(&result)),
        "LLVM's patches from nixpkgs were not tried"
    );
    println!(
        "of {} results, these are unchecked: {}",
        results.len(),
        Value::from(&unchecked[..])
    );
    unchecked
}

fn it_understands_our_own_set() {
    let unchecked = unchecked_in(&Scope::flake(), 60);
    assert!(unchecked.len() <= 3, "{}", Value::from(unchecked));
}

fn it_understands_nixpkgs_set() {
    let unchecked = unchecked_in(&Scope::of_nixpkgs(), 150);
    assert!(unchecked.len() <= 3, "{}", Value::from(unchecked));
}

fn a_damaged_tree_is_unpacked_again() {
    let (github, scope) = small_set(&[]);
    let edit = "postPatch = \"substituteInPlace RELEASES --replace-fail rocm x\"; pname";
    replace_in(scope.recipe("half"), "pname", edit);
    github
        .update(&scope.dir, &["half", "--to", "rocm-7.2.3"])
        .ok();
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
