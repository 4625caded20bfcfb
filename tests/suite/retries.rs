//! Requests and git commands that fail for a while.

use crate::support::github::Answer;
use crate::support::scopes::small_set;
use crate::support::sdk::{Setup, sdk_tarball, tarball_path};
use crate::support::{Outcome, assert_has};
use std::fs;

tests! {
    [] => [
        one_failure_of_any_git_request_is_made_good,
        git_gives_up_as_http_does,
        an_attempt_that_made_progress_does_not_count,
        a_server_that_sends_keepalives_is_waited_for,
        a_refused_token_is_explained_and_git_lists_the_tags,
    ],
}

const NEXT: &[&str] = &["rocm-7.3.0"];

fn is_for_git(path: &str) -> bool {
    path.contains(".git/")
}

fn one_failure_of_any_git_request_is_made_good() {
    let (github, scope) = small_set(NEXT);
    let expected = github.update(&scope.dir, &["--dry-run"]).ok().stdout;
    let requests = github.take_requests();
    let count = requests
        .iter()
        .filter(|seen| is_for_git(&seen.path))
        .count();
    assert!(count >= 4, "{count}");
    let failures: [fn() -> Answer; 3] = [
        || Answer::new(503, &[], ""),
        || Answer::new(429, &[], ""),
        || Answer::HalfOfGit,
    ];
    for (failing, failure) in (1..=count).flat_map(|at| failures.map(|failure| (at, failure))) {
        fs::remove_dir_all(github.cache()).unwrap();
        let mut seen = 0;
        github.intercept(move |path| {
            seen += usize::from(is_for_git(path));
            (is_for_git(path) && seen == failing).then(failure)
        });
        assert_eq!(
            github.update(&scope.dir, &["--dry-run"]).ok().stdout,
            expected
        );
    }
}

fn git_gives_up_as_http_does() {
    let (github, scope) = small_set(NEXT);
    for (status, attempts) in [(503, 3), (403, 1), (404, 1)] {
        github.intercept(move |path| is_for_git(path).then(|| Answer::new(status, &[], "")));
        github.update(&scope.dir, &[]).fails(&["git fetch failed"]);
        let requests = github.take_requests();
        assert_eq!(
            requests
                .iter()
                .filter(|seen| is_for_git(&seen.path))
                .count(),
            attempts
        );
    }
}

fn an_attempt_that_made_progress_does_not_count() {
    let setup = Setup::new("10.1.0");
    let tarball = sdk_tarball("10.2.0");
    setup.host.lock().unwrap().cut_after = Some(tarball.len() / 6);
    let served = setup.serve(&tarball_path("10.2.0"), tarball);
    setup.run("update rocm-sdk").ok();
    assert_eq!(setup.scope.pins()["rocm-sdk"]["hash"], served["hash"]);
}

fn a_server_that_sends_keepalives_is_waited_for() {
    let (github, scope) = small_set(NEXT);
    github.intercept(|path| is_for_git(path).then_some(Answer::SlowPack));
    github.update(&scope.dir, &["--timeout", "2s"]).ok();
    assert_eq!(scope.source("clr", "rev"), "rocm-7.3.0");
}

fn a_refused_token_is_explained_and_git_lists_the_tags() {
    let (github, scope) = small_set(NEXT);
    github.intercept(|path| {
        let body = r#"{ "message": "The organization forbids classic tokens" }"#;
        path.starts_with("/api")
            .then(|| Answer::new(403, &[("X-RateLimit-Remaining", "4999")], body))
    });
    let mut update = github.command("update", &scope.dir, &[]);
    let outcome = Outcome::of(update.env("GITHUB_TOKEN", "s3cret")).ok();
    assert_has(
        &outcome.stderr,
        &["forbids classic tokens", "listing tags with git"],
    );
    assert_eq!(scope.source("clr", "rev"), "rocm-7.3.0");
    let requests = github.take_requests();
    assert_eq!(
        requests
            .iter()
            .filter(|seen| seen.authorization.is_some())
            .count(),
        1
    );
}
