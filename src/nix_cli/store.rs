//! What a Nix store or a binary cache has, and what is still to be built.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::nix::{command, last_lines};
use crate::process;

/// Far below what a command line takes.
const PATHS_AT_ONCE: usize = 4000;

/// The store of the user's settings.
#[derive(Clone, Default)]
pub struct Store {
    /// The user's, for every Nix command.
    pub options: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PathInfo {
    pub nar_size: u64,
    pub references: Vec<String>,
}

/// Only the valid paths.
pub type PathInfos = BTreeMap<String, PathInfo>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Shown {
    /// From Nix 2.19 on.
    ByPath(BTreeMap<String, Option<PathInfo>>),
    Listed(Vec<Listed>),
}

#[derive(Deserialize)]
struct Listed {
    path: String,
    #[serde(flatten)]
    info: Option<PathInfo>,
}

/// Without its directory and its hash.
pub fn name_of(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    let name = file.split_once('-').map_or(file, |(_, name)| name);
    name.strip_suffix(".drv").unwrap_or(name)
}

fn succeeding(command: &mut Command, purpose: &str) -> Result<Output> {
    let output = process::output(command).context("cannot run Nix")?;
    ensure!(
        output.status.success(),
        "Nix cannot {purpose}:\n{}",
        last_lines(&String::from_utf8_lossy(&output.stderr))
    );
    Ok(output)
}

impl Store {
    pub(super) fn nix(&self, subcommand: &str) -> Command {
        let mut nix = command("nix");
        nix.args(["--extra-experimental-features", "nix-command", subcommand])
            .args(&self.options);
        nix
    }

    fn query(&self, flags: &[&str], paths: &[&str]) -> Result<PathInfos> {
        let mut infos = PathInfos::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            let output = succeeding(
                self.nix("path-info").arg("--json").args(flags).args(some),
                "tell what its store has",
            )?;
            match serde_json::from_slice(&output.stdout)
                .context("Nix describes its paths in an unknown form")?
            {
                Shown::ByPath(found) => infos.extend(
                    found
                        .into_iter()
                        .filter_map(|(path, info)| Some((path, info?))),
                ),
                Shown::Listed(found) => infos.extend(
                    found
                        .into_iter()
                        .filter_map(|entry| Some((entry.path, entry.info?))),
                ),
            }
        }
        Ok(infos)
    }

    /// A derivation refers to those that it needs.
    pub fn infos(&self, paths: &[&str]) -> Result<PathInfos> {
        // Or it would ask the caches about each path that is absent.
        self.query(&["--option", "substitute", "false"], paths)
    }

    /// Those of `paths` that are valid, and all that they refer to.
    pub fn closures(&self, paths: &[&str]) -> Result<PathInfos> {
        let valid = self.infos(paths)?;
        self.query(
            &["--recursive"],
            &Vec::from_iter(valid.keys().map(String::as_str)),
        )
    }

    /// The binary caches of the user's settings.
    pub fn caches(&self) -> Result<Vec<Self>> {
        let output = succeeding(self.nix("show-config").arg("--json"), "show its settings")?;
        let settings: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let addresses = settings["substituters"]["value"]
            .as_array()
            .into_iter()
            .flatten();
        let cache = |address: &str| Self {
            options: [
                &self.options[..],
                &["--store".to_owned(), address.to_owned()],
            ]
            .concat(),
        };
        Ok(addresses
            .filter_map(|address| address.as_str())
            .map(cache)
            .collect())
    }

    /// The derivations that building these would run: those whose results neither the store nor a cache has.
    pub fn to_build(&self, installables: &[String]) -> Result<BTreeSet<String>> {
        if installables.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut nix = self.nix("build");
        // A user's --quiet would hide the list.
        let output = succeeding(
            nix.args(["--dry-run", "--verbose", "--log-format", "raw"])
                .args(installables),
            "tell what is to be built",
        )?;
        let log = String::from_utf8_lossy(&output.stderr);
        let listed = log.lines().filter_map(|line| line.strip_prefix("  "));
        Ok(listed
            .filter(|path| path.starts_with('/') && path.ends_with(".drv"))
            .map(str::to_owned)
            .collect())
    }

    /// The derivations in the store that need any of these, directly or not.
    pub fn users_of(&self, derivations: &[&str]) -> Result<BTreeSet<String>> {
        let mut query = command("nix-store");
        query
            .args(&self.options)
            .args(["--query", "--referrers-closure"])
            .args(derivations);
        let output = succeeding(&mut query, "tell what needs a derivation")?;
        Ok(String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(str::to_owned)
            .collect())
    }
}
