//! Which lines of a log are errors, and which errors have a known cause.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use regex::{Regex, RegexSet};
use serde::Deserialize;
use toml::Spanned;

use crate::text::{Fault, SourceFile};

type Pattern = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SignatureFile {
    noise: Vec<Pattern>,
    errors: Vec<Pattern>,
    lesser_errors: Vec<Pattern>,
    providers: BTreeMap<String, String>,
    signature: Vec<Signature>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub code: String,
    pattern: Pattern,
    /// `{name}` stands for what the pattern's group of that name matches.
    pub fix: Option<String>,
    /// What kind of input that name is, where the fix is to add one.
    pub missing: Option<Missing>,
    /// The fix goes at the first of these that the recipe has.
    #[serde(default)]
    pub attributes: Vec<String>,
    /// Whether unpacking and patching alone are enough to show it.
    #[serde(default)]
    pub in_patch_phase: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Missing {
    Package,
    Header,
    Library,
    Program,
    PythonModule,
}

pub struct Signatures {
    noise: RegexSet,
    errors: RegexSet,
    lesser_errors: RegexSet,
    /// One search that most lines fail.
    any_error: Regex,
    known: Vec<(Regex, Signature)>,
    pub providers: BTreeMap<String, String>,
}

pub struct Match<'s> {
    pub signature: &'s Signature,
    pub name: Option<String>,
}

fn compiled(file: &Arc<SourceFile>, pattern: &Pattern) -> Result<Regex, Fault> {
    Regex::new(pattern.get_ref())
        .map_err(|error| Fault::new(file.at(pattern.span()), error.to_string()))
}

impl Signatures {
    /// The user's files come before the bundled one. A line that one of their signatures matches is an error.
    pub fn read(own: &[PathBuf]) -> Result<Self> {
        let mut files = own
            .iter()
            .map(|path| SourceFile::read(path))
            .collect::<Result<Vec<_>>>()?;
        files.push(SourceFile::new(
            "<bundled>/signatures.toml",
            include_str!("signatures.toml"),
        ));
        let (mut all, mut known) = (SignatureFile::default(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let mut read: SignatureFile =
                toml::from_str(&file.text).map_err(|error| Fault::from_toml(file, &error))?;
            for signature in read.signature {
                let regex = compiled(file, &signature.pattern)?;
                let needs_name = signature.missing.is_some()
                    || signature
                        .fix
                        .as_ref()
                        .is_some_and(|fix| fix.contains("{name}"));
                if needs_name && !regex.capture_names().flatten().any(|group| group == "name") {
                    return Err(Fault::new(
                        file.at(signature.pattern.span()),
                        "this pattern needs a group `(?<name>…)`",
                    )
                    .into());
                }
                if index < own.len() {
                    read.errors.push(signature.pattern.clone());
                }
                known.push((regex, signature));
            }
            if index < own.len() {
                for pattern in read
                    .noise
                    .iter()
                    .chain(&read.errors)
                    .chain(&read.lesser_errors)
                {
                    compiled(file, pattern)?;
                }
            }
            all.noise.extend(read.noise);
            all.errors.extend(read.errors);
            all.lesser_errors.extend(read.lesser_errors);
            read.providers.append(&mut all.providers);
            all.providers = read.providers;
        }
        // The groups' names would clash. And with a Unicode word boundary, each line that is not ASCII would take the slow engine.
        let for_all_lines = |pattern: &Pattern| {
            let unnamed = pattern
                .get_ref()
                .replace("(?<name>", "(?:")
                .replace("(?P<name>", "(?:");
            format!(
                "(?:{})",
                unnamed
                    .split(r"\\")
                    .map(|part| part.replace(r"\b", r"(?-u:\b)"))
                    .collect::<Vec<_>>()
                    .join(r"\\")
            )
        };
        let set = |patterns: &[Pattern]| RegexSet::new(patterns.iter().map(for_all_lines));
        Ok(Self {
            noise: set(&all.noise)?,
            errors: set(&all.errors)?,
            lesser_errors: set(&all.lesser_errors)?,
            any_error: Regex::new(
                &Vec::from_iter(
                    all.errors
                        .iter()
                        .chain(&all.lesser_errors)
                        .map(for_all_lines),
                )
                .join("|"),
            )?,
            known,
            providers: all.providers,
        })
    }

    /// How far down the list of errors a line is: 0 for a certain one. `None` if it is none.
    pub fn rank_of(&self, line: &str) -> Option<usize> {
        if !self.any_error.is_match(line) || self.noise.is_match(line) {
            return None;
        }
        if self.errors.is_match(line) {
            return Some(0);
        }
        self.lesser_errors
            .matches(line)
            .iter()
            .next()
            .map(|index| index + 1)
    }

    pub fn find(&self, message: &str) -> Option<Match<'_>> {
        // cmake wraps its messages anywhere.
        let words = Vec::from_iter(message.split_whitespace()).join(" ");
        self.known.iter().find_map(|(regex, signature)| {
            let name = regex
                .captures(&words)?
                .name("name")
                .map(|name| name.as_str().to_owned());
            Some(Match { signature, name })
        })
    }
}
