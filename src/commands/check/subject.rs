//! All that is read of a scope, once, for the checks to look at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::commands::generate;
use crate::model::{Package, Scope, Traced};
use crate::read::references::{NixFile, major_of_fork, nix_files};
use crate::read::{ENTRY_FILE, Tree, start_of_file};
use crate::release::Tag;
use crate::release::membership::release_of;
use crate::text::{Edit, Fault, Faults, Location, changes_from_edits};

pub struct Subject<'t> {
    pub tree: &'t Tree,
    pub scope: Scope,
    pub files: BTreeMap<PathBuf, NixFile>,
    /// The generated files that are out of date, or what keeps them from being generated.
    pub stale_files: Result<Vec<PathBuf>, Vec<Fault>>,
    /// Those of evaluating, except where a reference to a missing file explains them.
    pub errors: Vec<EvaluationError>,
}

pub struct EvaluationError {
    pub fault: Fault,
    /// Whether it goes away when every version has three numbers.
    pub is_of_short_version: bool,
}

impl<'t> Subject<'t> {
    pub fn read(tree: &'t Tree) -> Result<Self> {
        let stale_files = match generate::files(tree).map(|generated| generated.changes) {
            Ok(changes) => Ok(changes.into_iter().map(|change| change.path).collect()),
            Err(error) => Err(error.downcast::<Faults>()?.0),
        };
        // A scope that cannot be read at all can still have missing and stale files.
        let scope = match tree.read_everything() {
            Ok(scope) => scope,
            Err(error) => Scope {
                faults: error.downcast::<Faults>()?.0,
                ..Scope::default()
            },
        };
        let files = nix_files(&tree.root)?;
        let errors = evaluation_errors(tree, &scope, &files)?;
        Ok(Self {
            tree,
            scope,
            files,
            stale_files,
            errors,
        })
    }

    /// Without aliases, and without recipes that belong to another scope.
    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.scope.without_aliases().filter(|package| {
            package
                .file
                .as_ref()
                .is_none_or(|file| file.starts_with(&self.tree.root))
        })
    }

    /// The name and the release of a fork that has left the old set's release.
    pub fn moved_fork(&self) -> Option<(String, Tag)> {
        let (major, release) = (
            major_of_fork(&self.tree.root)?,
            release_of(self.tree, &self.scope)?,
        );
        self.tree
            .fork_name()
            .zip((release.version.major >= major).then_some(release))
    }

    pub fn recipe(&self, package: &Package) -> Option<&NixFile> {
        self.files.get(package.file.as_ref()?)
    }

    /// The package whose recipe is `file`, or else lies in a directory around it.
    pub fn owner_of(&self, file: &Path) -> Option<&Package> {
        let claims = self
            .packages()
            .filter_map(|package| Some((self.distance(package, file)?, package)));
        claims
            .min_by_key(|(distance, _)| *distance)
            .map(|(_, package)| package)
    }

    fn distance(&self, package: &Package, file: &Path) -> Option<Distance> {
        let recipe = package.file.as_deref()?;
        let directory = recipe
            .parent()
            .filter(|directory| *directory != self.tree.root && file.starts_with(directory));
        (recipe == file || directory.is_some()).then(|| Distance {
            is_other_file: recipe != file,
            has_other_name_than_directory: !directory
                .is_some_and(|directory| directory.ends_with(&package.name)),
            name_length: package.name.len(),
        })
    }

    pub fn start_of(&self, package: &Package) -> Location {
        start_of_file(
            package
                .file
                .as_ref()
                .unwrap_or(&self.tree.root.join(ENTRY_FILE)),
        )
    }

    /// Where `text` is written, or else where its package is.
    pub fn place_of(&self, package: &Package, text: &Traced) -> Location {
        text.first_place()
            .cloned()
            .unwrap_or_else(|| self.start_of(package))
    }

    /// Where the recipe takes this argument, or else where it starts.
    pub fn place_of_argument(&self, package: &Package, name: &str) -> Location {
        let place = self
            .recipe(package)
            .and_then(|nix| Some(nix.file.at(nix.formal(name)?.span.clone())));
        place.unwrap_or_else(|| self.start_of(package))
    }
}

/// How far a file is from being a package's. The first field weighs most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    is_other_file: bool,
    has_other_name_than_directory: bool,
    name_length: usize,
}

fn evaluation_errors(
    tree: &Tree,
    scope: &Scope,
    files: &BTreeMap<PathBuf, NixFile>,
) -> Result<Vec<EvaluationError>> {
    let mut faults: Vec<&Fault> = scope.faults.iter().chain(&scope.warnings).collect();
    faults.retain(|fault| !is_of_broken_reference(fault, files));
    let remaining = if faults.is_empty() {
        None
    } else {
        faults_with_longer_versions(tree, scope)?
    };
    let errors = faults.into_iter().map(|fault| EvaluationError {
        fault: fault.clone(),
        is_of_short_version: remaining
            .as_ref()
            .is_some_and(|left| !left.iter().any(|other| is_on_same_line(fault, other))),
    });
    Ok(errors.collect())
}

fn is_of_broken_reference(fault: &Fault, files: &BTreeMap<PathBuf, NixFile>) -> bool {
    let Some(missing) = &fault.missing_file else {
        return false;
    };
    files
        .values()
        .flat_map(NixFile::broken_references)
        .any(|literal| missing.starts_with(&literal.target))
}

fn is_on_same_line(a: &Fault, b: &Fault) -> bool {
    a.location.file.path == b.location.file.path && a.location.line() == b.location.line()
}

/// The errors that are left when every version has three numbers. `None` if no version is shorter.
fn faults_with_longer_versions(tree: &Tree, scope: &Scope) -> Result<Option<Vec<Fault>>> {
    let edits: Vec<Edit> = scope
        .packages
        .iter()
        .filter_map(|package| padding(package.known_version()?))
        .collect();
    if edits.is_empty() {
        return Ok(None);
    }
    let padded = tree.after(&changes_from_edits(&edits)?)?.read_scope().ok();
    Ok(padded.map(|scope| [scope.faults, scope.warnings].concat()))
}

fn padding(version: &Traced) -> Option<Edit> {
    let is_numbers = version
        .text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    let missing = 3_usize.saturating_sub(version.text.split('.').count());
    let location = version.locate(version.text.len()..version.text.len())?;
    (is_numbers && missing > 0).then(|| Edit {
        location,
        text: ".0".repeat(missing),
    })
}
