//! `bump` on this flake's own scope.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::repo::Repo;
use crate::support::scopes::Scope;
use crate::support::{Outcome, write};

tests! {
    [] => [nothing_is_left_to_fix_when_only_the_tag_is_new],
}

/// The directories that a package with this source may build in.
fn roots(source: &Value) -> Vec<&str> {
    match source["sparse_checkout"][0].as_str() {
        Some(directory) => vec![directory],
        None if source["repo"] == "llvm-project" => {
            vec!["amd/comgr", "amd/device-libs", "amd/hipcc"]
        }
        None => vec![""],
    }
}

/// Gives the stand-in for upstream the files and the texts that the recipes edit.
fn add_edited_texts(scope: &Scope, github: &GitHub) {
    let report = Outcome::of(&mut github.command("preflight", &scope.dir, &["--json"])).json();
    // The builder writes the commands, but each edit is found in its recipe.
    for item in report["diagnostics"].as_array().unwrap() {
        assert!(!item["file"].as_str().unwrap().starts_with(".."), "{item}");
    }
    let (packages, steps) = (scope.packages(), report["results"].as_array().unwrap());
    for step in steps
        .iter()
        .filter(|step| step["status"] == "fails" && step["kind"] != "source")
    {
        let text = |field: &str| step[field].as_str().unwrap();
        let source = &packages[text("package")]["source"];
        let repo = github.repo(&format!(
            "{}/{}",
            source["owner"].as_str().unwrap(),
            source["repo"].as_str().unwrap()
        ));
        for root in roots(source) {
            let mut path = repo.0.join(root).join(text("file"));
            if Path::new(text("file")).extension().is_none() {
                path.push("file");
            }
            let old = std::fs::read_to_string(&path).unwrap_or_default();
            write(&path, format!("{old}\n{}\n", text("item")));
        }
    }
}

fn nothing_is_left_to_fix_when_only_the_tag_is_new() {
    let (scope, github) = (Scope::flake(), GitHub::start());
    Repo::of_user(&scope.top.path().canonicalize().unwrap());
    scope.publish_pins(&github);
    add_edited_texts(&scope, &github);
    scope.publish(&github, "therock-", &["therock-10.1", "therock-10.2"]);
    scope.publish(&github, "rocm-10.1", &["rocm-10.1", "rocm-10.2"]);

    // Only a download by Nix could hash hipblaslt.
    let arguments = [
        "--hold",
        "hipblaslt",
        "--commit",
        "--no-nix-check",
        "--json",
    ];
    let bump = || {
        let mut command = github.command("bump", &scope.dir, &arguments);
        Outcome::of(command.env("GIT_CONFIG_GLOBAL", "/dev/null"))
    };
    let first = bump().json();
    assert_eq!(first["by_hand"], json!([]));
    assert_eq!(first["to"], "therock-10.2");
    assert!(first["fitting"].as_u64().unwrap() > 30);
    // The stand-in lacks some scripts, at both releases.
    let warnings = first["diagnostics"].as_array().unwrap().iter();
    let warnings = warnings
        .filter(|item| item["severity"] == "warning" && item["preexisting"] == false)
        .map(|item| &item["code"]);
    assert_eq!(Vec::from_iter(warnings), ["binaries-stay"]);

    let second = bump().ok().json();
    assert_eq!(second["diagnostics"], first["diagnostics"]);
    assert_eq!(second["written"], false);
}
