//! The operator `//`. Of `a // b // c`, only the whole takes room in the arena.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::value::{Entry, Env, compare_names};
use super::{Attrs, Machine, Outcome, Unknown, Value};
use crate::nix::syntax::ast::{Expr, Kind, Operator};

struct Merged<'a> {
    entries: Cow<'a, [Entry<'a>]>,
    rest: Option<&'a Unknown<'a>>,
}

impl<'a> Machine<'a> {
    pub(super) fn update(&self, operands: &'a [Expr; 2], env: &'a Env<'a>) -> Outcome<'a> {
        let Merged { entries, rest } = self.merge_chain(operands, env)?;
        let entries = match entries {
            Cow::Borrowed(entries) => entries,
            Cow::Owned(entries) => self.arena.alloc_slice_copy(&entries),
        };
        Ok(Value::Attrs(Attrs { entries, rest }))
    }

    fn merge_chain(
        &self,
        [left, right]: &'a [Expr; 2],
        env: &'a Env<'a>,
    ) -> Outcome<'a, Merged<'a>> {
        let left = self.maybe_open(self.eval(left, env))?;
        let right = match &right.kind {
            Kind::Binary(Operator::Update, operands) => {
                self.at(env.site(right.span), || self.merge_chain(operands, env))?
            }
            _ => {
                let Attrs { entries, rest } = self.maybe_open(self.eval(right, env))?;
                let entries = entries.into();
                Merged { entries, rest }
            }
        };
        let left = match right.rest {
            Some(rest) => self.surviving(left, rest)?,
            None => left,
        };
        let entries = merge(left.entries, right.entries);
        self.reserve::<Entry<'a>>(entries.len())?;
        Ok(Merged {
            entries,
            rest: left.rest,
        })
    }

    /// What the unknown `rest` of a later set may hold, it may have replaced.
    fn surviving(&self, left: Attrs<'a>, rest: &'a Unknown<'a>) -> Outcome<'a, Attrs<'a>> {
        let (uncertain, kept): (Vec<Entry<'a>>, Vec<Entry<'a>>) = left
            .entries
            .iter()
            .partition(|entry| rest.may_hold(entry.0));
        let lost = self.ready(self.sorted_attrs(&uncertain, left.rest)?);
        let left_names = left.rest.map_or(Some(&[][..]), |rest| rest.names);
        let names = left_names
            .zip(rest.names)
            .map(|(left, right)| [left, right].concat());
        let rest = self.rest_with(self.through(rest, &[lost]), names.as_deref());
        self.as_attrs(self.sorted_attrs(&kept, Some(rest))?)
    }
}

/// Of two entries with one name, the newer stays.
fn merge<'a>(mut older: &'a [Entry<'a>], newer: Cow<'a, [Entry<'a>]>) -> Cow<'a, [Entry<'a>]> {
    if older.is_empty() {
        return newer;
    }
    if newer.is_empty() {
        return older.into();
    }
    let (mut merged, mut newer) = (Vec::with_capacity(older.len() + newer.len()), &*newer);
    while let ([old, later_old @ ..], [new, later_new @ ..]) = (older, newer) {
        let (first, remaining) = match compare_names(old.0, new.0) {
            Ordering::Less => (old, (later_old, newer)),
            Ordering::Equal => (new, (later_old, later_new)),
            Ordering::Greater => (new, (older, later_new)),
        };
        merged.push(*first);
        (older, newer) = remaining;
    }
    merged.extend_from_slice(older);
    merged.extend_from_slice(newer);
    merged.into()
}
