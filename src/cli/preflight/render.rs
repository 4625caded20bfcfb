//! Preflight's report for a terminal, and as a checklist for a pull request.

use strum::IntoEnumIterator;

use crate::model::build::Patch;
use crate::port::preflight::{Advice, PreflightReport, diagnostics, is_open};
use crate::read::Locator;
use crate::replay::{CheckedStep, Judgement, Status};
use crate::text::{FileSpan, markdown_block, markdown_code};

fn summary(report: &PreflightReport) -> String {
    let with = |status| {
        report
            .results
            .iter()
            .filter(|step| step.judgement.status == status)
            .count()
    };
    Vec::from_iter(Status::iter().map(|status| format!("{} {status}", with(status)))).join(", ")
}

fn needs_a_look(report: &PreflightReport) -> impl Iterator<Item = &CheckedStep> {
    report
        .results
        .iter()
        .filter(|step| step.judgement.status != Status::Applies)
}

/// A step that does not fit the old release either is no fault of the new one.
fn earlier_failure(step: &CheckedStep, moves: bool) -> &'static str {
    let fails_at_both =
        step.before == Some(Status::Fails) && step.judgement.status == Status::Fails;
    if moves && fails_at_both {
        "; it does not fit the old release either"
    } else {
        ""
    }
}

fn unhashed(report: &PreflightReport) -> String {
    let lines = report.unhashed.iter().map(|pin| {
        format!(
            "The hash of {} was not compared: {}.\n",
            pin.package, pin.reason
        )
    });
    lines.collect()
}

pub fn text(report: &PreflightReport, locator: &Locator<'_>, moves: bool) -> String {
    const INDENT: &str = "          ";
    let mut text = String::new();
    for step in needs_a_look(report) {
        let Judgement {
            status,
            detail,
            excerpt,
        } = &step.judgement;
        text += &format!(
            "{status:<10}{}: {}\n{INDENT}{detail}{}\n{INDENT}at {}\n",
            step.package,
            step.subject(str::to_owned),
            earlier_failure(step, moves),
            FileSpan::new(&locator.tree.root, &diagnostics::place_of(step, locator))
        );
        for line in excerpt.iter().flat_map(|excerpt| excerpt.lines()) {
            text += &format!("{INDENT}| {line}\n");
        }
    }
    for advice in &report.advice {
        let item = diagnostics::of_advice(advice, locator);
        text += &format!(
            "warning   {}: {}\n{INDENT}at {}\n",
            advice.package, item.message, item.span
        );
    }
    if !text.is_empty() {
        text += "\n";
    }
    text + &unhashed(report) + &summary(report) + "\n"
}

pub fn markdown(report: &PreflightReport, removed: &[Patch]) -> String {
    let steps = needs_a_look(report).map(|step| step_item(step, removed));
    format!(
        "## Preflight\n\n{}{}\n{}{}",
        unhashed(report),
        summary(report),
        section("Patches and edits", steps.collect()),
        section("Advice", report.advice.iter().map(advice_item).collect())
    )
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() {
        body
    } else {
        format!("\n### {title}\n\n{body}")
    }
}

fn step_item(step: &CheckedStep, removed: &[Patch]) -> String {
    let Judgement {
        status,
        detail,
        excerpt,
    } = &step.judgement;
    let mark = if is_open(step, removed) || *status == Status::Unchecked {
        ' '
    } else {
        'x'
    };
    let block = excerpt.as_deref().map(markdown_block).unwrap_or_default();
    let indented: String = block.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "- [{mark}] {}: {} **{status}**: {}\n{indented}",
        markdown_code(&step.package),
        step.subject(markdown_code),
        markdown_code(detail)
    )
}

fn advice_item(
    Advice {
        package,
        item,
        message,
        ..
    }: &Advice,
) -> String {
    format!(
        "- [ ] {}: {}: {}\n",
        markdown_code(package),
        markdown_code(item),
        markdown_code(message)
    )
}
