//! Carries one build's patches, in their order, from the old source to the new one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::commits::{Spot, spots};
use super::mails;
use super::merge::{Conflict, Subtree, ThreeStates, merge_cleanly, merged};
use super::work_trees::{PatchUse, Resolution, WorkTrees};
use crate::disk::TemporaryDirectory;
use crate::git::scratch::{Scratch, Winner};
use crate::model::Package;
use crate::model::build::{Build, HOLE, Patch};
use crate::replay::{Application, Files, Status, diff};
use crate::upstream::Upstream;

/// The lines that a diff shows around a change.
const CONTEXT: usize = 3;

#[derive(Clone, PartialEq)]
pub enum PatchOutcome {
    Unchanged,
    Upstream,
    Rebased(Vec<u8>),
    Conflict,
}

#[derive(Clone)]
pub struct Carried {
    pub outcome: PatchOutcome,
    pub detail: String,
    pub conflicts: Vec<Conflict>,
    /// What upstream has changed around it.
    pub spots: Vec<Spot>,
    pub work_tree: Option<PathBuf>,
}

impl Carried {
    pub fn new(outcome: PatchOutcome, detail: impl Into<String>) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            conflicts: Vec::new(),
            spots: Vec::new(),
            work_tree: None,
        }
    }
}

/// A source just before a patch, and the patch as it is applied there.
pub struct Release<'f, 't> {
    pub files: &'f mut Files<'t>,
    pub application: Application,
}

impl<'t> Release<'_, 't> {
    pub fn subtree(&self) -> Subtree<'_, 't> {
        self.subtree_of(self.files)
    }

    pub fn subtree_of<'f>(&'f self, files: &'f Files<'t>) -> Subtree<'f, 't> {
        Subtree {
            files,
            directory: &self.application.directory,
        }
    }

    fn patched(&self) -> Option<Files<'t>> {
        self.application
            .onto(self.files, self.application.flags.fuzz)
    }

    fn fits_one_place_exactly(&self) -> bool {
        self.application.onto(self.files, 0).is_some()
            && self.application.fits_one_place(self.files)
    }
}

/// The release that a patch is against.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    /// It is as it was before the pin moved.
    Old,
    /// It was written since.
    Pin,
}

pub struct StackedPatch<'p> {
    pub patch: &'p Patch,
    pub bytes: Vec<u8>,
    pub base: Base,
    /// The rest of its stack, at the new release.
    pub later: Vec<Application>,
}

/// What a patch is to make of the new source.
pub struct Wanted<'t> {
    pub files: Files<'t>,
    /// Those that differ, and those that the patch has now.
    pub names: BTreeSet<PathBuf>,
    is_nothing: bool,
}

impl<'t> Wanted<'t> {
    fn in_merge(scratch: &Scratch<'_>, new: &Release<'_, 't>) -> Result<Self> {
        let (files, mut names) = merged(scratch, new.subtree())?;
        let is_nothing = names.is_empty();
        names.extend(new.application.names());
        Ok(Self {
            files,
            names,
            is_nothing,
        })
    }

    fn comes_of(&self, application: &Application, new: &Release<'_, 't>, fuzz: usize) -> bool {
        application.onto(new.files, fuzz).is_some_and(|patched| {
            let names = self.names.union(&application.names()).cloned().collect();
            new.subtree_of(&patched)
                .agrees_with(new.subtree_of(&self.files), &names)
        })
    }
}

pub struct PatchStack<'r, 't> {
    pub upstream: &'r Upstream<'r>,
    pub work_trees: &'r WorkTrees,
    pub package: &'r Package,
    pub build: &'r Build,
    /// The pin's tag or commit.
    pub release: &'r str,
    /// The new source as upstream has it.
    pub released: Files<'t>,
    /// The patches in conflict, which neither source has got.
    pub skipped: Vec<(String, Application)>,
}

impl<'t> PatchStack<'_, 't> {
    /// Both sources get the patch, unless it is in conflict.
    pub fn carry(
        &mut self,
        patch: &StackedPatch<'_>,
        mut old: Option<Release<'_, 't>>,
        mut new: Release<'_, 't>,
    ) -> Result<Carried> {
        let (names, unpatched) = (new.application.names(), new.files.clone());
        let blocker = self.blocker(old.as_ref(), &names);
        // This also holds where there is no history to ask.
        let names_pins_files = old.as_ref().is_some_and(|old| {
            new.application
                .is_made_against(new.files, old.files, &old.application.directory)
        });
        // One that does not apply to the pin was not written for it, whenever that was.
        let is_for_pin = names_pins_files || (patch.base == Base::Pin && new.patched().is_some());
        let old_patched = old
            .as_ref()
            .filter(|_| blocker.is_none() && !is_for_pin)
            .and_then(Release::patched);
        let resolution = self
            .work_trees
            .resolved(self.upstream, &self.use_of(patch))?;
        let mut carried = match (&resolution, &old, &old_patched) {
            (Some(resolution), _, _) => self.take(patch, resolution, old.as_ref(), &mut new)?,
            (None, Some(old), Some(old_patched)) => {
                self.merge(patch, old, old_patched, &mut new)?
            }
            _ => at_new_alone(
                patch,
                &mut new,
                old.is_some(),
                old.is_some() && !names_pins_files && patch.base == Base::Old,
                blocker.filter(|_| !names_pins_files),
            ),
        };
        if let (Some(old), Some(old_patched)) = (&old, &old_patched)
            && carried.outcome != PatchOutcome::Unchanged
        {
            let is_named = |name: &&PathBuf| {
                carried.conflicts.is_empty()
                    || carried
                        .conflicts
                        .iter()
                        .any(|conflict| conflict.file == **name || !names.contains(&conflict.file))
            };
            let margin = if matches!(carried.outcome, PatchOutcome::Rebased(_)) {
                CONTEXT
            } else {
                0
            };
            let sides = [
                old.subtree(),
                old.subtree_of(old_patched),
                new.subtree_of(&self.released),
            ];
            carried.spots = names
                .iter()
                .filter(is_named)
                .flat_map(|name| spots(sides, name, margin))
                .collect();
        }
        match (&mut old, old_patched) {
            (old, _) if carried.outcome == PatchOutcome::Conflict => {
                let application = old
                    .as_ref()
                    .map_or(&new.application, |old| &old.application);
                self.skipped.push((patch.patch.name(), application.clone()));
            }
            _ if patch.base == Base::Pin => {}
            (Some(old), Some(old_patched)) => *old.files = old_patched,
            (Some(old), None) => {
                self.carry_back(new.subtree_of(&unpatched), new.subtree(), old, &names)?
            }
            (None, _) => {}
        }
        Ok(carried)
    }

    fn use_of<'p>(&'p self, patch: &'p StackedPatch<'_>) -> PatchUse<'p> {
        PatchUse {
            package: self.package,
            build: self.build,
            patch: patch.patch,
            bytes: &patch.bytes,
            release: self.release,
        }
    }

    /// A skipped patch without which this one does something else.
    fn blocker(&self, old: Option<&Release<'_, 't>>, names: &BTreeSet<PathBuf>) -> Option<String> {
        let (blocker, _) = self
            .skipped
            .iter()
            .rfind(|(_, skipped)| !skipped.names().is_disjoint(names))?;
        let with_skipped = |files: Files<'t>| {
            self.skipped.iter().try_fold(files, |files, (_, skipped)| {
                skipped.onto(&files, skipped.flags.fuzz)
            })
        };
        let commutes = |old: &Release<'_, 't>| {
            let in_order = old.application.onto(
                &with_skipped(old.files.clone())?,
                old.application.flags.fuzz,
            )?;
            let swapped = with_skipped(old.patched()?)?;
            Some(
                old.subtree_of(&in_order)
                    .agrees_with(old.subtree_of(&swapped), names),
            )
        };
        (old.and_then(commutes) != Some(true)).then(|| blocker.clone())
    }

    fn merge(
        &self,
        patch: &StackedPatch<'_>,
        old: &Release<'_, 't>,
        old_patched: &Files<'t>,
        new: &mut Release<'_, 't>,
    ) -> Result<Carried> {
        let names = new.application.names();
        let is_untouched = |name: &PathBuf| {
            let has_directory = |side: Subtree<'_, '_>| {
                side.files
                    .exists(&side.directory.join(name.parent().unwrap_or(Path::new(""))))
            };
            old.subtree().entry(name) == new.subtree().entry(name)
                && has_directory(old.subtree()) == has_directory(new.subtree())
        };
        if let Some(patched) = names
            .iter()
            .all(is_untouched)
            .then(|| new.patched())
            .flatten()
        {
            *new.files = patched;
            return Ok(Carried::new(PatchOutcome::Unchanged, ""));
        }
        let mut states = ThreeStates::new(
            old.subtree(),
            new.subtree(),
            old.subtree_of(old_patched),
            &names,
        );
        let directory = TemporaryDirectory::new()?;
        let scratch = self.upstream.scratch(directory.path());
        let conflicts = states.merge_in(&scratch, Winner::Neither)?;
        if conflicts.is_empty() {
            let wanted = Wanted::in_merge(&scratch, new)?;
            // A download is worth keeping as one while it does the right thing.
            let is_download = matches!(patch.patch, Patch::Remote(_));
            let fuzz = if is_download {
                new.application.flags.fuzz
            } else {
                0
            };
            if !wanted.is_nothing && wanted.comes_of(&new.application, new, fuzz) {
                *new.files = wanted.files;
                return Ok(Carried::new(PatchOutcome::Unchanged, ""));
            }
            return self.written_anew(patch, wanted, Some(old), new, "");
        }
        // git sees a conflict in code that has only moved, and in a stack that is upstream.
        let has_only_moved = new.fits_one_place_exactly() && old.fits_one_place_exactly();
        let mut trial = new.files.clone();
        let status = new
            .application
            .try_on(&mut trial, || patch.later.clone())
            .status;
        if has_only_moved || status == Status::Upstream {
            *new.files = trial;
            return Ok(Carried::new(
                if has_only_moved {
                    PatchOutcome::Unchanged
                } else {
                    PatchOutcome::Upstream
                },
                "",
            ));
        }
        let work_tree = self
            .work_trees
            .leave(self.upstream, &self.use_of(patch), |scratch| {
                states.surround(new.subtree(), &names);
                states.merge_in(scratch, Winner::Neither).map(drop)
            })?;
        Ok(Carried {
            conflicts,
            work_tree,
            ..Carried::new(
                PatchOutcome::Conflict,
                "upstream has changed what the patch changes",
            )
        })
    }

    fn take(
        &self,
        patch: &StackedPatch<'_>,
        resolution: &Resolution<'_>,
        old: Option<&Release<'_, 't>>,
        new: &mut Release<'_, 't>,
    ) -> Result<Carried> {
        let wanted = Wanted::in_merge(&resolution.scratch, new)?;
        if resolution.is_of_this_patch {
            // Even one that happens to give this is written anew, or it would be in conflict at the next run.
            return self.written_anew(patch, wanted, old, new, "taken from its work tree");
        }
        ensure!(
            wanted.comes_of(&new.application, new, 0),
            self.use_of(patch).has_changed_since(&resolution.scratch)
        );
        *new.files = wanted.files;
        Ok(Carried::new(PatchOutcome::Unchanged, ""))
    }

    fn written_anew(
        &self,
        patch: &StackedPatch<'_>,
        wanted: Wanted<'t>,
        old: Option<&Release<'_, 't>>,
        new: &mut Release<'_, 't>,
        detail: &str,
    ) -> Result<Carried> {
        if wanted.is_nothing {
            return Ok(Carried::new(PatchOutcome::Upstream, detail));
        }
        let bytes = mails::rewritten(self.upstream, patch, old, new, &wanted)?;
        if String::from_utf8_lossy(&bytes).contains(HOLE) {
            return Ok(Carried::new(
                PatchOutcome::Conflict,
                "the rebased patch would contain a store path from an earlier edit",
            ));
        }
        let application = diff::parse(&bytes).map(|diffs| Application {
            diffs,
            ..new.application.clone()
        });
        if !application.is_ok_and(|application| wanted.comes_of(&application, new, 0)) {
            return Ok(Carried::new(
                PatchOutcome::Conflict,
                "the merged result cannot be written as a patch that GNU patch applies",
            ));
        }
        *new.files = wanted.files;
        Ok(Carried::new(PatchOutcome::Rebased(bytes), detail))
    }

    /// Gives the old source a patch that is already made for the new one, since later patches may build on it.
    fn carry_back(
        &self,
        new: Subtree<'_, 't>,
        new_patched: Subtree<'_, 't>,
        old: &mut Release<'_, 't>,
        names: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        if new.agrees_with(new_patched, names) {
            return Ok(());
        }
        if let Some(files) = merge_cleanly(
            self.upstream,
            [new, old.subtree(), new_patched],
            names,
            Winner::Patch,
        )? {
            *old.files = files;
        }
        Ok(())
    }
}

/// For a patch that gives git nothing to merge.
fn at_new_alone(
    patch: &StackedPatch<'_>,
    new: &mut Release<'_, '_>,
    has_old: bool,
    is_doubtful: bool,
    blocker: Option<String>,
) -> Carried {
    let mut trial = new.files.clone();
    let judgement = new.application.try_on(&mut trial, || patch.later.clone());
    match (judgement.status, blocker) {
        (status, Some(blocker)) if status == Status::Upstream || !new.fits_one_place_exactly() => {
            Carried::new(
                PatchOutcome::Conflict,
                format!("it builds on {blocker}, which must be resolved first"),
            )
        }
        (Status::Upstream, _) => Carried::new(PatchOutcome::Upstream, ""),
        (Status::Offset, _) if is_doubtful && !new.application.fits_one_place(new.files) => {
            Carried::new(
                PatchOutcome::Conflict,
                "it is for neither release as it stands, and fits several places of the pin; make it again against the pin",
            )
        }
        (Status::Applies | Status::Offset, _) => {
            *new.files = trial;
            Carried::new(PatchOutcome::Unchanged, "")
        }
        _ if has_old => Carried::new(
            PatchOutcome::Conflict,
            format!("it fits neither release: {}", judgement.detail),
        ),
        _ => Carried::new(
            PatchOutcome::Conflict,
            format!(
                "there is no older source to carry it from: {}",
                judgement.detail
            ),
        ),
    }
}
