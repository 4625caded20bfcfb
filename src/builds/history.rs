//! How each package last fared, kept in the cache from one run to the next.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::report::{BuildStatus, PackageResult, Trend};
use crate::text::short_digest;

#[derive(Serialize, Deserialize)]
struct Record {
    failed: bool,
    /// Whether the failure was one of evaluation.
    unevaluated: bool,
    derivation: Option<String>,
    log_bytes: Option<u64>,
}

pub struct LastRun {
    file: PathBuf,
    records: BTreeMap<String, Record>,
}

impl LastRun {
    /// A file that cannot be read counts as no earlier run.
    pub fn read(cache: &Path, scope: &Path, gpu: Option<&str>) -> Self {
        let file = cache
            .join("builds")
            .join(short_digest(&format!("{} {gpu:?}", scope.display())) + ".json");
        let records = std::fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            file,
            records: records.unwrap_or_default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Tells `result` what has changed, and takes note of it.
    pub fn compare(&mut self, result: &mut PackageResult) {
        let earlier = self.records.get(&result.package);
        let same_build =
            earlier.filter(|earlier| !earlier.failed && earlier.derivation == result.derivation);
        result.log_bytes = result
            .log_bytes
            .or(same_build.and_then(|earlier| earlier.log_bytes));
        let failed = result.status == BuildStatus::Failed;
        let evaluates_again =
            result.derivation.is_some() && earlier.is_some_and(|earlier| earlier.unevaluated);
        // Of a package that was blocked or not tried, nothing new is known.
        if !failed && !result.status.is_good() && !evaluates_again {
            return;
        }
        let change = match (earlier.map(|earlier| earlier.failed), failed) {
            (Some(true), true) => Some(Trend::Old),
            (Some(true), false) => Some(Trend::Fixed),
            (Some(false), true) => Some(Trend::New),
            _ => None,
        };
        result.change = change.or(result.change);
        let (derivation, log_bytes) = (result.derivation.clone(), result.log_bytes);
        self.records.insert(
            result.package.clone(),
            Record {
                failed,
                unevaluated: derivation.is_none(),
                derivation,
                log_bytes,
            },
        );
    }

    pub fn write(&self) -> Result<()> {
        let write = || -> Result<()> {
            let directory = self.file.parent().unwrap_or(&self.file);
            std::fs::create_dir_all(directory)?;
            let mut new = tempfile::NamedTempFile::new_in(directory)?;
            new.write_all(&serde_json::to_vec(&self.records)?)?;
            new.persist(&self.file)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.file.display()))
    }
}
