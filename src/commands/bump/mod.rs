//! The whole move to a release: pins, patches, certain edits and generated files, and the list of what is left.
//!
//! All edits go into one draft of the scope. Nix checks that draft, and its changes are one transaction.

mod checks;
mod pass;

use anyhow::{Result, anyhow};

use crate::commands::update::{self, UpdateOptions};
use crate::git::commits::PlannedCommit;
use crate::model::Scope;
use crate::model::accepted::Acceptances;
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::port::bump::report::Followed;
use crate::port::bump::{BumpReport, commits};
use crate::port::old_pins::Start;
use crate::port::pins::Mover;
use crate::port::pins::nix_check::{self, CheckInputs};
use crate::read::Tree;
use crate::release::Request;
use crate::text::{Change, Faults};
use crate::upstream::Upstream;
use pass::Pass;

pub struct Bump {
    pub report: BumpReport,
    pub changes: Vec<Change>,
    before: Scope,
}

/// Items of the list, by their ids.
pub struct Acceptance {
    pub ids: Vec<String>,
    pub reason: String,
}

pub struct Bumper<'b> {
    pub upstream: &'b Upstream<'b>,
    pub options: &'b UpdateOptions,
    /// Findings of `check` to ignore.
    pub allowances: &'b [String],
    /// The release that the patches are against, in place of the one that git's history has.
    pub from: Option<String>,
    pub acceptance: Option<Acceptance>,
}

impl Bump {
    /// They add up to its changes. `tree` is the one that it was prepared from.
    pub fn commits(&self, tree: &Tree) -> Vec<PlannedCommit> {
        commits::split(tree, &self.before, &self.changes, &self.report)
    }
}

impl Bumper<'_> {
    pub fn mover(&self) -> Mover<'_> {
        Mover {
            upstream: self.upstream,
            nix: &self.options.nix,
            adapts_recipes: true,
        }
    }

    /// The report for a scope in which all that could move is held.
    pub fn look_at(&self, tree: &Tree) -> Result<BumpReport> {
        let mut report = BumpReport::of(tree);
        report.rank(
            checks::findings(tree, self.allowances)?,
            &tree.read_scope()?,
            &Acceptances::read(&tree.root)?,
        );
        Ok(report)
    }

    /// Writes nothing.
    pub fn prepare(&self, tree: &Tree, request: Request) -> Result<Bump> {
        let before = tree.read_everything()?;
        Faults::check(&before.faults)?;
        let moved = update::move_pins(tree, &before, &self.mover(), &request, &self.options.site)?;
        let mut report = BumpReport {
            update: moved.report,
            followed: moved.relocations.iter().map(Followed::of).collect(),
            ..BumpReport::of(tree)
        };
        let mut check_inputs = moved
            .check_inputs
            .unwrap_or_else(|| CheckInputs::of(&before));

        let mut scope_copy = ScopeCopy::of(&tree.root)?;
        scope_copy.write(&scope_copy.copies_of(moved.changes))?;
        let pass = Pass {
            bumper: self,
            start: Start {
                tree,
                scope: &before,
            },
            request: &request,
            report: &mut report,
            check_inputs: &mut check_inputs,
        };
        pass.run(&mut scope_copy, &moved.padded).map_err(|error| {
            anyhow!(
                "nothing was written: {}",
                scope_copy.with_real_paths(&format!("{error:#}"))
            )
        })?;

        let changes = scope_copy.take_written();
        if changes
            .iter()
            .any(|change| !commits::is_of_acceptances(change))
        {
            report.update.nix_check = Some(nix_check::run(
                tree,
                self.upstream,
                &self.options.nix,
                &changes,
                &check_inputs,
            )?);
        }
        Ok(Bump {
            report,
            changes,
            before,
        })
    }
}
