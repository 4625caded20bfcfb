//! Finding Nix and a nixpkgs, and hashing what only Nix can fetch.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::disk::sri;
use crate::model::{Method, Revision, is_commit};
use crate::text::nix_string;

const LINES_KEPT_FOR_ERRORS: usize = 12;

/// Nix, and a nixpkgs to call the scope with.
pub struct Nix {
    nixpkgs: Nixpkgs,
    pub(super) scope: PathBuf,
}

struct Nixpkgs {
    expression: String,
    directory: Option<PathBuf>,
    download_hash: Option<String>,
}

impl Nixpkgs {
    fn at(path: &Path) -> Result<Self> {
        Ok(Self {
            expression: nix_path(path)?,
            directory: Some(path.to_owned()),
            download_hash: None,
        })
    }
}

pub(super) fn nix_path(path: &Path) -> Result<String> {
    Ok(format!(
        "(/. + {})",
        nix_string(&std::path::absolute(path)?.to_string_lossy())
    ))
}

#[derive(Deserialize)]
struct FlakeLock {
    nodes: LockedInputs,
}

#[derive(Deserialize)]
struct LockedInputs {
    nixpkgs: LockedInput,
}

#[derive(Deserialize)]
struct LockedInput {
    locked: LockedRevision,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LockedRevision {
    owner: String,
    repo: String,
    rev: String,
    nar_hash: String,
}

/// `None` unless `flake` has locked a nixpkgs on GitHub.
fn locked_nixpkgs(flake: &Path) -> Option<Nixpkgs> {
    let lock: FlakeLock =
        serde_json::from_slice(&std::fs::read(flake.join("flake.lock")).ok()?).ok()?;
    let LockedRevision {
        owner,
        repo,
        rev,
        nar_hash,
    } = lock.nodes.nixpkgs.locked;
    let url = nix_string(&format!(
        "https://github.com/{owner}/{repo}/archive/{rev}.tar.gz"
    ));
    Some(Nixpkgs {
        expression: format!(
            "(fetchTarball {{ url = {url}; sha256 = {}; }})",
            nix_string(&nar_hash)
        ),
        directory: None,
        download_hash: Some(nar_hash),
    })
}

/// The nixpkgs that holds `scope`, or else the one that the nearest flake has locked.
fn nixpkgs_around(scope: &Path) -> Option<Result<Nixpkgs>> {
    scope.ancestors().find_map(|directory| {
        if directory.join("pkgs/top-level/all-packages.nix").is_file() {
            return Some(Nixpkgs::at(directory));
        }
        locked_nixpkgs(directory).map(Ok)
    })
}

fn store_path_of(nar_hash: &str) -> Result<String> {
    let output = run(
        "nix-store",
        &[
            "--print-fixed-path",
            "--recursive",
            "sha256",
            nar_hash,
            "source",
        ],
    )?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The nixpkgs that `Nix::find` would take, if its files are on this machine.
pub fn nixpkgs_directory(scope: &Path, named: Option<&PathBuf>) -> Option<PathBuf> {
    let nixpkgs = named
        .map(|path| Nixpkgs::at(path))
        .or_else(|| nixpkgs_around(scope))?
        .ok()?;
    let in_store = || {
        store_path_of(nixpkgs.download_hash.as_ref()?)
            .ok()
            .map(PathBuf::from)
    };
    nixpkgs
        .directory
        .clone()
        .or_else(in_store)
        .filter(|directory| directory.join("pkgs").is_dir())
}

pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("GITHUB_TOKEN").stdin(Stdio::null());
    command
}

pub(super) fn run(program: &str, arguments: &[&str]) -> Result<Output> {
    crate::process::output(command(program).args(arguments))
        .with_context(|| format!("cannot run {program}"))
}

pub(super) fn last_lines(log: &str) -> String {
    let lines = Vec::from_iter(log.lines());
    lines[lines.len().saturating_sub(LINES_KEPT_FOR_ERRORS)..].join("\n")
}

/// Builds a fetch whose hash is `wrong`, and takes the right one from Nix's error.
pub fn hash_in_place_of(wrong: &str, derivation: &str) -> Result<String> {
    let output = run("nix-store", &["--realise", derivation])?;
    let log = String::from_utf8_lossy(&output.stderr);
    hash_in_mismatch(&log, wrong)
        .with_context(|| format!("Nix could not fetch it:\n{}", last_lines(&log)))
}

impl Nix {
    /// The error says what is missing, and how to supply it.
    pub fn find(scope: &Path, nixpkgs: Option<&PathBuf>) -> Result<Self> {
        let nixpkgs = nixpkgs
            .map(|path| Nixpkgs::at(path))
            .or_else(|| nixpkgs_around(scope));
        let has_nix = run("nix-build", &["--version"]).is_ok();
        match nixpkgs {
            None => {
                bail!("no nixpkgs was found; install Nix, and name a nixpkgs with --nixpkgs DIR")
            }
            Some(_) if !has_nix => bail!("nix-build is not on the PATH; install Nix"),
            Some(nixpkgs) => Ok(Self {
                nixpkgs: nixpkgs?,
                scope: scope.to_owned(),
            }),
        }
    }

    /// Whether Nix would have to download the nixpkgs first.
    pub fn lacks_nixpkgs(&self) -> Result<bool> {
        let Some(hash) = &self.nixpkgs.download_hash else {
            return Ok(false);
        };
        let path = store_path_of(hash)?;
        Ok(!run("nix-store", &["--check-validity", &path])?
            .status
            .success())
    }

    pub(super) fn nixpkgs_expression(&self) -> &str {
        &self.nixpkgs.expression
    }

    /// An expression for the members of the scope in `folder`.
    pub(super) fn scope_in(&self, directory: &Path) -> Result<String> {
        self.scope_under("[ ]", directory)
    }

    /// The same, with a list of overlays on nixpkgs.
    pub(super) fn scope_under(&self, overlays: &str, directory: &Path) -> Result<String> {
        Ok(format!(
            "(({}) (import {}) {overlays} {})",
            include_str!("scope.nix"),
            self.nixpkgs.expression,
            nix_path(directory)?
        ))
    }

    /// Builds the scope's source at `attr_path` for another revision and a hash that cannot be
    /// right, and takes the real one from Nix's error.
    pub fn hash(
        &self,
        attr_path: &[String],
        url: &str,
        revision: &Revision,
        method: &Method,
    ) -> Result<String> {
        let url = nix_string(url);
        let place = if method.uses_git() {
            let tag = if method.full_ref && !is_commit(&revision.rev) {
                nix_string(&revision.rev)
            } else {
                "null".to_owned()
            };
            let rev = if method.full_ref {
                revision.git_ref()
            } else {
                revision.rev.clone()
            };
            format!("url = {url}; tag = {tag}; rev = {};", nix_string(&rev))
        } else {
            format!("url = {url}; urls = [ {url} ];")
        };
        let path: Vec<String> = attr_path.iter().map(|name| nix_string(name)).collect();
        let wrong = sri(&[0; 32]);
        let expression = format!(
            "{}.{}.overrideAttrs (_: {{ {place} hash = \"{wrong}\"; outputHash = \"{wrong}\"; }})",
            self.scope_in(&self.scope)?,
            path.join(".")
        );
        let output = run("nix-build", &["--no-out-link", "--expr", &expression])?;
        let log = String::from_utf8_lossy(&output.stderr);
        hash_in_mismatch(&log, &wrong)
            .with_context(|| format!("Nix could not fetch {revision}:\n{}", last_lines(&log)))
    }
}

/// Only a mismatch with `wrong` is ours; any other is about one of the fetcher's tools.
fn hash_in_mismatch(log: &str, wrong: &str) -> Option<String> {
    let (_, rest) = log.split_once(&format!("specified: {wrong}"))?;
    let hash = rest.split_once("got:")?.1.split_whitespace().next()?;
    hash.starts_with("sha256-").then(|| hash.to_owned())
}
