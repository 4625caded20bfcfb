//! `rocm-scope preflight`

mod render;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::model::build::Patch;
use crate::port::jobs::{Comparison, Route};
use crate::port::old_pins::OldPins;
use crate::port::patch_files::read_scope;
use crate::port::preflight::fix::remove_upstream_patches;
use crate::port::preflight::{self, PreflightReport};
use crate::read::Locator;
use crate::text::{Diagnostic, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Packages to check [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The new release: a tag, a branch or a commit [default: each package's pin]
    #[arg(long, value_name = "REV")]
    to: Option<String>,
    /// The old release [default: each package's pin; where that is the new one, the pin before it in git's history]
    #[arg(long, value_name = "TAG")]
    from: Option<String>,
    /// Remove patches that are already upstream, from the recipe and from disk
    #[arg(long)]
    fix: bool,
    /// Print a checklist for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    nixpkgs: upstream::NixpkgsArg,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r PreflightReport,
    removed: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let (tree, writer) = common.tree_to_change(!args.fix)?;
    let terminal = Terminal::new();
    let upstream = args.upstream.connect(&terminal)?;
    let comparison = Comparison {
        is_whole_set: args.names.is_empty(),
        names: args.names,
        from: args.from,
        to: args.to,
        nixpkgs: args.nixpkgs.directory(),
        ..Comparison::default()
    };
    let scope = read_scope(&tree, &upstream, &comparison)?;
    let old_pins = OldPins::find(&tree, &scope, None, &comparison, &terminal);
    let route = Route::find(&tree, &scope, &upstream, &comparison, &old_pins)?;
    if args.fix {
        preflight::refuse_to_fix_elsewhere(&route)?;
    }
    let report = preflight::run(&tree, &scope, &upstream, &comparison, &route);

    // Before a fix, so these are the places that the recipes had.
    let locator = Locator::new(&tree, &scope);
    let diagnostics = preflight::diagnostics::all(&report, &locator);
    let text = render::text(
        &report,
        &locator,
        comparison.to.is_some() || comparison.from.is_some(),
    );

    let mut removed = Vec::new();
    if let Some(writer) = writer {
        let fix = remove_upstream_patches(&tree, &scope, &report.results)?;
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
            diagnostics,
        })?;
    } else if args.markdown {
        output::result(&printable(&render::markdown(&report, &removed)))?;
    } else {
        output::result(&printable(&text))?;
    }
    for error in &report.errors {
        output::message(format_args!("error: {error}"));
    }
    Ok(Verdict::clean_if(report.is_clean(&removed)))
}
