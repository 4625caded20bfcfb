//! `scope.toml`: the settings that a maintainer writes by hand.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use crate::ck::Preset;
use crate::text::{Fault, SourceFile};

pub const FILE_NAME: &str = "scope.toml";
const FORMAT: u32 = 1;

pub type Name = Spanned<String>;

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
    pub release: Release,
    #[serde(default)]
    pub gpus: Gpus,
    /// Only the recipes that differ from the default.
    #[serde(default)]
    pub packages: BTreeMap<Name, Recipe>,
    #[serde(default)]
    pub reused: BTreeMap<Name, Reused>,
    #[serde(default)]
    pub aliases: BTreeMap<Name, Name>,
    pub ck: Option<Ck>,
}

/// How `generate` plans composable_kernel's parts. Paths are relative to the scope.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ck {
    /// The file to write.
    pub plan: PathBuf,
    pub inventory: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    #[serde(default)]
    pub builder: Preset,
    pub cores: Option<NonZeroU32>,
    pub memory: Option<Name>,
    pub max_time: Option<Name>,
    pub max_output: Option<Name>,
    /// In place of `gpus.targets`.
    #[serde(default)]
    pub general_targets: Vec<Name>,
    /// How the names of the GPUs that get instances begin, in place of what the GPU table says.
    #[serde(default)]
    pub instance_targets: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Release {
    pub tag_prefixes: Vec<String>,
    pub max_major: Option<u64>,
    /// As `owner/repo`.
    pub anchors: Vec<Name>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Gpus {
    pub targets: Vec<Name>,
    pub families: BTreeMap<Name, Vec<Name>>,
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
        let Some(file) = SourceFile::read_if_present(&root.join(FILE_NAME))? else {
            return Ok(None);
        };
        let (body, malformed) = (file.body().0, |error| Fault::from_toml(&file, &error));
        let Header { format } = toml::from_str(body).map_err(malformed)?;
        if let Some(message) = unreadable_format(*format.get_ref(), FORMAT) {
            return Err(fault_at(&file, &format, message).into());
        }
        let settings = toml::from_str(body).map_err(malformed)?;
        Ok(Some(Self { file, settings }))
    }

    pub fn fault<T>(&self, at: &Spanned<T>, message: impl Into<String>) -> Fault {
        fault_at(&self.file, at, message)
    }
}

fn fault_at<T>(file: &Arc<SourceFile>, at: &Spanned<T>, message: impl Into<String>) -> Fault {
    let start = file.body().1;
    Fault::new(
        file.at(start + at.span().start..start + at.span().end),
        message,
    )
}
