//! Builds packages through Nix, and explains what failed.

mod choice;
mod earlier;
mod outcome;
mod rounds;

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use crate::builds::explain::Explainer;
use crate::builds::history::LastRun;
use crate::builds::report::BuildReport;
use crate::builds::signatures::Signatures;
use crate::builds::sizes::limit_warnings;
use crate::git::work_tree::WorkTree;
use crate::nix_cli::jobs::Evaluator;
use crate::nix_cli::nix::Nix;
use crate::nix_cli::store::Store;
use crate::progress::Progress;
use crate::read::Tree;
use choice::Choice;
use earlier::Earlier;
use rounds::Builds;

/// How far a run goes.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Evaluation,
    Patches,
    Builds,
}

pub struct BuildRequest {
    /// All packages if empty.
    pub names: Vec<String>,
    pub gpu: Option<String>,
    pub since: Option<String>,
    pub dependents: bool,
    pub until: Stage,
    pub signatures: Vec<PathBuf>,
    pub nixpkgs: Option<PathBuf>,
    pub max_memory: u64,
    pub store: Store,
    pub cache: PathBuf,
}

pub fn run(tree: &Tree, request: &BuildRequest, progress: &dyn Progress) -> Result<BuildReport> {
    let signatures = Signatures::read(&request.signatures)?;
    // Nix decides what there is. Our own reading only adds the recipes' files and the aliases, and may fail.
    let scope = tree.read_scope().unwrap_or_default();
    let nix = Nix::find(&tree.root, request.nixpkgs.as_ref())?;
    let evaluator = Evaluator {
        nix,
        store: &request.store,
        max_memory: request.max_memory,
    };
    let work_tree = WorkTree::around(&tree.root);
    let since = request
        .since
        .as_ref()
        .map(|revision| Earlier::commit(work_tree.as_ref(), &tree.root, revision))
        .transpose()?;

    let mut report = BuildReport {
        gpu: request.gpu.clone(),
        commit: work_tree
            .as_ref()
            .and_then(|work_tree| work_tree.commit_of("HEAD")),
        dirty: work_tree
            .as_ref()
            .map(WorkTree::is_dirty)
            .transpose()?
            .unwrap_or(false),
        since: since.clone(),
        ..BuildReport::default()
    };
    let mut choice = Choice::new(tree, &scope, &evaluator, request, progress)?;
    let earlier = match work_tree.as_ref().zip(since) {
        Some((work_tree, commit)) => {
            Earlier::evaluate(work_tree, &commit, tree, &choice, request, progress)?
        }
        None => Earlier::default(),
    };
    if request.since.is_some() {
        earlier.leave_out_unchanged(&mut choice, &mut report);
    }
    report.skipped = std::mem::take(&mut choice.skipped);

    let explainer = Explainer {
        root: &tree.root,
        scope: &scope,
        signatures: &signatures,
        nixpkgs: request.nixpkgs.as_ref(),
        nixpkgs_names: OnceLock::new(),
    };
    let builds = Builds::run(&choice, &evaluator, request, &signatures, progress)?;
    report.results = outcome::of_builds(&choice, &builds, &explainer);
    report.results.extend(outcome::of_evaluation(
        &choice, &evaluator, &explainer, progress,
    )?);
    outcome::add_sizes(
        &mut report.results,
        &choice,
        &earlier,
        &request.store,
        progress,
    )?;

    let mut history = LastRun::read(&request.cache, &tree.root, request.gpu.as_deref());
    report.has_earlier_run = !history.is_empty();
    report
        .results
        .iter_mut()
        .for_each(|result| history.compare(result));
    if let Err(error) = history.write() {
        progress.note(&format!(
            "warning: {error:#}; the next run will not know of this one"
        ));
    }
    report.rank();
    report.limits = report.results.iter().flat_map(limit_warnings).collect();
    Ok(report)
}
