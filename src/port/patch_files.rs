//! The patches of a scope: which they are, and their bytes.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::failed_fetch::FailedFetch;
use super::jobs::Comparison;
use crate::model::build::{Build, Patch};
use crate::model::{Known, Scope};
use crate::nix_cli::nix::Nix;
use crate::read::Tree;
use crate::replay::{Judgement, Status};
use crate::text::Fault;
use crate::upstream::Upstream;

/// The scope, in which Nix has listed the patches that our own evaluator does not know.
pub fn read_scope(tree: &Tree, upstream: &Upstream<'_>, comparison: &Comparison) -> Result<Scope> {
    Ok(with_nixpkgs_patches(
        tree.read_sound_builds()?,
        tree,
        upstream,
        comparison,
    ))
}

pub fn with_nixpkgs_patches(
    mut scope: Scope,
    tree: &Tree,
    upstream: &Upstream<'_>,
    comparison: &Comparison,
) -> Scope {
    let owners = HashSet::<String>::from_iter(
        comparison
            .names
            .iter()
            .filter_map(|name| scope.owner_of(name).cloned()),
    );
    let mut incomplete: Vec<(&str, &mut Build)> = Vec::new();
    for package in &mut scope.packages {
        if package.alias_of.is_none()
            && (comparison.names.is_empty() || owners.contains(&package.name))
        {
            let builds = package
                .builds
                .iter_mut()
                .filter(|build| build.patches.iter().any(Result::is_err));
            incomplete.extend(builds.map(|build| (package.name.as_str(), build)));
        }
    }
    if incomplete.is_empty() {
        return scope;
    }
    let paths = Vec::from_iter(
        incomplete
            .iter()
            .map(|(name, build)| [*name].into_iter().chain(build.member.as_deref()).collect()),
    );
    let lists = Nix::find(&tree.root, comparison.nixpkgs.as_ref()).and_then(|nix| {
        let _task = upstream.progress.start("listing nixpkgs' patches with Nix");
        nix.patches_of(&paths, &upstream.store_copies_directory())
    });
    for (index, (_, build)) in incomplete.into_iter().enumerate() {
        let list = lists
            .as_ref()
            .map_err(|error| anyhow!("{error:#}"))
            .and_then(|lists| lists.get(index).ok_or(anyhow!("Nix lists none")));
        build.patches = completed(&build.patches, list);
    }
    scope
}

/// A patch that was known stays as it is, with the places where it is written.
fn completed(
    known: &[Known<Patch>],
    listed: Result<&Vec<Result<Patch, String>>>,
) -> Vec<Known<Patch>> {
    let with = |fault: &Fault, message: String| Fault {
        message,
        ..fault.clone()
    };
    let (listed, gap) = match (listed, known.iter().find_map(|patch| patch.as_ref().err())) {
        (Ok(listed), Some(gap)) => (listed, gap),
        (Err(error), _) => {
            return known
                .iter()
                .map(|patch| {
                    patch
                        .clone()
                        .map_err(|fault| with(&fault, format!("{}, and {error}", fault.message)))
                })
                .collect();
        }
        (_, None) => return known.to_vec(),
    };
    let is_same = |a: &Patch, b: &Patch| match (a, b) {
        (Patch::Remote(a), Patch::Remote(b)) => {
            (&a.url.text, &a.includes, &a.excludes) == (&b.url.text, &b.includes, &b.excludes)
        }
        _ => a == b,
    };
    let patch = |listed: &Result<Patch, String>| match listed {
        Ok(patch) => Ok(known
            .iter()
            .flatten()
            .find(|own| is_same(own, patch))
            .unwrap_or(patch)
            .clone()),
        Err(reason) => Err(with(gap, reason.clone())),
    };
    listed.iter().map(patch).collect()
}

/// Each download is tried once.
pub struct PatchFiles<'u> {
    upstream: &'u Upstream<'u>,
    downloads: Mutex<HashMap<String, Result<Vec<u8>, FailedFetch>>>,
}

impl<'u> PatchFiles<'u> {
    pub fn new(upstream: &'u Upstream<'u>) -> Self {
        Self {
            upstream,
            downloads: Mutex::default(),
        }
    }

    pub fn bytes(&self, patch: &Patch) -> Result<Vec<u8>, Judgement> {
        match patch {
            Patch::Local(path) => std::fs::read(path).map_err(|error| {
                Judgement::new(
                    Status::Fails,
                    format!("cannot read {}: {error}", path.display()),
                )
            }),
            Patch::Remote(remote) => {
                let (url, hash) = (
                    &remote.url.text,
                    remote.hash.as_ref().map_or("", |hash| &hash.text),
                );
                let download = || {
                    self.upstream
                        .small_file(url, hash)
                        .map_err(|error| FailedFetch::of_patch(patch, format!("{error:#}")))
                };
                let mut downloads = self
                    .downloads
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner);
                let bytes = downloads
                    .entry(url.clone())
                    .or_insert_with(download)
                    .clone();
                bytes.map_err(|_| Judgement::new(Status::Unchecked, "it could not be fetched"))
            }
        }
    }

    /// Why downloads failed.
    pub fn into_errors(self) -> Vec<FailedFetch> {
        let downloads = self
            .downloads
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let mut errors = Vec::from_iter(downloads.into_values().filter_map(Result::err));
        errors.sort_by(|a, b| a.message.cmp(&b.message));
        errors
    }
}
