//! What a derivation does to its source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Known, Method, Repo, Traced};
use crate::text::normalized;

/// Stands in a text for what only a real evaluation knows, such as a store path.
pub const HOLE: char = '\u{fffc}';
/// After a `HOLE`, the letters from here on count through `Build::named_files`.
const FIRST_FILE_MARK: u32 = 0xf_0000;
/// And from here on through `Build::named_trees`.
const FIRST_TREE_MARK: u32 = 0x10_0000;

#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    /// Its attribute in the package, where that is a set of derivations.
    pub member: Option<String>,
    /// A builder outside the scope may write the commands, from what a recipe inside it says.
    pub scope_root: PathBuf,
    pub source_root: Known<Option<Traced>>,
    pub patches: Vec<Known<Patch>>,
    pub patch_flags: Known<Vec<String>>,
    /// Each phase and hook that has shell code, by its attribute.
    pub scripts: BTreeMap<String, Traced>,
    /// The files and downloads whose store paths the scripts have.
    pub named_files: Vec<Patch>,
    /// The sources on GitHub whose store paths the scripts have.
    pub named_trees: Vec<NamedTree>,
    /// The words of `cmakeFlags` and the like, and the values of `env`.
    pub settings: Vec<Traced>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedTree {
    pub repo: Repo,
    pub rev: String,
    pub method: Method,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Patch {
    Local(PathBuf),
    Remote(Box<RemotePatch>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PatchFetcher {
    /// One that leaves the download as it is.
    #[default]
    Plain,
    /// It drops git's headers, and with those renames and modes.
    Fetchpatch,
    Fetchpatch2,
}

/// The arguments of `fetchpatch`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RemotePatch {
    pub fetcher: PatchFetcher,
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
            Self::Local(path) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let is_in_store = path
                    .parent()
                    .is_some_and(|directory| directory.ends_with("store"));
                let after_hash = name
                    .split_once('-')
                    .filter(|(hash, _)| is_in_store && hash.len() == 32);
                after_hash.map_or(&*name, |(_, own)| own).to_owned()
            }
            Self::Remote(patch) => patch
                .name
                .as_deref()
                .or(patch.url.text.rsplit('/').next())
                .unwrap_or("")
                .to_owned(),
        }
    }
}

/// What stands in a script for the store path of `named_files[index]`.
pub fn file_mark(index: usize) -> String {
    mark(FIRST_FILE_MARK, index)
}

/// The same for `named_trees[index]`.
pub fn tree_mark(index: usize) -> String {
    mark(FIRST_TREE_MARK, index)
}

fn mark(first: u32, index: usize) -> String {
    let letter = u32::try_from(index)
        .ok()
        .and_then(|index| char::from_u32(first + index));
    [HOLE].into_iter().chain(letter).collect()
}

/// A part of a script, for a person.
pub fn with_ellipses(text: &str) -> String {
    let without_marks = text
        .chars()
        .filter(|letter| u32::from(*letter) < FIRST_FILE_MARK);
    without_marks
        .map(|letter| if letter == HOLE { '…' } else { letter })
        .collect()
}

pub fn is_patch_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "patch" || extension == "diff")
}

impl Build {
    /// Those of its list that are known, and the files that its scripts name.
    pub fn known_patches(&self) -> impl Iterator<Item = &Patch> {
        self.patches.iter().flatten().chain(&self.named_files)
    }

    /// The file whose store path is all of `word`.
    pub fn named_file(&self, word: &str) -> Option<&Patch> {
        let index = (0..self.named_files.len()).find(|index| file_mark(*index) == word)?;
        self.named_files.get(index)
    }

    /// The name and the value of each `-DNAME=VALUE` and `-DNAME:TYPE=VALUE`.
    pub fn cmake_options(&self) -> BTreeMap<&str, &str> {
        let definitions = self
            .settings
            .iter()
            .filter_map(|flag| flag.text.strip_prefix("-D")?.split_once('='));
        definitions
            .filter_map(|(name, value)| Some((name.split(':').next()?, value)))
            .collect()
    }

    /// The directory that it starts in, below the top of its source. The error says why that is not known.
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
        self.scripts.get(name).map_or("", |script| &script.text)
    }
}
