//! What evaluating and generating bring to light.

use anyhow::Result;

use super::finding::start_of;
use super::{Finding, Subject};
use crate::scope::Tree;
use crate::text::{Edit, Fault, Faults, changes_from_edits};

pub fn stale_files(tree: &Tree) -> Result<Vec<Finding>> {
    match crate::generate::changes(tree) {
        Ok(changes) => Ok(changes
            .iter()
            .map(|change| {
                Finding::new(
                    "stale-file",
                    None,
                    start_of(&change.path),
                    "this generated file is out of date",
                    "run `rocm-scope generate`",
                )
            })
            .collect()),
        Err(error) => Ok(error
            .downcast::<Faults>()?
            .0
            .iter()
            .map(|fault| error_at(None, fault))
            .collect()),
    }
}

fn error_at(package: Option<&crate::scope::model::Package>, fault: &Fault) -> Finding {
    Finding::new(
        "evaluation-error",
        package,
        fault.location.clone(),
        &fault.message,
        "Nix fails here too; mend the expression",
    )
}

pub fn errors(subject: &Subject<'_>) -> Result<Vec<Finding>> {
    let faults: Vec<&Fault> = subject
        .scope
        .faults
        .iter()
        .chain(&subject.scope.warnings)
        .collect();
    let remaining = if faults.is_empty() {
        None
    } else {
        with_longer_versions(subject)?
    };
    let finding = |fault: &Fault| {
        let package = subject.owner_of(&fault.location.file.path);
        let is_same = |other: &Fault| {
            (&other.location.file.path, other.location.line())
                == (&fault.location.file.path, fault.location.line())
        };
        if remaining
            .as_ref()
            .is_none_or(|remaining| remaining.iter().any(is_same))
        {
            return error_at(package, fault);
        }
        let version = package
            .and_then(|package| package.known_version())
            .map_or_else(
                || "a version".to_owned(),
                |version| format!("the version {}", version.text),
            );
        Finding::new(
            "short-version",
            package,
            fault.location.clone(),
            format!("{version} has too few numbers for this: {}", fault.message),
            "take the numbers from `lib.versions.pad 3 version`",
        )
    };
    Ok(faults.into_iter().map(finding).collect())
}

/// The errors that are left when every version has three numbers. `None` if no version is shorter.
fn with_longer_versions(subject: &Subject<'_>) -> Result<Option<Vec<Fault>>> {
    let padded = |version: &crate::scope::model::Traced| {
        let is_numbers = version
            .text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        let missing = 2usize
            .checked_sub(version.text.matches('.').count())
            .filter(|missing| is_numbers && *missing > 0)?;
        Some(Edit {
            location: version.locate(version.text.len()..version.text.len())?,
            text: ".0".repeat(missing),
        })
    };
    let edits: Vec<Edit> = subject
        .scope
        .packages
        .iter()
        .filter_map(|package| padded(package.known_version()?))
        .collect();
    if edits.is_empty() {
        return Ok(None);
    }
    let scope = subject
        .tree
        .after(&changes_from_edits(&edits)?)?
        .read_scope()
        .ok();
    Ok(scope.map(|scope| [scope.faults, scope.warnings].concat()))
}
