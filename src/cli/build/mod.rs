//! `rocm-scope build`

mod render;

use std::path::PathBuf;

use anyhow::Result;

use super::terminal::Terminal;
use super::upstream::{NixpkgsArg, cache_directory};
use super::{Common, Verdict, output};
use crate::commands::build::{self, BuildRequest, Stage};
use crate::nix_cli::store::Store;
use crate::text::printable;
use crate::text::units::parse_size;

#[derive(clap::Args)]
pub struct Args {
    /// Attributes of the scope, such as rocblas or llvm.openmp [default: all packages]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take them from the scope of this GPU or family
    #[arg(long, value_name = "GPU")]
    gpu: Option<String>,
    /// Take only what has changed since this git revision, and compare the sizes with it
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Add what uses the set: nixpkgs' list, or this flake's programs
    #[arg(long)]
    dependents: bool,
    /// Stop after this stage
    #[arg(long, value_enum, value_name = "STAGE", default_value = "builds")]
    until: StageArg,
    /// Print the testing section of a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// A TOML file with more known causes
    #[arg(long, value_name = "FILE")]
    signatures: Vec<PathBuf>,
    /// Start Nix's evaluation anew whenever it holds this much
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = parse_size)]
    eval_memory: u64,
    #[command(flatten)]
    nixpkgs: NixpkgsArg,
    /// Options for every Nix command, such as --max-jobs or --builders
    #[arg(last = true, value_name = "NIX_OPTION")]
    nix_options: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageArg {
    /// Only evaluate
    Evaluation,
    /// Also fetch the sources, and try the patches and edits
    Patches,
    /// Also build
    Builds,
}

impl From<StageArg> for Stage {
    fn from(stage: StageArg) -> Self {
        match stage {
            StageArg::Evaluation => Self::Evaluation,
            StageArg::Patches => Self::Patches,
            StageArg::Builds => Self::Builds,
        }
    }
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let request = BuildRequest {
        names: args.names,
        gpu: args.gpu,
        since: args.since,
        dependents: args.dependents,
        until: args.until.into(),
        signatures: args.signatures,
        nixpkgs: args.nixpkgs.directory(),
        max_memory: args.eval_memory,
        store: Store {
            options: args.nix_options,
        },
        cache: cache_directory()?,
    };
    let tree = common.tree()?;
    let report = build::run(&tree, &request, &Terminal::new())?;
    if common.json {
        output::json(&report)?;
    } else if args.markdown {
        let text =
            crate::text::with_relative_paths(&render::markdown(&report, request.until), &tree.root);
        output::result(&printable(&text))?;
    } else {
        output::result(&printable(&render::text(&report, request.until)))?;
    }
    Ok(Verdict::clean_if(report.is_clean()))
}
