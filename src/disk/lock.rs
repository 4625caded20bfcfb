//! One run at a time in a folder.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};

use crate::progress::Progress;

/// Locks `folder` until the result is dropped, waiting for any other run that holds it.
pub fn lock_folder(folder: &Path, progress: &dyn Progress) -> Result<File> {
    wait_for_lock(folder, progress).with_context(|| format!("cannot lock {}", folder.display()))
}

fn wait_for_lock(folder: &Path, progress: &dyn Progress) -> std::io::Result<File> {
    let handle = File::open(folder)?;
    match handle.try_lock() {
        Err(TryLockError::WouldBlock) => {
            progress.note(&format!(
                "waiting for another rocm-scope that is using {}",
                folder.display()
            ));
            handle.lock()?;
        }
        other => other?,
    }
    Ok(handle)
}
