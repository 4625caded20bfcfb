//! `build`'s report as text and as Markdown.

use indicatif::HumanBytes;

use crate::builds::report::{BuildReport, BuildStatus, PackageResult, Trend};
use crate::cli::output::table;
use crate::commands::build::Stage;
use crate::nix_cli::store::name_of;
use crate::text::units::show_time;
use crate::text::{count, markdown_block, markdown_code};

/// Of a list of names, and of the failures that Markdown explains: GitHub takes 65,536 characters.
const MOST_NAMES: usize = 60;
const MOST_EXPLAINED: usize = 15;
/// A closure's growth is told from this share of its size on, or from this many bytes.
const NOTABLE_GROWTH_PERCENT: u64 = 5;
const NOTABLE_GROWTH_BYTES: u64 = 10 << 20;

type Quote = fn(&str) -> String;

fn listed<'n>(names: impl Iterator<Item = &'n String>, quote: Quote) -> Option<String> {
    let names = Vec::from_iter(names);
    let mut text = Vec::from_iter(names.iter().take(MOST_NAMES).map(|name| quote(name))).join(", ");
    if names.len() > MOST_NAMES {
        text += &format!(" and {} more", names.len() - MOST_NAMES);
    }
    (!names.is_empty()).then_some(text)
}

fn headline(result: &PackageResult, quote: Quote) -> String {
    let failure = &result.failure;
    let phase = failure
        .phase
        .as_ref()
        .map(|phase| format!(" in {}", quote(phase)))
        .unwrap_or_default();
    let cause = failure
        .cause
        .as_ref()
        .filter(|cause| Some(*cause) != failure.phase.as_ref())
        .map(|cause| format!(": {}", quote(cause)));
    let blocks = Some(result.blocks)
        .filter(|blocks| *blocks > 0)
        .map(|blocks| format!(", and blocks {blocks}"));
    let change = match result.change {
        Some(Trend::New) => " (new)",
        Some(Trend::Old) => " (as in the last run)",
        _ => "",
    };
    format!(
        "{} failed{phase}{}{}{change}",
        quote(&result.package),
        cause.unwrap_or_default(),
        blocks.unwrap_or_default()
    )
}

/// One error of evaluation can fail hundreds of dependents.
fn has_same_error(one: &PackageResult, other: &PackageResult) -> bool {
    one.derivation.is_none()
        && other.derivation.is_none()
        && one.failure.excerpt == other.failure.excerpt
        && other.blocks == 0
}

/// The failures, without those that repeat an earlier one's error.
fn distinct_failures(report: &BuildReport) -> Vec<&PackageResult> {
    let mut distinct: Vec<&PackageResult> = Vec::new();
    for result in report.with_status(BuildStatus::Failed) {
        if !distinct
            .iter()
            .any(|earlier| has_same_error(earlier, result))
        {
            distinct.push(result);
        }
    }
    distinct
}

/// Each has a label.
fn details(
    result: &PackageResult,
    report: &BuildReport,
    quote: Quote,
) -> Vec<(&'static str, String)> {
    let failure = &result.failure;
    let unknown = match (&failure.cause, failure.has_error_line) {
        (Some(_), _) => None,
        (None, true) => Some("no known cause matches this error"),
        (None, false) => {
            Some("no line of the log looks like an error, so these are its last lines")
        }
    };
    let is_package_itself = failure.failed_derivations.first() == result.derivation.as_ref()
        && failure.failed_derivations.len() == 1;
    let pieces = Vec::from_iter(
        failure
            .failed_derivations
            .iter()
            .filter(|_| !is_package_itself)
            .map(|path| name_of(path).to_owned()),
    );
    let blocked = report
        .results
        .iter()
        .filter(|other| other.blocked_by.contains(&result.package));
    let alike = report
        .with_status(BuildStatus::Failed)
        .filter(|other| !std::ptr::eq(*other, result) && has_same_error(result, other));
    let details = [
        ("cause", unknown.map(str::to_owned)),
        // A fix can quote the log.
        ("fix", failure.fix.as_deref().map(quote)),
        (
            "at",
            failure
                .place
                .as_ref()
                .map(|place| quote(&place.to_string())),
        ),
        ("in", listed(pieces.iter(), quote)),
        ("log", failure.log_command.as_deref().map(quote)),
        ("blocks", listed(blocked.map(|other| &other.package), quote)),
        (
            "the same error",
            listed(alike.map(|other| &other.package), quote),
        ),
    ];
    details
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)))
        .collect()
}

fn size_cell(now: Option<u64>, before: Option<u64>) -> String {
    match (now, before) {
        (None, _) => "unknown".to_owned(),
        (Some(now), Some(before)) if now != before => {
            format!(
                "{} ({}{})",
                HumanBytes(now),
                if now > before { '+' } else { '-' },
                HumanBytes(now.abs_diff(before))
            )
        }
        (Some(now), _) => HumanBytes(now).to_string(),
    }
}

/// Dependents are only counted: there may be hundreds.
fn rows(report: &BuildReport, quote: Quote) -> Vec<[String; 6]> {
    let row = |result: &PackageResult| {
        let since = result.since.as_ref();
        [
            quote(&result.package),
            result.status.word().to_owned(),
            result.seconds.map_or("-".to_owned(), show_time),
            size_cell(result.output_bytes, since.map(|since| since.output_bytes)),
            size_cell(result.closure_bytes, since.map(|since| since.closure_bytes)),
            size_cell(result.log_bytes, None),
        ]
    };
    report
        .results
        .iter()
        .filter(|result| result.status.is_good() && !result.dependent)
        .map(row)
        .collect()
}

fn growth(result: &PackageResult, quote: Quote) -> Option<String> {
    let since = result.since.as_ref()?;
    let grown = result.closure_bytes?.checked_sub(since.closure_bytes)?;
    let chain = Vec::from_iter(since.grown_by.iter().map(|path| quote(name_of(path))));
    let is_notable = grown >= NOTABLE_GROWTH_BYTES
        || grown * 100 >= since.closure_bytes * NOTABLE_GROWTH_PERCENT;
    let (package, last) = (
        quote(&result.package),
        quote(since.grown_by.last().filter(|_| is_notable)?),
    );
    Some(format!(
        "The closure of {package} has grown by {}, most of all through {last}: {}.",
        HumanBytes(grown),
        chain.join(" → ")
    ))
}

/// One sentence each.
fn remarks(report: &BuildReport, quote: Quote) -> Vec<String> {
    let names = |is_meant: &dyn Fn(&PackageResult) -> bool| {
        listed(
            report
                .results
                .iter()
                .filter(|result| is_meant(result))
                .map(|result| &result.package),
            quote,
        )
    };
    let mut lines = Vec::from_iter(report.limits.iter().map(|limit| {
        format!(
            "{}: {}. {}",
            quote(&limit.package),
            limit.message,
            limit.fix
        )
    }));
    lines.extend(
        report
            .results
            .iter()
            .filter_map(|result| growth(result, quote))
            .take(MOST_NAMES),
    );
    let lists = [
        (
            "Newly failing",
            names(&|result| result.change == Some(Trend::New)),
        ),
        (
            "Fixed since the last run",
            names(&|result| result.change == Some(Trend::Fixed)),
        ),
        (
            "Evaluated, and not built",
            names(&|result| result.status == BuildStatus::NotBuilt),
        ),
        (
            "Not evaluating at either revision",
            listed(report.failing_before.iter(), quote),
        ),
        (
            "With no earlier build to compare with, in the store or a cache",
            names(&|result| {
                report.since.is_some() && result.status.is_good() && result.since.is_none()
            }),
        ),
    ];
    lines.extend(
        lists
            .into_iter()
            .filter_map(|(title, names)| Some(format!("{title}: {}.", names?))),
    );
    for reason in
        std::collections::BTreeSet::from_iter(report.skipped.iter().map(|skipped| skipped.reason))
    {
        let own = report
            .skipped
            .iter()
            .filter(|skipped| skipped.reason == reason)
            .map(|skipped| &skipped.package);
        lines.extend(listed(own, quote).map(|names| format!("Skipped, since {reason}: {names}.")));
    }
    lines
}

fn summary(report: &BuildReport, until: Stage) -> String {
    let statuses = [
        BuildStatus::Built,
        BuildStatus::Cached,
        BuildStatus::Failed,
        BuildStatus::Blocked,
        BuildStatus::NotBuilt,
    ];
    let counts = statuses.map(|status| (report.with_status(status).count(), status.word()));
    let counts = Vec::from_iter(
        counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!("{number} {word}")),
    );
    let mut text = if counts.is_empty() {
        "Nothing to build".to_owned()
    } else {
        counts.join(", ")
    };
    let dependents = report
        .results
        .iter()
        .filter(|result| result.dependent)
        .count();
    if dependents > 0 {
        text += &format!(", {} among them", count(dependents, "dependent"));
    }
    if let Some(commit) = &report.since {
        text += &format!("; {} unchanged since {commit:.12}", report.unchanged);
    }
    text + match until {
        Stage::Evaluation => ". Only evaluation was tried.",
        Stage::Patches => ". Only evaluation and the patches were tried.",
        Stage::Builds => ".",
    }
}

pub fn text(report: &BuildReport, until: Stage) -> String {
    let (quote, mut sections): (Quote, _) = (str::to_owned, Vec::new());
    let rows = rows(report, quote);
    if !rows.is_empty() {
        let header = ["PACKAGE", "STATUS", "TIME", "OUTPUTS", "CLOSURE", "LOG"].map(str::to_owned);
        sections.push(table(&[vec![header], rows].concat()));
    }
    for result in distinct_failures(report) {
        let excerpt = result
            .failure
            .excerpt
            .iter()
            .flat_map(|excerpt| excerpt.lines());
        let details = details(result, report, quote)
            .into_iter()
            .map(|(label, text)| format!("  {label}: {text}\n"));
        sections.push(format!(
            "{}\n{}",
            headline(result, quote),
            String::from_iter(excerpt.map(|line| format!("  | {line}\n")).chain(details))
        ));
    }
    let mut lines = remarks(report, quote);
    if !report.has_earlier_run
        && report.since.is_none()
        && report.with_status(BuildStatus::Failed).next().is_some()
    {
        lines.push("There is no earlier run to compare with.".to_owned());
    }
    lines.push(summary(report, until));
    sections.push(lines.join("\n") + "\n");
    sections.join("\n")
}

pub fn markdown(report: &BuildReport, until: Stage) -> String {
    let quote: Quote = markdown_code;
    let gpu = report
        .gpu
        .as_deref()
        .map(|gpu| format!(" for {}", quote(gpu)))
        .unwrap_or_default();
    let changes = if report.dirty {
        " with uncommitted changes"
    } else {
        ""
    };
    let commit = report
        .commit
        .as_ref()
        .map(|commit| format!(" at commit {commit:.12}{changes}"))
        .unwrap_or_default();
    let mut text = format!(
        "## Testing\n\n`rocm-scope build` ran{gpu}{commit}, on {}-{}. Nothing was run on a GPU.\n\n**{}**\n",
        std::env::consts::ARCH,
        std::env::consts::OS,
        summary(report, until)
    );
    let remarks = String::from_iter(
        remarks(report, quote)
            .iter()
            .map(|line| format!("- {line}\n")),
    );
    if !remarks.is_empty() {
        text += &format!("\n{remarks}");
    }
    let failures = distinct_failures(report);
    for result in failures.iter().take(MOST_EXPLAINED) {
        let details = String::from_iter(
            details(result, report, quote)
                .into_iter()
                .map(|(label, text)| format!("- {label}: {text}\n")),
        );
        text += &format!(
            "\n### {}\n\n{}\n{details}",
            headline(result, quote),
            markdown_block(result.failure.excerpt.as_deref().unwrap_or_default())
        );
    }
    if let Some(names) = listed(
        failures
            .iter()
            .skip(MOST_EXPLAINED)
            .map(|result| &result.package),
        quote,
    ) {
        text += &format!("\nThese failed too: {names}.\n");
    }
    let rows = String::from_iter(
        rows(report, quote)
            .iter()
            .map(|row| format!("| {} |\n", row.join(" | "))),
    );
    if !rows.is_empty() {
        text += &format!(
            "\n<details><summary>Sizes</summary>\n\n| Package | BuildStatus | Time | Outputs | Closure | Log |\n|---|---|---|---|---|---|\n{rows}\n</details>\n"
        );
    }
    text
}
