//! Moving pins to other tags.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod fetch;
mod left_behind;
mod llvm;
pub mod nix_check;
pub mod other_systems;
mod prerequisites;
mod relocate;
mod renew;
pub mod report;
mod rewrite;
pub mod unmoved;
mod verify;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

pub use report::UpdateReport;

use crate::model::Scope;
use crate::nix_cli::nix::Nix;
use crate::read::{Locator, Tree};
use crate::release::{MovePlan, Pin, Planner, Refusal, Relocation, Request, pins};
use crate::text::{Change, changes_from_edits};
use crate::upstream::{Upstream, moved_projects};
use nix_check::CheckInputs;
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
    pub check_inputs: Option<CheckInputs>,
    /// Those that were asked for, and then those that were found.
    pub relocations: Vec<Relocation>,
    /// The packages whose version is padded to three numbers.
    pub padded: Vec<String>,
}

impl Update {
    pub fn new(report: UpdateReport, changes: Vec<Change>) -> Self {
        Self {
            report,
            changes,
            ..Self::default()
        }
    }
}

pub struct Mover<'m> {
    pub upstream: &'m Upstream<'m>,
    pub nix: &'m NixOptions,
    /// Whether to make the edits that the move is sure to need, too.
    pub adapts_recipes: bool,
}

/// The edits of `--move`. Those packages join the request.
fn relocate(
    tree: &Tree,
    scope: &Scope,
    relocations: &[Relocation],
    request: &mut Request,
) -> Result<Vec<Change>> {
    let names = Vec::from_iter(relocations.iter().map(|relocation| relocation.name.clone()));
    if let Some(name) = names.iter().find(|name| request.hold.contains(name)) {
        bail!("`{name}` is both moved and held");
    }
    if !request.is_for_whole_set() {
        request.names.extend(names);
    }
    request.relocations.extend_from_slice(relocations);
    changes_from_edits(&relocate::edits(tree, scope, relocations)?)
}

/// A package may be held though it has no pin.
fn without_idle_holds(tree: &Tree, scope: &Scope, pins: &[Pin<'_>], request: &Request) -> Request {
    let mut request = request.clone();
    request.hold.retain(|name| {
        scope.package(name).is_none() || pins::find(tree, scope, pins, name).is_ok()
    });
    request
}

impl Mover<'_> {
    /// `scope` is that of `tree`, with its hashes.
    pub fn run(&self, tree: &Tree, scope: &Scope, mut request: Request) -> Result<Update> {
        let relocations = std::mem::take(&mut request.relocations);
        if relocations.is_empty() {
            self.plan_and_move(tree, scope, request)
        } else {
            self.relocate_and_move(tree, scope, &relocations, request)
        }
    }

    /// The tag that the whole set would go to, and the projects that have gone into a monorepo by then.
    pub fn destination(
        &self,
        tree: &Tree,
        scope: &Scope,
        request: &Request,
    ) -> Result<(Option<String>, Vec<Relocation>)> {
        let pins = pins::collect(tree, scope);
        let request = without_idle_holds(tree, scope, &pins, request);
        let planner = Planner::new(tree, scope, &pins, &request)?;
        let plan = planner.plan(&self.upstream.listings(planner.repos())?)?;
        let relocations =
            prerequisites::relocations(self.upstream, &planner, &plan, &pins, &request)?;
        Ok((plan.release.map(|release| release.to), relocations))
    }

    /// Fails with all that would keep the named packages from moving. No source is hashed for that.
    pub fn refuse_early(&self, tree: &Tree, scope: &Scope, mut request: Request) -> Result<()> {
        let relocations = std::mem::take(&mut request.relocations);
        let tree = &tree.after(&relocate(tree, scope, &relocations, &mut request)?)?;
        let scope = tree.read_sound_hashes()?;
        let pins = pins::collect(tree, &scope);
        let planner = Planner::new(tree, &scope, &pins, &request)?;
        let plan = planner.plan(&self.upstream.listings(planner.repos())?)?;
        let nix = Nix::find(&tree.root, self.nix.nixpkgs.as_ref());
        let mut refusals = obstacles(tree, self.upstream, &plan, &nix);
        refusals.extend(fetch::missing_paths(self.upstream, &plan)?);
        refuse(&refusals, true)
    }

    fn relocate_and_move(
        &self,
        tree: &Tree,
        scope: &Scope,
        relocations: &[Relocation],
        mut request: Request,
    ) -> Result<Update> {
        let changes = relocate(tree, scope, relocations, &mut request)?;
        let tree = tree.after(&changes)?;
        let mut update = self.plan_and_move(&tree, &tree.read_sound_hashes()?, request)?;
        update.changes = Change::chain(changes, update.changes);
        update.relocations.splice(..0, relocations.iter().cloned());
        Ok(update)
    }

    fn plan_and_move(&self, tree: &Tree, scope: &Scope, request: Request) -> Result<Update> {
        let pins = pins::collect(tree, scope);
        let planned = without_idle_holds(tree, scope, &pins, &request);
        let planner = Planner::new(tree, scope, &pins, &planned)?;
        let plan = planner.plan(&self.upstream.listings(planner.repos())?)?;
        if self.adapts_recipes {
            // Those are other pins then, so only this case takes a second plan.
            let found =
                prerequisites::relocations(self.upstream, &planner, &plan, &pins, &request)?;
            if !found.is_empty() {
                return self.relocate_and_move(tree, scope, &found, request);
            }
        }
        self.carry_out(tree, scope, &plan, &request)
    }

    fn carry_out(
        &self,
        tree: &Tree,
        scope: &Scope,
        plan: &MovePlan<'_>,
        request: &Request,
    ) -> Result<Update> {
        let upstream = self.upstream;
        let held = Vec::from_iter(
            request
                .hold
                .iter()
                .map(|name| scope.owner_of(name).unwrap_or(name).clone()),
        );
        let (nix, may_hold) = (
            Nix::find(&tree.root, self.nix.nixpkgs.as_ref()),
            request.is_for_whole_set(),
        );
        refuse(&obstacles(tree, upstream, plan, &nix), may_hold)?;
        refuse(&fetch::missing_paths(upstream, plan)?, may_hold)?;

        let hashed = fetch::hash_all(upstream, nix.as_ref().ok(), &plan.moves)?;
        let paddings = if self.adapts_recipes {
            prerequisites::paddings(tree, plan)
        } else {
            Vec::new()
        };
        let (padded, paddings): (Vec<_>, Vec<_>) = paddings.into_iter().unzip();
        let changes = changes_from_edits(&[rewrite::edits(&hashed)?, paddings].concat())?;
        let (locator, mut findings) = (
            Locator::new(tree, scope),
            Findings {
                held,
                ..Findings::default()
            },
        );
        if changes.is_empty() {
            return Ok(Update::new(
                UpdateReport::new(&locator, plan, &hashed, &findings, &[]),
                changes,
            ));
        }

        let after = tree
            .after(&changes)?
            .read_sound_hashes()
            .context("nothing was written, because the edited scope would not evaluate")?;
        findings.breakage = verify::edited_scope(scope, &hashed, &after)?;
        refuse(
            &left_behind::refusals(plan, &after, &findings.held),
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
        findings.renewals = renewer.renew_all(scope, &hashed, &mut edited)?;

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
            report: UpdateReport::new(&locator, plan, &hashed, &findings, &edited.changes),
            changes: edited.changes,
            padded,
            relocations: Vec::new(),
            check_inputs: Some(CheckInputs {
                fresh_hashes,
                breakage: findings.breakage,
                ..CheckInputs::of(scope)
            }),
        })
    }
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
