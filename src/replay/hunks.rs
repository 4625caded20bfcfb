//! Places hunks in a file as GNU patch does: at any offset, and with up to two lines of fuzz.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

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

struct Lines<'t> {
    all: Vec<&'t [u8]>,
    /// Made once a hunk is not at its own place, so that many such hunks take no more than one pass.
    places: OnceCell<FxHashMap<&'t [u8], Vec<usize>>>,
}

impl Lines<'_> {
    fn places_of(&self, line: &[u8]) -> &[usize] {
        let places = self.places.get_or_init(|| {
            let mut places: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
            for (index, line) in self.all.iter().enumerate() {
                places.entry(line).or_default().push(index);
            }
            places
        });
        places.get(line).map_or(&[], Vec::as_slice)
    }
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
    fn locate(&self, lines: &Lines<'_>, shift: isize, done: usize, fuzz: usize) -> Option<usize> {
        let file = &lines.all;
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
        } else if compared.is_empty() {
            Some(guess.clamp(0, file_length)).filter(|at| *at >= guess || *at >= done as isize)
        } else if fits(&guess) {
            Some(guess)
        } else {
            let rarest = compared
                .clone()
                .min_by_key(|index| lines.places_of(self.lines[*index]).len())?;
            let (places, start) = (lines.places_of(self.lines[rarest]), |place: &usize| {
                *place as isize - rarest as isize
            });
            let (above, below) =
                places.split_at(places.partition_point(|place| start(place) < guess));
            let later = below.iter().map(start).find(fits);
            let earlier = above
                .iter()
                .rev()
                .map(start)
                .take_while(|at| *at >= done as isize)
                .find(fits);
            [later, earlier]
                .into_iter()
                .flatten()
                .min_by_key(|at| at.abs_diff(guess))
        };
        found.map(|at| at as usize)
    }
}

pub fn apply<'h>(text: &[u8], hunks: &'h [Hunk], max_fuzz: usize) -> Patched<'h> {
    let lines = Lines {
        all: text.split_inclusive(|byte| *byte == b'\n').collect(),
        places: OnceCell::new(),
    };
    let file = &lines.all;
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
            let found = pattern.locate(&lines, shift, done, fuzz);
            patched.looks_reversed |= number == 0
                && found.is_none()
                && Pattern::new(hunk, true)
                    .locate(&lines, 0, 0, fuzz)
                    .is_some();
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
