//! Carries patches from the release that they fitted to the pin.

mod commits;
pub mod diagnostics;
mod mails;
mod merge;
mod old_stack;
mod recipes;
mod rewrite;
mod stack;
mod work_trees;

use std::path::PathBuf;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use strum::{Display, EnumIter};

pub use merge::Conflict;
pub use work_trees::WorkTrees;

use super::failed_fetch::FailedFetch;
use super::jobs::{Batch, Comparison, Job, Route, batches};
use super::old_pins::OldPins;
use super::patch_files::PatchFiles;
use super::preflight::fix::{passthru_user, untried_user};
use crate::model::build::Patch;
use crate::model::graph::Graph;
use crate::model::{Package, Scope};
use crate::read::Tree;
use crate::replay::{Action, Replay, Status, actions_of};
use crate::text::Change;
use crate::upstream::history::UpstreamCommit;
use crate::upstream::{OpenSource, Upstream};
use old_stack::OldStack;
use recipes::Recipes;
use stack::{Base, Carried, PatchOutcome, PatchStack, Release, StackedPatch};

#[derive(Clone, Copy, PartialEq, Serialize, Display, EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RebaseStatus {
    Unchanged,
    Rebased,
    Upstream,
    Conflict,
}

#[derive(Clone, Serialize)]
pub struct CarriedPatch {
    pub package: String,
    pub item: String,
    pub status: RebaseStatus,
    pub detail: String,
    /// Where a rebased patch is, below the scope.
    pub file: Option<PathBuf>,
    /// What is left to do for a patch that is in no conflict.
    #[serde(rename = "by_hand")]
    pub to_fix: Option<String>,
    pub conflicts: Vec<Conflict>,
    /// Upstream's that touched its lines. `None` if the history could not be had.
    pub commits: Option<Vec<UpstreamCommit>>,
    pub work_tree: Option<PathBuf>,
    #[serde(skip)]
    pub patch: Patch,
}

#[derive(Serialize)]
pub struct UntriedPatch {
    pub package: String,
    pub item: String,
    pub reason: String,
    #[serde(skip)]
    pub patch: Option<Patch>,
}

#[derive(Default, Serialize)]
pub struct RebaseReport {
    /// In build order.
    pub results: Vec<CarriedPatch>,
    pub unchecked: Vec<UntriedPatch>,
    /// What could not be fetched.
    pub errors: Vec<FailedFetch>,
    /// Those of `errors` that are about a release, and not about a patch.
    #[serde(skip)]
    pub unfetched_sources: Vec<String>,
    #[serde(skip)]
    pub changes: Vec<Change>,
}

impl RebaseReport {
    pub fn is_clean(&self) -> bool {
        let is_done =
            |patch: &CarriedPatch| patch.status != RebaseStatus::Conflict && patch.to_fix.is_none();
        self.errors.is_empty() && self.results.iter().all(is_done)
    }
}

/// A patch in one build.
struct Use<'s> {
    package: &'s Package,
    /// `None` if it is not even known which it is.
    patch: Option<&'s Patch>,
    /// The error says why it was not tried.
    carried: Result<Carried, String>,
    commits: Option<Vec<UpstreamCommit>>,
}

struct Run<'r> {
    upstream: &'r Upstream<'r>,
    work_trees: &'r WorkTrees,
    patch_files: PatchFiles<'r>,
}

pub fn run(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    comparison: &Comparison,
    work_trees: &WorkTrees,
) -> Result<RebaseReport> {
    let old_pins = OldPins::find(tree, scope, None, comparison, upstream.progress);
    let route = Route::find(tree, scope, upstream, comparison, &old_pins)?;
    let mut jobs = route.jobs(upstream);
    match &comparison.from {
        _ if jobs.iter().any(|job| job.moved_from().is_some()) => {}
        Some(from) => upstream.progress.note(&format!("warning: no pin has moved from {from}, so the patches are only tried; `rocm-scope update` moves them")),
        None => bail!("git's history has no earlier release of these pins; name the release that the patches fitted with --from TAG"),
    }
    jobs.retain(Job::has_patches);
    carry(tree, scope, upstream, &jobs, work_trees)
}

/// The directories of jobs without patches are checked out along with the others, for a later step.
pub fn carry(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    jobs: &[Job<'_>],
    work_trees: &WorkTrees,
) -> Result<RebaseReport> {
    let run = Run {
        upstream,
        work_trees,
        patch_files: PatchFiles::new(upstream),
    };
    let (mut uses, mut report) = (Vec::new(), RebaseReport::default());
    for job in jobs.iter().filter(|job| job.new.is_none()) {
        uses.extend(run.follow(
            job,
            None,
            Err("its source is not a known revision on GitHub"),
        )?);
    }
    for batch in batches(jobs) {
        if !batch.jobs.iter().any(|job| job.has_patches()) {
            continue;
        }
        match batch
            .open_new(upstream)
            .and_then(|new| Ok((batch.open_old(upstream)?, new)))
        {
            Ok((old, new)) => uses.extend(run.follow_batch(&batch, old.as_ref(), &new)?),
            Err(error) => {
                report.unfetched_sources.push(format!("{error:#}"));
                report.errors.push(batch.failure(format!("{error:#}")));
                for job in &batch.jobs {
                    uses.extend(run.follow(job, None, Err("its source could not be fetched"))?);
                }
            }
        }
    }
    report.errors.extend(run.patch_files.into_errors());
    let ranks = Graph::of(scope).ranks();
    uses.sort_by_cached_key(|used| ranks.get(used.package.name.as_str()).copied());
    report.settle(tree, scope, &uses)?;
    Ok(report)
}

impl Run<'_> {
    fn follow_batch<'s>(
        &self,
        batch: &Batch<'_, 's>,
        old: Option<&OpenSource<'_>>,
        new: &OpenSource<'_>,
    ) -> Result<Vec<Use<'s>>> {
        let of_jobs: Result<Vec<_>> = batch
            .jobs
            .par_iter()
            .filter(|job| job.has_patches())
            .map(|job| self.follow(job, old, Ok(new)))
            .collect();
        let mut uses = Vec::from_iter(of_jobs?.into_iter().flatten());
        let releases = batch
            .jobs
            .first()
            .and_then(|job| job.moved_from().zip(job.new.as_ref()));
        if let Some((old, new)) =
            releases.filter(|_| uses.iter().any(|used| used.commits.is_none()))
        {
            let named = self
                .upstream
                .history_between(&old.revision, &new.revision)
                .and_then(|history| {
                    for used in &mut uses {
                        if let Ok(carried) = &used.carried {
                            used.commits = Some(commits::commits_at(&history, &carried.spots)?);
                        }
                    }
                    Ok(())
                });
            if let Err(error) = named {
                self.upstream.progress.note(&format!(
                    "warning: the commits of {} cannot be named: {error:#}",
                    new.revision
                ));
            }
        }
        Ok(uses)
    }

    fn follow<'s>(
        &self,
        job: &Job<'s>,
        old: Option<&OpenSource<'_>>,
        new: Result<&OpenSource<'_>, &str>,
    ) -> Result<Vec<Use<'s>>> {
        let bytes = |patch: &Patch| self.patch_files.bytes(patch);
        let unpacked = new
            .and_then(|source| Ok(job.new.as_ref().ok_or("")?.unpacked(source)))
            .map_err(str::to_owned);
        let mut stack = unpacked.as_ref().ok().map(|unpacked| PatchStack {
            upstream: self.upstream,
            work_trees: self.work_trees,
            package: job.package,
            build: job.build,
            release: job.new.as_ref().map_or("", |side| &side.revision.rev),
            released: unpacked.files.clone(),
            skipped: Vec::new(),
        });
        let old_bytes = |patch: &Patch| {
            let then = job.former.and_then(|(old_pins, former)| match patch {
                Patch::Local(path) => old_pins.file_of(former, path),
                Patch::Remote(_) => None,
            });
            then.map_or_else(|| bytes(patch), Ok)
        };
        let mut before = old.and_then(|source| OldStack::of(job, source, &old_bytes));
        let mut after = Replay::new(job.build, unpacked, &bytes);

        let (actions, mut uses) = (actions_of(job.build), Vec::new());
        for (index, action) in actions.iter().enumerate() {
            let (patch, carried) = match (after.patch_call(action), &mut stack) {
                (Some((patch, Ok(application))), Some(stack)) => {
                    let later = actions[index + 1..]
                        .iter()
                        .filter_map(|action| after.patch_call(action)?.1.ok())
                        .collect();
                    let carried = match (bytes(patch), &mut after.files) {
                        (Ok(bytes), Ok(files)) => {
                            let (base, at_old) =
                                before.as_mut().map_or((Base::Old, None), |before| {
                                    before.reach(&bytes, &application)
                                });
                            let patch = StackedPatch {
                                patch,
                                bytes,
                                base,
                                later,
                            };
                            Ok(stack.carry(&patch, at_old, Release { files, application })?)
                        }
                        (Err(judgement), _) => Err(judgement.detail),
                        (_, Err(reason)) => Err(reason.clone()),
                    };
                    (Some(patch), carried)
                }
                (Some((patch, Err(judgement))), _) => {
                    let carried = match judgement.status {
                        Status::Applies => {
                            Ok(Carried::new(PatchOutcome::Unchanged, judgement.detail))
                        }
                        Status::Fails => Ok(Carried::new(PatchOutcome::Conflict, judgement.detail)),
                        _ => Err(judgement.detail),
                    };
                    (Some(patch), carried)
                }
                _ => {
                    after.perform(action, &[]);
                    let Action::Apply(Err(fault)) = action else {
                        continue;
                    };
                    (None, Err(fault.message.clone()))
                }
            };
            let needs_history = carried
                .as_ref()
                .is_ok_and(|carried| !carried.spots.is_empty());
            // The replay's borrow of the patch ends here, and the build's does not.
            let patch = job.build.known_patches().find(|own| Some(*own) == patch);
            uses.push(Use {
                package: job.package,
                patch,
                carried,
                commits: (!needs_history).then(Vec::new),
            });
        }
        Ok(uses)
    }
}

/// Why the one file of a patch cannot follow its outcome in `used`.
fn obstacle(
    scope: &Scope,
    recipes: &Recipes<'_>,
    used: &Use<'_>,
    outcome: &PatchOutcome,
    uses: &[Use<'_>],
) -> Option<String> {
    let patch = used
        .patch
        .filter(|_| matches!(outcome, PatchOutcome::Rebased(_) | PatchOutcome::Upstream))?;
    let alike = Vec::from_iter(uses.iter().filter(|other| other.patch == Some(patch)));
    if let Some(other) = alike.iter().find(|other| {
        !other
            .carried
            .as_ref()
            .is_ok_and(|carried| carried.outcome == *outcome)
    }) {
        return Some(format!(
            "{} has the same patch, and needs it in another form; give each its own",
            other.package.name
        ));
    }
    let tried = users_of(patch, uses);
    if let Some(user) = untried_user(patch, scope, &tried) {
        return Some(format!(
            "{} has the same patch; rebase both in one run",
            user.name
        ));
    }
    if let Some(user) = passthru_user(patch, scope) {
        return Some(format!(
            "a build of another source in the passthru of {} has the same patch; give each its own",
            user.name
        ));
    }
    // A patch that is dropped leaves its file for them.
    let place = recipes
        .other_mention(patch, &tried)
        .filter(|_| *outcome != PatchOutcome::Upstream)?;
    Some(format!(
        "{place} names the same patch, and may need it as it is; give each its own"
    ))
}

fn users_of<'s>(patch: &Patch, uses: &[Use<'s>]) -> Vec<&'s Package> {
    let alike = uses.iter().filter(|used| used.patch == Some(patch));
    alike.map(|used| used.package).collect()
}

impl RebaseReport {
    /// Each patch's file is changed once, however many builds have it.
    fn settle(&mut self, tree: &Tree, scope: &Scope, uses: &[Use<'_>]) -> Result<()> {
        let (mut recipes, mut settled) =
            (Recipes::new(tree)?, Vec::<(&Patch, CarriedPatch)>::new());
        for used in uses {
            let (package, item) = (
                used.package.name.clone(),
                used.patch.map_or("patches".to_owned(), Patch::name),
            );
            let (patch, carried) = match (used.patch, &used.carried) {
                (Some(patch), Ok(carried)) => (patch, carried),
                (_, carried) => {
                    let reason = carried.as_ref().err().cloned().unwrap_or_default();
                    self.unchecked.push(UntriedPatch {
                        package,
                        item,
                        reason,
                        patch: used.patch.cloned(),
                    });
                    continue;
                }
            };
            let mut result = CarriedPatch {
                package,
                item,
                status: match carried.outcome {
                    PatchOutcome::Unchanged => RebaseStatus::Unchanged,
                    PatchOutcome::Rebased(_) => RebaseStatus::Rebased,
                    PatchOutcome::Upstream => RebaseStatus::Upstream,
                    PatchOutcome::Conflict => RebaseStatus::Conflict,
                },
                detail: carried.detail.clone(),
                file: None,
                to_fix: None,
                conflicts: carried.conflicts.clone(),
                commits: used.commits.clone(),
                work_tree: carried.work_tree.clone(),
                patch: patch.clone(),
            };
            let earlier = settled
                .iter()
                .find(|(other, _)| *other == patch)
                .map(|(_, earlier)| earlier);
            match (
                obstacle(scope, &recipes, used, &carried.outcome, uses),
                earlier,
                &carried.outcome,
            ) {
                (Some(obstacle), _, PatchOutcome::Upstream) => result.to_fix = Some(obstacle),
                (Some(obstacle), _, _) => {
                    (result.status, result.detail) = (RebaseStatus::Conflict, obstacle)
                }
                (_, _, PatchOutcome::Unchanged | PatchOutcome::Conflict) => {}
                (_, Some(earlier), _) => {
                    (result.file, result.to_fix) = (earlier.file.clone(), earlier.to_fix.clone())
                }
                (_, _, PatchOutcome::Upstream) => {
                    result.to_fix = recipes
                        .remove(patch, &users_of(patch, uses))?
                        .err()
                        .map(|reason| format!("remove it: {reason}"))
                }
                (_, _, PatchOutcome::Rebased(bytes)) => {
                    let stored = recipes.store(used.package, patch, bytes)?;
                    let file = stored.file.strip_prefix(&tree.root).unwrap_or(&stored.file);
                    result.to_fix = (!stored.is_named_by_recipe).then(|| {
                        format!(
                            "edit the recipe to use {} instead of the original patch",
                            file.display()
                        )
                    });
                    result.file = Some(file.to_owned());
                }
            }
            settled.push((patch, result));
        }
        self.results = settled.into_iter().map(|(_, result)| result).collect();
        self.changes = recipes.into_changes()?;
        Ok(())
    }
}
