//! A change between two states of the old source, merged by git into the new source.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::rewrite::prefixes;
use crate::disk::TemporaryDirectory;
use crate::git::scratch::{Scratch, Snapshot, Winner};
use crate::replay::{Application, FileEntry, Files};
use crate::upstream::Upstream;

/// git takes no file for a renamed one that is much larger than it.
const MOST_GROWTH: u64 = 4;
const ALWAYS_COMPARED_BYTES: u64 = 1 << 20;
/// Of the files around a conflict, for a person to move a change into.
const SURROUNDING_BYTES: u64 = 32 << 20;

/// The files below the directory in which a patch is applied.
#[derive(Clone, Copy)]
pub struct Subtree<'f, 't> {
    pub files: &'f Files<'t>,
    pub directory: &'f Path,
}

impl Subtree<'_, '_> {
    pub fn entry(&self, name: &Path) -> Option<FileEntry> {
        self.files.entry(&self.directory.join(name))
    }

    pub fn agrees_with(&self, other: Subtree<'_, '_>, names: &BTreeSet<PathBuf>) -> bool {
        names
            .iter()
            .all(|name| self.entry(name) == other.entry(name))
    }
}

/// One place that both upstream and the patch have changed. A side is `None` where it has no such file.
#[derive(Clone, PartialEq, Serialize)]
pub struct Conflict {
    pub file: PathBuf,
    pub old: Option<String>,
    pub upstream: Option<String>,
    pub patch: Option<String>,
}

type Entries = BTreeMap<PathBuf, FileEntry>;

/// What git needs to see of the old source, of the new one, and of the old one with the change.
pub struct ThreeStates([Entries; 3]);

fn snapshot(entries: &Entries) -> Snapshot<'_> {
    entries
        .iter()
        .map(|(name, entry)| (name.as_path(), (entry.mode, &*entry.bytes)))
        .collect()
}

/// The files that only one release has, where one of `names` may have moved.
fn rename_candidates(
    old: Subtree<'_, '_>,
    new: Subtree<'_, '_>,
    names: &BTreeSet<PathBuf>,
) -> Vec<PathBuf> {
    let is_lost = |name: &Path| {
        old.files.exists(&old.directory.join(name)) && !new.files.exists(&new.directory.join(name))
    };
    if !names.iter().flat_map(|name| name.ancestors()).any(is_lost) {
        return Vec::new();
    }
    let (before, after) = (
        old.files.sizes_below(old.directory),
        new.files.sizes_below(new.directory),
    );
    let largest = names
        .iter()
        .filter_map(|name| before.get(name))
        .max()
        .unwrap_or(&0);
    let limit = ALWAYS_COMPARED_BYTES.max(largest * MOST_GROWTH);
    let only_in = |one: &BTreeMap<PathBuf, u64>, other: &BTreeMap<PathBuf, u64>| {
        let own = one
            .iter()
            .filter(|(name, size)| **size <= limit && !other.contains_key(*name));
        Vec::from_iter(own.map(|(name, _)| name.clone()))
    };
    // git takes a directory for renamed unless it sees a file that has stayed there.
    let stayed_in = |directory: &Path| {
        let kept = before
            .iter()
            .filter(|(name, _)| name.starts_with(directory) && after.contains_key(*name));
        kept.min_by_key(|(_, size)| **size)
            .map(|(name, _)| name.clone())
    };
    let witnesses = names
        .iter()
        .filter_map(|name| stayed_in(name.parent()?))
        .collect();
    [
        only_in(&before, &after),
        only_in(&after, &before),
        witnesses,
    ]
    .concat()
}

impl ThreeStates {
    /// `old` and `changed` differ in `names` alone.
    pub fn new(
        old: Subtree<'_, '_>,
        new: Subtree<'_, '_>,
        changed: Subtree<'_, '_>,
        names: &BTreeSet<PathBuf>,
    ) -> Self {
        let candidates = rename_candidates(old, new, names);
        Self([old, new, changed].map(|side| {
            let all = names.iter().chain(&candidates);
            all.filter_map(|name| Some((name.clone(), side.entry(name)?)))
                .collect()
        }))
    }

    /// Adds the files of `new` that are nearest to `names`.
    pub fn surround(&mut self, new: Subtree<'_, '_>, names: &BTreeSet<PathBuf>) {
        let shared_directories =
            |a: &Path, b: &Path| a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let mut others = Vec::from_iter(new.files.sizes_below(new.directory));
        others.retain(|(name, _)| !self.0.iter().any(|state| state.contains_key(name)));
        others.sort_by_cached_key(|(other, size)| {
            (
                Reverse(
                    names
                        .iter()
                        .map(|name| shared_directories(name, other))
                        .max(),
                ),
                *size,
            )
        });
        let mut room = SURROUNDING_BYTES;
        for (name, size) in others {
            if let Some(entry) = (size <= room).then(|| new.entry(&name)).flatten() {
                room -= size;
                for state in &mut self.0 {
                    state.insert(name.clone(), entry.clone());
                }
            }
        }
    }

    /// Returns what is in conflict.
    pub fn merge_in(&self, scratch: &Scratch<'_>, winner: Winner) -> Result<Vec<Conflict>> {
        let [old, new, changed] = self.0.each_ref().map(snapshot);
        let mut conflicts = Vec::new();
        for file in scratch.merge(&old, &new, &changed, winner)? {
            let marked = marked_clashes(scratch, &file);
            if marked.is_empty() {
                let [old, upstream, patch] = scratch
                    .sides_of(&file)?
                    .map(|has_it| has_it.then(String::new));
                conflicts.push(Conflict {
                    file,
                    old,
                    upstream,
                    patch,
                });
            }
            conflicts.extend(marked);
        }
        Ok(conflicts)
    }
}

/// Those between git's marks in the file.
pub fn marked_clashes(scratch: &Scratch<'_>, file: &Path) -> Vec<Conflict> {
    let bytes = std::fs::read(scratch.directory.join(file)).unwrap_or_default();
    let (mut conflicts, mut sides) = (Vec::new(), Vec::<String>::new());
    for line in String::from_utf8_lossy(&bytes).lines() {
        let is_mark = |sign: char| {
            line.split(' ')
                .next()
                .is_some_and(|mark| mark.len() >= 7 && mark.chars().all(|letter| letter == sign))
        };
        match sides.as_mut_slice() {
            [] if is_mark('<') => sides.push(String::new()),
            [_] if is_mark('|') => sides.push(String::new()),
            [_, _] if is_mark('=') => sides.push(String::new()),
            [_, _, _] if is_mark('>') => {
                let (patch, old, upstream) = (sides.pop(), sides.pop(), sides.pop());
                conflicts.push(Conflict {
                    file: file.to_owned(),
                    old,
                    upstream,
                    patch,
                });
            }
            [.., side] => side.extend([line, "\n"]),
            [] => {}
        }
    }
    conflicts
}

/// `new` with the files that the merge has changed, and their names.
pub fn merged<'t>(
    scratch: &Scratch<'_>,
    new: Subtree<'_, 't>,
) -> Result<(Files<'t>, BTreeSet<PathBuf>)> {
    let (mut files, names) = (new.files.clone(), BTreeSet::from_iter(scratch.changed()?));
    for name in &names {
        match FileEntry::read(&scratch.directory.join(name)) {
            Some(entry) => files.put(&new.directory.join(name), entry),
            None => files.remove(&new.directory.join(name)),
        }
    }
    Ok((files, names))
}

/// The second of `sides` with the change from the first to the third. `None` if they conflict.
pub fn merge_cleanly<'t>(
    upstream: &Upstream<'_>,
    [base, onto, changed]: [Subtree<'_, 't>; 3],
    names: &BTreeSet<PathBuf>,
    winner: Winner,
) -> Result<Option<Files<'t>>> {
    let directory = TemporaryDirectory::new()?;
    let scratch = upstream.scratch(directory.path());
    let conflicts = ThreeStates::new(base, onto, changed, names).merge_in(&scratch, winner)?;
    conflicts
        .is_empty()
        .then(|| Ok(merged(&scratch, onto)?.0))
        .transpose()
}

/// Git's diff, with names and renames as `like` has them.
pub fn diff_between(
    upstream: &Upstream<'_>,
    [before, after]: [Subtree<'_, '_>; 2],
    names: &BTreeSet<PathBuf>,
    like: &Application,
) -> Result<Vec<u8>> {
    let directory = TemporaryDirectory::new()?;
    let scratch = upstream.scratch(directory.path());
    ThreeStates::new(before, before, after, names).merge_in(&scratch, Winner::Neither)?;
    scratch.diff(
        &prefixes(like),
        like.diffs.iter().any(|diff| diff.is_rename),
    )
}
