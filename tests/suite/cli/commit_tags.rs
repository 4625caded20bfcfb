//! Projects whose tags end in a commit, as `3.0.3.a1525e7` does.

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, recipe};

tests! {
    [] => [
        a_tag_that_ends_in_a_commit_is_a_release,
    ],
}

fn a_tag_that_ends_in_a_commit_is_a_release() {
    let text = recipe("hiprt", "3.0.3.a1525e7", "").replace("rocm-$", "$");
    let (github, scope) = (GitHub::start(), Scope::inline(&[("hiprt", text)]));
    let repo = github.repo("ROCm/hiprt");
    repo.release("3.0.3.a1525e7");
    for (tag, moves) in [
        ("3.0.3.f1525e7", false),
        ("3.1.0.cb09c56", true),
        ("3.1.0.8b09c56", false),
        ("3.1.1rc1", false),
        ("3.2.0a20261225", false),
        ("3.3.9e650d5", true),
        ("3.3.1.4e650d5", true),
    ] {
        repo.release(tag);
        github.update(&scope.dir, &["hiprt"]).ok().prints(&[tag]);
        assert_eq!(scope.source("hiprt", "rev") == tag, moves, "{tag}");
    }
}
