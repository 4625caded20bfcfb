//! The one pin that the Nix package and the `sdk` commands share.

use anyhow::{Context, Result, bail};

use super::Origin;
use super::pins_file::{PinnedFile, PinsFile, StoredPin};
use crate::disk::short_digest;
use crate::text::did_you_mean;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Stable,
    Nightly,
}

impl Channel {
    /// Nightlies are `10.3.0a20261031`.
    pub fn of(version: &str) -> Self {
        if version.contains('a') {
            Self::Nightly
        } else {
            Self::Stable
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Nightly => "nightly",
        }
    }
}

#[derive(Clone)]
pub struct SdkPin {
    pub name: String,
    pub version: String,
    /// A GPU, or a family as AMD spells it: `gfx110X-all`.
    pub target: String,
    /// One tarball, or wheels with the core one first.
    pub files: Vec<PinnedFile>,
}

impl SdkPin {
    /// `None` for a pin of something else.
    pub fn of(name: &str, stored: &StoredPin) -> Option<Self> {
        let Origin::Url(url) = &stored.origin else {
            return None;
        };
        let first = PinnedFile {
            url: url.clone(),
            hash: stored.hash.clone(),
        };
        Some(Self {
            name: name.to_owned(),
            version: stored.version.clone()?,
            target: stored.target.clone()?,
            files: [first]
                .into_iter()
                .chain(stored.extra_files.iter().cloned())
                .collect(),
        })
    }

    pub fn find(file: &PinsFile, name: &str) -> Result<Self> {
        let Some(stored) = file.pins.get(name) else {
            bail!(
                "{} has no pin `{name}`{}",
                file.file.path.display(),
                did_you_mean(name, file.pins.keys().map(String::as_str))
            );
        };
        Self::of(name, stored).with_context(|| {
            format!(
                "the pin `{name}` is no SDK: it needs the kind `url`, a `version` and a `target`"
            )
        })
    }

    pub fn hashes(&self) -> Result<Vec<&str>> {
        let unpinned = || {
            format!(
                "the SDK is not pinned. SdkPin it with: rocm-scope update {}",
                self.name
            )
        };
        self.files
            .iter()
            .map(|file| file.hash.as_deref().with_context(unpinned))
            .collect()
    }

    /// Differs for any two pins with different contents.
    pub fn folder_name(&self) -> Result<String> {
        let digest = short_digest(&self.hashes()?.join(" "));
        let plain = |c: char| {
            if c.is_ascii_alphanumeric() || "-_.".contains(c) {
                c
            } else {
                '_'
            }
        };
        let readable: String = format!("{}-{}", self.version, self.target)
            .chars()
            .map(plain)
            .take(100)
            .collect();
        Ok(format!("rocm-sdk-{readable}-{digest}"))
    }

    /// A GPU that the SDK serves. `None` for one that serves all.
    pub fn processor(&self) -> Option<String> {
        let name = self
            .target
            .split('-')
            .next()
            .filter(|name| name.starts_with("gfx"))?;
        Some(if name == "gfx94X" {
            "gfx942".to_owned()
        } else {
            name.replace('X', "0")
        })
    }

    pub fn expiry_warning(&self) -> Option<String> {
        (Channel::of(&self.version) == Channel::Nightly).then(|| {
            format!(
                "{} is a nightly, which expires: AMD plans to delete each after 120 days. \
                 Keep a copy, or move to the stable channel",
                self.version
            )
        })
    }
}
