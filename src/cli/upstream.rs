//! Options of the commands that reach upstream.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;

use crate::progress::Progress;
use crate::upstream::{Upstream, UpstreamSettings};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Upstream")]
pub struct Args {
    /// GitHub's API. $GITHUB_TOKEN is sent to this origin, and to no other
    #[arg(long, value_name = "URL", default_value = crate::upstream::GITHUB_API, value_parser = web_url)]
    api_url: Url,
    /// Where repositories, archives and release assets are. A directory of mirrors needs no API
    #[arg(long, value_name = "URL", default_value = crate::upstream::GITHUB, value_parser = git_url)]
    git_url: Url,
    /// How long a server may stay silent
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = timeout)]
    timeout: Duration,
}

#[derive(clap::Args)]
pub struct NixpkgsArg {
    /// The nixpkgs for what only Nix can tell [default: the one around the scope, or flake.lock's]
    #[arg(long, value_name = "DIR", env = "NIXPKGS")]
    nixpkgs: Option<std::ffi::OsString>,
}

impl NixpkgsArg {
    pub fn directory(self) -> Option<PathBuf> {
        self.nixpkgs
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    }
}

pub fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| error.to_string())?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err("it must start with http:// or https://".to_owned())
    }
}

/// A URL, or a local directory.
fn git_url(text: &str) -> Result<Url, String> {
    let directory = || Url::from_directory_path(std::path::absolute(text).ok()?).ok();
    let url = if text.contains("://") {
        Url::parse(text).ok()
    } else {
        directory()
    };
    url.ok_or_else(|| "it is neither a URL nor a directory".to_owned())
}

pub fn timeout(text: &str) -> Result<Duration, String> {
    let time = crate::text::units::parse_time(text)?;
    if (1..=86_400).contains(&time.as_secs()) {
        Ok(time)
    } else {
        Err("it must be between 1s and 24h".to_owned())
    }
}

pub fn cache_directory() -> Result<PathBuf> {
    let absolute = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    Ok(base
        .context("there is no place for the cache: set XDG_CACHE_HOME or HOME")?
        .join("rocm-scope"))
}

/// Absolute, since git runs in other directories.
fn certificates() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("NIX_SSL_CERT_FILE")?).ok()
}

/// For commands that never ask GitHub.
pub fn for_downloads<'p>(
    timeout: Duration,
    cache: &std::path::Path,
    progress: &'p dyn Progress,
) -> Result<Upstream<'p>> {
    let github = Url::parse(crate::upstream::GITHUB)?;
    Upstream::new(
        UpstreamSettings {
            api_url: github.clone(),
            git_url: github,
            token: None,
            timeout,
            cache: cache.to_owned(),
            certificates: certificates(),
        },
        progress,
    )
}

impl Args {
    pub fn connect(self, progress: &dyn Progress) -> Result<Upstream<'_>> {
        let token = std::env::var("GITHUB_TOKEN")
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty());
        let Self {
            api_url,
            git_url,
            timeout,
        } = self;
        Upstream::new(
            UpstreamSettings {
                api_url,
                git_url,
                token,
                timeout,
                cache: cache_directory()?,
                certificates: certificates(),
            },
            progress,
        )
    }
}
