//! `releases/<major>.<minor>.json`: AMD's binaries of one release. `update` writes these files whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::MinorRelease;
use crate::model::config::{Config, unreadable_format};
use crate::text::{Change, Fault, SourceFile};

pub const DIRECTORY: &str = "releases";
const FORMAT: u32 = 1;
static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/pkgs/rocm/releases");

impl MinorRelease {
    pub fn path_in(self, scope: &Path) -> PathBuf {
        scope.join(DIRECTORY).join(format!("{self}.json"))
    }

    fn of_file(path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
        Self::of(stem)
            .ok()
            .filter(|minor| minor.to_string() == stem)
    }
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Manifest {
    format: u32,
    /// By family, as AMD's file names spell it.
    #[serde(default)]
    pub tarballs: BTreeMap<String, ReleaseFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pytorch: Option<WheelSet>,
    /// A later release's fields survive.
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct ReleaseFile {
    pub version: String,
    pub url: String,
    pub hash: String,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct WheelSet {
    /// ROCm's.
    pub version: String,
    pub python: String,
    #[serde(default, skip_serializing_if = "Publisher::is_amd")]
    pub index: Publisher,
    /// By project.
    pub files: BTreeMap<String, ReleaseFile>,
    /// By project, the versions that go with the set and have no hash. pip and uv need none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unpinned: BTreeMap<String, String>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// Whose build of torch a set has.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
pub enum Publisher {
    #[default]
    #[serde(rename = "amd")]
    Amd,
    #[serde(rename = "pytorch.org")]
    PytorchOrg,
}

impl Publisher {
    fn is_amd(&self) -> bool {
        *self == Self::Amd
    }
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl ReleaseFile {
    pub fn new(version: String, url: String, hash: String) -> Self {
        Self {
            version,
            url,
            hash,
            other: Map::new(),
        }
    }
}

impl WheelSet {
    pub fn empty(version: &str, python: &str) -> Self {
        Self {
            version: version.to_owned(),
            python: python.to_owned(),
            index: Publisher::Amd,
            files: BTreeMap::new(),
            unpinned: BTreeMap::new(),
            other: Map::new(),
        }
    }
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format: FORMAT,
            tarballs: BTreeMap::new(),
            pytorch: None,
            other: Map::new(),
        }
    }
}

impl Manifest {
    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Fault> {
        let malformed = |error| Fault::from_json(file, &error);
        let Header { format } = serde_json::from_str(&file.text).map_err(malformed)?;
        match unreadable_format(format, FORMAT) {
            Some(message) => Err(Fault::new(file.first_line(), message)),
            None => serde_json::from_str(&file.text).map_err(malformed),
        }
    }
}

/// A manifest that is about to change, with the file that it was read from.
pub struct ManifestFile {
    path: PathBuf,
    old: Option<Arc<SourceFile>>,
    pub manifest: Manifest,
}

impl ManifestFile {
    /// One that does not exist is empty.
    pub fn open(path: PathBuf) -> Result<Self> {
        let old = SourceFile::read_if_present(&path)?;
        let manifest = old
            .as_ref()
            .map(Manifest::parse)
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            path,
            old,
            manifest,
        })
    }

    /// `None` if it means the same as before, however that was laid out.
    pub fn into_change(self) -> Result<Option<Change>> {
        let mut text = serde_json::to_string_pretty(&self.manifest)? + "\n";
        if let Some(old) = &self.old {
            if Manifest::parse(old)? == self.manifest {
                return Ok(None);
            }
            text = old.with_same_endings(&text);
        }
        Ok(Change::between(&self.path, self.old, text))
    }
}

#[derive(Default)]
pub struct Manifests(BTreeMap<MinorRelease, Manifest>);

impl Manifests {
    pub fn read(scope: &Path) -> Result<Self> {
        let mut manifests = Self::default();
        for (minor, path) in Self::files_in(scope)? {
            manifests
                .0
                .insert(minor, Manifest::parse(&SourceFile::read(&path)?)?);
        }
        Ok(manifests)
    }

    pub fn files_in(scope: &Path) -> Result<BTreeMap<MinorRelease, PathBuf>> {
        let directory = scope.join(DIRECTORY);
        let mut files = BTreeMap::new();
        if directory.is_dir() {
            for entry in directory
                .read_dir()
                .with_context(|| format!("cannot read {}", directory.display()))?
            {
                let path = entry?.path();
                files.extend(MinorRelease::of_file(&path).map(|minor| (minor, path)));
            }
        }
        Ok(files)
    }

    /// This flake's, as they were when the program was built.
    pub fn bundled() -> Result<Self> {
        let mut manifests = Self::default();
        for file in BUNDLED.files() {
            if let Some(minor) = MinorRelease::of_file(file.path()) {
                let text = String::from_utf8_lossy(file.contents());
                manifests
                    .0
                    .insert(minor, Manifest::parse(&SourceFile::new(file.path(), text))?);
            }
        }
        Ok(manifests)
    }

    /// The oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Manifest> {
        self.0.values()
    }

    pub fn get(&self, minor: MinorRelease) -> Option<&Manifest> {
        self.0.get(&minor)
    }

    /// The one that the settings name, or else the oldest.
    pub fn current_release(&self, config: Option<&Config>) -> Result<Option<MinorRelease>> {
        let named = config.map(Config::binaries_release).transpose()?.flatten();
        Ok(named
            .map(|(minor, _)| minor)
            .or(self.0.keys().next().copied()))
    }

    pub fn newest_release(&self) -> Option<MinorRelease> {
        self.0.keys().next_back().copied()
    }

    pub fn tarball(&self, minor: MinorRelease, family: &str) -> Option<&ReleaseFile> {
        self.get(minor)?.tarballs.get(family)
    }

    pub fn tarballs_of(&self, family: &str) -> impl Iterator<Item = &ReleaseFile> {
        self.all()
            .filter_map(move |manifest| manifest.tarballs.get(family))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::gpu::TABLE;

    #[test]
    fn the_bundled_tarballs_are_those_of_their_files_series_and_family() {
        let manifests = Manifests::bundled().unwrap();
        assert!(manifests.0.len() >= 2);
        for (minor, manifest) in &manifests.0 {
            for (family, ReleaseFile { version, url, .. }) in &manifest.tarballs {
                assert_eq!(MinorRelease::of(version).unwrap(), *minor);
                assert!(
                    url.ends_with(&format!("-{family}-{version}.tar.gz")),
                    "{url}"
                );
                let is_known =
                    family == crate::binaries::MULTIARCH || !TABLE.served_by(family).is_empty();
                assert!(is_known, "{family}");
            }
        }
    }
}
