//! From evaluations, builds and the store to one result for each package.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::choice::{Choice, Chosen};
use super::earlier::Earlier;
use super::rounds::Builds;
use crate::builds::explain::{Evidence, Explainer};
use crate::builds::report::{BuildStatus, PackageResult, Trend};
use crate::builds::sizes::Closure;
use crate::nix_cli::jobs::Evaluator;
use crate::nix_cli::store::{Store, name_of};
use crate::progress::Progress;

/// Each takes a run of Nix, and one broken package can take hundreds of dependents along.
const ERRORS_ASKED_FOR: usize = 40;

/// The derivation of the package that `derivation` is, or is a piece of, as its source and its shards are.
fn owner_of<'b>(derivation: &'b str, builds: &'b Builds<'_>) -> Option<&'b str> {
    let nearest = builds
        .pending
        .nearest_packages(derivation, |own| builds.packages.contains_key(own));
    let name = name_of(derivation);
    let is_namesake = |package: &&str| {
        let attribute = builds.packages[*package]
            .0
            .rsplit('.')
            .next()
            .unwrap_or_default();
        *package == derivation
            || name
                .strip_prefix(attribute)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let is_download = name.ends_with("source") || name.contains(".tar") || name.ends_with(".patch");
    let only_user = nearest
        .first()
        .filter(|_| nearest.len() == 1 && is_download);
    nearest
        .iter()
        .copied()
        .find(is_namesake)
        .or(only_user.copied())
}

pub fn of_builds(
    choice: &Choice<'_>,
    builds: &Builds<'_>,
    explainer: &Explainer<'_>,
) -> Vec<PackageResult> {
    // By the derivation of its package, or by its own if it belongs to none.
    let mut failures: BTreeMap<&str, PackageResult> = BTreeMap::new();
    let mut blockers: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for (derivation, failed) in &builds.failed {
        let owner = owner_of(derivation, builds).unwrap_or(derivation);
        let known = builds.packages.get(owner);
        let mut package = known
            .map_or(name_of(derivation), |(name, _)| name)
            .to_owned();
        if known.is_none()
            && builds
                .failed
                .keys()
                .any(|other| other != derivation && name_of(other) == package)
        {
            package = derivation.rsplit('/').next().unwrap_or_default().to_owned();
        }
        for waiting in builds.pending.waiting_for(derivation) {
            blockers.entry(waiting).or_default().insert(package.clone());
        }
        if let Some(result) = failures.get_mut(owner) {
            result.failure.failed_derivations.push(derivation.clone());
            continue;
        }
        let log = builds
            .watch
            .attempts
            .get(&failed.shown_by)
            .map(|attempt| &attempt.log);
        let evidence = Evidence {
            derivation: &failed.shown_by,
            log,
            nix_error: &failed.nix_error,
        };
        let failure = explainer.of_build(
            &package,
            known.and_then(|(_, found)| found.position.as_deref()),
            &evidence,
        );
        failures.insert(
            owner,
            PackageResult {
                package,
                status: BuildStatus::Failed,
                failure,
                derivation: Some(owner.to_owned()),
                ..PackageResult::default()
            },
        );
    }

    let mut results = Vec::new();
    for (chosen, found) in choice.evaluated() {
        let path = found.path.as_str();
        let mut result = failures.remove(path).unwrap_or_else(|| {
            let mut result = PackageResult {
                derivation: Some(found.path.clone()),
                ..PackageResult::default()
            };
            if builds.is_valid(found) {
                result.status = if builds.pending.has(path) {
                    BuildStatus::Built
                } else {
                    BuildStatus::Cached
                };
            } else if let Some(names) = blockers.get(path) {
                (result.status, result.blocked_by) =
                    (BuildStatus::Blocked, names.iter().cloned().collect());
            } else if let Some(nix_error) = &builds.last_error {
                result.status = BuildStatus::Failed;
                result.failure = explainer.of_build(
                    &chosen.name,
                    found.position.as_deref(),
                    &Evidence {
                        derivation: path,
                        log: None,
                        nix_error,
                    },
                );
            }
            result
        });
        (result.package, result.dependent) = (chosen.name.clone(), chosen.is_dependent);
        results.push(result);
    }
    results.extend(failures.into_values());

    for (derivation, attempt) in builds
        .watch
        .attempts
        .iter()
        .filter(|(derivation, _)| builds.pending.has(derivation))
    {
        let owner = owner_of(derivation, builds).unwrap_or(derivation);
        for result in results
            .iter_mut()
            .filter(|result| result.derivation.as_deref() == Some(owner))
        {
            result.seconds =
                Some(((result.seconds.unwrap_or(0.0) + attempt.seconds) * 100.0).round() / 100.0);
            // Hydra's limit is for each derivation.
            result.log_bytes = result.log_bytes.max(Some(attempt.log.bytes));
        }
    }
    results
}

/// One that has the very error of a package that it needs is blocked by that package.
pub fn of_evaluation(
    choice: &Choice<'_>,
    evaluator: &Evaluator<'_>,
    explainer: &Explainer<'_>,
    progress: &dyn Progress,
) -> Result<Vec<PackageResult>> {
    let mut failed = Vec::from_iter(
        choice
            .chosen
            .iter()
            .filter(|chosen| chosen.derivation.is_err()),
    );
    if failed.is_empty() {
        return Ok(Vec::new());
    }
    let ranks = crate::model::graph::Graph::of(choice.scope).ranks();
    let rank_of = |chosen: &Chosen| {
        ranks
            .get(chosen.name.as_str())
            .or(ranks.get(chosen.name.split('.').next()?))
            .copied()
    };
    failed.sort_by_key(|chosen| (chosen.is_dependent, rank_of(chosen).unwrap_or(usize::MAX)));

    let (task, mut results, mut asked) = (
        progress.start("asking for the errors of evaluation"),
        Vec::new(),
        0,
    );
    // For each package so far: its error, and the package whose fault that is.
    let mut origins: BTreeMap<&str, (String, &str)> = BTreeMap::new();
    for chosen in failed {
        let request = choice
            .of_dependents
            .as_ref()
            .filter(|_| chosen.is_dependent)
            .unwrap_or(&choice.of_packages);
        let error = match &chosen.derivation {
            Err(Some(error)) => error.clone(),
            _ if chosen.is_dependent && asked >= ERRORS_ASKED_FOR => format!(
                "Nix was asked for the errors of only the first {ERRORS_ASKED_FOR} dependents that fail."
            ),
            _ => {
                asked += usize::from(chosen.is_dependent);
                task.status(&chosen.name);
                evaluator.error_of(request, &chosen.name)?
            }
        };
        let needs = |name: &str| {
            chosen.is_dependent
                || choice.scope.package(&chosen.name).is_some_and(|package| {
                    package
                        .deps
                        .iter()
                        .any(|dep| Some(dep.as_str()) == name.split('.').next())
                })
        };
        let origin = origins
            .iter()
            .find(|(name, (theirs, _))| *theirs == error && needs(name))
            .map(|(_, (_, origin))| *origin);
        let mut result = PackageResult {
            package: chosen.name.clone(),
            dependent: chosen.is_dependent,
            ..PackageResult::default()
        };
        match origin {
            Some(origin) => {
                (result.status, result.blocked_by) = (BuildStatus::Blocked, vec![origin.to_owned()])
            }
            None => {
                (result.status, result.failure) = (
                    BuildStatus::Failed,
                    explainer.of_evaluation(&chosen.name, &error),
                )
            }
        }
        if !chosen.is_dependent {
            origins.insert(&chosen.name, (error, origin.unwrap_or(&chosen.name)));
        }
        results.push(result);
    }
    Ok(results)
}

/// Also marks a failure as new if the package evaluated, or was built, at the earlier revision.
pub fn add_sizes(
    results: &mut [PackageResult],
    choice: &Choice<'_>,
    earlier: &Earlier,
    store: &Store,
    progress: &dyn Progress,
) -> Result<()> {
    let then = Vec::from_iter(
        choice
            .chosen
            .iter()
            .filter_map(|chosen| earlier.derivation_of(chosen)),
    );
    let all = choice
        .evaluated()
        .map(|(_, found)| found)
        .chain(then.iter().copied());
    let mut infos = store.closures(&Vec::from_iter(
        all.flat_map(|found| found.outputs.values())
            .map(String::as_str),
    ))?;
    let absent = |infos: &crate::nix_cli::store::PathInfos| {
        let lacking = then
            .iter()
            .filter(|found| found.wanted_paths().any(|path| !infos.contains_key(path)));
        Vec::from_iter(
            lacking
                .flat_map(|found| found.outputs.values())
                .map(String::as_str),
        )
    };
    if !absent(&infos).is_empty() {
        let _task = progress.start("asking the caches for the earlier sizes");
        for cache in store.caches()? {
            match cache.closures(&absent(&infos)) {
                Ok(found) => infos.extend(found),
                Err(error) => progress.note(&format!("warning: {error:#}")),
            }
        }
    }

    for chosen in &choice.chosen {
        let Some(result) = results.iter_mut().find(|result| {
            result.package == chosen.name && result.dependent == chosen.is_dependent
        }) else {
            continue;
        };
        let then = earlier.derivation_of(chosen);
        let before = then.and_then(|found| Closure::of(found, &infos));
        if result.status == BuildStatus::Failed
            && (before.is_some() || then.is_some() && chosen.derivation.is_err())
        {
            result.change = Some(Trend::New);
        }
        if let Some(now) = chosen
            .derivation
            .as_ref()
            .ok()
            .filter(|_| result.status.is_good())
            .and_then(|found| Closure::of(found, &infos))
        {
            (result.output_bytes, result.closure_bytes) =
                (Some(now.output_bytes()), Some(now.bytes()));
            result.since = before.map(|before| now.beside(&before));
            result.outputs = now.outputs;
        }
    }
    Ok(())
}
