//! Nix's builtins. Those that are easy to write in Nix are in the prelude's `lib` only;
//! any other is unknown.

mod attrs;
mod data;
mod lists;
mod posix;
mod strings;

use std::path::Path;

use super::{Attrs, Cause, Lazy, Machine, Outcome, Value};
use crate::nix::syntax::ast::Operator;

type Run = for<'a> fn(&Machine<'a>, &'a [Lazy<'a>]) -> Outcome<'a>;

pub struct Builtin {
    name: &'static str,
    pub(super) arity: usize,
    pub(super) run: Run,
}

const fn builtin(name: &'static str, arity: usize, run: Run) -> Builtin {
    Builtin { name, arity, run }
}

/// Names that need no `builtins.` in front.
const GLOBAL: &[&str] = &[
    "abort",
    "baseNameOf",
    "break",
    "derivation",
    "derivationStrict",
    "dirOf",
    "false",
    "fetchGit",
    "fetchMercurial",
    "fetchTarball",
    "fetchTree",
    "fromTOML",
    "import",
    "isNull",
    "map",
    "null",
    "placeholder",
    "removeAttrs",
    "scopedImport",
    "throw",
    "toString",
    "true",
];

static CORE: &[Builtin] = &[
    builtin("abort", 1, |m, a| Err(m.error(m.str(a[0])?))),
    builtin("throw", 1, |m, a| {
        Err(m.unknown(Cause::Thrown, m.str(a[0]).unwrap_or("`throw` is called")))
    }),
    builtin("tryEval", 1, try_eval),
    builtin("import", 1, |m, a| m.import(path(m, a[0])?)),
    builtin("readFile", 1, data::read_file),
    builtin("readDir", 1, data::read_dir),
    builtin("pathExists", 1, |m, a| {
        Ok(Value::Bool(path(m, a[0])?.exists()))
    }),
    builtin("fromJSON", 1, data::from_json),
    builtin("fromTOML", 1, data::from_toml),
    builtin("typeOf", 1, |m, a| m.new_str(m.force(a[0])?.type_name())),
    builtin("isAttrs", 1, |m, a| has_type(m, a[0], "set")),
    builtin("isBool", 1, |m, a| has_type(m, a[0], "bool")),
    builtin("isFloat", 1, |m, a| has_type(m, a[0], "float")),
    builtin("isFunction", 1, |m, a| has_type(m, a[0], "lambda")),
    builtin("isInt", 1, |m, a| has_type(m, a[0], "int")),
    builtin("isList", 1, |m, a| has_type(m, a[0], "list")),
    builtin("isNull", 1, |m, a| has_type(m, a[0], "null")),
    builtin("isPath", 1, |m, a| has_type(m, a[0], "path")),
    builtin("isString", 1, |m, a| has_type(m, a[0], "string")),
    builtin("add", 2, |m, a| m.strict(Operator::Add, a[0], a[1])),
    builtin("sub", 2, |m, a| m.strict(Operator::Subtract, a[0], a[1])),
    builtin("mul", 2, |m, a| m.strict(Operator::Multiply, a[0], a[1])),
    builtin("div", 2, |m, a| m.strict(Operator::Divide, a[0], a[1])),
    builtin("lessThan", 2, |m, a| m.strict(Operator::Less, a[0], a[1])),
    builtin("seq", 2, |m, a| match m.force(a[0]) {
        Err(unknown) if unknown.cause != Cause::Outside => Err(unknown),
        _ => m.force(a[1]),
    }),
    builtin("trace", 2, |m, a| m.force(a[1])),
    builtin("warn", 2, |m, a| m.force(a[1])),
    builtin("addErrorContext", 2, |m, a| m.force(a[1])),
];

/// For the prelude. Real Nix has none of these.
static PRIVATE: &[Builtin] = &[
    // __outside REASON INPUT: an unknown value that is made from INPUT.
    builtin("__outside", 2, |m, a| Err(m.outside(m.str(a[0])?))),
    // __orElse VALUE FALLBACK: FALLBACK if VALUE comes from outside.
    builtin("__orElse", 2, |m, a| match m.force(a[0]) {
        Err(unknown) if unknown.cause == Cause::Outside => m.force(a[1]),
        known => known,
    }),
    builtin("__recipePath", 1, |m, a| {
        m.new_path(&m.recipe_path(path(m, a[0])?).to_string_lossy())
    }),
    builtin("__argumentsFrom", 2, attrs::arguments_from),
    builtin("__genAttrs", 2, attrs::gen_attrs),
    builtin("__optionalPackages", 1, attrs::optional_packages),
    builtin("__optionalAttrs", 2, attrs::optional_attrs),
    // __known VALUE: the attributes that it is known to have, and no others.
    builtin("__known", 1, |m, a| {
        Ok(Value::Attrs(Attrs {
            entries: m.attrs(a[0]).map_or(&[], |attrs| attrs.entries),
            rest: None,
        }))
    }),
];

fn has_type<'a>(m: &Machine<'a>, lazy: Lazy<'a>, name: &str) -> Outcome<'a> {
    Ok(Value::Bool(m.force(lazy)?.type_name() == name))
}

fn path<'a>(m: &Machine<'a>, lazy: Lazy<'a>) -> Outcome<'a, &'a Path> {
    let text = m.flatten(m.coerce(m.force(lazy), super::strings::Coercion::Path)?)?;
    if text.starts_with('/') {
        Ok(Path::new(text))
    } else {
        Err(m.error(format_args!("`{text}` is not an absolute path")))
    }
}

fn try_eval<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (success, value) = match m.force(a[0]) {
        Ok(value) => (true, value),
        Err(unknown) if unknown.cause == Cause::Thrown => (false, Value::Bool(false)),
        Err(unknown) => return Err(unknown),
    };
    m.new_attrs(vec![
        ("success", m.ready(Value::Bool(success))),
        ("value", m.ready(value)),
    ])
}

impl<'a> Machine<'a> {
    pub(super) fn define_globals(&self) {
        let entry =
            |builtin: &'static Builtin| (builtin.name, self.ready(Value::Builtin(builtin, &[])));
        let tables = [CORE, attrs::ALL, lists::ALL, strings::ALL];
        let mut public: Vec<_> = tables.into_iter().flatten().map(entry).collect();
        let constants = [
            ("true", Value::Bool(true)),
            ("false", Value::Bool(false)),
            ("null", Value::Null),
        ];
        public.extend(constants.map(|(name, value)| (name, self.ready(value))));
        public.sort_by_key(|entry| entry.0);
        let rest = Some(self.outside("only real Nix has this builtin"));
        let builtins = self.ready(Value::Attrs(Attrs {
            entries: self.arena.alloc_slice_copy(&public),
            rest,
        }));

        let select = |name: &'static str| (name, self.selection(builtins, name, None));
        let mut globals: Vec<_> = GLOBAL
            .iter()
            .copied()
            .map(select)
            .chain(PRIVATE.iter().map(entry))
            .collect();
        globals.push(("builtins", builtins));
        globals.sort_by_key(|entry| entry.0);
        self.globals.set(self.arena.alloc_slice_copy(&globals));
    }
}
