//! Removes patches that are already upstream, from their recipes and from disk.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::disk::place_inside;
use crate::model::build::Patch;
use crate::model::{Package, Scope};
use crate::read::Tree;
use crate::read::references::{NixFile, nix_files};
use crate::replay::{CheckedStep, Status};
use crate::text::{Change, Edit, changes_from_edits, joined_removals, removal_of};

#[derive(Default)]
pub struct Fix {
    pub changes: Vec<Change>,
    pub removed: Vec<Patch>,
    pub left: Vec<LeftPatch>,
}

/// One that is upstream, and must be removed by hand.
pub struct LeftPatch {
    pub name: String,
    pub reason: &'static str,
}

pub fn remove_upstream_patches(tree: &Tree, scope: &Scope, results: &[CheckedStep]) -> Result<Fix> {
    let files = nix_files(&tree.root)?;
    let mut fix = Fix::default();
    let mut edits = Vec::new();
    for patch in upstream_patches(results) {
        let outcome = if may_be_needed(patch, scope, results) {
            Err("another package may still need it")
        } else {
            removals(&tree.root, &files, patch)
        };
        match outcome {
            Ok(removals) => {
                edits.extend(removals);
                fix.removed.push(patch.clone());
            }
            Err(reason) => fix.left.push(LeftPatch {
                name: patch.name(),
                reason,
            }),
        }
    }
    fix.changes = changes_from_edits(&joined_removals(edits))?;
    for patch in &fix.removed {
        if let Patch::Local(path) = patch {
            fix.changes.push(Change::removal(path)?);
        }
    }
    Ok(fix)
}

fn upstream_patches(results: &[CheckedStep]) -> Vec<&Patch> {
    let mut patches = Vec::new();
    for step in results
        .iter()
        .filter(|step| step.judgement.status == Status::Upstream)
    {
        patches.extend(step.patch.as_ref().filter(|patch| !patches.contains(patch)));
    }
    patches
}

/// Unless it was found upstream for every package that has it.
fn may_be_needed(patch: &Patch, scope: &Scope, results: &[CheckedStep]) -> bool {
    let trials = Vec::from_iter(
        results
            .iter()
            .filter(|step| step.patch.as_ref() == Some(patch)),
    );
    let tried = Vec::from_iter(
        trials
            .iter()
            .filter_map(|step| scope.package(&step.package)),
    );
    trials
        .iter()
        .any(|step| step.judgement.status != Status::Upstream)
        || untried_user(patch, scope, &tried).is_some()
}

/// A package that has the patch, and for which none of `tried` stands.
pub fn untried_user<'s>(
    patch: &Patch,
    scope: &'s Scope,
    tried: &[&Package],
) -> Option<&'s Package> {
    let has_it = |package: &&Package| {
        let mut patches = package
            .builds
            .iter()
            .flat_map(|build| build.patches.iter().flatten().chain(&build.named_files));
        patches.any(|own| own == patch)
    };
    // A variant that was passed over is checked through the package with the same source.
    let is_covered = |user: &Package| tried.iter().any(|package| package.shares_source_with(user));
    scope
        .without_aliases()
        .filter(has_it)
        .find(|user| !is_covered(user))
}

pub fn removals(
    root: &Path,
    files: &BTreeMap<PathBuf, NixFile>,
    patch: &Patch,
) -> Result<Vec<Edit>, &'static str> {
    const NO_ITEM: &str = "it is not written as an item of a list";
    let mut edits = Vec::new();
    for nix in files.values() {
        for item in list_items(nix, patch) {
            edits.push(removal_of(&nix.file, item.ok_or(NO_ITEM)?));
        }
    }
    if edits.is_empty() {
        return Err(NO_ITEM);
    }
    let is_ours = |path: &Path| place_inside(root, path).is_some() && !path.is_symlink();
    if !edits.iter().all(|edit| is_ours(&edit.location.file.path))
        || matches!(patch, Patch::Local(path) if !is_ours(path))
    {
        return Err("it is outside the scope");
    }
    Ok(edits)
}

/// For each place that names the patch, its span if that is a whole item of a list.
pub fn list_items(nix: &NixFile, patch: &Patch) -> Vec<Option<Range<usize>>> {
    let item_around = |offset: usize| {
        nix.places
            .list_items
            .iter()
            .rfind(|item| item.contains(&offset))
            .cloned()
    };
    match patch {
        Patch::Local(path) => {
            let literals = nix
                .places
                .paths
                .iter()
                .filter(|literal| literal.target == *path);
            literals
                .map(|literal| item_around(literal.span.start).filter(|item| *item == literal.span))
                .collect()
        }
        Patch::Remote(remote) => {
            // The hash is the one value that each call has for itself.
            let hash = remote.hash.as_ref().and_then(|hash| hash.first_place());
            let is_call = |item: &Range<usize>| {
                nix.file.text[item.clone()]
                    .trim_start_matches(['(', ' '])
                    .starts_with("fetch")
            };
            let here = hash.filter(|place| place.file.path == nix.file.path);
            Vec::from_iter(here.map(|place| item_around(place.range.start).filter(is_call)))
        }
    }
}
