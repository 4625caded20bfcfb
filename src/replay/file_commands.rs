//! What the commands of a hook need of the source, and what they do to it.

use super::shell::{Command, Word};
use super::steps::{Replay, Stage, unchecked};
use super::substitution::Substitution;
use super::trial::{Consequence, Trial};
use super::unknown_effects::names_that_find_acts_on;
use super::words::{PathOrigin, must_be_directory, must_be_file, must_exist};
use super::{Status, StepKind};
use crate::model::build::{HOLE, with_ellipses};

/// Their words name no file that must be there.
const WITHOUT_FILES: [&str; 19] = [
    ":",
    "[",
    "[[",
    "addToSearchPath",
    "appendToVar",
    "declare",
    "echo",
    "exit",
    "export",
    "local",
    "prependToVar",
    "printf",
    "return",
    "runHook",
    "set",
    "shopt",
    "test",
    "true",
    "unset",
];
/// These run code that may change any file.
const RUNNING_CODE: [&str; 9] = [
    ".", "bash", "git", "make", "python", "python3", "sh", "source", "xargs",
];

pub(super) fn operands(command: &Command) -> Vec<&Word> {
    command
        .arguments()
        .iter()
        .filter(|word| !word.text.starts_with('-'))
        .collect()
}

pub(super) fn has_option(command: &Command, letters: &str, long: &str) -> bool {
    command
        .arguments()
        .iter()
        .any(|word| match word.text.strip_prefix("--") {
            Some(name) => name == long,
            None => {
                word.text.starts_with('-') && word.text.contains(|letter| letters.contains(letter))
            }
        })
}

impl Replay<'_> {
    pub(super) fn run(&mut self, command: &Command) {
        let changes_directory = matches!(command.name(), "cd" | "pushd" | "popd");
        match self.stage {
            Stage::Later(_) if changes_directory => return self.change_directory(command),
            Stage::Later(phase) => return self.run_later(command, phase),
            Stage::AboveSource | Stage::InSource => {}
        }
        if self.copies_second_source(command) {
            return;
        }
        let Some(command) = &self.expanded(command) else {
            return;
        };
        if changes_directory {
            return self.change_directory(command);
        }
        if let Some(word) = &command.input {
            self.try_each(command, word, must_be_file);
        }
        self.run_in_source(command);
        for word in &command.written {
            self.redirect(command, word);
        }
    }

    fn run_in_source(&mut self, command: &Command) {
        let (name, operands) = (command.name(), operands(command));
        let is_plain = !has_option(command, "tT", "target-directory");
        match (name, operands.as_slice()) {
            ("substituteInPlace", _) => self.substitute(command, None),
            ("substitute", [_, output, ..]) => self.substitute(command, Some(output)),
            ("patchShebangs", _) => operands
                .iter()
                .for_each(|word| self.patch_shebangs(command, word)),
            ("sed", _) => self.sed(command),
            ("rm", _) => operands.iter().for_each(|word| self.remove(command, word)),
            ("cp" | "mv", [sources @ .., target]) if is_plain => {
                self.copy(command, sources, target)
            }
            ("ln", [_, link]) if is_plain && has_option(command, "s", "symbolic") => {
                self.link(command, link)
            }
            ("mkdir", _) if !has_option(command, "m", "mode") => operands
                .iter()
                .for_each(|word| self.make_directory(command, word)),
            ("touch", _) if operands.len() == command.arguments().len() => operands
                .iter()
                .for_each(|word| self.create(command, word, "`touch`")),
            ("cat", _) => operands
                .iter()
                .for_each(|word| drop(self.try_each(command, word, must_be_file))),
            ("chmod", [_, paths @ ..]) => paths
                .iter()
                .for_each(|word| drop(self.try_each(command, word, must_exist))),
            ("find", _) => self.find(command),
            ("patch", _) => {
                self.trials.push(Trial::new(
                    StepKind::Patch,
                    name,
                    None,
                    unchecked("what it applies is not known"),
                ));
                self.unknown_effects.add_everything("`patch`");
            }
            _ if WITHOUT_FILES.contains(&name) || name.contains('=') => {}
            _ if name.starts_with(HOLE) => self
                .unknown_effects
                .add_everything("code from outside the scope"),
            _ => self.run_unknown(command),
        }
        let changes_files = [
            "cp",
            "ln",
            "mkdir",
            "mv",
            "rm",
            "substitute",
            "substituteInPlace",
        ]
        .contains(&name);
        if changes_files
            && self
                .trials
                .iter()
                .any(|trial| trial.judgement.status == Status::Unchecked)
        {
            operands
                .iter()
                .for_each(|word| self.unknown_effect(word, None, &format!("`{name}`")));
        }
    }

    /// A word counts as a file's name if either release has that file.
    fn guess_files(&mut self, command: &Command) {
        let is_path = |word: &&Word| {
            word.text.contains(['/', '.']) && !matches!(word.text.as_str(), "." | ".." | "./")
        };
        let program = command.words.first().filter(|word| word.text.contains('/'));
        for word in program.into_iter().chain(operands(command)) {
            let judge = if is_path(&word) {
                must_exist
            } else {
                must_be_file
            };
            for trial in self.trials_of(|this| this.try_each(command, word, judge)) {
                trial.is_guess = true;
                if trial.judgement.status == Status::Applies {
                    trial.judgement.detail = "it is there; the command is not followed".to_owned();
                }
            }
        }
    }

    fn run_unknown(&mut self, command: &Command) {
        self.guess_files(command);
        let by = match command.name() {
            "for" => "a `for` loop before it".to_owned(),
            name => format!("`{}`", with_ellipses(name)),
        };
        let may_change_anything = RUNNING_CODE.contains(&command.name())
            || command.name().contains('/')
            || command.arguments().is_empty();
        if may_change_anything {
            self.unknown_effects.add_everything(&by);
        } else if command.name() != "grep" {
            operands(command)
                .iter()
                .for_each(|word| self.unknown_effect(word, None, &by));
        }
    }

    fn run_later(&mut self, command: &Command, phase: &str) {
        let is_in_source = |word: &Word| !matches!(self.origin_of(word), PathOrigin::Elsewhere);
        match command.name() {
            "substituteInPlace"
                if Substitution::parse(command.arguments())
                    .files
                    .iter()
                    .any(is_in_source) =>
            {
                let unknown_effect = Some(format!("the build, before {phase},"));
                for trial in self.trials_of(|this| this.substitute(command, None)) {
                    trial.unknown_effect.clone_from(&unknown_effect);
                }
            }
            name if WITHOUT_FILES.contains(&name)
                || ["mkdir", "substituteInPlace", "touch"].contains(&name) => {}
            name => {
                let is_optional =
                    name == "patchShebangs" || (name == "rm" && has_option(command, "f", "force"));
                for trial in self
                    .trials_of(|this| this.guess_files(command))
                    .iter_mut()
                    .filter(|_| is_optional)
                {
                    trial.consequence = Consequence::None;
                }
            }
        }
    }

    fn change_directory(&mut self, command: &Command) {
        if command.name() == "popd" {
            self.cwd = self.pushed.pop().unwrap_or_else(|| self.cwd.clone());
            return;
        }
        if command.name() == "pushd" {
            self.pushed.push(self.cwd.clone());
        }
        let word = operands(command).first().copied();
        let directories = word
            .and_then(|word| self.paths(command, word).ok())
            .unwrap_or_default();
        if let ([_], Some(word)) = (directories.as_slice(), word) {
            let is_later = matches!(self.stage, Stage::Later(_));
            for trial in self.trials_of(|this| this.try_each(command, word, must_be_directory)) {
                trial.is_guess = is_later;
            }
        }
        self.cwd = match directories.as_slice() {
            [directory] => Ok(directory.path.clone()),
            _ => self.cwd.clone().and(Err(format!(
                "it comes after a `{}` that cannot be followed",
                command.name()
            ))),
        };
    }

    fn patch_shebangs(&mut self, command: &Command, word: &Word) {
        let start = self.trials.len();
        let found = self.try_each(command, word, must_exist);
        self.with_patched_shebangs
            .extend(found.into_iter().map(|named| named.path));
        for trial in &mut self.trials[start..] {
            trial.kind = StepKind::Shebangs;
            trial.item = trial.file.take().unwrap_or_default();
            trial.consequence = Consequence::Warning;
        }
    }

    fn find(&mut self, command: &Command) {
        let words = command.arguments();
        let acts = words
            .iter()
            .any(|word| word.text.starts_with("-exec") || word.text == "-delete");
        let only_sets_modes = words
            .windows(2)
            .any(|pair| pair[0].text == "-exec" && pair[1].text == "chmod");
        for word in words
            .iter()
            .take_while(|word| !word.text.starts_with(['-', '(', '!']))
        {
            self.try_each(command, word, must_exist);
            if acts && !only_sets_modes {
                self.unknown_effect(word, names_that_find_acts_on(command), "`find`");
            }
        }
    }
}
