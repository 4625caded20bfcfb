//! Which paths git's cone mode checks out, so that one checkout can serve many packages.

use std::path::{Component, Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Cone {
    /// All that are named. None means the whole repository.
    directories: Vec<PathBuf>,
    /// Those of them that are taken with the directories inside.
    whole: Vec<PathBuf>,
}

/// As git resolves it: without looking at the tree.
fn plain(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in Path::new(path.trim()).components() {
        match part {
            Component::RootDir | Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

/// Of `a/.` and `a/b/..` git takes the files in `a`, and none of its directories.
fn takes_only_files(path: &str) -> bool {
    let last = path.trim().trim_end_matches('/').rsplit('/').next();
    matches!(last, Some("." | ".."))
}

impl Cone {
    pub fn new(paths: &[String]) -> Self {
        let whole = paths.iter().filter(|path| !takes_only_files(path));
        Self {
            directories: paths.iter().map(|path| plain(path)).collect(),
            whole: whole.map(|path| plain(path)).collect(),
        }
    }

    pub fn union(cones: &[Self]) -> Self {
        if cones.iter().any(Self::is_everything) {
            return Self::default();
        }
        let mut directories: Vec<PathBuf> = cones
            .iter()
            .flat_map(|cone| cone.directories.clone())
            .collect();
        directories.sort();
        directories.dedup();
        let whole = cones.iter().flat_map(|cone| cone.whole.clone()).collect();
        Self { directories, whole }
    }

    /// nixpkgs' fetcher gives git the paths as lines, in which git takes these as quotes and patterns.
    pub fn check_names(&self) -> anyhow::Result<()> {
        for name in self
            .directories
            .iter()
            .map(|directory| directory.to_string_lossy())
        {
            let is_plain =
                !name.starts_with(['"', '!']) && !name.contains(['\n', '*', '?', '[', ']']);
            anyhow::ensure!(
                is_plain,
                "git cannot take {name:?} as a sparse path; name a directory above it"
            );
        }
        Ok(())
    }

    pub fn directories(&self) -> &[PathBuf] {
        &self.directories
    }

    pub fn is_everything(&self) -> bool {
        self.directories.is_empty()
    }

    /// Whether the files directly in `folder` are checked out: it is inside the cone, or on the way to it.
    pub fn has_files_of(&self, directory: &Path) -> bool {
        self.is_everything()
            || self.whole.iter().any(|taken| directory.starts_with(taken))
            || self
                .directories
                .iter()
                .any(|taken| taken.starts_with(directory))
    }
}
