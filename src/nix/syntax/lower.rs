//! rnix's tree to the evaluator's.

use rnix::SyntaxKind::*;
use rowan::NodeOrToken;

use super::ast::{Expr, Key, Kind, Lambda, Name, Operator, Part, Pattern};
use super::errors::{Parsed, SyntaxError};
use super::green::Node;
use super::limits::MAX_DEPTH;
use super::strings::{self, Raw, RawText};

#[derive(Clone, Copy)]
pub struct Lowering<'t> {
    /// As in the file; rnix got it without carriage returns.
    text: &'t str,
    depth: usize,
}

pub fn root(node: Node<'_>, text: &str) -> Parsed<Expr> {
    Lowering { text, depth: 0 }.child(node, 0)
}

pub fn malformed(node: Node<'_>, what: &str) -> SyntaxError {
    SyntaxError::malformed(node.span(), what)
}

pub fn nth(node: Node<'_>, index: usize) -> Parsed<Node<'_>> {
    node.nodes()
        .nth(index)
        .ok_or_else(|| malformed(node, "incomplete expression"))
}

impl Lowering<'_> {
    pub fn below(self, levels: usize, node: Node<'_>) -> Parsed<Self> {
        let depth = self.depth + levels;
        if depth > MAX_DEPTH {
            return Err(SyntaxError::too_deep(node.span()));
        }
        Ok(Self { depth, ..self })
    }

    pub fn child(self, node: Node<'_>, index: usize) -> Parsed<Expr> {
        self.expr(nth(node, index)?)
    }

    fn pair(self, node: Node<'_>) -> Parsed<Box<[Expr; 2]>> {
        Ok(Box::new([self.child(node, 0)?, self.child(node, 1)?]))
    }

    /// rnix takes a function wherever it takes a variable, and Nix does not.
    fn operand(self, node: Node<'_>) -> Parsed<Expr> {
        if node.kind() == NODE_LAMBDA {
            return Err(malformed(node, "a function needs parentheses here"));
        }
        self.expr(node)
    }

    fn operands(self, node: Node<'_>) -> Parsed<Box<[Expr; 2]>> {
        let [left, right] = [nth(node, 0)?, nth(node, 1)?];
        Ok(Box::new([self.operand(left)?, self.operand(right)?]))
    }

    pub fn expr(self, node: Node<'_>) -> Parsed<Expr> {
        Ok(Expr {
            span: node.span(),
            kind: self.below(1, node)?.kind(node)?,
        })
    }

    fn kind(self, node: Node<'_>) -> Parsed<Kind> {
        Ok(match node.kind() {
            // rnix takes any token for the closing parenthesis.
            NODE_PAREN => match node.tokens().last() {
                Some(token) if token.kind != TOKEN_R_PAREN => {
                    return Err(SyntaxError::malformed(token.span(), "expected `)`"));
                }
                _ => self.child(node, 0)?.kind,
            },
            NODE_IDENT => Kind::variable(node.first_text()),
            NODE_LITERAL => literal(node)?,
            NODE_STRING => Kind::Str(self.string(node)?),
            NODE_PATH_ABS | NODE_PATH_REL => Kind::Path(self.string(node)?),
            NODE_PATH_HOME => self.string(node).map(|_| Kind::Ambient)?,
            NODE_PATH_SEARCH => search_path(node)?,
            NODE_CUR_POS => Kind::Ambient,
            NODE_LIST => Kind::List(
                node.nodes()
                    .map(|item| self.operand(item))
                    .collect::<Parsed<_>>()?,
            ),
            NODE_ATTR_SET => Kind::Attrs(self.bindings(node, node.first_text() == "rec")?),
            NODE_LET_IN => self.let_in(node)?,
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
            NODE_APPLY => Kind::Apply(self.operands(node)?),
            NODE_IF_ELSE => Kind::If(Box::new([
                self.child(node, 0)?,
                self.child(node, 1)?,
                self.child(node, 2)?,
            ])),
            NODE_LAMBDA => Kind::Lambda(Box::new(self.lambda(node)?)),
            NODE_SELECT => Kind::Select {
                set: Box::new(self.operand(nth(node, 0)?)?),
                path: self.keys(nth(node, 1)?)?,
                default: node
                    .nodes()
                    .nth(2)
                    .map(|default| self.operand(default).map(Box::new))
                    .transpose()?,
            },
            NODE_HAS_ATTR => Kind::HasAttr(
                Box::new(self.operand(nth(node, 0)?)?),
                self.keys(nth(node, 1)?)?,
            ),
            NODE_UNARY_OP => self.unary(node)?,
            NODE_BIN_OP => self.binary(node)?,
            _ => return Err(malformed(node, "expected an expression")),
        })
    }

    fn let_in(self, node: Node<'_>) -> Parsed<Kind> {
        let bindings = self.bindings(node, true)?;
        if let Some((name, _)) = bindings.dynamic.first() {
            let what = "`let` needs a fixed name";
            return Err(SyntaxError::malformed(name.span, what));
        }
        let body = node.nodes().last();
        let body = body.ok_or_else(|| malformed(node, "`let` has no body"))?;
        Ok(Kind::Let(bindings, Box::new(self.expr(body)?)))
    }

    fn unary(self, node: Node<'_>) -> Parsed<Kind> {
        let operand = self.operand(nth(node, 0)?)?;
        if node.first_text() == "!" {
            return Ok(Kind::Not(Box::new(operand)));
        }
        let zero = Expr {
            span: node.span(),
            kind: Kind::Int(0),
        };
        Ok(Kind::Binary(Operator::Subtract, Box::new([zero, operand])))
    }

    fn binary(self, node: Node<'_>) -> Parsed<Kind> {
        let mut operands = self.operands(node)?;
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

    fn lambda(self, node: Node<'_>) -> Parsed<Lambda> {
        let parameter = nth(node, 0)?;
        let body = self.child(node, 1)?;
        if parameter.kind() == NODE_IDENT_PARAM {
            return Ok(Lambda {
                whole: Some(nth(parameter, 0)?.first_text().into()),
                pattern: None,
                body,
            });
        }
        let mut whole: Option<Name> = None;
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
                return Err(named_twice(nth(entry, 0)?, name));
            }
        }
        if let Some(name) = &whole
            && pattern.formals.contains_key(name)
        {
            return Err(named_twice(parameter, name));
        }
        Ok(Lambda {
            whole,
            pattern: Some(pattern),
            body,
        })
    }

    pub fn keys(self, path: Node<'_>) -> Parsed<Vec<Key>> {
        path.nodes().map(|key| self.key(key)).collect()
    }

    pub fn key(self, node: Node<'_>) -> Parsed<Key> {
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

    fn string(self, node: Node<'_>) -> Parsed<Vec<Part>> {
        // Most strings have one part, and the tree keeps this room.
        let mut raw = Vec::with_capacity(1);
        for element in node.elements() {
            match element {
                NodeOrToken::Node(inner) => raw.push(Raw::Interpolation(self.child(inner, 0)?)),
                NodeOrToken::Token(token) => match token.kind {
                    TOKEN_STRING_START | TOKEN_STRING_END => {}
                    TOKEN_WHITESPACE | TOKEN_COMMENT => {
                        let what = "a path cannot go on after a space";
                        return Err(SyntaxError::malformed(token.span(), what));
                    }
                    _ => raw.push(Raw::Text(RawText {
                        text: &self.text[token.span().range()],
                        start: token.start,
                    })),
                },
            }
        }
        let opening = node.first_text();
        if raw.is_empty() {
            return Ok(vec![Part::Literal {
                text: "".into(),
                start: node.span().range().start + opening.len(),
                is_verbatim: true,
            }]);
        }
        Ok(if opening == "''" {
            strings::indented(raw)
        } else {
            strings::quoted(raw)
        })
    }
}

fn named_twice(node: Node<'_>, argument: &str) -> SyntaxError {
    malformed(node, &format!("argument `{argument}` is named twice"))
}

fn search_path(node: Node<'_>) -> Parsed<Kind> {
    let inside = node.first_text().trim_matches(['<', '>']);
    if inside.split('/').any(str::is_empty) {
        return Err(malformed(node, "the search path has an empty part"));
    }
    Ok(Kind::Ambient)
}

fn literal(node: Node<'_>) -> Parsed<Kind> {
    let text = node.first_text();
    let kind = match node.tokens().next().map(|token| token.kind) {
        Some(TOKEN_INTEGER) => text.parse().ok().map(Kind::Int),
        Some(TOKEN_FLOAT) => text.parse().ok().map(Kind::Float),
        _ => Some(Kind::Str(vec![Part::Literal {
            text: text.into(),
            start: 0,
            is_verbatim: false,
        }])),
    };
    kind.ok_or_else(|| malformed(node, "the number is out of range"))
}
