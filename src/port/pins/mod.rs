//! Moving pins to other tags.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod fetch;
pub mod foresight;
mod left_behind;
mod llvm;
pub mod nix_check;
pub mod other_systems;
mod relocate;
mod renew;
pub mod report;
mod rewrite;
pub mod unmoved;
mod verify;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

pub use report::UpdateReport;

use crate::nix_cli::nix::Nix;
use crate::read::{Locator, Tree};
use crate::release::{MovePlan, Planner, Refusal, Request, pins};
use crate::text::{Change, changes_from_edits};
use crate::upstream::{Upstream, moved_projects};
use nix_check::Evidence;
use renew::{Edited, Renewer};
use report::Findings;

#[derive(Clone)]
pub struct NixOptions {
    /// For what only Nix can hash, and for its check.
    pub nixpkgs: Option<PathBuf>,
    pub checks_with_nix: bool,
}

#[derive(Default)]
pub struct Update {
    pub report: UpdateReport,
    pub changes: Vec<Change>,
    /// `None` unless a source on GitHub has moved.
    pub evidence: Option<Evidence>,
}

impl Update {
    pub fn new(report: UpdateReport, changes: Vec<Change>) -> Self {
        Self {
            report,
            changes,
            evidence: None,
        }
    }
}

/// Fails with all that would keep the named packages from moving. No source is hashed for that.
pub fn refuse_early(
    tree: &Tree,
    upstream: &Upstream<'_>,
    mut request: Request,
    options: &NixOptions,
) -> Result<()> {
    let tree = &tree.after(&relocated(tree, &mut request)?)?;
    let scope = tree.read_sound_hashes()?;
    let pins = pins::collect(tree, &scope);
    let planner = Planner::new(tree, &scope, &pins, &request)?;
    let plan = planner.plan(&upstream.listings(planner.repos())?)?;
    let mut refusals = obstacles(
        tree,
        upstream,
        &plan,
        &Nix::find(&tree.root, options.nixpkgs.as_ref()),
    );
    refusals.extend(fetch::missing_paths(upstream, &plan)?);
    refuse(&refusals, true)
}

/// The edits of `--move`. Those packages join the request.
pub fn relocated(tree: &Tree, request: &mut Request) -> Result<Vec<Change>> {
    let names = Vec::from_iter(
        request
            .relocations
            .iter()
            .map(|relocation| relocation.name.clone()),
    );
    if names.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(name) = names.iter().find(|name| request.hold.contains(name)) {
        bail!("`{name}` is both moved and held");
    }
    if !request.is_for_whole_set() {
        request.names.extend(names);
    }
    changes_from_edits(&relocate::edits(
        tree,
        &tree.read_sound_scope()?,
        &request.relocations,
    )?)
}

fn obstacles(
    tree: &Tree,
    upstream: &Upstream<'_>,
    plan: &MovePlan<'_>,
    nix: &Result<Nix>,
) -> Vec<Refusal> {
    let mut refusals = moved_projects::explain_missing_tags(upstream, plan);
    refusals.extend(rewrite::obstacles(tree, &plan.moves));
    refusals.extend(fetch::lacking_nix(&plan.moves, nix));
    refusals
}

pub fn move_tags(
    tree: &Tree,
    upstream: &Upstream<'_>,
    mut request: Request,
    options: &NixOptions,
) -> Result<Update> {
    let scope = tree.read_sound_hashes()?;
    let pins = pins::collect(tree, &scope);
    let held = Vec::from_iter(
        request
            .hold
            .iter()
            .map(|name| scope.owner_of(name).unwrap_or(name).clone()),
    );
    // A package may be held though it has no pin.
    request.hold.retain(|name| {
        scope.package(name).is_none() || pins::find(tree, &scope, &pins, name).is_ok()
    });
    let planner = Planner::new(tree, &scope, &pins, &request)?;
    let plan = planner.plan(&upstream.listings(planner.repos())?)?;

    let (nix, may_hold) = (
        Nix::find(&tree.root, options.nixpkgs.as_ref()),
        request.is_for_whole_set(),
    );
    refuse(&obstacles(tree, upstream, &plan, &nix), may_hold)?;
    refuse(&fetch::missing_paths(upstream, &plan)?, may_hold)?;

    let hashed = fetch::hash_all(upstream, nix.as_ref().ok(), &plan.moves)?;
    let changes = changes_from_edits(&rewrite::edits(&hashed)?)?;
    let (locator, mut findings) = (
        Locator::new(tree, &scope),
        Findings {
            held,
            ..Findings::default()
        },
    );
    if changes.is_empty() {
        return Ok(Update::new(
            UpdateReport::new(&locator, &plan, &hashed, &findings, &[]),
            changes,
        ));
    }

    let after = tree
        .after(&changes)?
        .read_sound_hashes()
        .context("nothing was written, because the edited scope would not evaluate")?;
    findings.breakage = verify::edited_scope(&scope, &hashed, &after)?;
    refuse(
        &left_behind::refusals(&plan, &after, &findings.held),
        may_hold,
    )?;
    let mut edited = Edited {
        changes,
        scope: after,
    };
    let renewer = Renewer {
        tree,
        upstream,
        nix: &nix,
        held: &findings.held,
    };
    findings.renewals = renewer.renew_all(&scope, &hashed, &mut edited)?;

    let renewed = findings
        .renewals
        .iter()
        .filter_map(|renewal| renewal.new.clone());
    let fresh_hashes = hashed
        .iter()
        .map(|hashed| hashed.hash.clone())
        .chain(renewed)
        .collect();
    Ok(Update {
        report: UpdateReport::new(&locator, &plan, &hashed, &findings, &edited.changes),
        changes: edited.changes,
        evidence: Some(Evidence {
            fresh_hashes,
            breakage: findings.breakage,
            ..Evidence::of(&scope)
        }),
    })
}

/// Fails with every refusal at once.
fn refuse(refusals: &[Refusal], may_hold: bool) -> Result<()> {
    if refusals.is_empty() {
        return Ok(());
    }
    let lines = String::from_iter(
        refusals
            .iter()
            .map(|Refusal { name, reason }| format!("\n  {name}: {reason}")),
    );
    let mut holds = Vec::from_iter(
        refusals
            .iter()
            .map(|refusal| format!("--hold {}", refusal.name)),
    );
    holds.dedup();
    let way_out = if may_hold {
        format!("\nTo move the rest without them, add: {}", holds.join(" "))
    } else {
        String::new()
    };
    bail!("nothing was written, because these cannot move:{lines}{way_out}");
}
