//! A bump's report, for a terminal and for a pull request.

use crate::cli::update::message;
use crate::commands::bump::{BumpReport, Chore};
use crate::commands::rebase::{CarriedPatch, RebaseStatus};
use crate::release::version_of;
use crate::text::{count, markdown_code};

/// `set: from -> to`, or what `update` says where the set as a whole does not move.
pub fn title(report: &BumpReport) -> String {
    match (&report.update.from, &report.update.to) {
        (Some(from), Some(to)) if from != to => {
            format!("{}: {} -> {}", report.set, version_of(from), version_of(to))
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
        format!(" (upstream's {})", commits.join(", "))
    };
    format!("{}: {done} {}{cause}", patch.package, patch.item)
}

/// Beside moving the sources.
fn done(report: &BumpReport) -> Vec<String> {
    let mut lines = Vec::from_iter(report.followed.iter().map(|home| {
        format!(
            "{}: followed to {} in {}",
            home.name, home.folder, home.repo
        )
    }));
    lines.extend(
        report
            .mended
            .iter()
            .map(|chore| described(chore, str::to_owned)),
    );
    lines.extend(
        report
            .patches
            .iter()
            .filter_map(|patch| match patch.status {
                RebaseStatus::Rebased => Some(with_commits(patch, "rebased")),
                RebaseStatus::Upstream if patch.by_hand.is_none() => {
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

pub fn described(chore: &Chore, quote: fn(&str) -> String) -> String {
    let package = chore
        .package
        .as_ref()
        .map(|package| format!("{package}: "))
        .unwrap_or_default();
    format!(
        "{}: {package}{}",
        quote(&format!("{}:{}", chore.file.display(), chore.line)),
        quote(&chore.message.replace('\n', " "))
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
    lines.push(format!(
        "Tried on the sources, in memory, and found to fit: {}.",
        count(report.fitting, "step")
    ));
    lines.push("Nothing was built or run.".to_owned());
    lines
}

pub fn text(report: &BumpReport) -> String {
    let chores = |title, chores: &[Chore]| {
        message::section(
            title,
            chores.iter().map(|chore| described(chore, str::to_owned)),
        )
    };
    let mut text = [
        title(report) + "\n",
        message::moves(&report.update),
        message::section("Also done", done(report).into_iter()),
        chores("Advice", &report.advice),
        chores("Not checked", &report.unchecked),
        format!("\n{}\n", tried(report).join("\n")),
        chores("Left by hand", &report.by_hand),
    ]
    .concat();
    if report.by_hand.is_empty() {
        text += "\nNothing is left by hand.\n";
    } else if report
        .patches
        .iter()
        .any(|patch| !patch.conflicts.is_empty())
    {
        let from = report.update.moved.first().map(|step| {
            format!(
                " --from {}",
                report.update.from.as_ref().unwrap_or(&step.from)
            )
        });
        text += &format!(
            "\nTo see and resolve the conflicts: rocm-scope rebase{} --work-tree DIR\n",
            from.unwrap_or_default()
        );
    }
    text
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

/// Without its title.
pub fn markdown(report: &BumpReport) -> String {
    let chores = |title, mark, chores: &[Chore]| {
        markdown_section(
            title,
            mark,
            chores.iter().map(|chore| described(chore, markdown_code)),
        )
    };
    let stayed = report.update.stayed.iter().map(message::remark);
    [
        chores("Left by hand", "[ ] ", &report.by_hand),
        chores("Advice", "[ ] ", &report.advice),
        markdown_section("Moved", "", report.update.moved.iter().map(message::moved)),
        markdown_section("Also done", "", done(report)),
        markdown_section("Left as they are", "", stayed),
        chores("Not checked", "", &report.unchecked),
        markdown_section("What was tried", "", tried(report)),
    ]
    .concat()
}
