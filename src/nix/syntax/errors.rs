//! Syntax errors, and rnix's in plain words.

use std::sync::Arc;

use rnix::SyntaxKind::{self, *};
use rnix::{ParseError, TextRange};

use super::ast::Span;
use crate::text::{Fault, SourceFile};

pub type Parsed<T> = Result<T, SyntaxError>;

/// Not yet tied to a file.
pub struct SyntaxError {
    span: Span,
    message: String,
    /// Nix may well accept such a file.
    is_past_limit: bool,
}

impl SyntaxError {
    pub fn new(span: Span, message: String) -> Self {
        Self {
            span,
            message,
            is_past_limit: false,
        }
    }

    pub fn malformed(span: Span, what: &str) -> Self {
        Self::new(span, format!("syntax error: {what}"))
    }

    pub fn past_limit(span: Span, message: &str) -> Self {
        Self {
            is_past_limit: true,
            ..Self::new(span, message.to_owned())
        }
    }

    pub fn too_deep(span: Span) -> Self {
        let message = "expressions are nested or chained deeper than the limit";
        Self::past_limit(span, message)
    }

    pub fn from_rnix(error: &ParseError, text: &str) -> Self {
        let end = text.trim_end().len();
        let last_character = text[..end].char_indices().next_back();
        let at_end = Span::new(last_character.map_or(0, |(start, _)| start), end);
        // rnix's range also covers all that it skipped to recover.
        let first_token = |range: &TextRange| {
            let token = rnix::tokenize(&text[*range]).next();
            let start = usize::from(range.start());
            Span::new(start, start + token.map_or(0, |(_, text)| text.len()))
        };
        let (span, what) = match error {
            ParseError::UnexpectedWanted(_, range, wanted) => {
                (first_token(range), format!("expected {}", describe(wanted)))
            }
            ParseError::UnexpectedExtra(range) => {
                (first_token(range), "expected the end of the file".into())
            }
            ParseError::Unexpected(range) | ParseError::UnexpectedDoubleBind(range) => {
                (first_token(range), "unexpected text".into())
            }
            ParseError::UnexpectedEOFWanted(wanted) => (
                at_end,
                format!("the file ends early; expected {}", describe(wanted)),
            ),
            ParseError::RecursionLimitExceeded => return Self::too_deep(Span::new(0, 0)),
            _ => (at_end, "the file ends early".into()),
        };
        Self::malformed(span, &what)
    }

    pub fn in_file(self, file: &Arc<SourceFile>) -> Fault {
        Fault {
            is_past_limit: self.is_past_limit,
            ..Fault::new(file.at(self.span.range()), self.message)
        }
    }
}

fn describe(wanted: &[SyntaxKind]) -> &'static str {
    match wanted.first() {
        Some(TOKEN_SEMICOLON) => "`;`",
        Some(TOKEN_ASSIGN) => "`=`",
        Some(TOKEN_COLON) => "`:`",
        Some(TOKEN_THEN) => "`then`",
        Some(TOKEN_ELSE) => "`else`",
        Some(TOKEN_L_BRACE) => "`{`",
        Some(TOKEN_R_PAREN) => "`)`",
        Some(TOKEN_R_BRACE | TOKEN_INTERPOL_END) => "`}`",
        Some(TOKEN_STRING_END) => "the end of the string",
        Some(TOKEN_IDENT) => "a name",
        _ => "an expression",
    }
}

/// rnix takes all of Unicode's white space between tokens, and Nix only four characters.
pub fn check_white_space(text: &str) -> Parsed<()> {
    let is_foreign = |c: char| c.is_whitespace() && !matches!(c, ' ' | '\t' | '\r' | '\n');
    if !text.contains(is_foreign) {
        return Ok(());
    }
    let mut offset = 0;
    for (kind, token) in rnix::tokenize(text) {
        if kind == TOKEN_WHITESPACE
            && let Some((index, space)) = token.char_indices().find(|(_, c)| is_foreign(*c))
        {
            let span = Span::new(offset + index, offset + index + space.len_utf8());
            let what = format!("U+{:04X} is not white space in Nix", u32::from(space));
            return Err(SyntaxError::malformed(span, &what));
        }
        offset += token.len();
    }
    Ok(())
}
