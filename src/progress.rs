//! How long work reports on itself without printing.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::HumanBytes;

use crate::text::bar;

pub trait Progress: Sync {
    /// A line worth keeping.
    fn note(&self, text: &str);
    /// Announces a piece of work, which ends when the result is dropped.
    fn start(&self, title: &str) -> Box<dyn Task>;
}

pub trait Task: Send + Sync {
    /// Replaces the previous status.
    fn status(&self, text: &str);

    fn transferred(&self, bytes: u64, total: Option<u64>) {
        self.status(&match total {
            Some(total) => {
                format!(
                    "{} {} of {}",
                    bar(bytes as f64, total as f64),
                    HumanBytes(bytes),
                    HumanBytes(total)
                )
            }
            None => HumanBytes(bytes).to_string(),
        });
    }
}

/// Locks `folder` until the result is dropped, waiting for any other run that holds it.
pub fn lock_folder(folder: &Path, progress: &dyn Progress) -> Result<File> {
    let lock = || -> std::io::Result<File> {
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
    };
    lock().with_context(|| format!("cannot lock {}", folder.display()))
}
