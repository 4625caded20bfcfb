//! Pins that were left behind by the set's release.

use super::{Code, Finding, Subject};
use crate::release::membership::{OffReleasePin, off_release_pins};

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let off_release_pins = off_release_pins(subject.tree, &subject.scope);
    off_release_pins
        .iter()
        .filter_map(|pin| finding(subject, pin))
        .collect()
}

fn finding(subject: &Subject<'_>, pin: &OffReleasePin<'_>) -> Option<Finding> {
    let OffReleasePin {
        name, rev, release, ..
    } = pin;
    let package = subject
        .scope
        .package(name)
        .or(subject.scope.package(pin.package))?;
    Some(Finding::new(
        Code::OffRelease,
        Some(package),
        pin.place
            .clone()
            .unwrap_or_else(|| subject.place_of(package, rev)),
        format!("it is on {}, but the set is on {release}", rev.text),
        format!("run `rocm-scope bump {name} --to {release}`"),
    ))
}
