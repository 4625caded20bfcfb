//! A way in which a scope has gone wrong, and how to allow it on purpose.

use std::path::Path;

use super::Code;
use crate::model::Package;
use crate::text::{Diagnostic, Fault, Location, Severity, with_relative_paths};

pub const ALLOW_MARK: &str = "rocm-scope: allow";

pub struct Finding {
    pub code: Code,
    pub package: Option<String>,
    pub fault: Fault,
    pub fix: String,
}

impl Finding {
    pub fn new(
        code: Code,
        package: Option<&Package>,
        place: Location,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            code,
            package: package.map(|package| package.name.clone()),
            fault: Fault::new(place, message),
            fix: fix.into(),
        }
    }

    pub fn diagnostic(&self, root: &Path) -> Diagnostic {
        let severity = if self.code.spoils_build() {
            Severity::Error
        } else {
            Severity::Warning
        };
        let (package, fault) = (self.package.as_deref(), &self.fault);
        Diagnostic::new(
            root,
            (severity, self.code.name()),
            package,
            &fault.location,
            &fault.message,
        )
        .with_fix(with_relative_paths(&self.fix, root))
    }

    /// What an allowance names: the package, or else the file.
    pub fn subject(&self) -> String {
        match &self.package {
            Some(package) if self.code != Code::UnusedFile => package.clone(),
            _ => self
                .fault
                .location
                .file
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        }
    }

    /// `rule` is `CODE`, `CODE NAME` or `CODE:NAME`.
    pub fn is_allowed_by(&self, rule: &str) -> bool {
        let (code, name) = rule
            .trim()
            .split_once([' ', ':'])
            .unwrap_or((rule.trim(), ""));
        let is_named = |name: &str| name == self.subject() || Some(name) == self.package.as_deref();
        // Words after the name are the reason.
        code == self.code.name()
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
