//! `rocm-scope bump`

pub mod render;

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::update::MoveArgs;
use super::{Common, Verdict, output, upstream, work_tree_for_commits, write_or_commit};
use crate::commands::bump::{Acceptance, Bump, Bumper};
use crate::git::commits::PlannedCommit;
use crate::port::bump::BumpReport;
use crate::text::{count, diff_of};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    moving: MoveArgs,
    /// The release that the patches are against [default: the pin before this one in git's history]
    #[arg(long, value_name = "TAG")]
    from: Option<String>,
    /// Make one commit for each package, or group that shares a source
    #[arg(long)]
    commit: bool,
    /// Print the text for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Take what `build --markdown` has printed into that text
    #[arg(long, value_name = "FILE", requires = "markdown")]
    testing: Option<std::path::PathBuf>,
    /// Ignore the findings of `check` with this code, as in off-release or off-release:hipfort
    #[arg(long, value_name = "CODE[:NAME]")]
    allow: Vec<String>,
    /// Take the item with this id off the list, and keep that in the scope's accepted.toml
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "reason")]
    accept: Vec<String>,
    /// Why the items of --accept can stay as they are
    #[arg(long, value_name = "TEXT", requires = "accept", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r BumpReport,
    commits: Vec<String>,
    diff: String,
    written: bool,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let is_dry_run = args.moving.dry_run;
    let testing = args
        .testing
        .as_deref()
        .map(render::read_testing)
        .transpose()?;
    let (tree, writer) = common.tree_to_change(is_dry_run)?;
    let work_tree = (args.commit && !is_dry_run)
        .then(|| work_tree_for_commits(&tree.root))
        .transpose()?;
    let terminal = Terminal::new();
    let upstream = args.upstream.connect(&terminal)?;
    let (request, options) = args.moving.into_request(Some(&tree))?;
    let bumper = Bumper {
        upstream: &upstream,
        options: &options,
        allowances: &args.allow,
        from: args.from,
        acceptance: args.reason.map(|reason| Acceptance {
            ids: args.accept,
            reason,
        }),
    };
    let bump = bumper.prepare(&tree, request)?;
    let commits = if args.commit {
        bump.commits(&tree)
    } else {
        Vec::new()
    };
    let Bump {
        report, changes, ..
    } = bump;
    write_or_commit(writer, work_tree, &changes, &commits)?;

    let diff = diff_of(&changes, &tree.root);
    let titles = Vec::from_iter(commits.iter().map(PlannedCommit::title));
    let text = common.with_scope_in_commands(&render::text(&report));
    if common.json {
        output::json(&Json {
            report: &report,
            commits: titles.clone(),
            diff,
            written: !is_dry_run && !changes.is_empty(),
        })?;
    } else if args.markdown {
        output::result(&format!(
            "# {}\n{}",
            render::title(&report),
            render::markdown(&report, testing.as_deref())
        ))?;
    } else if is_dry_run && !changes.is_empty() {
        output::result(&format!("{diff}\n{text}"))?;
    } else {
        output::result(&text)?;
    }
    if is_dry_run {
        output::message("dry run: nothing was written");
    } else if !titles.is_empty() {
        output::message(format_args!(
            "made {}, and pushed none",
            count(titles.len(), "commit")
        ));
    } else if changes.iter().any(|change| change.old.is_none()) {
        output::message("`git add` the new files: a flake sees only what git tracks");
    }
    Ok(Verdict::clean_if(report.to_fix.is_empty()))
}
