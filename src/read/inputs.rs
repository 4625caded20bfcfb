//! Finds the packages and sources that a build reads, by walking its attributes.
//!
//! Where a condition is unknown, both branches count.

use std::collections::BTreeSet;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::members::Owners;
use super::reader::Reader;
use crate::model::Vertex;
use crate::nix::eval::{Attrs, Lazy, Machine, Outcome, Piece, Unknown, Value};

/// The values that a package with a toolchain leads to.
const USUAL_WALK: usize = 800;

/// Stays the same through `//` and aliases, and changes with any override.
pub type DerivationId = usize;

pub fn derivation_id(attrs: Attrs<'_>) -> Option<DerivationId> {
    attrs.known("__inputs").map(address)
}

pub fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

pub struct Walker<'o, 'a> {
    owners: &'o Owners<'a>,
    own_name: &'o str,
    seen: FxHashSet<usize>,
    deps: BTreeSet<&'a str>,
    needs: BTreeSet<&'o str>,
    overrides: BTreeSet<&'o str>,
    pub sources: Vec<Attrs<'a>>,
}

impl<'o, 'a> Walker<'o, 'a> {
    pub fn new(owners: &'o Owners<'a>, own_name: &'o str) -> Self {
        Self {
            owners,
            own_name,
            seen: FxHashSet::with_capacity_and_hasher(USUAL_WALK, FxBuildHasher),
            deps: BTreeSet::new(),
            needs: BTreeSet::new(),
            overrides: BTreeSet::new(),
            sources: Vec::new(),
        }
    }

    pub fn deps(&self) -> Vec<String> {
        self.deps.iter().map(|name| (*name).to_owned()).collect()
    }

    pub fn node(&self, name: &str) -> Vertex {
        let others = |nodes: &BTreeSet<&str>| {
            nodes
                .iter()
                .filter(|node| **node != name)
                .map(|node| (*node).to_owned())
                .collect()
        };
        Vertex {
            name: name.to_owned(),
            needs: others(&self.needs),
            overrides: others(&self.overrides),
        }
    }

    fn node_of(&self, id: DerivationId) -> Option<&'o str> {
        let part = self.owners.parts.get(&id).map(String::as_str);
        part.or(self.owners.packages.get(&id).copied())
    }

    /// Notes the need of a package. False if `id` is none, or is this one, so that its inputs are to be walked.
    fn is_other_package(&mut self, id: DerivationId) -> bool {
        let Some(&owner) = self.owners.packages.get(&id) else {
            return false;
        };
        self.needs.extend(self.node_of(id));
        let is_other = owner != self.own_name;
        self.deps.extend(is_other.then_some(owner));
        is_other
    }

    fn note_origin(&mut self, machine: &Machine<'a>, derivation: Attrs<'a>) {
        let origin_of = |attrs: &Attrs<'a>| machine.attrs(attrs.known("__origin")?).ok();
        let origins = std::iter::successors(origin_of(&derivation), origin_of);
        let node = origins
            .filter_map(derivation_id)
            .find_map(|id| self.node_of(id));
        self.overrides.extend(node);
    }

    pub fn build_inputs(&mut self, reader: &mut Reader<'_, 'a>, derivation: Attrs<'a>) {
        self.note_origin(reader.machine, derivation);
        if let Some(inputs) = derivation.known("__inputs") {
            self.lazy(reader, inputs, true);
        }
    }

    pub fn unknown(&mut self, reader: &mut Reader<'_, 'a>, unknown: &'a Unknown<'a>) {
        let is_end = || unknown.inputs.iter().all(|input| input.leads_nowhere());
        if !self.is_other_package(address(unknown))
            && !is_end()
            && self.seen.insert(address(unknown))
        {
            unknown
                .inputs
                .iter()
                .for_each(|input| self.lazy(reader, input, false));
        }
    }

    /// `certain`: real Nix evaluates this too, so an error in it is worth a warning.
    fn lazy(&mut self, reader: &mut Reader<'_, 'a>, lazy: Lazy<'a>, certain: bool) {
        if lazy.leads_nowhere() || !self.seen.insert(address(lazy)) {
            return;
        }
        let machine = reader.machine;
        let walked = machine.nested(|| {
            self.outcome(reader, machine.force(lazy), certain);
            Ok(())
        });
        walked.unwrap_or_else(|limit| reader.note(limit));
    }

    fn outcome(&mut self, reader: &mut Reader<'_, 'a>, outcome: Outcome<'a>, certain: bool) {
        match outcome {
            Err(unknown) => {
                if certain {
                    reader.warn(unknown);
                }
                self.unknown(reader, unknown);
            }
            Ok(Value::Str(text)) => {
                for piece in text.0 {
                    if let Piece::Hole(unknown) = piece {
                        self.unknown(reader, unknown);
                    }
                }
            }
            Ok(Value::List(items)) => items
                .iter()
                .for_each(|item| self.lazy(reader, item, certain)),
            Ok(Value::Attrs(attrs)) => self.attrs(reader, attrs, certain),
            Ok(_) => {}
        }
    }

    fn attrs(&mut self, reader: &mut Reader<'_, 'a>, attrs: Attrs<'a>, certain: bool) {
        if let Some(inputs) = attrs.known("__inputs") {
            if !self.is_other_package(address(inputs)) && !self.seen.contains(&address(inputs)) {
                if attrs.known("__fetcher").is_some() {
                    self.sources.push(attrs);
                }
                self.note_origin(reader.machine, attrs);
                self.lazy(reader, inputs, certain);
            }
            return;
        }
        if let Some(rest) = attrs.rest {
            self.unknown(reader, rest);
        }
        // A whole package set that is handed on says nothing about which members are read.
        if attrs.known("callPackage").is_none() {
            attrs
                .entries
                .iter()
                .for_each(|entry| self.lazy(reader, entry.1, certain));
        }
    }
}
