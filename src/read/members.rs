//! Tells a scope's packages from its aliases, helpers and per-GPU copies.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::inputs::{DerivationId, address, derivation_id};
use crate::nix::eval::{Attrs, Cause, Lazy, Machine, Unknown, Value};

#[derive(Default)]
pub struct Owners<'a> {
    /// For each derivation, the one name that stands for it.
    pub packages: FxHashMap<DerivationId, &'a str>,
    /// The members of groups that are nodes of their own in the graph.
    pub parts: FxHashMap<DerivationId, String>,
}

pub struct Member<'a> {
    pub name: &'a str,
    pub content: Content<'a>,
    /// Whether it is written as another name for something.
    is_reference: bool,
}

pub enum Content<'a> {
    Derivation(Attrs<'a>),
    /// Derivations that are built from one source and count as one package, as `llvm`'s do.
    Group {
        set: Attrs<'a>,
        derivations: Vec<(&'a str, Attrs<'a>)>,
    },
    Unknown(&'a Unknown<'a>),
}

pub fn members<'a>(machine: &Machine<'a>, scope: Attrs<'a>) -> Vec<Member<'a>> {
    // Asked before anything is forced, after which an alias looks like what it names.
    let references: Vec<bool> = scope
        .entries
        .iter()
        .map(|(_, lazy)| lazy.is_reference())
        .collect();
    let mut members = Vec::new();
    for (&(name, lazy), is_reference) in scope.entries.iter().zip(references) {
        if name != "__origin"
            && let Some(content) = classify(machine, scope, name, lazy)
        {
            members.push(Member {
                name,
                content,
                is_reference,
            });
        }
    }
    members
}

fn classify<'a>(
    machine: &Machine<'a>,
    scope: Attrs<'a>,
    name: &str,
    lazy: Lazy<'a>,
) -> Option<Content<'a>> {
    let set = match machine.force(lazy) {
        Ok(Value::Attrs(set)) => set,
        Err(unknown) if unknown.cause != Cause::Thrown => return Some(Content::Unknown(unknown)),
        _ => return None,
    };
    if derivation_id(set).is_some() {
        return Some(Content::Derivation(set));
    }
    if let Some(rest) = set.rest.filter(|_| may_be_package(set)) {
        return Some(Content::Unknown(rest));
    }
    let is_marked =
        set.known("recurseForDerivations").is_some() || recipe_file(machine, set).is_some();
    // nixpkgs' `meta` lists the jobs for Hydra, which takes long to evaluate.
    let is_helper = name == "meta" || set.known("mkDerivation").is_some();
    if !is_marked && (is_helper || !has_own_derivation(machine, scope, set)) {
        return None;
    }
    let derivations = Vec::from_iter(
        set.entries
            .iter()
            .filter_map(|&(name, lazy)| Some((name, built_derivation(machine, lazy)?))),
    );
    (!derivations.is_empty()).then_some(Content::Group { set, derivations })
}

fn built_derivation<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Option<Attrs<'a>> {
    let attrs = machine.attrs(lazy).ok()?;
    (derivation_id(attrs).is_some() && attrs.known("__fetcher").is_none()).then_some(attrs)
}

/// A copy of the scope for one GPU has only the scope's own names.
fn has_own_derivation<'a>(machine: &Machine<'a>, scope: Attrs<'a>, set: Attrs<'a>) -> bool {
    set.entries
        .iter()
        .filter(|(name, _)| scope.known(name).is_none())
        .any(|(_, lazy)| built_derivation(machine, lazy).is_some())
}

/// Whether what is unknown of a set may be what makes it a derivation.
fn may_be_package(set: Attrs<'_>) -> bool {
    const OF_OTHER_THINGS: [&str; 5] = [
        "__functor",
        "callPackage",
        "callPackageWith",
        "mkDerivation",
        "recurseForDerivations",
    ];
    set.rest.is_some_and(|rest| rest.may_hold("type"))
        && OF_OTHER_THINGS.iter().all(|name| set.known(name).is_none())
}

pub fn recipe_file<'a>(machine: &Machine<'a>, attrs: Attrs<'a>) -> Option<PathBuf> {
    let call = machine.attrs(attrs.known("override")?).ok()?;
    match machine.force(call.known("file")?) {
        Ok(Value::Path(path)) => Some(path.into()),
        _ => None,
    }
}

/// A member's claim to a derivation. The least one wins, so each field is a drawback, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'a> {
    is_reference: bool,
    is_outside_group: bool,
    differs_from_pname: bool,
    name: &'a str,
}

impl<'a> Member<'a> {
    fn claim(&self, machine: &Machine<'a>) -> Claim<'a> {
        let pname = |attrs: &Attrs<'a>| machine.str(attrs.known("pname")?).ok();
        Claim {
            is_reference: self.is_reference,
            is_outside_group: !matches!(self.content, Content::Group { .. }),
            differs_from_pname: matches!(&self.content, Content::Derivation(attrs) if pname(attrs) != Some(self.name)),
            name: self.name,
        }
    }

    fn derivation_ids(&self) -> Vec<DerivationId> {
        match &self.content {
            Content::Derivation(attrs) => Vec::from_iter(derivation_id(*attrs)),
            Content::Group { derivations, .. } => derivations
                .iter()
                .filter_map(|(_, attrs)| derivation_id(*attrs))
                .collect(),
            // One that is made from nothing is just a name of nixpkgs', which any other may share.
            Content::Unknown(unknown) if unknown.inputs.is_empty() => Vec::new(),
            Content::Unknown(unknown) => vec![address(*unknown)],
        }
    }
}

pub fn owners<'a>(machine: &Machine<'a>, members: &[Member<'a>]) -> Owners<'a> {
    let mut ranked: Vec<&Member<'a>> = members.iter().collect();
    ranked.sort_by_cached_key(|member| member.claim(machine));
    let mut owners = Owners::default();
    for member in ranked {
        for id in member.derivation_ids() {
            owners.packages.entry(id).or_insert(member.name);
        }
    }
    owners
}
