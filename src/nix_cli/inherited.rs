//! The patches that a derivation takes over from a recipe of nixpkgs, which only real Nix can list.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::instantiate::error_in;
use super::nix::{Nix, run};
use crate::model::Traced;
use crate::model::build::{Patch, PatchFetcher, RemotePatch};
use crate::text::nix_string;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Described {
    File(PathBuf),
    Fetched(Fetched),
    Built(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fetched {
    version: u8,
    name: Option<String>,
    url: String,
    hash: Option<String>,
    relative: Option<String>,
    strip_len: usize,
    extra_prefix: Option<String>,
    includes: Vec<String>,
    excludes: Vec<String>,
    revert: bool,
}

/// The error says why a patch cannot be had.
pub type ListedPatches = Vec<Result<Patch, String>>;

impl Described {
    fn into_patch(self, copies: &Path) -> Result<Patch, String> {
        match self {
            Self::File(path) if path.exists() => Ok(Patch::Local(path)),
            Self::File(path) => Ok(Patch::Local(copy_from_store(&path, copies).unwrap_or(path))),
            Self::Built(name) => Err(format!("{name} is the result of a build")),
            Self::Fetched(fetched) => Ok(Patch::Remote(Box::new(RemotePatch {
                fetcher: if fetched.version == 1 {
                    PatchFetcher::Fetchpatch
                } else {
                    PatchFetcher::Fetchpatch2
                },
                name: fetched.name,
                url: Traced::untraced(&fetched.url),
                hash: fetched.hash.as_deref().map(Traced::untraced),
                relative: fetched.relative,
                strip: fetched.strip_len,
                prefix: fetched.extra_prefix,
                includes: fetched.includes,
                excludes: fetched.excludes,
                revert: fetched.revert,
            }))),
        }
    }
}

/// For a store that is kept elsewhere than its paths say, as a user's own is.
fn copy_from_store(path: &Path, copies: &Path) -> Option<PathBuf> {
    let arguments = [
        "--extra-experimental-features",
        "nix-command",
        "store",
        "cat",
        path.to_str()?,
    ];
    let output = run("nix", &arguments)
        .ok()
        .filter(|output| output.status.success())?;
    let copy = copies.join(path.strip_prefix("/").ok()?);
    std::fs::create_dir_all(copy.parent()?).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(copy.parent()?).ok()?;
    file.write_all(&output.stdout).ok()?;
    file.persist(&copy).ok().map(|_| copy)
}

impl Nix {
    /// For the derivation at each attribute path of the scope. A file that only Nix can read is copied below `copies`.
    pub fn patches_of(&self, paths: &[Vec<&str>], copies: &Path) -> Result<Vec<ListedPatches>> {
        ensure!(
            !self.lacks_nixpkgs()?,
            "the nixpkgs of flake.lock is not in the store; run `nix flake archive`, or name one with --nixpkgs DIR"
        );
        let expression = format!(
            "with ({}); map (patchesAt {}) (builtins.fromJSON {})",
            include_str!("inherited.nix"),
            self.scope_under("overlays", &self.scope)?,
            nix_string(&serde_json::to_string(paths)?)
        );
        let output = run(
            "nix-instantiate",
            &[
                "--eval",
                "--strict",
                "--json",
                "--read-write-mode",
                "--expr",
                &expression,
            ],
        )?;
        ensure!(
            output.status.success(),
            "Nix cannot list them: {}",
            error_in(&String::from_utf8_lossy(&output.stderr))
        );
        let lists: Vec<Vec<Described>> =
            serde_json::from_slice(&output.stdout).context("Nix lists them in an unknown form")?;
        Ok(lists
            .into_iter()
            .map(|list| {
                list.into_iter()
                    .map(|patch| patch.into_patch(copies))
                    .collect()
            })
            .collect())
    }
}
