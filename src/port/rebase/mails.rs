//! A patch's file may hold several mails, as `git format-patch --stdout` writes them. Each keeps its own change.

use std::ops::Range;

use anyhow::Result;

use super::merge::{diff_between, merge_cleanly};
use super::rewrite;
use super::stack::{Release, StackedPatch, Wanted};
use crate::git::scratch::Winner;
use crate::replay::{Application, Files};
use crate::upstream::Upstream;

fn starts_mail(line: &[u8]) -> bool {
    line.starts_with(b"From ")
        && line
            .trim_ascii_end()
            .ends_with(b" Mon Sep 17 00:00:00 2001")
}

/// The lines of each. A plain diff counts as one.
fn mails_in(lines: &[&[u8]]) -> Vec<Range<usize>> {
    let later = (0..lines.len())
        .filter(|index| starts_mail(lines[*index]))
        .skip(1);
    let bounds = Vec::from_iter([0].into_iter().chain(later).chain([lines.len()]));
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The diffs in these lines, as if the patch had no others.
fn part_of(application: &Application, lines: &Range<usize>) -> Application {
    let mut part = application.clone();
    part.diffs.retain(|diff| lines.contains(&diff.lines.start));
    for diff in &mut part.diffs {
        diff.lines = diff.lines.start - lines.start..diff.lines.end - lines.start;
    }
    part
}

/// The old source before each mail, and after the last.
fn old_states<'t>(
    old: &Release<'_, 't>,
    new: &Release<'_, 't>,
    mails: &[Range<usize>],
) -> Option<Vec<Files<'t>>> {
    let mut states = vec![old.files.clone()];
    for mail in mails {
        let part = Application {
            directory: old.application.directory.clone(),
            ..part_of(&new.application, mail)
        };
        states.push(part.onto(states.last()?, part.flags.fuzz)?);
    }
    Some(states)
}

/// The new source before each mail, and after the last.
///
/// The mails before a conflict are merged forwards, and those after it are taken back out of its resolution.
/// Between two mails in conflict the state is not known.
fn new_states<'t>(
    upstream: &Upstream<'_>,
    mails: &[Range<usize>],
    old: Option<&Release<'_, 't>>,
    new: &Release<'_, 't>,
    wanted: &Wanted<'t>,
) -> Result<Vec<Option<Files<'t>>>> {
    let last = mails.len();
    let mut states = vec![None; last + 1];
    (states[0], states[last]) = (Some(new.files.clone()), Some(wanted.files.clone()));
    let Some((old, at_old)) = old.and_then(|old| Some((old, old_states(old, new, mails)?))) else {
        return Ok(states);
    };
    let forwards = (1..last).map(|index| (index - 1, index));
    let backwards = (1..last).rev().map(|index| (index + 1, index));
    for (from, to) in forwards.chain(backwards) {
        if let (Some(known), None) = (&states[from], &states[to]) {
            let sides = [
                old.subtree_of(&at_old[from]),
                new.subtree_of(known),
                old.subtree_of(&at_old[to]),
            ];
            states[to] = merge_cleanly(upstream, sides, &wanted.names, Winner::Neither)?;
        }
    }
    Ok(states)
}

/// The patch's file with the diffs that give `wanted`. A mail of which nothing is left goes, and mails in one conflict become one.
pub fn rewritten<'t>(
    upstream: &Upstream<'_>,
    patch: &StackedPatch<'_>,
    old: Option<&Release<'_, 't>>,
    new: &Release<'_, 't>,
    wanted: &Wanted<'t>,
) -> Result<Vec<u8>> {
    let lines = Vec::from_iter(patch.bytes.split_inclusive(|byte| *byte == b'\n'));
    let mails = mails_in(&lines);
    let states = new_states(upstream, &mails, old, new, wanted)?;
    let known = Vec::from_iter(
        states
            .iter()
            .enumerate()
            .filter_map(|(index, state)| Some((index, state.as_ref()?))),
    );

    let mut bytes = Vec::new();
    for (&(first, before), &(end, after)) in known.iter().zip(&known[1..]) {
        let own = mails[first].start..mails[end - 1].end;
        let part = part_of(&new.application, &own);
        let diffs = diff_between(
            upstream,
            [new.subtree_of(before), new.subtree_of(after)],
            &wanted.names,
            &part,
        )?;
        if diffs.is_empty() {
            continue;
        }
        // A mail that is joined to the one before keeps its words, and starts no new one.
        let joined = Vec::from_iter(mails[first + 1..end].iter().map(|mail| mail.start));
        let text = own.flat_map(|index| {
            [
                if joined.contains(&index) {
                    &b">"[..]
                } else {
                    b""
                },
                lines[index],
            ]
        });
        bytes.extend(rewrite::rewritten(
            patch.patch,
            &Vec::from_iter(text).concat(),
            &part,
            &diffs,
        )?);
    }
    Ok(bytes)
}
