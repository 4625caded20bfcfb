//! `rocm-scope update`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::update::{Report, Request, is_on_release, prepare};

#[derive(clap::Args)]
pub struct Args {
    /// Packages or pins to move [default: all that are on the set's release]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Move the set if this package or pin is on its release, and else only this one
    #[arg(long = "for", value_name = "NAME", conflicts_with = "names")]
    for_package: Option<String>,
    /// The tag to move to, which may be older, a pre-release or above the cap
    #[arg(long, value_name = "TAG")]
    to: Option<String>,
    /// Accept tags with this prefix, such as `therock` [default: scope.toml's, or those in use]
    #[arg(long = "tag-prefix", value_name = "P")]
    tag_prefixes: Vec<String>,
    /// The highest major version to accept [default: scope.toml's, or the one in use]
    #[arg(long, value_name = "N")]
    max_major: Option<u64>,
    /// Leave this package, and any that share its source, where it is
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    hold: Vec<String>,
    /// Follow a project into a monorepo, as in rccl=ROCm/rocm-systems:projects/rccl
    #[arg(long = "move", value_name = "NAME=REPO:PATH")]
    relocations: Vec<crate::update::Relocation>,
    /// Print the diff and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The nixpkgs for sources that only Nix can hash [default: the one around the scope, or flake.lock's]
    #[arg(long, value_name = "DIR", env = "NIXPKGS")]
    nixpkgs: Option<std::ffi::OsString>,
    /// The channel to move the SDK to [default: the one that it is on]
    #[arg(long, value_enum)]
    channel: Option<crate::sdk::Channel>,
    /// A mirror of https://<channel>.repo.amd.com/rocm, which the SDK's pin will then name
    #[arg(long, value_name = "URL", value_parser = upstream::web_url)]
    sdk_url: Option<reqwest::Url>,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json {
    #[serde(flatten)]
    report: Report,
    diff: String,
    written: bool,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let Args {
        mut names,
        for_package,
        to,
        tag_prefixes,
        max_major,
        hold,
        relocations,
        dry_run,
        nixpkgs,
        channel,
        sdk_url,
        upstream,
    } = args;
    let (tree, writer) = common.tree_to_change(dry_run)?;
    if let Some(name) = for_package
        && !is_on_release(&tree, &name)?
    {
        names.push(name);
    }
    let nixpkgs = nixpkgs.filter(|path| !path.is_empty()).map(PathBuf::from);
    let request = Request {
        names,
        to,
        tag_prefixes,
        max_major,
        hold,
        relocations,
        nixpkgs,
        channel,
        sdk_url,
    };
    let terminal = Terminal::new();
    let (report, changes) = prepare(&tree, &upstream.connect(&terminal)?, &request)?;
    if let Some(writer) = writer {
        writer.apply(&changes)?;
    }

    let verdict = Verdict::clean_if(!report.has_stale_pins());
    let diff: String = changes
        .iter()
        .map(|change| change.diff(&tree.root))
        .collect();
    if common.json {
        output::json(&Json {
            report,
            diff,
            written: !dry_run && !changes.is_empty(),
        })?;
    } else if dry_run && !changes.is_empty() {
        output::result(&format!("{diff}\n{report}"))?;
        output::message(
            "dry run: nothing was written; `rocm-scope preflight --to TAG` shows what the move would break",
        );
    } else {
        output::result(&report.to_string())?;
    }
    if !dry_run && !changes.is_empty() && !common.json {
        let scope = common.scope.iter().map(|scope| {
            format!(
                " --scope {}",
                crate::text::shell_word(&scope.to_string_lossy())
            )
        });
        output::message(format_args!(
            "\nTo see what this breaks before building, run: rocm-scope preflight{}",
            scope.collect::<String>()
        ));
    }
    Ok(verdict)
}
