//! Where a scope has a package's pin, patches and settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::mentions::mentions_in;
use super::references::{NixFile, nix_files};
use super::{ENTRY_FILE, Tree};
use crate::model::build::{Build, Patch};
use crate::model::{Package, Scope, Source};
use crate::text::{Diagnostic, Location, Severity, SourceFile};

/// What has no place of its own is at the start of its recipe, or of the scope.
pub struct Locator<'l> {
    pub tree: &'l Tree,
    pub scope: &'l Scope,
    files: OnceLock<BTreeMap<PathBuf, NixFile>>,
}

/// The first line of a file, which may be missing or no text.
pub fn start_of_file(path: &Path) -> Location {
    SourceFile::read(path)
        .unwrap_or_else(|_| SourceFile::new(path, ""))
        .first_line()
}

impl<'l> Locator<'l> {
    pub fn new(tree: &'l Tree, scope: &'l Scope) -> Self {
        Self {
            tree,
            scope,
            files: OnceLock::new(),
        }
    }

    pub fn diagnostic(
        &self,
        kind: (Severity, &'static str),
        package: Option<&str>,
        place: &Location,
        message: &str,
    ) -> Diagnostic {
        Diagnostic::new(&self.tree.root, kind, package, place, message)
    }

    pub fn entry(&self) -> Location {
        start_of_file(&self.tree.root.join(ENTRY_FILE))
    }

    fn file_of(&self, package: &str) -> Option<&Path> {
        self.scope.package(package)?.file.as_deref()
    }

    pub fn recipe(&self, package: &str) -> Location {
        self.file_of(package)
            .map_or_else(|| self.entry(), start_of_file)
    }

    /// What `find` picks from the syntax of the package's recipe.
    pub fn in_recipe(
        &self,
        package: &str,
        find: impl FnOnce(&NixFile) -> Option<std::ops::Range<usize>>,
    ) -> Option<Location> {
        let recipe = NixFile::read(self.file_of(package)?).ok()?;
        Some(recipe.file.at(find(&recipe)?))
    }

    /// The recipe's first attribute of that name.
    pub fn attribute(&self, package: &str, name: &str) -> Option<Location> {
        self.in_recipe(package, |recipe| {
            let mut sets = recipe.places.sets.iter();
            Some(sets.find_map(|set| set.binding(name))?.span.clone())
        })
    }

    fn stored_pin(&self, name: &str) -> Option<Location> {
        let pin = self.tree.stored_pin(name)?;
        ["tag", "commit", "url", "hash"]
            .into_iter()
            .find_map(|field| pin.place_of(field))
    }

    pub fn source(&self, package: &str, source: &Source) -> Location {
        // Of `rocm-${version}`, the version.
        let rev = || source.origin.as_ref().ok()?.revision()?.places().last();
        let inline = || rev().or(source.known_hash()?.first_place()).cloned();
        let stored = source.pin.as_deref().and_then(|name| self.stored_pin(name));
        stored
            .or_else(inline)
            .unwrap_or_else(|| self.recipe(package))
    }

    /// `name` is a package's, or that of a pin in `sources.json`.
    pub fn pin(&self, name: &str) -> Location {
        match self.scope.package(name).and_then(Package::known_source) {
            Some(source) => self.source(name, source),
            None => self.stored_pin(name).unwrap_or_else(|| self.recipe(name)),
        }
    }

    pub fn version(&self, package: &Package) -> Location {
        let stored = || {
            self.tree
                .stored_pin(package.known_source()?.pin.as_deref()?)?
                .place_of("version")
        };
        let written = match &package.version {
            Ok(version) => version.as_ref().and_then(|version| version.first_place()),
            Err(fault) => Some(&fault.location),
        };
        written
            .cloned()
            .or_else(stored)
            .unwrap_or_else(|| self.pin(&package.name))
    }

    /// `patch` may have been read from an earlier text of the scope.
    pub fn patch(&self, package: &str, patch: &Patch) -> Location {
        let builds = self
            .scope
            .package(package)
            .into_iter()
            .flat_map(|package| &package.builds);
        let patch = builds
            .flat_map(Build::known_patches)
            .find(|own| matches!((own, patch), (Patch::Remote(own), Patch::Remote(other)) if own.url.text == other.url.text))
            .unwrap_or(patch);
        let span_in = |nix: &NixFile| {
            let mention = mentions_in(nix, patch).into_iter().next()?;
            Some(mention.item.unwrap_or(mention.place.range))
        };
        let elsewhere = || {
            let files = self
                .files
                .get_or_init(|| nix_files(&self.tree.root).unwrap_or_default());
            files
                .values()
                .find_map(|nix| Some(nix.file.at(span_in(nix)?)))
        };
        self.in_recipe(package, span_in)
            .or_else(elsewhere)
            .or_else(|| self.attribute(package, "patches"))
            .unwrap_or_else(|| self.recipe(package))
    }
}
