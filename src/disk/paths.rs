//! Naming, placing and removing files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::text::short_digest;

/// Where writing `path` would land, relative to `root`. `None` if links lead out of `root`.
pub fn place_inside(root: &Path, path: &Path) -> Option<PathBuf> {
    let real = match path.symlink_metadata() {
        Ok(_) => path.canonicalize().ok()?,
        Err(_) => root
            .join(place_inside(root, path.parent()?)?)
            .join(path.file_name()?),
    };
    real.strip_prefix(root).ok().map(Path::to_owned)
}

/// A file name that stands for `text`: readable, and different for different texts.
pub fn file_name_for(text: &str) -> String {
    let readable: String = text
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c))
        .take(48)
        .collect();
    format!("{}-{readable}", short_digest(text))
}

/// Removes a file, a link or a whole directory.
pub fn remove_if_present(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Everything below `folder`, parents first, as relative paths.
pub fn entries_below(directory: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        directory.is_dir(),
        "{} is not a directory",
        directory.display()
    );
    let mut entries = Vec::new();
    for entry in WalkDir::new(directory).min_depth(1).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot read {}", directory.display()))?;
        entries.push(entry.path().strip_prefix(directory)?.to_owned());
    }
    Ok(entries)
}
