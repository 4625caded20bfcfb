//! Errors that come from a version with fewer than three numbers.

use super::{Code, Finding, Subject};
use crate::model::Package;
use crate::text::Fault;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let errors = subject
        .errors
        .iter()
        .filter(|error| error.is_of_short_version);
    errors.map(|error| finding(subject, &error.fault)).collect()
}

fn finding(subject: &Subject<'_>, fault: &Fault) -> Finding {
    let package = subject.owner_of(&fault.location.file.path);
    let version = match package.and_then(Package::known_version) {
        Some(version) => format!("the version {}", version.text),
        None => "a version".to_owned(),
    };
    Finding::new(
        Code::ShortVersion,
        package,
        fault.location.clone(),
        format!("{version} has too few numbers for this: {}", fault.message),
        "take the numbers from `lib.versions.pad 3 version`",
    )
}
