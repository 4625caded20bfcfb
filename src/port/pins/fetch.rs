//! Gets the hash of each move, fetching each repository once.

use std::collections::BTreeMap;

use std::sync::Mutex;

use anyhow::{Context, Result};

use super::llvm;
use crate::disk::nar::hash_tree;
use crate::model::{Cone, FetchOption, Revision};
use crate::nix_cli::nix::Nix;
use crate::release::{Move, MovePlan, Refusal};
use crate::text::count;
use crate::upstream::Upstream;
use crate::upstream::moved_projects::ProjectDirectories;

/// More would multiply git's memory, and gain little on one connection's worth of bandwidth.
const REPOS_AT_ONCE: usize = 2;

/// A move, with what its new source has shown.
#[derive(Clone)]
pub struct HashedMove<'m> {
    pub step: &'m Move<'m>,
    pub hash: String,
    pub commit: Option<String>,
    pub llvm_version: Option<String>,
}

impl HashedMove<'_> {
    pub fn changes_nothing(&self) -> bool {
        let pin = self.step.pin;
        let is_same_commit = pin
            .recorded_commit()
            .is_none_or(|recorded| self.commit.as_deref() == Some(recorded));
        pin.rev.text == self.step.to.rev && pin.hash() == Some(&self.hash) && is_same_commit
    }
}

type Moves<'m> = Vec<&'m Move<'m>>;

fn grouped<'m, K: Ord>(
    moves: impl IntoIterator<Item = &'m Move<'m>>,
    key: fn(&'m Move<'m>) -> K,
) -> BTreeMap<K, Moves<'m>> {
    let mut groups: BTreeMap<K, Moves<'m>> = BTreeMap::new();
    for step in moves {
        groups.entry(key(step)).or_default().push(step);
    }
    groups
}

/// The moves that need Nix in vain.
pub fn lacking_nix(moves: &[Move<'_>], nix: &Result<Nix>) -> Vec<Refusal> {
    let refusal = |step: &Move<'_>| {
        let why = step.method.need_of_nix()?;
        let lack = match (nix, &step.pin.attr_path) {
            (Err(error), _) => error.to_string(),
            (_, None) => "no attribute of its package holds it; make it one".to_owned(),
            _ => return None,
        };
        Some(Refusal::new(
            step.pin,
            format!("only Nix can hash its source ({why}), and {lack}"),
        ))
    };
    moves.iter().filter_map(refusal).collect()
}

/// Sparse paths that the new tag lacks. Only directory listings are fetched for this.
pub fn missing_paths(upstream: &Upstream<'_>, plan: &MovePlan<'_>) -> Result<Vec<Refusal>> {
    // Outside cone mode the entries are patterns.
    let with_paths = plan.moves.iter().filter(|step| {
        !step.method.cone().is_everything() && !step.method.has(FetchOption::NonConeMode)
    });
    let mut refusals = Vec::new();
    for (revision, moves) in grouped(with_paths, |step| &step.to) {
        let cones: Vec<Cone> = moves.iter().map(|step| step.method.cone()).collect();
        cones.iter().try_for_each(Cone::check_names)?;
        let missing = upstream
            .checkout(revision)?
            .missing(Cone::union(&cones).directories())?;
        if missing.is_empty() {
            continue;
        }
        let others = plan.anchors.iter().filter(|anchor| *anchor != revision);
        let projects = ProjectDirectories::among(upstream, [revision].into_iter().chain(others));
        for (step, cone) in moves.iter().zip(&cones) {
            for path in cone
                .directories()
                .iter()
                .filter(|path| missing.contains(path))
            {
                let hint = projects.hint(
                    &step.pin.name,
                    &[&path.file_name().unwrap_or_default().to_string_lossy()],
                );
                refusals.push(Refusal::new(
                    step.pin,
                    format!("{} does not exist in {revision}{hint}", path.display()),
                ));
            }
        }
    }
    Ok(refusals)
}

/// The results are in the order of `moves`.
pub fn hash_all<'m>(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    moves: &'m [Move<'m>],
) -> Result<Vec<HashedMove<'m>>> {
    let queue = Mutex::new(Vec::from_iter(
        grouped(moves, |step| &step.to.repo).into_values(),
    ));
    let mut hashed = Vec::new();
    // Plain threads: a rayon worker that waits for a repository's lock could be asked to take it again.
    std::thread::scope(|threads| {
        let workers =
            [(); REPOS_AT_ONCE].map(|()| threads.spawn(|| hash_queued(upstream, nix, &queue)));
        for worker in workers {
            hashed.extend(
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            );
        }
        anyhow::Ok(())
    })?;
    hashed.sort_by_cached_key(|done| moves.iter().position(|step| std::ptr::eq(step, done.step)));
    Ok(hashed)
}

/// Takes one repository after another. A failure empties the queue, which stops the other workers too.
fn hash_queued<'m>(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    queue: &Mutex<Vec<Moves<'m>>>,
) -> Result<Vec<HashedMove<'m>>> {
    let mut hashed = Vec::new();
    while let Some(moves) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
        let outcome = hash_repo(upstream, nix, moves);
        if outcome.is_err()
            && let Ok(mut queue) = queue.lock()
        {
            queue.clear();
        }
        hashed.extend(outcome?);
    }
    Ok(hashed)
}

fn hash_repo<'m>(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    moves: Moves<'m>,
) -> Result<Vec<HashedMove<'m>>> {
    let (from_checkout, alone): (Moves<'m>, Moves<'m>) = moves
        .into_iter()
        .partition(|step| step.method.uses_git() && step.method.need_of_nix().is_none());
    let mut hashed = Vec::new();
    for (revision, moves) in grouped(from_checkout, |step| &step.to) {
        hashed.extend(hash_checkout(upstream, revision, moves)?);
    }
    for step in alone {
        let twin = hashed
            .iter()
            .find(|done| done.step.to == step.to && done.step.method == step.method);
        hashed.push(match twin.filter(|_| step.method.need_of_nix().is_none()) {
            Some(twin) => HashedMove {
                step,
                ..twin.clone()
            },
            None => hash_alone(upstream, nix, step)
                .with_context(|| format!("cannot hash the source of {}", step.pin.name))?,
        });
    }
    Ok(hashed)
}

fn hash_checkout<'m>(
    upstream: &Upstream<'_>,
    revision: &Revision,
    moves: Moves<'m>,
) -> Result<Vec<HashedMove<'m>>> {
    let cones_of = |moves: &Moves<'m>| Vec::from_iter(moves.iter().map(|step| step.method.cone()));
    let all = Cone::union(&cones_of(&moves));
    let hashing = format!("hashing {} of {revision}", count(moves.len(), "source"));
    let (with_submodules, plain): (Moves<'m>, Moves<'m>) = moves
        .into_iter()
        .partition(|step| step.method.has_submodules());
    let mut checkout = upstream.checkout(revision)?;
    let (mut hashes, llvm_version) = checkout.read_stored(&all, |tree| {
        let _task = upstream.progress.start(&hashing);
        let hashes = tree.hashes(&cones_of(&plain), false)?;
        Ok((hashes, llvm::version_in(|file| tree.bytes(file))?))
    })?;
    // Git gets submodules only into a checkout.
    if !with_submodules.is_empty() {
        let cones = cones_of(&with_submodules);
        checkout.populate(&Cone::union(&cones), true)?;
        hashes.extend(checkout.populated().hashes(&cones, true)?);
    }
    let steps = plain.into_iter().chain(with_submodules);
    let hashed = steps.zip(hashes).map(|(step, hash)| HashedMove {
        step,
        hash,
        commit: Some(checkout.commit.clone()),
        llvm_version: llvm_version.clone(),
    });
    Ok(hashed.collect())
}

fn hash_alone<'m>(
    upstream: &Upstream<'_>,
    nix: Option<&Nix>,
    step: &'m Move<'m>,
) -> Result<HashedMove<'m>> {
    let with = |hash, llvm_version| HashedMove {
        step,
        hash,
        commit: step.to.commit.clone(),
        llvm_version,
    };
    if step.method.need_of_nix().is_some() {
        let (nix, attr_path) = nix
            .zip(step.pin.attr_path.as_ref())
            .context("it needs Nix")?;
        let _task = upstream
            .progress
            .start(&format!("hashing {} with Nix", step.to));
        let url = upstream.fetch_url(&step.to, &step.method)?;
        let hash = nix.hash(attr_path, url.as_str(), &step.to, &step.method)?;
        return Ok(with(hash, None));
    }
    let download = upstream.download(&step.as_fetched()?, &step.method)?;
    upstream.warn_of_drift(&step.to, &step.method, &download);
    if step.method.is_packed() {
        return Ok(with(download.hash, None));
    }
    download.unpacked(|tree| {
        let llvm_version = llvm::version_in(|file| Ok(std::fs::read(tree.join(file)).ok()))?;
        Ok(with(hash_tree(tree)?, llvm_version))
    })
}
