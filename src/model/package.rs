//! A scope's packages.

use std::path::PathBuf;

use super::build::{Build, Patch};
use super::{HashSite, Source, Traced};
use crate::text::{Fault, did_you_mean};

/// A value, or the place and the reason that it is unknown.
pub type Known<T> = Result<T, Fault>;

#[derive(Default)]
pub struct Scope {
    /// Sorted by name.
    pub packages: Vec<Package>,
    /// Errors that hide a package, its version or its source.
    pub faults: Vec<Fault>,
    /// Errors in a package's other attributes. Nix would fail to build it, but it can be listed and moved.
    pub warnings: Vec<Fault>,
    /// Every hash in the scope's files, whether or not a build reaches it. Empty unless they were asked for.
    pub hashes: Vec<HashSite>,
}

impl Scope {
    pub fn without_aliases(&self) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(|package| package.alias_of.is_none())
    }

    /// Like `owner_of`, with a suggestion if there is no such package.
    pub fn find_owner(&self, name: &str) -> anyhow::Result<&str> {
        let hint = || {
            did_you_mean(
                name,
                self.packages.iter().map(|package| package.name.as_str()),
            )
        };
        self.owner_of(name)
            .map(String::as_str)
            .ok_or_else(|| anyhow::anyhow!("the scope has no package `{name}`{}", hint()))
    }

    /// The package that `name` is, or is an alias of.
    pub fn owner_of(&self, name: &str) -> Option<&String> {
        self.package(name)
            .map(|package| package.alias_of.as_ref().unwrap_or(&package.name))
    }

    /// With the package that it belongs to.
    pub fn node(&self, name: &str) -> Option<(&Package, &Vertex)> {
        self.without_aliases().find_map(|package| {
            Some((
                package,
                package.nodes.iter().find(|node| node.name == name)?,
            ))
        })
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        let index = self
            .packages
            .binary_search_by(|package| package.name.as_str().cmp(name));
        index.ok().map(|index| &self.packages[index])
    }
}

pub struct Package {
    /// The attribute in the scope.
    pub name: String,
    /// The package of which this is another name, or a member.
    pub alias_of: Option<String>,
    pub file: Option<PathBuf>,
    /// `Ok(None)` where the derivation has none.
    pub version: Known<Option<Traced>>,
    pub source: Known<Option<Source>>,
    /// Every other source that the build reads.
    pub extra_sources: Vec<Source>,
    /// The scope's packages that the build reads. Sorted, and never aliases.
    pub deps: Vec<String>,
    /// What it adds to the graph: itself, and those members of a nested set that need other packages.
    pub nodes: Vec<Vertex>,
    /// One for each derivation. Empty unless they were asked for, as is `arguments`.
    pub builds: Vec<Build>,
    /// Those of the derivations in its `passthru` that have another source, such as an older version.
    pub passthru_patches: Vec<Patch>,
    /// What its recipe was called with.
    pub arguments: Vec<Argument>,
}

pub struct Vertex {
    /// As in `clr` and `llvm.openmp`.
    pub name: String,
    pub needs: Vec<String>,
    /// The nodes of which it is, or reads, an override.
    pub overrides: Vec<String>,
}

pub struct Argument {
    pub name: String,
    pub is_from_nixpkgs: bool,
}

impl Package {
    /// One that has no version, source or dependency yet.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            alias_of: None,
            file: None,
            version: Ok(None),
            source: Ok(None),
            extra_sources: Vec::new(),
            deps: Vec::new(),
            nodes: Vec::new(),
            builds: Vec::new(),
            passthru_patches: Vec::new(),
            arguments: Vec::new(),
        }
    }

    /// Its own source, and then the others.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.known_source().into_iter().chain(&self.extra_sources)
    }

    pub fn shares_source_with(&self, other: &Self) -> bool {
        self.known_source()
            .zip(other.known_source())
            .is_some_and(|(own, others)| own.is_same(others))
    }

    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn known_version(&self) -> Option<&Traced> {
        self.version.as_ref().ok()?.as_ref()
    }

    pub fn known_source(&self) -> Option<&Source> {
        self.source.as_ref().ok()?.as_ref()
    }
}
