//! Everything that leaves the machine: tags, checkouts and downloads, and hashing what they bring.

mod archive;
mod cache;
mod checkout;
mod files;
mod git;
mod http;
mod nar;
pub mod nix;
mod sparse;
mod tags;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use base64::Engine;
use reqwest::Url;

pub use cache::{file_name_for, remove_if_present};
pub use nar::hash_tree;
pub use sparse::Cone;
pub use tags::Tags;

use crate::progress::Progress;
use crate::scope::model::Repo;

pub const GITHUB: &str = "https://github.com";
pub const GITHUB_API: &str = "https://api.github.com";

/// Below the cache.
pub const SDK_FOLDER: &str = "sdk";

pub struct Settings {
    pub api_url: Url,
    pub git_url: Url,
    pub token: Option<String>,
    /// The longest silence that is waited out.
    pub timeout: Duration,
    pub cache: PathBuf,
}

pub struct Upstream<'p> {
    settings: Settings,
    client: http::Client,
    api_limit_spent: AtomicBool,
    pub progress: &'p dyn Progress,
}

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

/// A SHA-256 digest as Nix writes it.
pub fn sri(digest: &[u8]) -> String {
    format!(
        "sha256-{}",
        base64::engine::general_purpose::STANDARD.encode(digest)
    )
}

/// Names go into URLs and cache paths, so only those that GitHub allows pass.
fn check_name(repo: &Repo) -> Result<()> {
    let allowed = |name: &str| {
        !matches!(name, "" | "." | "..")
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    ensure!(
        allowed(&repo.owner) && allowed(&repo.name),
        "`{repo}` is not the name of a GitHub repository"
    );
    Ok(())
}

/// `base` with `path` appended, each segment escaped.
fn below(base: &Url, path: &str) -> Result<Url> {
    ensure!(
        path.split('/')
            .all(|segment| !matches!(segment, "." | "..")),
        "`{path}` is not a plain path"
    );
    let mut url = base.clone();
    url.path_segments_mut()
        .map_err(|()| anyhow!("{base} cannot have a path"))?
        .pop_if_empty()
        .extend(path.split('/'));
    Ok(url)
}

impl<'p> Upstream<'p> {
    pub fn new(settings: Settings, progress: &'p dyn Progress) -> Result<Self> {
        Ok(Self {
            client: http::Client::new(&settings)?,
            settings,
            api_limit_spent: AtomicBool::new(false),
            progress,
        })
    }

    pub fn sdk_folder(&self) -> PathBuf {
        self.settings.cache.join(SDK_FOLDER)
    }

    pub fn clone_url(&self, repo: &Repo) -> Result<Url> {
        check_name(repo)?;
        below(&self.settings.git_url, &format!("{repo}.git"))
    }
}
