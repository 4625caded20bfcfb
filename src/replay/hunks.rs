//! Places hunks in a file as GNU patch does: at any offset, and with up to two lines of fuzz.

use super::diff::{Hunk, HunkLine, Mark};

pub struct Patched<'h> {
    pub text: Vec<u8>,
    pub failed: Vec<&'h Hunk>,
    /// The largest of each among the hunks.
    pub offset: isize,
    pub fuzz: usize,
    /// The first hunk fits backwards before it fits forwards, at which GNU patch gives up.
    pub looks_reversed: bool,
}

struct Pattern<'h> {
    lines: Vec<&'h [u8]>,
    /// Counted from 0.
    start: isize,
    before: usize,
    after: usize,
}

impl<'h> Pattern<'h> {
    fn new(hunk: &'h Hunk, backwards: bool) -> Self {
        let is_context = |line: &&HunkLine| line.mark == Mark::Context;
        Self {
            lines: if backwards {
                hunk.new_lines()
            } else {
                hunk.old_lines()
            },
            start: if backwards {
                hunk.new_start
            } else {
                hunk.old_start
            } as isize
                - 1,
            before: hunk.lines.iter().take_while(is_context).count(),
            after: hunk.lines.iter().rev().take_while(is_context).count(),
        }
    }

    /// Where the pattern starts: the nearest place to `shift` lines from its own, and not before `done`.
    fn locate(&self, file: &[&[u8]], shift: isize, done: usize, fuzz: usize) -> Option<usize> {
        let (guess, length, file_length) = (
            self.start + shift,
            self.lines.len() as isize,
            file.len() as isize,
        );
        if self.lines.is_empty() {
            return Some(guess.clamp(0, file_length) as usize);
        }
        // Less context on one side than on the other means that the file begins, or ends, there.
        let context = self.before.max(self.after);
        let (skip_before, skip_after) = (
            (fuzz + self.before).checked_sub(context),
            (fuzz + self.after).checked_sub(context),
        );
        let compared =
            skip_before.unwrap_or(0)..self.lines.len().saturating_sub(skip_after.unwrap_or(0));
        let fits = |at: &isize| {
            *at >= 0
                && compared
                    .clone()
                    .all(|index| file.get(*at as usize + index) == Some(&self.lines[index]))
        };
        let found = if skip_before.is_none() && self.start <= 0 {
            Some(0).filter(|at| {
                done <= self.before && (skip_after.is_some() || length == file_length) && fits(at)
            })
        } else if skip_after.is_none() {
            Some(file_length - length).filter(|at| *at >= done as isize && fits(at))
        } else {
            let later = (guess.max(0)..=file_length).find(fits);
            let earlier = (done as isize..guess.min(file_length + 1)).rev().find(fits);
            [later, earlier]
                .into_iter()
                .flatten()
                .min_by_key(|at| at.abs_diff(guess))
        };
        found.map(|at| at as usize)
    }
}

pub fn apply<'h>(text: &[u8], hunks: &'h [Hunk], max_fuzz: usize) -> Patched<'h> {
    let file: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
    let mut patched = Patched {
        text: Vec::new(),
        failed: Vec::new(),
        offset: 0,
        fuzz: 0,
        looks_reversed: false,
    };
    let (mut done, mut shift) = (0, 0);
    for (number, hunk) in hunks.iter().enumerate() {
        let pattern = Pattern::new(hunk, false);
        let place = (0..=max_fuzz.min(pattern.before.max(pattern.after))).find_map(|fuzz| {
            let found = pattern.locate(&file, shift, done, fuzz);
            patched.looks_reversed |= number == 0
                && found.is_none()
                && Pattern::new(hunk, true).locate(&file, 0, 0, fuzz).is_some();
            Some((found?, fuzz))
        });
        let Some((at, fuzz)) = place.filter(|(at, _)| at + pattern.before >= done) else {
            patched.failed.push(hunk);
            continue;
        };
        shift = at as isize - pattern.start;
        patched.offset = std::cmp::max_by_key(patched.offset, shift, |offset| offset.abs());
        patched.fuzz = patched.fuzz.max(fuzz);
        // Context is copied from the file, since fuzz lets it differ from the hunk's.
        let mut position = at;
        for HunkLine { mark, text: line } in &hunk.lines {
            if *mark != Mark::Context {
                file.iter()
                    .take(position)
                    .skip(done)
                    .for_each(|kept| push_line(&mut patched.text, kept));
                done = position + usize::from(*mark == Mark::Removed);
            }
            match mark {
                Mark::Added => push_line(&mut patched.text, line),
                _ => position += 1,
            }
        }
    }
    file.iter()
        .skip(done)
        .for_each(|kept| push_line(&mut patched.text, kept));
    patched
}

fn push_line(text: &mut Vec<u8>, line: &[u8]) {
    if text.last().is_some_and(|last| *last != b'\n') {
        text.push(b'\n');
    }
    text.extend(line);
}
