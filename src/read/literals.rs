//! Ties the pieces of a string to the places where they are written.

use crate::model::Traced;
use crate::nix::eval::LiteralStart;

/// Only a literal without escapes and indentation gets its place, since only that can be edited.
pub fn push_verbatim(traced: &mut Traced, text: &str, origin: Option<LiteralStart<'_>>) {
    if let Some(origin) = origin.filter(|origin| origin.is_verbatim) {
        let place = origin.file.at(origin.start()..origin.start() + text.len());
        traced.literals.push((traced.text.len(), place));
    }
    traced.text.push_str(text);
}

/// Each stretch between two escapes or indentations gets its place.
pub fn push_stretches(traced: &mut Traced, text: &str, origin: Option<LiteralStart<'_>>) {
    if let Some(origin) = origin {
        let (source, mut at, mut offset) = (origin.file.text.as_bytes(), origin.start(), 0);
        while let (Some(written), Some(meant)) = (source.get(at), text.as_bytes().get(offset)) {
            let pairs = source[at..].iter().zip(&text.as_bytes()[offset..]);
            let same = pairs
                .take_while(|(written, meant)| written == meant)
                .count();
            if same > 0 {
                traced
                    .literals
                    .push((traced.text.len() + offset, origin.file.at(at..at + same)));
            }
            (at, offset) = match (written, meant) {
                _ if same > 0 => (at + same, offset + same),
                (b' ' | b'\'' | b'\\' | b'\r', _) => (at + 1, offset),
                (b'n', b'\n') | (b'r', b'\r') | (b't', b'\t') => (at + 1, offset + 1),
                _ => break,
            };
        }
    }
    traced.text.push_str(text);
}
