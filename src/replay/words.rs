//! From a command's words to the files of the source that they name.

use std::path::{Path, PathBuf};

use super::shell::{Command, Word};
use super::steps::{Replay, Stage, unchecked};
use super::trial::Trial;
use super::unknown_effects::fixed_part;
use super::{Files, Judgement, Status, StepKind};
use crate::model::build::HOLE;
use crate::text::normalized;

/// Variables whose directories are no part of the source.
const ELSEWHERE: [&str; 9] = [
    "out", "bin", "dev", "doc", "lib", "man", "HOME", "TMP", "TMPDIR",
];

pub enum PathOrigin {
    /// A name or a pattern, and the directory that it starts from.
    Source {
        base: PathBuf,
        name: String,
    },
    Elsewhere,
    Unknown(String),
}

/// A file or a directory that a word names.
pub struct NamedPath {
    /// As the command spells it.
    pub shown: String,
    /// Below the top of the source.
    pub path: PathBuf,
}

pub fn fails(detail: String) -> Judgement {
    Judgement::new(Status::Fails, detail)
}

pub fn applies() -> Judgement {
    Judgement::new(Status::Applies, "")
}

impl<'s> Replay<'s> {
    pub(super) fn origin_of(&self, word: &Word) -> PathOrigin {
        let (base, name) = match (word.text.strip_prefix(HOLE), word.variable.as_deref()) {
            (Some(rest), Some("sourceRoot")) if self.stage == Stage::AboveSource => {
                (self.root.clone(), rest.trim_start_matches('/'))
            }
            (Some(_), variable)
                if variable.is_none_or(|name| ELSEWHERE.contains(&name))
                    || matches!(self.stage, Stage::Later(_)) =>
            {
                return PathOrigin::Elsewhere;
            }
            _ if word.text.starts_with(['/', '~']) => return PathOrigin::Elsewhere,
            _ => match word
                .text
                .strip_prefix("source/")
                .filter(|_| self.stage == Stage::AboveSource)
            {
                Some(below) => (Ok(PathBuf::new()), below),
                None => (self.cwd.clone(), word.text.as_str()),
            },
        };
        match base {
            Err(reason) => PathOrigin::Unknown(reason),
            Ok(base) if normalized(&base.join(name)).starts_with("..") => PathOrigin::Elsewhere,
            Ok(base) => PathOrigin::Source {
                base,
                name: name.to_owned(),
            },
        }
    }

    /// Empty for a word that is outside the source. The paths need not exist. The error says why it cannot be told.
    pub(super) fn paths(
        &self,
        command: &Command,
        word: &Word,
    ) -> Result<Vec<NamedPath>, Judgement> {
        let (base, name) = match (self.origin_of(word), &self.files) {
            (PathOrigin::Elsewhere, _) => return Ok(Vec::new()),
            (_, Err(reason)) => return Err(unchecked(reason)),
            (PathOrigin::Unknown(reason), _) => return Err(unchecked(reason)),
            _ if command.is_conditional => {
                return Err(unchecked("it is in a condition, a loop or a function"));
            }
            (PathOrigin::Source { name, .. }, _) if name.contains(HOLE) => {
                return Err(unchecked("its path is known only during the build"));
            }
            (PathOrigin::Source { base, name }, _) => (base, name),
        };
        let matches = self
            .files
            .iter()
            .filter(|_| word.is_pattern)
            .flat_map(|files| files.glob(&base, &name));
        let mut names = Vec::from_iter(matches);
        if names.is_empty() {
            names.push(name.into());
        }
        Ok(names
            .iter()
            .map(|name| NamedPath {
                shown: name.display().to_string(),
                path: normalized(&base.join(name)),
            })
            .collect())
    }

    /// Notes a trial of the command for each path of `word`, and gives those that fit.
    pub(super) fn try_each(
        &mut self,
        command: &Command,
        word: &Word,
        mut judge: impl FnMut(&mut Files<'s>, &NamedPath) -> Judgement,
    ) -> Vec<NamedPath> {
        let trial = |file: &str, judgement| {
            Trial::new(StepKind::Command, command.name(), Some(file), judgement)
        };
        let paths = self.paths(command, word).unwrap_or_else(|judgement| {
            self.trials.push(trial(&word.text, judgement));
            Vec::new()
        });
        let mut fitting = Vec::new();
        for named in paths {
            let Ok(files) = &mut self.files else { break };
            let judgement = judge(files, &named);
            let fits = judgement.status == Status::Applies;
            self.trials.push(Trial {
                unknown_effect: self.unknown_effects.culprit(&named.path),
                ..trial(&named.shown, judgement)
            });
            fitting.extend(fits.then_some(named));
        }
        fitting
    }

    /// The trials that `work` notes.
    pub(super) fn trials_of<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> &mut [Trial] {
        let start = self.trials.len();
        work(self);
        &mut self.trials[start..]
    }

    /// The command changes what `word` names, in a way that is not followed.
    pub(super) fn unknown_effect(&mut self, word: &Word, names: Option<String>, by: &str) {
        match self.origin_of(word) {
            PathOrigin::Source { base, name } => {
                self.unknown_effects
                    .add(&base.join(fixed_part(&name)), names, by)
            }
            PathOrigin::Unknown(_) => self.unknown_effects.add(Path::new(""), names, by),
            PathOrigin::Elsewhere => {}
        }
    }
}

pub fn must_exist(files: &mut Files<'_>, named: &NamedPath) -> Judgement {
    if files.exists(&named.path) {
        applies()
    } else {
        fails(format!("{} does not exist", named.shown))
    }
}

pub fn must_be_file(files: &mut Files<'_>, named: &NamedPath) -> Judgement {
    if files.is_directory(&named.path) {
        fails(format!("{} is not a file", named.shown))
    } else {
        must_exist(files, named)
    }
}

pub fn must_be_directory(files: &mut Files<'_>, named: &NamedPath) -> Judgement {
    if files.exists(&named.path) && !files.is_directory(&named.path) {
        fails(format!("{} is not a directory", named.shown))
    } else {
        must_exist(files, named)
    }
}

pub fn must_have_directory(files: &mut Files<'_>, named: &NamedPath) -> Judgement {
    let directory = if named.shown.ends_with('/') {
        Some(named.path.as_path())
    } else {
        named.path.parent()
    };
    if directory.is_none_or(|directory| files.is_directory(directory)) {
        applies()
    } else {
        fails(format!("the directory for {} does not exist", named.shown))
    }
}
