//! A bump's report, for a terminal and for a pull request.

use crate::cli::diagnostics;
use crate::cli::update::message::{self, section};
use crate::git::commits::TRAILER;
use crate::port::bump::{Accepted, BumpReport};
use crate::port::rebase::{CarriedPatch, RebaseStatus};
use crate::release::version_step;
use crate::text::{Diagnostic, SourceFile, count, markdown_code, printable};

const PREEXISTING: &str = "Already so before this bump";

/// `set: from -> to`, or what `update` says where the set as a whole does not move.
pub fn title(report: &BumpReport) -> String {
    match (&report.update.from, &report.update.to) {
        (Some(from), Some(to)) if from != to => {
            format!("{}: {}", report.set, version_step(from, to))
        }
        _ => message::subject(&report.update, Some(&report.set)),
    }
}

fn with_commits(patch: &CarriedPatch, done: &str) -> String {
    let commits = Vec::from_iter(
        patch
            .commits
            .iter()
            .flatten()
            .map(|commit| format!("{:.12}", commit.commit)),
    );
    let cause = if commits.is_empty() {
        String::new()
    } else {
        format!(" (upstream commit {})", commits.join(", "))
    };
    format!("{}: {done} {}{cause}", patch.package, patch.item)
}

/// Beside moving the sources.
fn done(report: &BumpReport) -> Vec<String> {
    let mut lines = Vec::from_iter(report.followed.iter().map(|home| {
        format!(
            "{}: followed to {} in {}",
            home.name, home.directory, home.repo
        )
    }));
    lines.extend(report.edits_made.iter().map(diagnostics::place_and_message));
    lines.extend(
        report
            .patches
            .iter()
            .filter_map(|patch| match patch.status {
                RebaseStatus::Rebased => Some(with_commits(patch, "rebased")),
                RebaseStatus::Upstream if patch.to_fix.is_none() => {
                    Some(with_commits(patch, "dropped"))
                }
                _ => None,
            }),
    );
    lines.extend(
        report
            .generated
            .iter()
            .map(|file| format!("generated {}", file.display())),
    );
    lines
}

fn accepted(Accepted { item, reason }: &Accepted) -> String {
    format!(
        "{}; accepted: {}",
        diagnostics::place_and_message(item),
        reason.replace('\n', " ")
    )
}

/// What was run, and no more than that.
fn tried(report: &BumpReport) -> Vec<String> {
    let nix = report
        .update
        .nix_check
        .as_ref()
        .map(message::nix_check)
        .unwrap_or_default();
    let mut lines = Vec::from_iter(
        nix.lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned),
    );
    if report.fitting > 0 {
        lines.push(format!(
            "Patches and source edits that fit the new sources: {}.",
            report.fitting
        ));
    }
    lines.push("The bump itself built and ran nothing.".to_owned());
    lines
}

pub fn text(report: &BumpReport) -> String {
    let list = |title, items: &[Diagnostic]| section(title, items.iter().map(diagnostics::text));
    let verdict = match report.to_fix.len() {
        0 => "Nothing is left to fix.".to_owned(),
        left => format!(
            "Left to fix: {}. To accept one as it is, add: --accept ID --reason TEXT",
            count(left, "item")
        ),
    };
    let parts = [
        title(report) + "\n",
        message::moves(&report.update),
        section("Also done", done(report).into_iter()),
        list("To fix", &report.to_fix),
        list("Warnings", &report.advice),
        list("Not checked", &report.unchecked),
        section(
            PREEXISTING,
            diagnostics::by_code(&report.preexisting).into_iter(),
        ),
        section("Accepted", report.accepted.iter().map(accepted)),
        format!("\n{}\n\n{verdict}\n", tried(report).join("\n")),
    ];
    printable(&parts.concat())
}

pub fn markdown_section(
    title: &str,
    mark: &str,
    lines: impl IntoIterator<Item = String>,
) -> String {
    let body = String::from_iter(lines.into_iter().map(|line| format!("- {mark}{line}\n")));
    if body.is_empty() {
        body
    } else {
        format!("\n## {title}\n\n{body}")
    }
}

/// What `build --markdown` has printed.
pub fn read_testing(file: &std::path::Path) -> anyhow::Result<String> {
    let text = SourceFile::read(file)?.text.replace("\r\n", "\n");
    anyhow::ensure!(
        text.trim_start().starts_with("## Testing"),
        "{} does not begin with `## Testing`; write it with `rocm-scope build --markdown`",
        file.display()
    );
    Ok(format!("\n{}\n", text.trim()))
}

/// Without its title.
pub fn markdown(report: &BumpReport, testing: Option<&str>) -> String {
    let list = |title, mark, items: &[Diagnostic]| {
        markdown_section(title, mark, items.iter().map(diagnostics::markdown))
    };
    let quoted = |title, lines: Vec<String>| {
        markdown_section(title, "", lines.iter().map(|line| markdown_code(line)))
    };
    let parts = [
        list("To fix", "[ ] ", &report.to_fix),
        list("Warnings", "[ ] ", &report.advice),
        quoted(
            "Moved",
            report.update.moved.iter().map(message::moved).collect(),
        ),
        quoted("Also done", done(report)),
        quoted(
            "Not moved",
            report.update.stayed.iter().map(message::remark).collect(),
        ),
        list("Not checked", "", &report.unchecked),
        quoted(PREEXISTING, diagnostics::by_code(&report.preexisting)),
        quoted("Accepted", report.accepted.iter().map(accepted).collect()),
        quoted("What was tried", tried(report)),
        testing.unwrap_or_default().to_owned(),
        format!(
            "\n## Automation\n\nThe program rocm-scope wrote this text, and the commits that end in `{TRAILER}`. It runs no language model.\n"
        ),
    ];
    printable(&parts.concat())
}
