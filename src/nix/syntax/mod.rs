//! Nix text to a syntax tree that keeps the byte range of every expression.

pub mod ast;
mod bindings;
mod green;
mod lower;
mod nesting;
pub mod places;
pub mod pruning;
mod strings;

use std::sync::Arc;

use rnix::{ParseError, SyntaxKind};

use crate::text::{Fault, SourceFile};
use crate::threads::{READER_STACK_BYTES, with_stack};
use ast::{Expr, Span};

/// A syntax error, before it is tied to a file.
struct Problem(Span, String);

pub fn parse(file: &Arc<SourceFile>) -> Result<Expr, Fault> {
    parse_text(&file.text).map_err(|Problem(span, message)| Fault {
        is_past_limit: message == nesting::TOO_DEEP,
        ..Fault::new(file.at(span.range()), message)
    })
}

/// The file's syntax error, if it has one. Unlike `parse`, this brings its own stack.
pub fn check(file: &Arc<SourceFile>) -> anyhow::Result<Option<Fault>> {
    with_stack(READER_STACK_BYTES, || parse(file).err())
}

fn parse_text(text: &str) -> Result<Expr, Problem> {
    nesting::check(text)?;
    let parsed = rnix::Root::parse(text);
    if let Some(error) = parsed.errors().first() {
        return Err(describe(error, text));
    }
    let root = parsed.syntax();
    lower::root(green::Node::root(root.green()))
}

fn describe(error: &ParseError, text: &str) -> Problem {
    let end = text.trim_end().len();
    let at_end = Span::new(end.saturating_sub(1), end);
    let span_of = |range: &rnix::TextRange| Span::new(range.start().into(), range.end().into());
    let (span, message) = match error {
        ParseError::UnexpectedWanted(_, range, wanted) => (span_of(range), expected(wanted)),
        ParseError::Unexpected(range)
        | ParseError::UnexpectedExtra(range)
        | ParseError::UnexpectedDoubleBind(range) => (span_of(range), "unexpected text".to_owned()),
        ParseError::DuplicatedArgs(range, name) => {
            (span_of(range), format!("argument `{name}` is named twice"))
        }
        ParseError::UnexpectedEOFWanted(wanted) => {
            (at_end, format!("the file ends early; {}", expected(wanted)))
        }
        ParseError::RecursionLimitExceeded => return nesting::too_deep(Span::new(0, 0)),
        _ => (at_end, "the file ends early".to_owned()),
    };
    Problem(span, format!("syntax error: {message}"))
}

fn expected(wanted: &[SyntaxKind]) -> String {
    let name = match wanted.first() {
        Some(SyntaxKind::TOKEN_SEMICOLON) => "`;`",
        Some(SyntaxKind::TOKEN_ASSIGN) => "`=`",
        Some(SyntaxKind::TOKEN_COLON) => "`:`",
        Some(SyntaxKind::TOKEN_THEN) => "`then`",
        Some(SyntaxKind::TOKEN_ELSE) => "`else`",
        Some(SyntaxKind::TOKEN_L_BRACE) => "`{`",
        Some(SyntaxKind::TOKEN_R_PAREN) => "`)`",
        Some(SyntaxKind::TOKEN_R_BRACE | SyntaxKind::TOKEN_INTERPOL_END) => "`}`",
        Some(SyntaxKind::TOKEN_STRING_END) => "the end of the string",
        Some(SyntaxKind::TOKEN_IDENT) => "a name",
        _ => "an expression",
    };
    format!("expected {name}")
}
