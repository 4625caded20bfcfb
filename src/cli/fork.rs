//! `rocm-scope fork`

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output};
use crate::disk::Writer;
use crate::read::Tree;
use crate::text::{count, shell_word};

const PACKAGE_LIST: &str = "pkgs/top-level/all-packages.nix";

#[derive(clap::Args)]
pub struct Args {
    /// Packages to copy, with those that they need [default: all that are on the set's release]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The new major version, which names the folder and the set
    #[arg(long, value_name = "N", default_value = "10")]
    major: u64,
    /// Also add the set to all-packages.nix of this nixpkgs, which holds the scope
    #[arg(long, value_name = "NIXPKGS")]
    register: Option<PathBuf>,
    /// Say what would be copied, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Json<'f> {
    folder: &'f str,
    attribute: &'f str,
    copied: &'f [String],
    shared: &'f [String],
    registration: &'f str,
    written: bool,
}

pub fn run(common: &Common, args: &Args) -> Result<Verdict> {
    let root = common.root()?;
    let nixpkgs = args
        .register
        .as_ref()
        .map(|top| {
            top.canonicalize()
                .with_context(|| format!("cannot open {}", top.display()))
        })
        .transpose()?;
    let writable = nixpkgs.as_ref().unwrap_or(&root);
    let writer = (!args.dry_run)
        .then(|| Writer::acquire(writable, &Terminal::new()))
        .transpose()?;
    let mut fork =
        crate::commands::fork::plan(&Tree::open(root.clone())?, args.major, &args.names)?;
    if let Some(nixpkgs) = &nixpkgs {
        fork.register(&nixpkgs.join(PACKAGE_LIST))?;
    }
    writer
        .iter()
        .try_for_each(|writer| writer.apply(&fork.changes))?;

    let list = root
        .ancestors()
        .map(|top| top.join(PACKAGE_LIST))
        .find(|list| list.exists())
        .unwrap_or_else(|| root.clone());
    let (folder, line) = (fork.folder.to_string_lossy(), fork.registration(&list));
    if common.json {
        output::json(&Json {
            folder: &folder,
            attribute: &fork.attribute,
            copied: &fork.copied,
            shared: &fork.shared,
            registration: &line,
            written: !args.dry_run,
        })?;
        return Ok(Verdict::Clean);
    }
    let (copied, shared) = (
        count(fork.copied.len(), "package"),
        count(fork.shared.len(), "package"),
    );
    output::result(&format!(
        "{folder}\n\n{copied} copied: {}\n\n{shared} left to the old recipes: {}\n",
        fork.copied.join(" "),
        fork.shared.join(" ")
    ))?;
    if args.dry_run {
        output::message("\ndry run: nothing was written");
    } else {
        let registration = if nixpkgs.is_some() {
            String::new()
        } else {
            format!("\nAdd to {PACKAGE_LIST}:\n  {line}\n")
        };
        output::message(format_args!(
            "{registration}\nNext: rocm-scope update --scope {} --tag-prefix therock --max-major {}",
            shell_word(&folder),
            args.major
        ));
    }
    Ok(Verdict::Clean)
}
