//! The derivations that are still to be built, and which of them need which.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::nix_cli::store::Store;

#[derive(Default)]
pub struct Pending {
    /// For each, those of its inputs that are pending too.
    inputs: BTreeMap<String, Vec<String>>,
    users: BTreeMap<String, Vec<String>>,
}

/// `start`, and all that `next` leads to from there.
fn reached<'p>(start: &'p str, next: impl Fn(&str) -> &'p [String]) -> BTreeSet<&'p str> {
    let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
    while let Some(derivation) = open.pop() {
        open.extend(
            next(derivation)
                .iter()
                .map(String::as_str)
                .filter(|found| seen.insert(found)),
        );
    }
    seen
}

impl Pending {
    pub fn of(store: &Store, installables: &[String]) -> Result<Self> {
        let all = store.to_build(installables)?;
        let mut pending = Self::default();
        for (derivation, info) in store.infos(&Vec::from_iter(all.iter().map(String::as_str)))? {
            let inputs = Vec::from_iter(
                info.references
                    .into_iter()
                    .filter(|input| all.contains(input)),
            );
            for input in &inputs {
                pending
                    .users
                    .entry(input.clone())
                    .or_default()
                    .push(derivation.clone());
            }
            pending.inputs.insert(derivation, inputs);
        }
        Ok(pending)
    }

    pub fn count(&self) -> usize {
        self.inputs.len()
    }

    pub fn has(&self, derivation: &str) -> bool {
        self.inputs.contains_key(derivation)
    }

    /// Those that wait for nothing.
    pub fn ready(&self) -> impl Iterator<Item = &String> {
        self.inputs
            .iter()
            .filter(|(_, inputs)| inputs.is_empty())
            .map(|(derivation, _)| derivation)
    }

    /// `derivation`, and all that cannot be built without it.
    pub fn waiting_for<'p>(&'p self, derivation: &'p str) -> BTreeSet<&'p str> {
        reached(derivation, |own| {
            self.users.get(own).map_or(&[], Vec::as_slice)
        })
    }

    /// The packages that need `derivation` by way of no other package. That is itself if it is one.
    pub fn nearest_packages<'p>(
        &'p self,
        derivation: &'p str,
        is_package: impl Fn(&str) -> bool,
    ) -> Vec<&'p str> {
        let next = |own: &str| {
            self.users
                .get(own)
                .filter(|_| !is_package(own))
                .map_or(&[][..], Vec::as_slice)
        };
        reached(derivation, next)
            .into_iter()
            .filter(|found| is_package(found))
            .collect()
    }
}
