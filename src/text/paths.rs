//! Paths, by their spelling alone.

use std::path::{Component, Path, PathBuf};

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
