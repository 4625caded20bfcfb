//! What is known about a scope's packages. Plain data, detached from the evaluator.

use std::ops::Range;
use std::path::PathBuf;

use crate::text::{Fault, Location};

/// A value, or the place and the reason that it is unknown.
pub type Known<T> = Result<T, Fault>;

pub struct Scope {
    /// Sorted by name.
    pub packages: Vec<Package>,
    /// Errors that hide a package, its version or its source.
    pub faults: Vec<Fault>,
    /// Errors in a package's other attributes. Nix would fail to build it, but it can be listed and moved.
    pub warnings: Vec<Fault>,
}

impl Scope {
    /// Like `owner_of`, with a suggestion if there is no such package.
    pub fn find_owner(&self, name: &str) -> anyhow::Result<&str> {
        let hint = || {
            crate::text::did_you_mean(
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

    pub fn package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.name == name)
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
    /// One for each derivation. Empty unless they were asked for, as is `arguments`.
    pub builds: Vec<super::build::Build>,
    /// What its recipe was called with, and whether each comes from nixpkgs.
    pub arguments: Vec<(String, bool)>,
}

impl Package {
    pub fn known_version(&self) -> Option<&Traced> {
        self.version.as_ref().ok()?.as_ref()
    }

    pub fn known_source(&self) -> Option<&Source> {
        self.source.as_ref().ok()?.as_ref()
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Its key in `sources.json`, if it comes from there.
    pub pin: Option<String>,
    pub origin: Known<Origin>,
    /// Whichever parts are known, even when the origin as a whole is not.
    pub outline: Outline,
    pub hash: Known<Traced>,
    /// The attribute path from the package to this source, where there is one.
    pub attr_path: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub owner: Option<String>,
    pub repo: Option<String>,
    pub rev: Option<String>,
    pub sparse_checkout: Option<Vec<String>>,
}

impl Source {
    /// Whether both are the same fetch, written in the same place.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.pin, &self.origin, &self.hash) == (&other.pin, &other.origin, &other.hash)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    GitHub {
        repo: Repo,
        rev: Traced,
        method: Method,
    },
    Url(String),
}

impl Origin {
    pub fn revision(&self) -> Option<&Traced> {
        if let Self::GitHub { rev, .. } = self {
            Some(rev)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repo {
    pub owner: String,
    pub name: String,
}

impl std::fmt::Display for Repo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// How a revision of a repository becomes the bytes that are hashed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    pub transport: Transport,
    /// Whether the revision is asked for as `refs/tags/…`.
    pub full_ref: bool,
    /// Fetcher arguments that only Nix can act on, with their text, holes left out.
    pub nix_only: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    Git {
        sparse_checkout: Vec<String>,
        submodules: bool,
    },
    /// `unpack`: the tree inside is hashed, and not the file.
    Archive {
        unpack: bool,
    },
    Asset {
        name: String,
        unpack: bool,
    },
}

impl Method {
    pub fn sparse_checkout(&self) -> &[String] {
        match &self.transport {
            Transport::Git {
                sparse_checkout, ..
            } => sparse_checkout,
            _ => &[],
        }
    }
}

/// A string, with the literals that its parts came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traced {
    pub text: String,
    /// Each literal with the offset in `text` at which it starts.
    pub literals: Vec<(usize, Location)>,
}

impl Traced {
    pub fn untraced(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            literals: Vec::new(),
        }
    }

    /// Where the bytes `range` are written, if one literal holds them all.
    pub fn locate(&self, range: Range<usize>) -> Option<Location> {
        self.literals.iter().find_map(|(offset, Location { file, range: written })| {
            let inside = *offset <= range.start && range.end <= offset + written.len();
            inside.then(|| file.at(written.start + range.start - offset..written.start + range.end - offset))
        })
    }

    pub fn locate_all(&self) -> Option<Location> {
        self.locate(0..self.text.len())
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let literals = self.literals.iter().filter_map(|(offset, literal)| {
            let shared = range.start.max(*offset)..range.end.min(offset + literal.range.len());
            if shared.is_empty() {
                None
            } else {
                Some((shared.start - range.start, self.locate(shared)?))
            }
        });
        Self {
            literals: literals.collect(),
            text: self.text[range].to_owned(),
        }
    }

    pub fn without_prefix(&self, prefix: &str) -> Option<Self> {
        self.text
            .starts_with(prefix)
            .then(|| self.slice(prefix.len()..self.text.len()))
    }
}
