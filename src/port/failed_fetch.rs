//! A source or a patch that could not be fetched.

use serde::Serialize;

use crate::model::build::{Build, Patch};
use crate::read::Locator;
use crate::text::{Diagnostic, Severity};

#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct FailedFetch {
    pub message: String,
    #[serde(skip)]
    wanted: Wanted,
}

#[derive(Clone)]
enum Wanted {
    /// That of this package, which others may share.
    Source(String),
    Patch(Patch),
}

impl FailedFetch {
    pub fn of_source(package: &str, message: String) -> Self {
        Self {
            message,
            wanted: Wanted::Source(package.to_owned()),
        }
    }

    pub fn of_patch(patch: &Patch, message: String) -> Self {
        Self {
            message,
            wanted: Wanted::Patch(patch.clone()),
        }
    }

    pub fn diagnostic(&self, locator: &Locator<'_>) -> Diagnostic {
        let (package, place) = match &self.wanted {
            Wanted::Source(package) => (Some(package.as_str()), locator.pin(package)),
            Wanted::Patch(patch) => {
                let is_used_by = |build: &Build| {
                    build
                        .known_patches()
                        .chain(&build.named_files)
                        .any(|own| own.name() == patch.name())
                };
                let user = locator
                    .scope
                    .without_aliases()
                    .find(|package| package.builds.iter().any(is_used_by));
                let package = user.map(|package| package.name.as_str());
                (
                    package,
                    package
                        .map_or_else(|| locator.entry(), |package| locator.patch(package, patch)),
                )
            }
        };
        locator
            .diagnostic(
                (Severity::Error, "fetch-failed"),
                package,
                &place,
                &self.message,
            )
            .with_fix("run this again".to_owned())
    }
}

impl std::fmt::Display for FailedFetch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}
