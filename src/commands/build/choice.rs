//! Which packages and dependents a run is about, as Nix evaluates them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::BuildRequest;
use crate::builds::report::Skipped;
use crate::model::Scope;
use crate::nix_cli::jobs::{Attribute, Derivation, Evaluated, Evaluator, JobQuery};
use crate::progress::Progress;
use crate::read::Tree;
use crate::text::did_you_mean;

/// From the scope's directory: this flake's programs, nixpkgs' list, and that list from a second scope inside nixpkgs'.
const DEPENDENTS: [&str; 3] = [
    "release-attrPaths.json",
    "../release-attrPaths.json",
    "../../nix/dependents.nix",
];

pub struct Chosen {
    pub name: String,
    pub is_dependent: bool,
    /// The error is Nix's, where it has given that unasked.
    pub derivation: Result<Derivation, Option<String>>,
}

pub struct Choice<'c> {
    pub scope: &'c Scope,
    pub chosen: Vec<Chosen>,
    pub skipped: Vec<Skipped>,
    pub of_packages: JobQuery,
    pub of_dependents: Option<JobQuery>,
}

pub fn dependents_file(root: &Path) -> Option<PathBuf> {
    DEPENDENTS
        .iter()
        .find_map(|file| root.join(file).canonicalize().ok())
}

fn gpu_scope(tree: &Tree, asked: &str) -> Result<String> {
    let gpus = tree.gpus().unwrap_or_default();
    let names = Vec::from_iter(gpus.scopes().map(|(name, _)| name.as_str()));
    match names.iter().find(|name| name.eq_ignore_ascii_case(asked)) {
        Some(name) => Ok((*name).to_owned()),
        // Then only Nix can tell.
        None if names.is_empty() => Ok(asked.to_owned()),
        None => bail!(
            "the scope has no scope for the GPU `{asked}`{}",
            did_you_mean(asked, names)
        ),
    }
}

impl<'c> Choice<'c> {
    pub fn new(
        tree: &Tree,
        scope: &'c Scope,
        evaluator: &Evaluator<'_>,
        request: &BuildRequest,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let gpu = request
            .gpu
            .as_ref()
            .map(|gpu| gpu_scope(tree, gpu))
            .transpose()?;
        let names = Vec::from_iter(BTreeSet::from_iter(request.names.iter().cloned()));
        let list = || {
            dependents_file(&tree.root).with_context(|| {
                format!(
                    "there is no list of dependents for {}; nixpkgs has one in {}",
                    tree.root.display(),
                    DEPENDENTS[0]
                )
            })
        };
        let of_dependents = request
            .dependents
            .then(list)
            .transpose()?
            .map(|file| JobQuery {
                gpu: gpu.clone(),
                dependents: Some(file),
                ..JobQuery::default()
            });
        let mut choice = Self {
            scope,
            chosen: Vec::new(),
            skipped: Vec::new(),
            of_packages: JobQuery {
                gpu,
                names,
                ..JobQuery::default()
            },
            of_dependents,
        };

        let jobs = evaluator.jobs(
            &choice.of_packages,
            &*progress.start("evaluating the packages"),
        )?;
        if request.names.is_empty() {
            choice.take_all(jobs);
        } else {
            choice.take_named(jobs)?;
        }
        ensure!(
            !choice.chosen.is_empty() || !choice.skipped.is_empty(),
            "{} has no package",
            tree.root.display()
        );
        if let Some(of_dependents) = &choice.of_dependents {
            let mut jobs =
                evaluator.jobs(of_dependents, &*progress.start("evaluating the dependents"))?;
            if !request.names.is_empty() {
                let users = request.store.users_of(&Vec::from_iter(
                    choice.evaluated().map(|(_, found)| found.path.as_str()),
                ))?;
                jobs.retain(|job| !matches!(&job.outcome, Evaluated::Found(found) if !users.contains(&found.path)));
            }
            jobs.into_iter().for_each(|job| choice.take(job, true));
        }
        Ok(choice)
    }

    pub fn evaluated(&self) -> impl Iterator<Item = (&Chosen, &Derivation)> {
        self.chosen
            .iter()
            .filter_map(|chosen| Some((chosen, chosen.derivation.as_ref().ok()?)))
    }

    fn take(&mut self, Attribute { name, outcome }: Attribute, is_dependent: bool) {
        let derivation = match outcome {
            Evaluated::Found(found) => Ok(found),
            Evaluated::Failed(error) => Err(error),
            Evaluated::Unavailable => {
                return self.skip(
                    name,
                    "it is marked as broken or unfree, or is for another platform",
                );
            }
            Evaluated::NoPackage => return,
        };
        self.chosen.push(Chosen {
            name,
            is_dependent,
            derivation,
        });
    }

    fn skip(&mut self, package: String, reason: &'static str) {
        self.skipped.push(Skipped { package, reason });
    }

    fn take_named(&mut self, jobs: Vec<Attribute>) -> Result<()> {
        for job in jobs {
            let top = job.name.split('.').next().unwrap_or_default();
            match &job.outcome {
                Evaluated::NoPackage => bail!("`{}` is no package", job.name),
                Evaluated::Failed(Some(error))
                    if error.starts_with(&format!("error: attribute '{top}' missing")) =>
                {
                    self.scope.find_owner(top)?;
                }
                _ => {}
            }
            self.take(job, false);
        }
        Ok(())
    }

    fn take_all(&mut self, jobs: Vec<Attribute>) {
        let scope = self.scope;
        for job in without_aliases(jobs, scope) {
            let known = scope.package(&job.name);
            let has_failed = matches!(job.outcome, Evaluated::Failed(_));
            let source = known.and_then(|package| package.known_source());
            if job
                .name
                .strip_suffix("_base")
                .is_some_and(|whole| scope.package(whole).is_some())
            {
                self.skip(job.name, "it is built in pieces");
            } else if has_failed
                && source
                    .is_some_and(|source| source.pin.is_some() && source.known_hash().is_none())
            {
                self.skip(job.name, "its source is not pinned");
            } else {
                self.take(job, false);
            }
        }
    }
}

/// Keeps one name of each derivation: that of its recipe, or else the shortest.
pub fn without_aliases(jobs: Vec<Attribute>, scope: &Scope) -> Vec<Attribute> {
    let owner = |job: &Attribute| {
        scope
            .package(&job.name)
            .and_then(|package| package.alias_of.clone())
    };
    let mut by_derivation: BTreeMap<String, Attribute> = BTreeMap::new();
    let (mut kept, unevaluated): (Vec<Attribute>, BTreeSet<String>) = (
        Vec::new(),
        jobs.iter()
            .filter(|job| !matches!(job.outcome, Evaluated::Found(_)))
            .map(|job| job.name.clone())
            .collect(),
    );
    for job in jobs {
        let Evaluated::Found(found) = &job.outcome else {
            if !owner(&job).is_some_and(|owner| unevaluated.contains(&owner)) {
                kept.push(job);
            }
            continue;
        };
        let rank = |job: &Attribute| (owner(job).is_some(), job.name.len());
        if by_derivation
            .get(&found.path)
            .is_none_or(|other| rank(&job) < rank(other))
        {
            by_derivation.insert(found.path.clone(), job);
        }
    }
    kept.extend(by_derivation.into_values());
    kept
}
