//! `rocm-scope preflight`

use anyhow::Result;
use serde::Serialize;

use super::terminal::Terminal;
use super::{Common, Verdict, output, upstream};
use crate::preflight::{self, Checked, Kind, Report, Status};
use crate::text::{markdown_block, markdown_code};
use crate::update::Request;

#[derive(clap::Args)]
pub struct Args {
    /// Packages to check [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check against this tag [default: each package's pin]
    #[arg(long, value_name = "TAG")]
    to: Option<String>,
    /// Remove patches that are already upstream, from the recipe and from disk
    #[arg(long)]
    fix: bool,
    /// Print a checklist for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    upstream: upstream::Args,
}

#[derive(Serialize)]
struct Json<'r> {
    #[serde(flatten)]
    report: &'r Report,
    removed: Vec<String>,
}

pub fn run(common: &Common, args: Args) -> Result<Verdict> {
    let (tree, writer) = common.tree_to_change(!args.fix)?;
    let (scope, terminal) = (tree.read_builds()?, Terminal::new());
    crate::text::Faults::check(&scope.faults)?;
    let request = Request {
        names: args.names,
        to: args.to,
        ..Request::default()
    };
    let report = preflight::run(&tree, &scope, &args.upstream.connect(&terminal)?, &request)?;

    let mut removed = Vec::new();
    if let Some(writer) = writer {
        let fix = preflight::remove_upstream_patches(&tree, &scope, &report.results)?;
        writer.apply(&fix.changes)?;
        fix.removed
            .iter()
            .for_each(|patch| output::message(format_args!("removed {}", patch.name())));
        fix.left.iter().for_each(|(name, reason)| {
            output::message(format_args!("remove {name} by hand: {reason}"))
        });
        removed = fix.removed;
    }
    let is_open = |checked: &Checked| match checked.finding.status {
        Status::Upstream => checked
            .patch
            .as_ref()
            .is_none_or(|patch| !removed.contains(patch)),
        status => status == Status::Fails,
    };
    if common.json {
        output::json(&Json {
            report: &report,
            removed: removed.iter().map(|patch| patch.name()).collect(),
        })?;
    } else {
        output::result(&if args.markdown {
            markdown(&report, &is_open)
        } else {
            text(&report)
        })?;
    }
    report
        .errors
        .iter()
        .for_each(|error| output::message(format_args!("error: {error}")));
    Ok(Verdict::clean_if(
        report.errors.is_empty() && !report.results.iter().any(is_open),
    ))
}

fn summary(report: &Report) -> String {
    let with = |status: Status| {
        format!(
            "{} {}",
            report
                .results
                .iter()
                .filter(|checked| checked.finding.status == status)
                .count(),
            status.name()
        )
    };
    Status::ALL.map(with).join(", ")
}

fn subject(checked: &Checked, quote: fn(&str) -> String) -> String {
    let item = quote(
        &checked
            .item
            .escape_debug()
            .to_string()
            .replace("\\\"", "\"")
            .replace("\\'", "'"),
    );
    match (checked.kind, &checked.file) {
        (Kind::Replacement, Some(file)) => format!("{item} in {}", quote(file)),
        (Kind::SourceRoot, _) => format!("sourceRoot {item}"),
        (Kind::Shebangs, _) => format!("patchShebangs {item}"),
        _ => item,
    }
}

fn needs_a_look(report: &Report) -> impl Iterator<Item = &Checked> {
    report
        .results
        .iter()
        .filter(|checked| checked.finding.status != Status::Applies)
}

fn text(report: &Report) -> String {
    let mut text = String::new();
    for checked in needs_a_look(report) {
        let finding = &checked.finding;
        text += &format!(
            "{:<10}{}: {}\n{:10}{}\n",
            finding.status.name(),
            checked.package,
            subject(checked, str::to_owned),
            "",
            finding.detail
        );
        text.extend(
            finding
                .excerpt
                .iter()
                .flat_map(|excerpt| excerpt.lines())
                .map(|line| format!("{:10}| {line}\n", "")),
        );
    }
    text.extend(report.advice.iter().map(|advice| {
        format!(
            "{:<10}{}: {}: {}\n",
            "advice", advice.package, advice.item, advice.message
        )
    }));
    format!(
        "{text}{}{}\n",
        if text.is_empty() { "" } else { "\n" },
        summary(report)
    )
}

fn markdown(report: &Report, is_open: &dyn Fn(&Checked) -> bool) -> String {
    let entry = |checked: &Checked| {
        let finding = &checked.finding;
        let mark = if is_open(checked) || finding.status == Status::Unchecked {
            ' '
        } else {
            'x'
        };
        let excerpt = finding
            .excerpt
            .as_deref()
            .map(markdown_block)
            .unwrap_or_default();
        let indented: String = excerpt.lines().map(|line| format!("  {line}\n")).collect();
        format!(
            "- [{mark}] {}: {} **{}**: {}\n{indented}",
            markdown_code(&checked.package),
            subject(checked, markdown_code),
            finding.status.name(),
            markdown_code(&finding.detail)
        )
    };
    let advice: String = report
        .advice
        .iter()
        .map(|advice| {
            format!(
                "- [ ] {}: {}: {}\n",
                markdown_code(&advice.package),
                markdown_code(&advice.item),
                advice.message
            )
        })
        .collect();
    let section = |title: &str, body: String| {
        if body.is_empty() {
            body
        } else {
            format!("\n### {title}\n\n{body}")
        }
    };
    format!(
        "## Preflight\n\n{}\n{}{}",
        summary(report),
        section(
            "Patches and edits",
            needs_a_look(report).map(entry).collect()
        ),
        section("Advice", advice)
    )
}
