//! The commands that change a file's text.

use super::sed::SedCall;
use super::shell::{Command, Word};
use super::steps::{Replay, Stage, unchecked};
use super::substitution::{Replacement, Substitution};
use super::trial::{Consequence, Trial};
use super::words::{NamedPath, PathOrigin, applies, fails, must_be_file, must_have_directory};
use super::{Files, Judgement, StepKind};
use crate::model::build::{HOLE, with_ellipses};

impl Replay<'_> {
    /// `output` is that of `substitute`.
    pub(super) fn substitute(&mut self, command: &Command, output: Option<&Word>) {
        let Substitution {
            files,
            replacements,
            is_understood,
        } = Substitution::parse(command.arguments());
        let inputs = if output.is_some() {
            files.get(..1).unwrap_or_default()
        } else {
            files
        };
        let unedited = output.map(|_| self.files.clone());
        for word in inputs {
            let is_elsewhere = matches!(self.origin_of(word), PathOrigin::Elsewhere);
            if is_elsewhere && output.is_none() && !matches!(self.stage, Stage::Later(_)) {
                let reason = if word.text.starts_with(HOLE) {
                    "its path is known only during the build"
                } else {
                    "it is outside the source"
                };
                for replacement in &replacements {
                    self.trials.push(Trial::new(
                        StepKind::Replacement,
                        &replacement.from,
                        Some(&word.text),
                        unchecked(reason),
                    ));
                }
            }
            replacements
                .iter()
                .for_each(|replacement| self.replace(command, word, replacement));
        }
        if !is_understood {
            let (file, judgement) = (
                files.first().map(|word| word.text.as_str()),
                unchecked("its arguments cannot be followed"),
            );
            self.trials.push(Trial::new(
                StepKind::Replacement,
                command.name(),
                file,
                judgement,
            ));
        }
        if let (Some(output), Some(unedited), [input]) = (output, unedited, inputs) {
            let read = |named: &NamedPath| self.files.as_ref().ok()?.read(&named.path);
            let edited = self
                .paths(command, input)
                .ok()
                .and_then(|paths| read(paths.first()?));
            self.files = unedited;
            let Some(edited) = edited else {
                return self.create(command, output, "`substitute`");
            };
            let has_more_files = files.len() > 2;
            self.try_each(command, output, |files, named| {
                if has_more_files || files.is_directory(&named.path) {
                    return fails("it takes one file to read, and one to write".to_owned());
                }
                let judgement = must_have_directory(files, named);
                files.write(&named.path, edited.to_vec());
                judgement
            });
        }
    }

    fn replace(&mut self, command: &Command, word: &Word, replacement: &Replacement) {
        let trials = self.trials_of(|this| {
            this.try_each(command, word, |files, named| {
                replaced(files, named, replacement)
            })
        });
        for trial in trials {
            trial.kind = StepKind::Replacement;
            trial.span = Some(replacement.span.clone());
            trial.item = with_ellipses(&replacement.from);
            // A missing file stops the build with any option.
            if trial.judgement.detail.ends_with("this text") {
                trial.consequence = replacement.on_mismatch;
            }
        }
    }

    pub(super) fn sed(&mut self, command: &Command) {
        let call = SedCall::parse(command.arguments());
        for word in &call.files {
            let start = self.trials.len();
            let found = self.try_each(command, word, must_be_file);
            if !call.is_in_place {
                continue;
            }
            let mut is_followed = !found.is_empty();
            for named in &found {
                let Ok(files) = &mut self.files else { return };
                let text = files
                    .read(&named.path)
                    .and_then(|bytes| String::from_utf8(bytes.to_vec()).ok());
                let edit = |text: &str| {
                    if call.finds_nothing_in(text) {
                        Some(text.to_owned())
                    } else {
                        call.edited(text)
                    }
                };
                let Some(edited) = text.as_deref().and_then(edit) else {
                    is_followed = false;
                    continue;
                };
                let trial = self.trials[start..]
                    .iter_mut()
                    .find(|trial| trial.file.as_ref() == Some(&named.shown));
                if let Some(trial) = trial.filter(|_| text.as_ref() == Some(&edited)) {
                    trial.judgement = fails(format!("it changes nothing in {}", named.shown));
                    trial.consequence = Consequence::None;
                }
                files.write(&named.path, edited.into_bytes());
            }
            if !is_followed {
                self.unknown_effect(word, None, "`sed`");
            }
        }
    }
}

fn replaced(files: &mut Files<'_>, named: &NamedPath, replacement: &Replacement) -> Judgement {
    let Replacement { from, to, .. } = replacement;
    let Some(bytes) = files.read(&named.path) else {
        return must_be_file(files, named);
    };
    if bytes.contains(&0) {
        return fails(format!(
            "{} has a null byte, which stdenv refuses",
            named.shown
        ));
    }
    if from.contains(HOLE) {
        return unchecked("the text is known only during the build");
    }
    let text = String::from_utf8_lossy(&bytes);
    if !text.contains(from) {
        return replacement.mismatch(&named.shown, &text);
    }
    if !from.is_empty() {
        files.write(&named.path, text.replace(from, to).into_bytes());
    }
    applies()
}
