//! The same packages at the revision of `--since`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::BuildRequest;
use super::choice::{Choice, Chosen, dependents_file};
use crate::builds::report::BuildReport;
use crate::disk::TemporaryDirectory;
use crate::git::work_tree::WorkTree;
use crate::nix_cli::jobs::{Derivation, Evaluated, Evaluator, JobQuery};
use crate::nix_cli::nix::Nix;
use crate::progress::Progress;
use crate::read::Tree;

/// By whether it is a dependent, and by name. `None` for one that was there, and did not evaluate.
#[derive(Default)]
pub struct Earlier(BTreeMap<(bool, String), Option<Derivation>>);

impl Earlier {
    pub fn commit(work_tree: Option<&WorkTree>, root: &Path, revision: &str) -> Result<String> {
        let work_tree = work_tree.with_context(|| {
            format!(
                "--since needs a git repository with a commit, and {} is in none",
                root.display()
            )
        })?;
        let commit = work_tree
            .commit_of(&format!("{revision}^{{commit}}"))
            .filter(|_| !revision.starts_with('-'));
        commit.with_context(|| format!("{} has no commit `{revision}`", work_tree.top.display()))
    }

    pub fn evaluate(
        work_tree: &WorkTree,
        commit: &str,
        tree: &Tree,
        choice: &Choice<'_>,
        request: &BuildRequest,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (task, scratch) = (
            progress.start(&format!("evaluating commit {commit:.12}")),
            TemporaryDirectory::new()?,
        );
        let top = work_tree.export(commit, scratch.path())?;
        let then = |path: &Path| {
            Some(
                top.join(
                    path.canonicalize()
                        .ok()?
                        .strip_prefix(&work_tree.top)
                        .ok()?,
                ),
            )
            .filter(|path| path.exists())
        };
        let mut earlier = Self::default();
        let Some(root) =
            then(&tree.root).filter(|root| root.join(crate::read::ENTRY_FILE).exists())
        else {
            return Ok(earlier);
        };
        let nixpkgs = request
            .nixpkgs
            .as_ref()
            .map(|named| then(named).unwrap_or_else(|| named.clone()));
        // The scope's own nixpkgs may be outside its repository.
        let around = || crate::nix_cli::nix::nixpkgs_directory(&tree.root, None);
        let nix =
            Nix::find(&root, nixpkgs.as_ref()).or_else(|_| Nix::find(&root, around().as_ref()))?;
        let evaluator = Evaluator {
            nix,
            store: &request.store,
            max_memory: request.max_memory,
        };

        let of_dependents = choice.of_dependents.clone().zip(
            dependents_file(&root).or_else(|| choice.of_dependents.as_ref()?.dependents.clone()),
        );
        let of_dependents = of_dependents.map(|(request, file)| JobQuery {
            dependents: Some(file),
            ..request
        });
        for asked in [Some(choice.of_packages.clone()), of_dependents]
            .into_iter()
            .flatten()
        {
            let jobs = evaluator.jobs(&asked, &*task).unwrap_or_else(|error| {
                progress.note(&format!(
                    "warning: all counts as changed, since at commit {commit:.12} {error:#}"
                ));
                Vec::new()
            });
            for job in jobs {
                let derivation = match job.outcome {
                    Evaluated::Found(found) => Some(found),
                    // A name that did not exist then.
                    Evaluated::Failed(Some(error))
                        if !asked.names.is_empty() && error.starts_with("error: attribute '") =>
                    {
                        continue;
                    }
                    Evaluated::Failed(_) => None,
                    Evaluated::Unavailable | Evaluated::NoPackage => continue,
                };
                earlier
                    .0
                    .insert((asked.dependents.is_some(), job.name), derivation);
            }
        }
        Ok(earlier)
    }

    fn of(&self, chosen: &Chosen) -> Option<&Option<Derivation>> {
        self.0.get(&(chosen.is_dependent, chosen.name.clone()))
    }

    pub fn derivation_of(&self, chosen: &Chosen) -> Option<&Derivation> {
        self.of(chosen)?.as_ref()
    }

    /// A package of the set that does not evaluate stays, since nothing shows that it is unchanged.
    pub fn leave_out_unchanged(&self, choice: &mut Choice<'_>, report: &mut BuildReport) {
        let before = choice.chosen.len();
        choice
            .chosen
            .retain(|chosen| match (self.of(chosen), &chosen.derivation) {
                (Some(Some(then)), Ok(now)) => then.outputs != now.outputs,
                (Some(None), Err(_)) if chosen.is_dependent => {
                    report.failing_before.push(chosen.name.clone());
                    false
                }
                _ => true,
            });
        report.unchanged = before - choice.chosen.len();
    }
}
