//! `rocm-scope preflight`

mod render;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::commands::preflight::{self, PreflightReport};
use crate::model::build::Patch;
use crate::release::Request;
use crate::text::Faults;

#[derive(clap::Args)]
pub struct Args {
    /// Packages to check [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check against this tag [default: each package's pin]
    #[arg(long, value_name = "TAG")]
    to: Option<String>,
    /// Remove patches that are already upstream, from the recipe and from disk
    #[arg(long)]
    fix: bool,
    /// Print a checklist for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r PreflightReport,
    removed: Vec<String>,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let (tree, writer) = common.tree_to_change(!args.fix)?;
    let (scope, terminal) = (tree.read_builds()?, Terminal::new());
    Faults::check(&scope.faults)?;
    let request = Request {
        names: args.names,
        to: args.to,
        ..Request::default()
    };
    let report = preflight::run(&tree, &scope, &args.upstream.connect(&terminal)?, &request)?;

    let mut removed = Vec::new();
    if let Some(writer) = writer {
        let fix = preflight::remove_upstream_patches(&tree, &scope, &report.results)?;
        writer.apply(&fix.changes)?;
        for patch in &fix.removed {
            output::message(format_args!("removed {}", patch.name()));
        }
        for left in &fix.left {
            output::message(format_args!(
                "remove {} by hand: {}",
                left.name, left.reason
            ));
        }
        removed = fix.removed;
    }
    if common.json {
        output::json(&Json {
            report: &report,
            removed: removed.iter().map(Patch::name).collect(),
        })?;
    } else if args.markdown {
        output::result(&render::markdown(&report, &removed))?;
    } else {
        output::result(&render::text(&report))?;
    }
    for error in &report.errors {
        output::message(format_args!("error: {error}"));
    }
    Ok(Verdict::clean_if(report.is_clean(&removed)))
}
