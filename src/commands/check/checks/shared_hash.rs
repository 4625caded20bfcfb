//! Different fetches that have one hash.

use super::{Code, Finding, Subject};
use crate::commands::check::fetches;
use crate::model::is_placeholder;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let all = fetches::all(subject);
    let mut findings = Vec::new();
    for fetch in all.iter().filter(|fetch| !is_placeholder(&fetch.hash.text)) {
        if let Some(twin) = all.iter().find(|other| {
            other.hash.text == fetch.hash.text
                && other.key != fetch.key
                && other.unknown_fetcher == fetch.unknown_fetcher
        }) {
            let message = format!(
                "{} has the same hash as {} of {}, so Nix may serve one for the other",
                fetch.shown, twin.shown, twin.package.name
            );
            findings.push(fetch.finding(subject, Code::SharedHash, message));
        }
    }
    findings
}
