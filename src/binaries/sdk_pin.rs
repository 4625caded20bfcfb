//! The one pin that the Nix package and the `sdk` commands share.

use anyhow::{Context, Result, bail};

use super::manifest::ReleaseFile;
use crate::model::BINARIES;
use crate::model::Origin;
use crate::model::gpu::TABLE;
use crate::model::pins_file::{PinnedFile, PinsFile, StoredPin};
use crate::text::{did_you_mean, short_digest};

/// The target of the tarball that has every GPU's kernels.
/// The archive that has every family of GPUs.
pub const MULTIARCH: &str = "multiarch";

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Channel {
    /// `10.2.0`
    Stable,
    /// `10.2.0rc2`
    Rc,
    /// `10.3.0a20261031`
    Nightly,
    /// `10.3.0a20261031+bkc.20261105`: a nightly that AMD has picked as its best known configuration.
    Bkc,
}

impl Channel {
    pub fn of(version: &str) -> Self {
        if version.contains("bkc") {
            Self::Bkc
        } else if version.contains("rc") {
            Self::Rc
        } else if version.contains('a') {
            Self::Nightly
        } else {
            Self::Stable
        }
    }

    pub fn url(self) -> String {
        format!("https://{self}.repo.amd.com/rocm")
    }
}

pub fn expiry_warning(version: &str) -> Option<String> {
    let (kind, retention) = match Channel::of(version) {
        Channel::Stable | Channel::Bkc => return None,
        Channel::Rc => ("release candidate", "2 years"),
        Channel::Nightly => ("nightly", "120 days"),
    };
    Some(format!(
        "{version} is a {kind}, which expires: AMD plans to delete each after {retention}. \
         Keep a copy, or move to the stable channel"
    ))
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

    pub fn of_tarball(family: &str, tarball: &ReleaseFile) -> Self {
        Self {
            name: BINARIES.to_owned(),
            version: tarball.version.clone(),
            target: family.to_owned(),
            files: vec![PinnedFile {
                url: tarball.url.clone(),
                hash: Some(tarball.hash.clone()),
            }],
        }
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
                "the SDK is not pinned. Pin it with: rocm-scope update {}",
                self.name
            )
        };
        self.files
            .iter()
            .map(|file| file.hash.as_deref().with_context(unpinned))
            .collect()
    }

    /// Differs for any two pins with different contents.
    pub fn directory_name(&self) -> Result<String> {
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
        // So that a tree which the pin has left is stale, even if a manifest has the same tarball.
        let kind = if self.name == BINARIES { "bin" } else { "sdk" };
        Ok(format!("rocm-{kind}-{readable}-{digest}"))
    }

    /// The GPUs that it has kernels for. Empty if it is for all, or if the table does not know its target.
    pub fn gpus(&self) -> Vec<String> {
        let served = TABLE.served_by(&self.target);
        if !served.is_empty() {
            return served;
        }
        let is_one_gpu = self.target.starts_with("gfx") && !self.target.contains('X');
        TABLE
            .families()
            .remove(&self.target)
            .unwrap_or_else(|| Vec::from_iter(is_one_gpu.then(|| self.target.clone())))
    }

    pub fn serves(&self, gpu: &str) -> bool {
        self.target == MULTIARCH || self.gpus().iter().any(|own| own == gpu)
    }
}
