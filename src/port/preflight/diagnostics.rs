//! Preflight's steps and advice, each with its place in the scope.

use super::{Advice, PreflightReport, is_open};
use crate::read::Locator;
use crate::replay::{CheckedStep, Status, StepKind};
use crate::text::{Diagnostic, Location, Severity};

pub fn place_of(step: &CheckedStep, locator: &Locator<'_>) -> Location {
    match (&step.place, &step.patch, step.kind) {
        (Some(place), ..) => place.clone(),
        (_, Some(patch), _) => locator.patch(&step.package, patch),
        (.., StepKind::Source | StepKind::SourceRoot) => locator.pin(&step.package),
        _ => locator.recipe(&step.package),
    }
}

/// `None` for one that fits.
pub fn of_step(step: &CheckedStep, locator: &Locator<'_>) -> Option<Diagnostic> {
    let (kind, fix) = match (step.judgement.status, step.kind) {
        (Status::Unchecked, _) => ((Severity::Unchecked, "not-tried"), None),
        _ if !is_open(step, &[]) => return None,
        (Status::Upstream, _) => (
            (Severity::Error, "patch-upstream"),
            Some("remove it from the recipe".to_owned()),
        ),
        (_, StepKind::Patch) => (
            (Severity::Error, "patch-fails"),
            Some(format!(
                "rewrite it, or try `rocm-scope rebase {}`",
                step.package
            )),
        ),
        (_, StepKind::Source | StepKind::SourceRoot) => ((Severity::Error, "source-fails"), None),
        _ => (
            (Severity::Error, "edit-fails"),
            Some("change it for the new source, or remove it".to_owned()),
        ),
    };
    let is_preexisting = step.is_preexisting && kind.0 == Severity::Error;
    let history = if is_preexisting {
        "; it does not fit the old release either"
    } else {
        ""
    };
    let message = format!(
        "{}: {}{history}",
        step.subject(str::to_owned),
        step.judgement.detail
    );
    let diagnostic = locator.diagnostic(
        kind,
        Some(&step.package),
        &place_of(step, locator),
        &message,
    );
    Some(diagnostic.with_fix(fix).preexisting_if(is_preexisting))
}

pub fn of_advice(advice: &Advice, locator: &Locator<'_>) -> Diagnostic {
    let package = &advice.package;
    let attribute = || locator.attribute(package, advice.attribute?);
    let place = advice
        .place
        .clone()
        .or_else(attribute)
        .unwrap_or_else(|| locator.pin(package));
    let message = format!("{}: {}", advice.item, advice.message);
    locator
        .diagnostic(
            (Severity::Warning, advice.code),
            Some(package),
            &place,
            &message,
        )
        .with_fix(advice.fix.clone())
        .preexisting_if(advice.is_preexisting)
}

pub fn all(report: &PreflightReport, locator: &Locator<'_>) -> Vec<Diagnostic> {
    let steps = report
        .results
        .iter()
        .filter_map(|step| of_step(step, locator));
    steps
        .chain(
            report
                .advice
                .iter()
                .map(|advice| of_advice(advice, locator)),
        )
        .chain(report.errors.iter().map(|error| error.diagnostic(locator)))
        .collect()
}
