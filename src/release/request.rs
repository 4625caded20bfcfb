//! What a user asks to move, and where to.

use std::path::Path;

use super::Pin;
use crate::text::is_plain_path;

#[derive(Clone, Default)]
pub struct Request {
    /// Empty for the whole set.
    pub names: Vec<String>,
    pub to: Option<String>,
    pub tag_prefixes: Vec<String>,
    pub max_major: Option<u64>,
    pub hold: Vec<String>,
    pub relocations: Vec<Relocation>,
}

impl Request {
    pub fn is_for_whole_set(&self) -> bool {
        self.names.is_empty()
    }

    pub fn relocates(&self, pin: &Pin<'_>) -> bool {
        self.relocations
            .iter()
            .any(|relocation| pin.answers_to(&relocation.name))
    }
}

/// A project's move into a monorepo.
#[derive(Clone)]
pub struct Relocation {
    pub name: String,
    pub owner: Option<String>,
    pub repo: String,
    pub path: String,
}

impl std::str::FromStr for Relocation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('=')
            .and_then(|(name, rest)| Some((name, rest.split_once(':')?)));
        let (name, (repo, path)) = parts
            .ok_or("write it as NAME=REPO:PATH, such as rccl=ROCm/rocm-systems:projects/rccl")?;
        let path = path.trim_start_matches("./").trim_end_matches('/');
        if path.is_empty() || path.contains('\n') || !is_plain_path(Path::new(path)) {
            return Err(format!("`{path}` is no plain path inside a repository"));
        }
        let (owner, repo) = repo
            .split_once('/')
            .map_or((None, repo), |(owner, repo)| (Some(owner.to_owned()), repo));
        Ok(Self {
            name: name.to_owned(),
            owner,
            repo: repo.to_owned(),
            path: path.to_owned(),
        })
    }
}
