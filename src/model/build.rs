//! What a derivation does to its source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Known, Traced};
use crate::text::normalized;

/// Stands in a text for what only a real evaluation knows, such as a store path.
pub const HOLE: char = '\u{fffc}';

#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub source_root: Known<Option<Traced>>,
    pub patches: Vec<Known<Patch>>,
    pub patch_flags: Known<Vec<String>>,
    /// Each phase and hook that has shell code, by its attribute.
    pub scripts: BTreeMap<String, String>,
    /// The words of `cmakeFlags` and the like, and the values of `env`.
    pub settings: Vec<Traced>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Patch {
    Local(PathBuf),
    Remote(Box<RemotePatch>),
}

/// The arguments of `fetchpatch`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RemotePatch {
    pub name: Option<String>,
    pub url: Traced,
    pub hash: Option<Traced>,
    pub relative: Option<String>,
    pub strip: usize,
    pub prefix: Option<String>,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
    pub revert: bool,
}

impl Patch {
    pub fn name(&self) -> String {
        match self {
            Self::Local(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            Self::Remote(patch) => patch
                .name
                .as_deref()
                .or(patch.url.text.rsplit('/').next())
                .unwrap_or("")
                .to_owned(),
        }
    }
}

impl Build {
    /// The folder that it starts in, below the top of its source. The error says why that is not known.
    pub fn root(&self) -> Result<PathBuf, String> {
        let root = match &self.source_root {
            Ok(None) => return Ok(PathBuf::new()),
            Ok(Some(root)) => &root.text,
            Err(fault) => return Err(format!("its sourceRoot is unknown: {}", fault.message)),
        };
        let below = root
            .trim_start_matches("./")
            .split_once('/')
            .map_or("", |(_, below)| below);
        if below.contains(HOLE) || root == "." {
            return Err("its sourceRoot cannot be followed".to_owned());
        }
        Ok(normalized(Path::new(below)))
    }

    /// Empty if there is none of this name.
    pub fn script(&self, name: &str) -> &str {
        self.scripts.get(name).map_or("", String::as_str)
    }
}
