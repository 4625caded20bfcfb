//! Finds what a release breaks in the recipes, from its source and that of the release before.

mod advice;
pub mod diagnostics;
pub mod fix;
mod trees;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;

use super::jobs::{self, Comparison};
pub use advice::inputs::{NixpkgsNames, attributes_for, stem};
pub use advice::{Advice, AutoFix};

use super::jobs::{Batch, Job, Route};
use super::patch_files::PatchFiles;
use crate::model::Scope;
use crate::model::build::{Build, Patch};
use crate::model::graph::Graph;
use crate::port::failed_fetch::FailedFetch;
use crate::read::references::NixFile;
use crate::read::{Tree, mentions};
use crate::replay::{
    CheckedStep, Judgement, Replay, Status, StepKind, Verdicts, actions_of, compare,
};
use crate::text::SourceFile;
use crate::upstream::{OpenSource, Upstream};
use advice::Adviser;
use trees::CopiedTrees;

#[derive(Default, Serialize)]
pub struct PreflightReport {
    /// In build order.
    pub results: Vec<CheckedStep>,
    pub advice: Vec<Advice>,
    /// The pins whose hashes were not compared with their sources.
    pub unhashed: Vec<Unhashed>,
    /// What could not be fetched. The items that need it are unchecked.
    pub errors: Vec<FailedFetch>,
}

#[derive(Serialize)]
pub struct Unhashed {
    pub package: String,
    pub reason: String,
}

/// Whether the step still needs a change in its recipe, now that `removed` are gone.
pub fn is_open(step: &CheckedStep, removed: &[Patch]) -> bool {
    match step.judgement.status {
        Status::Fails => true,
        Status::Upstream => step
            .patch
            .as_ref()
            .is_none_or(|patch| !removed.contains(patch)),
        Status::Applies | Status::Offset | Status::Unchecked => false,
    }
}

/// A patch that another release has is still needed at the pin.
pub fn refuse_to_fix_elsewhere(route: &Route<'_>) -> Result<()> {
    for pin in &route.to {
        if let Some(to) = pin.to.as_ref().ok().filter(|to| {
            to.rev != pin.pinned.rev && (to.commit.is_none() || to.commit != pin.pinned.commit)
        }) {
            bail!(
                "--fix would remove patches that the pins still need: {} is at {}, and not at {}; run `rocm-scope update` first",
                pin.name,
                pin.pinned.rev,
                to.rev
            );
        }
    }
    Ok(())
}

struct Run<'r> {
    upstream: &'r Upstream<'r>,
    patch_files: PatchFiles<'r>,
    adviser: Adviser<'r>,
    trees: CopiedTrees<'r>,
    comparison: &'r Comparison,
}

pub fn run(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    comparison: &Comparison,
    route: &Route<'_>,
) -> PreflightReport {
    let (jobs, mut report) = (route.jobs(upstream), PreflightReport::default());
    let run = Run {
        upstream,
        comparison,
        trees: CopiedTrees::fetch(upstream, &jobs),
        patch_files: PatchFiles::new(upstream),
        adviser: Adviser::new(tree, scope, upstream, comparison),
    };
    for job in jobs.iter().filter(|job| job.new.is_none()) {
        match job.pin.map(|pin| &pin.to) {
            Some(Err(reason)) => {
                report.add_fault_of_source(job, "src", reason, None);
                report.add_unchecked(job, "there is no source to look at");
            }
            _ => report.add_unchecked(job, "its source is not a known revision on GitHub"),
        }
    }
    for batch in jobs::batches(&jobs) {
        if let Err(error) = run.add_batch(&batch, &mut report) {
            batch
                .jobs
                .iter()
                .for_each(|job| report.add_unchecked(job, "its source could not be fetched"));
            report.errors.push(batch.failure(format!("{error:#}")));
        }
    }
    report.add_patches_behind_options(scope, &jobs);
    report.errors.extend(run.patch_files.into_errors());
    report.sort(scope);
    report
}

impl Run<'_> {
    fn add_batch(&self, batch: &Batch<'_, '_>, report: &mut PreflightReport) -> Result<()> {
        let new = batch.open_new(self.upstream)?;
        let old = batch.open_old(self.upstream).unwrap_or_else(|error| {
            report.errors.push(batch.failure(format!(
                "nothing is compared with the old release: {error:#}"
            )));
            None
        });
        let parts = Vec::from_par_iter(
            batch
                .jobs
                .par_iter()
                .map(|job| self.examine(job, old.as_ref(), &new)),
        );
        for (job, mut part) in batch.jobs.iter().zip(parts) {
            let hash = job.pin.and_then(|pin| pin.hash.as_ref().ok());
            if !hash.is_some_and(|hash| self.comparison.fresh_hashes.contains(hash))
                && batch
                    .jobs
                    .iter()
                    .find(|other| other.package.shares_source_with(job.package))
                    .is_some_and(|first| std::ptr::eq(*first, *job))
            {
                report.check_hash(job, old.as_ref(), &new);
            }
            report.results.append(&mut part.results);
            report.advice.append(&mut part.advice);
        }
        if old.is_some() {
            report.advice.extend(self.adviser.on_repository(batch));
        }
        Ok(())
    }

    fn examine(
        &self,
        job: &Job<'_>,
        old: Option<&OpenSource<'_>>,
        new: &OpenSource<'_>,
    ) -> PreflightReport {
        let bytes = |patch: &Patch| self.patch_files.bytes(patch);
        let mut before = job
            .moved_from()
            .zip(old)
            .map(|(side, source)| Replay::new(job.build, Ok(side.unpacked(source)), &bytes));
        let mut after = Replay::new(
            job.build,
            job.new
                .as_ref()
                .map(|side| side.unpacked(new))
                .ok_or_else(String::new),
            &bytes,
        );
        after.trees = self.trees.of(job.build);
        if let Some(before) = &mut before {
            let is_alike =
                |former: &&Build| former.named_trees.len() == job.build.named_trees.len();
            before.trees = self
                .trees
                .of(job.former_build().filter(is_alike).unwrap_or(job.build));
        }
        let stays = job.old.is_some() && job.moved_from().is_none();

        let (actions, mut verdicts) = (actions_of(job.build), Verdicts::default());
        for (index, action) in actions.iter().enumerate() {
            let later = &actions[index + 1..];
            let (earlier, trials) = (
                before.as_mut().map(|replay| replay.perform(action, later)),
                after.perform(action, later),
            );
            compare(
                &job.package.name,
                if stays {
                    Some(&trials)
                } else {
                    earlier.as_deref()
                },
                &trials,
                &mut verdicts,
            );
        }
        for step in verdicts.results.iter_mut().chain(&mut verdicts.idle) {
            step.is_preexisting &= was_in_recipe(step, job);
        }
        let mut advice = Vec::from_iter(verdicts.idle.iter().map(Advice::on_idle_step));
        advice.extend(self.adviser.on_build(job, before.as_ref(), &after));
        PreflightReport {
            results: verdicts.results,
            advice,
            ..PreflightReport::default()
        }
    }
}

/// An edit that was written since then, and fits neither release, is a new fault.
fn was_in_recipe(step: &CheckedStep, job: &Job<'_>) -> bool {
    let (Some(place), Some(former)) = (&step.place, job.former_build()) else {
        return false;
    };
    let places = former.scripts.values().flat_map(|script| script.places());
    let old_texts = BTreeMap::from_iter(places.map(|old| (&old.file.path, &old.file.text)));
    let written = &place.file.text[place.range.clone()];
    step.kind != StepKind::Patch
        && job.moved_from().is_some()
        && old_texts.values().any(|text| text.contains(written))
}

impl PreflightReport {
    pub fn is_clean(&self, removed: &[Patch]) -> bool {
        self.errors.is_empty() && !self.results.iter().any(|step| is_open(step, removed))
    }

    fn sort(&mut self, scope: &Scope) {
        let ranks = Graph::of(scope).ranks();
        let rank = |package: &str| ranks.get(package).copied();
        self.results.sort_by_cached_key(|step| rank(&step.package));
        self.advice
            .sort_by_cached_key(|advice| (rank(&advice.package), advice.item.clone()));
        self.advice
            .dedup_by(|a, b| a.package == b.package && a.item == b.item);
    }

    fn add_patches_behind_options(&mut self, scope: &Scope, jobs: &[Job<'_>]) {
        let all = scope.packages.iter();
        let used = Vec::from_iter(all.flat_map(|package| {
            package
                .builds
                .iter()
                .flat_map(Build::known_patches)
                .chain(&package.passthru_patches)
        }));
        let mut recipes = BTreeSet::new();
        // Patches that are not known are listed already.
        for job in jobs
            .iter()
            .filter(|job| job.build.patches.iter().all(Result::is_ok))
        {
            let recipe = job
                .package
                .file
                .as_ref()
                .filter(|file| recipes.insert(*file));
            let has_any = |file: &&PathBuf| {
                SourceFile::read(file)
                    .is_ok_and(|file| file.text.contains("patch") || file.text.contains(".diff"))
            };
            let recipe = recipe
                .filter(has_any)
                .and_then(|file| NixFile::read(file).ok());
            for place in recipe
                .iter()
                .flat_map(|recipe| mentions::unused_in(recipe, &used))
            {
                let text = &place.file.text[place.range.clone()];
                let item = if text.contains('{') {
                    format!("the fetchpatch in line {}", place.line())
                } else {
                    text.rsplit('/').next().unwrap_or(text).to_owned()
                };
                self.results.push(CheckedStep {
                    package: job.package.name.clone(),
                    kind: StepKind::Patch,
                    item,
                    file: None,
                    judgement: Judgement::new(
                        Status::Unchecked,
                        "the recipe does not apply it with its usual options",
                    ),
                    before: None,
                    patch: None,
                    place: Some(place.clone()),
                    is_preexisting: false,
                });
            }
        }
    }

    /// Once for a package, however many builds it has.
    fn add_fault_of_source(
        &mut self,
        job: &Job<'_>,
        item: &str,
        detail: &str,
        before: Option<Status>,
    ) {
        if !self
            .results
            .iter()
            .any(|step| step.package == job.package.name && step.kind == StepKind::Source)
        {
            self.results.push(CheckedStep {
                package: job.package.name.clone(),
                kind: StepKind::Source,
                item: item.to_owned(),
                file: None,
                judgement: Judgement::new(Status::Fails, detail),
                before,
                patch: None,
                place: None,
                is_preexisting: false,
            });
        }
    }

    fn add_unchecked(&mut self, job: &Job<'_>, reason: &str) {
        let no_bytes = |_: &Patch| Ok(Vec::new());
        let (mut replay, mut verdicts) = (
            Replay::new(job.build, Err(reason.to_owned()), &no_bytes),
            Verdicts::default(),
        );
        for action in &actions_of(job.build) {
            compare(
                &job.package.name,
                None,
                &replay.perform(action, &[]),
                &mut verdicts,
            );
        }
        self.results.extend(verdicts.results);
    }

    /// On the way to another release a wrong hash is only advice, since `update` replaces it.
    fn check_hash(&mut self, job: &Job<'_>, old: Option<&OpenSource<'_>>, new: &OpenSource<'_>) {
        let Some(pin) = job.pin else { return };
        let is_pinned =
            |side: &Option<jobs::Side>| side.as_ref().is_some_and(|side| side.is_at(&pin.pinned));
        let source = if is_pinned(&job.new) {
            Some(new)
        } else {
            old.filter(|_| is_pinned(&job.old))
        };
        let other = pin.hash.clone().and_then(|stated| {
            let source = source.ok_or("its pin is neither of the two releases")?;
            source
                .other_hash(&pin.method, &stated)
                .map_err(|error| format!("{error:#}"))
        });
        let package = job.package.name.clone();
        match other {
            Ok(None) => {}
            Err(reason) => self.unhashed.push(Unhashed { package, reason }),
            Ok(Some(hash)) => {
                let (name, rev) = (&pin.name, &pin.pinned.rev);
                let message = format!(
                    "it is not that of {}, which is {hash}; `rocm-scope update {name} --to {rev}` renews it",
                    pin.pinned
                );
                if is_pinned(&job.new) {
                    self.add_fault_of_source(
                        job,
                        "hash",
                        &message,
                        job.moved_from().is_none().then_some(Status::Fails),
                    );
                } else {
                    self.advice.push(Advice {
                        package,
                        ..Advice::new("wrong-hash", "hash", message)
                    });
                }
            }
        }
    }
}
