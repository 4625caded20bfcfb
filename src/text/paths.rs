//! Paths, by their spelling alone.

use std::path::{Component, Path, PathBuf};

/// The name of the directory that stands for `/` in a temporary copy of a scope.
pub const COPY_TOP: &str = "rocm-scope-copy-of-root";

/// For a path in such a copy, the one that it is a copy of.
pub fn original_path(path: &Path) -> PathBuf {
    let top = path.ancestors().find(|top| top.ends_with(COPY_TOP));
    let below = top.and_then(|top| path.strip_prefix(top).ok());
    below.map_or_else(|| path.to_owned(), |below| Path::new("/").join(below))
}

/// Resolves `.` and `..` by their spelling alone, as Nix does.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() || plain.has_root() => {
                plain.pop();
            }
            other => plain.push(other),
        }
    }
    plain
}

/// Whether `path` can only lead downward: it has no root, `.` or `..`.
pub fn is_plain_path(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_)))
}

/// The way from `folder` to `to`, with `..` where it leads up.
pub fn relative_path(directory: &Path, to: &Path) -> PathBuf {
    let common = directory
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = directory
        .components()
        .skip(common)
        .map(|_| Component::ParentDir);
    up.chain(to.components().skip(common)).collect()
}
