//! `rocm-scope shards`

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::HumanBytes;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output};
use crate::commands::shards::{self, Blas, ShardPlan, Verification, Written};
use crate::model::builder::HYDRA_OUTPUT_LIMIT;
use crate::model::gpu::{Generics, Target};
use crate::text::count;

/// The text form shows this many problems for each target; the JSON has all.
const PROBLEMS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// GPU targets or families, separated by commas, semicolons or spaces [default: the scope's; for verify, those with any Tensile file]
    #[arg(long, global = true, value_name = "LIST")]
    targets: Vec<String>,
    /// The library [default: rocblas; for verify, the one that is there]
    #[arg(long, global = true, value_enum, value_name = "NAME")]
    library: Option<LibraryArg>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LibraryArg {
    Rocblas,
    Hipblaslt,
}

impl From<LibraryArg> for Blas {
    fn from(library: LibraryArg) -> Self {
        match library {
            LibraryArg::Rocblas => Self::Rocblas,
            LibraryArg::Hipblaslt => Self::Hipblaslt,
        }
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy a Tensile library directory into one directory for each target
    #[command(
        after_help = "Example:\n  rocm-scope shards split result/lib/rocblas/library --out shards"
    )]
    Split {
        library_dir: PathBuf,
        /// A new or empty directory
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Merge Tensile library directories, overwriting nothing
    #[command(
        after_help = "Example:\n  rocm-scope shards join shards/gfx1100 shards/gfx1151 --out library"
    )]
    Join {
        #[arg(required = true, value_name = "SHARD_DIR")]
        shard_dirs: Vec<PathBuf>,
        /// A new or empty directory
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Check that rocBLAS or hipBLASLt, with its Tensile library, holds code for each target
    #[command(after_help = "Example:\n  rocm-scope shards verify result --targets gfx1100,gfx1151")]
    Verify { prefix: PathBuf },
}

#[derive(Serialize)]
struct WrittenJson {
    #[serde(rename = "folders")]
    directories: Vec<Written>,
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let library = args.library.map(Blas::from);
    let written = match &args.action {
        None => {
            return plan(
                common,
                library.unwrap_or_default(),
                common.gpu_targets(&args.targets, Generics::Refused)?,
            );
        }
        Some(Action::Verify { prefix }) => {
            return verify(
                common,
                prefix,
                library,
                common.gpu_targets(&args.targets, Generics::Refused)?,
            );
        }
        Some(_) if !args.targets.is_empty() => {
            return Err(super::usage(
                "split and join take every target that they find; leave out --targets",
            ));
        }
        Some(Action::Split { library_dir, out }) => {
            shards::split(library_dir, out, &Terminal::new())?
        }
        Some(Action::Join { shard_dirs, out }) => {
            vec![shards::join(shard_dirs, out, &Terminal::new())?]
        }
    };
    if common.json {
        output::json(&WrittenJson {
            directories: written,
        })?;
    } else {
        let rows: Vec<_> = written
            .into_iter()
            .map(|directory| {
                [
                    directory.name,
                    count(directory.files, "file"),
                    HumanBytes(directory.bytes).to_string(),
                ]
            })
            .collect();
        output::result(&output::table(&rows))?;
    }
    Ok(Verdict::Clean)
}

fn plan(common: &Common, library: Blas, targets: Option<Vec<Target>>) -> Result<Verdict> {
    let tree = common.tree()?;
    anyhow::ensure!(
        tree.config.is_some(),
        "only the {0} of the rocm-scope flake is built in shards, and {1} is a hand-written scope; \
         there, narrow {0} to fewer GPUs with its gpuTargets",
        library.name(),
        tree.root.display()
    );
    let plan = ShardPlan::new(library, &tree.gpus()?, targets.as_deref())?;
    if common.json {
        output::json(&plan)?
    } else {
        output::result(&plan.to_nix()?)?
    }
    Ok(Verdict::Clean)
}

fn verify(
    common: &Common,
    prefix: &Path,
    library: Option<Blas>,
    targets: Option<Vec<Target>>,
) -> Result<Verdict> {
    let verification = shards::verify(prefix, library, targets)?;
    if common.json {
        output::json(&verification)?
    } else {
        output::result(&describe(&verification))?
    }
    verification
        .warnings
        .iter()
        .for_each(|warning| output::message(format_args!("warning: {warning}")));
    Ok(Verdict::clean_if(verification.ok))
}

fn describe(verification: &Verification) -> String {
    let mut rows = vec![
        [
            "TARGET",
            "BUNDLES",
            "DEVICE CODE",
            "TENSILE FILES",
            "TENSILE SIZE",
            "RESULT",
        ]
        .map(str::to_owned),
    ];
    let mut problems = String::new();
    for row in &verification.targets {
        rows.push([
            row.target.clone(),
            format!("{}/{}", row.bundles, verification.bundles),
            HumanBytes(row.device_code_bytes).to_string(),
            row.tensile_files.to_string(),
            HumanBytes(row.tensile_bytes).to_string(),
            if row.problems.is_empty() {
                "ok".to_owned()
            } else {
                count(row.problems.len(), "problem")
            },
        ]);
        problems.extend(
            row.problems
                .iter()
                .take(PROBLEMS_SHOWN)
                .map(|problem| format!("{}: {problem}\n", row.target)),
        );
        if row.problems.len() > PROBLEMS_SHOWN {
            problems += &format!(
                "{}: and {} more; --json lists all\n",
                row.target,
                row.problems.len() - PROBLEMS_SHOWN
            );
        }
    }
    let (size, share) = (
        HumanBytes(verification.bytes),
        verification.bytes / (HYDRA_OUTPUT_LIMIT / 100),
    );
    format!(
        "{}\n\n{}\n{problems}{size} in all, {share}% of Hydra's output limit\n",
        verification.library,
        output::table(&rows)
    )
}
