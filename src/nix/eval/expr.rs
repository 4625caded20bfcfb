//! Evaluating expressions, and resolving names.

use std::cell::Cell;

use super::modules::Module;
use super::value::{Env, Site, State, position};
use super::{Cause, Lazy, Machine, Outcome, Unknown, Value};
use crate::nix::syntax::ast::{Address, Expr, Key, Kind, Span, Variable};

impl<'a> Env<'a> {
    /// `None` in the prelude, whose lines mean nothing to a user.
    pub(super) fn site(&self, span: Span) -> Option<Site<'a>> {
        (!self.module.is_prelude).then_some(Site {
            file: &self.module.file,
            span,
        })
    }

    fn frames(&'a self) -> impl Iterator<Item = &'a Env<'a>> {
        std::iter::successors(Some(self), |env| env.parent)
    }

    fn address_of(&'a self, name: &str) -> Option<Address> {
        self.frames().zip(0..).find_map(|(frame, frames_up)| {
            let index = position(frame.variables.get(), name)? as u32;
            Some(Address { frames_up, index })
        })
    }

    fn settled_value_of(&'a self, expr: &Expr) -> Option<Outcome<'a>> {
        let Kind::Var(variable) = &expr.kind else {
            return None;
        };
        match self.value_in((*variable.address.get()?)?)?.0.get() {
            State::Done(outcome) => Some(outcome),
            _ => None,
        }
    }

    fn value_in(&'a self, address: Address) -> Option<Lazy<'a>> {
        let frame = self.frames().nth(address.frames_up as usize)?;
        Some(frame.variables.get().get(address.index as usize)?.1)
    }
}

impl<'a> Machine<'a> {
    pub(super) fn root_env(&self, module: &'a Module) -> &'a Env<'a> {
        self.arena.alloc(Env {
            module,
            parent: None,
            variables: self.globals.clone(),
            with: None,
        })
    }

    pub(super) fn frame(&self, parent: &'a Env<'a>, with: Option<Lazy<'a>>) -> &'a Env<'a> {
        self.arena.alloc(Env {
            module: parent.module,
            parent: Some(parent),
            variables: Cell::new(&[]),
            with,
        })
    }

    pub(super) fn defer(&self, expr: &'a Expr, env: &'a Env<'a>) -> Lazy<'a> {
        self.thunk(State::Expr(expr, env))
    }

    pub(super) fn eval(&self, expr: &'a Expr, env: &'a Env<'a>) -> Outcome<'a> {
        // Every other expression is a variable whose value is there.
        if let Some(outcome) = env.settled_value_of(expr) {
            return outcome;
        }
        self.at(env.site(expr.span), || self.eval_kind(&expr.kind, env))
    }

    fn eval_kind(&self, kind: &'a Kind, env: &'a Env<'a>) -> Outcome<'a> {
        match kind {
            Kind::Int(number) => Ok(Value::Int(*number)),
            Kind::Float(number) => Ok(Value::Float(*number)),
            Kind::Str(parts) => self.interpolate(parts, env).map(Value::Str),
            Kind::Path(parts) => self.path_literal(parts, env),
            Kind::Ambient => Err(self.outside("this depends on the machine that evaluates it")),
            Kind::Var(Variable { name, address }) => {
                self.variable(name, *address.get_or_init(|| env.address_of(name)), env)
            }
            Kind::List(items) => Ok(Value::List(
                self.arena
                    .alloc_slice_fill_iter(items.iter().map(|item| self.defer(item, env))),
            )),
            Kind::Attrs(bindings) => self.attrs_literal(bindings, env),
            Kind::Let(bindings, body) => self.eval(body, self.bind(bindings, env).1),
            Kind::With(parts) => {
                self.eval(&parts[1], self.frame(env, Some(self.defer(&parts[0], env))))
            }
            Kind::Assert(parts) => match self.condition(&parts[0], env) {
                Ok(false) => Err(self.unknown(Cause::Thrown, "an assertion failed")),
                Err(unknown) if unknown.cause != Cause::Outside => Err(unknown),
                // If there is a value at all, it is the body's.
                _ => self.eval(&parts[1], env),
            },
            Kind::If(parts) => match self.condition(&parts[0], env) {
                Ok(truth) => self.eval(&parts[if truth { 1 } else { 2 }], env),
                Err(unknown) if unknown.cause == Cause::Outside => {
                    self.undecided(unknown, [&parts[1], &parts[2]], env)
                }
                Err(unknown) => Err(unknown),
            },
            Kind::Lambda(lambda) => Ok(Value::Lambda(lambda, env)),
            Kind::Apply(parts) => {
                self.apply_outcome(self.eval(&parts[0], env), self.defer(&parts[1], env))
            }
            Kind::Select {
                set,
                path,
                default: None,
            } => path.iter().fold(self.eval(set, env), |set, key| {
                self.select_by(set, key, env)
            }),
            Kind::Select {
                set,
                path,
                default: Some(default),
            } => match self.follow(set, path, env) {
                Ok(Some(found)) => self.force(found),
                Ok(None) => self.eval(default, env),
                Err(unknown) => Err(self.through(unknown, &[self.defer(default, env)])),
            },
            Kind::HasAttr(set, path) => Ok(Value::Bool(self.follow(set, path, env)?.is_some())),
            Kind::Not(operand) => Ok(Value::Bool(!self.condition(operand, env)?)),
            Kind::Binary(operator, operands) => self.binary(*operator, operands, env),
        }
    }

    /// The value of an `if` whose condition is unknown.
    fn undecided(
        &self,
        condition: &'a Unknown<'a>,
        branches: [&'a Expr; 2],
        env: &'a Env<'a>,
    ) -> Outcome<'a> {
        match branches.map(|branch| &branch.kind) {
            // Other branches are left alone, since the condition may be what ends a recursion.
            [Kind::Attrs(_), Kind::Attrs(_)] => {
                let [first, second] = branches.map(|branch| self.attrs(self.defer(branch, env)));
                match (first, second) {
                    (Ok(first), Ok(second)) => self.either(condition, first, second),
                    _ => Err(condition),
                }
            }
            _ => Err(self.through(condition, &branches.map(|branch| self.defer(branch, env)))),
        }
    }

    fn select_by(&self, set: Outcome<'a>, key: &'a Key, env: &'a Env<'a>) -> Outcome<'a> {
        match key {
            Key::Static(name) => self.select_from(set, name),
            Key::Dynamic(name) => match set.and_then(|set| Ok((set, self.key(key, env)?))) {
                Ok((set, name)) => self.select(set, name),
                Err(unknown) => {
                    Err(self.through(unknown, &[self.settled(set), self.defer(name, env)]))
                }
            },
        }
    }

    pub(super) fn condition(&self, expr: &'a Expr, env: &'a Env<'a>) -> Outcome<'a, bool> {
        self.as_bool(self.eval(expr, env)?)
    }

    fn variable(&self, name: &str, address: Option<Address>, env: &'a Env<'a>) -> Outcome<'a> {
        if let Some(lazy) = address.and_then(|address| env.value_in(address)) {
            return self.force(lazy);
        }
        if let Some(builtin) = name.strip_prefix("__") {
            let builtins = self.variable("builtins", env.address_of("builtins"), env)?;
            return self.select(builtins, builtin);
        }
        for set in env.frames().filter_map(|frame| frame.with) {
            match self.attrs(set).and_then(|attrs| self.lookup(attrs, name)) {
                Ok(None) => {}
                Ok(Some(lazy)) => return self.force(lazy),
                Err(_) => return self.select_from(self.force(set), name),
            }
        }
        Err(self.error(format_args!("undefined variable `{name}`")))
    }

    fn key(&self, key: &'a Key, env: &'a Env<'a>) -> Outcome<'a, &'a str> {
        match key {
            Key::Static(name) => Ok(name),
            Key::Dynamic(expr) => self.flatten(self.as_text(self.eval(expr, env)?)?),
        }
    }

    /// The attribute at `path`, unevaluated, or `None` if it is known to be absent.
    fn follow(
        &self,
        set: &'a Expr,
        path: &'a [Key],
        env: &'a Env<'a>,
    ) -> Outcome<'a, Option<Lazy<'a>>> {
        let mut current = self.defer(set, env);
        for key in path {
            let Value::Attrs(attrs) = self.force(current)? else {
                return Ok(None);
            };
            let Some(next) = self.lookup(attrs, self.key(key, env)?)? else {
                return Ok(None);
            };
            current = next;
        }
        Ok(Some(current))
    }
}
