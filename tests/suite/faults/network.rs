//! `update` against a server that misbehaves.

use crate::support::github::{Answer, GitHub};
use crate::support::scopes::small_set;
use crate::support::{Outcome, assert_has, snapshot};

tests! {
    [] => [
        a_failed_listing_is_an_error_that_names_the_cause,
        a_failure_on_a_later_page_is_not_the_end_of_the_list,
        passing_failures_are_retried,
        a_spent_limit_falls_back_to_git,
        the_token_goes_to_the_api_alone,
        the_api_is_not_followed_to_another_origin,
        a_download_is_followed_without_its_password,
        endless_redirects_are_given_up_on,
        a_failed_download_writes_nothing,
        a_silent_server_is_given_up_on,
    ],
}

type Misbehaviour = fn() -> Answer;

const NEXT: &[&str] = &["rocm-7.3.0"];

fn a_failed_listing_is_an_error_that_names_the_cause() {
    let (github, scope) = small_set(NEXT);
    let cases: [(Misbehaviour, &str); 7] = [
        (|| Answer::new(404, &[], ""), "404"),
        (|| Answer::new(401, &[], ""), "is GITHUB_TOKEN valid?"),
        (|| Answer::new(403, &[], "blocked"), "403"),
        (|| Answer::new(502, &[], ""), "3 attempts failed: HTTP 502"),
        (
            || Answer::new(200, &[], "<html>log in</html>"),
            "HTML, not JSON",
        ),
        (
            || Answer::new(200, &[], r#"{ "message": "no" }"#),
            "not a JSON list of tags",
        ),
        (
            || Answer::new(200, &[("Link", r#"</api/again>; rel="next""#)], "[]"),
            "loop",
        ),
    ];
    for (answer, cause) in cases {
        github.intercept(move |_| Some(answer()));
        github
            .update(&scope.dir, &[])
            .fails(&["cannot list the tags of ROCm/", cause]);
        assert!(github.take_requests().len() <= 3);
    }
}

fn a_failure_on_a_later_page_is_not_the_end_of_the_list() {
    let (github, scope) = small_set(&["rocm-7.3.0", "rocm-7.4.0", "rocm-7.5.0"]);
    github.intercept(|path| path.contains("page=2").then(|| Answer::new(422, &[], "")));
    github.update(&scope.dir, &[]).fails(&["422"]);
    assert_eq!(scope.source("clr", "rev"), "rocm-7.2.3");
}

fn passing_failures_are_retried() {
    let (github, scope) = small_set(NEXT);
    let mut failures = vec![
        Answer::new(429, &[("Retry-After", "1")], ""),
        Answer::new(503, &[], ""),
    ];
    github.intercept(move |_| failures.pop());
    let outcome = github.update(&scope.dir, &[]).ok();
    assert!(!outcome.stderr.contains("with git"));
    assert_eq!(scope.source("clr", "rev"), "rocm-7.3.0");
}

fn a_spent_limit_falls_back_to_git() {
    let spent = [
        ("X-RateLimit-Remaining", "0"),
        ("X-RateLimit-Reset", "99999999999"),
    ];
    for (status, headers) in [(403, &spent[..]), (429, &[("Retry-After", "3600")])] {
        let (github, scope) = small_set(NEXT);
        let headers = headers.to_vec();
        github.intercept(move |path| {
            path.starts_with("/api")
                .then(|| Answer::new(status, &headers, ""))
        });
        let outcome = github.update(&scope.dir, &["--json"]).ok();
        assert_has(&outcome.stderr, &["listing tags with git"]);
        let moved = outcome.json()["moved"].take();
        let half = moved
            .as_array()
            .unwrap()
            .iter()
            .find(|step| step["name"] == "half")
            .unwrap();
        assert_eq!(
            half["commit"],
            github.repo("ROCm/half").commit_of("rocm-7.3.0"),
            "the commit, not the tag object"
        );
        assert_eq!(
            github
                .take_requests()
                .iter()
                .filter(|request| request.path.starts_with("/api"))
                .count(),
            1
        );
    }
}

fn the_token_goes_to_the_api_alone() {
    let (github, scope) = small_set(NEXT);
    github.intercept(|path| {
        path.starts_with("/api/repos/ROCm/half")
            .then(|| Answer::new(301, &[("Location", "/api/repositories/ROCm/half/tags")], ""))
    });
    let outcome = Outcome::of(
        github
            .command("update", &scope.dir, &[])
            .env("GITHUB_TOKEN", "s3cret"),
    )
    .ok();
    assert!(!(outcome.stdout + &outcome.stderr).contains("s3cret"));
    let requests = github.take_requests();
    for part in ["/api/repositories/", "/archive/", ".git/"] {
        assert!(
            requests.iter().any(|request| request.path.contains(part)),
            "{part}"
        );
    }
    for request in requests {
        assert_eq!(
            request.authorization.as_deref(),
            request.path.starts_with("/api").then_some("Bearer s3cret"),
            "{}",
            request.path
        );
    }
}

fn the_api_is_not_followed_to_another_origin() {
    let ((github, scope), other) = (small_set(NEXT), GitHub::start());
    for (status, header, value) in [
        (200, "Link", format!(r#"<{}/x>; rel="next""#, other.url)),
        (302, "Location", other.url.clone()),
    ] {
        github.intercept(move |_| Some(Answer::new(status, &[(header, &value)], "[]")));
        Outcome::of(
            github
                .command("update", &scope.dir, &[])
                .env("GITHUB_TOKEN", "s3cret"),
        )
        .fails(&["another origin"]);
    }
    assert!(other.take_requests().is_empty());
}

fn redirect_to(place: &str) -> Answer {
    Answer::new(302, &[("Location", place)], "")
}

fn a_download_is_followed_without_its_password() {
    let ((github, scope), mirror) = (small_set(NEXT), GitHub::start());
    let (origin, mut hops) = (github.url.clone(), 0);
    mirror.intercept(move |path| Some(redirect_to(&format!("{origin}/hop{path}"))));
    github.intercept(move |path| {
        let archive = path.strip_prefix("/hop")?;
        hops += 1;
        Some(redirect_to(if hops == 1 { path } else { archive }))
    });
    let with_password = mirror.url.replace("://", "://user:s3cret@");
    github
        .update(&scope.dir, &["half", "--git-url", &with_password])
        .ok();
    assert!(mirror.take_requests()[0].authorization.is_some());
    let requests = github.take_requests();
    assert!(requests.iter().any(|seen| seen.path.starts_with("/hop")));
    assert!(requests.iter().all(|seen| seen.authorization.is_none()));
}

fn endless_redirects_are_given_up_on() {
    let (github, scope) = small_set(NEXT);
    github.intercept(|path| Some(redirect_to(path)));
    github
        .update(&scope.dir, &[])
        .fails(&["redirects more than 8 times"]);
    assert_eq!(github.take_requests().len(), 9);
}

fn a_failed_download_writes_nothing() {
    let (github, scope) = small_set(NEXT);
    let before = snapshot(&scope.dir);
    for (part, status, body, cause) in [
        ("/archive/", 404, "", "cannot hash the source of half"),
        (
            "/archive/",
            200,
            "<html>no archive</html>",
            "cannot unpack the archive",
        ),
        ("systems.git", 500, "", "ROCm/systems rocm-7.3.0"),
    ] {
        let _ = std::fs::remove_dir_all(github.cache().join("rocm-scope/sources/ROCm/systems"));
        github.intercept(move |path| path.contains(part).then(|| Answer::new(status, &[], body)));
        github.update(&scope.dir, &[]).fails(&[cause]);
        assert_eq!(snapshot(&scope.dir), before);
    }
    github.intercept(|_| None);
    github.update(&scope.dir, &[]).ok();
}

fn a_silent_server_is_given_up_on() {
    let (github, scope) = small_set(NEXT);
    let cases: [(&str, Misbehaviour, &str); 3] = [
        ("/api", || Answer::Stall, "timed out"),
        ("/api", || Answer::CutOff, "cut off"),
        (".git/", || Answer::Stall, "too slow"),
    ];
    for (part, answer, cause) in cases {
        github.intercept(move |path| path.contains(part).then(answer));
        github
            .update(&scope.dir, &["--timeout", "1s"])
            .fails(&[cause]);
    }
}
