//! The commands that make, copy and remove files.

use std::path::Path;

use super::file_commands::has_option;
use super::shell::{Command, Word};
use super::steps::Replay;
use super::trial::Consequence;
use super::words::{NamedPath, applies, fails, must_be_file, must_exist, must_have_directory};
use super::{Files, Status};

/// A larger directory is not copied in memory.
pub(super) const MOST_COPIED_BYTES: u64 = 64 << 20;

impl Replay<'_> {
    pub(super) fn remove(&mut self, command: &Command, word: &Word) {
        let judge = if has_option(command, "rRd", "recursive") {
            must_exist
        } else {
            must_be_file
        };
        let trials = self.trials_of(|this| {
            this.try_each(command, word, |files, named| {
                let judgement = if files.is_link(&named.path) {
                    applies()
                } else {
                    judge(files, named)
                };
                files.remove(&named.path);
                judgement
            })
        });
        for trial in trials.iter_mut().filter(|trial| {
            has_option(command, "f", "force") && trial.judgement.detail.ends_with("does not exist")
        }) {
            trial.consequence = Consequence::None;
        }
    }

    pub(super) fn copy(&mut self, command: &Command, sources: &[&Word], target: &Word) {
        let takes_directories = command.name() == "mv"
            || has_option(command, "rRa", "recursive")
            || has_option(command, "", "archive");
        let mut found = Vec::new();
        for word in sources {
            found.extend(self.try_each(
                command,
                word,
                if takes_directories {
                    must_exist
                } else {
                    must_be_file
                },
            ));
        }
        let by = format!("`{}`", command.name());
        if found.len() < sources.len() {
            self.create(command, target, &by);
        } else {
            let has_several = found.len() > 1;
            let mut is_followed = true;
            self.try_each(command, target, |files, named| {
                let is_into = files.is_directory(&named.path);
                let mut judgement = if has_several && !is_into {
                    fails(format!("{} is not a directory", named.shown))
                } else {
                    must_have_directory(files, named)
                };
                for source in &found {
                    let name = Path::new(&source.shown)
                        .file_name()
                        .filter(|_| is_into && !source.shown.ends_with("/."));
                    let place = named.path.join(name.unwrap_or_default());
                    match obstacle(files, source, &place, command.name() == "mv") {
                        Some(obstacle) => judgement = fails(obstacle),
                        None => is_followed &= copy_in_memory(files, &source.path, &place),
                    }
                }
                judgement
            });
            if !is_followed {
                self.unknown_effect(target, None, &by);
            }
        }
        if let ("mv", Ok(files)) = (command.name(), &mut self.files) {
            found.iter().for_each(|named| files.remove(&named.path));
        }
    }

    pub(super) fn link(&mut self, command: &Command, word: &Word) {
        let is_taken = |named: &NamedPath| {
            self.files
                .as_ref()
                .is_ok_and(|files| files.entry(&named.path).is_some())
        };
        if !has_option(command, "f", "force")
            && self
                .paths(command, word)
                .is_ok_and(|paths| paths.iter().any(is_taken))
        {
            self.try_each(command, word, |_, named| {
                fails(format!("{} already exists", named.shown))
            });
        } else {
            self.create(command, word, "`ln`");
        }
    }

    pub(super) fn make_directory(&mut self, command: &Command, word: &Word) {
        let makes_parents = has_option(command, "p", "parents");
        let start = self.trials.len();
        self.try_each(command, word, |files, named| {
            let is_file = |path: &Path| files.exists(path) && !files.is_directory(path);
            let plain = NamedPath {
                shown: named.shown.trim_end_matches('/').to_owned(),
                path: named.path.clone(),
            };
            let judgement = match makes_parents {
                true if named.path.ancestors().any(is_file) => {
                    fails(format!("a file is in the way of {}", named.shown))
                }
                true => applies(),
                false if files.exists(&named.path) => {
                    fails(format!("{} already exists", named.shown))
                }
                false => must_have_directory(files, &plain),
            };
            files.make_directory(&named.path);
            judgement
        });
        // That needs nothing of the source.
        if makes_parents {
            self.trials
                .extract_if(start.., |trial| trial.judgement.status != Status::Fails)
                .for_each(drop);
        }
    }

    pub(super) fn redirect(&mut self, command: &Command, word: &Word) {
        let is_directory = |named: &NamedPath| {
            self.files
                .as_ref()
                .is_ok_and(|files| files.is_directory(&named.path))
        };
        let is_ambiguous = self
            .matches(command, word)
            .is_some_and(|words| words.len() != 1);
        if is_ambiguous
            || self
                .paths(command, word)
                .is_ok_and(|paths| paths.iter().any(is_directory))
        {
            self.try_each(command, word, |_, _| {
                fails(format!("{} is not one file", word.text))
            });
        } else {
            self.create(command, word, "a redirection");
        }
    }

    /// The command writes to `word` what is not known.
    pub(super) fn create(&mut self, command: &Command, word: &Word, by: &str) {
        self.try_each(command, word, |files, named| {
            let judgement = must_have_directory(files, named);
            if !files.exists(&named.path) && command.name() != "cp" {
                files.write(&named.path, Vec::new());
            }
            judgement
        });
        self.unknown_effect(word, None, by);
    }
}

/// Why `source` cannot be copied or moved to `place`.
fn obstacle(files: &Files<'_>, source: &NamedPath, place: &Path, is_moved: bool) -> Option<String> {
    let is_directory = files.is_directory(&source.path);
    let problem = if place.starts_with(&source.path) {
        "would be put into itself"
    } else if files.exists(place) && files.is_directory(place) != is_directory {
        "and what it would replace are a file and a directory"
    } else if is_moved && is_directory && !files.sizes_below(place).is_empty() {
        "would replace a directory that is not empty"
    } else {
        return None;
    };
    Some(format!("{} {problem}", source.shown))
}

/// Whether it was small enough.
fn copy_in_memory(files: &mut Files<'_>, from: &Path, to: &Path) -> bool {
    if !files.is_directory(from) {
        files
            .read(from)
            .into_iter()
            .for_each(|bytes| files.write(to, bytes.to_vec()));
        return true;
    }
    files.make_directory(to);
    let sizes = files.sizes_below(from);
    let is_small = sizes.values().sum::<u64>() <= MOST_COPIED_BYTES;
    for name in sizes.keys().filter(|_| is_small) {
        if let Some(entry) = files.entry(&from.join(name)) {
            files.put(&to.join(name), entry);
        }
    }
    is_small
}
