//! Making and reading attribute sets.

use super::value::{Entry, Env};
use super::{Attrs, Cause, Lazy, Machine, Outcome, Unknown, Value};
use crate::nix::syntax::ast::{Binding, Bindings};
use crate::text::did_you_mean;

impl<'a> Machine<'a> {
    /// The fixed-name entries of `bindings`, and the environment that their values see.
    pub(super) fn bind(
        &self,
        bindings: &'a Bindings,
        outer: &'a Env<'a>,
    ) -> (&'a [Entry<'a>], &'a Env<'a>) {
        let env = if bindings.recursive {
            self.frame(outer, None)
        } else {
            outer
        };
        let sets: Vec<_> = bindings
            .inherited_sets
            .iter()
            .map(|set| self.defer(set, env))
            .collect();
        let entries =
            &*self
                .arena
                .alloc_slice_fill_iter(bindings.named.iter().map(|(name, binding)| {
                    let lazy = match binding {
                        Binding::Value(expr) => self.defer(expr, env),
                        Binding::Inherit(variable) => self.defer(variable, outer),
                        Binding::InheritFrom { set, span } => {
                            self.selection(sets[*set], name, env.site(*span))
                        }
                    };
                    (&**name, lazy)
                }));
        if bindings.recursive {
            env.variables.set(entries);
        }
        (entries, env)
    }

    pub(super) fn attrs_literal(&self, bindings: &'a Bindings, outer: &'a Env<'a>) -> Outcome<'a> {
        let (entries, env) = self.bind(bindings, outer);
        if bindings.dynamic.is_empty() {
            return Ok(Value::Attrs(Attrs {
                entries,
                rest: None,
            }));
        }
        let (mut entries, mut rest) = (entries.to_vec(), None);
        for (key, value) in &bindings.dynamic {
            let value = self.defer(value, env);
            let name = self.eval(key, env).and_then(|key| match key {
                Value::Null => Ok(None),
                key => self.flatten(self.as_text(key)?).map(Some),
            });
            match name {
                Ok(None) => {}
                Ok(Some(name)) => match entries.binary_search_by_key(&name, |entry| entry.0) {
                    Ok(_) => {
                        return Err(self.error(format_args!("attribute `{name}` is defined twice")));
                    }
                    Err(index) => entries.insert(index, (name, value)),
                },
                Err(unknown) if unknown.cause == Cause::Outside => {
                    rest = Some(self.through(unknown, &[value]))
                }
                Err(unknown) => return Err(unknown),
            }
        }
        self.sorted_attrs(&entries, rest)
    }

    pub(super) fn sorted_attrs(
        &self,
        entries: &[Entry<'a>],
        rest: Option<&'a Unknown<'a>>,
    ) -> Outcome<'a> {
        self.reserve::<Entry<'a>>(entries.len())?;
        Ok(Value::Attrs(Attrs {
            entries: self.arena.alloc_slice_copy(entries),
            rest,
        }))
    }

    /// Of entries with one name, the first wins.
    pub(super) fn new_attrs(&self, mut entries: Vec<Entry<'a>>) -> Outcome<'a> {
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        self.sorted_attrs(&entries, None)
    }

    /// A set, where one that comes from outside counts as a set with no known attributes.
    pub(super) fn maybe_open(&self, outcome: Outcome<'a>) -> Outcome<'a, Attrs<'a>> {
        match outcome {
            Err(unknown) if unknown.cause == Cause::Outside => Ok(Attrs {
                entries: &[],
                rest: Some(self.arena.alloc(Unknown {
                    names: None,
                    ..*unknown
                })),
            }),
            other => self.as_attrs(other?),
        }
    }

    /// Every entry of a set that is known in full.
    pub(super) fn entries(&self, lazy: Lazy<'a>) -> Outcome<'a, &'a [Entry<'a>]> {
        let attrs = self.attrs(lazy)?;
        attrs.rest.map_or(Ok(attrs.entries), Err)
    }

    /// `None` only if the attribute is known to be absent.
    pub fn lookup(&self, attrs: Attrs<'a>, name: &str) -> Outcome<'a, Option<Lazy<'a>>> {
        match (attrs.known(name), attrs.rest) {
            (None, Some(rest)) if rest.may_hold(name) => {
                let reason = format_args!("`{name}` is not known: {}", rest.reason);
                Err(self.arena.alloc(Unknown {
                    inputs: rest.inputs,
                    ..*self.outside(reason)
                }))
            }
            (found, _) => Ok(found),
        }
    }

    pub fn require(&self, attrs: Attrs<'a>, name: &str) -> Outcome<'a, Lazy<'a>> {
        self.lookup(attrs, name)?.ok_or_else(|| {
            let hint = did_you_mean(name, attrs.entries.iter().map(|entry| entry.0));
            self.error(format_args!("attribute `{name}` is missing{hint}"))
        })
    }

    pub fn select(&self, set: Value<'a>, name: &str) -> Outcome<'a> {
        self.force(self.require(self.as_attrs(set)?, name)?)
    }

    /// The set that is `first` or `second`, where `condition` leaves open which.
    pub(super) fn either(
        &self,
        condition: &'a Unknown<'a>,
        first: Attrs<'a>,
        second: Attrs<'a>,
    ) -> Outcome<'a> {
        let rest = self.through(
            condition,
            &[first, second].map(|set| self.ready(Value::Attrs(set))),
        );
        if first
            .rest
            .iter()
            .chain(&second.rest)
            .any(|rest| rest.names.is_none())
        {
            return Err(rest);
        }
        let mut names = Vec::new();
        for set in [first, second] {
            names.extend(set.entries.iter().map(|entry| entry.0));
            names.extend(set.rest.and_then(|rest| rest.names).unwrap_or_default());
        }
        self.sorted_attrs(&[], Some(self.rest_with(rest, Some(&names))))
    }

    pub(super) fn rest_with(
        &self,
        rest: &'a Unknown<'a>,
        names: Option<&[&'a str]>,
    ) -> &'a Unknown<'a> {
        let names = names.map(|names| &*self.arena.alloc_slice_copy(names));
        self.arena.alloc(Unknown { names, ..*rest })
    }
}
