//! `update binaries --to RELEASE`: moves the tarballs, the wheels, the SDK's pin and the setting that names them, all or none.

use anyhow::{Context, Result};

use super::query::{DownloadQuery, DownloadSite};
use super::sdk;
use super::wheel_set::{WheelChoice, pin_set};
use crate::binaries::manifest::{Manifest, ManifestFile, Manifests, ReleaseFile, WheelSet};
use crate::binaries::{Channel, FileNamePattern, SdkPin, SdkStore, wheels};
use crate::model::config::Config;
use crate::model::{BINARIES, MinorRelease};
use crate::port::pins::{Update, UpdateReport};
use crate::read::Tree;
use crate::release::Request;
use crate::text::{Edit, changes_from_edits};
use crate::upstream::Upstream;

pub fn prepare(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    site: &DownloadSite,
) -> Result<Update> {
    let config = tree
        .config
        .as_ref()
        .context("the scope has no scope.toml, which names the binaries' release")?;
    let query = DownloadQuery::new(Some(tree), request, site)?;
    let version = query
        .version
        .as_deref()
        .context("name the release with --to")?;
    let (manifests, minor) = (Manifests::read(&tree.root)?, MinorRelease::of(version)?);
    let current = manifests.current_release(Some(config))?;
    let old = current
        .and_then(|minor| manifests.get(minor))
        .context("no binaries are pinned yet; name the GPUs with --target")?;

    let mut report = UpdateReport {
        from: current.map(|minor| minor.to_string()),
        to: Some(minor.to_string()),
        ..UpdateReport::default()
    };
    let mut file = ManifestFile::open(minor.path_in(&tree.root))?;
    // First, since AMD is likelier to lack a wheel than a tarball.
    let has_moved = |before: &WheelSet| {
        let set = file
            .manifest
            .pytorch
            .as_ref()
            .filter(|set| set.version == version);
        set.is_some_and(|set| before.files.keys().all(|it| set.files.contains_key(it)))
    };
    if let Some(before) = old.pytorch.as_ref().filter(|before| !has_moved(before)) {
        let choice = WheelChoice {
            gpus: wheels::served_by(before),
            further_projects: before.files.keys().cloned().collect(),
            ..WheelChoice::default()
        };
        let set = file.manifest.pytorch.take();
        let set = set.unwrap_or_else(|| WheelSet::empty(version, &before.python));
        file.manifest.pytorch = Some(pin_set(upstream, &query, &choice, set, &mut report)?);
    }
    pin_tarballs(
        upstream,
        &query,
        version,
        old,
        &mut file.manifest,
        &mut report,
    )?;

    let pins = tree.pins.iter().flat_map(|file| &file.pins);
    let sdks = pins.filter_map(|(name, stored)| SdkPin::of(name, stored));
    let following = Request {
        names: sdks
            .filter(|pin| MinorRelease::of(&pin.version).ok() == current && pin.version != version)
            .map(|pin| pin.name)
            .collect(),
        ..request.clone()
    };
    let known = Vec::from_iter(file.manifest.tarballs.values());
    let mut edits = sdk::edits(tree, upstream, &following, site, &known, &mut report)?;
    edits.push(setting(config, minor)?);
    let mut changes = changes_from_edits(&edits)?;
    changes.extend(file.into_change()?);
    Ok(Update::new(report, changes))
}

/// Gives `new` each family that `old` has.
fn pin_tarballs(
    upstream: &Upstream<'_>,
    query: &DownloadQuery,
    version: &str,
    old: &Manifest,
    new: &mut Manifest,
    report: &mut UpdateReport,
) -> Result<()> {
    let (store, base) = (
        SdkStore(upstream.sdk_directory()),
        query.base_url(Channel::of(version)),
    );
    for (family, before) in &old.tarballs {
        if new
            .tarballs
            .get(family)
            .is_none_or(|pinned| pinned.version != version)
        {
            let url = FileNamePattern::of_tarballs(&base, family).url(version);
            let hash = store
                .first_download(&url, upstream)
                .context("nothing was written")?;
            store.discard_download(&url)?;
            new.tarballs.insert(
                family.clone(),
                ReleaseFile::new(version.to_owned(), url, hash),
            );
        }
        if before.version != version {
            report.add_download(
                &format!("{BINARIES}.{family}"),
                Some(&before.version),
                &new.tarballs[family],
            );
        }
    }
    report.warn_of_expiry(BINARIES, version);
    Ok(())
}

fn setting(config: &Config, minor: MinorRelease) -> Result<Edit> {
    let (file, value) = (&config.file, format!("\"{minor}\""));
    Ok(match config.binaries_release()? {
        Some((_, location)) => Edit {
            location,
            text: value,
        },
        None => Edit {
            location: file.at(file.text.len()..file.text.len()),
            text: file.with_same_endings(&format!("\n[binaries]\nrelease = {value}\n")),
        },
    })
}
