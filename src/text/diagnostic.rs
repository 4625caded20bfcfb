//! What a command has to tell about a place in a scope. Text, Markdown and JSON are views of it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Location, original_path, relative_path, short_digest};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It will stop a build, or give one the wrong source.
    Error,
    Warning,
    /// It could not be tried.
    Unchecked,
    /// An edit that was made.
    Note,
}

/// Lines and columns count from 1, columns in characters. The end is just after the last one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FileSpan {
    /// From the scope's directory.
    pub file: PathBuf,
    pub line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    /// Stays the same while it says the same, wherever in its file it moves.
    pub id: String,
    pub code: &'static str,
    pub severity: Severity,
    pub package: Option<String>,
    #[serde(flatten)]
    pub span: FileSpan,
    pub message: String,
    pub fix: Option<String>,
    /// Whether it was already so at the old release.
    pub preexisting: bool,
}

impl FileSpan {
    pub fn new(root: &Path, place: &Location) -> Self {
        let Location { file, range } = place;
        let column = |offset| file.line_before(offset).chars().count() + 1;
        Self {
            // A copy of the scope links to the real files outside it.
            file: relative_path(&original_path(root), &original_path(&file.path)),
            line: place.line(),
            column: column(range.start),
            end_line: file.at(range.end..range.end).line(),
            end_column: column(range.end),
        }
    }
}

impl std::fmt::Display for FileSpan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

impl Diagnostic {
    /// `root` is the scope's directory.
    pub fn new(
        root: &Path,
        (severity, code): (Severity, &'static str),
        package: Option<&str>,
        place: &Location,
        message: &str,
    ) -> Self {
        let (span, message) = (
            FileSpan::new(root, place),
            with_relative_paths(message, root),
        );
        // A mirror must give the same ids.
        let words = Vec::from_iter(message.split(' ').map(without_origin)).join(" ");
        let identity = format!("{code} {package:?} {} {words}", span.file.display());
        Self {
            id: short_digest(&identity),
            code,
            severity,
            package: package.map(str::to_owned),
            span,
            message,
            fix: None,
            preexisting: false,
        }
    }

    pub fn with_fix(self, fix: impl Into<Option<String>>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    pub fn preexisting_if(self, preexisting: bool) -> Self {
        Self {
            preexisting,
            ..self
        }
    }
}

fn without_origin(word: &str) -> &str {
    let after_scheme = word
        .split_once("://")
        .and_then(|(_, rest)| rest.split_once('/'));
    after_scheme.map_or(word, |(_, path)| path)
}

/// A message may end up in a pull request, and must read the same in every clone.
pub fn with_relative_paths(text: &str, root: &Path) -> String {
    /// As far as the top of nixpkgs from `pkgs/development/rocm-modules/10`.
    const LEVELS: usize = 5;
    let original = original_path(root);
    // A directory such as /opt or /usr may be upstream's word.
    let directories = [root, &original].into_iter().flat_map(|root| {
        let above = root.ancestors().take(LEVELS);
        above
            .filter(|directory| directory.iter().count() > 2)
            .enumerate()
    });
    directories.fold(text.to_owned(), |text, (level, directory)| {
        text.replace(&format!("{}/", directory.display()), &"../".repeat(level))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{COPY_TOP, SourceFile};

    #[test]
    fn a_copy_of_the_scope_gives_the_same_diagnostics() {
        let root = "/home/user/flake/pkgs/rocm";
        let copy = format!("/tmp/a/{COPY_TOP}{root}");
        let outside = "/home/user/flake/nix/builder.nix";
        let place = SourceFile::new(outside, "{ }").first_line();
        let [real, copied] = [root, &copy].map(|root| {
            let kind = (Severity::Error, "edit-fails");
            Diagnostic::new(Path::new(root), kind, None, &place, outside)
        });
        assert_eq!(real.span.to_string(), "../../nix/builder.nix:1");
        assert_eq!(copied, real);
    }
}
