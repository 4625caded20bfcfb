//! The cache's layout: `sources/<owner>/<repo>/<revision>/`, one locked folder for each repository.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::{Revision, Upstream, check_name};
use crate::progress::lock_folder;

/// The pinned release and the next one, and one more for a package that stays behind.
const REVISIONS_KEPT: usize = 3;

/// A revision's folder, which no other run touches while this lives.
pub struct Slot {
    pub folder: PathBuf,
    _lock: File,
}

/// A file name that stands for `text`: readable, and different for different texts.
pub fn file_name_for(text: &str) -> String {
    let readable: String = text
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c))
        .take(48)
        .collect();
    let digest: String = Sha256::digest(text)[..6]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("{digest}-{readable}")
}

/// Removes a file, a link or a whole folder.
pub fn remove_if_present(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

impl Upstream<'_> {
    pub(super) fn slot(&self, revision: &Revision) -> Result<Slot> {
        check_name(&revision.repo)?;
        let home = self
            .settings
            .cache
            .join("sources")
            .join(&revision.repo.owner)
            .join(&revision.repo.name);
        let unusable = || format!("cannot use the cache folder {}", home.display());
        fs::create_dir_all(&home).with_context(unusable)?;
        let lock = lock_folder(&home, self.progress)?;
        let folder = home.join(file_name_for(&revision.rev));
        let prepare = || -> std::io::Result<()> {
            fs::create_dir_all(&folder)?;
            File::open(&folder)?.set_modified(SystemTime::now())?;
            let mut others: Vec<PathBuf> = home
                .read_dir()?
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| *path != folder)
                .collect();
            others.sort_by_cached_key(|path| {
                std::cmp::Reverse(
                    path.metadata()
                        .and_then(|metadata| metadata.modified())
                        .ok(),
                )
            });
            others
                .iter()
                .skip(REVISIONS_KEPT - 1)
                .filter(|path| path.is_dir())
                .try_for_each(fs::remove_dir_all)
        };
        prepare().with_context(unusable)?;
        Ok(Slot {
            folder,
            _lock: lock,
        })
    }
}

impl Slot {
    /// An empty folder of this name.
    pub fn fresh(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        remove_if_present(&path)
            .and_then(|()| fs::create_dir(&path))
            .with_context(|| format!("cannot empty {}", path.display()))?;
        Ok(path)
    }
}
