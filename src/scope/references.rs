//! The Nix files that a scope reaches through path literals.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::ENTRY_FILE;
use crate::syntax::places::Places;
use crate::text::SourceFile;

pub struct NixFile {
    pub file: Arc<SourceFile>,
    pub places: Places,
}

impl NixFile {
    pub fn read(path: &Path) -> Result<Self> {
        let file = SourceFile::read(path)?;
        Ok(Self {
            places: Places::of(&file)?,
            file,
        })
    }
}

/// Whether `folder` holds another scope, as one that `fork` made.
fn is_scope(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(ENTRY_FILE)).is_ok_and(|text| text.contains("makeScope"))
}

/// Each file below `folder`, without hidden ones and those of other scopes.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_own = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".") || is_scope(entry.path()))
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_own)
    {
        files.extend(
            Some(entry?)
                .filter(|entry| !entry.file_type().is_dir())
                .map(walkdir::DirEntry::into_path),
        );
    }
    Ok(files)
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
                (true, true) => queue.extend(files_below(&literal.target)?),
                (true, false) => queue.push(literal.target.join(ENTRY_FILE)),
                (false, _) => queue.push(literal.target.clone()),
            }
        }
        files.insert(path, nix);
    }
    Ok(files)
}
