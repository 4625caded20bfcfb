//! The command line. Only this layer prints.

mod build;
mod bump;
mod check;
mod ck;
mod diagnostics;
mod fork;
mod generate;
mod graph;
mod list;
mod manual;
mod output;
mod preflight;
mod rebase;
mod sdk;
mod series;
mod shards;
mod terminal;
mod update;
mod upstream;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::disk::{Writer, keep_owner_permissions, unfinished_change};
use crate::git::commits::PlannedCommit;
use crate::git::work_tree::WorkTree;
use crate::model::gpu::{self, Generics, Target};
use crate::read::{self, Tree};
use crate::text::Change;
use terminal::Terminal;

/// Read, generate and update ROCm package sets for Nix
#[derive(Parser)]
#[command(
    name = "rocm-scope",
    version,
    after_help = "Example:\n  rocm-scope update --dry-run"
)]
struct Cli {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Common {
    /// The directory that holds the scope's default.nix [default: the nearest pkgs/rocm upward]
    #[arg(long, global = true, value_name = "DIR")]
    scope: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Common {
    fn root(&self) -> Result<PathBuf> {
        read::locate(self.scope.as_deref())
    }

    fn tree(&self) -> Result<Tree> {
        static WARNING: Once = Once::new();
        let root = self.root()?;
        if let Some(journal) = unfinished_change(&root) {
            WARNING.call_once(|| {
                output::message(format_args!(
                    "warning: {} records an unfinished change, so the scope may be half written; \
                 `rocm-scope generate` undoes it",
                    journal.display()
                ))
            });
        }
        Tree::open(root)
    }

    /// For commands that also run without a scope.
    fn tree_if_any(&self) -> Result<Option<Tree>> {
        let has_scope = self.scope.is_some() || self.root().is_ok();
        has_scope.then(|| self.tree()).transpose()
    }

    /// The values of `--targets`, read with the scope's families if there is a scope.
    fn gpu_targets(&self, lists: &[String], generics: Generics) -> Result<Option<Vec<Target>>> {
        if lists.is_empty() {
            return Ok(None);
        }
        let gpus = self.tree_if_any()?.map(|tree| tree.gpus()).transpose()?;
        gpu::parse_list(&lists.join(","), gpus.as_ref(), generics)
            .map(Some)
            .map_err(usage)
    }

    /// The tree, and unless `read_only` the right to change it, which is taken before it is read.
    fn tree_to_change(&self, read_only: bool) -> Result<(Tree, Option<Writer>)> {
        if read_only {
            return Ok((self.tree()?, None));
        }
        let root = self.root()?;
        let writer = Writer::acquire(&root, &Terminal::new())?;
        Ok((Tree::open(root)?, Some(writer)))
    }
}

/// The repository around `scope`, with nothing in it that a commit would take along.
fn work_tree_for_commits(scope: &std::path::Path) -> Result<WorkTree> {
    let work_tree = WorkTree::for_commits(scope)?;
    if work_tree.finish_pending()? {
        output::message("finished the commits of an interrupted run");
    }
    work_tree.ensure_clean(scope, None)?;
    Ok(work_tree)
}

/// Without a writer, as in a dry run, nothing happens. With a work tree, `commits` are made too.
fn write_or_commit(
    writer: Option<Writer>,
    work_tree: Option<WorkTree>,
    changes: &[Change],
    commits: &[PlannedCommit],
) -> Result<()> {
    match (writer, work_tree) {
        (Some(writer), Some(work_tree)) if !changes.is_empty() => {
            work_tree.commit(&writer, changes, commits)
        }
        (Some(writer), _) => writer.apply(changes),
        (None, _) => Ok(()),
    }
}

#[derive(Subcommand)]
enum Command {
    /// Show a scope's packages, versions and sources
    #[command(
        after_help = "Example:\n  rocm-scope list --scope nixpkgs/pkgs/development/rocm-modules --json"
    )]
    List,
    /// Write every generated file
    #[command(after_help = "Example:\n  rocm-scope generate --check")]
    Generate(generate::Args),
    /// Move the set, or the named packages, to a new tag
    #[command(
        after_help = "Examples:\n  rocm-scope update --dry-run\n  rocm-scope update --to therock-10.2 --hold hipfort\n  \
                      rocm-scope update binaries --target gfx1151"
    )]
    Update(Box<update::Args>),
    /// Print rocBLAS's or hipBLASLt's per-GPU shards and their join as Nix; or split, join and verify real ones
    #[command(after_help = "Example:\n  rocm-scope shards --targets gfx1100,gfx1151")]
    Shards(shards::Args),
    /// Plan composable_kernel's parts
    #[command(
        subcommand,
        after_help = "Example:\n  rocm-scope ck plan --builder local --targets gfx1151"
    )]
    Ck(ck::Action),
    /// Fetch, check and use AMD's pinned prebuilt SDK, without Nix
    #[command(after_help = "Example:\n  rocm-scope sdk fetch && rocm-scope sdk check --compile")]
    Sdk(sdk::Args),
    /// Check patches and source edits against a release, without building
    #[command(
        after_help = "Examples:\n  rocm-scope preflight --to therock-10.2\n  rocm-scope preflight clr --fix"
    )]
    Preflight(Box<preflight::Args>),
    /// Carry patches from the release that they fitted to the pin
    #[command(
        after_help = "Examples:\n  rocm-scope rebase --from therock-10.1 --dry-run\n  rocm-scope rebase clr --work-tree ../conflicts"
    )]
    Rebase(Box<rebase::Args>),
    /// Update, rebase, generate, preflight and check, as one change with one report
    #[command(
        after_help = "Examples:\n  rocm-scope bump --dry-run\n  rocm-scope bump --to therock-10.2 --commit --markdown"
    )]
    Bump(Box<bump::Args>),
    /// Build packages through Nix, and explain what failed
    #[command(
        after_help = "Examples:\n  rocm-scope build rocblas --gpu gfx1151\n  rocm-scope build --since main --dependents --markdown"
    )]
    Build(Box<build::Args>),
    /// Make a new major release's stacked branches, and the texts of their pull requests
    #[command(
        after_help = "Example:\n  rocm-scope series --scope pkgs/development/rocm-modules --major 10 --out ../texts"
    )]
    Series(Box<series::Args>),
    /// Report the ways in which the scope has gone wrong
    #[command(after_help = "Example:\n  rocm-scope check --format github")]
    Check(check::Args),
    /// Show the build order, what a change rebuilds, or why one package needs another
    #[command(
        after_help = "Examples:\n  rocm-scope graph --rebuilds rocprim\n  rocm-scope graph --why miopen llvm"
    )]
    Graph(graph::Args),
    /// Make a second scope inside a hand-written one, for a new major release
    #[command(
        after_help = "Example:\n  rocm-scope fork --scope pkgs/development/rocm-modules --major 10 --register ."
    )]
    Fork(fork::Args),
    /// Print the man page
    #[command(after_help = "Example:\n  rocm-scope man --out ~/.local/share/man/man1")]
    Man(manual::ManArgs),
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(rocm-scope completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Wrong usage that only shows after clap has read the arguments.
#[derive(Debug)]
struct WrongUsage(String);

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn usage(message: impl ToString) -> anyhow::Error {
    anyhow::Error::msg(WrongUsage(message.to_string()))
}

/// How a command that ran to its end turned out.
enum Verdict {
    Clean,
    Findings,
}

impl Verdict {
    fn clean_if(clean: bool) -> Self {
        if clean { Self::Clean } else { Self::Findings }
    }
}

/// Runs the command line `arguments`, the first of which is the program's name.
///
/// The result is 0 when done or clean, 1 for findings, a refusal or a failure, and 2 for wrong usage.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let Cli { common, command } = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            // If the terminal is gone there is nowhere to report that.
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    keep_owner_permissions();
    let verdict = match command {
        Command::List => list::run(&common),
        Command::Generate(args) => generate::run(&common, &args),
        Command::Update(args) => update::run(&common, *args),
        Command::Shards(args) => shards::run(&common, &args),
        Command::Ck(action) => ck::run(&common, &action),
        Command::Sdk(args) => sdk::run(&common, &args),
        Command::Preflight(args) => preflight::run(&common, *args),
        Command::Rebase(args) => rebase::run(&common, *args),
        Command::Bump(args) => bump::run(&common, *args),
        Command::Build(args) => build::run(&common, *args),
        Command::Series(args) => series::run(&common, *args),
        Command::Check(args) => check::run(&common, &args),
        Command::Graph(args) => graph::run(&common, &args),
        Command::Fork(args) => fork::run(&common, &args),
        Command::Man(args) => manual::man(&args),
        Command::Completions { shell } => manual::completions(shell),
    };
    match verdict {
        Ok(Verdict::Clean) => ExitCode::SUCCESS,
        Ok(Verdict::Findings) => ExitCode::FAILURE,
        Err(error) => {
            output::error(&error);
            ExitCode::from(if error.is::<WrongUsage>() { 2 } else { 1 })
        }
    }
}
