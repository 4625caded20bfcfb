//! Hashes that are empty or all zeros.

use super::{Code, Finding, Subject};
use crate::commands::check::fetches;
use crate::model::is_placeholder;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for fetch in fetches::all(subject)
        .iter()
        .filter(|fetch| is_placeholder(&fetch.hash.text))
    {
        let message = format!("the hash of {} is a placeholder", fetch.shown);
        findings.push(fetch.finding(subject, Code::PlaceholderHash, message));
    }
    findings
}
