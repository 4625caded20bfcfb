//! Expressions and settings that Nix, or `generate`, would stop at.

use super::{Code, Finding, Subject};
use crate::model::Package;
use crate::text::Fault;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Err(faults) = &subject.stale_files {
        findings.extend(faults.iter().map(|fault| finding(None, fault)));
    }
    for error in subject
        .errors
        .iter()
        .filter(|error| !error.is_of_short_version)
    {
        findings.push(finding(
            subject.owner_of(&error.fault.location.file.path),
            &error.fault,
        ));
    }
    for nix in subject.files.values().filter(|nix| nix.file.has_bom) {
        findings.push(Finding::new(
            Code::EvaluationError,
            subject.owner_of(&nix.file.path),
            nix.file.first_line(),
            "the file starts with a byte order mark, which Nix cannot parse",
            "save it as UTF-8 without one",
        ));
    }
    findings
}

fn finding(package: Option<&Package>, fault: &Fault) -> Finding {
    Finding::new(
        Code::EvaluationError,
        package,
        fault.location.clone(),
        &fault.message,
        if fault.is_past_limit {
            "Nix may get further, but this tool cannot; simplify the expression"
        } else {
            "Nix fails here too; fix the expression"
        },
    )
}
