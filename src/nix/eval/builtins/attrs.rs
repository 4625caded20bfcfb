//! Builtins on attribute sets.

use std::collections::BTreeMap;

use super::{Builtin, builtin};
use crate::nix::eval::value::{Entry, State};
use crate::nix::eval::{Attrs, Cause, Lazy, Machine, Outcome, Value};
use crate::nix::syntax::ast::{Expr, Kind, Lambda};

pub static ALL: &[Builtin] = &[
    builtin("attrNames", 1, |m, a| {
        m.new_list(
            &m.entries(a[0])?
                .iter()
                .map(|entry| m.name(entry.0))
                .collect::<Vec<_>>(),
        )
    }),
    builtin("attrValues", 1, |m, a| {
        m.new_list(
            &m.entries(a[0])?
                .iter()
                .map(|entry| entry.1)
                .collect::<Vec<_>>(),
        )
    }),
    builtin("getAttr", 2, |m, a| m.select(m.force(a[1])?, m.str(a[0])?)),
    builtin("hasAttr", 2, |m, a| {
        Ok(Value::Bool(
            m.lookup(m.attrs(a[1])?, m.str(a[0])?)?.is_some(),
        ))
    }),
    builtin("catAttrs", 2, cat_attrs),
    builtin("functionArgs", 1, function_args),
    builtin("groupBy", 2, group_by),
    builtin("intersectAttrs", 2, intersect_attrs),
    builtin("listToAttrs", 1, list_to_attrs),
    builtin("mapAttrs", 2, map_attrs),
    builtin("removeAttrs", 2, remove_attrs),
];

fn cat_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (name, mut found) = (m.str(a[0])?, Vec::new());
    for set in m.list(a[1])? {
        m.spend(1)?;
        found.extend(m.lookup(m.attrs(set)?, name)?);
    }
    m.new_list(&found)
}

fn function_args<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let formals = match m.force(a[0])? {
        Value::Lambda(lambda, _) => lambda.pattern.as_ref().map(|pattern| &pattern.formals),
        Value::Builtin(..) => None,
        other => return Err(m.mismatch("a function", other)),
    };
    let entries = formals
        .into_iter()
        .flatten()
        .map(|(name, default)| (&**name, m.ready(Value::Bool(default.is_some()))));
    m.sorted_attrs(&entries.collect::<Vec<_>>(), None)
}

fn group_by<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let mut groups: BTreeMap<&str, Vec<Lazy<'a>>> = BTreeMap::new();
    for item in m.list(a[1])? {
        groups
            .entry(m.str(m.thunk(State::Call(a[0], item)))?)
            .or_default()
            .push(item);
    }
    let entries = groups
        .into_iter()
        .map(|(name, items)| Ok((name, m.ready(m.new_list(&items)?))));
    m.new_attrs(entries.collect::<Outcome<'a, _>>()?)
}

fn intersect_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (values, mut kept) = (m.attrs(a[1])?, Vec::new());
    for (name, _) in m.entries(a[0])? {
        m.spend(1)?;
        kept.extend(m.lookup(values, name)?.map(|lazy| (*name, lazy)));
    }
    m.sorted_attrs(&kept, None)
}

/// `__argumentsFrom FORMALS AVAILABLE`: what `callPackage` passes. An argument with a default that
/// is not known to be available keeps its default.
pub fn arguments_from<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (available, mut passed) = (m.maybe_open(m.force(a[1]))?, Vec::new());
    let set = m.ready(Value::Attrs(available));
    for &(name, has_default) in m.entries(a[0])? {
        if available.known(name).is_some()
            || (available.rest.is_some_and(|rest| rest.may_hold(name))
                && !m.as_bool(m.force(has_default)?)?)
        {
            passed.push((name, m.selection(set, name, None)));
        }
    }
    m.sorted_attrs(&passed, None)
}

/// `__optionalPackages FUNCTION`: the arguments that have a default only in case nixpkgs lacks them, as in `zlib ? null`.
pub fn optional_packages<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let Value::Lambda(
        Lambda {
            pattern: Some(pattern),
            ..
        },
        _,
    ) = m.force(a[0])?
    else {
        return m.new_list(&[]);
    };
    let is_nothing = |default: &Expr| match &default.kind {
        Kind::Var(variable) => &*variable.name == "null",
        Kind::Attrs(bindings) => bindings.named.is_empty() && bindings.dynamic.is_empty(),
        _ => false,
    };
    let optional = pattern.formals.iter().filter(|(name, default)| {
        let is_itself =
            |default: &Expr| matches!(&default.kind, Kind::Var(own) if own.name == **name);
        default.as_ref().is_some_and(|default| {
            is_itself(default) || (is_nothing(default) && may_name_a_package(name))
        })
    });
    m.new_list(&Vec::from_iter(optional.map(|(text, _)| m.name(text))))
}

/// Options are in camel case. Of nixpkgs' packages, mostly those like `libGL` and `cudaPackages` are.
fn may_name_a_package(name: &str) -> bool {
    const STARTS: [&str; 3] = ["fetch", "lib", "pkgs"];
    const PARTS: [&str; 6] = ["-", "Headers", "Hook", "Locales", "Packages", "Stdenv"];
    let is_camel_case = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    !is_camel_case
        || STARTS.iter().any(|start| name.starts_with(start))
        || PARTS.iter().any(|part| name.contains(part))
}

/// `__optionalAttrs CONDITION SET`. Where the condition is unknown, the names that the result may have are not.
pub fn optional_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let empty = Attrs {
        entries: &[],
        rest: None,
    };
    match m.force(a[0]).and_then(|condition| m.as_bool(condition)) {
        Ok(true) => m.force(a[1]),
        Ok(false) => Ok(Value::Attrs(empty)),
        Err(condition) if condition.cause == Cause::Outside => {
            m.either(condition, m.attrs(a[1]).map_err(|_| condition)?, empty)
        }
        Err(error) => Err(error),
    }
}

/// `lib.genAttrs`, which every derivation calls.
pub fn gen_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let names = m.list(a[0])?;
    m.spend(names.len())?;
    let entry = |name: &Lazy<'a>| Ok((m.str(name)?, m.thunk(State::Call(a[1], name))));
    m.new_attrs(names.iter().map(entry).collect::<Outcome<'a, _>>()?)
}

fn list_to_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let entry = |pair: &Lazy<'a>| {
        let pair = m.attrs(pair)?;
        Ok((m.str(m.require(pair, "name")?)?, m.require(pair, "value")?))
    };
    m.spend(m.list(a[0])?.len())?;
    m.new_attrs(
        m.list(a[0])?
            .iter()
            .map(entry)
            .collect::<Outcome<'a, _>>()?,
    )
}

fn map_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let attrs = m.attrs(a[1])?;
    m.reserve::<Entry<'a>>(attrs.entries.len())?;
    let mapped = |entry: &'a Entry<'a>| (entry.0, m.thunk(State::Mapped(a[0], entry)));
    Ok(Value::Attrs(Attrs {
        entries: m
            .arena
            .alloc_slice_fill_iter(attrs.entries.iter().map(mapped)),
        ..attrs
    }))
}

fn remove_attrs<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let attrs = m.attrs(a[0])?;
    let mut names = m
        .list(a[1])?
        .iter()
        .map(|name| m.str(name))
        .collect::<Outcome<'a, Vec<_>>>()?;
    m.spend(names.len())?;
    names.retain(|name| attrs.known(name).is_some());
    if names.is_empty() {
        return Ok(Value::Attrs(attrs));
    }
    names.sort_unstable();
    let kept: Vec<_> = attrs
        .entries
        .iter()
        .copied()
        .filter(|entry| names.binary_search(&entry.0).is_err())
        .collect();
    m.sorted_attrs(&kept, attrs.rest)
}
