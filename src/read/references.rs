//! The Nix files that a scope reaches through path literals.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::ENTRY_FILE;
use crate::nix::syntax::places::{Formal, PathLiteral, Places};
use crate::text::SourceFile;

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
        let file = SourceFile::read(path)?;
        Ok(Self {
            places: Places::of(&file)?,
            file,
        })
    }
}

/// Each file below `folder`, without hidden ones.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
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
pub fn own_files_below(root: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_below(folder)?;
    files.retain(|file| !top_entry(root, file).is_some_and(is_fork));
    Ok(files)
}

/// A fork's folder is named after its major version.
fn is_fork(folder: &Path) -> bool {
    let major = folder
        .file_name()
        .and_then(|name| name.to_str()?.parse::<u64>().ok());
    major.is_some() && folder.join(ENTRY_FILE).is_file()
}

/// The file or folder directly in `root` that is, or holds, `path`.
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
