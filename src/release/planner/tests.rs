use serde_json::{Value, json};

use super::*;
use crate::release::pins;

const PINNED: &str = "therock-10.1";

fn pin(repo: &str, tag: &str, directory: Option<&str>) -> Value {
    json!({
        "kind": "github", "owner": "ROCm", "repo": repo, "tag": tag,
        "commit": format!("commit of {tag}"), "hash": "sha256-x", "sparse_checkout": Vec::from_iter(directory),
    })
}

/// Two parts of a monorepo, a repository on the same release, and one with versions of its own.
fn set() -> Value {
    json!({
        "clr": pin("systems", PINNED, Some("clr")),
        "runtime": pin("systems", PINNED, Some("runtime")),
        "half": pin("half", PINNED, None),
        "fmt": pin("fmt", "v1.0", None),
    })
}

/// Each repository has its pinned tag and those of `newer`. One line for each decision.
fn decisions(stored: &Value, request: &Request, newer: &[(&str, &str)]) -> Vec<String> {
    let (tree, scope) = (Tree::of_pins(stored), Scope::default());
    let pins = pins::collect(&tree, &scope);
    let mut listings = Listings::new();
    for pin in &pins {
        let added = newer
            .iter()
            .filter(|(repo, _)| *repo == pin.repo.name)
            .map(|(_, tag)| *tag);
        let tags = added
            .chain([pin.rev.text.as_str()])
            .map(|tag| (tag.to_owned(), Some(format!("commit of {tag}"))));
        listings.entry(pin.repo.clone()).or_default().extend(tags);
    }
    let plan = Planner::new(&tree, &scope, &pins, request)
        .unwrap()
        .plan(&listings)
        .unwrap();

    let mut lines = Vec::from_iter(
        plan.moves
            .iter()
            .map(|step| format!("{} -> {}", step.pin.name, step.to.rev)),
    );
    lines.extend(
        plan.untagged
            .iter()
            .map(|lack| format!("{} lacks {}", lack.pin.name, lack.tag)),
    );
    lines.extend(
        plan.skipped_tags
            .iter()
            .map(|passed| format!("not {}", passed.tag)),
    );
    lines.extend(
        plan.moved_tags
            .iter()
            .map(|moved| format!("the tag of {} has moved", moved.pin.name)),
    );
    lines
}

#[test]
fn the_monorepo_decides_and_each_member_follows_in_its_own_spelling() {
    let newer = [
        ("systems", "therock-10.2"),
        ("half", "therock-10.2.0"),
        ("half", "therock-10.3"),
        ("fmt", "v2.0"),
    ];
    assert_eq!(
        decisions(&set(), &Request::default(), &newer),
        [
            "clr -> therock-10.2",
            "half -> therock-10.2.0",
            "runtime -> therock-10.2"
        ]
    );
}

#[test]
fn a_member_without_the_tag_is_named_unless_it_is_held() {
    let newer = [("systems", "therock-10.2")];
    let moves = ["clr -> therock-10.2", "runtime -> therock-10.2"];
    assert_eq!(
        decisions(&set(), &Request::default(), &newer),
        [&moves[..], &["half lacks therock-10.2"]].concat()
    );
    let held = Request {
        hold: vec!["half".to_owned()],
        ..Request::default()
    };
    assert_eq!(decisions(&set(), &held, &newer), moves);
}

#[test]
fn another_major_another_prefix_and_a_pre_release_are_skipped() {
    let newer = ["therock-11.0", "rocm-10.4", "therock-10.3rc1"].map(|tag| ("systems", tag));
    assert_eq!(
        decisions(&set(), &Request::default(), &newer),
        ["not therock-11.0", "not rocm-10.4", "not therock-10.3rc1"]
    );
}

#[test]
fn a_named_pin_catches_up_with_the_set_or_takes_its_own_newest_tag() {
    let mut stored = set();
    stored["half"] = pin("half", "therock-10.0", None);
    let request = Request {
        names: vec!["half".to_owned(), "fmt".to_owned()],
        ..Request::default()
    };
    let newer = [("half", PINNED), ("half", "therock-10.2"), ("fmt", "v2.0")];
    assert_eq!(
        decisions(&stored, &request, &newer),
        ["fmt -> v2.0", "half -> therock-10.1"]
    );
}

#[test]
fn a_tag_that_has_moved_is_pinned_again_only_on_request() {
    let mut stored = set();
    stored["half"]["commit"] = json!("an earlier commit");
    assert_eq!(
        decisions(&stored, &Request::default(), &[]),
        ["the tag of half has moved"]
    );
    let request = Request {
        to: Some(PINNED.to_owned()),
        ..Request::default()
    };
    assert_eq!(
        decisions(&stored, &request, &[]),
        ["half -> therock-10.1", "the tag of half has moved"]
    );
}
