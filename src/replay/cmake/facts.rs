//! What a walk through CMake code finds.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::replay::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NeedKind {
    Package,
    PkgConfig,
    Program,
    FetchContent,
    ExternalProject,
    Python,
    /// A C++ project in cget's `requirements.txt`.
    Cget,
}

#[derive(Clone, Debug)]
pub struct Need {
    /// Any one of these meets it.
    pub names: Vec<String>,
    pub is_required: bool,
    pub is_quiet: bool,
    /// Whether only a condition that cannot be decided leads to it.
    pub is_conditional: bool,
    /// A file below the top of the source, and a line.
    pub place: String,
}

#[derive(Default)]
pub struct CmakeFacts {
    /// By their first name.
    pub needs: BTreeMap<(NeedKind, String), Need>,
    /// Paths of the repository that are outside the sparse checkout, each with the place that names it.
    pub outside: BTreeMap<PathBuf, String>,
    /// Files of the source that a command starts as programs, each with that place.
    pub programs: BTreeMap<PathBuf, String>,
    /// What `option` and `set(… CACHE …)` declare.
    pub options: BTreeSet<String>,
    /// The `GIT_TAG` of each `GIT_REPOSITORY`, with its place.
    pub revisions: BTreeMap<String, (String, String)>,
    pub files: BTreeSet<PathBuf>,
    pub is_cut_short: bool,
}

impl CmakeFacts {
    /// Of two places that ask for the same, the more pressing one stays.
    pub fn add_need(&mut self, kind: NeedKind, need: Need) {
        let Some(name) = need.names.first().cloned() else {
            return;
        };
        let weight = |need: &Need| (need.is_required, !need.is_conditional);
        let kept = self
            .needs
            .entry((kind, name))
            .or_insert_with(|| need.clone());
        if weight(&need) > weight(kept) {
            *kept = need;
        }
    }
}

/// Every word of every CMake file below `folder`, whether or not a build reads that file.
pub fn words_below(files: &Files<'_>, directory: &Path) -> HashSet<String> {
    let is_cmake = |name: &&PathBuf| {
        let name = name.to_string_lossy();
        ["CMakeLists.txt", ".cmake", ".cmake.in"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    let mut words = HashSet::new();
    for bytes in files
        .sizes_below(directory)
        .keys()
        .filter(is_cmake)
        .filter_map(|name| files.read(&directory.join(name)))
    {
        let text = String::from_utf8_lossy(&bytes);
        let code = text.lines().filter_map(|line| line.split('#').next());
        for word in code.flat_map(|line| {
            line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        }) {
            if !words.contains(word) {
                words.insert(word.to_owned());
            }
        }
    }
    words
}
