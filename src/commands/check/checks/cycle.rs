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
    let (package, _) = subject.scope.node(cycle[0])?;
    let (next, _) = subject.scope.node(cycle[1])?;
    Some(Finding::new(
        Code::Cycle,
        Some(package),
        subject.place_of_argument(package, &next.name),
        format!("these packages need each other: {}", cycle.join(" -> ")),
        "drop one dependency, or take only that package's `src`",
    ))
}
