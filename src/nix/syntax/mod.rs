//! Nix text to a syntax tree that keeps the byte range of every expression.
//!
//! rnix parses. `lower` turns its tree into the smaller one that the evaluator reads, and refuses
//! what rnix accepts but Nix does not.

pub mod ast;
mod bindings;
mod errors;
mod green;
mod limits;
mod lower;
pub mod places;
pub mod pruning;
mod strings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use rnix::{SyntaxKind, SyntaxNode};

use crate::text::{Fault, SourceFile};
use crate::threads::{READER_STACK_BYTES, with_stack};
use ast::Expr;
use errors::{Parsed, SyntaxError};

/// The caller needs a stack of `READER_STACK_BYTES`.
pub fn parse(file: &Arc<SourceFile>) -> Result<Expr, Fault> {
    parse_and_then(file, |expr, _| expr)
}

/// The file's syntax error, if it has one. Unlike `parse`, this brings its own stack.
pub fn check(file: &Arc<SourceFile>) -> anyhow::Result<Option<Fault>> {
    with_stack(READER_STACK_BYTES, || parse(file).err())
}

/// Hands `read` rnix's tree, which has every token, as edits need.
fn with_lossless_tree<T: Send>(
    file: &Arc<SourceFile>,
    read: impl FnOnce(&SyntaxNode) -> T + Send,
) -> anyhow::Result<T> {
    let parse = || parse_and_then(file, |_, root| read(root));
    Ok(with_stack(READER_STACK_BYTES, parse)??)
}

fn parse_and_then<T: Send>(
    file: &Arc<SourceFile>,
    read: impl FnOnce(Expr, &SyntaxNode) -> T + Send,
) -> Result<T, Fault> {
    let text = with_line_feeds(&file.text);
    let parse = || -> Parsed<T> {
        let parsed = rnix::Root::parse(&text);
        if let Some(error) = parsed.errors().first() {
            return Err(SyntaxError::from_rnix(error, &text));
        }
        errors::check_white_space(&text)?;
        let root = parsed.syntax();
        let expr = lower::root(green::Node::root(root.green()), &file.text)?;
        Ok(read(expr, &root))
    };
    limits::guard(&text, parse).map_err(|error| error.in_file(file))
}

/// Nix also ends a comment at a carriage return, and rnix does not. All offsets stay the same.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace('\r', "\n").into()
    } else {
        text.into()
    }
}

fn tokens_of(wanted: SyntaxKind, code: &str) -> Vec<&str> {
    let tokens = rnix::tokenize(code).filter(|(kind, _)| *kind == wanted);
    tokens.map(|(_, text)| text).collect()
}

/// Each identifier in the code, outside of comments and the text of strings.
pub fn identifiers(code: &str) -> Vec<&str> {
    tokens_of(SyntaxKind::TOKEN_IDENT, code)
}

pub fn comments(code: &str) -> Vec<&str> {
    let comments = tokens_of(SyntaxKind::TOKEN_COMMENT, code).into_iter();
    comments.map(|text| text.trim_end_matches('\r')).collect()
}
