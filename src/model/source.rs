//! Where a source comes from.

use std::collections::BTreeMap;

use super::{Known, Method, Traced};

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
    pub submodules: bool,
}

impl Source {
    pub fn method(&self) -> Option<&Method> {
        match &self.origin {
            Ok(Origin::GitHub { method, .. }) => Some(method),
            _ => None,
        }
    }

    pub fn known_hash(&self) -> Option<&Traced> {
        self.hash.as_ref().ok()
    }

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

/// Each tag of a repository with its commit, where the server gave one.
pub type Tags = BTreeMap<String, Option<String>>;

/// One state of a repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    pub repo: Repo,
    /// A tag, or a commit.
    pub rev: String,
    /// The commit that `rev` was listed with. Without one, nothing cached is trusted.
    pub commit: Option<String>,
}

impl Revision {
    /// With the commit that `tags` gives it.
    pub fn listed(repo: &Repo, rev: &str, tags: &Tags) -> Self {
        let commit = if is_commit(rev) {
            Some(rev.to_owned())
        } else {
            tags.get(rev).cloned().flatten()
        };
        Self {
            repo: repo.clone(),
            rev: rev.to_owned(),
            commit,
        }
    }

    pub fn git_ref(&self) -> String {
        if is_commit(&self.rev) {
            self.rev.clone()
        } else {
            format!("refs/tags/{}", self.rev)
        }
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.repo, self.rev)
    }
}

pub fn is_commit(rev: &str) -> bool {
    rev.len() == 40 && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a hash is empty, or all zeros.
pub fn is_placeholder(hash: &str) -> bool {
    hash.rsplit(['-', ':'])
        .next()
        .unwrap_or(hash)
        .chars()
        .all(|c| "A0=".contains(c))
}
