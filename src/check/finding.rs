//! A way in which a scope has gone wrong, and how to allow it on purpose.

use std::path::PathBuf;

use crate::scope::model::Package;
use crate::text::{Fault, Location, SourceFile};

/// The names are stable. docs/checks.md explains each.
pub const CODES: [&str; 12] = [
    "cycle",
    "evaluation-error",
    "fixed-targets",
    "missing-file",
    "off-release",
    "outside-member",
    "placeholder-hash",
    "shared-hash",
    "short-version",
    "source-root",
    "stale-file",
    "unused-file",
];
pub const ALLOW_MARK: &str = "rocm-scope: allow";

pub struct Finding {
    pub code: &'static str,
    pub package: Option<String>,
    pub fault: Fault,
    pub mend: String,
}

impl Finding {
    pub fn new(
        code: &'static str,
        package: Option<&Package>,
        place: Location,
        message: impl Into<String>,
        mend: impl Into<String>,
    ) -> Self {
        Self {
            code,
            package: package.map(|package| package.name.clone()),
            fault: Fault::new(place, message),
            mend: mend.into(),
        }
    }

    /// What an allowance names: the package, or else the file.
    pub fn subject(&self) -> String {
        let file = || {
            self.fault
                .location
                .file
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        self.package
            .clone()
            .filter(|_| self.code != "unused-file")
            .unwrap_or_else(file)
    }

    /// `rule` is `CODE`, `CODE NAME` or `CODE:NAME`.
    pub fn is_allowed_by(&self, rule: &str) -> bool {
        let (code, name) = rule
            .trim()
            .split_once([' ', ':'])
            .unwrap_or((rule.trim(), ""));
        let is_named = |name: &str| name == self.subject() || Some(name) == self.package.as_deref();
        // Words after the name are the reason.
        code == self.code
            && (name.is_empty()
                || is_named(name)
                || name.split_whitespace().next().is_some_and(is_named))
    }

    pub fn is_allowed_in(&self, text: &str) -> bool {
        text.lines()
            .filter_map(|line| line.split_once(ALLOW_MARK))
            .any(|(_, rule)| self.is_allowed_by(rule))
    }
}

/// The first line of a file, which may be missing or no text.
pub fn start_of(path: impl Into<PathBuf>) -> Location {
    let path = path.into();
    let file = SourceFile::read(&path).unwrap_or_else(|_| SourceFile::new(path, ""));
    file.at(file.body().1..file.text.find('\n').unwrap_or(file.text.len()))
}
