//! Values. All live in one arena and are `Copy`.

use std::cell::Cell;
use std::sync::Arc;

use super::builtins::Builtin;
use super::modules::Module;
use super::strings::{Piece, Text};
use crate::nix::syntax::ast::{Expr, Kind, Lambda, Part, Span};
use crate::text::{Fault, Location, SourceFile};

pub type Outcome<'a, T = Value<'a>> = Result<T, &'a Unknown<'a>>;
pub type Lazy<'a> = &'a Thunk<'a>;
pub type Entry<'a> = (&'a str, Lazy<'a>);

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Text<'a>),
    Path(&'a str),
    List(&'a [Lazy<'a>]),
    Attrs(Attrs<'a>),
    Lambda(&'a Lambda, &'a Env<'a>),
    /// With the arguments given so far.
    Builtin(&'static Builtin, &'a [Lazy<'a>]),
}

impl Value<'_> {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "string",
            Self::Path(_) => "path",
            Self::List(_) => "list",
            Self::Attrs(_) => "set",
            Self::Lambda(..) | Self::Builtin(..) => "lambda",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Attrs<'a> {
    /// Sorted by name.
    pub entries: &'a [Entry<'a>],
    /// Present when the set may have more attributes than those known, as nixpkgs has.
    pub rest: Option<&'a Unknown<'a>>,
}

impl<'a> Attrs<'a> {
    pub fn known(&self, name: &str) -> Option<Lazy<'a>> {
        position(self.entries, name).map(|index| self.entries[index].1)
    }
}

/// Names mostly differ in their first byte, so this beats a call of memcmp.
pub(super) fn compare_names(a: &str, b: &str) -> std::cmp::Ordering {
    a.bytes().cmp(b.bytes())
}

pub(super) fn position(entries: &[Entry<'_>], name: &str) -> Option<usize> {
    // Among a few names, the lengths alone nearly tell which it is.
    const FEW: usize = 24;
    if entries.len() <= FEW {
        return entries.iter().position(|entry| entry.0 == name);
    }
    let found = entries.binary_search_by(|(key, _)| compare_names(key, name));
    found.ok()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// It depends on nixpkgs, the machine or a build. Nothing is wrong.
    Outside,
    /// `throw` or a failed `assert`.
    Thrown,
    /// Real Nix fails here too, or a limit was passed.
    Error,
}

/// Why there is no value.
#[derive(Clone, Copy)]
pub struct Unknown<'a> {
    pub cause: Cause,
    pub site: Site<'a>,
    pub reason: &'a str,
    /// What the value would have been made from. Dependencies are found through these.
    pub inputs: &'a [Lazy<'a>],
    /// Set where the error is that this file does not exist.
    pub missing_file: Option<&'a str>,
    pub is_past_limit: bool,
    /// Only for the rest of a set: the names that it may hold, where those are known.
    pub names: Option<&'a [&'a str]>,
}

impl Unknown<'_> {
    /// As the rest of a set.
    pub fn may_hold(&self, name: &str) -> bool {
        self.names.is_none_or(|names| names.contains(&name))
    }

    pub fn to_fault(self) -> Fault {
        Fault {
            missing_file: self.missing_file.map(Into::into),
            is_past_limit: self.is_past_limit,
            ..Fault::new(self.site.location(), self.reason.trim_end())
        }
    }
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file: &'a Arc<SourceFile>,
    pub span: Span,
}

impl Site<'_> {
    pub fn location(&self) -> Location {
        self.file.at(self.span.range())
    }
}

pub struct Thunk<'a>(pub(super) Cell<State<'a>>);

pub(super) struct Selection<'a> {
    pub set: Lazy<'a>,
    pub name: &'a str,
    pub site: Option<Site<'a>>,
}

/// Thunks take most of the memory, so none of these is larger than a value.
#[derive(Clone, Copy)]
pub(super) enum State<'a> {
    Expr(&'a Expr, &'a Env<'a>),
    Call(Lazy<'a>, Lazy<'a>),
    /// A call with the name and the value of an entry.
    Mapped(Lazy<'a>, &'a Entry<'a>),
    Select(&'a Selection<'a>),
    Running,
    Done(Outcome<'a>),
}

impl<'a> Thunk<'a> {
    /// The function that this is, if that can be seen without evaluating.
    pub(super) fn written_function(&self) -> Option<&'a Lambda> {
        match self.0.get() {
            State::Expr(
                Expr {
                    kind: Kind::Lambda(lambda),
                    ..
                },
                _,
            ) => Some(lambda),
            State::Done(Ok(Value::Lambda(lambda, _))) => Some(lambda),
            _ => None,
        }
    }

    /// Whether this is seen, without evaluating, to be made from no other value.
    pub fn leads_nowhere(&self) -> bool {
        match self.0.get() {
            State::Expr(expr, _) => match &expr.kind {
                Kind::Str(parts) => matches!(**parts, [Part::Literal { .. }]),
                _ => false,
            },
            State::Done(Ok(Value::Str(text))) => {
                (text.0.iter()).all(|piece| matches!(piece, Piece::Known { .. }))
            }
            State::Done(Ok(Value::List(items))) => items.is_empty(),
            State::Done(Ok(Value::Attrs(_))) => false,
            State::Done(Ok(_)) => true,
            State::Done(Err(unknown)) => {
                unknown.cause == Cause::Outside && unknown.inputs.is_empty()
            }
            _ => false,
        }
    }

    /// Whether this is still unevaluated and only names another value, as an alias does.
    pub fn is_reference(&self) -> bool {
        match self.0.get() {
            State::Expr(expr, _) => matches!(expr.kind, Kind::Select { .. }),
            State::Select(..) => true,
            _ => false,
        }
    }
}

pub struct Env<'a> {
    pub(super) module: &'a Module,
    pub(super) parent: Option<&'a Env<'a>>,
    /// Sorted by name, and set after the frame is made since the values refer to it.
    pub(super) variables: Cell<&'a [Entry<'a>]>,
    pub(super) with: Option<Lazy<'a>>,
}
