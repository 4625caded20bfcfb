//! What does not stop a build for certain, and is still worth a maintainer's look.

mod downloads;
pub(super) mod inputs;
mod layout;
mod needs;
mod options;
mod python;
mod second_sources;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

use crate::model::Scope;
use crate::port::jobs::{Batch, Comparison, Job};
use crate::read::{Locator, Tree};
use crate::replay::cmake::{CmakeFacts, Configuration, ParsedFiles, configure};
use crate::replay::{CheckedStep, Files, Replay};
use crate::text::Location;
use crate::upstream::Upstream;
use inputs::{Inputs, NixpkgsNames};

#[derive(Clone, Default, Serialize)]
pub struct Advice {
    /// For a project that no package takes, its repository.
    pub package: String,
    pub item: String,
    pub message: String,
    #[serde(skip)]
    pub code: &'static str,
    #[serde(skip)]
    pub place: Option<Location>,
    /// That of the recipe which would have to change, if it has no `place`.
    #[serde(skip)]
    pub attribute: Option<&'static str>,
    #[serde(skip)]
    pub fix: Option<String>,
    #[serde(skip)]
    pub is_preexisting: bool,
    /// As far as the sources can tell.
    #[serde(skip)]
    pub spoils_build: bool,
    #[serde(skip)]
    pub repair: Option<AutoFix>,
}

/// An edit that certainly does what the advice asks.
#[derive(Clone, PartialEq)]
pub enum AutoFix {
    AddInput {
        attribute: String,
        list: &'static str,
    },
    MovePin {
        pin: String,
        to: String,
    },
}

impl Advice {
    /// Without its package.
    pub(super) fn new(
        code: &'static str,
        item: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            code,
            item: item.into(),
            message: message.into(),
            ..Self::default()
        }
    }

    pub fn on_idle_step(step: &CheckedStep) -> Self {
        Self {
            package: step.package.clone(),
            place: step.place.clone(),
            is_preexisting: step.is_preexisting,
            ..Self::new(
                "idle-edit",
                step.subject(str::to_owned),
                &step.judgement.detail,
            )
        }
    }
}

pub struct Adviser<'a> {
    tree: &'a Tree,
    scope: &'a Scope,
    upstream: &'a Upstream<'a>,
    comparison: &'a Comparison,
    nixpkgs: OnceLock<NixpkgsNames>,
}

/// A source after the recipe's patches and edits.
struct Project<'p> {
    files: &'p Files<'p>,
    root: PathBuf,
    facts: CmakeFacts,
}

/// A build at two releases.
struct Step<'s> {
    job: &'s Job<'s>,
    old: Project<'s>,
    new: Project<'s>,
    inputs: &'s Inputs,
}

impl<'a> Adviser<'a> {
    pub fn new(
        tree: &'a Tree,
        scope: &'a Scope,
        upstream: &'a Upstream<'a>,
        comparison: &'a Comparison,
    ) -> Self {
        Self {
            tree,
            scope,
            upstream,
            comparison,
            nixpkgs: OnceLock::new(),
        }
    }

    fn locator(&self) -> Locator<'a> {
        Locator::new(self.tree, self.scope)
    }

    fn nixpkgs(&self) -> &NixpkgsNames {
        self.nixpkgs
            .get_or_init(|| NixpkgsNames::read(&self.tree.root, self.comparison.nixpkgs.as_ref()))
    }

    pub fn on_build(
        &self,
        job: &Job<'_>,
        before: Option<&Replay<'_>>,
        after: &Replay<'_>,
    ) -> Vec<Advice> {
        let remarks = self
            .remarks(job, before, after)
            .unwrap_or_default()
            .into_iter();
        remarks
            .map(|advice| Advice {
                package: job.package.name.clone(),
                ..advice
            })
            .collect()
    }

    fn remarks(
        &self,
        job: &Job<'_>,
        before: Option<&Replay<'_>>,
        after: &Replay<'_>,
    ) -> Option<Vec<Advice>> {
        let (files, root) = after.project()?;
        let Some((old_files, old_root)) = before.and_then(Replay::project) else {
            return Some(options::unmentioned(job.build, files, root, None));
        };
        let (inputs, parsed, options) = (
            Inputs::of(job.package),
            ParsedFiles::default(),
            job.build.cmake_options(),
        );
        let project = |files, root: &Path| {
            let has_package = |name: &str| inputs.has(name);
            let facts = configure(&Configuration {
                files,
                root,
                options: &options,
                has_package: &has_package,
                may_be_in_environment: &|name| inputs.may_set_variable(name),
                parsed: &parsed,
            });
            let mut project = Project {
                files,
                root: root.to_owned(),
                facts,
            };
            python::add_requirements(&mut project);
            project
        };
        let step = Step {
            job,
            old: project(old_files, old_root),
            new: project(files, root),
            inputs: &inputs,
        };

        let mut remarks = options::unmentioned(job.build, files, root, Some(&step));
        remarks.extend(self.new_needs(&step));
        remarks.extend(layout::new_scripts(&step, &after.with_patched_shebangs));
        remarks.extend(self.paths_outside(&step));
        remarks.extend(self.second_sources(&step));
        remarks.extend(self.changed_downloads(&step));
        remarks.extend(python::changed_versions(&step, &remarks));
        if step.new.facts.is_cut_short {
            remarks.push(Advice::new(
                "not-followed",
                "CMakeLists.txt",
                "its code was not followed to the end, so advice may be missing",
            ));
        }
        Some(remarks)
    }

    pub fn on_repository(&self, batch: &Batch<'_, '_>) -> Vec<Advice> {
        if self.comparison.is_whole_set {
            self.new_projects(batch)
        } else {
            Vec::new()
        }
    }
}
