//! `update binaries`: adds and moves the tarballs in the manifests.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::query::{DownloadQuery, DownloadSite};
use crate::binaries::manifest::{ManifestFile, Manifests, ReleaseFile};
use crate::binaries::versions::Offer;
use crate::binaries::{Channel, FileNamePattern, MULTIARCH, SdkStore};
use crate::http::client::Absent;
use crate::model::gpu::{TABLE, Target};
use crate::model::{BINARIES, MinorRelease};
use crate::port::pins::{Update, UpdateReport};
use crate::read::Tree;
use crate::release::Request;
use crate::upstream::Upstream;

pub struct TarballRequest {
    pub gpus: Vec<Target>,
    pub names_multiarch: bool,
}

impl TarballRequest {
    /// Whether one program on all of these GPUs takes the multiarch archive, as `forGpuTargets` decides it.
    fn spans_families(&self) -> bool {
        let names = self.gpus.iter().map(|gpu| gpu.processor.as_str());
        let (small, large): (Vec<_>, Vec<_>) =
            names.partition(|gpu| TABLE.is_small_integrated(gpu));
        let computing = if large.is_empty() { small } else { large };
        let families = computing
            .iter()
            .filter_map(|gpu| TABLE.tarball_of(gpu).ok());
        BTreeSet::from_iter(families).len() > 1
    }
}

struct WantedTarball {
    family: &'static str,
    version: String,
    url: String,
}

pub fn prepare(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    site: &DownloadSite,
    asked: &TarballRequest,
) -> Result<Update> {
    let mut report = UpdateReport::default();
    let families = families_of(asked, &mut report)?;
    let query = DownloadQuery::new(Some(tree), request, site)?;
    let manifests = Manifests::read(&tree.root)?;
    // A mirror may lack it, and each of the GPUs is served without it.
    let implied = (asked.spans_families() && !asked.names_multiarch).then_some(MULTIARCH);
    let wanted = wanted_tarballs(
        &families,
        implied,
        &manifests,
        &query,
        upstream,
        &mut report,
    )?;

    let store = SdkStore(upstream.sdk_directory());
    let mut files: BTreeMap<MinorRelease, ManifestFile> = BTreeMap::new();
    let is_the_only_one = wanted.len() == 1;
    for WantedTarball {
        family,
        version,
        url,
    } in wanted
    {
        let hash = match store.first_download(&url, upstream) {
            Err(error) if implied == Some(family) && error.is::<Absent>() => {
                report.add_remark(BINARIES, Some(without_multiarch(&format!("{error:#}"))));
                continue;
            }
            hash => hash?,
        };
        // One is kept for `sdk fetch`. All would fill a disk.
        if !is_the_only_one {
            store.discard_download(&url)?;
        }
        let minor = MinorRelease::of(&version)?;
        let file = match files.entry(minor) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(ManifestFile::open(minor.path_in(&tree.root))?),
        };
        let name = format!("{BINARIES}.{family}");
        report.warn_of_expiry(&name, &version);
        let new = ReleaseFile::new(version, url, hash);
        let old = file
            .manifest
            .tarballs
            .insert(family.to_owned(), new.clone());
        report.add_download(&name, old.as_ref().map(|old| old.version.as_str()), &new);
    }
    let mut changes = Vec::new();
    for file in files.into_values() {
        changes.extend(file.into_change()?);
    }
    Ok(Update::new(report, changes))
}

/// A GPU without a tarball is named in the report. It is an error only if none has one.
fn families_of(
    asked: &TarballRequest,
    report: &mut UpdateReport,
) -> Result<BTreeSet<&'static str>> {
    let mut families = BTreeSet::from_iter(asked.names_multiarch.then_some(MULTIARCH));
    let mut refusals = Vec::new();
    for gpu in &asked.gpus {
        match TABLE.tarball_of(&gpu.processor) {
            Ok(family) => drop(families.insert(family)),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    ensure!(!families.is_empty(), "{}", refusals.join("\n"));
    for refusal in refusals {
        report.add_remark(BINARIES, Some(refusal));
    }
    Ok(families)
}

fn without_multiarch(why: &str) -> String {
    format!("{MULTIARCH}, which these GPUs need together, is not pinned: {why}")
}

fn wanted_tarballs(
    families: &BTreeSet<&'static str>,
    implied: Option<&'static str>,
    manifests: &Manifests,
    query: &DownloadQuery,
    upstream: &Upstream<'_>,
    report: &mut UpdateReport,
) -> Result<Vec<WantedTarball>> {
    let channel = query.channel.unwrap_or(Channel::Stable);
    let base = query.base_url(channel);
    let tarball = |family, version: String| WantedTarball {
        family,
        url: FileNamePattern::of_tarballs(&base, family).url(&version),
        version,
    };
    let families = families.iter().copied().chain(implied);
    if let Some(version) = &query.version {
        return Ok(families
            .map(|family| tarball(family, version.clone()))
            .collect());
    }

    let index = upstream.index(&FileNamePattern::of_tarballs(&base, "").directory)?;
    report.add_remark(BINARIES, index.standstill_warning(channel)?);
    let max_major = query
        .max_major
        .or(manifests.newest_release().map(|minor| minor.major));
    let mut wanted = Vec::new();
    for family in families {
        let pattern = FileNamePattern::of_tarballs(&base, family);
        let offer = Offer::new(&index.versions(&pattern)?, channel, max_major);
        if offer.newest().is_none() && offer.skipped_tags.is_none() {
            let lack = format!(
                "{}/ lists no {channel} release of {pattern}",
                pattern.directory
            );
            ensure!(implied == Some(family), "{lack}");
            report.add_remark(BINARIES, Some(without_multiarch(&lack)));
        }
        let pinned = Vec::from_iter(
            manifests
                .tarballs_of(family)
                .map(|tarball| tarball.version.as_str()),
        );
        wanted.extend(
            offer
                .upgrades(&pinned)
                .into_iter()
                .map(|version| tarball(family, version)),
        );
        report.skipped_tags.extend(offer.skipped_tags);
    }
    report.skipped_tags.dedup_by(|a, b| a.tag == b.tag);
    Ok(wanted)
}
