//! Removes patches that are already upstream, from their recipes and from disk.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Checked, Status};
use crate::apply::place_inside;
use crate::scope::Tree;
use crate::scope::build::Patch;
use crate::scope::model::Scope;
use crate::scope::references::{NixFile, nix_files};
use crate::text::{Change, Edit, SourceFile, changes_from_edits};

#[derive(Default)]
pub struct Fix {
    pub changes: Vec<Change>,
    pub removed: Vec<Patch>,
    /// Each patch that must be removed by hand, with the reason.
    pub left: Vec<(String, &'static str)>,
}

pub fn remove_upstream_patches(tree: &Tree, scope: &Scope, results: &[Checked]) -> Result<Fix> {
    let files = nix_files(&tree.root)?;
    let (mut fix, mut edits, mut seen) = (Fix::default(), Vec::new(), Vec::new());
    for patch in results
        .iter()
        .filter(|checked| checked.finding.status == Status::Upstream)
        .filter_map(|checked| checked.patch.as_ref())
    {
        if seen.contains(&patch) {
            continue;
        }
        seen.push(patch);
        let verdicts = || {
            results
                .iter()
                .filter(|checked| checked.patch.as_ref() == Some(patch))
        };
        let users = scope.packages.iter().filter(|package| {
            package.alias_of.is_none()
                && package
                    .builds
                    .iter()
                    .any(|build| build.patches.contains(&Ok(patch.clone())))
        });
        // A variant that was passed over is checked through the package with the same source.
        let is_covered = |user: &crate::scope::model::Package| {
            let sources = |name: &str| {
                scope
                    .package(name)
                    .and_then(|package| package.known_source())
                    .zip(user.known_source())
            };
            verdicts().any(|checked| sources(&checked.package).is_some_and(|(a, b)| a.is_same(b)))
        };
        let is_needed = verdicts().any(|checked| checked.finding.status != Status::Upstream)
            || !users.into_iter().all(is_covered);
        match removals(tree, &files, patch) {
            _ if is_needed => fix
                .left
                .push((patch.name(), "another package may still need it")),
            Err(reason) => fix.left.push((patch.name(), reason)),
            Ok(removals) => {
                edits.extend(removals);
                fix.removed.push(patch.clone());
            }
        }
    }
    fix.changes = changes_from_edits(&merged(edits))?;
    for patch in &fix.removed {
        if let Patch::Local(path) = patch {
            fix.changes.push(Change::removal(path)?);
        }
    }
    Ok(fix)
}

/// Items on one line may claim the same space between them.
fn merged(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.location.file.path.clone(), edit.location.range.start));
    edits.dedup_by(|later, earlier| {
        let overlaps = later.location.file.path == earlier.location.file.path
            && later.location.range.start <= earlier.location.range.end;
        if overlaps {
            earlier.location.range.end = earlier.location.range.end.max(later.location.range.end);
        }
        overlaps
    });
    edits
}

fn removals(
    tree: &Tree,
    files: &BTreeMap<PathBuf, NixFile>,
    patch: &Patch,
) -> Result<Vec<Edit>, &'static str> {
    let is_ours = |path: &Path| place_inside(&tree.root, path).is_some() && !path.is_symlink();
    let mut items = Vec::new();
    for NixFile { file, places } in files.values() {
        let mut around = |span: &Range<usize>, fits: &dyn Fn(&Range<usize>) -> bool| {
            let item = places
                .list_items
                .iter()
                .rev()
                .find(|item| item.contains(&span.start))
                .filter(|item| fits(item));
            items.push(item.map(|item| (file, item.clone())));
        };
        match patch {
            Patch::Local(path) => places
                .paths
                .iter()
                .filter(|literal| literal.target == *path)
                .for_each(|literal| around(&literal.span, &|item| *item == literal.span)),
            Patch::Fetched(fetched) => {
                // The hash is the one value that each call has for itself.
                let hash = fetched
                    .hash
                    .as_ref()
                    .and_then(|hash| hash.first_place())
                    .filter(|place| place.file.path == file.path);
                hash.into_iter().for_each(|place| {
                    around(&place.range, &|item| {
                        file.text[item.clone()]
                            .trim_start_matches(['(', ' '])
                            .starts_with("fetch")
                    })
                });
            }
        }
    }
    let items: Vec<_> = items
        .into_iter()
        .collect::<Option<_>>()
        .filter(|items: &Vec<_>| !items.is_empty())
        .ok_or("it is not written as an item of a list")?;
    if !items.iter().all(|(file, _)| is_ours(&file.path))
        || matches!(patch, Patch::Local(path) if !is_ours(path))
    {
        return Err("it is outside the scope");
    }
    Ok(items
        .into_iter()
        .map(|(file, item)| Edit {
            location: file.at(with_its_lines(file, item)),
            text: String::new(),
        })
        .collect())
}

/// An item that has its lines to itself takes them along, with the comments beside it and directly above.
fn with_its_lines(file: &Arc<SourceFile>, item: Range<usize>) -> Range<usize> {
    let text = &file.text;
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let (mut start, after) = (
        line_start(item.start),
        text[item.end..].split_inclusive('\n').next().unwrap_or(""),
    );
    if !text[start..item.start].trim().is_empty()
        || !(after.trim().is_empty() || after.trim().starts_with('#'))
    {
        return item.start..item.end + usize::from(after.starts_with(' '));
    }
    while start > 0
        && text[line_start(start - 1)..start]
            .trim_start()
            .starts_with('#')
    {
        start = line_start(start - 1);
    }
    start..item.end + after.len()
}
