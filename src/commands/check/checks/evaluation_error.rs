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
    findings
}

fn finding(package: Option<&Package>, fault: &Fault) -> Finding {
    Finding::new(
        Code::EvaluationError,
        package,
        fault.location.clone(),
        &fault.message,
        "Nix fails here too; mend the expression",
    )
}
