//! `rocm-scope fork`

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, work_tree_for_commits, write_or_commit};
use crate::disk::Writer;
use crate::port::fork::{self, PACKAGE_LIST};
use crate::read::Tree;
use crate::text::{count, shell_word};

#[derive(clap::Args)]
pub struct Args {
    /// Packages to copy, with those that they need [default: all that are on the set's release]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The new major version, which names the directory and the set
    #[arg(long, value_name = "N", default_value = "10")]
    major: u64,
    /// Also add the set to all-packages.nix of this nixpkgs, which holds the scope
    #[arg(long, value_name = "NIXPKGS")]
    register: Option<PathBuf>,
    /// Commit the copy
    #[arg(long)]
    commit: bool,
    /// Say what would be copied, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Json<'f> {
    #[serde(rename = "folder")]
    directory: &'f str,
    attribute: &'f str,
    copied: &'f [String],
    shared: &'f [String],
    absent: &'f [String],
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
    let work_tree = (args.commit && !args.dry_run)
        .then(|| work_tree_for_commits(&root))
        .transpose()?;
    let tree = Tree::open(root.clone())?;
    let mut fork = fork::plan(&tree, args.major, &args.names, &fork::ignored_files(&tree)?)?;
    if let Some(nixpkgs) = &nixpkgs {
        fork.register(&nixpkgs.join(PACKAGE_LIST))?;
    }
    write_or_commit(writer, work_tree, &fork.changes, &[fork.commit()])?;

    let list = root
        .ancestors()
        .map(|top| top.join(PACKAGE_LIST))
        .find(|list| list.exists())
        .unwrap_or_else(|| root.clone());
    let (directory, line) = (fork.directory.to_string_lossy(), fork.registration(&list));
    if common.json {
        output::json(&Json {
            directory: &directory,
            attribute: &fork.attribute,
            copied: &fork.copied,
            shared: &fork.shared,
            absent: &fork.absent,
            registration: &line,
            written: !args.dry_run && !fork.changes.is_empty(),
        })?;
        return Ok(Verdict::Clean);
    }
    let lists = [
        (&fork.copied, "copied"),
        (&fork.shared, "taken from the old set"),
        (&fork.absent, "not in the new set yet"),
    ];
    let lists = lists.into_iter().filter(|(names, _)| !names.is_empty());
    let lists = lists.map(|(names, state)| {
        format!(
            "\n{} {state}: {}\n",
            count(names.len(), "package"),
            names.join(" ")
        )
    });
    output::result(&format!("{directory}\n{}", String::from_iter(lists)))?;
    if fork.changes.is_empty() {
        output::message("\nnothing to add");
    } else if args.dry_run {
        output::message("\ndry run: nothing was written");
    } else {
        let registration = if nixpkgs.is_some() {
            String::new()
        } else {
            format!("\nAdd to {PACKAGE_LIST}:\n  {line}\n")
        };
        output::message(format_args!(
            "{registration}\nNext: rocm-scope bump --scope {} --tag-prefix therock --max-major {}",
            shell_word(&directory),
            args.major
        ));
    }
    Ok(Verdict::Clean)
}
