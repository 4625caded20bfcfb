//! Strings that know where they are written.

use std::ops::Range;
use std::path::Path;

use crate::text::Location;

/// A string, with the literals that its parts came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traced {
    pub text: String,
    /// Each literal with the offset in `text` at which it starts.
    pub literals: Vec<(usize, Location)>,
}

impl Traced {
    pub fn untraced(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            literals: Vec::new(),
        }
    }

    /// Where the bytes `range` are written, if one literal holds them all.
    pub fn locate(&self, range: Range<usize>) -> Option<Location> {
        self.literals.iter().find_map(|(offset, Location { file, range: written })| {
            let inside = *offset <= range.start && range.end <= offset + written.len();
            inside.then(|| file.at(written.start + range.start - offset..written.start + range.end - offset))
        })
    }

    /// Only with the literals of that directory's files.
    pub fn written_in(&self, directory: &Path) -> Self {
        let mut part = self.clone();
        part.literals
            .retain(|(_, place)| place.file.path.starts_with(directory));
        part
    }

    /// From the first to the last of the bytes that are written in one file, interpolations between them included.
    pub fn span(&self) -> Option<Location> {
        let first = self.first_place()?;
        // An interpolated value may be written inside its braces, or after the string.
        let end = self.places().fold(first.range.end, |end, next| {
            let between = next
                .file
                .text
                .get(end..next.range.start)
                .filter(|_| next.file.path == first.file.path);
            if between.is_some_and(|text| {
                text.matches("${").count() <= text.matches('}').count() && !text.contains("'';")
            }) {
                next.range.end
            } else {
                end
            }
        });
        Some(first.file.at(first.range.start..end))
    }

    pub fn first_place(&self) -> Option<&Location> {
        self.literals.first().map(|(_, place)| place)
    }

    pub fn places(&self) -> impl Iterator<Item = &Location> {
        self.literals.iter().map(|(_, place)| place)
    }

    pub fn locate_all(&self) -> Option<Location> {
        self.locate(0..self.text.len())
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let literals = self.literals.iter().filter_map(|(offset, literal)| {
            let shared = range.start.max(*offset)..range.end.min(offset + literal.range.len());
            if shared.is_empty() {
                None
            } else {
                Some((shared.start - range.start, self.locate(shared)?))
            }
        });
        Self {
            literals: literals.collect(),
            text: self.text[range].to_owned(),
        }
    }

    pub fn without_prefix(&self, prefix: &str) -> Option<Self> {
        self.text
            .starts_with(prefix)
            .then(|| self.slice(prefix.len()..self.text.len()))
    }
}
