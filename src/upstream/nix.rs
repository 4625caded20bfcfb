//! The only place that talks to Nix: hashing a source whose fetcher runs a script.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::Upstream;
use crate::disk::sri;
use crate::model::{Method, Revision, is_commit};
use crate::text::nix_string;

const LINES_KEPT_FOR_ERRORS: usize = 12;

/// Nix, and a nixpkgs to call the scope with.
pub struct Nix {
    nixpkgs: String,
    scope: String,
}

fn nix_path(path: &Path) -> Result<String> {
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

/// As a Nix expression. `None` unless `flake` has locked a nixpkgs on GitHub.
fn locked_nixpkgs(flake: &Path) -> Option<String> {
    let lock: FlakeLock =
        serde_json::from_slice(&std::fs::read(flake.join("flake.lock")).ok()?).ok()?;
    let LockedRevision {
        owner,
        repo,
        rev,
        nar_hash,
    } = lock.nodes.nixpkgs.locked;
    let url = nix_string(&format!(
        "{}/{owner}/{repo}/archive/{rev}.tar.gz",
        super::GITHUB
    ));
    Some(format!(
        "(fetchTarball {{ url = {url}; sha256 = {}; }})",
        nix_string(&nar_hash)
    ))
}

/// The nixpkgs that holds `scope`, or else the one that the nearest flake has locked.
fn nixpkgs_around(scope: &Path) -> Option<Result<String>> {
    scope.ancestors().find_map(|folder| {
        if folder.join("pkgs/top-level/all-packages.nix").is_file() {
            return Some(nix_path(folder));
        }
        locked_nixpkgs(folder).map(Ok)
    })
}

impl Nix {
    /// The error says what is missing, and how to supply it.
    pub fn find(scope: &Path, nixpkgs: Option<&PathBuf>) -> Result<Self> {
        if Command::new("nix-build").arg("--version").output().is_err() {
            bail!("nix-build is not on the PATH; install Nix");
        }
        let nixpkgs = nixpkgs
            .map(|path| nix_path(path))
            .or_else(|| nixpkgs_around(scope));
        Ok(Self {
            nixpkgs: nixpkgs.context("no nixpkgs was found; name one with --nixpkgs DIR")??,
            scope: nix_path(scope)?,
        })
    }

    /// Builds the scope's source at `attr_path` for another revision and a hash that cannot be
    /// right, and takes the real one from Nix's complaint.
    pub fn hash(
        &self,
        upstream: &Upstream<'_>,
        attr_path: &[String],
        revision: &Revision,
        method: &Method,
    ) -> Result<String> {
        let _task = upstream
            .progress
            .start(&format!("hashing {revision} with Nix"));
        let url = nix_string(upstream.fetch_url(revision, method)?.as_str());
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
        let expression = format!(
            "let pkgs = import {} {{ }}; in (pkgs.callPackage {} {{ }}).{}.overrideAttrs \
             (_: {{ {place} hash = pkgs.lib.fakeHash; outputHash = pkgs.lib.fakeHash; }})",
            self.nixpkgs,
            self.scope,
            path.join(".")
        );
        let mut build = Command::new("nix-build");
        let output = super::children::output(
            build
                .args(["--no-out-link", "--expr", &expression])
                .env_remove("GITHUB_TOKEN")
                .stdin(Stdio::null()),
        );
        let log =
            String::from_utf8_lossy(&output.context("cannot run nix-build")?.stderr).into_owned();
        hash_in_complaint(&log).with_context(|| {
            let lines: Vec<&str> = log.lines().collect();
            format!(
                "Nix could not fetch {revision}:\n{}",
                lines[lines.len().saturating_sub(LINES_KEPT_FOR_ERRORS)..].join("\n")
            )
        })
    }
}

/// Only a mismatch with the all-zero hash is ours; any other is about one of the fetcher's tools.
fn hash_in_complaint(log: &str) -> Option<String> {
    let (_, rest) = log.split_once(&format!("specified: {}", sri(&[0; 32])))?;
    let hash = rest.split_once("got:")?.1.split_whitespace().next()?;
    hash.starts_with("sha256-").then(|| hash.to_owned())
}
