//! Pins that were left behind by the set's release.

use super::{Code, Finding, Subject};
use crate::release::membership::{Straggler, stragglers};

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let stragglers = stragglers(subject.tree, &subject.scope);
    stragglers
        .iter()
        .filter_map(|straggler| finding(subject, straggler))
        .collect()
}

fn finding(subject: &Subject<'_>, straggler: &Straggler<'_>) -> Option<Finding> {
    let Straggler {
        name, rev, release, ..
    } = straggler;
    let package = subject
        .scope
        .package(name)
        .or(subject.scope.package(straggler.package))?;
    Some(Finding::new(
        Code::OffRelease,
        Some(package),
        straggler
            .place
            .clone()
            .unwrap_or_else(|| subject.place_of(package, rev)),
        format!("it is on {}, but the set is on {release}", rev.text),
        format!("run `rocm-scope bump {name} --to {release}`"),
    ))
}
