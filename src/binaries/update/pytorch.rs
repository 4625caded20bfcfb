//! `update pytorch`: pins the wheels that some GPUs need, in a scope's manifest or in a file of the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::query::{DownloadQuery, DownloadSite};
use super::wheel_set::{WheelChoice, pin_set};
use crate::binaries::manifest::{ManifestFile, Manifests, WheelSet};
use crate::model::MinorRelease;
use crate::model::config::Config;
use crate::port::pins::{Update, UpdateReport};
use crate::release::Request;
use crate::upstream::Upstream;

pub const PYTORCH: &str = "pytorch";

pub struct WheelRequest {
    pub choice: WheelChoice,
    pub home: WheelHome,
}

pub enum WheelHome {
    /// The manifest of the release, in this scope.
    Scope(PathBuf),
    /// It starts from the pins that this program was built with.
    OwnFile(PathBuf),
}

pub fn prepare(
    upstream: &Upstream<'_>,
    request: &Request,
    site: &DownloadSite,
    asked: &WheelRequest,
) -> Result<Update> {
    let query = DownloadQuery::new(None, request, site)?;
    let (mut file, old) = match &asked.home {
        WheelHome::Scope(root) => in_scope(root, &query)?,
        WheelHome::OwnFile(path) => in_own_file(path, &query)?,
    };
    let mut report = UpdateReport::default();
    let set = pin_set(upstream, &query, &asked.choice, old, &mut report)?;
    file.manifest.pytorch = Some(set);
    Ok(Update::new(report, Vec::from_iter(file.into_change()?)))
}

/// That of the release that is asked for, else that of the binaries' release, which the flake's programs use.
fn starting_set(
    manifests: &Manifests,
    config: Option<&Config>,
    query: &DownloadQuery,
) -> Result<WheelSet> {
    let current = manifests.current_release(config)?;
    let first = current
        .and_then(|minor| manifests.get(minor))
        .into_iter()
        .chain(manifests.all())
        .find_map(|manifest| manifest.pytorch.clone())
        .context("no manifest has PyTorch; name a file of your own with --manifest")?;
    let Some(version) = &query.version else {
        return Ok(first);
    };
    let own = manifests
        .get(MinorRelease::of(version)?)
        .and_then(|manifest| manifest.pytorch.clone());
    Ok(own.unwrap_or_else(|| WheelSet::empty(version, &first.python)))
}

fn in_scope(root: &Path, query: &DownloadQuery) -> Result<(ManifestFile, WheelSet)> {
    let set = starting_set(&Manifests::read(root)?, Config::read(root)?.as_ref(), query)?;
    Ok((
        ManifestFile::open(MinorRelease::of(&set.version)?.path_in(root))?,
        set,
    ))
}

fn in_own_file(path: &Path, query: &DownloadQuery) -> Result<(ManifestFile, WheelSet)> {
    let file = ManifestFile::open(path.to_owned())?;
    let set = match &file.manifest.pytorch {
        Some(set) => set.clone(),
        None => {
            let ours = starting_set(&Manifests::bundled()?, Some(&Config::bundled()?), query)?;
            WheelSet::empty(&ours.version, &ours.python)
        }
    };
    Ok((file, set))
}
