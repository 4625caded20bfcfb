//! The lines that upstream has changed around a patch's own, and the commits that did so.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use anyhow::Result;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::merge::Subtree;
use crate::upstream::history::{History, UpstreamCommit};

/// Of one patch. Each is a walk through the history.
const MOST_SPOTS: usize = 10;

#[derive(Clone)]
pub struct Spot {
    /// Below the top of the repository.
    file: PathBuf,
    /// In the new release, from 1. `None` if that lacks the file.
    lines: Option<RangeInclusive<usize>>,
}

/// Each change's lines before and after it.
fn changes(before: &[&[u8]], after: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let steps = capture_diff_slices(Algorithm::Myers, before, after);
    let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    changed
        .map(|step| (step.old_range(), step.new_range()))
        .collect()
}

/// `sides` are the old source, that with the patch, and the new release. Changes count up to `margin` lines away.
pub fn spots(sides: [Subtree<'_, '_>; 3], name: &Path, margin: usize) -> Vec<Spot> {
    let (entries, file) = (
        sides.map(|side| side.entry(name)),
        sides[2].directory.join(name),
    );
    if entries[2].is_none() {
        return Vec::from_iter(entries[0].as_ref().map(|_| Spot { file, lines: None }));
    }
    let [old, patched, new] = entries.each_ref().map(|entry| {
        let bytes = entry.as_ref().map_or(&[][..], |entry| &entry.bytes);
        Vec::from_iter(bytes.split_inclusive(|byte| *byte == b'\n'))
    });
    let own = changes(&old, &patched);
    let is_near = |lines: &Range<usize>| {
        own.iter()
            .any(|(own, _)| lines.start <= own.end + margin && own.start <= lines.end + margin)
    };
    let near = changes(&old, &new)
        .into_iter()
        .filter(|(lines, _)| is_near(lines) && !new.is_empty());
    // Removed lines are found between their neighbours.
    let ranges = near.map(|(_, lines)| {
        if lines.is_empty() {
            lines.start.max(1)..=(lines.start + 1).min(new.len())
        } else {
            lines.start + 1..=lines.end
        }
    });
    ranges
        .map(|lines| Spot {
            file: file.clone(),
            lines: Some(lines),
        })
        .collect()
}

pub fn commits_at(history: &History<'_>, spots: &[Spot]) -> Result<Vec<UpstreamCommit>> {
    let mut commits = Vec::new();
    for spot in spots.iter().take(MOST_SPOTS) {
        for commit in history.commits_in(&spot.file, spot.lines.as_ref())? {
            if !commits.contains(&commit) {
                commits.push(commit);
            }
        }
    }
    Ok(commits)
}
