//! What `check` finds after a bump, and which of that it found before it too.

use std::path::Path;

use anyhow::Result;

use crate::commands::check::{self, Code};
use crate::port::old_pins::OldPins;
use crate::read::{Locator, Tree};
use crate::text::{Diagnostic, Severity};

/// `root` has the scope before this run.
pub fn diagnostics(
    locator: &Locator<'_>,
    allowances: &[String],
    held: &[String],
    old_pins: &OldPins,
    root: &Path,
) -> Result<Vec<Diagnostic>> {
    let held = Vec::from_iter(held.iter().filter_map(|name| locator.scope.owner_of(name)));
    let mut items = findings(locator.tree, allowances)?;
    items.retain(|item| {
        !is_off_release(item)
            || !item
                .package
                .as_ref()
                .is_some_and(|package| held.contains(&package))
    });

    let may_be_apart = |item: &Diagnostic| item.severity != Severity::Error || is_off_release(item);
    if old_pins.is_unknown() || !items.iter().any(may_be_apart) {
        return Ok(items);
    }
    // Where the old scope cannot be checked, all findings count as new.
    let old = old_pins
        .old_scope(root)
        .and_then(|copy| findings(&Tree::open(copy.root())?, &[]))
        .unwrap_or_default();
    for item in items.iter_mut().filter(|item| may_be_apart(item)) {
        if old.iter().any(|earlier| is_same(earlier, item)) {
            // A pin that was off the old release too has been building from there.
            (item.preexisting, item.severity) = (true, Severity::Warning);
        }
    }
    Ok(items)
}

pub fn findings(tree: &Tree, allowances: &[String]) -> Result<Vec<Diagnostic>> {
    let findings = check::run(tree, allowances)?.findings;
    Ok(findings
        .iter()
        .map(|finding| finding.diagnostic(&tree.root))
        .collect())
}

fn is_off_release(item: &Diagnostic) -> bool {
    item.code == Code::OffRelease.name()
}

/// The id of an `off-release` changes with the set's release.
fn is_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    a.id == b.id || (is_off_release(a) && is_off_release(b) && a.package == b.package)
}
