//! The cache's layout: `sources/<owner>/<repo>/<revision>/`, one locked directory for each repository.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, Weak};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{Upstream, check_name};
use crate::disk::{file_name_for, lock_directory, remove_if_present};
use crate::model::Revision;

/// The pinned release and the next one, and one more for a package that stays behind.
const REVISIONS_KEPT: usize = 3;

/// A revision's directory, which no other run touches while this lives.
pub struct Slot {
    pub directory: PathBuf,
    pub lock: Arc<File>,
}

impl Upstream<'_> {
    pub(super) fn lock(&self, directory: &Path) -> Result<Arc<File>> {
        let locks = || self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(held) = locks().get(directory).and_then(Weak::upgrade) {
            return Ok(held);
        }
        let lock = Arc::new(lock_directory(directory, self.progress)?);
        locks().insert(directory.to_owned(), Arc::downgrade(&lock));
        Ok(lock)
    }

    pub(super) fn slot(&self, revision: &Revision) -> Result<Slot> {
        check_name(&revision.repo)?;
        let repo_directory = self
            .settings
            .cache
            .join("sources")
            .join(&revision.repo.owner)
            .join(&revision.repo.name);
        let unusable = || {
            format!(
                "cannot use the cache directory {}",
                repo_directory.display()
            )
        };
        fs::create_dir_all(&repo_directory).with_context(unusable)?;
        let lock = self.lock(&repo_directory)?;
        let directory = repo_directory.join(file_name_for(&revision.rev));
        mark_as_used(&directory)
            .and_then(|()| evict_others(&repo_directory, &directory))
            .with_context(unusable)?;
        Ok(Slot { directory, lock })
    }
}

fn mark_as_used(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    File::open(directory)?.set_modified(SystemTime::now())
}

/// Removes the revisions in `repo_directory` that were used longest ago.
fn evict_others(repo_directory: &Path, kept: &Path) -> io::Result<()> {
    let entries = repo_directory
        .read_dir()?
        .flatten()
        .map(|entry| entry.path());
    let mut others: Vec<PathBuf> = entries.filter(|path| path != kept).collect();
    others.sort_by_cached_key(|path| {
        Reverse(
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
}

impl Slot {
    /// An empty directory of this name.
    pub fn fresh(&self, name: &str) -> Result<PathBuf> {
        let path = self.directory.join(name);
        remove_if_present(&path)
            .and_then(|()| fs::create_dir(&path))
            .with_context(|| format!("cannot empty {}", path.display()))?;
        Ok(path)
    }
}
