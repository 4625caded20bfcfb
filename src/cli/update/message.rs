//! An update's report as a commit message.

use crate::port::pins::UpdateReport;
use crate::port::pins::nix_check::NixCheck;
use crate::port::pins::report::{Moved, Remark, TagChange};
use crate::release::{SkippedTag, version_step};
use crate::text::count;

/// At most this many skipped tags are named for one reason.
const TAGS_PER_REASON: usize = 8;

/// `set` is the scope's attribute, if it has a major version.
pub fn of(report: &UpdateReport, set: Option<&str>) -> String {
    [
        subject(report, set) + "\n",
        moves(report),
        section("To check", report.to_check.iter().map(remark)),
        report.nix_check.as_ref().map(nix_check).unwrap_or_default(),
    ]
    .concat()
}

pub fn moves(report: &UpdateReport) -> String {
    let by_reason = report.skipped_tags.chunk_by(|a, b| a.reason == b.reason);
    [
        section("Moved", report.moved.iter().map(moved)),
        section(
            "Hashes renewed by Nix",
            report
                .renewed
                .iter()
                .map(|renewed| format!("{} in {}", renewed.name, renewed.file)),
        ),
        section("Not moved", report.stayed.iter().map(remark)),
        section("Skipped tags", by_reason.map(skipped_tags)),
        section(
            "Tags that upstream moved",
            report.moved_tags.iter().map(tag_change),
        ),
    ]
    .concat()
}

pub fn nix_check(check: &NixCheck) -> String {
    if let Some(reason) = &check.off {
        return format!("\nNot instantiated with Nix: {reason}.\n");
    }
    let mut text = format!(
        "\nInstantiated with Nix, before and after: {}.\n",
        count(check.checked, "package")
    );
    if !check.unchecked.is_empty() {
        text += &format!(
            "Not instantiated, since Nix did not evaluate them before either: {}.\n",
            check.unchecked.join(", ")
        );
    }
    text
}

/// With the name of a set, it is a title as nixpkgs has them, with versions in the place of tags.
pub fn subject(report: &UpdateReport, set: Option<&str>) -> String {
    let step = |from: &str, to: &str| match set {
        Some(_) => version_step(from, to),
        None => format!("{from} -> {to}"),
    };
    let set = set.unwrap_or("rocmPackages");
    match (
        report.moved.as_slice(),
        report.from.as_ref().zip(report.to.as_ref()),
    ) {
        ([], Some((release, _))) => format!("Nothing to move: the set is up to date at {release}"),
        ([], None) => "Nothing to move: up to date".to_owned(),
        (_, Some((from, to))) if from != to => format!("{set}: {}", step(from, to)),
        ([only], _) if only.from != only.to => {
            format!("{set}.{}: {}", only.name, step(&only.from, &only.to))
        }
        (moved @ [first, ..], _) if moved.iter().all(|step| step.from != step.to) => {
            let is_one_release = moved.iter().all(|step| step.to == first.to);
            let release = if is_one_release {
                format!(" to {}", first.to)
            } else {
                String::new()
            };
            format!("{set}: move {}{release}", count(moved.len(), "source"))
        }
        (moved, _) => format!("{set}: repin {}", count(moved.len(), "source")),
    }
}

pub fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("- {line}\n")).collect();
    if body.is_empty() {
        body
    } else {
        format!("\n{title}:\n{body}")
    }
}

pub fn moved(step: &Moved) -> String {
    let mut line = step.name.clone();
    let others = Vec::from_iter(
        step.packages
            .iter()
            .map(String::as_str)
            .filter(|package| *package != step.name),
    );
    if !others.is_empty() {
        line += &format!(" (with {})", others.join(", "));
    }
    line += &format!(": {} -> {}", step.from, step.to);
    if let Some(version) = &step.own_version {
        line += &format!(", version {version}");
    }
    line
}

pub fn remark(Remark { name, reason }: &Remark) -> String {
    format!("{name}: {reason}")
}

/// `group` has one reason.
fn skipped_tags(group: &[SkippedTag]) -> String {
    let tags = Vec::from_iter(
        group
            .iter()
            .take(TAGS_PER_REASON)
            .map(|passed| passed.tag.as_str()),
    );
    let more = match group.len() - tags.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{}{more}: {}", tags.join(", "), group[0].reason)
}

fn tag_change(change: &TagChange) -> String {
    let TagChange {
        name, repo, tag, ..
    } = change;
    let recorded = change.recorded.as_deref().unwrap_or("unrecorded");
    let mut line = match &change.now {
        Some(now) => format!("{name}: {repo} {tag} was {recorded} and has moved to {now}"),
        None => format!("{name}: {repo} {tag} was {recorded} and is gone"),
    };
    if !change.repinned {
        line += &format!("; review it, then run `rocm-scope update {name} --to {tag}`");
    }
    line
}
