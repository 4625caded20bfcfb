//! Tables of hashes by system, of which only the entry for x86_64-linux is evaluated and renewed.

use std::ops::Range;
use std::sync::Arc;

use crate::nix::syntax::places::Places;
use crate::read::Locator;
use crate::text::{Diagnostic, Severity, SourceFile};

pub const CODE: &str = "other-system-hash";
const OWN_SYSTEM: &str = "x86_64-linux";
const SHORTEST_HASH: usize = 52;

/// Each system of each table, with the span of its value.
fn tables(file: &Arc<SourceFile>) -> Vec<Vec<(String, Range<usize>)>> {
    let places = file
        .text
        .contains(OWN_SYSTEM)
        .then(|| Places::of(file).ok())
        .flatten();
    let tables = places
        .into_iter()
        .flat_map(|places| places.sets)
        .map(|set| {
            let entries = set
                .bindings
                .into_iter()
                .map(|entry| (entry.name.replace('"', ""), entry.value));
            Vec::from_iter(entries.filter(|(name, value)| {
                (name.contains("-linux") || name.contains("-darwin"))
                    && value.len() >= SHORTEST_HASH
            }))
        });
    tables.filter(|table| !table.is_empty()).collect()
}

/// The entries that are in `new` as in `old`, beside one for our own system that has changed.
pub fn stale(
    old: &Arc<SourceFile>,
    new: &Arc<SourceFile>,
    package: Option<&str>,
    locator: &Locator<'_>,
) -> Vec<Diagnostic> {
    let mut stale = Vec::new();
    for (before, now) in tables(old).iter().zip(tables(new)) {
        let is_kept = |(system, value): &&(String, Range<usize>)| {
            before.iter().any(|(other, earlier)| {
                other == system && old.text[earlier.clone()] == new.text[value.clone()]
            })
        };
        if !now
            .iter()
            .any(|entry| entry.0.starts_with(OWN_SYSTEM) && !is_kept(&entry))
        {
            continue;
        }
        for (system, value) in now
            .iter()
            .filter(is_kept)
            .filter(|entry| !entry.0.starts_with(OWN_SYSTEM))
        {
            let message = format!("the hash for {system} is still that of the old release");
            let diagnostic = locator.diagnostic(
                (Severity::Error, CODE),
                package,
                &new.at(value.clone()),
                &message,
            );
            stale.push(
                diagnostic.with_fix(
                    "build on that system with an empty hash, and take the one that Nix reports"
                        .to_owned(),
                ),
            );
        }
    }
    stale
}
