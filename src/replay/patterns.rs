//! The shell's patterns in the commands that are followed. stdenv sets `nullglob`, so one that matches nothing is dropped.

use super::StepKind;
use super::file_commands::{has_option, operands};
use super::sed::SedCall;
use super::shell::{Command, Word};
use super::steps::Replay;
use super::substitution::Substitution;
use super::trial::{Consequence, Trial};
use super::unknown_effects::fixed_part;
use super::words::{PathOrigin, fails};
use crate::model::build::HOLE;

/// Whether it has as many files as it needs. `None` for a command that is not followed.
fn has_enough_files(command: &Command) -> Option<bool> {
    let count = operands(command).len();
    Some(match command.name() {
        "cat" | "patchShebangs" => true,
        "rm" => count >= 1 || has_option(command, "f", "force"),
        "cd" | "mkdir" | "pushd" | "touch" => count >= 1,
        "chmod" | "cp" | "mv" => count >= 2,
        "sed" => !SedCall::parse(command.arguments()).files.is_empty(),
        "substitute" => Substitution::parse(command.arguments()).files.len() >= 2,
        "substituteInPlace" => !Substitution::parse(command.arguments()).files.is_empty(),
        _ => return None,
    })
}

impl Replay<'_> {
    /// `None` if the word is no pattern, or if what it matches is not certain.
    pub(super) fn matches(&self, command: &Command, word: &Word) -> Option<Vec<Word>> {
        let PathOrigin::Source { base, name } = self.origin_of(word) else {
            return None;
        };
        let is_certain =
            word.is_pattern && !command.is_conditional && name == word.text && !name.contains(HOLE);
        let paths = self
            .files
            .as_ref()
            .ok()
            .filter(|_| is_certain)?
            .glob(&base, &name);
        if paths.is_empty()
            && self
                .unknown_effects
                .culprit(&base.join(fixed_part(&name)).join("*"))
                .is_some()
        {
            return None;
        }
        Some(
            paths
                .iter()
                .map(|path| Word {
                    text: path.display().to_string(),
                    is_pattern: false,
                    ..word.clone()
                })
                .collect(),
        )
    }

    /// The command as the shell starts it. `None` if it then fails for want of files.
    pub(super) fn expanded(&mut self, command: &Command) -> Option<Command> {
        let (mut expanded, mut dropped) = (
            Command {
                words: Vec::new(),
                ..command.clone()
            },
            Vec::new(),
        );
        for word in &command.words {
            let words = self
                .matches(command, word)
                .unwrap_or_else(|| vec![word.clone()]);
            dropped.extend(words.is_empty().then_some(word));
            expanded.words.extend(words);
        }
        let consequence = match has_enough_files(&expanded) {
            None => return Some(command.clone()),
            // Its results name each text that it would replace.
            Some(false) if command.name() == "substituteInPlace" => return Some(command.clone()),
            Some(false) => Consequence::Stop,
            Some(true) if command.name() == "rm" => Consequence::None,
            Some(true) => Consequence::Warning,
        };
        for word in &dropped {
            let judgement = fails(format!("no file matches {}", word.text));
            let trial = match command.name() {
                "patchShebangs" => Trial::new(StepKind::Shebangs, &word.text, None, judgement),
                name => Trial::new(StepKind::Command, name, Some(&word.text), judgement),
            };
            self.trials.push(Trial {
                consequence,
                ..trial
            });
        }
        (dropped.is_empty() || consequence != Consequence::Stop).then_some(expanded)
    }
}
