//! AMD's download pages. That of the tarballs is a script, and those of the wheels are links.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use hex::FromHex;
use regex_lite::Regex;
use reqwest::Url;

use super::Channel;
use super::wheels::WheelFile;
use crate::disk::sri;
use crate::http::client::{Absent, shown};
use crate::upstream::Upstream;

/// A `+` is escaped in a link, and not in a script.
const VERSION: &str = r"\d+\.\d+\.\d+(?:(?:a|rc)\d+)?(?:(?:\+|%2[Bb])bkc\.\d+)?";
const DAY: Duration = Duration::from_secs(24 * 3600);

/// The releases of one file, whose names differ only in the version.
pub struct FileNamePattern {
    pub directory: String,
    before: String,
    after: String,
}

impl FileNamePattern {
    pub fn of_tarballs(base: &str, family: &str) -> Self {
        Self {
            directory: format!("{base}/core/tarball"),
            before: format!("therock-dist-linux-{family}-"),
            after: ".tar.gz".to_owned(),
        }
    }

    /// With `base`, in AMD's layout below that; else beside the pinned file.
    pub fn of_pinned(url: &str, version: &str, base: Option<&str>) -> Result<Self> {
        let (own_directory, name) = url.rsplit_once('/').unwrap_or(("", url));
        let name = name.replace("%2B", "+");
        let (before, after) = name.rsplit_once(version).with_context(|| {
            format!("the name of {url} does not hold the pin's version, {version}")
        })?;
        let directory = match base {
            None => own_directory.to_owned(),
            Some(base) if name.ends_with(".whl") => format!(
                "{base}/core/whl-next/{}",
                before.trim_end_matches('-').replace('_', "-")
            ),
            Some(base) => format!("{base}/core/tarball"),
        };
        Ok(Self {
            directory,
            before: before.to_owned(),
            after: after.to_owned(),
        })
    }

    pub fn url(&self, version: &str) -> String {
        format!(
            "{}/{}{}{}",
            self.directory,
            self.before,
            version.replace('+', "%2B"),
            self.after
        )
    }
}

impl std::fmt::Display for FileNamePattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}…{}", self.before, self.after)
    }
}

pub struct Index {
    /// After any redirects.
    address: Url,
    page: String,
}

impl Upstream<'_> {
    pub fn index(&self, directory: &str) -> Result<Index> {
        let (address, page) = self.page(&Url::parse(&format!("{directory}/"))?)?;
        Ok(Index { address, page })
    }

    pub fn index_if_present(&self, directory: &str) -> Result<Option<Index>> {
        match self.index(directory) {
            Err(error) if error.is::<Absent>() => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Index {
    fn matches(&self, pattern: &str) -> Result<Vec<&str>> {
        let pattern = Regex::new(pattern)?;
        Ok(pattern
            .captures_iter(&self.page)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .collect())
    }

    /// `-tests` archives do not match.
    pub fn versions(&self, series: &FileNamePattern) -> Result<BTreeSet<String>> {
        let [before, after] = [&series.before, &series.after].map(|text| regex_lite::escape(text));
        let found = self.matches(&format!("{before}({VERSION}){after}"))?;
        Ok(found
            .into_iter()
            .map(|version| version.replace("%2B", "+").replace("%2b", "+"))
            .collect())
    }

    /// Those of a project's page, with the hashes that it states.
    pub fn wheels(&self) -> Result<Vec<WheelFile>> {
        let file_at = |target| {
            let mut url = self.address.join(target).ok()?;
            let digest = url.fragment().and_then(|it| it.strip_prefix("sha256="));
            let digest = digest.and_then(|it| <[u8; 32]>::from_hex(it).ok());
            url.set_fragment(None);
            WheelFile::new(url.as_str(), digest.map(|digest| sri(&digest)))
        };
        let targets = self.matches(r#"href="([^"]+)"#)?;
        Ok(targets.into_iter().filter_map(file_at).collect())
    }

    /// By the files' times, or else by the dates in their versions.
    fn last_growth(&self) -> Result<Option<SystemTime>> {
        let seconds = self.matches(r#"(?:"mtime": *|<!--TIMESTAMP )(\d{10})\b"#)?;
        let stated = seconds
            .iter()
            .filter_map(|seconds| Some(UNIX_EPOCH + Duration::from_secs(seconds.parse().ok()?)));
        let dates = self.matches(r"(?:\da|bkc\.)(\d{8})")?;
        let named = dates.iter().filter_map(|date| {
            humantime::parse_rfc3339(&format!(
                "{}-{}-{}T00:00:00Z",
                &date[..4],
                &date[4..6],
                &date[6..]
            ))
            .ok()
        });
        Ok(stated.max().or(named.max()))
    }

    /// AMD has moved its files before, and left the old pages in place. There, all seems up to date for ever.
    pub fn standstill_warning(&self, channel: Channel) -> Result<Option<String>> {
        // Nightlies come daily, and releases about every six weeks.
        let usual_days = if channel == Channel::Nightly { 14 } else { 120 };
        let age = self.last_growth()?.and_then(|time| time.elapsed().ok());
        let days = age
            .map(|age| age.as_secs() / DAY.as_secs())
            .filter(|days| *days > usual_days);
        Ok(days.map(|days| {
            format!(
                "{} has stopped growing: its newest file is {days} days old. AMD may have moved its {channel} releases; \
                 --sdk-url names another place",
                shown(&self.address)
            )
        }))
    }
}
