//! A bump's changes as one commit for each source, in build order.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use similar::{DiffTag, DiffableStr, TextDiff};

use super::BumpReport;
use crate::git::commits::{PlannedCommit, titled};
use crate::model::{Scope, accepted};
use crate::port::pins::report::Moved;
use crate::port::rebase::RebaseStatus;
use crate::read::Tree;
use crate::release::{PinHome, pins, version_step};
use crate::text::{Change, Diagnostic};

/// Who has a claim to which file. A commit is known by the index of its move.
#[derive(Default)]
struct FileOwners {
    /// The first line of each pin of a file, with `None` for one that stays.
    pins: HashMap<PathBuf, BTreeMap<usize, Option<usize>>>,
    /// Recipes, and their directories.
    paths: HashMap<PathBuf, usize>,
}

impl FileOwners {
    fn new(tree: &Tree, scope: &Scope, moved: &[Moved]) -> Self {
        let names = moved.iter().zip(0..).flat_map(|(step, index)| {
            step.packages
                .iter()
                .chain([&step.name])
                .map(move |name| (name.as_str(), index))
        });
        let (indices, mut file_owners) = (HashMap::<_, usize>::from_iter(names), Self::default());
        for pin in pins::collect(tree, scope) {
            // A second source goes with the package that reads it.
            let readers = pin.also_read_by.iter().filter(|_| pin.is_second_source());
            let index = [&pin.name.as_str()]
                .into_iter()
                .chain(readers)
                .find_map(|name| indices.get(name))
                .copied();
            let mut places = match pin.home {
                PinHome::Json(stored) => Vec::from_iter(
                    ["kind", "version", "owner", "hash"]
                        .into_iter()
                        .filter_map(|key| stored.place_of(key)),
                ),
                PinHome::Inline(_) if pin.is_second_source() => continue,
                PinHome::Inline(source) => {
                    let hash = source.known_hash().and_then(|hash| hash.first_place());
                    pin.rev.places().chain(hash).cloned().collect()
                }
            };
            places.sort_by_key(|place| (place.file.path.clone(), place.range.start));
            places.dedup_by(|a, b| a.file.path == b.file.path);
            for place in places {
                file_owners
                    .pins
                    .entry(place.file.path.clone())
                    .or_default()
                    .insert(place.line(), index);
            }
            for (recipe, index) in pin
                .packages
                .iter()
                .filter_map(|package| package.file.as_deref().zip(index))
            {
                for path in recipe.ancestors().take(2).filter(|path| *path != tree.root) {
                    let first = file_owners.paths.entry(path.to_owned()).or_insert(index);
                    *first = index.min(*first);
                }
            }
        }
        file_owners
    }

    /// `line` is one of the old text, from 1.
    fn owner(&self, file: &Path, line: usize) -> Option<usize> {
        let pin = self.pins.get(file).and_then(|pins| {
            *pins
                .range(..=line)
                .next_back()
                .or(pins.first_key_value())?
                .1
        });
        pin.or_else(|| {
            file.ancestors()
                .find_map(|path| self.paths.get(path))
                .copied()
        })
    }

    /// The file after each commit that changes it. What nobody claims goes into the commit `rest`.
    fn stages(&self, change: &Change, rest: usize) -> Vec<(usize, Option<Vec<u8>>)> {
        let owner = |line| self.owner(&change.path, line).unwrap_or(rest);
        let texts =
            [&change.old, &change.new].map(|bytes| std::str::from_utf8(bytes.as_deref()?).ok());
        let [Some(old), Some(new)] = texts else {
            return vec![(owner(1), change.new.clone())];
        };
        let diff = TextDiff::from_lines(old, new);
        let [old, new] = [old, new].map(str::tokenize_lines);
        let steps = Vec::from_iter(diff.ops().iter().map(|step| {
            let owner = (step.tag() != DiffTag::Equal).then(|| owner(step.old_range().start + 1));
            (
                owner,
                old[step.old_range()].concat(),
                new[step.new_range()].concat(),
            )
        }));
        let text_after = |last| {
            let parts = steps.iter().map(|(owner, old, new)| {
                if *owner <= Some(last) {
                    new.as_str()
                } else {
                    old
                }
            });
            Some(String::from_iter(parts).into_bytes())
        };
        let owners = BTreeSet::from_iter(steps.iter().filter_map(|(owner, ..)| *owner));
        owners
            .into_iter()
            .map(|owner| (owner, text_after(owner)))
            .collect()
    }
}

/// Sentences on what was done to the packages beside moving their source.
fn edits(report: &BumpReport, is_own: &dyn Fn(&String) -> bool) -> Vec<(String, String)> {
    let followed = report.followed.iter().map(|home| {
        (
            &home.name,
            format!("The source is now {} in {}.", home.directory, home.repo),
        )
    });
    let edits_made = report.edits_made.iter().filter_map(|item| {
        Some((
            item.package.as_ref()?,
            format!("In {}, {}.", item.span.file.display(), item.message),
        ))
    });
    let patches = report
        .patches
        .iter()
        .filter_map(|patch| match (patch.status, &patch.to_fix) {
            (RebaseStatus::Upstream, None) => Some((
                &patch.package,
                format!("Dropped {}, which is upstream.", patch.item),
            )),
            (RebaseStatus::Rebased, _) => {
                Some((&patch.package, format!("Rebased {}.", patch.item)))
            }
            _ => None,
        });
    let all = followed.chain(edits_made).chain(patches);
    all.filter(|(package, _)| is_own(package))
        .map(|(package, line)| (package.clone(), line))
        .collect()
}

fn of_move(step: &Moved, report: &BumpReport) -> String {
    let is_own = |name: &String| *name == step.name || step.packages.contains(name);
    let mut lines = Vec::from_iter(edits(report, &is_own).into_iter().map(|(_, line)| line));
    let is_its = |item: &&Diagnostic| item.package.as_ref().is_some_and(is_own);
    lines.extend(
        report
            .to_fix
            .iter()
            .filter(is_its)
            .map(|item| format!("Still to fix: {}.", item.message)),
    );
    if lines.is_empty() {
        lines.push("Only the source moved.".to_owned());
    }
    let names = if step.packages.is_empty() {
        std::slice::from_ref(&step.name)
    } else {
        &step.packages
    };
    format!(
        "{}: {}\n\n{}\n",
        titled(&report.set, names),
        version_step(&step.from, &step.to),
        lines.join("\n")
    )
}

/// It also has the edits of packages whose source an earlier run has moved.
fn of_the_rest(report: &BumpReport) -> String {
    let is_moved = |name: &String| {
        report
            .update
            .moved
            .iter()
            .any(|step| step.name == *name || step.packages.contains(name))
    };
    let (packages, lines): (BTreeSet<_>, Vec<_>) =
        edits(report, &|name| !is_moved(name)).into_iter().unzip();
    if lines.is_empty() {
        return format!("{}: update what its packages share\n", report.set);
    }
    format!(
        "{}: adapt to the new source\n\n{}\n",
        titled(&report.set, &Vec::from_iter(packages)),
        lines.join("\n")
    )
}

pub fn is_of_acceptances(change: &Change) -> bool {
    change.path.ends_with(accepted::FILE_NAME)
}

/// `tree` and `scope` are those before the bump.
pub fn split(
    tree: &Tree,
    scope: &Scope,
    changes: &[Change],
    report: &BumpReport,
) -> Vec<PlannedCommit> {
    let moved = &report.update.moved;
    let (file_owners, rest) = (FileOwners::new(tree, scope, moved), moved.len());
    let mut parts = BTreeMap::<usize, Vec<Change>>::new();
    for change in changes {
        let stages = if is_of_acceptances(change) {
            vec![(rest + 1, change.new.clone())]
        } else {
            file_owners.stages(change, rest)
        };
        let mut text = change.old.clone();
        for (index, new) in stages {
            parts.entry(index).or_default().push(Change {
                path: change.path.clone(),
                old: std::mem::replace(&mut text, new.clone()),
                new,
                is_executable: change.is_executable,
            });
        }
    }
    let message = |index: usize| match moved.get(index) {
        Some(step) => of_move(step, report),
        None if index == rest => of_the_rest(report),
        None => format!("{}: accept what the bump has found\n", report.set),
    };
    parts
        .into_iter()
        .map(|(index, changes)| PlannedCommit {
            message: message(index),
            changes,
        })
        .collect()
}
