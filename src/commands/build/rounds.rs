//! Has Nix try the patches and then build, until nothing is left that can be built.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::choice::{Choice, without_aliases};
use super::{BuildRequest, Stage};
use crate::builds::explain::Evidence;
use crate::builds::pending::Pending;
use crate::builds::signatures::Signatures;
use crate::builds::watch::Watch;
use crate::nix_cli::jobs::{Derivation, Evaluated, Evaluator, JobQuery};
use crate::nix_cli::store::{Store, name_of};
use crate::progress::Progress;

pub struct Failed {
    /// The derivation whose log shows it: its own, or the trial of its patches.
    pub shown_by: String,
    pub nix_error: String,
}

pub struct Builds<'b> {
    /// As it was before anything was built.
    pub pending: Pending,
    /// The names of the derivations that are packages: the chosen ones, and those of the scope that they need.
    pub packages: BTreeMap<String, (String, Derivation)>,
    pub watch: Watch<'b>,
    /// By derivation.
    pub failed: BTreeMap<String, Failed>,
    /// The outputs of the chosen packages that the store has in the end.
    pub valid: BTreeSet<String>,
    /// Why Nix gave up, if no failed derivation explains all that is missing.
    pub last_error: Option<String>,
}

fn valid_outputs(choice: &Choice<'_>, store: &Store) -> Result<BTreeSet<String>> {
    let wanted = Vec::from_iter(
        choice
            .evaluated()
            .flat_map(|(_, found)| found.wanted_paths())
            .map(String::as_str),
    );
    Ok(store.infos(&wanted)?.into_keys().collect())
}

impl<'b> Builds<'b> {
    pub fn run(
        choice: &Choice<'_>,
        evaluator: &Evaluator<'_>,
        request: &BuildRequest,
        signatures: &'b Signatures,
        progress: &'b dyn Progress,
    ) -> Result<Self> {
        let store = &request.store;
        let named = choice
            .evaluated()
            .map(|(chosen, found)| (found.path.clone(), (chosen.name.clone(), found.clone())));
        let mut builds = Self {
            pending: Pending::default(),
            packages: Vec::from_iter(named).into_iter().rev().collect(),
            watch: Watch::new(signatures, progress),
            failed: BTreeMap::new(),
            valid: valid_outputs(choice, store)?,
            last_error: None,
        };
        let missing = builds.still_possible(choice);
        if missing.is_empty() || request.until == Stage::Evaluation {
            return Ok(builds);
        }
        builds.pending = Pending::of(store, &missing)?;
        if builds.pending.count() > 0 {
            let all = JobQuery {
                names: Vec::new(),
                patch_trials: true,
                ..choice.of_packages.clone()
            };
            let jobs = evaluator.jobs(
                &all,
                &*progress.start("evaluating the trials of the patches"),
            )?;
            let found = without_aliases(jobs, choice.scope)
                .into_iter()
                .filter_map(|job| match job.outcome {
                    Evaluated::Found(found) if builds.pending.has(&found.path) => {
                        Some((job.name, found))
                    }
                    _ => None,
                });
            let found = Vec::from_iter(found);
            let trials =
                Vec::from_iter(found.iter().filter_map(|(_, found)| {
                    Some((found.path.clone(), found.patch_trial.clone()?))
                }));
            for (name, found) in found {
                builds
                    .packages
                    .entry(found.path.clone())
                    .or_insert((name, found));
            }
            builds.try_patches(&trials, store)?;
        }
        if request.until == Stage::Builds {
            builds.build(choice, store)?;
        }
        Ok(builds)
    }

    pub fn is_valid(&self, derivation: &Derivation) -> bool {
        derivation
            .wanted_paths()
            .all(|path| self.valid.contains(path))
    }

    /// The chosen packages that are not there yet, and that wait for nothing which has failed.
    fn still_possible(&self, choice: &Choice<'_>) -> Vec<String> {
        let blocked = BTreeSet::from_iter(
            self.failed
                .keys()
                .flat_map(|failed| self.pending.waiting_for(failed)),
        );
        let possible = choice
            .evaluated()
            .filter(|(_, found)| !self.is_valid(found) && !blocked.contains(found.path.as_str()));
        possible.map(|(_, found)| found.installable()).collect()
    }

    /// Each derivation that waits for nothing and is still not built, with the error that names it.
    /// Nix words its errors differently in each version, so only the store is believed.
    fn failures_among(
        &self,
        installables: &[String],
        errors: &[String],
        store: &Store,
    ) -> Result<Vec<(String, String)>> {
        if errors.is_empty() {
            return Ok(Vec::new());
        }
        let error_of = |derivation: &String| {
            // An error about an output names only that.
            let output = format!("-{}", name_of(derivation));
            let has_started = self.watch.attempts.contains_key(derivation);
            let names_output = |error: &&String| {
                has_started
                    && !error.contains(".drv")
                    && error
                        .lines()
                        .next()
                        .is_some_and(|line| line.contains(&output))
            };
            let own = errors
                .iter()
                .find(names_output)
                .or_else(|| errors.iter().find(|error| error.contains(derivation)))?;
            Some((derivation.clone(), own.clone()))
        };
        Ok(Pending::of(store, installables)?
            .ready()
            .filter_map(error_of)
            .collect())
    }

    /// A trial has none of its package's tools, so it can fail where the build would not. It counts only if a patch or an edit is the cause.
    fn try_patches(&mut self, trials: &[(String, String)], store: &Store) -> Result<()> {
        let installables = Vec::from_iter(trials.iter().map(|(_, trial)| format!("{trial}^out")));
        let total = store.to_build(&installables)?.len();
        if total == 0 {
            return Ok(());
        }
        let errors = self
            .watch
            .build(store, &installables, "trying the patches", total)?;
        for (derivation, nix_error) in self.failures_among(&installables, &errors, store)? {
            let log = self
                .watch
                .attempts
                .get(&derivation)
                .map(|attempt| &attempt.log);
            let cause = Evidence {
                derivation: &derivation,
                log,
                nix_error: &nix_error,
            }
            .cause(self.watch.signatures);
            let is_of_patch = cause.is_some_and(|(found, _)| found.signature.in_patch_phase);
            let tried = trials
                .iter()
                .filter(|(_, trial)| *trial == derivation && is_of_patch)
                .map(|(package, _)| package);
            // A source that cannot be fetched is the real build's too.
            for failed in tried.chain(Some(&derivation).filter(|own| self.pending.has(own))) {
                self.failed.insert(
                    failed.clone(),
                    Failed {
                        shown_by: derivation.clone(),
                        nix_error: nix_error.clone(),
                    },
                );
            }
        }
        Ok(())
    }

    /// Some errors end Nix in spite of `--keep-going`, such as a feature that no machine has. It is then started again without that build.
    fn build(&mut self, choice: &Choice<'_>, store: &Store) -> Result<()> {
        loop {
            let wanted = self.still_possible(choice);
            if wanted.is_empty() {
                return Ok(());
            }
            let errors =
                self.watch
                    .build(store, &wanted, "building", store.to_build(&wanted)?.len())?;
            self.valid = valid_outputs(choice, store)?;
            let known = self.failed.len();
            for (derivation, nix_error) in self.failures_among(&wanted, &errors, store)? {
                self.failed.entry(derivation.clone()).or_insert(Failed {
                    shown_by: derivation,
                    nix_error,
                });
            }
            if self.failed.len() == known {
                self.last_error = Some(errors.first().cloned().unwrap_or_else(|| {
                    "Nix ended without an error, and the store lacks the outputs".to_owned()
                }));
                return Ok(());
            }
        }
    }
}
