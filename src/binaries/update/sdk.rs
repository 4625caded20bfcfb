//! Moving the SDK's pin, which follows AMD's download pages and no tag.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::Serialize;

use super::query::{DownloadQuery, DownloadSite};
use crate::binaries::manifest::ReleaseFile;
use crate::binaries::versions::Offer;
use crate::binaries::{Channel, FileNamePattern, SdkPin, SdkStore};
use crate::model::pins_file::PinnedFile;
use crate::port::pins::UpdateReport;
use crate::read::Tree;
use crate::release::{Request, Tag};
use crate::text::Edit;
use crate::upstream::Upstream;

#[derive(Serialize)]
struct SdkFields<'f> {
    version: &'f str,
    #[serde(flatten)]
    file: &'f PinnedFile,
}

pub fn is_sdk(tree: &Tree, name: &str) -> bool {
    tree.stored_pin(name)
        .is_some_and(|stored| SdkPin::of(name, stored).is_some())
}

/// Moves each pin that was named. The downloads stay in the store, for `sdk fetch`. What is `known` is not downloaded.
pub fn edits(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    site: &DownloadSite,
    known: &[&ReleaseFile],
    report: &mut UpdateReport,
) -> Result<Vec<Edit>> {
    let store = SdkStore(upstream.sdk_directory());
    let mut edits = Vec::new();
    for (name, stored) in tree.pins.iter().flat_map(|file| &file.pins) {
        let is_asked = request.names.contains(name) && !request.hold.contains(name);
        let Some(pin) = SdkPin::of(name, stored).filter(|_| is_asked) else {
            continue;
        };
        let query = DownloadQuery::new(Some(tree), request, site)?;
        let series = series_of(&pin, &query)?;
        let Some(version) = next_version(&pin, &series, &query, upstream, report)? else {
            continue;
        };

        let mut files = Vec::new();
        for url in series.iter().map(|one| one.url(&version)) {
            let hash = match known.iter().find(|file| file.url == url) {
                Some(file) => file.hash.clone(),
                None => store.first_download(&url, upstream)?,
            };
            files.push(PinnedFile {
                hash: Some(hash),
                url,
            });
        }
        edits.extend(stored.set(&SdkFields {
            version: &version,
            file: &files[0],
        })?);
        edits.extend(stored.set_extra_files(&files[1..])?);
        let PinnedFile { url, hash } = files.swap_remove(0);
        report.add_download(
            name,
            Some(&pin.version),
            &ReleaseFile::new(version.clone(), url, hash.unwrap_or_default()),
        );
        report.warn_of_expiry(name, &version);
    }
    Ok(edits)
}

/// On its own channel, and without a mirror, a pin stays in its own directories.
fn series_of(pin: &SdkPin, query: &DownloadQuery) -> Result<Vec<FileNamePattern>> {
    let other_channel = query
        .channel
        .filter(|channel| *channel != Channel::of(&pin.version));
    let base = query.mirror.clone().or(other_channel.map(Channel::url));
    pin.files
        .iter()
        .map(|file| FileNamePattern::of_pinned(&file.url, &pin.version, base.as_deref()))
        .collect()
}

/// `None` if the pin is up to date.
fn next_version(
    pin: &SdkPin,
    series: &[FileNamePattern],
    query: &DownloadQuery,
    upstream: &Upstream<'_>,
    report: &mut UpdateReport,
) -> Result<Option<String>> {
    let own_channel = Channel::of(&pin.version);
    let channel = query.channel.unwrap_or(own_channel);
    if query.version.is_some() {
        return Ok(query.version.clone());
    }
    if pin.hashes().is_err() && channel == own_channel {
        return Ok(Some(pin.version.clone()));
    }

    let first = &series[0];
    let index = upstream.index(&first.directory)?;
    report.add_remark(&pin.name, index.standstill_warning(channel)?);
    let mut complete: BTreeSet<String> = index.versions(first)?;
    for other in &series[1..] {
        let listed = upstream.index(&other.directory)?.versions(other)?;
        complete.retain(|version| listed.contains(version));
    }
    let own = Tag::parse(&pin.version);
    let offer = Offer::new(
        &complete,
        channel,
        query
            .max_major
            .or(own.as_ref().map(|own| own.version.major)),
    );
    report.skipped_tags.extend(offer.skipped_tags.clone());
    let newest = offer.newest().with_context(|| {
        format!(
            "{}/ lists no {channel} release of {first} that has all of the pin's files",
            first.directory
        )
    })?;
    let is_up_to_date =
        channel == own_channel && own.is_some_and(|own| own.version >= newest.version);
    Ok((!is_up_to_date).then(|| newest.text.clone()))
}
