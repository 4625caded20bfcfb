//! The state of one evaluation, and forcing values.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result};
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::budget::{FIRST_CHUNK_BYTES, STACK_BYTES};
use super::modules::{Modules, Storage, Unsaved};
use super::value::{Entry, Env, Selection, Site, State, Thunk};
use super::{Attrs, Cause, Lazy, Outcome, Text, Unknown, Value};
use crate::nix::syntax::ast::{Expr, Lambda, Span};
use crate::text::SourceFile;
use crate::threads::with_stack;

pub struct Machine<'a> {
    pub(super) arena: &'a Bump,
    pub(super) modules: Modules<'a>,
    pub(super) globals: Cell<&'a [Entry<'a>]>,
    /// The innermost expression of a user's file being evaluated: where an unknown is placed.
    pub(super) here: Cell<Site<'a>>,
    /// Each of the user's files and functions that was entered, with its variables.
    pub(super) imports: RefCell<Vec<(&'a Expr, &'a Env<'a>)>>,
    pub(super) calls: RefCell<Vec<(&'a Lambda, &'a Env<'a>)>>,
    /// The value of each text of JSON, by its address: a recipe reads its files at every call.
    pub(super) json_values: RefCell<FxHashMap<*const str, Value<'a>>>,
    pub(super) steps: Cell<usize>,
    pub(super) depth: Cell<usize>,
    pub(super) exhausted: OnceCell<&'a Unknown<'a>>,
}

/// Calls `file` as nixpkgs' `callPackage` would, and hands the result to `read`.
pub fn evaluate<T: Send>(
    file: &Path,
    unsaved: &Unsaved,
    read: impl for<'a> FnOnce(&Machine<'a>, Outcome<'a>) -> T + Send,
) -> Result<T> {
    let entry = SourceFile::read(file)?;
    let run = move || {
        let (arena, storage) = (Bump::with_capacity(FIRST_CHUNK_BYTES), Storage::default());
        let machine = Machine {
            arena: &arena,
            modules: Modules::new(unsaved, &storage),
            globals: Cell::new(&[]),
            here: Cell::new(Site {
                file: &entry,
                span: Span::new(0, 0),
            }),
            imports: RefCell::default(),
            calls: RefCell::default(),
            json_values: RefCell::default(),
            steps: Cell::new(0),
            depth: Cell::new(0),
            exhausted: OnceCell::new(),
        };
        let path = machine.ready(Value::Path(arena.alloc_str(&file.to_string_lossy())));
        machine.define_globals();
        let call_scope = machine.prelude("callScope");
        read(
            &machine,
            call_scope.and_then(|call| machine.apply(call, path)),
        )
    };
    with_stack(STACK_BYTES, run).context("cannot start the evaluator")
}

impl<'a> Machine<'a> {
    pub(super) fn thunk(&self, state: State<'a>) -> Lazy<'a> {
        self.arena.alloc(Thunk(Cell::new(state)))
    }

    pub(super) fn selection(
        &self,
        set: Lazy<'a>,
        name: &'a str,
        site: Option<Site<'a>>,
    ) -> Lazy<'a> {
        self.thunk(State::Select(self.arena.alloc(Selection {
            set,
            name,
            site,
        })))
    }

    pub(super) fn settled(&self, outcome: Outcome<'a>) -> Lazy<'a> {
        self.thunk(State::Done(outcome))
    }

    pub(super) fn ready(&self, value: Value<'a>) -> Lazy<'a> {
        self.settled(Ok(value))
    }

    #[inline]
    pub fn force(&self, lazy: Lazy<'a>) -> Outcome<'a> {
        match lazy.0.get() {
            State::Done(outcome) => outcome,
            _ => self.run(lazy),
        }
    }

    fn run(&self, lazy: Lazy<'a>) -> Outcome<'a> {
        let outcome = match lazy.0.replace(State::Running) {
            State::Expr(expr, env) => self.eval(expr, env),
            State::Call(function, argument) => {
                self.nested(|| self.apply_outcome(self.force(function), argument))
            }
            State::Mapped(function, &(name, value)) => {
                self.nested(|| self.call(function, &[self.name(name), value]))
            }
            State::Select(&Selection { set, name, site }) => {
                self.at(site, || self.select_from(self.force(set), name))
            }
            State::Running | State::Done(_) => {
                return Err(self.error("infinite recursion: this value depends on itself"));
            }
        };
        lazy.0.set(State::Done(outcome));
        outcome
    }

    /// Runs `work` one level deeper, placing its unknowns at `site` if there is one.
    pub(super) fn at<T>(
        &self,
        site: Option<Site<'a>>,
        work: impl FnOnce() -> Outcome<'a, T>,
    ) -> Outcome<'a, T> {
        let outer = self.here.get();
        self.here.set(site.unwrap_or(outer));
        let outcome = self.nested(work);
        self.here.set(outer);
        outcome
    }

    pub(super) fn unknown(&self, cause: Cause, reason: impl Display) -> &'a Unknown<'a> {
        let reason = self.arena.alloc_str(&reason.to_string());
        self.arena.alloc(Unknown {
            cause,
            site: self.here.get(),
            reason,
            inputs: &[],
            missing_file: None,
            is_past_limit: false,
            names: None,
        })
    }

    pub(super) fn error(&self, reason: impl Display) -> &'a Unknown<'a> {
        self.unknown(Cause::Error, reason)
    }

    pub fn outside(&self, reason: impl Display) -> &'a Unknown<'a> {
        self.unknown(Cause::Outside, reason)
    }

    /// `unknown` again, for a value that is also made from `inputs`.
    pub(super) fn through(&self, unknown: &'a Unknown<'a>, inputs: &[Lazy<'a>]) -> &'a Unknown<'a> {
        if unknown.cause != Cause::Outside {
            return unknown;
        }
        let all = self
            .arena
            .alloc_slice_fill_copy(inputs.len() + 1, self.settled(Err(unknown)));
        all[1..].copy_from_slice(inputs);
        self.arena.alloc(Unknown {
            inputs: all,
            ..*unknown
        })
    }

    pub(super) fn mismatch(&self, wanted: &str, found: Value<'a>) -> &'a Unknown<'a> {
        self.error(format_args!(
            "expected {wanted}, found a value of type {}",
            found.type_name()
        ))
    }

    pub fn as_bool(&self, value: Value<'a>) -> Outcome<'a, bool> {
        match value {
            Value::Bool(truth) => Ok(truth),
            other => Err(self.mismatch("a Boolean", other)),
        }
    }

    pub fn as_text(&self, value: Value<'a>) -> Outcome<'a, Text<'a>> {
        match value {
            Value::Str(text) => Ok(text),
            other => Err(self.mismatch("a string", other)),
        }
    }

    pub fn as_attrs(&self, value: Value<'a>) -> Outcome<'a, Attrs<'a>> {
        match value {
            Value::Attrs(attrs) => Ok(attrs),
            other => Err(self.mismatch("a set", other)),
        }
    }

    pub fn int(&self, lazy: Lazy<'a>) -> Outcome<'a, i64> {
        match self.force(lazy)? {
            Value::Int(number) => Ok(number),
            other => Err(self.mismatch("an integer", other)),
        }
    }

    pub fn list(&self, lazy: Lazy<'a>) -> Outcome<'a, &'a [Lazy<'a>]> {
        match self.force(lazy)? {
            Value::List(items) => Ok(items),
            other => Err(self.mismatch("a list", other)),
        }
    }

    pub fn attrs(&self, lazy: Lazy<'a>) -> Outcome<'a, Attrs<'a>> {
        self.as_attrs(self.force(lazy)?)
    }

    pub fn text(&self, lazy: Lazy<'a>) -> Outcome<'a, Text<'a>> {
        self.as_text(self.force(lazy)?)
    }

    /// A string that is known in full.
    pub fn str(&self, lazy: Lazy<'a>) -> Outcome<'a, &'a str> {
        self.flatten(self.text(lazy)?)
    }

    pub(super) fn new_list(&self, items: &[Lazy<'a>]) -> Outcome<'a> {
        self.reserve::<Lazy<'a>>(items.len())?;
        Ok(Value::List(self.arena.alloc_slice_copy(items)))
    }
}
