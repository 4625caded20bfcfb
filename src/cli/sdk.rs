//! `rocm-scope sdk`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::commands::sdk::{self, Environment, Sdk, SdkReport};
use crate::model::SdkPin;
use crate::model::pins_file::PinsFile;
use crate::text::shell_word;
use crate::upstream::SDK_FOLDER;
use crate::upstream::sdk::SdkStore;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of unpacked SDKs [default: sdk in the cache]
    #[arg(long, global = true, value_name = "DIR", env = "ROCM_SCOPE_SDK_DIR")]
    dir: Option<PathBuf>,
    /// The pin in sources.json. Outside a scope, the pins that this program was built with count
    #[arg(long, global = true, value_name = "NAME", default_value = "rocm-sdk")]
    pin: String,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download, check and unpack the pinned SDK, and remove older ones
    #[command(after_help = "Example:\n  rocm-scope sdk fetch")]
    Fetch {
        /// Leave the trees of other pins
        #[arg(long)]
        keep_stale: bool,
        /// How long the server may stay silent
        #[arg(long, value_name = "TIME", default_value = "30s", value_parser = upstream::timeout)]
        timeout: Duration,
    },
    /// Check the programs, the device library and the HSA runtime, offline
    #[command(after_help = "Example:\n  rocm-scope sdk check --compile")]
    Check {
        /// Also compile a kernel, with an empty environment
        #[arg(long)]
        compile: bool,
    },
    /// Print what a build needs to use the SDK
    #[command(
        after_help = "Examples:\n  eval \"$(rocm-scope sdk env)\"\n  eval \"cmake -B build $(rocm-scope sdk env --format cmake)\""
    )]
    Env {
        /// How to print it
        #[arg(long, value_enum, default_value = "shell")]
        format: Format,
    },
    /// Print the SDK's root
    #[command(after_help = "Example:\n  \"$(rocm-scope sdk path)/bin/hipcc\" --version")]
    Path,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Shell,
    Cmake,
    Json,
}

#[derive(Serialize)]
struct PathJson {
    root: PathBuf,
}

#[derive(Serialize)]
struct FetchJson<'f> {
    root: PathBuf,
    version: &'f str,
    installed: bool,
    removed: Vec<PathBuf>,
}

impl Args {
    fn pin(&self, common: &Common) -> Result<SdkPin> {
        let pins = match common.root() {
            Err(_) if common.scope.is_none() => PinsFile::bundled()?,
            root => PinsFile::read(&root?)?
                .context("the scope has no sources.json, and so no SDK pin")?,
        };
        SdkPin::find(&pins, &self.pin)
    }

    fn store(&self) -> Result<SdkStore> {
        let folder = match &self.dir {
            Some(dir) => std::path::absolute(dir)?,
            None => upstream::cache_folder()?.join(SDK_FOLDER),
        };
        // The paths are printed for other programs to use.
        anyhow::ensure!(
            folder.to_str().is_some(),
            "{} is not UTF-8",
            folder.display()
        );
        Ok(SdkStore(folder))
    }
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let (pin, store) = (args.pin(common)?, args.store()?);
    let installed = || store.installed(&pin).map(|tree| Sdk::in_tree(&tree));
    match args.action {
        Action::Fetch {
            keep_stale,
            timeout,
        } => fetch(common, &pin, &store, keep_stale, timeout)?,
        Action::Check { compile } => {
            let report = sdk::check(&pin, &installed()?, compile);
            if common.json {
                output::json(&report)?
            } else {
                output::result(&describe(&report))?
            }
            return Ok(Verdict::clean_if(report.ok));
        }
        Action::Env { format } => {
            let format = if common.json { Format::Json } else { format };
            print_environment(&Environment::of(&pin, installed()?)?, format)?;
        }
        Action::Path if common.json => output::json(&PathJson {
            root: installed()?.root,
        })?,
        Action::Path => output::result(&format!("{}\n", installed()?.root.display()))?,
    }
    Ok(Verdict::Clean)
}

fn fetch(
    common: &Common,
    pin: &SdkPin,
    store: &SdkStore,
    keep_stale: bool,
    timeout: Duration,
) -> Result<()> {
    if let Some(warning) = pin.expiry_warning() {
        output::message(format_args!("warning: {warning}"));
    }
    let terminal = Terminal::new();
    let installation = store.fetch(
        pin,
        &upstream::for_downloads(timeout, &store.0, &terminal)?,
        keep_stale,
    )?;
    for tree in &installation.removed {
        output::message(format_args!("removed {}", tree.display()));
    }
    let root = Sdk::in_tree(&installation.tree).root;
    if !common.json {
        return output::result(&format!("{}\n", root.display()));
    }
    output::json(&FetchJson {
        root,
        version: &pin.version,
        installed: installation.is_new,
        removed: installation.removed,
    })
}

fn describe(report: &SdkReport) -> String {
    output::table(&Vec::from_iter(report.items.iter().map(row)))
}

fn row(item: &sdk::Item) -> [String; 3] {
    let (result, detail) = match (&item.problem, &item.sha256) {
        (Some(problem), _) => ("FAILED", problem.clone()),
        (None, Some(digest)) => ("ok", format!("{}  sha256 {digest}", item.path)),
        (None, None) => ("ok", item.path.clone()),
    };
    [result.to_owned(), item.name.clone(), detail]
}

fn print_environment(environment: &Environment, format: Format) -> Result<()> {
    match format {
        Format::Shell => {
            let mut lines = String::new();
            for variable in &environment.variables {
                lines += &format!("export {}={}\n", variable.name, shell_word(&variable.value));
            }
            let programs = shell_word(&environment.root.join("bin").to_string_lossy());
            output::result(&format!(
                "{lines}export PATH={programs}\"${{PATH:+:$PATH}}\"\n"
            ))
        }
        Format::Cmake => {
            let words = Vec::from_iter(
                environment
                    .cmake
                    .iter()
                    .map(|argument| shell_word(argument)),
            );
            output::result(&(words.join(" ") + "\n"))
        }
        Format::Json => output::json(environment),
    }
}
