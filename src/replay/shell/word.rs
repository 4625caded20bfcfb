//! One word of a shell command: its quotes, its expansions and its braces.

use super::cursor::Cursor;
use crate::model::build::HOLE;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Without its quotes. What only the shell knows is a `HOLE`.
    pub text: String,
    /// Whether it has an unquoted `*`, `?` or `[`.
    pub is_pattern: bool,
    /// The variable that it starts with.
    pub variable: Option<String>,
    /// In its script.
    pub span: std::ops::Range<usize>,
}

/// An unquoted `{`, `,` or `}`.
struct BraceMark {
    letter: char,
    offset: usize,
}

pub fn ends_word(letter: char) -> bool {
    " \t\r\n;&|()<>".contains(letter)
}

/// Several words, if it has `{a,b}`. None for a line continuation.
pub fn read(rest: &mut Cursor<'_>) -> Vec<Word> {
    let mut word = Word::default();
    let mut was_quoted = false;
    let mut marks = Vec::new();
    while let Some(letter) = rest.next_if(|next| !ends_word(next)) {
        was_quoted |= matches!(letter, '\'' | '"');
        match letter {
            '\\' => word.text.extend(rest.next_before('\n')),
            '\'' => word
                .text
                .extend(std::iter::from_fn(|| rest.next_before('\''))),
            '"' => word.add_double_quoted(rest),
            '$' if rest.takes('\'') => word.add_escaped_string(rest),
            '$' | '`' => word.add_expansion(letter, rest),
            '{' | ',' | '}' => {
                marks.push(BraceMark {
                    letter,
                    offset: word.text.len(),
                });
                word.text.push(letter);
            }
            _ => {
                word.is_pattern |= matches!(letter, '*' | '?' | '[');
                word.text.push(letter);
            }
        }
    }
    if word.text.is_empty() && !was_quoted {
        Vec::new()
    } else {
        word.expand_braces(&marks)
    }
}

impl Word {
    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(HOLE)).then_some(&self.text)
    }

    /// Only a single `{a,b,…}` is expanded. More than that makes the word unknown.
    fn expand_braces(mut self, marks: &[BraceMark]) -> Vec<Self> {
        let [open, between @ .., close] = marks else {
            return vec![self];
        };
        if open.letter != '{' || between.is_empty() {
            return vec![self];
        }
        if close.letter != '}' || between.iter().any(|mark| mark.letter != ',') {
            self.text.push(HOLE);
            return vec![self];
        }
        let (before, after) = (&self.text[..open.offset], &self.text[close.offset + 1..]);
        let choices = marks
            .windows(2)
            .map(|pair| &self.text[pair[0].offset + 1..pair[1].offset]);
        choices
            .map(|choice| Self {
                text: format!("{before}{choice}{after}"),
                ..self.clone()
            })
            .collect()
    }

    fn add_double_quoted(&mut self, rest: &mut Cursor<'_>) {
        while let Some(letter) = rest.next_before('"') {
            match letter {
                '\\' if rest.takes('\n') => {}
                '\\' => self.text.push(
                    rest.next_if(|escaped| "$`\"\\".contains(escaped))
                        .unwrap_or('\\'),
                ),
                '$' | '`' => self.add_expansion(letter, rest),
                _ => self.text.push(letter),
            }
        }
    }

    /// `$'…'`
    fn add_escaped_string(&mut self, rest: &mut Cursor<'_>) {
        while let Some(letter) = rest.next_before('\'') {
            self.text.push(match rest.next_if(|_| letter == '\\') {
                None => letter,
                Some('n') => '\n',
                Some('t') => '\t',
                Some(plain @ ('\\' | '\'' | '"')) => plain,
                Some(_) => HOLE,
            });
        }
    }

    fn add_expansion(&mut self, first: char, rest: &mut Cursor<'_>) {
        let name = if first == '`' {
            enclosed(rest, None, '`')
        } else if rest.takes('(') {
            enclosed(rest, Some('('), ')')
        } else if rest.takes('{') {
            enclosed(rest, Some('{'), '}')
        } else if let Some(special) = rest.next_if(|next| "@*#?$!-".contains(next)) {
            special.to_string()
        } else {
            rest.take_while(|next| next.is_ascii_alphanumeric() || next == '_')
                .to_owned()
        };
        let stand_in = if name.is_empty() { '$' } else { HOLE };
        if self.text.is_empty() {
            self.variable = Some(name);
        }
        self.text.push(stand_in);
    }
}

/// The text up to the `close` that matches. Each further `open` needs one more.
fn enclosed(rest: &mut Cursor<'_>, open: Option<char>, close: char) -> String {
    let mut text = String::new();
    let mut depth = 1;
    let mut quote = None;
    while let Some(letter) = rest.next() {
        match letter {
            '\\' if quote != Some('\'') => drop(rest.next()),
            _ if quote == Some(letter) => quote = None,
            _ if quote.is_some() => {}
            '\'' | '"' => quote = Some(letter),
            _ if Some(letter) == open => depth += 1,
            _ if letter == close && depth == 1 => break,
            _ if letter == close => depth -= 1,
            _ => {}
        }
        text.push(letter);
    }
    text
}
