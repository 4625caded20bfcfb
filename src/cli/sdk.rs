//! `rocm-scope sdk`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream, usage};
use crate::binaries::sdk::{self, Catalogue, Environment, Sdk, SdkReport};
use crate::binaries::{Project, SdkPin, SdkStore, expiry_warning};
use crate::model::gpu::{self, Generics, Target};
use crate::text::shell_word;
use crate::upstream::SDK_DIRECTORY;

#[derive(clap::Args)]
pub struct Args {
    /// The directory of unpacked SDKs [default: sdk in the cache]
    #[arg(long, global = true, value_name = "DIR", env = "ROCM_SCOPE_SDK_DIR")]
    dir: Option<PathBuf>,
    /// The pin in sources.json. Outside a scope, the pins that this program was built with count
    #[arg(long, global = true, value_name = "NAME", default_value = "rocm-sdk")]
    pin: String,
    /// Take the pinned SDK that serves this GPU [default: the pin's]
    #[arg(long, global = true, value_name = "GPU", value_parser = known_gpus)]
    target: Option<String>,
    /// Take the pinned SDK of this release, such as 10.2 or 10.2.0 [default: the pin's]
    #[arg(long, global = true, value_name = "VERSION")]
    release: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download, check and unpack the pinned SDK, and remove those that this project no longer pins
    #[command(after_help = "Example:\n  rocm-scope sdk fetch")]
    Fetch {
        /// Leave the trees of other pins
        #[arg(long)]
        keep_stale: bool,
        /// How long the server may stay silent
        #[arg(long, value_name = "TIME", default_value = "30s", value_parser = upstream::timeout)]
        timeout: Duration,
    },
    /// Check the compiler, and each library with its kernel packs, offline
    #[command(after_help = "Example:\n  rocm-scope sdk check --compile")]
    Check {
        /// Also compile a kernel, with an empty environment
        #[arg(long)]
        compile: bool,
        /// Check the unpacked SDK in this directory, in place of a pinned one
        #[arg(long, value_name = "DIR")]
        root: Option<PathBuf>,
        /// The GPUs whose kernels must be there [default: the pin's; with --root, those that have a pack]
        #[arg(long, value_name = "LIST")]
        targets: Vec<String>,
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
    fn catalogue(&self, common: &Common) -> Result<Catalogue> {
        let scope = match common.root() {
            Err(_) if common.scope.is_none() => None,
            root => Some(root?),
        };
        Catalogue::read(scope.as_deref(), &self.pin)
    }

    fn choice(&self, catalogue: &Catalogue) -> Result<SdkPin> {
        catalogue.choose(self.target.as_deref(), self.release.as_deref())
    }

    fn installed(&self, common: &Common) -> Result<(SdkPin, Sdk)> {
        let pin = self.choice(&self.catalogue(common)?)?;
        let tree = self.store()?.installed(&pin)?;
        Ok((pin, Sdk::in_tree(&tree)))
    }

    fn store(&self) -> Result<SdkStore> {
        let directory = match &self.dir {
            Some(dir) => std::path::absolute(dir)?,
            None => upstream::cache_directory()?.join(SDK_DIRECTORY),
        };
        // The paths are printed for other programs to use.
        anyhow::ensure!(
            directory.to_str().is_some(),
            "{} is not UTF-8",
            directory.display()
        );
        Ok(SdkStore(directory))
    }
}

fn known_gpus(text: &str) -> Result<String> {
    gpu::parse_list(text, None, Generics::Refused)?;
    Ok(text.to_owned())
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    match &args.action {
        Action::Fetch {
            keep_stale,
            timeout,
        } => fetch(common, args, *keep_stale, *timeout)?,
        Action::Check {
            compile,
            root,
            targets,
        } => return check(common, args, root.as_deref(), targets, *compile),
        Action::Env { format } => {
            let (pin, sdk) = args.installed(common)?;
            print_environment(
                &Environment::of(&pin, sdk)?,
                if common.json { Format::Json } else { *format },
            )?;
        }
        Action::Path => {
            let root = args.installed(common)?.1.root;
            if common.json {
                output::json(&PathJson { root })?
            } else {
                output::result(&format!("{}\n", root.display()))?
            }
        }
    }
    Ok(Verdict::Clean)
}

fn check(
    common: &Common,
    args: &Args,
    root: Option<&Path>,
    lists: &[String],
    compile: bool,
) -> Result<Verdict> {
    let mut targets = common.gpu_targets(lists, Generics::Refused)?;
    let sdk = match root {
        Some(_) if args.target.is_some() || args.release.is_some() => {
            return Err(usage(
                "--root names the SDK, so leave out --target and --release; --targets names the GPUs to check",
            ));
        }
        Some(root) => {
            anyhow::ensure!(root.is_dir(), "{} is not a directory", root.display());
            Sdk::in_tree(&std::path::absolute(root)?)
        }
        None => {
            let (pin, sdk) = args.installed(common)?;
            let served = Vec::from_iter(pin.gpus().iter().map(|gpu| Target::plain(gpu)));
            targets = targets.or((!served.is_empty()).then_some(served));
            sdk
        }
    };
    let report = sdk::check(&sdk, targets, compile)?;
    if common.json {
        output::json(&report)?
    } else {
        output::result(&describe(&report))?
    }
    Ok(Verdict::clean_if(report.ok))
}

fn fetch(common: &Common, args: &Args, keep_stale: bool, timeout: Duration) -> Result<()> {
    let catalogue = args.catalogue(common)?;
    let (pin, store) = (args.choice(&catalogue)?, args.store()?);
    if let Some(warning) = expiry_warning(&pin.version) {
        output::message(format_args!("warning: {warning}"));
    }
    let project = Project {
        scope: catalogue.scope.as_deref(),
        pins: (!keep_stale).then(|| catalogue.current_beside(&pin)),
    };
    let terminal = Terminal::new();
    let installation = store.fetch(
        &pin,
        &upstream::for_downloads(timeout, &store.0, &terminal)?,
        &project,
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
    let table = output::table(&Vec::from_iter(report.items.iter().map(row)));
    let mut summary = format!(
        "Libraries checked: {}; with kernel packs: {}",
        report.libraries, report.libraries_with_packs
    );
    if report.libraries_with_packs > 0 && !report.targets.is_empty() {
        summary += &format!(", for {}", report.targets.join(" "));
    }
    format!("{table}{summary}\n")
}

fn row(item: &sdk::Item) -> [String; 3] {
    let (result, detail) = match (&item.problem, &item.warning, &item.sha256) {
        (Some(problem), ..) => ("FAILED", problem.clone()),
        (None, Some(warning), _) => ("warning", format!("not checked: {warning}")),
        (None, None, Some(digest)) => ("ok", format!("{}  sha256 {digest}", item.path)),
        (None, None, None) => ("ok", item.path.clone()),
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
