//! Measured compiles: the CSV that parts write.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::inventory::split_path;
use crate::text::{SourceFile, read_rows};

pub struct Record {
    pub target: String,
    /// Below the target's directory, so that it matches however the rest of the path is written.
    pub file: String,
    pub seconds: f64,
    pub mib: f64,
    pub bytes: Option<f64>,
    pub gpu_count: f64,
    /// Sorted. Empty where the profile does not name them.
    pub gpus: Vec<String>,
    /// If not, the time and the memory are lower bounds.
    pub complete: bool,
}

pub fn file_of(object: &str) -> &str {
    split_path(object).map_or(object, |(_, file)| file)
}

/// Each path is a file, or a directory of `.csv` files.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for path in paths {
        for file in files_at(path).with_context(|| format!("cannot read {}", path.display()))? {
            records.extend(parse(&SourceFile::read(&file)?)?);
        }
    }
    ensure!(
        !records.is_empty(),
        "{} holds no measurements",
        paths[0].display()
    );
    Ok(records)
}

fn files_at(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = path
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
    });
    files.sort();
    Ok(files)
}

fn parse(file: &Arc<SourceFile>) -> Result<Vec<Record>> {
    read_rows(
        file,
        &["target", "object", "cpu_seconds", "peak_mib"],
        |row| {
            let mut gpus = Vec::from_iter(
                row.cell("gpus")
                    .unwrap_or("")
                    .split_whitespace()
                    .map(str::to_owned),
            );
            gpus.sort();
            let gpu_count = row
                .optional_number("gpu_targets")?
                .unwrap_or(gpus.len().max(1) as f64);
            if gpu_count < 1.0 || gpu_count.fract() != 0.0 {
                return Err(row.fault("`gpu_targets` must be a whole number from 1"));
            }
            if let Some(name) = gpus.iter().find(|name| !name.starts_with("gfx")) {
                return Err(row.fault(format!("`gpus` has `{name}`, which is no GPU target")));
            }
            if !gpus.is_empty() && gpus.len() as f64 != gpu_count {
                return Err(row.fault(format!(
                    "`gpu_targets` is {gpu_count}, but `gpus` names {}",
                    gpus.len()
                )));
            }
            Ok(Record {
                target: row.text("target")?.to_owned(),
                file: file_of(row.text("object")?).to_owned(),
                seconds: row.number("cpu_seconds")?,
                mib: row.number("peak_mib")?,
                bytes: row.optional_number("object_bytes")?,
                gpu_count,
                gpus,
                complete: row.flag("complete")?.unwrap_or(true),
            })
        },
    )
}
