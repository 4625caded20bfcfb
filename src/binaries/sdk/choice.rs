//! Which of the pinned SDKs a command is about.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::binaries::SdkPin;
use crate::binaries::manifest::Manifests;
use crate::model::MinorRelease;
use crate::model::gpu::{self, Generics, TABLE};
use crate::model::pins_file::PinsFile;

/// The pin in `sources.json`, and the tarballs of each release.
pub struct Catalogue {
    pub scope: Option<PathBuf>,
    pin: SdkPin,
    /// Every SDK of `sources.json`, any of which `--pin` may choose.
    pins: Vec<SdkPin>,
    manifests: Manifests,
}

impl Catalogue {
    /// Without a scope, what this program was built with.
    pub fn read(scope: Option<&Path>, pin: &str) -> Result<Self> {
        let (pins, manifests) = match scope {
            Some(root) => (
                PinsFile::read(root)?
                    .context("the scope has no sources.json, and so no SDK pin")?,
                Manifests::read(root)?,
            ),
            None => (PinsFile::bundled()?, Manifests::bundled()?),
        };
        Ok(Self {
            scope: scope.map(Path::to_owned),
            pin: SdkPin::find(&pins, pin)?,
            pins: pins
                .pins
                .iter()
                .filter_map(|(name, stored)| SdkPin::of(name, stored))
                .collect(),
            manifests,
        })
    }

    /// What is not asked for is as the pin has it. `target` is a GPU, or a family that one tarball serves.
    pub fn choose(&self, target: Option<&str>, release: Option<&str>) -> Result<SdkPin> {
        let gpus = match target {
            Some(target) => Vec::from_iter(
                gpu::parse_list(target, None, Generics::Refused)?
                    .into_iter()
                    .map(|gpu| gpu.processor),
            ),
            None => self.pin.gpus(),
        };
        let is_wanted =
            |version: &str| release.is_none_or(|release| names_release(release, version));
        if is_wanted(&self.pin.version) && gpus.iter().all(|gpu| self.pin.serves(gpu)) {
            return Ok(self.pin.clone());
        }

        let family = family_of(&gpus)?;
        let named = release.unwrap_or(&self.pin.version);
        let tarball = self.manifests.tarball(MinorRelease::of(named)?, family);
        match tarball.filter(|tarball| is_wanted(&tarball.version)) {
            Some(tarball) => Ok(SdkPin::of_tarball(family, tarball)),
            None => {
                let pinned = Vec::from_iter(
                    self.manifests
                        .tarballs_of(family)
                        .map(|tarball| tarball.version.as_str()),
                );
                let others = if pinned.is_empty() {
                    String::new()
                } else {
                    format!(", only {}", pinned.join(" and "))
                };
                bail!(
                    "{named} is not pinned for {family}{others}. Pin it with: rocm-scope update binaries --target {} --to {named}",
                    gpus[0]
                )
            }
        }
    }

    /// The SDKs that are not stale while `chosen` is fetched.
    pub fn current_beside(&self, chosen: &SdkPin) -> Vec<SdkPin> {
        let tarballs = self.manifests.all().flat_map(|manifest| &manifest.tarballs);
        let listed = tarballs.map(|(family, tarball)| SdkPin::of_tarball(family, tarball));
        listed
            .chain(self.pins.clone())
            .chain([chosen.clone()])
            .collect()
    }
}

/// `10.2` names every version that starts so.
fn names_release(named: &str, version: &str) -> bool {
    named == version || MinorRelease::of(version).is_ok_and(|minor| minor.to_string() == named)
}

fn family_of(gpus: &[String]) -> Result<&'static str> {
    let first = gpus.first().context("the pin is for all GPUs, and the other releases are pinned by family; name a GPU with --target")?;
    let family = TABLE.tarball_of(first)?;
    for gpu in gpus {
        if TABLE.tarball_of(gpu)? != family {
            bail!("{first} and {gpu} are in different tarballs; name one GPU");
        }
    }
    Ok(family)
}
