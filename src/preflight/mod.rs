//! Finds what a release breaks in the recipes, from its source alone.

mod cmake;
pub mod diff;
mod files;
mod fix;
pub mod hunks;
mod patches;
mod result;
pub mod shell;
mod steps;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

pub use fix::remove_upstream_patches;
pub use result::{Advice, Checked, Kind, Status};

use crate::scope::Tree;
use crate::scope::build::{Build, Patch};
use crate::scope::graph::Graph;
use crate::scope::model::{Method, Package, Scope, Transport};
use crate::update::{Destination, Request, destinations};
use crate::upstream::{Cone, Revision, Upstream};
use cmake::Facts;
use files::Files;
use result::Finding;
use steps::Steps;
pub use steps::{replacement_texts, root_of};

#[derive(Default, Serialize)]
pub struct Report {
    /// In build order.
    pub results: Vec<Checked>,
    pub advice: Vec<Advice>,
    /// What could not be fetched. The items that need it are unchecked.
    pub errors: Vec<String>,
}

struct Job<'s> {
    package: &'s Package,
    build: &'s Build,
    destination: Option<&'s Destination<'s>>,
    cone: Cone,
}

impl Job<'_> {
    /// Its own folder, and then the other folders that its source has.
    fn cmake_folders(&self) -> Vec<PathBuf> {
        let root = root_of(self.build).unwrap_or_default();
        let shared = self
            .cone
            .folders()
            .iter()
            .filter(|folder| !folder.starts_with(&root))
            .cloned();
        [root.clone()].into_iter().chain(shared).collect()
    }
}

type FactsByFolder = HashMap<PathBuf, Facts>;

pub fn run(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<Report> {
    let destinations = destinations(tree, scope, upstream, request)?;
    let mut jobs: Vec<Job<'_>> = Vec::new();
    let is_wanted = |package: &&Package| {
        request.names.is_empty()
            || request
                .names
                .iter()
                .any(|name| scope.owner_of(name) == Some(&package.name))
    };
    for package in scope
        .packages
        .iter()
        .filter(|package| package.alias_of.is_none())
        .filter(is_wanted)
    {
        let destination = destinations
            .iter()
            .find(|destination| destination.packages.contains(&&*package.name));
        for build in &package.builds {
            // Variants of one recipe do the same to the same source.
            let same = |job: &Job<'_>| {
                job.package
                    .known_source()
                    .zip(package.known_source())
                    .is_some_and(|(a, b)| a.is_same(b))
                    && steps::are_alike(job.build, build)
            };
            if !jobs.iter().any(same) {
                jobs.push(Job {
                    package,
                    build,
                    destination,
                    cone: Cone::new(
                        destination.map_or(&[], |destination| destination.method.sparse_checkout()),
                    ),
                });
            }
        }
    }

    let mut report = Report::default();
    let mut groups: BTreeMap<(&Revision, &Revision, Option<&str>), Vec<&Job<'_>>> = BTreeMap::new();
    for job in &jobs {
        match job
            .destination
            .map(|destination| (destination, &destination.to))
        {
            Some((Destination { pinned, method, .. }, Ok(to))) => groups
                .entry((to, pinned, download_name(method)))
                .or_default()
                .push(job),
            Some((_, Err(reason))) => report.without_source(
                job,
                "there is no source to look at",
                Some(Finding::new(Status::Fails, reason)),
            ),
            None => {
                report.without_source(job, "its source is not a known revision on GitHub", None)
            }
        }
    }
    // Packages that are already at the tag share its checkout with the others.
    for ((to, pinned, _), jobs) in groups {
        if let Err(error) = check_group(upstream, to, pinned, &jobs, &mut report) {
            jobs.iter().for_each(|job| {
                report.without_source(job, "its source could not be fetched", None)
            });
            report.errors.push(format!("{error:#}"));
        }
    }

    let order = Graph::of(scope).build_order();
    let rank = |package: &str| order.iter().position(|name| *name == package);
    report
        .results
        .sort_by_cached_key(|checked| rank(&checked.package));
    report
        .advice
        .sort_by_cached_key(|advice| (rank(&advice.package), advice.item.clone()));
    report
        .advice
        .dedup_by(|a, b| (&a.package, &a.item) == (&b.package, &b.item));
    Ok(report)
}

impl Report {
    fn without_source(&mut self, job: &Job<'_>, reason: &str, finding: Option<Finding>) {
        let package = &job.package.name;
        if let Some(finding) = finding.filter(|_| {
            !self
                .results
                .iter()
                .any(|checked| checked.package == *package)
        }) {
            self.results.push(Checked {
                package: package.clone(),
                kind: Kind::Source,
                item: "src".to_owned(),
                file: None,
                finding,
                patch: None,
            });
        }
        self.results.extend(
            Steps::new(package, Err(reason.to_owned()), None)
                .follow(job.build, &|_| Ok(Vec::new())),
        );
    }
}

/// `None` for a git checkout, which all packages of a revision share.
fn download_name(method: &Method) -> Option<&str> {
    match &method.transport {
        Transport::Git { .. } => None,
        Transport::Archive { .. } => Some(""),
        Transport::Asset { name, .. } => Some(name),
    }
}

fn with_source<T>(
    upstream: &Upstream<'_>,
    revision: &Revision,
    jobs: &[&Job<'_>],
    read: impl FnOnce(&Path) -> T,
) -> Result<T> {
    let methods = || {
        jobs.iter()
            .filter_map(|job| job.destination)
            .map(|destination| &destination.method)
    };
    if let Some(method) = methods().find(|method| download_name(method).is_some()) {
        let download = upstream.download(revision, method)?;
        return Ok(read(&download.kept_tree()?.canonicalize()?));
    }
    let mut checkout = upstream.checkout(revision)?;
    let cones: Vec<Cone> = jobs.iter().map(|job| job.cone.clone()).collect();
    checkout.populate(
        &Cone::union(&cones),
        methods().any(|method| {
            matches!(
                method.transport,
                Transport::Git {
                    submodules: true,
                    ..
                }
            )
        }),
    )?;
    Ok(read(&checkout.root().canonicalize()?))
}

fn cmake_facts(top: &Path, jobs: &[&Job<'_>]) -> FactsByFolder {
    let folders: std::collections::BTreeSet<PathBuf> =
        jobs.iter().flat_map(|job| job.cmake_folders()).collect();
    let everything = Cone::default();
    let facts_in = |folder: &PathBuf| {
        Files::new(top, &everything)
            .on_disk(folder)
            .map_or_else(Facts::default, |real| Facts::below(&real))
    };
    folders
        .into_par_iter()
        .map(|folder| (folder.clone(), facts_in(&folder)))
        .collect()
}

fn check_group(
    upstream: &Upstream<'_>,
    to: &Revision,
    pinned: &Revision,
    jobs: &[&Job<'_>],
    report: &mut Report,
) -> Result<()> {
    let errors = std::cell::RefCell::new(Vec::new());
    let patch_bytes = |patch: &Patch| match patch {
        Patch::Local(path) => std::fs::read(path).map_err(|error| {
            Finding::new(
                Status::Fails,
                format!("cannot read {}: {error}", path.display()),
            )
        }),
        Patch::Fetched(patch) => upstream
            .small_file(
                &patch.url.text,
                patch.hash.as_ref().map_or("", |hash| &hash.text),
            )
            .map_err(|error| {
                errors.borrow_mut().push(format!("{error:#}"));
                Finding::new(Status::Unchecked, "it could not be fetched")
            }),
    };
    let (results, now) = with_source(upstream, to, jobs, |top| {
        let follow = |job: &&Job<'_>| {
            let has_script = job.destination.is_some_and(|destination| {
                destination
                    .method
                    .nix_only
                    .iter()
                    .any(|(name, _)| name.starts_with("post") || name == "rootDir")
            });
            Steps::new(
                &job.package.name,
                Ok(Files::new(top, &job.cone)),
                has_script.then_some("its fetcher's script"),
            )
            .follow(job.build, &patch_bytes)
        };
        (
            jobs.iter().flat_map(follow).collect::<Vec<_>>(),
            cmake_facts(top, jobs),
        )
    })?;
    report.results.extend(results);
    report.errors.extend(errors.take());

    let before = (pinned.rev != to.rev)
        .then(|| with_source(upstream, pinned, jobs, |top| cmake_facts(top, jobs)))
        .transpose();
    let before = before.unwrap_or_else(|error| {
        upstream.progress.note(&format!(
            "warning: nothing is compared with {pinned}: {error:#}"
        ));
        None
    });
    for job in jobs {
        let folders = job.cmake_folders();
        let [now, before] = [Some(&now), before.as_ref()].map(|facts| {
            Some(Vec::from_iter(
                folders.iter().filter_map(|folder| facts?.get(folder)),
            ))
            .filter(|facts| !facts.is_empty())
        });
        report.advice.extend(cmake::advise(
            &job.package.name,
            job.build,
            &now.unwrap_or_default(),
            before.as_deref(),
        ));
    }
    Ok(())
}
