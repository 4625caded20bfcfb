//! Packages that need each other.

use super::{Code, Finding, Subject};
use crate::model::graph::Graph;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let cycles = Graph::of(&subject.scope).cycles();
    cycles
        .iter()
        .filter_map(|cycle| finding(subject, cycle))
        .collect()
}

fn finding(subject: &Subject<'_>, cycle: &[&str]) -> Option<Finding> {
    let package = subject.scope.package(cycle[0])?;
    Some(Finding::new(
        Code::Cycle,
        Some(package),
        subject.place_of_argument(package, cycle[1]),
        format!("these packages need each other: {}", cycle.join(" -> ")),
        "drop one dependency, or take only that package's `src`",
    ))
}
