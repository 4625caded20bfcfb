//! `rocm-scope sdk`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::scope::pins_file::PinsFile;
use crate::sdk::{self, Pin, Report, Sdk, Store};
use crate::text::shell_word;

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

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let pins = match common.root() {
        Err(_) if common.scope.is_none() => PinsFile::bundled()?,
        root => {
            PinsFile::read(&root?)?.context("the scope has no sources.json, and so no SDK pin")?
        }
    };
    let pin = Pin::find(&pins, &args.pin)?;
    let folder = args.dir.as_ref().map_or_else(
        || Ok(upstream::cache_folder()?.join(crate::upstream::SDK_FOLDER)),
        |dir| anyhow::Ok(std::path::absolute(dir)?),
    )?;
    // The paths are printed for other programs to use.
    anyhow::ensure!(
        folder.to_str().is_some(),
        "{} is not UTF-8",
        folder.display()
    );
    let store = Store(folder);
    match args.action {
        Action::Fetch {
            keep_stale,
            timeout,
        } => fetch(common, &pin, &store, keep_stale, timeout)?,
        Action::Check { compile } => {
            // An SDK for all GPUs can compile for any.
            let gpu = compile.then(|| pin.processor().unwrap_or_else(|| "gfx1151".to_owned()));
            let report = sdk::check(&store.installed(&pin)?, gpu.as_deref());
            if common.json {
                output::json(&report)?
            } else {
                output::result(&describe(&report))?
            }
            return Ok(Verdict::clean_if(report.ok));
        }
        Action::Env { format } => env(
            &pin,
            &store.installed(&pin)?,
            if common.json { Format::Json } else { format },
        )?,
        Action::Path if common.json => {
            output::json(&json!({ "root": store.installed(&pin)?.root }))?
        }
        Action::Path => output::result(&format!("{}\n", store.installed(&pin)?.root.display()))?,
    }
    Ok(Verdict::Clean)
}

fn fetch(
    common: &Common,
    pin: &Pin,
    store: &Store,
    keep_stale: bool,
    timeout: Duration,
) -> Result<()> {
    pin.expiry_warning()
        .iter()
        .for_each(|warning| output::message(format_args!("warning: {warning}")));
    let fetched = store.fetch(
        pin,
        &upstream::for_downloads(timeout, &store.0, &Terminal::new())?,
        keep_stale,
    )?;
    fetched
        .removed
        .iter()
        .for_each(|tree| output::message(format_args!("removed {}", tree.display())));
    if common.json {
        output::json(
            &json!({ "root": fetched.sdk.root, "version": pin.version, "installed": fetched.installed, "removed": fetched.removed }),
        )
    } else {
        output::result(&format!("{}\n", fetched.sdk.root.display()))
    }
}

fn describe(report: &Report) -> String {
    let row = |item: &sdk::Item| {
        let digest = item
            .sha256
            .as_ref()
            .map_or_else(String::new, |digest| format!("  sha256 {digest}"));
        let detail = item
            .problem
            .clone()
            .unwrap_or_else(|| format!("{}{digest}", item.path));
        [
            if item.problem.is_none() {
                "ok"
            } else {
                "FAILED"
            }
            .to_owned(),
            item.name.clone(),
            detail,
        ]
    };
    output::table(&report.items.iter().map(row).collect::<Vec<_>>())
}

fn env(pin: &Pin, sdk: &Sdk, format: Format) -> Result<()> {
    for path in [&sdk.compiler, &sdk.device_lib] {
        anyhow::ensure!(
            path.exists(),
            "the SDK lacks {}; remove its tree, and run `rocm-scope sdk fetch`",
            path.display()
        );
    }
    let text = |path: &Path| path.display().to_string();
    let (root, compiler, flags) = (text(&sdk.root), text(&sdk.compiler), sdk.compile_flags());
    // cmake and make split these again, as a shell does.
    let flag_line = flags.each_ref().map(|flag| shell_word(flag)).join(" ");
    let variables = [
        ("ROCM_PATH", root.clone()),
        ("HIP_PATH", root.clone()),
        ("HIP_PLATFORM", "amd".to_owned()),
        (
            "HIP_CLANG_PATH",
            text(sdk.compiler.parent().unwrap_or(&sdk.root)),
        ),
        ("HIP_DEVICE_LIB_PATH", text(&sdk.device_lib)),
        ("HIPCXX", compiler.clone()),
        ("HIPFLAGS", flag_line.clone()),
    ];
    let options = [
        ("CMAKE_CXX_COMPILER", compiler.clone()),
        ("CMAKE_CXX_FLAGS", flag_line.clone()),
        ("CMAKE_HIP_COMPILER", compiler.clone()),
        ("CMAKE_HIP_FLAGS", flag_line),
        ("CMAKE_PREFIX_PATH", root.clone()),
        ("ROCM_PATH", root.clone()),
        // A list, for custom commands, which inherit none of the above.
        ("ROCM_SDK_FLAGS", flags.join(";")),
    ];
    let gpu = pin.processor().map(|gpu| ("CMAKE_HIP_ARCHITECTURES", gpu));
    let cmake: Vec<String> = options
        .into_iter()
        .chain(gpu)
        .map(|(name, value)| format!("-D{name}={value}"))
        .collect();
    match format {
        Format::Shell => {
            let lines: String = variables
                .iter()
                .map(|(name, value)| format!("export {name}={}\n", shell_word(value)))
                .collect();
            output::result(&format!(
                "{lines}export PATH={}\"${{PATH:+:$PATH}}\"\n",
                shell_word(&text(&sdk.root.join("bin")))
            ))
        }
        Format::Cmake => output::result(
            &(cmake
                .iter()
                .map(|argument| shell_word(argument))
                .collect::<Vec<_>>()
                .join(" ")
                + "\n"),
        ),
        Format::Json => output::json(&json!({
            "version": pin.version, "target": pin.target, "root": root, "compiler": compiler, "hipcc": sdk.hipcc,
            "device_lib_path": sdk.device_lib, "flags": flags, "cmake": cmake,
            "env": serde_json::Map::from_iter(variables.map(|(name, value)| (name.to_owned(), value.into()))),
        })),
    }
}
