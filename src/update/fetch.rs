//! Gets the hash of each move, fetching each repository once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::homes::Homes;
use super::plan::{Move, Plan};
use super::{Refusal, llvm};
use crate::scope::Tree;
use crate::scope::model::{Repo, Transport};
use crate::text::count;
use crate::upstream::nix::Nix;
use crate::upstream::{Cone, Revision, Upstream, hash_tree};

/// More would multiply git's memory, and gain little on one connection's worth of bandwidth.
const REPOS_AT_ONCE: usize = 2;

#[derive(Clone)]
pub struct Fetched {
    pub hash: String,
    pub commit: Option<String>,
    pub llvm_version: Option<String>,
}

impl Move<'_> {
    fn cone(&self) -> Cone {
        Cone::new(self.method.sparse_checkout())
    }

    fn has_submodules(&self) -> bool {
        matches!(
            self.method.transport,
            Transport::Git {
                submodules: true,
                ..
            }
        )
    }

    /// What keeps this from being hashed in-process, if anything does.
    fn nix_only(&self) -> Option<String> {
        let mut reasons: Vec<&str> = self
            .method
            .nix_only
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        if let Transport::Asset { name, unpack: true } = &self.method.transport
            && ![".tar.gz", ".tgz", ".tar"]
                .iter()
                .any(|ending| name.ends_with(ending))
        {
            reasons.push(name);
        }
        (!reasons.is_empty()).then(|| reasons.join(", "))
    }
}

/// Nix, if a move needs it. Moves that need it in vain are refused.
pub fn nix_for(
    tree: &Tree,
    moves: &[Move<'_>],
    nixpkgs: Option<&PathBuf>,
    refusals: &mut Vec<Refusal>,
) -> Option<Nix> {
    let needy: Vec<_> = moves
        .iter()
        .filter_map(|step| Some((step.pin, step.nix_only()?)))
        .collect();
    let nix = (!needy.is_empty()).then(|| Nix::find(&tree.root, nixpkgs))?;
    for (pin, why) in needy {
        let lack = match (&nix, &pin.attr_path) {
            (Err(error), _) => error.to_string(),
            (_, None) => "no attribute of its package holds it; make it one".to_owned(),
            _ => continue,
        };
        refusals.push(Refusal {
            name: pin.name.clone(),
            reason: format!("only Nix can hash its source ({why}), and {lack}"),
        });
    }
    nix.ok()
}

fn by_revision<'m, 's>(
    moves: impl Iterator<Item = &'m Move<'s>>,
) -> BTreeMap<&'m Revision, Vec<&'m Move<'s>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    moves.for_each(|step| groups.entry(&step.to).or_default().push(step));
    groups
}

/// Sparse paths that the new tag lacks. Only folder listings are fetched for this.
pub fn missing_paths(upstream: &Upstream<'_>, plan: &Plan<'_>) -> Result<Vec<Refusal>> {
    // Outside cone mode the entries are patterns.
    let has_paths = |step: &&Move<'_>| {
        !step.cone().is_everything()
            && step
                .method
                .nix_only
                .iter()
                .all(|(name, _)| name != "nonConeMode")
    };
    let mut refusals = Vec::new();
    for (revision, moves) in by_revision(plan.moves.iter().filter(has_paths)) {
        let cones: Vec<Cone> = moves.iter().map(|step| step.cone()).collect();
        cones.iter().try_for_each(Cone::check_names)?;
        let missing = upstream
            .checkout(revision)?
            .missing(Cone::union(&cones).folders())?;
        if missing.is_empty() {
            continue;
        }
        let homes = Homes::among(
            upstream,
            [revision]
                .into_iter()
                .chain(plan.anchors.iter().filter(|anchor| *anchor != revision)),
        );
        for (step, cone) in moves.iter().zip(&cones) {
            for path in cone.folders().iter().filter(|path| missing.contains(path)) {
                let hint = homes.hint(
                    &step.pin.name,
                    &[&path.file_name().unwrap_or_default().to_string_lossy()],
                );
                refusals.push(Refusal {
                    name: step.pin.name.clone(),
                    reason: format!("{} does not exist in {revision}{hint}", path.display()),
                });
            }
        }
    }
    Ok(refusals)
}

/// The results are in the order of `moves`.
pub fn hash_all(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    moves: &[Move<'_>],
) -> Result<Vec<Fetched>> {
    let mut repos: BTreeMap<&Repo, Vec<&Move<'_>>> = BTreeMap::new();
    moves
        .iter()
        .for_each(|step| repos.entry(&step.to.repo).or_default().push(step));
    let queue = std::sync::Mutex::new(repos.into_values().collect::<Vec<_>>());
    // Plain threads: a rayon worker that waits for a repository's lock could be asked to take it again.
    let work = || {
        let mut results = Vec::new();
        while let Some(moves) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
            match hash_repo(upstream, nix, &moves) {
                Ok(hashed) => results.extend(hashed),
                Err(error) => {
                    queue.lock().iter_mut().for_each(|queue| queue.clear());
                    return Err(error);
                }
            }
        }
        Ok(results)
    };
    let results = std::thread::scope(|threads| {
        let workers: Vec<_> = (0..REPOS_AT_ONCE).map(|_| threads.spawn(work)).collect();
        workers
            .into_iter()
            .map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect::<Result<Vec<_>>>()
    })?;
    let results = results.concat();
    let result_of = |step: &Move<'_>| {
        results
            .iter()
            .find(|(done, _)| std::ptr::eq(*done, step))
            .map(|(_, fetched)| fetched.clone())
    };
    moves
        .iter()
        .map(|step| result_of(step).context("a source was not fetched"))
        .collect()
}

fn hash_repo<'m, 's>(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    moves: &[&'m Move<'s>],
) -> Result<Vec<(&'m Move<'s>, Fetched)>> {
    let from_checkout = |step: &&Move<'_>| {
        matches!(step.method.transport, Transport::Git { .. }) && step.nix_only().is_none()
    };
    let mut results = Vec::new();
    for (revision, moves) in by_revision(moves.iter().copied().filter(from_checkout)) {
        let cones: Vec<Cone> = moves.iter().map(|step| step.cone()).collect();
        let mut checkout = upstream.checkout(revision)?;
        checkout.populate(
            &Cone::union(&cones),
            moves.iter().any(|step| step.has_submodules()),
        )?;
        let llvm_version = llvm::version_in(&checkout.root());
        let _task = upstream.progress.start(&format!(
            "hashing {} of {revision}",
            count(moves.len(), "source")
        ));
        let hashed = moves.par_iter().zip(&cones).map(|(step, cone)| {
            let hash = checkout.hash(cone, step.has_submodules())?;
            Ok((
                *step,
                Fetched {
                    hash,
                    commit: Some(checkout.commit.clone()),
                    llvm_version: llvm_version.clone(),
                },
            ))
        });
        results.extend(hashed.collect::<Result<Vec<_>>>()?);
    }
    for step in moves.iter().copied().filter(|step| !from_checkout(step)) {
        let twin = results.iter().find(|(done, _)| {
            step.nix_only().is_none() && (&done.to, &done.method) == (&step.to, &step.method)
        });
        let fetched = match twin {
            Some((_, fetched)) => fetched.clone(),
            None => hash_alone(upstream, nix, step)
                .with_context(|| format!("cannot hash the source of {}", step.pin.name))?,
        };
        results.push((step, fetched));
    }
    Ok(results)
}

fn hash_alone(upstream: &Upstream<'_>, nix: Option<&Nix>, step: &Move<'_>) -> Result<Fetched> {
    let (hash, llvm_version) = if step.nix_only().is_some() {
        let (nix, attr_path) = nix
            .zip(step.pin.attr_path.as_ref())
            .context("it needs Nix")?;
        (nix.hash(upstream, attr_path, &step.to, &step.method)?, None)
    } else {
        let download = upstream.download(&step.as_fetched()?, &step.method)?;
        match step.method.transport {
            Transport::Archive { unpack: true } | Transport::Asset { unpack: true, .. } => {
                download.unpacked(|tree| Ok((hash_tree(tree)?, llvm::version_in(tree))))?
            }
            _ => (download.hash, None),
        }
    };
    Ok(Fetched {
        hash,
        commit: step.to.commit.clone(),
        llvm_version,
    })
}
