//! Nix text to a syntax tree that keeps the byte range of every expression.
//!
//! Evaluation reads a whole scope, so its parser makes only that tree. Edits need every token, and take rnix's.

pub mod ast;
mod bindings;
mod cursor;
mod grammar;
pub mod places;
pub mod pruning;
mod strings;
mod tokens;

use std::sync::Arc;

pub use tokens::{comments, identifiers};

use crate::text::{Fault, SourceFile};
use crate::threads::{READER_STACK_BYTES, with_stack};
use ast::{Expr, Span};
use cursor::Parser;

/// A syntax error, before it is tied to a file.
struct Problem(Span, String);

pub fn parse(file: &Arc<SourceFile>) -> Result<Expr, Fault> {
    let parsed = Parser::of(&file.text).whole_file();
    parsed.map_err(|Problem(span, message)| Fault {
        is_past_limit: message == cursor::TOO_DEEP,
        ..Fault::new(file.at(span.range()), message)
    })
}

/// The file's syntax error, if it has one. Unlike `parse`, this brings its own stack.
pub fn check(file: &Arc<SourceFile>) -> anyhow::Result<Option<Fault>> {
    with_stack(READER_STACK_BYTES, || parse(file).err())
}

/// rnix has no bound on chains, so `parse` goes first.
fn lossless_tree(file: &Arc<SourceFile>) -> anyhow::Result<rnix::SyntaxNode> {
    parse(file)?;
    let parsed = rnix::Root::parse(&file.text);
    if let Some(error) = parsed.errors().first() {
        anyhow::bail!(
            "cannot follow the syntax of {}: {error}",
            file.path.display()
        );
    }
    Ok(parsed.syntax())
}
