//! The ways in which a scope goes wrong, all found at once.

mod evaluation;
mod files;
mod finding;
mod sources;
mod targets;
mod wiring;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

pub use finding::{ALLOW_MARK, CODES, Finding};

use crate::scope::model::{Package, Scope};
use crate::scope::references::{NixFile, nix_files};
use crate::scope::{ENTRY_FILE, Tree, config};
use crate::text::Location;

struct Subject<'s> {
    tree: &'s Tree,
    scope: &'s Scope,
    files: BTreeMap<PathBuf, NixFile>,
}

impl<'s> Subject<'s> {
    /// Without aliases, and without recipes that belong to another scope.
    fn packages(&self) -> impl Iterator<Item = &'s Package> {
        self.scope.packages.iter().filter(|package| {
            package.alias_of.is_none()
                && package
                    .file
                    .as_ref()
                    .is_none_or(|file| file.starts_with(&self.tree.root))
        })
    }

    fn recipe(&self, package: &Package) -> Option<&NixFile> {
        self.files.get(package.file.as_ref()?)
    }

    /// The package whose recipe is `file`, or else lies in a folder around it.
    fn owner_of(&self, file: &std::path::Path) -> Option<&'s Package> {
        let folder = |package: &'s Package| {
            package
                .file
                .as_ref()?
                .parent()
                .filter(|folder| *folder != self.tree.root && file.starts_with(folder))
        };
        self.packages()
            .filter(|package| folder(package).is_some() || package.file.as_deref() == Some(file))
            .min_by_key(|package| {
                (
                    package.file.as_deref() != Some(file),
                    !folder(package).is_some_and(|folder| folder.ends_with(&package.name)),
                    package.name.len(),
                )
            })
    }

    fn start_of(&self, package: &Package) -> Location {
        finding::start_of(
            package
                .file
                .clone()
                .unwrap_or_else(|| self.tree.root.join(ENTRY_FILE)),
        )
    }
}

/// The findings in order of file and line, and how many more are allowed.
pub fn run(tree: &Tree, allowed: &[String]) -> Result<(Vec<Finding>, usize)> {
    let mut findings = evaluation::stale_files(tree)?;
    // A scope that cannot be read at all can still have missing and stale files.
    let scope = tree.read_builds().or_else(|error| {
        error.downcast().map(|crate::text::Faults(faults)| Scope {
            packages: Vec::new(),
            faults,
            warnings: Vec::new(),
        })
    })?;
    let subject = Subject {
        tree,
        scope: &scope,
        files: nix_files(&tree.root)?,
    };
    findings.extend(files::missing(&subject));
    let errors = evaluation::errors(&subject)?;
    findings.extend(errors.into_iter().filter(|error| {
        !(error.fault.message.contains("No such file")
            && subject
                .files
                .values()
                .flat_map(|nix| &nix.places.paths)
                .any(|path| {
                    !path.target.exists()
                        && error
                            .fault
                            .message
                            .contains(&*path.target.to_string_lossy())
                }))
    }));
    // Behind a file that does not parse, references go unseen.
    if scope.faults.is_empty()
        || findings
            .iter()
            .all(|finding| finding.code == "missing-file")
    {
        findings.extend(files::unused(&subject)?);
    }
    findings.extend(sources::all(&subject));
    findings.extend(
        wiring::outside_members(&subject)
            .into_iter()
            .chain(wiring::cycles(&subject)),
    );
    findings.extend(targets::fixed(&subject));

    findings.sort_by_cached_key(|finding| {
        (
            finding.fault.location.file.path.clone(),
            finding.fault.location.line(),
            finding.code,
        )
    });
    findings.dedup_by(|a, b| (a.code, &a.fault) == (b.code, &b.fault));
    let count = findings.len();
    findings.retain(|finding| {
        let recipe = finding
            .package
            .as_ref()
            .and_then(|name| scope.package(name)?.file.clone());
        let files = [
            finding.fault.location.file.path.clone(),
            tree.root.join(ENTRY_FILE),
            tree.root.join(config::FILE_NAME),
        ]
        .into_iter()
        .chain(recipe);
        !allowed.iter().any(|rule| finding.is_allowed_by(rule))
            && !files
                .filter_map(|file| std::fs::read_to_string(file).ok())
                .any(|text| finding.is_allowed_in(&text))
    });
    let allowed = count - findings.len();
    Ok((findings, allowed))
}
