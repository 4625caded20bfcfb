//! The syntax tree that the evaluator reads.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

pub type Name = Box<str>;

#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Offsets fit in 32 bits because the size of a file is limited.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Int(i64),
    Float(f64),
    Str(Vec<Part>),
    Path(Vec<Part>),
    /// `<nixpkgs>`, `~/file` and `__curPos`, whose values depend on the machine.
    Ambient,
    Var(Variable),
    List(Vec<Expr>),
    Attrs(Box<Bindings>),
    Let(Box<Bindings>, Box<Expr>),
    With(Box<[Expr; 2]>),
    Assert(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Lambda(Box<Lambda>),
    Apply(Box<[Expr; 2]>),
    Select {
        set: Box<Expr>,
        path: Vec<Key>,
        default: Option<Box<Expr>>,
    },
    HasAttr(Box<Expr>, Vec<Key>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    /// Which binding it names is the same each time, so the evaluator looks only once.
    pub address: OnceLock<Option<Address>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub frames_up: u32,
    pub index: u32,
}

impl Kind {
    pub fn variable(name: &str) -> Self {
        Self::Var(Variable {
            name: name.into(),
            address: OnceLock::new(),
        })
    }
}

#[derive(Debug)]
pub enum Part {
    /// `start` is a file offset. It is verbatim when the file holds exactly these bytes there.
    Literal {
        text: Box<str>,
        start: usize,
        is_verbatim: bool,
    },
    Interpolation(Expr),
}

#[derive(Debug)]
pub enum Key {
    Static(Name),
    Dynamic(Expr),
}

#[derive(Debug, Default)]
pub struct Bindings {
    pub recursive: bool,
    pub named: BTreeMap<Name, Binding>,
    pub dynamic: Vec<(Expr, Expr)>,
    /// The sets of `inherit (set) …`, each evaluated once.
    pub inherited_sets: Vec<Expr>,
}

#[derive(Debug)]
pub enum Binding {
    Value(Expr),
    /// A variable, looked up outside these bindings.
    Inherit(Expr),
    InheritFrom {
        set: usize,
        span: Span,
    },
}

#[derive(Debug)]
pub struct Lambda {
    /// The name of the whole argument: `x` in `x: …` and in `{ … }@x: …`.
    pub whole: Option<Name>,
    pub pattern: Option<Pattern>,
    pub body: Expr,
}

#[derive(Debug, Default)]
pub struct Pattern {
    /// Each argument with its default.
    pub formals: BTreeMap<Name, Option<Expr>>,
    pub ellipsis: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Concat,
    Update,
    And,
    Or,
    Implies,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}
