//! Refuses text on which rnix would take quadratic time or overflow the stack, before rnix sees it.

use rnix::SyntaxKind::{self, *};

use super::ast::Span;
use super::errors::{Parsed, SyntaxError};
use crate::threads::{READER_STACK_BYTES, with_stack};

/// Of the tree that the evaluator gets. Building, evaluating and dropping it all recurse.
pub const MAX_DEPTH: usize = 2000;
/// A level takes about two tokens, as in `+ 1`. `lower` applies the exact limit.
const MAX_TOKENS_DEEP: usize = 2 * MAX_DEPTH;
/// rnix is quick on any text of this length, and its tree fits the stack.
const ALWAYS_SAFE_BYTES: usize = 16_000;
/// More than rnix takes for a level of lists, `-` or `++`, in which it has no limit of its own.
const STACK_BYTES_PER_TOKEN: usize = 256;

/// Runs `parse` on `text` if that is safe.
pub fn guard<T: Send>(text: &str, parse: impl FnOnce() -> Parsed<T> + Send) -> Parsed<T> {
    if text.len() <= ALWAYS_SAFE_BYTES {
        return parse();
    }
    // After an error rnix skips tokens, closing brackets too, so it can nest deeper than the scan
    // finds. A stack costs only what is used of it.
    let stack = READER_STACK_BYTES + scan(text)? * STACK_BYTES_PER_TOKEN;
    with_stack(stack, parse).map_err(|error| {
        let message = format!("cannot reserve the memory to parse this file: {error}");
        SyntaxError::past_limit(Span::new(0, 0), &message)
    })?
}

/// Checks depth and chains, and gives the number of tokens.
fn scan(text: &str) -> Parsed<usize> {
    let (mut nesting, mut count) = (Nesting::default(), 0);
    let (mut end, mut unbroken_until) = (0, 0);
    for (kind, token) in rnix::tokenize(text) {
        let start = end;
        end += token.len();
        if kind.is_trivia() || kind == TOKEN_STRING_CONTENT {
            continue;
        }
        count += 1;
        // Only its end tells whether `1+1+…` is a path, and rnix looks there anew for each token.
        if end > unbroken_until && token.bytes().next_back().is_some_and(can_be_in_path) {
            let rest = text[end..].bytes().take_while(|byte| can_be_in_path(*byte));
            unbroken_until = end + rest.count();
        }
        if nesting.depth_after(kind) > MAX_TOKENS_DEEP || unbroken_until > end + MAX_TOKENS_DEEP {
            return Err(SyntaxError::too_deep(Span::new(start, end)));
        }
    }
    Ok(count)
}

fn can_be_in_path(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-+/<".contains(&byte)
}

#[derive(Default)]
struct Nesting {
    outer: Vec<Bracket>,
    innermost: Bracket,
}

/// What has been seen within one pair of brackets.
#[derive(Default)]
struct Bracket {
    /// The items of a list and the parts of a string do not form a chain.
    is_sequence: bool,
    /// The tokens of the unfinished expression, and the depth of its deepest bracket.
    chain: usize,
    below_chain: usize,
    /// The depth of the deepest expression so far.
    deepest: usize,
}

impl Nesting {
    fn depth_after(&mut self, token: SyntaxKind) -> usize {
        let current = &mut self.innermost;
        match token {
            TOKEN_L_BRACE | TOKEN_L_BRACK | TOKEN_L_PAREN | TOKEN_INTERPOL_START
            | TOKEN_STRING_START => {
                let opened = Bracket {
                    is_sequence: matches!(token, TOKEN_L_BRACK | TOKEN_STRING_START),
                    ..Bracket::default()
                };
                self.outer.push(std::mem::replace(current, opened));
            }
            TOKEN_R_BRACE | TOKEN_R_BRACK | TOKEN_R_PAREN | TOKEN_INTERPOL_END
            | TOKEN_STRING_END => {
                let closed = std::mem::replace(current, self.outer.pop().unwrap_or_default());
                current.below_chain = current.below_chain.max(closed.deepest + 1);
                current.chain += usize::from(!current.is_sequence);
            }
            TOKEN_SEMICOLON | TOKEN_COMMA => (current.chain, current.below_chain) = (0, 0),
            _ => current.chain += usize::from(!current.is_sequence),
        }
        let current = &mut self.innermost;
        current.deepest = current.deepest.max(current.chain + current.below_chain);
        self.outer.len() + current.deepest
    }
}
