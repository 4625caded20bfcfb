//! The whole move to a release: `update`, `rebase`, `generate`, `preflight` and `check`.
//!
//! The later steps read what the earlier ones wrote, so all work on a copy. Its changes are one transaction.

mod commits;
mod tasks;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

pub use tasks::Chore;

use crate::commands::check::{self, Code};
use crate::commands::generate;
use crate::commands::preflight::jobs::Route;
use crate::commands::preflight::past::{Past, Start};
use crate::commands::preflight::patch_files::read_scope;
use crate::commands::preflight::{self, Comparison, PreflightReport};
use crate::commands::rebase::{self, CarriedPatch, WorkTrees};
use crate::commands::update::foresight::foresee;
use crate::commands::update::{self, UpdateOptions, UpdateReport};
use crate::read::Tree;
use crate::release::membership::packages_on_release;
use crate::release::{Relocation, Request};
use crate::replay::Status;
use crate::text::{Change, Edit, changes_from_edits};
use crate::upstream::Upstream;
use crate::upstream::commits::PlannedCommit;
use crate::upstream::nix::nixpkgs_folder;
use crate::upstream::shadow::Shadow;
use tasks::Locator;

#[derive(Default, Serialize)]
pub struct BumpReport {
    /// Its attribute in nixpkgs.
    pub set: String,
    #[serde(flatten)]
    pub update: UpdateReport,
    pub followed: Vec<Followed>,
    /// Edits of recipes that the new version needs.
    pub mended: Vec<Chore>,
    pub patches: Vec<CarriedPatch>,
    pub generated: Vec<PathBuf>,
    /// How many patches and edits were found to fit.
    pub fitting: usize,
    /// These three are in build order.
    pub by_hand: Vec<Chore>,
    pub advice: Vec<Chore>,
    pub unchecked: Vec<Chore>,
}

/// A project that went into a monorepo.
#[derive(Serialize)]
pub struct Followed {
    pub name: String,
    pub repo: String,
    pub folder: String,
}

pub struct Bump {
    pub report: BumpReport,
    pub changes: Vec<Change>,
    pub commits: Vec<PlannedCommit>,
}

pub struct Bumper<'b> {
    pub upstream: &'b Upstream<'b>,
    pub options: &'b UpdateOptions,
    /// Findings of `check` to pass over.
    pub allowances: &'b [String],
    /// The release that the patches are against, in place of the one that git's history has.
    pub from: Option<String>,
}

impl BumpReport {
    fn of(tree: &Tree) -> Self {
        Self {
            set: tree.fork_name().unwrap_or("rocmPackages".to_owned()),
            ..Self::default()
        }
    }
}

impl Followed {
    fn of(relocation: &Relocation) -> Self {
        let owner = relocation
            .owner
            .as_ref()
            .map(|owner| format!("{owner}/"))
            .unwrap_or_default();
        Self {
            name: relocation.name.clone(),
            repo: owner + &relocation.repo,
            folder: relocation.path.clone(),
        }
    }
}

impl Bumper<'_> {
    /// The report for a scope in which all that could move is held.
    pub fn look_at(&self, tree: &Tree) -> Result<BumpReport> {
        let (scope, findings) = (
            tree.read_builds()?,
            check::run(tree, self.allowances)?.findings,
        );
        let locator = Locator {
            tree,
            scope: &scope,
        };
        let by_hand = locator.sorted(
            findings
                .iter()
                .map(|finding| locator.of_finding(finding))
                .collect(),
        );
        Ok(BumpReport {
            by_hand,
            ..BumpReport::of(tree)
        })
    }

    /// Writes nothing.
    pub fn prepare(&self, tree: &Tree, mut request: Request) -> Result<Bump> {
        let foresight = foresee(tree, self.upstream, &request)?;
        request.relocations.extend(foresight.relocations);
        let padded = changes_from_edits(&Vec::from_iter(
            foresight.paddings.iter().map(|(_, edit)| edit.clone()),
        ))?;
        let moved = update::prepare(
            &tree.after(&padded)?,
            self.upstream,
            request.clone(),
            self.options,
        )?;
        let mut report = BumpReport {
            update: moved.report,
            followed: request.relocations.iter().map(Followed::of).collect(),
            ..BumpReport::of(tree)
        };

        let mut shadow = Shadow::of(&tree.root)?;
        shadow.write(&shadow.copies_of(Change::chain(padded, moved.changes)))?;
        let before = tree.read_builds()?;
        let mut steps = Steps {
            bumper: self,
            shadow: &mut shadow,
            start: Start {
                tree,
                scope: &before,
            },
            request: &request,
            report: &mut report,
        };
        let outcome = steps.run(
            nixpkgs_folder(&tree.root, self.options.nixpkgs.as_ref()),
            &foresight.paddings,
        );
        outcome.map_err(|error| {
            anyhow!(
                "nothing was written: {}",
                shadow.with_real_paths(&format!("{error:#}"))
            )
        })?;
        for chore in report.by_hand.iter_mut().chain(&mut report.unchecked) {
            chore.message = shadow.with_real_paths(&chore.message);
        }
        let changes = shadow.take_written();
        Ok(Bump {
            commits: commits::split(tree, &before, &changes, &report),
            report,
            changes,
        })
    }
}

/// What follows `update`, in the copy.
struct Steps<'s> {
    bumper: &'s Bumper<'s>,
    shadow: &'s mut Shadow,
    start: Start<'s>,
    request: &'s Request,
    report: &'s mut BumpReport,
}

impl Steps<'_> {
    /// `None` if no package is concerned, as when only an SDK moves.
    ///
    /// The packages do not depend on what this run moves, so that the next run has the same list.
    fn comparison(
        &self,
        moved_tree: &Tree,
        nixpkgs: Option<PathBuf>,
    ) -> Result<Option<Comparison>> {
        let (moved, is_whole_set) = (&self.report.update.moved, self.request.is_for_whole_set());
        let named = self
            .request
            .names
            .iter()
            .filter(|name| self.start.scope.package(name).is_some());
        let mut names = Vec::from_iter(
            moved
                .iter()
                .flat_map(|step| &step.packages)
                .chain(named)
                .cloned(),
        );
        if is_whole_set {
            let scope = moved_tree.read_scope()?;
            names.extend(
                packages_on_release(moved_tree, &scope)
                    .into_iter()
                    .map(str::to_owned),
            );
        }
        names.sort();
        names.dedup();
        Ok((!names.is_empty()).then(|| Comparison {
            names,
            is_whole_set,
            nixpkgs,
            from: self.bumper.from.clone(),
            to: None,
        }))
    }

    fn run(&mut self, nixpkgs: Option<PathBuf>, paddings: &[(String, Edit)]) -> Result<()> {
        let (upstream, root) = (self.bumper.upstream, self.shadow.root());
        // The tree is opened anew after each change.
        let open = || Tree::open(root.clone());
        let tree = open()?;
        let comparison = self.comparison(&tree, nixpkgs)?;
        let (mut errors, mut past) = (Vec::new(), Past::default());
        if let Some(comparison) = &comparison {
            let scope = read_scope(&tree, upstream, comparison)?;
            past = Past::find(
                &tree,
                &scope,
                Some(self.start),
                comparison,
                upstream.progress,
            );
            let route = Route::find(&tree, &scope, upstream, comparison, &past)?;
            let rebased = rebase::carry(
                &tree,
                &scope,
                upstream,
                route.jobs(upstream),
                &WorkTrees::default(),
            )?;
            ensure!(
                rebased.unfetched_sources.is_empty(),
                "the patches cannot be carried without both releases: {}\nTo go on without a package, add --hold NAME",
                rebased.unfetched_sources.join("; ")
            );
            self.shadow.write(&rebased.changes)?;
            (self.report.patches, errors) = (rebased.results, rebased.errors);
        }
        let tree = open()?;
        let generated = if tree.config.is_some() {
            generate::changes(&tree)?
        } else {
            Vec::new()
        };
        self.report.generated = generated
            .iter()
            .map(|change| tree.relative(&change.path).to_owned())
            .collect();
        self.shadow.write(&generated)?;

        let tree = open()?;
        let (scope, mut flown) = match &comparison {
            Some(comparison) => {
                let scope = read_scope(&tree, upstream, comparison)?;
                let route = Route::find(&tree, &scope, upstream, comparison, &past)?;
                let flown = preflight::run(&tree, &scope, upstream, comparison, &route);
                (scope, flown)
            }
            None => (tree.read_builds()?, PreflightReport::default()),
        };
        errors.retain(|error| !flown.errors.contains(error));
        flown.errors.extend(errors);
        let locator = Locator {
            tree: &tree,
            scope: &scope,
        };
        let padded = paddings.iter().map(|(package, edit)| {
            locator.near(
                package,
                &[&edit.text],
                "the version is padded to three numbers".to_owned(),
            )
        });
        self.report.mended = padded.collect();
        self.add_chores(&locator, &flown)?;
        if comparison.is_some_and(|comparison| comparison.from.is_none()) && past.is_unknown() {
            let message = "nothing is compared with an earlier release, since git's history has none; name it with --from TAG";
            self.report
                .unchecked
                .push(locator.of_scope(message.to_owned()));
        }
        Ok(())
    }

    fn add_chores(&mut self, locator: &Locator<'_>, flown: &PreflightReport) -> Result<()> {
        let (report, held) = (
            &mut *self.report,
            Vec::from_iter(
                self.request
                    .hold
                    .iter()
                    .filter_map(|name| locator.scope.owner_of(name)),
            ),
        );
        let mut findings = check::run(locator.tree, self.bumper.allowances)?.findings;
        findings.retain(|finding| {
            finding.code != Code::OffRelease
                || !finding
                    .package
                    .as_ref()
                    .is_some_and(|package| held.contains(&package))
        });

        let mut by_hand = locator.of_update(&report.update);
        by_hand.extend(
            report
                .patches
                .iter()
                .filter_map(|patch| locator.of_patch(patch)),
        );
        by_hand.extend(locator.of_preflight(flown, &report.patches));
        by_hand.extend(findings.iter().map(|finding| locator.of_finding(finding)));
        by_hand.extend(flown.errors.iter().map(|error| {
            locator.of_scope(format!("run this again, since a fetch failed: {error}"))
        }));
        report.by_hand = locator.sorted(by_hand);
        report.advice = locator.sorted(
            flown
                .advice
                .iter()
                .map(|advice| locator.of_advice(advice))
                .collect(),
        );

        let with = |statuses: &'static [Status]| {
            flown
                .results
                .iter()
                .filter(move |step| statuses.contains(&step.judgement.status))
        };
        report.fitting = with(&[Status::Applies, Status::Offset]).count();
        report.unchecked = locator.sorted(
            with(&[Status::Unchecked])
                .map(|step| locator.of_step(step))
                .collect(),
        );
        Ok(())
    }
}
