//! Removes patches that are already upstream, from their recipes and from disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::disk::place_inside;
use crate::model::build::{Build, Patch};
use crate::model::{Package, Scope};
use crate::read::Tree;
use crate::read::mentions::Mentions;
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
    let (mut edits, mut unused_files) = (Vec::new(), Vec::new());
    for patch in upstream_patches(results) {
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
        let is_needed = trials
            .iter()
            .any(|step| step.judgement.status != Status::Upstream);
        let outcome = if is_needed || untried_user(patch, scope, &tried).is_some() {
            Err("another package may still need it")
        } else if passthru_user(patch, scope).is_some() {
            Err("a build in a package's passthru may still need it")
        } else {
            removal(&tree.root, &files, patch, &tried)?
        };
        match outcome {
            Ok(removal) => {
                edits.extend(removal.edits);
                unused_files.extend(removal.file);
                fix.removed.push(patch.clone());
            }
            Err(reason) => fix.left.push(LeftPatch {
                name: patch.name(),
                reason,
            }),
        }
    }
    fix.changes = changes_from_edits(&joined_removals(edits))?;
    fix.changes.extend(unused_files);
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

/// A package in whose `passthru` a build of another source has the patch.
pub fn passthru_user<'s>(patch: &Patch, scope: &'s Scope) -> Option<&'s Package> {
    scope
        .without_aliases()
        .find(|package| package.passthru_patches.contains(patch))
}

/// A package that has the patch, and for which none of `tried` stands.
pub fn untried_user<'s>(
    patch: &Patch,
    scope: &'s Scope,
    tried: &[&Package],
) -> Option<&'s Package> {
    let has_it = |package: &&Package| {
        let mut patches = package.builds.iter().flat_map(Build::known_patches);
        patches.any(|own| own == patch)
    };
    // A variant that was skipped is checked through the package with the same source.
    let is_covered = |user: &Package| tried.iter().any(|package| package.shares_source_with(user));
    scope
        .without_aliases()
        .filter(has_it)
        .find(|user| !is_covered(user))
}

pub struct Removal {
    pub edits: Vec<Edit>,
    /// Its file, unless something else still names it.
    pub file: Option<Change>,
}

/// Takes the patch from the lists of `users`. The inner error is why that must be done by hand.
pub fn removal(
    root: &Path,
    files: &BTreeMap<PathBuf, NixFile>,
    patch: &Patch,
    users: &[&Package],
) -> Result<Result<Removal, &'static str>> {
    let Mentions { of_users, others } = Mentions::find(files, patch, users);
    if of_users.is_empty() && !others.is_empty() {
        return Ok(Err(
            "it is named in several places, and some may still need it",
        ));
    }
    let edits: Option<Vec<Edit>> = of_users
        .iter()
        .map(|mention| Some(removal_of(&mention.nix.file, mention.item.clone()?)))
        .collect();
    let Some(edits) = edits.filter(|edits| !edits.is_empty()) else {
        return Ok(Err("it is not written as an item of a list"));
    };
    let is_ours = |path: &Path| place_inside(root, path).is_some() && !path.is_symlink();
    if !edits.iter().all(|edit| is_ours(&edit.location.file.path))
        || matches!(patch, Patch::Local(path) if !is_ours(path))
    {
        return Ok(Err("it is outside the scope"));
    }
    let file = match patch {
        Patch::Local(path) if others.is_empty() => Some(Change::removal(path)?),
        _ => None,
    };
    Ok(Ok(Removal { edits, file }))
}
