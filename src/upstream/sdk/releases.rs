//! Finds the SDK's next release on AMD's download pages, and hashes it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use reqwest::Url;

use super::SdkStore;
use crate::disk::is_archive;
use crate::model::pins_file::PinnedFile;
use crate::model::{Channel, SdkPin};
use crate::release::Tag;
use crate::upstream::Upstream;

pub struct Wish<'w> {
    pub version: Option<&'w str>,
    pub channel: Option<Channel>,
    pub max_major: Option<u64>,
    /// In place of `https://<channel>.repo.amd.com/rocm`.
    pub base_url: Option<&'w Url>,
}

/// One of a pin's files, with a gap where the version goes.
struct Series {
    folder: String,
    before: String,
    after: String,
}

impl Series {
    /// With `base`, in AMD's layout below that; else beside the pinned file.
    fn of(url: &str, version: &str, base: Option<&str>) -> Result<Self> {
        let (own_folder, name) = url.rsplit_once('/').unwrap_or(("", url));
        let (before, after) = name.rsplit_once(version).with_context(|| {
            format!("the name of {url} does not hold the pin's version, {version}")
        })?;
        let folder = match base {
            None => own_folder.to_owned(),
            Some(base) if name.ends_with(".whl") => {
                format!(
                    "{base}/core/whl-next/{}",
                    before.trim_end_matches('-').replace('_', "-")
                )
            }
            Some(base) => format!("{base}/core/tarball"),
        };
        Ok(Self {
            folder,
            before: before.to_owned(),
            after: after.to_owned(),
        })
    }

    fn pin(&self, version: &str, store: &SdkStore, upstream: &Upstream<'_>) -> Result<PinnedFile> {
        let Self {
            folder,
            before,
            after,
        } = self;
        let url = format!("{folder}/{before}{}{after}", version.replace('+', "%2B"));
        let file = store.download_path(&url);
        // With no hash to check it against, what an earlier run left cannot be trusted.
        std::fs::write(&file, "").with_context(|| format!("cannot write {}", file.display()))?;
        let hash = upstream.resume(&Url::parse(&url)?, &file)?;
        ensure!(is_archive(&file)?, "{url} is neither a tarball nor a wheel");
        Ok(PinnedFile {
            url,
            hash: Some(hash),
        })
    }

    /// The page may be links or a script, so it is searched for names. `-tests` archives do not match.
    fn versions(&self, upstream: &Upstream<'_>) -> Result<BTreeSet<String>> {
        let page = upstream.page(&Url::parse(&format!("{}/", self.folder))?)?;
        let name = Regex::new(&format!(
            r"{}(\d+\.\d+\.\d+(?:a\d+)?){}",
            regex_lite::escape(&self.before),
            regex_lite::escape(&self.after)
        ))?;
        Ok(name
            .captures_iter(&page)
            .map(|found| found[1].to_owned())
            .collect())
    }
}

/// `None` if the pin is up to date. The downloads stay in `store`, for `sdk fetch`.
pub fn next_pin(
    pin: &SdkPin,
    wish: &Wish<'_>,
    store: &SdkStore,
    upstream: &Upstream<'_>,
) -> Result<Option<SdkPin>> {
    let own_channel = Channel::of(&pin.version);
    let channel = wish
        .channel
        .or(wish.version.map(Channel::of))
        .unwrap_or(own_channel);
    let base = match wish.base_url {
        Some(url) => Some(url.as_str().trim_end_matches('/').to_owned()),
        None => (channel != own_channel)
            .then(|| format!("https://{}.repo.amd.com/rocm", channel.name())),
    };
    let series = pin
        .files
        .iter()
        .map(|file| Series::of(&file.url, &pin.version, base.as_deref()))
        .collect::<Result<Vec<_>>>()?;

    let version = match wish.version {
        Some(named) => spelled_out(named)?,
        None if pin.hashes().is_err() && channel == own_channel => pin.version.clone(),
        None => {
            let newest = newest(&series, channel, wish.max_major, upstream)?;
            if channel == own_channel
                && Tag::parse(&pin.version).is_some_and(|own| own.version >= newest.version)
            {
                return Ok(None);
            }
            newest.text
        }
    };
    let _lock = store.lock(upstream.progress)?;
    let files = series
        .iter()
        .map(|one| one.pin(&version, store, upstream))
        .collect::<Result<_>>()?;
    Ok(Some(SdkPin {
        version,
        files,
        ..pin.clone()
    }))
}

/// `therock-10.2` is `10.2.0` in the file names.
fn spelled_out(named: &str) -> Result<String> {
    let is_plain = |tag: &Tag| {
        tag.number()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".+".contains(c))
    };
    let Some(tag) = Tag::parse(named).filter(is_plain) else {
        bail!("`{named}` is no SDK version such as 10.1.0 or 10.3.0a20261031")
    };
    Ok(if tag.suffix().is_empty() {
        tag.version.to_string()
    } else {
        tag.number().to_owned()
    })
}

fn newest(
    series: &[Series],
    channel: Channel,
    max_major: Option<u64>,
    upstream: &Upstream<'_>,
) -> Result<Tag> {
    let listed = series
        .iter()
        .map(|one| one.versions(upstream))
        .collect::<Result<Vec<_>>>()?;
    let complete = listed[0].iter().filter(|version| {
        Channel::of(version) == channel && listed.iter().all(|one| one.contains(*version))
    });
    let allowed = complete
        .filter_map(|version| Tag::parse(version))
        .filter(|tag| max_major.is_none_or(|cap| tag.version.major <= cap));
    allowed
        .max_by(|a, b| a.version.cmp(&b.version))
        .with_context(|| {
            let Series {
                folder,
                before,
                after,
            } = &series[0];
            format!(
                "{folder}/ lists no {} release of {before}…{after} that has all of the pin's files",
                channel.name()
            )
        })
}
