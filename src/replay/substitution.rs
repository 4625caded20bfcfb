//! The arguments of stdenv's `substituteInPlace`.

use super::shell::{self, Word};
use super::trial::Consequence;
use super::{Judgement, Status};
use crate::model::build::{Build, HOLE};

pub struct Substitution<'w> {
    pub files: &'w [Word],
    pub replacements: Vec<Replacement>,
    /// Whether there are options, and all were understood.
    pub is_understood: bool,
}

pub struct Replacement {
    pub from: String,
    pub to: String,
    pub on_mismatch: Consequence,
    /// Of the option and its words, in their script.
    pub span: std::ops::Range<usize>,
}

impl<'w> Substitution<'w> {
    pub fn parse(arguments: &'w [Word]) -> Self {
        let first_option = arguments
            .iter()
            .position(|word| word.text.starts_with("--"));
        let (files, mut options) = arguments.split_at(first_option.unwrap_or(arguments.len()));
        let mut replacements = Vec::new();
        while let Some((replacement, rest)) = Replacement::parse(options) {
            replacements.push(replacement);
            options = rest;
        }
        Self {
            files,
            replacements,
            is_understood: first_option.is_some() && options.is_empty(),
        }
    }
}

impl Replacement {
    /// The first option of `words`, and the words after it.
    fn parse(words: &[Word]) -> Option<(Self, &[Word])> {
        let [option, first, rest @ ..] = words else {
            return None;
        };
        let variable = format!("@{}@", first.text);
        let (from, on_mismatch) = match option.text.as_str() {
            "--subst-var" => {
                return Some((
                    Self {
                        from: variable,
                        to: HOLE.to_string(),
                        on_mismatch: Consequence::None,
                        span: option.span.start..first.span.end,
                    },
                    rest,
                ));
            }
            "--subst-var-by" => (variable, Consequence::None),
            "--replace-fail" => (first.text.clone(), Consequence::Stop),
            "--replace" | "--replace-warn" => (first.text.clone(), Consequence::Warning),
            "--replace-quiet" => (first.text.clone(), Consequence::None),
            _ => return None,
        };
        let (to, rest) = rest.split_first()?;
        Some((
            Self {
                from,
                to: to.text.clone(),
                on_mismatch,
                span: option.span.start..to.span.end,
            },
            rest,
        ))
    }

    /// For the file `name`, whose `text` lacks what is to be replaced.
    pub fn mismatch(&self, name: &str, text: &str) -> Judgement {
        Judgement {
            status: Status::Fails,
            detail: format!("{name} does not have this text"),
            excerpt: nearest_line(text, &self.from),
        }
    }
}

/// The line that has most of the pairs of letters in the first line of `wanted`.
fn nearest_line(text: &str, wanted: &str) -> Option<String> {
    const LONGEST_SHOWN: usize = 300;
    let wanted = wanted.lines().find(|line| !line.trim().is_empty())?;
    let scored = text
        .lines()
        .enumerate()
        .map(|(index, line)| (strsim::sorensen_dice(line, wanted), index, line));
    let (_, index, line) = scored
        .filter(|(score, ..)| *score > 0.0)
        .min_by(|a, b| b.0.total_cmp(&a.0))?;
    Some(format!(
        "{}: {}",
        index + 1,
        line.trim().chars().take(LONGEST_SHOWN).collect::<String>()
    ))
}

/// The texts that a build puts into its source.
pub fn replacement_texts(build: &Build) -> Vec<String> {
    let mut texts = Vec::new();
    for command in build
        .scripts
        .values()
        .flat_map(|script| shell::commands(&script.text))
    {
        let replacements = command
            .words
            .windows(3)
            .filter(|words| words[0].text.starts_with("--replace"));
        texts.extend(replacements.map(|words| words[2].text.clone()));
    }
    texts
}
