//! `rocm-scope rebase`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use strum::IntoEnumIterator;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::port::jobs::Comparison;
use crate::port::patch_files::read_scope;
use crate::port::rebase::{self, CarriedPatch, Conflict, RebaseReport, RebaseStatus, WorkTrees};
use crate::read::Locator;
use crate::text::{Diagnostic, diff_of, printable};

const INDENT: &str = "          ";
const LINES_OF_A_SIDE: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Packages whose patches to carry [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The release that the patches fitted [default: the pin before this one in git's history]
    #[arg(long, value_name = "TAG")]
    from: Option<String>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave a git work tree for each conflict in DIR, to resolve it there
    #[arg(long, value_name = "DIR", conflicts_with = "dry_run")]
    work_tree: Option<PathBuf>,
    /// Take the patches back from the work trees in DIR
    #[arg(long, value_name = "DIR")]
    resolved: Option<PathBuf>,
    #[command(flatten)]
    nixpkgs: upstream::NixpkgsArg,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r RebaseReport,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    if let Some(directory) = &args.resolved {
        ensure!(
            directory.is_dir(),
            "{} is not a directory; `rebase --work-tree DIR` makes the one for --resolved",
            directory.display()
        );
    }
    let work_trees = WorkTrees {
        to_leave: args.work_tree.map(std::path::absolute).transpose()?,
        to_take: args.resolved.map(std::path::absolute).transpose()?,
    };
    let (tree, writer) = common.tree_to_change(args.dry_run)?;
    let terminal = Terminal::new();
    let upstream = args.upstream.connect(&terminal)?;
    let comparison = Comparison {
        is_whole_set: args.names.is_empty(),
        names: args.names,
        from: args.from,
        nixpkgs: args.nixpkgs.directory(),
        ..Comparison::default()
    };
    let scope = read_scope(&tree, &upstream, &comparison)?;
    let report = rebase::run(&tree, &scope, &upstream, &comparison, &work_trees)?;
    if let Some(writer) = writer {
        writer.apply(&report.changes)?;
    }

    // A patch that was dropped has moved the lines after it.
    let scope = if args.dry_run || report.changes.is_empty() {
        scope
    } else {
        tree.read_builds()?
    };
    let locator = Locator::new(&tree, &scope);
    if common.json {
        let diagnostics = rebase::diagnostics::all(&report, comparison.from.as_deref(), &locator);
        output::json(&Json {
            report: &report,
            diagnostics,
        })?;
    } else if args.dry_run {
        output::result(
            &(diff_of(&report.changes, &tree.root) + &printable(&text(&report, &locator))),
        )?;
    } else {
        output::result(&printable(&text(&report, &locator)))?;
    }
    for error in &report.errors {
        output::message(format_args!("error: {error}"));
    }
    if args.dry_run {
        output::message("dry run: nothing was written");
    } else if report.changes.iter().any(|change| change.old.is_none()) {
        output::message("`git add` the new patch files: a flake sees only what git tracks");
    }
    if report
        .results
        .iter()
        .any(|patch| !patch.conflicts.is_empty())
    {
        output::message(match work_trees.to_leave {
            Some(_) => {
                "edit the files in each work tree, then run this again with --resolved in place of --work-tree"
            }
            None => "to resolve the conflicts, run this again with --work-tree DIR",
        });
    }
    Ok(Verdict::clean_if(report.is_clean()))
}

fn text(report: &RebaseReport, locator: &Locator<'_>) -> String {
    let mut text = String::new();
    for patch in report
        .results
        .iter()
        .filter(|patch| patch.status != RebaseStatus::Unchanged)
    {
        text += &format!("{:<10}{}: {}\n", patch.status, patch.package, patch.item);
        text.extend(notes(patch).iter().map(|note| format!("{INDENT}{note}\n")));
        text.extend(
            rebase::diagnostics::of_patch(patch, None, locator)
                .map(|item| format!("{INDENT}at {}\n", item.span)),
        );
    }
    for patch in &report.unchecked {
        text += &format!(
            "unchecked {}: {}\n{INDENT}{}\n",
            patch.package, patch.item, patch.reason
        );
    }
    let count = |status| {
        format!(
            "{} {status}",
            report
                .results
                .iter()
                .filter(|patch| patch.status == status)
                .count()
        )
    };
    let counts = Vec::from_iter(RebaseStatus::iter().map(count)).join(", ");
    let gap = if text.is_empty() { "" } else { "\n" };
    format!(
        "{text}{gap}{counts}, {} unchecked\n",
        report.unchecked.len()
    )
}

fn notes(patch: &CarriedPatch) -> Vec<String> {
    let mut notes = Vec::from_iter(Some(patch.detail.clone()).filter(|detail| !detail.is_empty()));
    notes.extend(
        patch
            .file
            .iter()
            .map(|file| format!("it is in {}", file.display())),
    );
    notes.extend(patch.conflicts.iter().flat_map(sides));
    let commits = patch.commits.iter().flatten();
    notes.extend(
        commits.map(|commit| format!("upstream commit {:.12} {}", commit.commit, commit.title)),
    );
    notes.extend(
        patch
            .work_tree
            .iter()
            .map(|directory| format!("its work tree is {}", directory.display())),
    );
    notes.extend(patch.to_fix.iter().map(|task| format!("to do: {task}")));
    notes
}

fn sides(conflict: &Conflict) -> Vec<String> {
    let mut lines = vec![format!("in {}:", conflict.file.display())];
    let sides = [
        ("the old release", &conflict.old),
        ("upstream", &conflict.upstream),
        ("the patch", &conflict.patch),
    ];
    let is_about_files = sides
        .iter()
        .all(|(_, side)| side.as_ref().is_none_or(String::is_empty));
    for (name, side) in sides {
        let shown = Vec::from_iter(side.iter().flat_map(|side| side.lines()));
        lines.push(match side {
            None => format!("  {name} has no such file"),
            Some(_) if is_about_files => format!("  {name} has this file"),
            Some(_) if shown.is_empty() => format!("  {name} has nothing here"),
            Some(_) => format!("  {name} has"),
        });
        lines.extend(
            shown
                .iter()
                .take(LINES_OF_A_SIDE)
                .map(|line| format!("  | {line}").trim_end().to_owned()),
        );
        if shown.len() > LINES_OF_A_SIDE {
            lines.push(format!("  and {} more", shown.len() - LINES_OF_A_SIDE));
        }
    }
    lines
}
