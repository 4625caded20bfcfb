//! Nix's expressions, from the loosest to the tightest.

use super::Problem;
use super::ast::{Expr, Key, Kind, Lambda, Name, Operator, Part, Pattern, Span};
use super::cursor::{Parsed, Parser, malformed};
use super::strings::{self, Raw, RawText};
use super::tokens::Quoting;
use super::tokens::Symbol::{self, Punctuation};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Pipe,
    Implies,
    Or,
    And,
    Equality,
    Order,
    Update,
    Not,
    Sum,
    Product,
    Concat,
    HasAttr,
    Negation,
}

#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    Left,
    Right,
    Forbidden,
}

fn infix(symbol: Symbol) -> Option<(Precedence, Grouping)> {
    use Operator::*;
    Some(match symbol {
        Symbol::PipeRight => (Precedence::Pipe, Grouping::Left),
        Symbol::PipeLeft => (Precedence::Pipe, Grouping::Right),
        Symbol::Operator(Implies) => (Precedence::Implies, Grouping::Right),
        Symbol::Operator(Or) => (Precedence::Or, Grouping::Left),
        Symbol::Operator(And) => (Precedence::And, Grouping::Left),
        Symbol::Operator(Equal | NotEqual) => (Precedence::Equality, Grouping::Forbidden),
        Symbol::Operator(Less | LessOrEqual | Greater | GreaterOrEqual) => {
            (Precedence::Order, Grouping::Forbidden)
        }
        Symbol::Operator(Update) => (Precedence::Update, Grouping::Right),
        Symbol::Operator(Add | Subtract) => (Precedence::Sum, Grouping::Left),
        Symbol::Operator(Multiply | Divide) => (Precedence::Product, Grouping::Left),
        Symbol::Operator(Concat) => (Precedence::Concat, Grouping::Right),
        Punctuation(b'?') => (Precedence::HasAttr, Grouping::Left),
        _ => return None,
    })
}

fn literal(text: &str, verbatim_at: Option<usize>) -> Vec<Part> {
    vec![Part::Literal {
        text: text.into(),
        start: verbatim_at.unwrap_or(0),
        is_verbatim: verbatim_at.is_some(),
    }]
}

fn named_twice(span: Span, argument: &str) -> Problem {
    malformed(span, &format!("argument `{argument}` is named twice"))
}

impl Parser<'_> {
    pub fn whole_file(mut self) -> Parsed<Expr> {
        let root = self.expr()?;
        self.expect(Symbol::End)?;
        Ok(root)
    }

    pub fn expr(&mut self) -> Parsed<Expr> {
        self.open_expression(|this| {
            let start = this.start();
            let kind = match this.upcoming() {
                [Symbol::Name, Punctuation(b':' | b'@'), _]
                | [Punctuation(b'{'), Symbol::Ellipsis, _]
                | [
                    Punctuation(b'{'),
                    Symbol::Name,
                    Punctuation(b',' | b'?' | b'}'),
                ]
                | [
                    Punctuation(b'{'),
                    Punctuation(b'}'),
                    Punctuation(b':' | b'@'),
                ] => Kind::Lambda(Box::new(this.lambda()?)),
                [Symbol::Assert, ..] => Kind::Assert(this.clause_and_body()?),
                [Symbol::With, ..] => Kind::With(this.clause_and_body()?),
                [Symbol::Let, second, _] if second != Punctuation(b'{') => this.let_in()?,
                [Symbol::If, ..] => Kind::If(Box::new([
                    this.expr_after(Symbol::If)?,
                    this.expr_after(Symbol::Then)?,
                    this.expr_after(Symbol::Else)?,
                ])),
                _ => return this.operation(|_| true),
            };
            Ok(this.expr_from(start, kind))
        })
    }

    pub fn expr_after(&mut self, symbol: Symbol) -> Parsed<Expr> {
        self.expect(symbol)?;
        self.expr()
    }

    /// The next token opens it.
    pub fn expr_closed_by(&mut self, closing: u8) -> Parsed<Expr> {
        self.take();
        let inside = self.expr()?;
        self.expect(Punctuation(closing))?;
        Ok(inside)
    }

    fn clause_and_body(&mut self) -> Parsed<Box<[Expr; 2]>> {
        Ok(Box::new([self.expr_closed_by(b';')?, self.expr()?]))
    }

    fn let_in(&mut self) -> Parsed<Kind> {
        self.take();
        let bindings = self.bindings(true, Symbol::In)?;
        if let Some((name, _)) = bindings.dynamic.first() {
            return Err(malformed(name.span, "`let` needs a fixed name"));
        }
        Ok(Kind::Let(bindings, Box::new(self.expr()?)))
    }

    fn lambda(&mut self) -> Parsed<Lambda> {
        let start = self.start();
        let mut whole: Option<Name> = (self.next() == Symbol::Name).then(|| self.take().into());
        let has_pattern = whole.is_none() || self.skip(Punctuation(b'@'));
        let pattern = has_pattern.then(|| self.pattern()).transpose()?;
        if whole.is_none() && self.skip(Punctuation(b'@')) {
            whole = Some(self.expect(Symbol::Name)?.into());
        }
        if let Some((name, pattern)) = whole.as_ref().zip(pattern.as_ref())
            && pattern.formals.contains_key(name)
        {
            return Err(named_twice(self.span_from(start), name));
        }
        Ok(Lambda {
            whole,
            pattern,
            body: self.expr_after(Punctuation(b':'))?,
        })
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        self.expect(Punctuation(b'{'))?;
        let mut pattern = Pattern::default();
        while self.next() != Punctuation(b'}') {
            if self.skip(Symbol::Ellipsis) {
                pattern.ellipsis = true;
                break;
            }
            let (span, name) = (self.next_span(), self.expect(Symbol::Name)?);
            let default = self.skip(Punctuation(b'?')).then(|| self.expr());
            if (pattern.formals.insert(name.into(), default.transpose()?)).is_some() {
                return Err(named_twice(span, name));
            }
            if self.next() != Punctuation(b'}') {
                self.expect(Punctuation(b','))?;
            }
        }
        self.expect(Punctuation(b'}'))?;
        Ok(pattern)
    }

    /// Goes on for as long as `takes` the next operator.
    fn operation(&mut self, takes: impl Fn(Precedence) -> bool) -> Parsed<Expr> {
        self.chain(|this| {
            let (start, mut left) = (this.start(), this.operand()?);
            let mut last = None;
            while let Some((precedence, grouping)) = infix(this.next()).filter(|it| takes(it.0)) {
                if grouping == Grouping::Forbidden && last == Some(precedence) {
                    let why = "comparisons cannot be chained without parentheses";
                    return Err(malformed(this.next_span(), why));
                }
                last = Some(precedence);
                this.add_link()?;
                let symbol = this.next();
                this.take();
                let mut right = || this.operand_of(precedence, grouping);
                let kind = match symbol {
                    Symbol::Operator(operator) => {
                        Kind::Binary(operator, Box::new([left, right()?]))
                    }
                    Symbol::PipeLeft => Kind::Apply(Box::new([left, right()?])),
                    Symbol::PipeRight => Kind::Apply(Box::new([right()?, left])),
                    _ => Kind::HasAttr(Box::new(left), this.keys()?),
                };
                left = this.expr_from(start, kind);
            }
            Ok(left)
        })
    }

    fn operand_of(&mut self, operator: Precedence, grouping: Grouping) -> Parsed<Expr> {
        self.below(1, |this| {
            this.operation(|next| {
                next > operator || (next == operator && grouping == Grouping::Right)
            })
        })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.start();
        let kind = if self.skip(Punctuation(b'!')) {
            Kind::Not(Box::new(self.operand_of(Precedence::Not, Grouping::Left)?))
        } else if self.skip(Symbol::Operator(Operator::Subtract)) {
            let negated = self.operand_of(Precedence::Negation, Grouping::Left)?;
            let zero = self.expr_from(start, Kind::Int(0));
            Kind::Binary(Operator::Subtract, Box::new([zero, negated]))
        } else {
            return self.application();
        };
        Ok(self.expr_from(start, kind))
    }

    /// Part of the chain of the `operation` that it starts.
    fn application(&mut self) -> Parsed<Expr> {
        let (start, mut function) = (self.start(), self.selection()?);
        while self.is_at_atom() {
            self.add_link()?;
            let argument = self.below(1, Self::selection)?;
            function = self.expr_from(start, Kind::Apply(Box::new([function, argument])));
        }
        Ok(function)
    }

    fn selection(&mut self) -> Parsed<Expr> {
        self.chain(|this| {
            let (start, atom) = (this.start(), this.atom()?);
            let kind = if this.skip(Punctuation(b'.')) {
                let path = this.keys()?;
                let default = this
                    .skip(Symbol::Or)
                    .then(|| this.below(1, Self::selection));
                Kind::Select {
                    set: Box::new(atom),
                    path,
                    default: default.transpose()?.map(Box::new),
                }
            } else if this.next() == Symbol::Or {
                // Old code has a function of this name.
                let (start, name) = (this.start(), this.take());
                let argument = this.expr_from(start, Kind::variable(name));
                Kind::Apply(Box::new([atom, argument]))
            } else {
                return Ok(atom);
            };
            this.add_link()?;
            Ok(this.expr_from(start, kind))
        })
    }

    fn is_at_atom(&self) -> bool {
        matches!(
            self.upcoming(),
            [Symbol::Let, Punctuation(b'{'), _]
                | [
                    Symbol::Name
                        | Symbol::Integer
                        | Symbol::Float
                        | Symbol::Uri
                        | Symbol::SearchPath,
                    ..
                ]
                | [
                    Symbol::QuoteStart(_) | Symbol::Rec | Punctuation(b'(' | b'[' | b'{'),
                    ..
                ]
        )
    }

    fn atom(&mut self) -> Parsed<Expr> {
        if !self.is_at_atom() {
            return Err(self.expected("an expression"));
        }
        let (start, span) = (self.start(), self.next_span());
        let out_of_range = || malformed(span, "the number is out of range");
        let kind = match self.next() {
            Symbol::Name => match self.take() {
                "__curPos" => Kind::Ambient,
                name => Kind::variable(name),
            },
            Symbol::Integer => Kind::Int(self.take().parse().map_err(|_| out_of_range())?),
            Symbol::Float => Kind::Float(self.take().parse().map_err(|_| out_of_range())?),
            Symbol::Uri => Kind::Str(literal(self.take(), None)),
            Symbol::SearchPath => {
                self.take();
                Kind::Ambient
            }
            Symbol::QuoteStart(quoting) => self.quote(quoting)?,
            Punctuation(b'(') => self.expr_closed_by(b')')?.kind,
            Punctuation(b'[') => self.list()?,
            _ => self.set()?,
        };
        Ok(self.expr_from(start, kind))
    }

    fn list(&mut self) -> Parsed<Kind> {
        self.take();
        let mut items = Vec::new();
        while self.is_at_atom() {
            items.push(self.below(1, Self::selection)?);
        }
        self.expect(Punctuation(b']'))?;
        Ok(Kind::List(items))
    }

    /// `{ … }`, `rec { … }`, or the old `let { … }`.
    fn set(&mut self) -> Parsed<Kind> {
        let (start, is_let) = (self.start(), self.skip(Symbol::Let));
        let recursive = is_let || self.skip(Symbol::Rec);
        self.expect(Punctuation(b'{'))?;
        let set = Kind::Attrs(self.bindings(recursive, Punctuation(b'}'))?);
        if !is_let {
            return Ok(set);
        }
        Ok(Kind::Select {
            set: Box::new(self.expr_from(start, set)),
            path: vec![Key::Static("body".into())],
            default: None,
        })
    }

    pub fn quote(&mut self, quoting: Quoting) -> Parsed<Kind> {
        let (start, opening) = (self.start(), self.take());
        // Most strings have one part, and the tree keeps this room.
        let (inside, mut raw) = (self.start(), Vec::with_capacity(1));
        loop {
            raw.push(match self.next() {
                Symbol::Text => Raw::Text(RawText {
                    start: self.start(),
                    text: self.take(),
                }),
                Symbol::Interpolation => Raw::Interpolation(self.expr_closed_by(b'}')?),
                _ => break,
            });
        }
        self.expect(Symbol::QuoteEnd)?;
        Ok(match (quoting, raw.as_slice()) {
            (_, []) => Kind::Str(literal("", Some(inside))),
            (Quoting::Double, _) => Kind::Str(strings::quoted(raw)),
            (Quoting::Indented, _) => Kind::Str(strings::indented(raw)),
            (Quoting::Path, [.., Raw::Text(last)]) if last.text.ends_with('/') => {
                let why = "a path cannot end in a slash";
                return Err(malformed(self.span_from(start), why));
            }
            (Quoting::Path, _) if opening == "~" => Kind::Ambient,
            (Quoting::Path, _) => Kind::Path(strings::quoted(raw)),
        })
    }
}
