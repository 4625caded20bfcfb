//! `rocm-scope update`

mod message;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::commands::update::{self, Update, UpdateOptions, UpdateReport};
use crate::model::Channel;
use crate::release::{Relocation, Request};
use crate::text::{diff_of, shell_word};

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
    relocations: Vec<Relocation>,
    /// Print the diff and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The nixpkgs for sources that only Nix can hash [default: the one around the scope, or flake.lock's]
    #[arg(long, value_name = "DIR", env = "NIXPKGS")]
    nixpkgs: Option<std::ffi::OsString>,
    /// The channel to move the SDK to [default: the one that it is on]
    #[arg(long, value_enum)]
    channel: Option<ChannelArg>,
    /// A mirror of https://<channel>.repo.amd.com/rocm, which the SDK's pin will then name
    #[arg(long, value_name = "URL", value_parser = upstream::web_url)]
    sdk_url: Option<reqwest::Url>,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ChannelArg {
    Stable,
    Nightly,
}

impl From<ChannelArg> for Channel {
    fn from(channel: ChannelArg) -> Self {
        match channel {
            ChannelArg::Stable => Self::Stable,
            ChannelArg::Nightly => Self::Nightly,
        }
    }
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r UpdateReport,
    diff: String,
    written: bool,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let (tree, writer) = common.tree_to_change(args.dry_run)?;
    let request = Request {
        names: match args.for_package {
            Some(name) => update::names_to_move(&tree, name)?,
            None => args.names,
        },
        to: args.to,
        tag_prefixes: args.tag_prefixes,
        max_major: args.max_major,
        hold: args.hold,
        relocations: args.relocations,
    };
    let options = UpdateOptions {
        nixpkgs: args
            .nixpkgs
            .filter(|path| !path.is_empty())
            .map(PathBuf::from),
        sdk_channel: args.channel.map(Channel::from),
        sdk_url: args.sdk_url,
    };
    let terminal = Terminal::new();
    let Update { report, changes } =
        update::prepare(&tree, &args.upstream.connect(&terminal)?, request, &options)?;
    if let Some(writer) = writer {
        writer.apply(&changes)?;
    }

    let diff = diff_of(&changes, &tree.root);
    let text = message::of(&report);
    if common.json {
        output::json(&Json {
            report: &report,
            diff,
            written: !args.dry_run && !changes.is_empty(),
        })?;
    } else if changes.is_empty() {
        output::result(&text)?;
    } else if args.dry_run {
        output::result(&format!("{diff}\n{text}"))?;
        output::message(
            "dry run: nothing was written; `rocm-scope preflight --to TAG` shows what the move would break",
        );
    } else {
        output::result(&text)?;
        let scope = match &common.scope {
            Some(scope) => format!(" --scope {}", shell_word(&scope.to_string_lossy())),
            None => String::new(),
        };
        output::message(format_args!(
            "\nTo see what this breaks before building, run: rocm-scope preflight{scope}"
        ));
    }
    Ok(Verdict::clean_if(!report.has_stale_pins()))
}
