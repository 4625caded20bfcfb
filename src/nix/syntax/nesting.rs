//! Bounds the depth of a syntax tree before it is built: building and dropping one both recurse.

use rnix::SyntaxKind::*;

use super::Problem;
use super::ast::Span;

pub const MAX_DEPTH: usize = 2000;
/// A tree is no deeper than its text is long, and the parser's stack holds this much.
const ALWAYS_SAFE_BYTES: usize = 12_000;

pub const TOO_DEEP: &str = "expressions are nested or chained deeper than the limit";

pub fn too_deep(span: Span) -> Problem {
    Problem(span, TOO_DEEP.to_owned())
}

/// Counts open brackets, plus the tokens of the unfinished expression within each.
pub fn check(text: &str) -> Result<(), Problem> {
    if text.len() <= ALWAYS_SAFE_BYTES {
        return Ok(());
    }
    let mut open: Vec<(rnix::SyntaxKind, usize)> = Vec::new();
    let (mut depth, mut offset) = (0, 0);
    for (kind, token) in rnix::tokenize(text) {
        match (kind, open.last().copied()) {
            (TOKEN_WHITESPACE | TOKEN_COMMENT | TOKEN_STRING_CONTENT, _) => {}
            (
                TOKEN_L_BRACE | TOKEN_L_BRACK | TOKEN_L_PAREN | TOKEN_INTERPOL_START
                | TOKEN_STRING_START,
                inside,
            ) => {
                // Bracketed arguments chain like any others; list items and string parts do not.
                depth += usize::from(!matches!(
                    inside,
                    Some((TOKEN_L_BRACK | TOKEN_STRING_START, _))
                ));
                open.push((kind, depth));
                depth += 1;
            }
            (
                TOKEN_R_BRACE | TOKEN_R_BRACK | TOKEN_R_PAREN | TOKEN_INTERPOL_END
                | TOKEN_STRING_END,
                _,
            ) => {
                depth = open.pop().map_or(depth, |(_, outside)| outside);
            }
            (TOKEN_SEMICOLON | TOKEN_COMMA, inside) => {
                depth = inside.map_or(0, |(_, outside)| outside + 1)
            }
            (_, Some((TOKEN_L_BRACK, _))) => depth += usize::from(kind == TOKEN_OR),
            _ => depth += 1,
        }
        if depth > 2 * MAX_DEPTH {
            return Err(too_deep(Span::new(offset, offset + token.len())));
        }
        offset += token.len();
    }
    Ok(())
}
