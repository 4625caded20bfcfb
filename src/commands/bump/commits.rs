//! A bump's changes as one commit for each source, in build order.

use std::path::Path;

use similar::{DiffTag, TextDiff};

use super::BumpReport;
use crate::commands::rebase::RebaseStatus;
use crate::commands::update::report::Moved;
use crate::model::Scope;
use crate::read::Tree;
use crate::release::{PinHome, pins, version_of};
use crate::text::{Change, Location};
use crate::upstream::commits::{PlannedCommit, titled};

/// Who has a claim to which file. A commit is known by the index of its move.
struct Claims<'c> {
    root: &'c Path,
    /// The first place of each pin that moves, or `None` for one that stays.
    pins: Vec<(Location, Option<usize>)>,
    recipes: Vec<(&'c Path, usize)>,
}

impl<'c> Claims<'c> {
    fn new(tree: &'c Tree, scope: &'c Scope, moved: &[Moved]) -> Self {
        let mut claims = Self {
            root: &tree.root,
            pins: Vec::new(),
            recipes: Vec::new(),
        };
        for pin in pins::collect(tree, scope) {
            let index = moved.iter().position(|step| step.name == pin.name);
            let mut places = match pin.home {
                PinHome::Json(stored) => Vec::from_iter(
                    ["kind", "version", "owner", "hash"]
                        .into_iter()
                        .filter_map(|key| stored.place_of(key)),
                ),
                // A second source goes with the recipe that it is written in.
                PinHome::Inline(_) if pin.is_second_source() => continue,
                PinHome::Inline(source) => pin
                    .rev
                    .places()
                    .chain(source.known_hash().and_then(|hash| hash.first_place()))
                    .cloned()
                    .collect(),
            };
            places.sort_by_key(|place| (place.file.path.clone(), place.range.start));
            places.dedup_by(|a, b| a.file.path == b.file.path);
            claims
                .pins
                .extend(places.into_iter().map(|place| (place, index)));
            claims.recipes.extend(
                pin.packages
                    .iter()
                    .filter_map(|package| package.file.as_deref().zip(index)),
            );
        }
        claims.pins.sort_by_key(|(place, _)| place.range.start);
        claims
    }

    /// `line` is one of the old text, from 1.
    fn owner(&self, file: &Path, line: usize) -> Option<usize> {
        let here = Vec::from_iter(
            self.pins
                .iter()
                .filter(|(place, _)| place.file.path == file),
        );
        let pin = here
            .iter()
            .rfind(|(place, _)| place.line() <= line)
            .or(here.first());
        let is_around = |recipe: &Path| {
            recipe
                .parent()
                .is_some_and(|folder| folder != self.root && file.starts_with(folder))
        };
        let recipe = self
            .recipes
            .iter()
            .filter(|(recipe, _)| *recipe == file || is_around(recipe))
            .min_by_key(|(recipe, index)| (*recipe != file, *index));
        pin.and_then(|(_, index)| *index)
            .or(recipe.map(|(_, index)| *index))
    }

    /// The file with the parts of `change` that belong to the commits up to `last`. What nobody claims is not among them.
    fn text_after(&self, change: &Change, last: usize) -> Option<Vec<u8>> {
        let is_due = |line| {
            self.owner(&change.path, line)
                .is_some_and(|index| index <= last)
        };
        let texts =
            [&change.old, &change.new].map(|bytes| std::str::from_utf8(bytes.as_deref()?).ok());
        let [Some(old), Some(new)] = texts else {
            return if is_due(1) {
                change.new.clone()
            } else {
                change.old.clone()
            };
        };
        let diff = TextDiff::from_lines(old, new);
        let [old, new] =
            [old, new].map(|text| Vec::from_iter(similar::DiffableStr::tokenize_lines(text)));
        let part = |step: &similar::DiffOp| match step.tag() {
            DiffTag::Equal => old[step.old_range()].concat(),
            _ if is_due(step.old_range().start + 1) => new[step.new_range()].concat(),
            _ => old[step.old_range()].concat(),
        };
        Some(String::from_iter(diff.ops().iter().map(part)).into())
    }
}

fn message(set: &str, step: &Moved, report: &BumpReport) -> String {
    let is_own = |name: &String| *name == step.name || step.packages.contains(name);
    let mut lines = Vec::from_iter(
        report
            .followed
            .iter()
            .filter(|home| is_own(&home.name))
            .map(|home| format!("The source is now {} in {}.", home.folder, home.repo)),
    );
    lines.extend(
        report
            .mended
            .iter()
            .filter(|chore| chore.package.as_ref().is_some_and(is_own))
            .map(|chore| format!("In {}, {}.", chore.file.display(), chore.message)),
    );
    for patch in report.patches.iter().filter(|patch| is_own(&patch.package)) {
        lines.extend(match (patch.status, &patch.by_hand) {
            (RebaseStatus::Unchanged, _) => None,
            (RebaseStatus::Upstream, None) => {
                Some(format!("Dropped {}, which is upstream.", patch.item))
            }
            (RebaseStatus::Rebased, _) => Some(format!("Rebased {}.", patch.item)),
            (RebaseStatus::Upstream | RebaseStatus::Conflict, _) => Some(format!(
                "{} no longer applies, and is left as it was.",
                patch.item
            )),
        });
    }
    let body = if lines.is_empty() {
        "Only the source moved.".to_owned()
    } else {
        lines.join("\n")
    };
    let names = if step.packages.is_empty() {
        std::slice::from_ref(&step.name)
    } else {
        &step.packages
    };
    format!(
        "{}: {} -> {}\n\n{body}\n",
        titled(set, names),
        version_of(&step.from),
        version_of(&step.to)
    )
}

/// `tree` and `scope` are those before the bump.
pub fn split(
    tree: &Tree,
    scope: &Scope,
    changes: &[Change],
    report: &BumpReport,
) -> Vec<PlannedCommit> {
    let (claims, mut commits) = (Claims::new(tree, scope, &report.update.moved), Vec::new());
    let mut texts = Vec::from_iter(changes.iter().map(|change| change.old.clone()));
    let mut commit = |message: String, text_after: &dyn Fn(&Change) -> Option<Vec<u8>>| {
        let mut parts = Vec::new();
        for (change, text) in changes.iter().zip(&mut texts) {
            let new = text_after(change);
            if new != *text {
                parts.push(Change {
                    old: std::mem::replace(text, new.clone()),
                    new,
                    ..change.clone()
                });
            }
        }
        commits.extend((!parts.is_empty()).then_some(PlannedCommit {
            message,
            changes: parts,
        }));
    };
    for (index, step) in report.update.moved.iter().enumerate() {
        commit(message(&report.set, step, report), &|change| {
            claims.text_after(change, index)
        });
    }
    commit(
        format!("{}: update what its packages share\n", report.set),
        &|change| change.new.clone(),
    );
    commits
}
