//! What follows the move of the pins.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::{Acceptance, Bumper, checks};
use crate::binaries::SdkPin;
use crate::commands::generate;
use crate::model::Scope;
use crate::model::accepted::Acceptances;
use crate::nix_cli::nix::nixpkgs_directory;
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::port::bump::draft::Draft;
use crate::port::bump::{BumpReport, history, inputs};
use crate::port::failed_fetch::FailedFetch;
use crate::port::jobs::{Comparison, Route};
use crate::port::old_pins::{OldPins, Start};
use crate::port::pins::UpdateReport;
use crate::port::pins::nix_check::CheckInputs;
use crate::port::preflight::{self, Advice, AutoFix, PreflightReport, diagnostics};
use crate::port::rebase::{self, WorkTrees};
use crate::read::{Locator, Tree};
use crate::release::Request;
use crate::release::membership::packages_on_release;
use crate::replay::Status;
use crate::text::{Change, Diagnostic, Severity};

pub struct Pass<'p> {
    pub bumper: &'p Bumper<'p>,
    pub start: Start<'p>,
    pub request: &'p Request,
    pub report: &'p mut BumpReport,
    pub check_inputs: &'p mut CheckInputs,
}

/// One that was tried, and whether it was made.
type Attempt = (Advice, bool);

impl Pass<'_> {
    /// `padded` are the packages whose version has been padded.
    pub fn run(mut self, scope_copy: &mut ScopeCopy, padded: &[String]) -> Result<()> {
        let mut draft = Draft::read(scope_copy, self.bumper.upstream, |tree, scope| {
            self.comparison(tree, scope)
        })?;
        let old_pins = draft
            .comparison
            .as_ref()
            .map_or_else(OldPins::default, |comparison| {
                OldPins::find(
                    &draft.tree,
                    &draft.scope,
                    Some(self.start),
                    comparison,
                    self.bumper.upstream.progress,
                )
            });
        let errors = self.carry_patches(&mut draft, &old_pins)?;

        // With a new input, CMake may take another way and ask for more.
        let (mut tried, mut attempts) = (self.try_recipes(&draft, &old_pins)?, Vec::new());
        while self.repair(&mut draft, &tried.advice, &mut attempts)? {
            tried = self.try_recipes(&draft, &old_pins)?;
        }
        // The report drops those that are there twice.
        tried.errors.extend(errors);
        let fits = |status| matches!(status, Status::Applies | Status::Offset);
        self.report.fitting = tried
            .results
            .iter()
            .filter(|step| fits(step.judgement.status))
            .count();

        if draft.tree.config.is_some() {
            let generated = generate::files(&draft.tree)?.changes;
            self.report.generated = generated
                .iter()
                .map(|change| draft.tree.relative(&change.path).to_owned())
                .collect();
            draft.write(&generated)?;
        }

        let locator = draft.locator();
        let mut items = self.of_sources(&tried, &locator);
        items.extend(history::diagnostics(
            &old_pins,
            &self.report.update,
            &items,
            &locator,
        ));
        items.extend(sdk_warnings(&self.report.update, &locator));
        items.extend(checks::diagnostics(
            &locator,
            self.bumper.allowances,
            &self.request.hold,
            &old_pins,
            &self.start.tree.root,
        )?);
        items.extend(edits_made(padded, &attempts, &locator));
        if draft.comparison.is_some() && self.bumper.from.is_none() && old_pins.is_unknown() {
            let message =
                "nothing is compared with an earlier release, since git's history has none";
            let item = locator.diagnostic(
                (Severity::Unchecked, "no-old-release"),
                None,
                &locator.entry(),
                message,
            );
            items.push(item.with_fix("name it with --from TAG".to_owned()));
        }
        let acceptances = self.acceptances(&draft.tree, &items)?;
        self.report.update.order_moves(&draft.scope);
        self.report.rank(items, &draft.scope, &acceptances);
        draft
            .scope_copy
            .write(&Vec::from_iter(acceptances.change()))
    }

    /// The packages do not depend on what this run moves, so that the next run has the same list.
    fn comparison(&self, tree: &Tree, scope: &Scope) -> Option<Comparison> {
        let is_whole_set = self.request.is_for_whole_set();
        let moved = self
            .report
            .update
            .moved
            .iter()
            .flat_map(|step| &step.packages);
        let named = self
            .request
            .names
            .iter()
            .filter(|name| scope.package(name).is_some());
        let mut names = BTreeSet::from_iter(moved.chain(named).cloned());
        if is_whole_set {
            names.extend(
                packages_on_release(tree, scope)
                    .into_iter()
                    .map(str::to_owned),
            );
        }
        (!names.is_empty()).then(|| Comparison {
            names: names.into_iter().collect(),
            is_whole_set,
            nixpkgs: nixpkgs_directory(
                &self.start.tree.root,
                self.bumper.options.nix.nixpkgs.as_ref(),
            ),
            from: self.bumper.from.clone(),
            to: None,
            fresh_hashes: self.check_inputs.fresh_hashes.iter().cloned().collect(),
        })
    }

    /// Returns why patches could not be fetched.
    fn carry_patches(
        &mut self,
        draft: &mut Draft<'_>,
        old_pins: &OldPins,
    ) -> Result<Vec<FailedFetch>> {
        let (Some(comparison), upstream) = (&draft.comparison, self.bumper.upstream) else {
            return Ok(Vec::new());
        };
        let route = Route::find(&draft.tree, &draft.scope, upstream, comparison, old_pins)?;
        let rebased = rebase::carry(
            &draft.tree,
            &draft.scope,
            upstream,
            &route.jobs(upstream),
            &WorkTrees::default(),
        )?;
        ensure!(
            rebased.unfetched_sources.is_empty(),
            "the patches cannot be carried without both releases: {}\nTo go on without a package, add --hold NAME",
            rebased.unfetched_sources.join("; ")
        );
        draft.write(&rebased.changes)?;
        self.report.patches = rebased.results;
        Ok(rebased.errors)
    }

    fn try_recipes(&self, draft: &Draft<'_>, old_pins: &OldPins) -> Result<PreflightReport> {
        let (Some(comparison), upstream) = (&draft.comparison, self.bumper.upstream) else {
            return Ok(PreflightReport::default());
        };
        let route = Route::find(&draft.tree, &draft.scope, upstream, comparison, old_pins)?;
        Ok(preflight::run(
            &draft.tree,
            &draft.scope,
            upstream,
            comparison,
            &route,
        ))
    }

    /// Each repair is tried once. Returns whether any was made.
    fn repair(
        &mut self,
        draft: &mut Draft<'_>,
        advice: &[Advice],
        attempts: &mut Vec<Attempt>,
    ) -> Result<bool> {
        let earlier = attempts.len();
        for advice in advice {
            let is_tried = attempts.iter().any(|(other, _)| {
                (&other.package, &other.repair) == (&advice.package, &advice.repair)
            });
            let changes = match &advice.repair {
                Some(AutoFix::AddInput { attribute, list }) if !is_tried => {
                    inputs::add(draft, &advice.package, attribute, list)?
                }
                Some(AutoFix::MovePin { pin, to }) if !is_tried => {
                    self.move_pin(&draft.tree, pin, to)
                }
                _ => continue,
            };
            draft.write(&changes)?;
            attempts.push((advice.clone(), !changes.is_empty()));
        }
        Ok(attempts[earlier..].iter().any(|(_, is_made)| *is_made))
    }

    /// One that cannot move stays on the list.
    fn move_pin(&mut self, tree: &Tree, pin: &str, to: &str) -> Vec<Change> {
        if self.request.hold.iter().any(|held| held == pin) {
            return Vec::new();
        }
        let request = Request {
            names: vec![pin.to_owned()],
            to: Some(to.to_owned()),
            ..Request::default()
        };
        let (upstream, mover) = (self.bumper.upstream, self.bumper.mover());
        match tree
            .read_sound_hashes()
            .and_then(|scope| mover.run(tree, &scope, request))
        {
            Ok(moved) => {
                self.check_inputs.fresh_hashes.extend(
                    moved
                        .check_inputs
                        .into_iter()
                        .flat_map(|check_inputs| check_inputs.fresh_hashes),
                );
                moved.changes
            }
            Err(error) => {
                upstream.progress.note(&format!(
                    "warning: {pin} cannot be moved to {to}: {error:#}"
                ));
                Vec::new()
            }
        }
    }

    /// What the two releases' sources show.
    fn of_sources(&self, tried: &PreflightReport, locator: &Locator<'_>) -> Vec<Diagnostic> {
        let (mut items, mut told) = (Vec::new(), BTreeSet::new());
        for patch in &self.report.patches {
            if let Some(item) =
                rebase::diagnostics::of_patch(patch, self.bumper.from.as_deref(), locator)
            {
                told.insert((&patch.package, &patch.item));
                items.push(item);
            }
        }
        let steps = tried
            .results
            .iter()
            .filter(|step| !told.contains(&(&step.package, &step.item)));
        items.extend(steps.filter_map(|step| diagnostics::of_step(step, locator)));
        items.extend(tried.advice.iter().map(|advice| Diagnostic {
            severity: if advice.spoils_build {
                Severity::Error
            } else {
                Severity::Warning
            },
            ..diagnostics::of_advice(advice, locator)
        }));
        items.extend(tried.errors.iter().map(|error| error.diagnostic(locator)));
        items
    }

    /// Those in the tree, and those that this run is given.
    fn acceptances(&self, tree: &Tree, items: &[Diagnostic]) -> Result<Acceptances> {
        let mut acceptances = Acceptances::read(&tree.root)?;
        if let Some(Acceptance { ids, reason }) = &self.bumper.acceptance {
            for id in ids {
                let item = items
                    .iter()
                    .find(|item| item.id == *id && item.severity != Severity::Note);
                acceptances.add(
                    item.with_context(|| format!("the list has no item {id}"))?,
                    reason,
                )?;
            }
        }
        Ok(acceptances)
    }
}

fn sdk_warnings(update: &UpdateReport, locator: &Locator<'_>) -> Vec<Diagnostic> {
    let warnings = update.to_check.iter().filter_map(|remark| {
        let sdk = SdkPin::of(&remark.name, locator.tree.stored_pin(&remark.name)?)?;
        let (kind, place) = ((Severity::Warning, "sdk"), locator.pin(&sdk.name));
        Some(locator.diagnostic(kind, Some(&sdk.name), &place, &remark.reason))
    });
    warnings.collect()
}

fn edits_made(padded: &[String], attempts: &[Attempt], locator: &Locator<'_>) -> Vec<Diagnostic> {
    let note = |code, package: &str, place: Option<_>, message: &str| {
        let place = place.unwrap_or_else(|| locator.recipe(package));
        locator.diagnostic((Severity::Note, code), Some(package), &place, message)
    };
    let paddings = padded.iter().map(|package| {
        let place = locator.in_recipe(package, |recipe| {
            let mut calls = recipe.places.calls.iter();
            let [function, version] = calls
                .find(|[function, _]| recipe.file.text[function.clone()].ends_with(".pad 3"))?;
            Some(function.start..version.end)
        });
        note(
            "version-padded",
            package,
            place,
            "the version is padded to three numbers",
        )
    });
    let repairs = attempts
        .iter()
        .filter(|(_, is_made)| *is_made)
        .filter_map(|(advice, _)| {
            let package = &advice.package;
            Some(match advice.repair.as_ref()? {
                AutoFix::AddInput { attribute, list } => {
                    let place = locator.in_recipe(package, |recipe| {
                        Some(recipe.formal(attribute)?.span.clone())
                    });
                    note(
                        "input-added",
                        package,
                        place,
                        &format!(
                            "{attribute} is added to {list}, for upstream's new {}",
                            advice.item
                        ),
                    )
                }
                AutoFix::MovePin { pin, to } => {
                    let mut sources = locator.scope.package(package)?.extra_sources.iter();
                    let moved = sources.find(|source| source.outline.rev.as_ref() == Some(to));
                    let place = moved.map(|source| locator.source(package, source));
                    note(
                        "second-source-moved",
                        package,
                        place,
                        &format!("the second source {pin} is moved to {to}, which upstream names"),
                    )
                }
            })
        });
    paddings.chain(repairs).collect()
}
