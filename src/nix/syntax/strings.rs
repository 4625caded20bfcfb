//! Escapes and indentation in string literals, with the offsets that edits need.

use std::borrow::Cow;

use super::ast::{Expr, Part};

pub struct RawText<'t> {
    pub text: &'t str,
    pub start: usize,
}

pub enum Raw<'t> {
    Text(RawText<'t>),
    Interpolation(Expr),
}

/// `source` is the text at offset `start` that stands for `text`.
fn literal(text: String, source: &str, start: usize) -> Part {
    Part::Literal {
        is_verbatim: text == source,
        text: text.into(),
        start,
    }
}

fn unescaped(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}

pub fn quoted(raw: Vec<Raw<'_>>) -> Vec<Part> {
    raw.into_iter()
        .map(|part| match part {
            Raw::Interpolation(expr) => Part::Interpolation(expr),
            Raw::Text(token) => literal(unescape_quoted(token.text), token.text, token.start),
        })
        .collect()
}

fn unescape_quoted(source: &str) -> String {
    if !source.bytes().any(|byte| matches!(byte, b'\\' | b'\r')) {
        return source.to_owned();
    }
    let mut text = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            '\\' => text.extend(chars.next().map(unescaped)),
            '\r' => {
                chars.next_if_eq(&'\n');
                text.push('\n');
            }
            other => text.push(other),
        }
    }
    text
}

pub fn indented(mut raw: Vec<Raw<'_>>) -> Vec<Part> {
    if let Some(Raw::Text(first)) = raw.first_mut()
        && let Some(rest) = first.text.trim_start_matches(' ').strip_prefix('\n')
    {
        first.start += first.text.len() - rest.len();
        first.text = rest;
    }
    let indent = common_indent(&raw);
    if let Some(Raw::Text(last)) = raw.last_mut()
        && last.text.trim_end_matches(' ').ends_with('\n')
    {
        last.text = last.text.trim_end_matches(' ');
    }
    raw.into_iter()
        .enumerate()
        .map(|(index, part)| match part {
            Raw::Interpolation(expr) => Part::Interpolation(expr),
            Raw::Text(token) => {
                let mut text = String::with_capacity(token.text.len());
                // As in Nix, indentation is also dropped after an escaped line break.
                for (number, line) in unescape_indented(token.text)
                    .split_inclusive('\n')
                    .enumerate()
                {
                    let starts_line = index == 0 || number > 0;
                    text.push_str(
                        &line[if starts_line {
                            leading_spaces(line).min(indent)
                        } else {
                            0
                        }..],
                    );
                }
                literal(text, token.text, token.start)
            }
        })
        .collect()
}

fn leading_spaces(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

/// The least indentation among lines that hold text or an interpolation.
fn common_indent(raw: &[Raw<'_>]) -> usize {
    let mut least = usize::MAX;
    for (index, part) in raw.iter().enumerate() {
        let Raw::Text(token) = part else {
            if index == 0 {
                return 0;
            }
            continue;
        };
        let mut lines = token
            .text
            .split('\n')
            .skip(usize::from(index > 0))
            .peekable();
        while let Some(line) = lines.next() {
            let spaces = leading_spaces(line);
            let before_interpolation = lines.peek().is_none() && index + 1 < raw.len();
            if spaces < line.len() || before_interpolation {
                least = least.min(spaces);
            }
        }
    }
    least
}

fn unescape_indented(source: &str) -> Cow<'_, str> {
    if !source.contains("''") {
        return source.into();
    }
    let mut text = String::with_capacity(source.len());
    let mut rest = source;
    while let Some((before, after)) = rest.split_once("''") {
        text.push_str(before);
        let mut chars = after.chars();
        match chars.next() {
            Some('\'') => text.push_str("''"),
            Some('\\') => text.extend(chars.next().map(unescaped)),
            other => text.extend(other),
        }
        rest = chars.as_str();
    }
    (text + rest).into()
}
