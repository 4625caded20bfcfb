//! Whether an installed rocBLAS or hipBLASLt has code for each GPU, without a GPU.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::library_code::{Coverage, LibraryCode};
use super::{Blas, place};
use crate::device::tensile::{self, Audit};
use crate::model::builder::HYDRA_OUTPUT_LIMIT;
use crate::model::gpu::Target;

/// The share of Hydra's limit for one output from which there is a warning.
const WARN_FROM_PERCENT: u64 = 80;

#[derive(Serialize)]
pub struct Verification {
    pub library: String,
    pub library_dir: Option<String>,
    pub bundles: usize,
    /// Of the library, the kernel packs that were read, and the Tensile directory together.
    pub bytes: u64,
    pub targets: Vec<TargetReport>,
    pub warnings: Vec<String>,
    pub ok: bool,
}

#[derive(Serialize)]
pub struct TargetReport {
    pub target: String,
    /// How many of the library's bundles have code for it.
    pub bundles: usize,
    /// The size of that code, unpacked.
    pub device_code_bytes: u64,
    pub tensile_files: usize,
    pub tensile_bytes: u64,
    pub problems: Vec<String>,
}

impl TargetReport {
    fn new(blas: Blas, target: &Target, coverage: Coverage, audit: Audit) -> Self {
        let Coverage {
            sizes,
            bundles: all,
            problem,
        } = coverage;
        let lacking = all.saturating_sub(sizes.len());
        let (file, mut problems) = (blas.file_name(), audit.problems);
        if let Some(problem) = problem {
            problems.insert(0, format!("{file}: {problem}"));
        } else if lacking > 0 {
            let effect = match blas {
                Blas::Rocblas => "so routines such as axpy and gemv would fail",
                Blas::Hipblaslt => "so their kernels would fail",
            };
            problems.insert(
                0,
                format!("{lacking} of {file}'s {all} bundles have no code for it, {effect}"),
            );
        }
        Self {
            target: target.to_string(),
            bundles: sizes.len(),
            device_code_bytes: sizes.into_iter().fold(0, u64::saturating_add),
            tensile_files: audit.files,
            tensile_bytes: audit.bytes,
            problems,
        }
    }
}

/// The library that was asked for, or else the first that is there.
fn choose(
    prefix: &Path,
    asked: Option<Blas>,
    warnings: &mut Vec<String>,
) -> Result<(Blas, PathBuf)> {
    ensure!(prefix.is_dir(), "{} is not a directory", prefix.display());
    let candidates = asked.map_or_else(|| vec![Blas::Rocblas, Blas::Hipblaslt], |blas| vec![blas]);
    let mut found = candidates
        .iter()
        .filter_map(|blas| Some((*blas, place::find(prefix, *blas)?)));
    let first = found.next().with_context(|| {
        let files = Vec::from_iter(candidates.iter().map(|blas| blas.file_name()));
        format!(
            "there is no {} under {}",
            files.join(" or "),
            prefix.display()
        )
    })?;
    warnings.extend(found.map(|(blas, file)| {
        format!(
            "{} is not checked; --library {} does that",
            file.display(),
            blas.name()
        )
    }));
    Ok(first)
}

/// Without `targets`, those that have any Tensile file are checked.
pub fn verify(
    prefix: &Path,
    asked: Option<Blas>,
    targets: Option<Vec<Target>>,
) -> Result<Verification> {
    let (mut rows, mut warnings) = (Vec::new(), Vec::new());
    let (blas, library) = choose(prefix, asked, &mut warnings)?;
    let mut code = LibraryCode::read(&library, blas)
        .with_context(|| format!("cannot read {}", library.display()))?;
    let directory = place::kernels_beside(&library, blas);
    let targets = match (targets, &directory) {
        (None, Some(directory)) => tensile::targets_in(directory)?,
        (targets, _) => targets.unwrap_or_default(),
    };
    ensure!(
        !targets.is_empty(),
        "there is no Tensile file for any GPU beside {}; name the GPUs with --targets",
        library.display()
    );
    let kernels = directory
        .as_deref()
        .map(|directory| tensile::Library::read(directory, &targets))
        .transpose()?;

    let mut bundles = 0;
    for target in &targets {
        let mut audit = match &kernels {
            Some(kernels) if blas == Blas::Hipblaslt => kernels.check_for_hipblaslt(target),
            Some(kernels) => kernels.check(target),
            None => Audit {
                problems: vec![format!(
                    "there is no {}/library directory beside {}",
                    blas.name(),
                    library.display()
                )],
                ..Audit::default()
            },
        };
        warnings.append(&mut audit.warnings);
        let coverage = code.coverage(target);
        bundles = bundles.max(coverage.bundles);
        rows.push(TargetReport::new(blas, target, coverage, audit));
    }
    let bytes = library.metadata()?.len()
        + code.pack_bytes()
        + kernels.map_or(0, |kernels| kernels.bytes());
    if bytes >= HYDRA_OUTPUT_LIMIT / 100 * WARN_FROM_PERCENT {
        let relation = if bytes > HYDRA_OUTPUT_LIMIT {
            "exceed"
        } else {
            "are close to"
        };
        warnings.push(format!(
            "these {bytes} bytes {relation} Hydra's limit of {HYDRA_OUTPUT_LIMIT} for one output; \
             build for fewer targets"
        ));
    }
    Ok(Verification {
        library: library.display().to_string(),
        library_dir: directory.map(|directory| directory.display().to_string()),
        bundles,
        bytes,
        ok: rows.iter().all(|row| row.problems.is_empty()),
        targets: rows,
        warnings,
    })
}
