//! Which paths git's cone mode checks out, so that one checkout can serve many packages.

use std::path::{Component, Path, PathBuf};

#[derive(Clone, Default)]
pub struct Cone {
    /// Folders taken whole. None means the whole repository.
    folders: Vec<PathBuf>,
}

impl Cone {
    pub fn new(paths: &[String]) -> Self {
        let plain = |path: &String| {
            Path::new(path.trim())
                .components()
                .filter(|part| !matches!(part, Component::RootDir | Component::CurDir))
                .collect()
        };
        Self {
            folders: paths.iter().map(plain).collect(),
        }
    }

    pub fn union(cones: &[Self]) -> Self {
        if cones.iter().any(Self::is_everything) {
            return Self::default();
        }
        let mut folders: Vec<PathBuf> =
            cones.iter().flat_map(|cone| cone.folders.clone()).collect();
        folders.sort();
        folders.dedup();
        Self { folders }
    }

    /// nixpkgs' fetcher gives git the paths as lines, in which git takes these as quotes and patterns.
    pub fn check_names(&self) -> anyhow::Result<()> {
        for name in self.folders.iter().map(|folder| folder.to_string_lossy()) {
            let is_plain =
                !name.starts_with(['"', '!']) && !name.contains(['\n', '*', '?', '[', ']']);
            anyhow::ensure!(
                is_plain,
                "git cannot take {name:?} as a sparse path; name a folder above it"
            );
        }
        Ok(())
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub fn is_everything(&self) -> bool {
        self.folders.is_empty()
    }

    /// Whether the files directly in `folder` are checked out: it is inside the cone, or on the way to it.
    pub fn has_files_of(&self, folder: &Path) -> bool {
        self.is_everything()
            || self
                .folders
                .iter()
                .any(|taken| folder.starts_with(taken) || taken.starts_with(folder))
    }
}
