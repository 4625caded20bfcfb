//! Choosing among the versions of AMD's binaries.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::Channel;
use crate::model::MinorRelease;
use crate::release::{SkippedTag, Tag};

/// The versions that a page lists, on one channel.
pub struct Offer {
    /// Those within the cap, the oldest first.
    eligible: Vec<Tag>,
    /// The newest one above the cap.
    pub skipped_tags: Option<SkippedTag>,
}

impl Offer {
    pub fn new(listed: &BTreeSet<String>, channel: Channel, max_major: Option<u64>) -> Self {
        let on_channel = listed
            .iter()
            .filter(|version| Channel::of(version) == channel);
        let mut eligible = Vec::from_iter(on_channel.filter_map(|version| Tag::parse(version)));
        eligible.sort_by(|a, b| a.version.cmp(&b.version));
        let above = eligible
            .extract_if(.., |tag| {
                max_major.is_some_and(|cap| tag.version.major > cap)
            })
            .last();
        let skipped_tags = above
            .zip(max_major)
            .map(|(tag, cap)| SkippedTag::above_cap(&tag, cap));
        Self {
            eligible,
            skipped_tags,
        }
    }

    pub fn newest(&self) -> Option<&Tag> {
        self.eligible.last()
    }

    /// For one family, whose tarballs are at `pinned`: the newest release, and later patches of the pinned ones.
    pub fn upgrades(&self, pinned: &[&str]) -> Vec<String> {
        let mut wanted: BTreeSet<MinorRelease> = pinned
            .iter()
            .filter_map(|version| MinorRelease::of(version).ok())
            .collect();
        wanted.extend(self.newest().map(minor_release_of));
        let newest = wanted.into_iter().filter_map(|minor| {
            self.eligible
                .iter()
                .rfind(|tag| minor_release_of(tag) == minor)
        });
        let pinned = Vec::from_iter(pinned.iter().filter_map(|version| Tag::parse(version)));
        let is_behind = |tag: &Tag| {
            pinned.iter().any(|own| {
                minor_release_of(own) == minor_release_of(tag) && own.version >= tag.version
            })
        };
        newest
            .filter(|tag| !is_behind(tag))
            .map(|tag| tag.text.clone())
            .collect()
    }
}

fn minor_release_of(tag: &Tag) -> MinorRelease {
    MinorRelease {
        major: tag.version.major,
        minor: tag.version.minor,
    }
}

/// `therock-10.2` is `10.2.0` in the file names.
pub fn spelled_out(named: &str) -> Result<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(channel: Channel) -> Offer {
        let listed = "10.0.1 10.1.0 10.1.1 10.2.0 10.10.0 11.0.0 10.11.0rc2 10.11.0rc10 10.12.0a20261031 \
                      10.12.0a20261031+bkc.20261105 10.12.0a20261031+bkc.20261112";
        Offer::new(
            &listed.split_whitespace().map(str::to_owned).collect(),
            channel,
            Some(10),
        )
    }

    #[test]
    fn each_channel_has_its_own_newest_version_within_the_cap() {
        let newest = [Channel::Stable, Channel::Rc, Channel::Nightly, Channel::Bkc]
            .map(|channel| offer(channel).newest().unwrap().text.clone());
        assert_eq!(
            newest,
            [
                "10.10.0",
                "10.11.0rc10",
                "10.12.0a20261031",
                "10.12.0a20261031+bkc.20261112"
            ]
        );
        assert_eq!(offer(Channel::Stable).skipped_tags.unwrap().tag, "11.0.0");
    }

    #[test]
    fn pinned_series_take_their_patches_and_the_newest_is_added() {
        assert_eq!(
            offer(Channel::Stable).upgrades(&["10.1.0", "10.2.0"]),
            ["10.1.1", "10.10.0"]
        );
        assert_eq!(
            offer(Channel::Stable).upgrades(&["10.10.0rc1"]),
            ["10.10.0"]
        );
        assert_eq!(offer(Channel::Rc).upgrades(&["10.11.0"]), [""; 0]);
    }
}
