//! `scope.toml`: the settings that a maintainer writes by hand.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::MinorRelease;
use super::builder::Preset;
use crate::text::{Fault, Location, SourceFile};

pub const FILE_NAME: &str = "scope.toml";
const FORMAT: u32 = 1;

pub type SpannedText = Spanned<String>;

pub struct Config {
    pub file: Arc<SourceFile>,
    pub settings: Settings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    pub release: ReleaseSettings,
    pub binaries: Option<BinariesSettings>,
    #[serde(default)]
    pub gpus: GpuSettings,
    /// Only the recipes that differ from the default.
    #[serde(default)]
    pub packages: BTreeMap<SpannedText, Recipe>,
    #[serde(default)]
    pub reused: BTreeMap<SpannedText, Reused>,
    #[serde(default)]
    pub aliases: BTreeMap<SpannedText, SpannedText>,
    pub ck: Option<CkSettings>,
}

/// How `generate` plans composable_kernel's parts. Paths are relative to the scope.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CkSettings {
    /// The file to write.
    pub plan: PathBuf,
    pub inventory: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    #[serde(default)]
    pub builder: Preset,
    pub cores: Option<NonZeroU32>,
    pub memory: Option<SpannedText>,
    pub max_time: Option<SpannedText>,
    pub max_output: Option<SpannedText>,
    /// In place of `gpus.targets`.
    #[serde(default)]
    pub general_targets: Vec<SpannedText>,
    /// How the names of the GPUs that get instances begin, in place of what the GPU table says.
    #[serde(default)]
    pub instance_targets: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ReleaseSettings {
    pub tag_prefixes: Vec<String>,
    pub max_major: Option<u64>,
    /// As `owner/repo`.
    pub anchors: Vec<SpannedText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BinariesSettings {
    /// As in `10.1`.
    pub release: SpannedText,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct GpuSettings {
    pub targets: Vec<SpannedText>,
    pub families: BTreeMap<SpannedText, Vec<SpannedText>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Recipe {
    pub stdenv: Stdenv,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Reused {
    pub stdenv: Stdenv,
    /// Relative to nixpkgs' `rocm-modules`. The package's name by default.
    pub file: Option<String>,
    /// Relative to the scope: a function for the package's `overrideAttrs`.
    pub adjust: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stdenv {
    #[default]
    Rocm,
    Default,
    Python,
    /// The recipe makes the scope's stdenv, so it sees nixpkgs and nothing of the scope but its sources.
    Bootstrap,
}

#[derive(Deserialize)]
struct Header {
    format: Spanned<u32>,
}

/// Why a data file of format `found` cannot be read, if it cannot.
pub fn unreadable_format(found: u32, supported: u32) -> Option<String> {
    (found != supported).then(|| {
        format!(
            "the file has format {found}, but this rocm-scope reads format {supported}; a newer rocm-scope may read it"
        )
    })
}

impl Config {
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let file = SourceFile::read_if_present(&root.join(FILE_NAME))?;
        file.map(Self::parse).transpose()
    }

    /// This flake's, as it was when the program was built.
    pub fn bundled() -> Result<Self> {
        let text = include_str!("../../pkgs/rocm/scope.toml");
        Self::parse(SourceFile::new("<bundled>/scope.toml", text))
    }

    fn parse(file: Arc<SourceFile>) -> Result<Self> {
        let (body, malformed) = (&file.text, |error| Fault::from_toml(&file, &error));
        let Header { format } = toml::from_str(body).map_err(malformed)?;
        if let Some(message) = unreadable_format(*format.get_ref(), FORMAT) {
            return Err(Fault::new(file.at(format.span()), message).into());
        }
        let settings = toml::from_str(body).map_err(malformed)?;
        Ok(Self { file, settings })
    }

    /// The release of AMD's binaries, and where it is written.
    pub fn binaries_release(&self) -> Result<Option<(MinorRelease, Location)>, Fault> {
        let Some(BinariesSettings { release }) = &self.settings.binaries else {
            return Ok(None);
        };
        let minor = MinorRelease::of(release.get_ref())
            .ok()
            .filter(|minor| minor.to_string() == *release.get_ref())
            .ok_or_else(|| {
                self.fault(
                    release,
                    "write the release with two numbers, as in \"10.1\"",
                )
            })?;
        Ok(Some((minor, self.file.at(release.span()))))
    }

    pub fn fault<T>(&self, at: &Spanned<T>, message: impl Into<String>) -> Fault {
        Fault::new(self.file.at(at.span()), message)
    }
}
