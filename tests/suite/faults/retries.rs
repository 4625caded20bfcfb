//! Requests and git commands that fail for a while.

use std::fs;

use crate::support::github::Answer;
use crate::support::scopes::small_set;
use crate::support::sdk::{Entry, Setup, sdk_tarball, tarball, tarball_path};
use crate::support::seeded::case_count;
use crate::support::{Outcome, assert_has};

tests! {
    [] => [
        one_failure_of_any_git_request_is_retried,
        git_gives_up_as_http_does,
        an_attempt_that_made_progress_does_not_count,
        a_server_that_sends_keepalives_is_waited_for,
        a_refused_token_is_explained_and_git_lists_the_tags,
        throttled_git_logs_in_or_names_the_cause,
        a_new_run_goes_on_only_with_the_same_version_of_a_file,
    ],
}

const NEXT: &[&str] = &["rocm-7.3.0"];

fn is_for_git(path: &str) -> bool {
    path.contains(".git/")
}

fn one_failure_of_any_git_request_is_retried() {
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
    // Each retry is a pause, so usually each request fails in one way, and each way comes up.
    let rounds = (0..failures.len()).flat_map(|round| (1..=count).map(move |at| (at, at + round)));
    for (failing, way) in rounds.take(case_count(count)) {
        let failure = failures[way % failures.len()];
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
    // The first fetch, which is given up, and its second attempt.
    let mut connections = 0;
    github.intercept(move |path| {
        connections += usize::from(path.contains("/info/refs"));
        (is_for_git(path) && connections <= 2).then_some(Answer::SlowPack)
    });
    github.update(&scope.dir, &["--timeout", "2s"]).ok();
    let requests = github.take_requests();
    let connections = requests
        .iter()
        .filter(|seen| seen.path.contains("/info/refs"));
    assert_eq!(connections.count(), 3);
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

fn a_new_run_goes_on_only_with_the_same_version_of_a_file() {
    for (sends_etags, content, start) in [
        (true, "10.2.0", 1000),
        (true, "replaced", 1000),
        (false, "replaced", 0),
    ] {
        let setup = Setup::new("10.1.0");
        let versioned = |version: &str| tarball(&[Entry::File(version, &[7; 3000])]);
        setup.serve(&tarball_path("10.2.0"), versioned("10.2.0"));
        setup.host.lock().unwrap().sends_etags = sends_etags;
        setup.host.lock().unwrap().breaks_at = Some(1000);
        setup.run("update rocm-sdk --to 10.2.0").fails(&["cut off"]);

        setup.host.lock().unwrap().breaks_at = None;
        setup.take_requests();
        let served = setup.serve(&tarball_path("10.2.0"), versioned(content));
        setup.run("update rocm-sdk --to 10.2.0").ok();
        assert_eq!(setup.take_requests(), [start]);
        assert_eq!(setup.scope.pins()["rocm-sdk"]["hash"], served["hash"]);
    }
}

fn throttled_git_logs_in_or_names_the_cause() {
    const LOGIN: &str = "Basic eC1hY2Nlc3MtdG9rZW46czNjcmV0";
    let by_status = || Answer::new(401, &[("WWW-Authenticate", "Basic realm=\"GitHub\"")], "");
    let in_protocol = || {
        let line = "ERR GitHub is temporarily limiting some unauthenticated downloads";
        let body = format!(
            "001e# service=git-upload-pack\n0000{:04x}{line}",
            line.len() + 4
        );
        Answer::new(
            200,
            &[(
                "Content-Type",
                "application/x-git-upload-pack-advertisement",
            )],
            body,
        )
    };
    for throttle in [by_status as fn() -> Answer, in_protocol] {
        let (github, scope) = small_set(&["rocm-7.3.0"]);
        let update = |more: &[&str]| {
            github.command(
                "update",
                &scope.dir,
                &[&["clr", "--no-nix-check"], more].concat(),
            )
        };
        github.answer_anonymous_git_with(throttle);
        Outcome::of(&mut update(&[])).fails(&[
            "3 attempts failed",
            "limits anonymous downloads",
            "set GITHUB_TOKEN",
        ]);

        // Another origin is not the token's, though it asks.
        let mirror = crate::support::github::GitHub::start();
        mirror.answer_anonymous_git_with(throttle);
        Outcome::of(update(&["--git-url", &mirror.url]).env("GITHUB_TOKEN", "s3cret")).exits(1);
        assert!(
            mirror
                .take_requests()
                .iter()
                .all(|request| request.authorization.is_none())
        );

        let outcome = Outcome::of(update(&[]).env("GITHUB_TOKEN", "s3cret"));
        let logins = Vec::from_iter(
            github
                .take_requests()
                .into_iter()
                .filter_map(|request| request.authorization),
        );
        assert!(
            outcome.stderr.contains("only git 2.46")
                || (outcome.code == Some(0) && logins.iter().any(|login| login == LOGIN)),
            "{}",
            outcome.stderr
        );
        let kept = crate::support::snapshot(&github.cache()).into_values();
        assert!(
            !kept
                .chain([outcome.stderr.into_bytes()])
                .any(|bytes| String::from_utf8_lossy(&bytes).contains("s3cret"))
        );
    }
}
