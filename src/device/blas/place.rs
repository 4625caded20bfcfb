//! Where a library and its Tensile directory are below a prefix.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Blas;

/// The real file, since the library looks for its kernels beside that.
pub fn find(prefix: &Path, blas: Blas) -> Option<PathBuf> {
    let may_lead_there =
        |name: &str| name.starts_with("lib") || name == "usr" || name.contains("-linux-");
    let walk = WalkDir::new(prefix)
        .max_depth(4)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let found = walk
        .filter_entry(|entry| {
            entry.depth() == 0 || may_lead_there(&entry.file_name().to_string_lossy())
        })
        .flatten();
    let file_name = blas.file_name();
    let libraries = found.filter(|entry| {
        entry.file_type().is_file() && entry.file_name().to_string_lossy().starts_with(&file_name)
    });
    let nearest = libraries.min_by_key(walkdir::DirEntry::depth)?;
    nearest.path().canonicalize().ok()
}

/// The Tensile library directory: where the library looks, or below a version as Debian has it.
pub fn kernels_beside(library: &Path, blas: Blas) -> Option<PathBuf> {
    let beside = library.parent()?;
    let mut versions: Vec<PathBuf> = beside
        .join(blas.name())
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path().join("library"))
        .collect();
    versions.sort();
    let usual = [blas.name(), "", &format!("../{}", blas.name())]
        .map(|directory| beside.join(directory).join("library"));
    usual
        .into_iter()
        .chain(versions.into_iter().rev())
        .find(|directory| directory.is_dir())
}
