//! One run at a time in a directory.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};

use crate::progress::Progress;

/// Locks `folder` until the result is dropped, waiting for any other run that holds it.
pub fn lock_directory(directory: &Path, progress: &dyn Progress) -> Result<File> {
    wait_for_lock(directory, progress)
        .with_context(|| format!("cannot lock {}", directory.display()))
}

fn wait_for_lock(directory: &Path, progress: &dyn Progress) -> std::io::Result<File> {
    let handle = File::open(directory)?;
    match handle.try_lock() {
        Err(TryLockError::WouldBlock) => {
            progress.note(&format!(
                "waiting for another rocm-scope that is using {}",
                directory.display()
            ));
            handle.lock()?;
        }
        other => other?,
    }
    Ok(handle)
}
