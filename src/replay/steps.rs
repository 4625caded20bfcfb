//! Follows a build's actions on the source of one release.

use std::path::{Path, PathBuf};

use super::patches::{Application, Flags};
use super::second_sources::TreeFiles;
use super::shell::{Command, Joint};
use super::trial::{Consequence, Trial};
use super::unknown_effects::UnknownEffects;
use super::{Action, Files, Judgement, Status, StepKind};
use crate::model::build::{Build, Patch};
use crate::model::{Method, Traced};
use crate::text::Location;

pub type PatchBytes<'p> = &'p dyn Fn(&Patch) -> Result<Vec<u8>, Judgement>;

/// A source as its fetcher leaves it.
pub struct Unpacked<'s> {
    pub files: Files<'s>,
    pub method: &'s Method,
    /// The directory that the build starts in, or why that is not known.
    pub root: Result<PathBuf, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage<'s> {
    AboveSource,
    InSource,
    /// Where a name may be that of a file which the build has made.
    Later(&'s str),
}

pub struct Replay<'s> {
    pub(super) build: &'s Build,
    patch_bytes: PatchBytes<'s>,
    /// The error says why there is no source to look at.
    pub files: Result<Files<'s>, String>,
    pub(super) root: Result<PathBuf, String>,
    pub(super) stage: Stage<'s>,
    pub(super) cwd: Result<PathBuf, String>,
    pub(super) pushed: Vec<Result<PathBuf, String>>,
    pub(super) unknown_effects: UnknownEffects,
    /// What `patchShebangs` was given.
    pub with_patched_shebangs: Vec<PathBuf>,
    /// Those of the build's `named_trees` that are at hand.
    pub trees: Vec<Option<&'s TreeFiles>>,
    /// Of the action at hand.
    pub(super) trials: Vec<Trial>,
    has_failed: bool,
}

/// A patch that an action applies. The error is its result, if it cannot be tried.
pub type PatchCall<'s> = (&'s Patch, Result<Application, Judgement>);

pub(super) fn unchecked(reason: impl Into<String>) -> Judgement {
    Judgement::new(Status::Unchecked, reason)
}

impl<'s> Replay<'s> {
    pub fn new(
        build: &'s Build,
        source: Result<Unpacked<'s>, String>,
        patch_bytes: PatchBytes<'s>,
    ) -> Self {
        let (files, root, unknown_effects) = match source {
            Ok(Unpacked {
                mut files,
                method,
                root,
            }) => {
                let unknown_effects = UnknownEffects::of_fetcher(method, &mut files);
                (Ok(files), root, unknown_effects)
            }
            Err(reason) => (Err(reason), build.root(), UnknownEffects::default()),
        };
        Self {
            build,
            patch_bytes,
            files,
            root,
            stage: Stage::AboveSource,
            cwd: Err("it runs before the build enters its source".to_owned()),
            pushed: Vec::new(),
            unknown_effects,
            with_patched_shebangs: Vec::new(),
            trees: Vec::new(),
            trials: Vec::new(),
            has_failed: false,
        }
    }

    /// The files as they are now, and the directory that the build is in.
    pub fn project(&self) -> Option<(&Files<'s>, &Path)> {
        Some((self.files.as_ref().ok()?, self.root.as_deref().ok()?))
    }

    /// `later` are the actions after it.
    pub fn perform(&mut self, action: &Action<'s>, later: &[Action<'s>]) -> Vec<Trial> {
        match (action, self.patch_call(action)) {
            (Action::Run(command, _), _) if command.joint == Joint::And && self.has_failed => {
                return Vec::new();
            }
            (_, Some(call)) => self.patch(call, later),
            (Action::Apply(patch), None) => {
                let reason = patch.as_ref().err().map_or("", |fault| &fault.message);
                self.trials.push(Trial::new(
                    StepKind::Patch,
                    "patches",
                    None,
                    unchecked(reason),
                ));
                self.unknown_effects
                    .add_everything("a patch that is not known");
            }
            (Action::EnterSource, _) => self.enter_source(),
            (Action::EnterLaterPhase(name), _) => self.enter_later_phase(name),
            (Action::Run(command, _), _) => self.run(command),
        }
        let mut trials = std::mem::take(&mut self.trials);
        for trial in &mut trials {
            trial.place = self.place_of(action, trial);
        }
        self.has_failed = false;
        if matches!(action, Action::Run(command, _) if command.may_fail) {
            for trial in trials
                .iter_mut()
                .filter(|trial| trial.consequence == Consequence::Stop)
            {
                self.has_failed |= trial.judgement.status == Status::Fails
                    && !trial.is_guess
                    && trial.unknown_effect.is_none();
                trial.consequence = Consequence::Warning;
            }
        }
        trials
    }

    fn place_of(&self, action: &Action<'s>, trial: &Trial) -> Option<Location> {
        match (action, &self.build.source_root) {
            (Action::Run(command, script), _) => {
                let span = trial.span.clone().unwrap_or(command.span());
                let own = script.written_in(&self.build.scope_root);
                [
                    own.slice(span.clone()),
                    own.slice(command.span()),
                    script.slice(span),
                ]
                .iter()
                .find_map(Traced::span)
            }
            (Action::Apply(Err(fault)), _) | (Action::EnterSource, Err(fault)) => {
                Some(fault.location.clone())
            }
            (Action::EnterSource, Ok(Some(root))) => root.places().last().cloned(),
            _ => None,
        }
    }

    fn enter_source(&mut self) {
        self.stage = Stage::InSource;
        self.cwd = self.root.clone();
        let (item, judgement) = match (&self.root, &self.files) {
            (Ok(root), _) if root.as_os_str().is_empty() => return,
            (Err(reason), _) => ("sourceRoot".to_owned(), unchecked(reason)),
            (Ok(root), Err(reason)) => (root.display().to_string(), unchecked(reason)),
            (Ok(root), Ok(files)) if files.exists(root) => (
                root.display().to_string(),
                Judgement::new(Status::Applies, ""),
            ),
            (Ok(root), Ok(_)) => (
                root.display().to_string(),
                Judgement::new(Status::Fails, format!("{} does not exist", root.display())),
            ),
        };
        let unknown_effect = self.unknown_effects.culprit(Path::new(&item));
        if judgement.status == Status::Fails {
            self.root = Err("its sourceRoot does not exist".to_owned());
            self.cwd = self.root.clone();
        }
        self.trials.push(Trial {
            unknown_effect,
            ..Trial::new(StepKind::SourceRoot, &item, None, judgement)
        });
    }

    fn enter_later_phase(&mut self, name: &'s str) {
        self.stage = Stage::Later(name);
        // nixpkgs' hook for CMake stays in the directory that it makes.
        let directory = if self.build.cmake_options().is_empty() {
            ""
        } else {
            "build"
        };
        self.cwd = self.root.clone().map(|root| root.join(directory));
    }

    pub fn patch_call(&self, action: &Action<'s>) -> Option<PatchCall<'s>> {
        let (patch, flags) = match action {
            Action::Apply(patch) => (patch.as_ref().ok()?, self.flags_of_phase()),
            Action::Run(command, _) if command.name() == "patch" => {
                self.patch_of_command(command)?
            }
            _ => return None,
        };
        let application = || {
            self.files.as_ref().map_err(unchecked)?;
            let (cwd, flags) = (
                self.cwd.as_ref().map_err(unchecked)?,
                flags.map_err(unchecked)?,
            );
            let fetched = if let Patch::Remote(options) = patch {
                Some(&**options)
            } else {
                None
            };
            Application::new(&(self.patch_bytes)(patch)?, fetched, &flags, cwd)
        };
        Some((patch, application()))
    }

    fn flags_of_phase(&self) -> Result<Flags, String> {
        if !self.build.script("patchPhase").is_empty() {
            return Err("the recipe has its own patchPhase".to_owned());
        }
        match &self.build.patch_flags {
            Ok(flags) => Flags::parse(flags).map_err(|flag| format!("`patchFlags` has {flag}")),
            Err(fault) => Err(format!("`patchFlags` is unknown: {}", fault.message)),
        }
    }

    fn patch_of_command(&self, command: &Command) -> Option<(&'s Patch, Result<Flags, String>)> {
        let mut options = Vec::from_iter(
            command
                .arguments()
                .iter()
                .map(|word| word.text.replace("-Np", "-p")),
        );
        let named = match options.iter().position(|option| option == "-i") {
            Some(index) if index + 1 < options.len() => {
                options.drain(index..index + 2).next_back()?
            }
            _ => command.input.as_ref()?.text.clone(),
        };
        let flags = if command.is_conditional {
            Err("it is in a condition, a loop or a function".to_owned())
        } else if let Stage::Later(phase) = self.stage {
            Err(format!(
                "it is in {phase}, which works on what the build made"
            ))
        } else if options
            .iter()
            .any(|option| option.starts_with("-p") || option.starts_with("--strip"))
        {
            Flags::parse(&options).map_err(|flag| format!("its `patch` has {flag}"))
        } else {
            Err("its `patch` has no -p".to_owned())
        };
        Some((self.build.named_file(&named)?, flags))
    }

    fn patch(&mut self, (patch, application): PatchCall<'s>, later: &[Action<'s>]) {
        let mut unknown_effect = None;
        let judgement = match (application, self.files.clone()) {
            (Ok(application), Ok(mut files)) => {
                let series = || {
                    later
                        .iter()
                        .filter_map(|action| self.patch_call(action)?.1.ok())
                        .collect()
                };
                let judgement = application.try_on(&mut files, series);
                unknown_effect = application.names().iter().find_map(|name| {
                    self.unknown_effects
                        .culprit(&application.directory.join(name))
                });
                self.files = Ok(files);
                judgement
            }
            (Err(judgement), _) => judgement,
            (_, Err(reason)) => unchecked(reason),
        };
        if judgement.status == Status::Unchecked {
            self.unknown_effects.add_everything(&patch.name());
        }
        self.trials.push(Trial {
            patch: Some(patch.clone()),
            unknown_effect,
            ..Trial::new(StepKind::Patch, &patch.name(), None, judgement)
        });
    }
}
