//! `rocm-scope series`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::bump::render::{markdown, markdown_section, read_testing};
use super::terminal::Terminal;
use super::update::MoveArgs;
use super::{Common, Verdict, diagnostics, output, upstream};
use crate::commands::bump::Bumper;
use crate::commands::series::{self, SeriesPart, SeriesReport, branch_directory};
use crate::disk::Writer;
use crate::git::commits::titled;
use crate::git::work_tree::WorkTree;
use crate::nix_cli::nix::nixpkgs_directory;
use crate::release::version_of;
use crate::text::{Change, SourceFile, count, markdown_code, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The new major version, which names the directory, the set and the branches
    #[arg(long, value_name = "N")]
    major: u64,
    /// The directory for the texts of the pull requests
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take what `build --markdown` has printed into the texts: one file for all, or a directory with 01.md, 02.md and so on
    #[arg(long, value_name = "PATH")]
    testing: Option<PathBuf>,
    #[command(flatten)]
    moving: MoveArgs,
    /// Ignore the findings of `check` with this code, as in off-release or off-release:hipfort
    #[arg(long, value_name = "CODE[:NAME]")]
    allow: Vec<String>,
    /// As for `bump`. A series always has commits and Markdown
    #[arg(long, alias = "markdown", hide = true, overrides_with = "commit")]
    commit: bool,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r SeriesReport,
    written: bool,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let is_dry_run = args.moving.dry_run;
    let testing = Testing::read(args.testing.as_deref())?;
    // The scope does not change, but two runs must not make the branches at once.
    let (tree, _lock) = common.tree_to_change(is_dry_run)?;
    let (work_tree, directory) = (
        WorkTree::for_commits(&tree.root)?,
        branch_directory(args.major),
    );
    ensure!(
        args.out.canonicalize().ok().as_ref() != Some(&tree.root),
        "--out is the scope itself; name another directory for the texts"
    );
    work_tree.ensure_clean(&tree.root, Some(&std::path::absolute(&args.out)?))?;
    let earlier = work_tree.replaceable_branches(&directory)?;

    let terminal = Terminal::new();
    let upstream = args.upstream.connect(&terminal)?;
    let (request, mut options) = args.moving.into_request(Some(&tree))?;
    options.nix.nixpkgs =
        nixpkgs_directory(&tree.root, options.nix.nixpkgs.as_ref()).or(options.nix.nixpkgs);
    let bumper = Bumper {
        upstream: &upstream,
        options: &options,
        allowances: &args.allow,
        from: None,
        acceptance: None,
    };
    let report = series::prepare(&tree, &work_tree, &bumper, args.major, request, &earlier)?;
    if !is_dry_run {
        write_texts(&args.out, &report, &testing, &terminal)?;
        work_tree.replace_branches(&directory, &earlier, &report.branches())?;
    }

    if common.json {
        output::json(&Json {
            report: &report,
            written: !is_dry_run,
        })?;
    } else {
        output::result(&printable(&summary(&report)))?;
    }
    output::message(if is_dry_run {
        "dry run: nothing was written".to_owned()
    } else {
        format!(
            "the texts are in {}; nothing was pushed",
            args.out.display()
        )
    });
    Ok(Verdict::clean_if(
        report
            .parts
            .iter()
            .all(|part| part.report.to_fix.is_empty()),
    ))
}

/// The testing sections, by the number of their part. `None` stands for every part.
struct Testing(BTreeMap<Option<usize>, String>);

impl Testing {
    fn read(path: Option<&Path>) -> Result<Self> {
        let mut sections = BTreeMap::new();
        match path {
            Some(directory) if directory.is_dir() => {
                for entry in directory.read_dir()? {
                    let file = entry?.path();
                    let number = file
                        .file_name()
                        .and_then(|name| name.to_str()?.strip_suffix(".md")?.parse().ok());
                    if number.is_some() {
                        sections.insert(number, read_testing(&file)?);
                    }
                }
                ensure!(
                    !sections.is_empty(),
                    "{} has no file such as 01.md",
                    directory.display()
                );
            }
            Some(file) => sections.extend([(None, read_testing(file)?)]),
            None => {}
        }
        Ok(Self(sections))
    }

    fn of(&self, part: usize) -> Option<&str> {
        self.0
            .get(&Some(part))
            .or(self.0.get(&None))
            .map(String::as_str)
    }
}

const MARK: &str = "<!-- Written by `rocm-scope series`. -->\n";

/// One with words after the mark has become the user's.
fn is_ours(text: &SourceFile) -> bool {
    text.text.trim_end().ends_with(MARK.trim_end())
}

/// Texts of parts that are no more are removed.
fn write_texts(
    out: &Path,
    report: &SeriesReport,
    testing: &Testing,
    terminal: &Terminal,
) -> Result<()> {
    let cannot = || format!("cannot write in {}", out.display());
    std::fs::create_dir_all(out).with_context(cannot)?;
    let out = out.canonicalize().with_context(cannot)?;
    let (writer, mut changes) = (Writer::acquire(&out, terminal)?, Vec::new());
    for number in 1.. {
        let path = out.join(format!("{number:02}.md"));
        let (old, part) = (
            SourceFile::read_if_present(&path)?,
            report.parts.get(number - 1),
        );
        match (part.filter(|part| part.commit.is_some()), old) {
            (Some(_), Some(old)) if !is_ours(&old) => bail!(
                "nothing was written, because {} is not a text that `series` wrote; move it away, or name another --out",
                path.display()
            ),
            (Some(part), old) => changes.extend(Change::between(
                &path,
                old,
                text_of(report, part, testing.of(number)),
            )),
            (None, Some(old)) if is_ours(&old) => changes.push(Change::removal(&path)?),
            _ if part.is_none() => break,
            _ => {}
        }
    }
    writer.apply(&changes)
}

fn text_of(series: &SeriesReport, part: &SeriesPart, testing: Option<&str>) -> String {
    let (set, total) = (&part.report.set, series.parts.len());
    let base = series.parts[..part.number - 1]
        .iter()
        .rfind(|earlier| earlier.commit.is_some());
    let base = base.map_or(format!("commit {:.12}", series.base), |earlier| {
        format!(
            "part {}, {}",
            earlier.number,
            markdown_code(&earlier.branch)
        )
    });
    let copy = if part.copies || part.edited {
        "A commit that copies the old recipes needs little reading. "
    } else {
        ""
    };
    let listed = |other: &SeriesPart| {
        let state = match (other.number == part.number, &other.commit) {
            (true, _) => " (this one)",
            (_, None) => " (already in the base)",
            _ => "",
        };
        format!(
            "{}{state}: {}",
            markdown_code(&other.branch),
            markdown_code(&other.packages.join(", "))
        )
    };
    [
        format!("# {}: init at {}\n\n", titled(set, &part.packages), version_of(&series.release)),
        format!("This is part {} of {total} of {}. It is stacked on {base}.\n", part.number, markdown_code(set)),
        format!("Paths are relative to {}.\n", markdown_code(&series.directory.to_string_lossy())),
        format!("\n## How to review\n\nRead it commit by commit. {copy}A commit that moves a source has a diff against the old release.\n"),
        if part.edited { "Some commits were made or changed by hand.\n\n" } else { "No file of the old set changes.\n\n" }.to_owned(),
        part.commits.iter().map(|title| format!("1. {}\n", markdown_code(title))).collect(),
        if part.report.to_fix.is_empty() { "\nNothing is left to fix.\n".to_owned() } else { String::new() },
        markdown(&part.report, testing),
        markdown_section("All parts", "", series.parts.iter().map(listed)),
        format!("\n{MARK}"),
    ]
    .concat()
}

fn summary(series: &SeriesReport) -> String {
    let mut text = format!(
        "{} in {}\n",
        series.release,
        count(series.parts.len(), "part")
    );
    for part in &series.parts {
        let state = if part.commit.is_some() {
            count(part.commits.len(), "commit")
        } else {
            "already in the base".to_owned()
        };
        text += &format!("\n{} ({state}): {}\n", part.branch, part.packages.join(" "));
        text.extend(part.report.to_fix.iter().map(|item| {
            format!(
                "- {} [{} {}]\n",
                diagnostics::place_and_message(item),
                item.code,
                item.id
            )
        }));
    }
    let left: usize = series
        .parts
        .iter()
        .map(|part| part.report.to_fix.len())
        .sum();
    text + &format!(
        "\nLeft to fix: {left}. Paths are relative to {}.\n",
        series.directory.display()
    )
}
