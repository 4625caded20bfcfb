//! Builtins on lists.

use super::{Builtin, builtin};
use crate::nix::eval::value::{State, Thunk};
use crate::nix::eval::{Lazy, Machine, Outcome, Value};

pub static ALL: &[Builtin] = &[
    builtin("length", 1, |m, a| {
        Ok(Value::Int(m.list(a[0])?.len() as i64))
    }),
    builtin("head", 1, |m, a| item(m, a[0], 0)),
    builtin("elemAt", 2, |m, a| item(m, a[0], m.int(a[1])?)),
    builtin("tail", 1, |m, a| {
        m.list(a[0])?
            .get(1..)
            .map(Value::List)
            .ok_or_else(|| m.error("`tail` of an empty list"))
    }),
    builtin("map", 2, |m, a| m.new_list(&mapped(m, a[0], a[1])?)),
    builtin("concatLists", 1, |m, a| concatenated(m, m.list(a[0])?)),
    builtin("concatMap", 2, |m, a| {
        concatenated(m, &mapped(m, a[0], a[1])?)
    }),
    builtin("any", 2, |m, a| {
        exists(m, a[1], |item| holds(m, a[0], &[item])).map(Value::Bool)
    }),
    builtin("all", 2, |m, a| {
        Ok(Value::Bool(!exists(m, a[1], |item| {
            Ok(!holds(m, a[0], &[item])?)
        })?))
    }),
    builtin("elem", 2, |m, a| {
        exists(m, a[1], |item| m.equal(a[0], item)).map(Value::Bool)
    }),
    builtin("filter", 2, filter),
    builtin("foldl'", 3, |m, a| {
        m.list(a[2])?.iter().fold(m.force(a[1]), |total, item| {
            m.call(a[0], &[m.settled(total), item])
        })
    }),
    builtin("genList", 2, gen_list),
    builtin("sort", 2, |m, a| {
        m.new_list(&sorted(m, a[0], m.list(a[1])?)?)
    }),
];

fn holds<'a>(m: &Machine<'a>, predicate: Lazy<'a>, arguments: &[Lazy<'a>]) -> Outcome<'a, bool> {
    m.as_bool(m.call(predicate, arguments)?)
}

fn item<'a>(m: &Machine<'a>, list: Lazy<'a>, index: i64) -> Outcome<'a> {
    let items = m.list(list)?;
    let found = usize::try_from(index)
        .ok()
        .and_then(|index| items.get(index));
    m.force(found.ok_or_else(|| m.error(format_args!("list index {index} is out of bounds")))?)
}

fn mapped<'a>(m: &Machine<'a>, function: Lazy<'a>, list: Lazy<'a>) -> Outcome<'a, Vec<Lazy<'a>>> {
    let items = m.list(list)?;
    m.reserve::<Thunk<'a>>(items.len())?;
    Ok(items
        .iter()
        .map(|item| m.thunk(State::Call(function, item)))
        .collect())
}

fn concatenated<'a>(m: &Machine<'a>, lists: &[Lazy<'a>]) -> Outcome<'a> {
    m.spend(lists.len())?;
    let lists = lists
        .iter()
        .map(|list| m.list(list).map_err(|unknown| m.through(unknown, lists)));
    let lists = lists.collect::<Outcome<'a, Vec<_>>>()?;
    m.reserve::<Lazy<'a>>(lists.iter().map(|list| list.len()).sum())?;
    m.new_list(&lists.concat())
}

fn exists<'a>(
    m: &Machine<'a>,
    list: Lazy<'a>,
    test: impl Fn(Lazy<'a>) -> Outcome<'a, bool>,
) -> Outcome<'a, bool> {
    for item in m.list(list)? {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn filter<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let mut kept = Vec::new();
    for item in m.list(a[1])? {
        if holds(m, a[0], &[item])? {
            kept.push(*item);
        }
    }
    m.new_list(&kept)
}

fn gen_list<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let length = m.int(a[1])?;
    m.reserve::<Thunk<'a>>(
        usize::try_from(length).map_err(|_| m.error("a list cannot have a negative length"))?,
    )?;
    let items: Vec<_> = (0..length)
        .map(|index| m.thunk(State::Call(a[0], m.ready(Value::Int(index)))))
        .collect();
    m.new_list(&items)
}

/// A merge sort, since the standard one may panic on an order that is not total.
fn sorted<'a>(m: &Machine<'a>, less: Lazy<'a>, items: &[Lazy<'a>]) -> Outcome<'a, Vec<Lazy<'a>>> {
    if items.len() < 2 {
        return Ok(items.to_vec());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (left, right) = (sorted(m, less, left)?, sorted(m, less, right)?);
    let (mut left, mut right, mut merged) = (
        left.as_slice(),
        right.as_slice(),
        Vec::with_capacity(items.len()),
    );
    while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
        let side = if holds(m, less, &[b, a])? {
            &mut right
        } else {
            &mut left
        };
        merged.extend(side.split_off_first());
    }
    merged.extend(left.iter().chain(right));
    Ok(merged)
}
