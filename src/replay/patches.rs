//! Tries one patch on a source tree.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::diff::{self, FileDiff, Mark, stripped};
use super::fetchpatch::filtered;
use super::files::Files;
use super::hunks;
use super::result::{Judgement, Status};
use crate::model::build::RemotePatch;

#[derive(Clone)]
pub struct Flags {
    strip: usize,
    fuzz: usize,
    folder: PathBuf,
}

impl Flags {
    /// From `patchFlags`. The error is a flag that changes what `patch` does in another way.
    pub fn parse(flags: &[String]) -> Result<Self, String> {
        let mut parsed = Self {
            strip: 1,
            fuzz: 2,
            folder: PathBuf::new(),
        };
        let mut words = flags.iter().flat_map(|flag| flag.split_whitespace());
        while let Some(word) = words.next() {
            let refusal = || format!("`patchFlags` has {word}");
            let mut value = |short: &str, long: &str| {
                let rest = word
                    .strip_prefix(long)
                    .or_else(|| word.strip_prefix(short))?;
                if rest.is_empty() {
                    words.next()
                } else {
                    Some(rest.trim_start_matches('='))
                }
            };
            if let Some(number) = value("-p", "--strip") {
                parsed.strip = number.parse().map_err(|_| refusal())?;
            } else if let Some(number) = value("-F", "--fuzz") {
                parsed.fuzz = number.parse().map_err(|_| refusal())?;
            } else if let Some(folder) = value("-d", "--directory") {
                parsed.folder = folder.into();
            } else if ![
                "--no-backup-if-mismatch",
                "--verbose",
                "-N",
                "--forward",
                "-u",
            ]
            .contains(&word)
            {
                return Err(refusal());
            }
        }
        Ok(parsed)
    }
}

#[derive(Default)]
struct Attempt {
    problems: Vec<String>,
    hunk: Option<String>,
    offset: isize,
    fuzz: usize,
}

/// `files` gets the parts of the patch that apply, unless it is already upstream.
pub fn try_patch(
    files: &mut Files<'_>,
    cwd: &Path,
    bytes: &[u8],
    fetched: Option<&RemotePatch>,
    flags: &Flags,
) -> Judgement {
    let parsed = match diff::parse(bytes) {
        Ok(parsed) => parsed,
        Err(problem) => return Judgement::new(Status::Fails, problem),
    };
    if parsed.is_empty() {
        let is_other_format = bytes
            .windows(16)
            .any(|window| window == b"***************\n")
            || std::str::from_utf8(bytes).is_err();
        return match (bytes.is_empty(), is_other_format) {
            (true, _) => Judgement::new(Status::Applies, "it is empty"),
            (_, true) => Judgement::new(Status::Unchecked, "it is no unified diff"),
            _ => Judgement::new(Status::Fails, "it holds no diff"),
        };
    }
    let diffs = match fetched.map(|options| filtered(parsed.clone(), options)) {
        Some(kept) if kept.is_empty() => {
            return Judgement::new(Status::Fails, "fetchpatch's filters leave nothing of it");
        }
        kept => kept.unwrap_or(parsed),
    };
    let (cwd, before) = (cwd.join(&flags.folder), files.clone());
    let forward = attempt(files, &cwd, &diffs, flags, true);
    if forward.problems.is_empty() {
        return match (forward.offset, forward.fuzz) {
            (0, 0) => Judgement::new(Status::Applies, ""),
            (offset, 0) => Judgement::new(Status::Offset, format!("offset {offset}")),
            (offset, fuzz) => {
                Judgement::new(Status::Offset, format!("offset {offset}, fuzz {fuzz}"))
            }
        };
    }
    let mut problems = forward.problems.join("; ");
    if reverse_fits(&before, &cwd, &diffs, flags) {
        let Some(line) = diffs
            .iter()
            .find_map(|diff| surviving_line(&before, &cwd, diff, flags))
        else {
            *files = before;
            return Judgement::new(Status::Upstream, "the source already has this change");
        };
        problems += &format!(
            "; the source may have this change, but still has `{line}`, which the patch removes"
        );
    }
    Judgement {
        excerpt: forward.hunk,
        ..Judgement::new(Status::Fails, problems)
    }
}

/// Without fuzz, with which any `endif()` and a blank line would do as proof.
fn reverse_fits(files: &Files<'_>, cwd: &Path, diffs: &[FileDiff], flags: &Flags) -> bool {
    let backwards: Vec<FileDiff> = diffs.iter().rev().map(FileDiff::reversed).collect();
    // Without context, putting back removed lines fits any file, and proves nothing.
    let fits_anywhere = |file: &FileDiff| {
        file.old.is_some() && file.hunks.iter().any(|hunk| hunk.old_lines().is_empty())
    };
    let exact = Flags {
        fuzz: 0,
        ..flags.clone()
    };
    !backwards.iter().any(fits_anywhere)
        && attempt(&mut files.clone(), cwd, &backwards, &exact, false)
            .problems
            .is_empty()
}

/// The first line of a passage that `diff` removes, and that its file still has somewhere.
fn surviving_line(files: &Files<'_>, cwd: &Path, diff: &FileDiff, flags: &Flags) -> Option<String> {
    let mut names = [&diff.new, &diff.old]
        .into_iter()
        .flatten()
        .filter_map(|name| stripped(name, flags.strip));
    let text = names.find_map(|name| files.read(&cwd.join(name)))?;
    // How often the file has each line, beyond the copies that the patch keeps or adds.
    let mut spare: HashMap<&[u8], isize> = HashMap::new();
    for line in text.split(|byte| *byte == b'\n') {
        *spare.entry(line.trim_ascii()).or_default() += 1;
    }
    for line in diff.hunks.iter().flat_map(|hunk| hunk.new_lines()) {
        *spare.entry(line.trim_ascii()).or_default() -= 1;
    }
    let passages = diff
        .hunks
        .iter()
        .flat_map(|hunk| hunk.lines.split(|line| line.mark != Mark::Removed));
    for passage in passages {
        // Any file has blank lines and closing brackets.
        let lines = passage.iter().map(|line| line.text.trim_ascii());
        let worded: Vec<&[u8]> = lines
            .filter(|line| line.iter().any(u8::is_ascii_alphanumeric))
            .collect();
        if !worded.is_empty()
            && worded
                .iter()
                .all(|line| spare.get(line).is_some_and(|copies| *copies > 0))
        {
            return Some(String::from_utf8_lossy(worded[0]).into_owned());
        }
    }
    None
}

fn attempt(
    files: &mut Files<'_>,
    cwd: &Path,
    diffs: &[FileDiff],
    flags: &Flags,
    detect_reversed: bool,
) -> Attempt {
    let mut attempt = Attempt::default();
    for diff in diffs {
        if let Err(problem) = attempt_file(files, cwd, diff, flags, detect_reversed, &mut attempt) {
            attempt.problems.push(problem);
        }
    }
    attempt
}

/// GNU patch refuses a name that leads out of its folder.
fn usable_name(side: &Option<String>, flags: &Flags) -> Option<String> {
    let name = stripped(side.as_ref()?, flags.strip)?;
    let mut parts = Path::new(name).components();
    parts
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        .then(|| name.to_owned())
}

fn attempt_file(
    files: &mut Files<'_>,
    cwd: &Path,
    diff: &FileDiff,
    flags: &Flags,
    detect_reversed: bool,
    attempt: &mut Attempt,
) -> Result<(), String> {
    let (old, new) = (usable_name(&diff.old, flags), usable_name(&diff.new, flags));
    let existing = [&old, &new]
        .into_iter()
        .flatten()
        .filter_map(|name| Some((name, files.read(&cwd.join(name))?)));
    let existing = existing.min_by_key(|(name, _)| {
        if diff.is_rename || diff.is_copy {
            (0, 0)
        } else {
            (name.matches('/').count(), name.len())
        }
    });
    let shown = existing
        .as_ref()
        .map(|(name, _)| *name)
        .or(new.as_ref())
        .or(old.as_ref())
        .ok_or_else(|| format!("a file's name cannot be used with -p{}", flags.strip))?;
    let starts_empty = diff.old.is_none()
        || diff
            .hunks
            .first()
            .is_some_and(|hunk| hunk.old_start == 1 && hunk.old_lines().is_empty());
    match &existing {
        _ if diff.is_binary => {
            return Err(format!(
                "{shown} has a binary diff, which GNU patch cannot apply"
            ));
        }
        None if !starts_empty => return Err(format!("{shown} does not exist")),
        Some((_, text)) if diff.old.is_none() && !text.is_empty() => {
            return Err(format!("{shown} already exists"));
        }
        _ => {}
    }
    let patched = hunks::apply(
        existing.as_ref().map_or(&[][..], |(_, text)| text),
        &diff.hunks,
        flags.fuzz,
    );
    attempt.offset = std::cmp::max_by_key(attempt.offset, patched.offset, |offset| offset.abs());
    attempt.fuzz = attempt.fuzz.max(patched.fuzz);
    let is_reversed = detect_reversed && patched.looks_reversed;
    if let Some(hunk) = patched
        .failed
        .first()
        .copied()
        .or(diff.hunks.first().filter(|_| is_reversed))
    {
        attempt
            .hunk
            .get_or_insert_with(|| format!("--- {shown}\n{hunk}"));
    }
    if is_reversed {
        return Err(format!("{shown} already has the first hunk's change"));
    }
    let is_whole = diff.new.is_some() || patched.text.is_empty();
    let target = new
        .as_ref()
        .filter(|_| diff.is_rename || diff.is_copy)
        .unwrap_or(shown);
    if diff.is_rename {
        files.write(&cwd.join(shown), None);
    }
    files.write(
        &cwd.join(target),
        (diff.new.is_some() || !is_whole).then_some(patched.text),
    );
    match patched.failed.len() {
        0 if is_whole => Ok(()),
        0 => Err(format!(
            "{shown} has more than the lines that the patch deletes"
        )),
        failed => Err(format!(
            "{failed} of {} in {shown} failed",
            crate::text::count(diff.hunks.len(), "hunk")
        )),
    }
}
