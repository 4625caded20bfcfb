//! The Nix files that a scope reaches through path literals.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::ENTRY_FILE;
use crate::nix::syntax::places::{Formal, PathLiteral, Places};
use crate::text::{Location, SourceFile};

pub struct NixFile {
    pub file: Arc<SourceFile>,
    pub places: Places,
}

impl NixFile {
    /// A literal that is added to may be only the start of a name, so it does not count.
    pub fn broken_references(&self) -> impl Iterator<Item = &PathLiteral> {
        self.places
            .paths
            .iter()
            .filter(|literal| !literal.is_prefix && !literal.target.exists())
    }

    pub fn formal(&self, name: &str) -> Option<&Formal> {
        self.places
            .formals
            .iter()
            .find(|formal| formal.name == name)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(SourceFile::read(path)?)
    }

    pub fn parse(file: Arc<SourceFile>) -> Result<Self> {
        Ok(Self {
            places: Places::of(&file)?,
            file,
        })
    }
}

/// Each file below `folder`, without hidden ones.
pub fn files_below(directory: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(directory)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry?;
        // Reading a pipe or a device may never end.
        let is_special = entry
            .path()
            .metadata()
            .is_ok_and(|target| !target.is_file() && !target.is_dir());
        if !entry.file_type().is_dir() && !is_special {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Like `files_below`, without the scopes that `fork` has put into the scope at `root`.
pub fn own_files_below(root: &Path, directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_below(directory)?;
    files.retain(|file| top_entry(root, file).and_then(major_of_fork).is_none());
    Ok(files)
}

/// A fork's directory is named after its major version.
pub fn major_of_fork(directory: &Path) -> Option<u64> {
    let major = directory.file_name()?.to_str()?.parse().ok();
    major.filter(|_| directory.join(ENTRY_FILE).is_file())
}

/// The first group of each match in a Nix file or a shell script, outside of its lines of comment.
pub fn found_in_code(path: &Path, pattern: &str) -> Vec<Location> {
    let is_code = path
        .extension()
        .is_some_and(|extension| extension == "nix" || extension == "sh");
    let (Some(file), Ok(pattern)) = (
        is_code.then(|| SourceFile::read(path).ok()).flatten(),
        regex_lite::Regex::new(pattern),
    ) else {
        return Vec::new();
    };
    let is_in_comment = |offset| file.line_before(offset).trim_start().starts_with('#');
    let spans = pattern
        .captures_iter(&file.text)
        .filter_map(|found| Some(found.get(1)?.range()));
    spans
        .filter(|span| !is_in_comment(span.start))
        .map(|span| file.at(span))
        .collect()
}

/// Where a script or a string has `rocmPackages` as the start of a package's attribute path.
pub fn old_set_names(path: &Path) -> Vec<Location> {
    let is_nix = path.extension().is_some_and(|extension| extension == "nix");
    found_in_code(
        path,
        if is_nix {
            r#""(rocmPackages)\.[\w.-]+""#
        } else {
            r"\b(rocmPackages)\."
        },
    )
}

/// What the scope's path literals name outside of it.
pub fn paths_outside(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let may_lead_out = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "nix")
            && SourceFile::read(file).is_ok_and(|file| file.text.contains("../"))
    };
    let files = files_below(root)?.into_iter().filter(may_lead_out);
    let literals = files
        .filter_map(|file| NixFile::read(&file).ok())
        .flat_map(|nix| nix.places.paths);
    Ok(literals
        .map(|literal| literal.target)
        .filter(|target| !target.starts_with(root))
        .collect())
}

/// The file or directory directly in `root` that is, or holds, `path`.
pub fn top_entry<'p>(root: &Path, path: &'p Path) -> Option<&'p Path> {
    path.ancestors().find(|entry| entry.parent() == Some(root))
}

/// Those inside `root` only. One that does not parse is left out: evaluating reports it, if it matters.
pub fn nix_files(root: &Path) -> Result<BTreeMap<PathBuf, NixFile>> {
    let (mut files, mut queue) = (BTreeMap::new(), vec![root.join(ENTRY_FILE)]);
    while let Some(path) = queue.pop() {
        let is_new = path.starts_with(root)
            && path.extension().is_some_and(|extension| extension == "nix")
            && !files.contains_key(&path);
        let Some(nix) = is_new.then(|| NixFile::read(&path).ok()).flatten() else {
            continue;
        };
        for literal in &nix.places.paths {
            match (
                literal.target.is_dir(),
                literal.is_prefix && literal.target.starts_with(root),
            ) {
                (true, true) => queue.extend(own_files_below(root, &literal.target)?),
                (true, false) => queue.push(literal.target.join(ENTRY_FILE)),
                (false, _) => queue.push(literal.target.clone()),
            }
        }
        files.insert(path, nix);
    }
    Ok(files)
}
