//! Temporary directories. One that a killed run has left is removed by the next.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use tempfile::TempDir;

const PREFIX: &str = "rocm-scope-temporary-";
/// Made once the directory around it is locked.
const CONTENT: &str = "content";

pub struct TemporaryDirectory {
    content: PathBuf,
    _directory: TempDir,
    _lock: File,
}

impl TemporaryDirectory {
    pub fn new() -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = std::env::temp_dir().canonicalize()?;
        SWEEP.call_once(|| remove_abandoned(&parent));
        let directory = TempDir::with_prefix_in(PREFIX, parent)?;
        let (lock, content) = (File::open(&directory)?, directory.path().join(CONTENT));
        // Where a file system has no locks, no other run gets one either.
        let _ = lock.lock();
        fs::create_dir(&content)?;
        Ok(Self {
            content,
            _directory: directory,
            _lock: lock,
        })
    }

    /// Canonical.
    pub fn path(&self) -> &Path {
        &self.content
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.path().join(CONTENT).is_dir();
        if is_ours && File::open(entry.path()).is_ok_and(|directory| directory.try_lock().is_ok()) {
            // It may be another user's.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
