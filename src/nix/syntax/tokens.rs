//! Nix text to tokens, in time that is linear in its length.

use super::ast::{Operator, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symbol {
    Name,
    Integer,
    Float,
    Uri,
    SearchPath,
    /// Opens a string or a path, whose `Text` and `Interpolation`s follow up to a `QuoteEnd`.
    QuoteStart(Quoting),
    Text,
    Interpolation,
    QuoteEnd,
    Operator(Operator),
    PipeLeft,
    PipeRight,
    Ellipsis,
    Punctuation(u8),
    Assert,
    Else,
    If,
    In,
    Inherit,
    Let,
    Or,
    Rec,
    Then,
    With,
    Comment,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Double,
    Indented,
    /// Its start and its end take no text, but for the `~` of a path in the home folder.
    Path,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub symbol: Symbol,
    pub span: Span,
}

/// A stretch of the characters that a path may have between its slashes.
#[derive(Default)]
struct Run {
    end: usize,
    /// If the stretch ends as the scheme of a URI does, where that can start at the earliest.
    scheme_start: Option<usize>,
}

pub struct Tokens<'t> {
    bytes: &'t [u8],
    at: usize,
    quoting: Option<Quoting>,
    /// What to go back to after each open brace.
    outside_braces: Vec<Option<Quoting>>,
    /// Only its end tells whether `1+1+…` is a path. Each of its tokens asks, so the answer is kept.
    run: Run,
}

/// Letters, digits and `others`, as a table: a branch for each byte is often mispredicted.
const fn alphanumeric_and(mut others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    while let [other, rest @ ..] = others {
        table[*other as usize] = true;
        others = rest;
    }
    table
}

fn is_in_path_segment(byte: u8) -> bool {
    static TABLE: [bool; 256] = alphanumeric_and(b"._-+");
    TABLE[usize::from(byte)]
}

fn is_in_path(byte: u8) -> bool {
    is_in_path_segment(byte) || byte == b'/'
}

fn is_in_name(byte: u8) -> bool {
    static TABLE: [bool; 256] = alphanumeric_and(b"_-'");
    TABLE[usize::from(byte)]
}

fn is_in_uri(byte: u8) -> bool {
    is_in_path(byte) || b"%?:@&=$,!~*'".contains(&byte)
}

fn keyword_or_name(word: &[u8]) -> Symbol {
    match word {
        b"assert" => Symbol::Assert,
        b"else" => Symbol::Else,
        b"if" => Symbol::If,
        b"in" => Symbol::In,
        b"inherit" => Symbol::Inherit,
        b"let" => Symbol::Let,
        b"or" => Symbol::Or,
        b"rec" => Symbol::Rec,
        b"then" => Symbol::Then,
        b"with" => Symbol::With,
        _ => Symbol::Name,
    }
}

/// With its length.
fn operator_or_punctuation(text: &[u8]) -> (Symbol, usize) {
    let (operator, length) = match text {
        [b'+', b'+', ..] => (Operator::Concat, 2),
        [b'/', b'/', ..] => (Operator::Update, 2),
        [b'&', b'&', ..] => (Operator::And, 2),
        [b'|', b'|', ..] => (Operator::Or, 2),
        [b'-', b'>', ..] => (Operator::Implies, 2),
        [b'=', b'=', ..] => (Operator::Equal, 2),
        [b'!', b'=', ..] => (Operator::NotEqual, 2),
        [b'<', b'=', ..] => (Operator::LessOrEqual, 2),
        [b'>', b'=', ..] => (Operator::GreaterOrEqual, 2),
        [b'<', b'|', ..] => return (Symbol::PipeLeft, 2),
        [b'|', b'>', ..] => return (Symbol::PipeRight, 2),
        [b'.', b'.', b'.', ..] => return (Symbol::Ellipsis, 3),
        [b'+', ..] => (Operator::Add, 1),
        [b'-', ..] => (Operator::Subtract, 1),
        [b'*', ..] => (Operator::Multiply, 1),
        [b'/', ..] => (Operator::Divide, 1),
        [b'<', ..] => (Operator::Less, 1),
        [b'>', ..] => (Operator::Greater, 1),
        [byte @ ..=127, ..] => return (Symbol::Punctuation(*byte), 1),
        _ => {
            let outside_ascii = text.iter().take_while(|byte| !byte.is_ascii());
            return (Symbol::Invalid, outside_ascii.count());
        }
    };
    (Symbol::Operator(operator), length)
}

impl<'t> Tokens<'t> {
    pub fn of(text: &'t str) -> Self {
        Self {
            bytes: text.as_bytes(),
            at: 0,
            quoting: None,
            outside_braces: Vec::new(),
            run: Run::default(),
        }
    }

    fn from(&self, offset: usize) -> &'t [u8] {
        self.bytes.get(offset..).unwrap_or_default()
    }

    fn end_of(&self, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let rest = self.from(start);
        start + (rest.iter().position(|byte| !belongs(*byte))).unwrap_or(rest.len())
    }

    fn take(&mut self, symbol: Symbol, length: usize) -> Symbol {
        self.take_until(symbol, self.at + length)
    }

    fn take_until(&mut self, symbol: Symbol, end: usize) -> Symbol {
        self.at = end.min(self.bytes.len());
        symbol
    }

    fn open_quote(&mut self, quoting: Quoting, length: usize) -> Symbol {
        self.quoting = Some(quoting);
        self.take(Symbol::QuoteStart(quoting), length)
    }

    fn open_brace(&mut self, symbol: Symbol, length: usize) -> Symbol {
        self.outside_braces.push(self.quoting.take());
        self.take(symbol, length)
    }

    fn in_code(&mut self) -> Symbol {
        match self.from(self.at) {
            [] => Symbol::End,
            [b'#', ..] => {
                let end = self.end_of(self.at, |byte| !matches!(byte, b'\r' | b'\n'));
                self.take_until(Symbol::Comment, end)
            }
            [b'/', b'*', rest @ ..] => match rest.windows(2).position(|pair| pair == b"*/") {
                Some(length) => self.take(Symbol::Comment, length + 4),
                None => self.take(Symbol::Invalid, rest.len() + 2),
            },
            [b'"', ..] => self.open_quote(Quoting::Double, 1),
            [b'\'', b'\'', ..] => self.open_quote(Quoting::Indented, 2),
            [b'$', b'{', ..] => self.open_brace(Symbol::Interpolation, 2),
            [b'{', ..] => self.open_brace(Symbol::Punctuation(b'{'), 1),
            [b'}', ..] => {
                self.quoting = self.outside_braces.pop().flatten();
                self.take(Symbol::Punctuation(b'}'), 1)
            }
            [b'~', ..] if self.has_path_slash_at(self.at + 1) => self.open_quote(Quoting::Path, 1),
            [b'<', ..] if self.is_at_search_path() => {
                self.take_until(Symbol::SearchPath, self.end_of(self.at + 1, is_in_path) + 1)
            }
            [first, ..] if is_in_path(*first) => self.word(*first),
            _ => self.sign(),
        }
    }

    fn sign(&mut self) -> Symbol {
        let (symbol, length) = operator_or_punctuation(self.from(self.at));
        self.take(symbol, length)
    }

    fn has_path_slash_at(&self, offset: usize) -> bool {
        match self.from(offset) {
            [b'/', b'$', b'{', ..] => true,
            [b'/', next, ..] => is_in_path_segment(*next),
            _ => false,
        }
    }

    fn is_at_search_path(&self) -> bool {
        let end = self.end_of(self.at + 1, is_in_path);
        let mut segments = self.bytes[self.at + 1..end].split(|byte| *byte == b'/');
        self.from(end).starts_with(b">") && segments.all(|segment| !segment.is_empty())
    }

    fn run_from_here(&self) -> Run {
        let end = self.end_of(self.at, is_in_path_segment);
        let after_last_underscore = || {
            let underscore = self.bytes[self.at..end].iter().rposition(|&it| it == b'_');
            self.at + underscore.map_or(0, |index| index + 1)
        };
        let ends_in_uri = matches!(self.from(end), [b':', next, ..] if is_in_uri(*next));
        Run {
            end,
            scheme_start: ends_in_uri.then(after_last_underscore),
        }
    }

    /// What starts as a path could. The longest reading wins.
    fn word(&mut self, first: u8) -> Symbol {
        if self.at >= self.run.end {
            self.run = self.run_from_here();
        }
        let is_in_scheme = self.run.scheme_start.is_some_and(|start| self.at >= start);
        if self.has_path_slash_at(self.run.end) {
            self.open_quote(Quoting::Path, 0)
        } else if is_in_scheme && first.is_ascii_alphabetic() {
            self.take_until(Symbol::Uri, self.end_of(self.run.end, is_in_uri))
        } else if first.is_ascii_alphabetic() || first == b'_' {
            let end = self.end_of(self.at, is_in_name);
            self.take_until(keyword_or_name(&self.bytes[self.at..end]), end)
        } else {
            self.number().unwrap_or_else(|| self.sign())
        }
    }

    fn number(&mut self) -> Option<Symbol> {
        let digits_from = |start| self.end_of(start, |byte| byte.is_ascii_digit());
        let point = digits_from(self.at);
        let fraction_end = match (&self.bytes[self.at..point], self.from(point)) {
            ([b'1'..=b'9', ..], [b'.', ..]) | ([] | [b'0'], [b'.', b'0'..=b'9', ..]) => {
                digits_from(point + 1)
            }
            ([], _) => return None,
            _ => return Some(self.take_until(Symbol::Integer, point)),
        };
        let end = match self.from(fraction_end) {
            [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                digits_from(fraction_end + 2)
            }
            _ => fraction_end,
        };
        Some(self.take_until(Symbol::Float, end))
    }

    fn in_quote(&mut self, quoting: Quoting) -> Symbol {
        let end = self.end_of_text(quoting);
        if end > self.at {
            return self.take_until(Symbol::Text, end);
        }
        if self.from(end).starts_with(b"${") {
            return self.open_brace(Symbol::Interpolation, 2);
        }
        self.quoting = None;
        match quoting {
            Quoting::Path => Symbol::QuoteEnd,
            _ if end == self.bytes.len() => Symbol::End,
            Quoting::Double => self.take(Symbol::QuoteEnd, 1),
            Quoting::Indented => self.take(Symbol::QuoteEnd, 2),
        }
    }

    fn end_of_text(&self, quoting: Quoting) -> usize {
        if quoting == Quoting::Path {
            return self.end_of(self.at, is_in_path);
        }
        let mut end = self.at;
        loop {
            end = self.end_of(end, |byte| !matches!(byte, b'$' | b'"' | b'\\' | b'\''));
            end += match (quoting, self.from(end)) {
                (_, [] | [b'$', b'{', ..]) | (Quoting::Double, [b'"', ..]) => return end,
                (_, [b'$', b'$', ..]) | (Quoting::Double, [b'\\', _, ..]) => 2,
                (Quoting::Indented, [b'\'', b'\'', b'\'' | b'$', ..]) => 3,
                (Quoting::Indented, [b'\'', b'\'', b'\\', _, ..]) => 4,
                (Quoting::Indented, [b'\'', b'\'', ..]) => return end,
                _ => 1,
            };
        }
    }

    /// At the end of the text, `End` comes again and again.
    pub fn next_token(&mut self) -> Token {
        if self.quoting.is_none() {
            self.at = self.end_of(self.at, |byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        }
        let start = self.at;
        let symbol = match self.quoting {
            Some(quoting) => self.in_quote(quoting),
            None => self.in_code(),
        };
        Token {
            symbol,
            span: Span::new(start, self.at),
        }
    }
}

/// The text of each `wanted` token.
fn texts_of(wanted: Symbol, code: &str) -> Vec<&str> {
    let mut tokens = Tokens::of(code);
    std::iter::repeat_with(|| tokens.next_token())
        .take_while(|token| token.symbol != Symbol::End)
        .filter(|token| token.symbol == wanted)
        .map(|token| &code[token.span.range()])
        .collect()
}

/// Each name that the code has, outside of comments and the text of strings.
pub fn identifiers(code: &str) -> Vec<&str> {
    texts_of(Symbol::Name, code)
}

pub fn comments(code: &str) -> Vec<&str> {
    texts_of(Symbol::Comment, code)
}
