//! rnix's tree to ours.

use rnix::SyntaxKind::*;
use rowan::NodeOrToken;

use super::ast::{Expr, Key, Kind, Lambda, Operator, Part, Pattern};
use super::green::Node;
use super::{Problem, nesting, strings};

pub type Lowered<T> = Result<T, Problem>;

/// How deep in the tree the lowering is.
#[derive(Clone, Copy)]
pub struct Depth(usize);

pub fn root(node: Node<'_>) -> Lowered<Expr> {
    Depth(0).child(node, 0)
}

pub fn malformed(node: Node<'_>, what: &str) -> Problem {
    Problem(node.span(), format!("syntax error: {what}"))
}

pub fn nth(node: Node<'_>, index: usize) -> Lowered<Node<'_>> {
    node.nodes()
        .nth(index)
        .ok_or_else(|| malformed(node, "incomplete expression"))
}

impl Depth {
    pub fn below(self, levels: usize, node: Node<'_>) -> Lowered<Self> {
        let depth = self.0 + levels;
        if depth > nesting::MAX_DEPTH {
            Err(nesting::too_deep(node.span()))
        } else {
            Ok(Self(depth))
        }
    }

    pub fn child(self, node: Node<'_>, index: usize) -> Lowered<Expr> {
        self.expr(nth(node, index)?)
    }

    fn pair(self, node: Node<'_>) -> Lowered<Box<[Expr; 2]>> {
        Ok(Box::new([self.child(node, 0)?, self.child(node, 1)?]))
    }

    pub fn expr(self, node: Node<'_>) -> Lowered<Expr> {
        Ok(Expr {
            span: node.span(),
            kind: self.below(1, node)?.kind(node)?,
        })
    }

    fn kind(self, node: Node<'_>) -> Lowered<Kind> {
        Ok(match node.kind() {
            // rnix takes any token for the closing parenthesis.
            NODE_PAREN => match node.tokens().last() {
                Some(token) if token.kind == TOKEN_R_PAREN => self.child(node, 0)?.kind,
                _ => return Err(malformed(node, "expected `)`")),
            },
            NODE_IDENT => Kind::Var(node.first_text().into()),
            NODE_LITERAL => literal(node)?,
            NODE_STRING => Kind::Str(self.string(node)?),
            NODE_PATH_ABS | NODE_PATH_REL => Kind::Path(self.string(node)?),
            NODE_PATH_HOME | NODE_PATH_SEARCH | NODE_CUR_POS => Kind::Ambient,
            NODE_LIST => Kind::List(
                node.nodes()
                    .map(|item| self.expr(item))
                    .collect::<Lowered<_>>()?,
            ),
            NODE_ATTR_SET => Kind::Attrs(self.bindings(node, node.first_text() == "rec")?),
            NODE_LET_IN => {
                let body = node
                    .nodes()
                    .last()
                    .ok_or_else(|| malformed(node, "`let` has no body"))?;
                Kind::Let(self.bindings(node, true)?, Box::new(self.expr(body)?))
            }
            NODE_LEGACY_LET => Kind::Select {
                set: Box::new(Expr {
                    span: node.span(),
                    kind: Kind::Attrs(self.bindings(node, true)?),
                }),
                path: vec![Key::Static("body".into())],
                default: None,
            },
            NODE_WITH => Kind::With(self.pair(node)?),
            NODE_ASSERT => Kind::Assert(self.pair(node)?),
            NODE_APPLY => Kind::Apply(self.pair(node)?),
            NODE_IF_ELSE => Kind::If(Box::new([
                self.child(node, 0)?,
                self.child(node, 1)?,
                self.child(node, 2)?,
            ])),
            NODE_LAMBDA => Kind::Lambda(Box::new(self.lambda(node)?)),
            NODE_SELECT => Kind::Select {
                set: Box::new(self.child(node, 0)?),
                path: self.keys(nth(node, 1)?)?,
                default: node
                    .nodes()
                    .nth(2)
                    .map(|default| self.expr(default).map(Box::new))
                    .transpose()?,
            },
            NODE_HAS_ATTR => {
                Kind::HasAttr(Box::new(self.child(node, 0)?), self.keys(nth(node, 1)?)?)
            }
            NODE_UNARY_OP if node.first_text() == "!" => Kind::Not(Box::new(self.child(node, 0)?)),
            NODE_UNARY_OP => {
                let zero = Expr {
                    span: node.span(),
                    kind: Kind::Int(0),
                };
                Kind::Binary(Operator::Subtract, Box::new([zero, self.child(node, 0)?]))
            }
            NODE_BIN_OP => self.binary(node)?,
            _ => return Err(malformed(node, "expected an expression")),
        })
    }

    fn binary(self, node: Node<'_>) -> Lowered<Kind> {
        let mut operands = self.pair(node)?;
        let operator = match node.first_text() {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "++" => Operator::Concat,
            "//" => Operator::Update,
            "&&" => Operator::And,
            "||" => Operator::Or,
            "->" => Operator::Implies,
            "==" => Operator::Equal,
            "!=" => Operator::NotEqual,
            "<" => Operator::Less,
            "<=" => Operator::LessOrEqual,
            ">" => Operator::Greater,
            ">=" => Operator::GreaterOrEqual,
            "<|" => return Ok(Kind::Apply(operands)),
            "|>" => {
                operands.reverse();
                return Ok(Kind::Apply(operands));
            }
            _ => return Err(malformed(node, "unknown operator")),
        };
        Ok(Kind::Binary(operator, operands))
    }

    fn lambda(self, node: Node<'_>) -> Lowered<Lambda> {
        let parameter = nth(node, 0)?;
        let body = self.child(node, 1)?;
        if parameter.kind() == NODE_IDENT_PARAM {
            return Ok(Lambda {
                whole: Some(nth(parameter, 0)?.first_text().into()),
                pattern: None,
                body,
            });
        }
        let mut whole = None;
        let ellipsis = parameter.tokens().any(|token| token.kind == TOKEN_ELLIPSIS);
        let mut pattern = Pattern {
            ellipsis,
            ..Pattern::default()
        };
        for entry in parameter.nodes() {
            let name = nth(entry, 0)?.first_text();
            if entry.kind() == NODE_PAT_BIND {
                whole = Some(name.into());
                continue;
            }
            let default = entry
                .nodes()
                .nth(1)
                .map(|default| self.expr(default))
                .transpose()?;
            if pattern.formals.insert(name.into(), default).is_some() {
                return Err(malformed(
                    entry,
                    &format!("argument `{name}` is named twice"),
                ));
            }
        }
        Ok(Lambda {
            whole,
            pattern: Some(pattern),
            body,
        })
    }

    pub fn keys(self, path: Node<'_>) -> Lowered<Vec<Key>> {
        path.nodes().map(|key| self.key(key)).collect()
    }

    pub fn key(self, node: Node<'_>) -> Lowered<Key> {
        let expr = match node.kind() {
            NODE_IDENT => return Ok(Key::Static(node.first_text().into())),
            NODE_DYNAMIC => self.child(node, 0)?,
            _ => self.expr(node)?,
        };
        if let Kind::Str(parts) = &expr.kind
            && let [Part::Literal { text, .. }] = parts.as_slice()
        {
            return Ok(Key::Static(text.clone()));
        }
        Ok(Key::Dynamic(expr))
    }

    fn string(self, node: Node<'_>) -> Lowered<Vec<Part>> {
        let mut raw = Vec::new();
        for element in node.elements() {
            match element {
                NodeOrToken::Node(inner) => {
                    raw.push(strings::Raw::Interpolation(self.child(inner, 0)?))
                }
                NodeOrToken::Token(token) => match token.kind {
                    TOKEN_STRING_START | TOKEN_STRING_END | TOKEN_WHITESPACE | TOKEN_COMMENT => {}
                    _ => raw.push(strings::Raw::Text(token)),
                },
            }
        }
        let opening = node.first_text();
        if raw.is_empty() {
            let verbatim_at = Some(node.span().range().start + opening.len());
            return Ok(vec![Part::Literal {
                text: "".into(),
                verbatim_at,
            }]);
        }
        Ok(if opening == "''" {
            strings::indented(raw)
        } else {
            strings::quoted(raw)
        })
    }
}

fn literal(node: Node<'_>) -> Lowered<Kind> {
    let text = node.first_text();
    let kind = match node.tokens().next().map(|token| token.kind) {
        Some(TOKEN_INTEGER) => text.parse().ok().map(Kind::Int),
        Some(TOKEN_FLOAT) => text.parse().ok().map(Kind::Float),
        _ => Some(Kind::Str(vec![Part::Literal {
            text: text.into(),
            verbatim_at: None,
        }])),
    };
    kind.ok_or_else(|| malformed(node, "the number is out of range"))
}
