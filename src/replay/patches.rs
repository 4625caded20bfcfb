//! Tries one patch on a source tree.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use super::diff::{self, FileDiff, Mark, stripped};
use super::fetchpatch::filtered;
use super::files::{FileEntry, Files};
use super::hunks;
use super::result::{Judgement, Status};
use crate::disk::git_blob_name;
use crate::model::build::RemotePatch;
use crate::text::normalized;

const SHORTEST_BLOB_NAME: usize = 7;

#[derive(Clone)]
pub struct Flags {
    pub strip: usize,
    pub fuzz: usize,
    directory: PathBuf,
}

impl Flags {
    /// From `patchFlags`, or a command's options. The error is a flag that changes what `patch` does in another way.
    pub fn parse(flags: &[String]) -> Result<Self, String> {
        let mut parsed = Self {
            strip: 1,
            fuzz: 2,
            directory: PathBuf::new(),
        };
        let mut words = flags.iter().flat_map(|flag| flag.split_whitespace());
        while let Some(word) = words.next() {
            let refusal = || word.to_owned();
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
            } else if let Some(directory) = value("-d", "--directory") {
                parsed.directory = directory.into();
            } else if ![
                "--no-backup-if-mismatch",
                "--verbose",
                "-N",
                "--forward",
                "-u",
                "-s",
                "--silent",
                "--batch",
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

/// A patch, with how and where a build applies it.
#[derive(Clone)]
pub struct Application {
    pub diffs: Vec<FileDiff>,
    pub flags: Flags,
    /// Below the top of the source.
    pub directory: PathBuf,
}

impl Application {
    /// The error is all that there is to say of a patch without diffs.
    pub fn new(
        bytes: &[u8],
        fetched: Option<&RemotePatch>,
        flags: &Flags,
        cwd: &Path,
    ) -> Result<Self, Judgement> {
        let parsed =
            diff::parse(bytes).map_err(|problem| Judgement::new(Status::Fails, problem))?;
        if parsed.is_empty() {
            let is_other_format = bytes
                .windows(16)
                .any(|window| window == b"***************\n")
                || std::str::from_utf8(bytes).is_err();
            return Err(match (bytes.is_empty(), is_other_format) {
                (true, _) => Judgement::new(Status::Applies, "it is empty"),
                (_, true) => Judgement::new(Status::Unchecked, "it is no unified diff"),
                _ => Judgement::new(Status::Fails, "it holds no diff"),
            });
        }
        let diffs = match fetched {
            Some(options) => filtered(parsed, options)
                .map_err(|problem| Judgement::new(Status::Fails, problem))?,
            None => parsed,
        };
        Ok(Self {
            diffs,
            flags: flags.clone(),
            directory: normalized(&cwd.join(&flags.directory)),
        })
    }

    /// Every name that it has for a file, below `folder`.
    pub fn names(&self) -> BTreeSet<PathBuf> {
        let sides = self.diffs.iter().flat_map(|diff| [&diff.old, &diff.new]);
        sides
            .filter_map(|side| usable_name(side, &self.flags))
            .map(|name| normalized(Path::new(&name)))
            .collect()
    }

    /// `files` with the patch, if all of it applies with at most this fuzz.
    pub fn onto<'t>(&self, files: &Files<'t>, fuzz: usize) -> Option<Files<'t>> {
        let (mut patched, flags) = (
            files.clone(),
            Flags {
                fuzz,
                ..self.flags.clone()
            },
        );
        attempt(&mut patched, &self.directory, &self.diffs, &flags, true)
            .problems
            .is_empty()
            .then_some(patched)
    }

    /// Whether one of its `index` lines names a file's bytes in `files`, which are not those in `others`.
    pub fn is_made_against(
        &self,
        files: &Files<'_>,
        others: &Files<'_>,
        other_directory: &Path,
    ) -> bool {
        self.diffs.iter().any(|diff| {
            let has_it = |files: &Files<'_>, directory: &Path| {
                let bytes = usable_name(&diff.old, &self.flags)
                    .and_then(|name| files.read(&directory.join(name)));
                let blob = diff
                    .old_blob
                    .as_ref()
                    .filter(|blob| blob.len() >= SHORTEST_BLOB_NAME);
                blob.zip(bytes)
                    .is_some_and(|(blob, bytes)| git_blob_name(&bytes).starts_with(blob))
            };
            has_it(files, &self.directory) && !has_it(others, other_directory)
        })
    }

    /// Whether no hunk has a second place with all of its lines.
    pub fn fits_one_place(&self, files: &Files<'_>) -> bool {
        self.diffs.iter().all(|diff| {
            let text = usable_name(&diff.old, &self.flags)
                .and_then(|name| files.read(&self.directory.join(name)));
            let lines = Vec::from_iter(
                text.iter()
                    .flat_map(|text| text.split_inclusive(|byte| *byte == b'\n')),
            );
            diff.hunks
                .iter()
                .map(|hunk| hunk.old_lines())
                .all(|wanted| {
                    let places = lines
                        .windows(wanted.len().max(1))
                        .filter(|place| place.starts_with(&wanted));
                    places.take(2).count() < 2
                })
        })
    }

    /// `files` gets the parts of the patch that apply, unless it is already upstream.
    /// `later` gives the rest of its series, which upstream may have taken too.
    pub fn try_on(&self, files: &mut Files<'_>, later: impl FnOnce() -> Vec<Self>) -> Judgement {
        let before = files.clone();
        let forward = attempt(files, &self.directory, &self.diffs, &self.flags, true);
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
        let with_it = match self.undone(&before) {
            Some(_) => Some(before.clone()),
            None => Some(without_series(&before, &later()))
                .filter(|earlier| self.undone(earlier).is_some()),
        };
        if let Some(with_it) = with_it {
            let Some(line) = self.surviving_line(&with_it) else {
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

    fn surviving_line(&self, files: &Files<'_>) -> Option<String> {
        self.diffs
            .iter()
            .find_map(|diff| surviving_line(files, &self.directory, diff, &self.flags))
    }

    /// Without fuzz, with which any `endif()` and a blank line would do as proof.
    fn undone<'t>(&self, files: &Files<'t>) -> Option<Files<'t>> {
        let backwards: Vec<FileDiff> = self.diffs.iter().rev().map(FileDiff::reversed).collect();
        // Without context, putting back removed lines fits any file, and proves nothing.
        let fits_anywhere = |file: &FileDiff| {
            file.old.is_some() && file.hunks.iter().any(|hunk| hunk.old_lines().is_empty())
        };
        let (mut undone, exact) = (
            files.clone(),
            Flags {
                fuzz: 0,
                ..self.flags.clone()
            },
        );
        let fits = !backwards.iter().any(fits_anywhere)
            && attempt(&mut undone, &self.directory, &backwards, &exact, false)
                .problems
                .is_empty();
        fits.then_some(undone)
    }
}

/// `files` without those of `series` that it already has.
fn without_series<'t>(files: &Files<'t>, series: &[Application]) -> Files<'t> {
    series.iter().rev().fold(files.clone(), |files, patch| {
        patch
            .undone(&files)
            .filter(|_| patch.surviving_line(&files).is_none())
            .unwrap_or(files)
    })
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

/// GNU patch refuses a name that leads out of its directory.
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
        .filter_map(|name| Some((name, files.entry(&cwd.join(name))?.bytes)));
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
        Some(_) if files.is_link(&cwd.join(shown)) && !diff.is_of_link => {
            return Err(format!("{shown} is a link, which GNU patch refuses"));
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
    let mode = diff
        .new_mode
        .or(files.entry(&cwd.join(shown)).map(|entry| entry.mode));
    if diff.is_rename {
        files.remove(&cwd.join(shown));
    }
    if diff.new.is_some() || !is_whole {
        files.put(&cwd.join(target), FileEntry::new(patched.text, mode));
    } else {
        files.remove(&cwd.join(target));
    }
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
