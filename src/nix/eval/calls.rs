//! Calling functions.

use super::value::{Entry, Env};
use super::{Lazy, Machine, Outcome, Value};
use crate::nix::syntax::ast::{Lambda, Pattern};

impl<'a> Machine<'a> {
    pub(super) fn apply_outcome(&self, function: Outcome<'a>, argument: Lazy<'a>) -> Outcome<'a> {
        self.apply(
            function.map_err(|unknown| self.unknown_call(unknown, argument))?,
            argument,
        )
    }

    /// Calls `function` with each of `arguments` in turn.
    pub(super) fn call(&self, function: Lazy<'a>, arguments: &[Lazy<'a>]) -> Outcome<'a> {
        arguments
            .iter()
            .fold(self.force(function), |function, argument| {
                self.apply_outcome(function, argument)
            })
    }

    pub(super) fn apply(&self, function: Value<'a>, argument: Lazy<'a>) -> Outcome<'a> {
        match function {
            Value::Lambda(lambda, env) => {
                let env = self.enter(lambda, env, argument)?;
                if !env.module.is_prelude {
                    self.calls.borrow_mut().push((lambda, env));
                }
                self.eval(&lambda.body, env)
            }
            Value::Builtin(builtin, earlier) => {
                let arguments = self
                    .arena
                    .alloc_slice_fill_copy(earlier.len() + 1, argument);
                arguments[..earlier.len()].copy_from_slice(earlier);
                if arguments.len() < builtin.arity {
                    return Ok(Value::Builtin(builtin, arguments));
                }
                self.nested(|| (builtin.run)(self, arguments))
                    .map_err(|unknown| self.through(unknown, arguments))
            }
            Value::Attrs(attrs) => match self.lookup(attrs, "__functor")? {
                Some(functor) => {
                    self.nested(|| self.call(functor, &[self.ready(function), argument]))
                }
                None => Err(self.mismatch("a function", function)),
            },
            other => Err(self.mismatch("a function", other)),
        }
    }

    pub(super) fn enter(
        &self,
        lambda: &'a Lambda,
        outer: &'a Env<'a>,
        argument: Lazy<'a>,
    ) -> Outcome<'a, &'a Env<'a>> {
        let mut env = outer;
        if let Some(name) = &lambda.whole {
            env = self.frame(env, None);
            env.variables.set(self.arena.alloc([(&**name, argument)]));
        }
        if let Some(pattern) = &lambda.pattern {
            env = self.frame(env, None);
            env.variables.set(self.destructure(pattern, argument, env)?);
        }
        Ok(env)
    }

    fn destructure(
        &self,
        pattern: &'a Pattern,
        argument: Lazy<'a>,
        env: &'a Env<'a>,
    ) -> Outcome<'a, &'a [Entry<'a>]> {
        let given = self.maybe_open(self.force(argument))?;
        let mut variables = Vec::with_capacity(pattern.formals.len());
        let mut used = 0;
        for (name, default) in &pattern.formals {
            let lazy = match (self.lookup(given, name), default) {
                (Ok(Some(lazy)), _) => {
                    used += 1;
                    lazy
                }
                (Err(unknown), _) => self.settled(Err(unknown)),
                (Ok(None), Some(default)) => self.defer(default, env),
                (Ok(None), None) => {
                    return Err(self.error(format_args!(
                        "the function is called without its argument `{name}`"
                    )));
                }
            };
            variables.push((&**name, lazy));
        }
        if !pattern.ellipsis
            && used < given.entries.len()
            && let Some((name, _)) = given
                .entries
                .iter()
                .find(|entry| !pattern.formals.contains_key(entry.0))
        {
            return Err(self.error(format_args!("the function takes no argument `{name}`")));
        }
        Ok(self.arena.alloc_slice_copy(&variables))
    }
}
