//! Whether an installed rocBLAS has code for each GPU, without a GPU.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::library_code::{Coverage, LibraryCode};
use crate::device::host_library;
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
    fn new(target: &Target, coverage: Coverage, audit: Audit) -> Self {
        let Coverage {
            sizes,
            bundles: all,
            problem,
        } = coverage;
        let lacking = all.saturating_sub(sizes.len());
        let mut problems = audit.problems;
        if let Some(problem) = problem {
            problems.insert(0, format!("librocblas.so: {problem}"));
        } else if lacking > 0 {
            let effect = "so routines such as axpy and gemv would fail";
            problems.insert(
                0,
                format!("{lacking} of librocblas.so's {all} bundles have no code for it, {effect}"),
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

/// Without `targets`, those that have any Tensile file are checked.
pub fn verify(prefix: &Path, targets: Option<Vec<Target>>) -> Result<Verification> {
    let library = host_library::find(prefix)?;
    let mut code = LibraryCode::read(&library)
        .with_context(|| format!("cannot read {}", library.display()))?;
    let directory = host_library::kernels_beside(&library);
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

    let (mut rows, mut warnings) = (Vec::new(), Vec::new());
    let mut bundles = 0;
    for target in &targets {
        let mut audit = match &kernels {
            Some(kernels) => kernels.check(target),
            None => Audit {
                problems: vec![format!(
                    "there is no rocblas/library directory beside {}",
                    library.display()
                )],
                ..Audit::default()
            },
        };
        warnings.append(&mut audit.warnings);
        let coverage = code.coverage(target);
        bundles = bundles.max(coverage.bundles);
        rows.push(TargetReport::new(target, coverage, audit));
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
