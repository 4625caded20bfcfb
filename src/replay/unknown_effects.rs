//! The paths that something which is not followed may have changed.

use std::path::{Path, PathBuf};

use super::files::{Files, glob_matches};
use super::shell::{self, Command, Word};
use crate::model::build::HOLE;
use crate::model::{FetchOption, Method};
use crate::text::normalized;

const FETCHER: &str = "its fetcher's script";

#[derive(Default)]
pub struct UnknownEffects(Vec<UnknownEffect>);

struct UnknownEffect {
    /// With all below it.
    path: PathBuf,
    /// A pattern for the names of the files, if only some are meant.
    names: Option<String>,
    by: String,
}

impl UnknownEffects {
    pub fn add(&mut self, path: &Path, names: Option<String>, by: &str) {
        self.0.push(UnknownEffect {
            path: normalized(path),
            names,
            by: by.to_owned(),
        });
    }

    pub fn add_everything(&mut self, by: &str) {
        self.add(Path::new(""), None, by);
    }

    pub fn culprit(&self, path: &Path) -> Option<String> {
        let path = normalized(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let covers = |unknown_effect: &&UnknownEffect| {
            path.starts_with(&unknown_effect.path)
                && unknown_effect
                    .names
                    .as_ref()
                    .is_none_or(|names| glob_matches(names, &name))
        };
        self.0
            .iter()
            .find(covers)
            .map(|unknown_effect| unknown_effect.by.clone())
    }

    /// What the fetcher's script plainly removes is removed from `files`.
    pub fn of_fetcher(method: &Method, files: &mut Files<'_>) -> Self {
        let mut unknown_effects = Self::default();
        for argument in &method.nix_only {
            match argument.option {
                FetchOption::PostFetch if !argument.text.is_empty() => {
                    for command in shell::commands(&argument.text) {
                        unknown_effects.add_fetchers_command(&command, files);
                    }
                }
                FetchOption::Other
                | FetchOption::PostCheckout
                | FetchOption::PostFetch
                | FetchOption::RootDir => unknown_effects.add_everything(FETCHER),
                _ => {}
            }
        }
        unknown_effects
    }

    fn add_fetchers_command(&mut self, command: &Command, files: &mut Files<'_>) {
        let in_output = |word: &Word| {
            let below = word
                .text
                .strip_prefix(HOLE)
                .filter(|_| word.variable.as_deref() == Some("out"))?;
            Some(fixed_part(below.trim_start_matches('/')))
        };
        let paths = Vec::from_iter(
            command
                .arguments()
                .iter()
                .chain(&command.written)
                .filter_map(in_output),
        );
        let is_plain = !command.is_conditional
            && command
                .arguments()
                .iter()
                .all(|word| !word.is_pattern && word.text.matches(HOLE).count() < 2);
        match command.name() {
            "rm" if is_plain && !paths.is_empty() => {
                paths.iter().for_each(|path| files.remove(path))
            }
            "find" if !paths.is_empty() => paths
                .iter()
                .for_each(|path| self.add(path, names_that_find_acts_on(command), FETCHER)),
            "cp" | "echo" | "ln" | "mkdir" | "mv" | "rm" | "sed" | "substituteInPlace"
                if !paths.is_empty() =>
            {
                paths.iter().for_each(|path| self.add(path, None, FETCHER));
            }
            _ => self.add_everything(FETCHER),
        }
    }
}

/// The path, or the directory before the first part of it that only the shell knows.
pub fn fixed_part(text: &str) -> PathBuf {
    let end = text.find([HOLE, '*', '?', '[']);
    end.map_or(text, |end| {
        text[..end]
            .rsplit_once('/')
            .map_or("", |(directory, _)| directory)
    })
    .into()
}

/// With any ending added, as a compressor does.
pub fn names_that_find_acts_on(command: &Command) -> Option<String> {
    let words = command.arguments();
    if words
        .iter()
        .any(|word| matches!(word.text.as_str(), "-o" | "-or" | "-not" | "!" | "d"))
    {
        return None;
    }
    let pattern = words.windows(2).find(|pair| pair[0].text == "-name")?[1].known()?;
    // A decompressor takes one off.
    let stem = [".zst", ".gz", ".xz", ".bz2"]
        .iter()
        .find_map(|ending| pattern.strip_suffix(ending));
    Some(format!("{}*", stem.unwrap_or(pattern)))
}
