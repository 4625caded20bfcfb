//! Finds what a release breaks in the recipes, from its source alone.

mod cmake;
mod fix;
mod jobs;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

pub use cmake::Advice;
pub use fix::remove_upstream_patches;

use crate::model::Scope;
use crate::model::build::Patch;
use crate::model::graph::Graph;
use crate::read::Tree;
use crate::release::Request;
use crate::replay::{CheckedStep, Files, Judgement, Status, StepKind, Steps};
use crate::upstream::{Upstream, destinations};
use jobs::{Batch, BatchKey, Job};

#[derive(Default, Serialize)]
pub struct PreflightReport {
    /// In build order.
    pub results: Vec<CheckedStep>,
    pub advice: Vec<Advice>,
    /// What could not be fetched. The items that need it are unchecked.
    pub errors: Vec<String>,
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

pub fn run(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<PreflightReport> {
    let destinations = destinations(tree, scope, upstream, request)?;
    let mut report = PreflightReport::default();
    let mut batches: BTreeMap<BatchKey<'_>, Vec<Job<'_>>> = BTreeMap::new();
    for job in jobs::of_scope(scope, request, &destinations) {
        let Some(destination) = job.destination else {
            report.add_unchecked(&job, "its source is not a known revision on GitHub");
            continue;
        };
        match &destination.to {
            Ok(to) => {
                let key = BatchKey {
                    to,
                    pinned: &destination.pinned,
                    container: destination.method.container(),
                };
                batches.entry(key).or_default().push(job);
            }
            Err(reason) => {
                report.add_failed_source(&job, reason);
                report.add_unchecked(&job, "there is no source to look at");
            }
        }
    }
    for (key, jobs) in batches {
        let batch = Batch { key, jobs };
        if let Err(error) = report.add_batch(upstream, &batch) {
            for job in &batch.jobs {
                report.add_unchecked(job, "its source could not be fetched");
            }
            report.errors.push(format!("{error:#}"));
        }
    }
    report.sort(scope);
    Ok(report)
}

impl PreflightReport {
    pub fn is_clean(&self, removed: &[Patch]) -> bool {
        self.errors.is_empty() && !self.results.iter().any(|step| is_open(step, removed))
    }

    fn sort(&mut self, scope: &Scope) {
        let order = Graph::of(scope).build_order();
        let rank = |package: &str| order.iter().position(|name| *name == package);
        self.results.sort_by_cached_key(|step| rank(&step.package));
        self.advice
            .sort_by_cached_key(|advice| (rank(&advice.package), advice.item.clone()));
        self.advice
            .dedup_by(|a, b| a.package == b.package && a.item == b.item);
    }

    /// Once for a package, however many builds it has.
    fn add_failed_source(&mut self, job: &Job<'_>, reason: &str) {
        if self
            .results
            .iter()
            .all(|step| step.package != job.package.name)
        {
            self.results.push(CheckedStep {
                package: job.package.name.clone(),
                kind: StepKind::Source,
                item: "src".to_owned(),
                file: None,
                judgement: Judgement::new(Status::Fails, reason),
                patch: None,
            });
        }
    }

    fn add_unchecked(&mut self, job: &Job<'_>, reason: &str) {
        let steps = Steps::new(&job.package.name, Err(reason.to_owned()), None);
        self.results
            .extend(steps.follow(job.build, &mut |_| Ok(Vec::new())));
    }

    fn add_batch(&mut self, upstream: &Upstream<'_>, batch: &Batch<'_>) -> Result<()> {
        let BatchKey { to, pinned, .. } = batch.key;
        let now = batch.with_source(upstream, to, |top| {
            for job in &batch.jobs {
                self.add_replay(upstream, job, top);
            }
            cmake::survey(top, &batch.jobs)
        })?;
        let mut before = None;
        if pinned.rev != to.rev {
            match batch.with_source(upstream, pinned, |top| cmake::survey(top, &batch.jobs)) {
                Ok(survey) => before = Some(survey),
                Err(error) => upstream.progress.note(&format!(
                    "warning: nothing is compared with {pinned}: {error:#}"
                )),
            }
        }
        for job in &batch.jobs {
            self.advice
                .extend(cmake::advise(job, &now, before.as_ref()));
        }
        Ok(())
    }

    fn add_replay(&mut self, upstream: &Upstream<'_>, job: &Job<'_>, top: &Path) {
        let is_changed = job
            .destination
            .is_some_and(|destination| destination.method.is_changed_by_fetcher());
        let files = Files::new(top, &job.cone);
        let steps = Steps::new(
            &job.package.name,
            Ok(files),
            is_changed.then_some("its fetcher's script"),
        );
        self.results.extend(steps.follow(job.build, &mut |patch| {
            patch_bytes(upstream, patch, &mut self.errors)
        }));
    }
}

fn patch_bytes(
    upstream: &Upstream<'_>,
    patch: &Patch,
    errors: &mut Vec<String>,
) -> Result<Vec<u8>, Judgement> {
    match patch {
        Patch::Local(path) => std::fs::read(path).map_err(|error| {
            Judgement::new(
                Status::Fails,
                format!("cannot read {}: {error}", path.display()),
            )
        }),
        Patch::Remote(patch) => {
            let hash = patch.hash.as_ref().map_or("", |hash| &hash.text);
            upstream.small_file(&patch.url.text, hash).map_err(|error| {
                errors.push(format!("{error:#}"));
                Judgement::new(Status::Unchecked, "it could not be fetched")
            })
        }
    }
}
