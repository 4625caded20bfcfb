//! A view of rowan's green tree with offsets. Unlike rowan's own cursor it allocates nothing.

use rnix::{NixLanguage, SyntaxKind};
use rowan::{GreenNodeData, Language, NodeOrToken};

use super::ast::Span;

#[derive(Clone, Copy)]
pub struct Node<'g> {
    green: &'g GreenNodeData,
    start: usize,
}

#[derive(Clone, Copy)]
pub struct Token<'g> {
    pub kind: SyntaxKind,
    pub text: &'g str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        Span::new(self.start, self.start + self.text.len())
    }
}

impl<'g> Node<'g> {
    pub fn root(green: &'g GreenNodeData) -> Self {
        Self { green, start: 0 }
    }

    pub fn kind(self) -> SyntaxKind {
        NixLanguage::kind_from_raw(self.green.kind())
    }

    pub fn span(self) -> Span {
        Span::new(self.start, self.start + usize::from(self.green.text_len()))
    }

    pub fn elements(self) -> impl Iterator<Item = NodeOrToken<Node<'g>, Token<'g>>> {
        self.green.children().scan(self.start, |next, child| {
            let start = *next;
            *next += usize::from(child.text_len());
            Some(match child {
                NodeOrToken::Node(green) => NodeOrToken::Node(Node { green, start }),
                NodeOrToken::Token(token) => NodeOrToken::Token(Token {
                    kind: NixLanguage::kind_from_raw(token.kind()),
                    text: token.text(),
                    start,
                }),
            })
        })
    }

    pub fn nodes(self) -> impl Iterator<Item = Node<'g>> {
        self.elements().filter_map(NodeOrToken::into_node)
    }

    /// This node's own tokens, without white space and comments.
    pub fn tokens(self) -> impl Iterator<Item = Token<'g>> {
        self.elements()
            .filter_map(NodeOrToken::into_token)
            .filter(|token| !token.kind.is_trivia())
    }

    pub fn first_text(self) -> &'g str {
        self.tokens().next().map_or("", |token| token.text)
    }
}
