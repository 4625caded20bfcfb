//! `rocm-scope update`

pub mod message;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream, usage};
use crate::binaries::MULTIARCH;
use crate::binaries::update::pytorch::{self, PYTORCH, WheelHome, WheelRequest};
use crate::binaries::update::tarballs::TarballRequest;
use crate::binaries::update::{DownloadSite, WheelChoice, release, tarballs};
use crate::binaries::{Channel, manifest};
use crate::commands::update::{self, UpdateOptions};
use crate::disk::Writer;
use crate::model::BINARIES;
use crate::model::gpu::{self, Generics, Target};
use crate::port::pins::{NixOptions, Update, UpdateReport};
use crate::read::Tree;
use crate::release::{Relocation, Request};
use crate::text::diff_of;

/// What moves, and where to. `bump` and `series` have these too.
#[derive(clap::Args)]
#[group(skip)]
pub struct MoveArgs {
    /// Packages or pins to move. `update` alone also takes `binaries` and `pytorch` [default: all that are on the set's release]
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
    pub dry_run: bool,
    /// Do not have Nix evaluate the edited scope before it is written
    #[arg(long)]
    no_nix_check: bool,
    #[command(flatten)]
    nixpkgs: upstream::NixpkgsArg,
    /// The channel of AMD's binaries [default: the one that the SDK is on; stable for `binaries`]
    #[arg(long, value_enum)]
    channel: Option<ChannelArg>,
    /// A mirror of https://<channel>.repo.amd.com/rocm, which the pins will then name
    #[arg(long, value_name = "URL", value_parser = upstream::web_url)]
    sdk_url: Option<reqwest::Url>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    moving: MoveArgs,
    /// For `binaries` and `pytorch`: the GPUs or families to pin them for. `multiarch` is the archive with all
    #[arg(long = "target", value_name = "LIST", conflicts_with_all = ["for_package", "hold", "relocations", "tag_prefixes"])]
    targets: Vec<String>,
    /// For `pytorch`: the Python to pin wheels for, such as 3.13 [default: one whose packages nixpkgs caches]
    #[arg(long, value_name = "VERSION", requires = "targets", value_parser = python_version)]
    python: Option<String>,
    /// For `pytorch`: the torch to pin, such as 2.14 [default: the newest that has all its wheels]
    #[arg(long, value_name = "VERSION", requires = "targets")]
    torch: Option<pep440_rs::Version>,
    /// For `pytorch`: a mirror of https://download.pytorch.org/whl. With only --sdk-url, that index is not read
    #[arg(long, value_name = "URL", requires = "targets", value_parser = upstream::web_url)]
    torch_url: Option<reqwest::Url>,
    /// For `pytorch`: write this file, in any directory, in place of the scope's manifest
    #[arg(long, value_name = "FILE", requires = "targets")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ChannelArg {
    Stable,
    Rc,
    Nightly,
    Bkc,
}

impl From<ChannelArg> for Channel {
    fn from(channel: ChannelArg) -> Self {
        match channel {
            ChannelArg::Stable => Self::Stable,
            ChannelArg::Rc => Self::Rc,
            ChannelArg::Nightly => Self::Nightly,
            ChannelArg::Bkc => Self::Bkc,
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

fn python_version(text: &str) -> Result<String, String> {
    let is_sound = text
        .strip_prefix("3.")
        .is_some_and(|minor| minor.parse::<u8>().is_ok());
    if is_sound {
        Ok(text.to_owned())
    } else {
        Err("write it as in 3.13".to_owned())
    }
}

/// What a run moves.
enum Subject {
    Pins,
    /// All of AMD's binaries, to another release.
    Binaries,
    Tarballs(TarballRequest),
    Wheels(Vec<Target>),
}

impl MoveArgs {
    /// `--for` needs the tree.
    pub fn into_request(self, tree: Option<&Tree>) -> Result<(Request, UpdateOptions)> {
        let mut request = Request {
            names: self.names,
            to: self.to,
            tag_prefixes: self.tag_prefixes,
            max_major: self.max_major,
            hold: self.hold,
            relocations: self.relocations,
        };
        let options = UpdateOptions {
            nix: NixOptions {
                nixpkgs: self.nixpkgs.directory(),
                checks_with_nix: !self.no_nix_check,
            },
            site: DownloadSite {
                channel: self.channel.map(Channel::from),
                mirror: self.sdk_url,
            },
        };
        if let Some((name, tree)) = self.for_package.zip(tree) {
            request.names = update::names_to_move(tree, name)?;
        }
        Ok((request, options))
    }
}

impl Args {
    fn subject(&self, common: &Common) -> Result<Subject> {
        let only_name = if let [name] = self.moving.names.as_slice() {
            name.as_str()
        } else {
            ""
        };
        if self.targets.is_empty() {
            // In a scope without manifests, a package may have such a name.
            let is_scope_without = common
                .root()
                .is_ok_and(|root| !root.join(manifest::DIRECTORY).is_dir());
            return match only_name {
                BINARIES if !is_scope_without && self.moving.to.is_some() => Ok(Subject::Binaries),
                BINARIES | PYTORCH if !is_scope_without => Err(usage(format!(
                    "each download is large, so name the GPUs: rocm-scope update {only_name} --target gfx1151"
                ))),
                _ => Ok(Subject::Pins),
            };
        }
        let list = self.targets.join(",");
        let (multiarch, names): (Vec<_>, Vec<_>) = list
            .split(',')
            .partition(|word| only_name == BINARIES && word.trim() == MULTIARCH);
        let gpus = if names.is_empty() {
            Vec::new()
        } else {
            gpu::parse_list(&names.join(","), None, Generics::Refused).map_err(usage)?
        };
        match only_name {
            BINARIES
                if self.python.is_some()
                    || self.manifest.is_some()
                    || self.torch.is_some()
                    || self.torch_url.is_some() =>
            {
                Err(usage(
                    "--python, --torch, --torch-url and --manifest are for `pytorch`",
                ))
            }
            BINARIES => Ok(Subject::Tarballs(TarballRequest {
                gpus,
                names_multiarch: !multiarch.is_empty(),
            })),
            PYTORCH if self.moving.channel.is_some() || self.moving.max_major.is_some() => {
                Err(usage(
                    "`pytorch` stays on its release unless --to names another; leave out --channel and --max-major",
                ))
            }
            PYTORCH => Ok(Subject::Wheels(gpus)),
            _ => Err(usage(
                "--target is for `binaries` or `pytorch`; name one of them, and nothing else",
            )),
        }
    }

    /// The directory that may change, and where the wheels' pins go if there are any.
    fn place(&self, common: &Common) -> Result<(PathBuf, WheelHome)> {
        let Some(named) = &self.manifest else {
            let root = common.root()?;
            return Ok((root.clone(), WheelHome::Scope(root)));
        };
        let file = std::path::absolute(named)?;
        let (directory, name) = file
            .parent()
            .zip(file.file_name())
            .context("--manifest names a file")?;
        let directory = directory
            .canonicalize()
            .with_context(|| format!("cannot open {}", directory.display()))?;
        let home = WheelHome::OwnFile(directory.join(name));
        Ok((directory, home))
    }
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let subject = args.subject(common)?;
    let (root, home) = args.place(common)?;
    let terminal = Terminal::new();
    let is_dry_run = args.moving.dry_run;
    let writer = (!is_dry_run)
        .then(|| Writer::acquire(&root, &terminal))
        .transpose()?;
    let moves_sources = matches!(subject, Subject::Pins);
    let scope = (!matches!(subject, Subject::Wheels(_)))
        .then(|| Tree::open(root.clone()))
        .transpose()?;
    let tree = || {
        scope
            .as_ref()
            .context("only wheels are pinned without a scope")
    };
    let (request, options) = args.moving.into_request(scope.as_ref())?;
    let upstream = args.upstream.connect(&terminal)?;
    let Update {
        report, changes, ..
    } = match subject {
        Subject::Pins => update::prepare(tree()?, &upstream, request, &options)?,
        Subject::Binaries => release::prepare(tree()?, &upstream, &request, &options.site)?,
        Subject::Tarballs(asked) => {
            tarballs::prepare(tree()?, &upstream, &request, &options.site, &asked)?
        }
        Subject::Wheels(gpus) => pytorch::prepare(
            &upstream,
            &request,
            &options.site,
            &WheelRequest {
                choice: WheelChoice {
                    gpus: gpus.into_iter().map(|gpu| gpu.processor).collect(),
                    python: args.python,
                    torch: args.torch,
                    torch_url: args.torch_url,
                    ..WheelChoice::default()
                },
                home,
            },
        )?,
    };
    if let Some(writer) = writer {
        writer.apply(&changes)?;
    }

    let diff = diff_of(&changes, &root);
    let text = message::of(
        &report,
        scope
            .filter(|_| moves_sources)
            .and_then(|tree| tree.set_name())
            .as_deref(),
    );
    if common.json {
        output::json(&Json {
            report: &report,
            diff,
            written: !is_dry_run && !changes.is_empty(),
        })?;
    } else if changes.is_empty() {
        output::result(&text)?;
    } else if is_dry_run {
        output::result(&format!("{diff}\n{text}"))?;
        let next = if moves_sources {
            "; `rocm-scope preflight --to TAG` shows what the move would break"
        } else {
            ""
        };
        output::message(format_args!("dry run: nothing was written{next}"));
    } else {
        output::result(&text)?;
        if moves_sources {
            suggest_preflight(common);
        } else if let Some(file) = &args.manifest {
            output::message(format_args!(
                "\nwrote {}; use it with: pytorch.override {{ manifest = ./{}; }}",
                file.display(),
                file.file_name().unwrap_or_default().display()
            ));
        }
    }
    Ok(Verdict::clean_if(!report.has_stale_pins()))
}

fn suggest_preflight(common: &Common) {
    let scope = common.scope_option();
    output::message(format_args!(
        "\nTo see what this breaks before building, run: rocm-scope preflight{scope}"
    ));
}
