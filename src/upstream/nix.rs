//! The only place that talks to Nix: hashing a source whose fetcher runs a script.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::{Revision, Upstream, is_commit};
use crate::scope::model::{Method, Transport};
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

/// The nixpkgs that holds `scope`, or else the one that the nearest flake has locked.
fn nixpkgs_around(scope: &Path) -> Option<Result<String>> {
    scope.ancestors().find_map(|folder| {
        if folder.join("pkgs/top-level/all-packages.nix").is_file() {
            return Some(nix_path(folder));
        }
        let lock: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("flake.lock")).ok()?).ok()?;
        let field = |name: &str| lock["nodes"]["nixpkgs"]["locked"][name].as_str();
        let url = format!(
            "{}/{}/{}/archive/{}.tar.gz",
            super::GITHUB,
            field("owner")?,
            field("repo")?,
            field("rev")?
        );
        Some(Ok(format!(
            "(fetchTarball {{ url = {}; sha256 = {}; }})",
            nix_string(&url),
            nix_string(field("narHash")?)
        )))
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
        let place = if matches!(method.transport, Transport::Git { .. }) {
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
            "let pkgs = import {} {{ }}; in (pkgs.callPackage {} {{ }}).{}.overrideAttrs (_: {{ {place} hash = pkgs.lib.fakeHash; outputHash = pkgs.lib.fakeHash; }})",
            self.nixpkgs,
            self.scope,
            path.join(".")
        );
        let mut build = Command::new("nix-build");
        let output = build
            .args(["--no-out-link", "--expr", &expression])
            .env_remove("GITHUB_TOKEN")
            .stdin(Stdio::null())
            .output();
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
    let (_, rest) = log.split_once(&format!("specified: {}", super::sri(&[0; 32])))?;
    let hash = rest.split_once("got:")?.1.split_whitespace().next()?;
    hash.starts_with("sha256-").then(|| hash.to_owned())
}
