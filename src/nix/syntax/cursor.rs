//! The parser's place among the tokens, and its bounds on nesting: building, evaluating and dropping a tree all recurse.

use super::Problem;
use super::ast::{Expr, Kind, Span};
use super::tokens::{Symbol, Token, Tokens};

const MAX_DEPTH: usize = 2000;
/// That of rnix, which reads the files that are edited.
const MAX_OPEN_EXPRESSIONS: usize = 512;
/// `{ name ,` tells a function from a set.
const LOOKAHEAD: usize = 3;

pub const TOO_DEEP: &str = "expressions are nested or chained deeper than the limit";

pub type Parsed<T> = Result<T, Problem>;

pub struct Parser<'t> {
    text: &'t str,
    tokens: Tokens<'t>,
    ahead: [Token; LOOKAHEAD],
    taken_end: usize,
    open_expressions: usize,
    depth: usize,
    /// The greatest depth within the chain that is being read.
    deepest: usize,
}

fn next_but_comments(tokens: &mut Tokens<'_>) -> Token {
    loop {
        let token = tokens.next_token();
        if token.symbol != Symbol::Comment {
            return token;
        }
    }
}

pub fn malformed(span: Span, what: &str) -> Problem {
    Problem(span, format!("syntax error: {what}"))
}

impl<'t> Parser<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut tokens = Tokens::of(text);
        Self {
            text,
            ahead: std::array::from_fn(|_| next_but_comments(&mut tokens)),
            tokens,
            taken_end: 0,
            open_expressions: 0,
            depth: 0,
            deepest: 0,
        }
    }

    pub fn next(&self) -> Symbol {
        self.ahead[0].symbol
    }

    pub fn upcoming(&self) -> [Symbol; LOOKAHEAD] {
        self.ahead.map(|token| token.symbol)
    }

    pub fn next_span(&self) -> Span {
        self.ahead[0].span
    }

    pub fn start(&self) -> usize {
        self.next_span().range().start
    }

    /// Goes past the next token, and gives its text.
    pub fn take(&mut self) -> &'t str {
        let [taken, second, third] = self.ahead;
        self.ahead = [second, third, next_but_comments(&mut self.tokens)];
        self.taken_end = taken.span.range().end;
        &self.text[taken.span.range()]
    }

    pub fn skip(&mut self, symbol: Symbol) -> bool {
        let is_there = self.next() == symbol;
        if is_there {
            self.take();
        }
        is_there
    }

    pub fn expect(&mut self, symbol: Symbol) -> Parsed<&'t str> {
        if self.next() == symbol {
            return Ok(self.take());
        }
        Err(self.expected(&match symbol {
            Symbol::Punctuation(sign) => format!("`{}`", char::from(sign)),
            Symbol::Name => "a name".to_owned(),
            Symbol::QuoteEnd => "the end of the string".to_owned(),
            Symbol::End => "the end of the file".to_owned(),
            keyword => format!("`{keyword:?}`").to_lowercase(),
        }))
    }

    pub fn expected(&self, what: &str) -> Problem {
        if self.next() != Symbol::End {
            return malformed(self.next_span(), &format!("expected {what}"));
        }
        let end = self.text.trim_end().len();
        malformed(
            Span::new(end.saturating_sub(1), end),
            &format!("the file ends early; expected {what}"),
        )
    }

    /// From `start` to the end of the last token that was taken.
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.taken_end)
    }

    pub fn expr_from(&self, start: usize, kind: Kind) -> Expr {
        Expr {
            span: self.span_from(start),
            kind,
        }
    }

    fn within(&self, count: usize, limit: usize) -> Parsed<usize> {
        if count > limit {
            return Err(Problem(self.next_span(), TOO_DEEP.to_owned()));
        }
        Ok(count)
    }

    pub fn below<T>(
        &mut self,
        levels: usize,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.depth = self.within(self.depth + levels, MAX_DEPTH)?;
        self.deepest = self.deepest.max(self.depth);
        let result = read(self);
        self.depth -= levels;
        result
    }

    pub fn open_expression(&mut self, read: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        self.open_expressions = self.within(self.open_expressions + 1, MAX_OPEN_EXPRESSIONS)?;
        let result = self.below(1, read);
        self.open_expressions -= 1;
        result
    }

    /// Reads something like `a + b + c`, calling `add_link` for each `+`.
    pub fn chain(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let outside = std::mem::replace(&mut self.deepest, self.depth);
        let result = read(self);
        self.deepest = self.deepest.max(outside);
        result
    }

    /// All of the chain so far goes one level down.
    pub fn add_link(&mut self) -> Parsed<()> {
        self.deepest = self.within(self.deepest + 1, MAX_DEPTH)?;
        Ok(())
    }
}
