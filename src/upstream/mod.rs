//! Everything that leaves the machine: tags, checkouts and downloads, and hashing what they bring.

mod archive;
mod cache;
mod checkout;
mod destinations;
mod drift;
mod files;
pub mod history;
pub mod moved_projects;
mod object_hashes;
mod objects;
mod open_source;
mod populate;
mod tags;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, Weak};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, ensure};
use reqwest::Url;

pub use destinations::{Destination, destinations};
pub use open_source::OpenSource;

use crate::git::command::{Git, GitRunner};
use crate::git::scratch::Scratch;
use crate::http::client::Client;
use crate::model::{Repo, Tags};
use crate::progress::Progress;

pub const GITHUB: &str = "https://github.com";
pub const GITHUB_API: &str = "https://api.github.com";

/// Below the cache.
pub const SDK_DIRECTORY: &str = "sdk";

pub struct UpstreamSettings {
    pub api_url: Url,
    pub git_url: Url,
    pub token: Option<String>,
    /// The longest silence that is waited out.
    pub timeout: Duration,
    pub cache: PathBuf,
    /// The authorities to trust, in place of the system's.
    pub certificates: Option<PathBuf>,
}

impl UpstreamSettings {
    /// The token is the API's. A mirror of the repositories on another host does not get it.
    pub fn token_for_git(&self) -> Option<&str> {
        let [git, api] =
            [&self.git_url, &self.api_url].map(|url| url.origin().ascii_serialization());
        let is_same_site = git == api || (git == GITHUB && api == GITHUB_API);
        self.token.as_deref().filter(|_| is_same_site)
    }

    fn git_runner(&self) -> GitRunner {
        let is_mirror = self.git_url.as_str().trim_end_matches('/') != GITHUB;
        GitRunner {
            server: self.git_url.clone(),
            mirror_of: is_mirror.then_some(GITHUB),
            token: self.token_for_git().map(str::to_owned),
            timeout: self.timeout,
            certificates: self.certificates.clone(),
        }
    }
}

pub struct Upstream<'p> {
    settings: UpstreamSettings,
    client: Client,
    git_runner: GitRunner,
    /// Why tags are no longer asked of the API.
    api_failure: OnceLock<String>,
    /// Each repository is listed once, so that all steps of a command see the same tags.
    listed: Mutex<HashMap<Repo, Tags>>,
    /// Those of the cache that this run holds, so that it can have two revisions of a repository at once.
    locks: Mutex<HashMap<PathBuf, Weak<File>>>,
    run_id: String,
    pub progress: &'p dyn Progress,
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
    pub fn new(settings: UpstreamSettings, progress: &'p dyn Progress) -> Result<Self> {
        Ok(Self {
            client: Client::new(
                settings.token.as_deref(),
                settings.timeout,
                settings.certificates.clone(),
            )?,
            git_runner: settings.git_runner(),
            settings,
            api_failure: OnceLock::new(),
            listed: Mutex::default(),
            locks: Mutex::default(),
            run_id: format!("{} {:?}", std::process::id(), SystemTime::now()),
            progress,
        })
    }

    pub fn sdk_directory(&self) -> PathBuf {
        self.settings.cache.join(SDK_DIRECTORY)
    }

    /// For files that are copied out of a Nix store.
    pub fn store_copies_directory(&self) -> PathBuf {
        self.settings.cache.join("copied")
    }

    fn git<'t>(&self, directory: Option<&Path>) -> Git<'t> {
        self.git_runner.git(directory)
    }

    /// `folder` is absolute.
    pub fn scratch(&self, directory: &Path) -> Scratch<'_> {
        self.git_runner.scratch(directory)
    }

    pub fn clone_url(&self, repo: &Repo) -> Result<Url> {
        check_name(repo)?;
        below(&self.settings.git_url, &format!("{repo}.git"))
    }
}
