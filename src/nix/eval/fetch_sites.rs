//! Finds each set with a hash in the files of a scope, whether or not evaluation reached it.
//!
//! The syntax is walked with the variables that each function was called with. Both branches of every `if` count.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Env, Site};
use super::{Attrs, Lazy, Machine, Value};
use crate::nix::syntax::ast::{Binding, Bindings, Expr, Key, Kind, Lambda, Part};

/// Looking into a call makes further calls. Only a recursive function needs more rounds.
const MAX_ROUNDS: usize = 8;

pub struct FetchSite<'a> {
    pub site: Site<'a>,
    pub arguments: Attrs<'a>,
    /// The last name of the function that the set is handed to, and what that returns.
    pub call: Option<(&'a str, Lazy<'a>)>,
    /// The attributes and variables that it is written in, the outermost first.
    pub path: Vec<&'a str>,
    /// Whether it is the whole value of the last of those.
    pub is_whole_value: bool,
}

pub fn is_hash_key(name: &str) -> bool {
    ["hash", "sha1", "sha256", "sha512"].contains(&name)
        || name.ends_with("Hash")
        || name.ends_with("Sha256")
}

fn last_name(function: &Expr) -> &str {
    match &function.kind {
        Kind::Var(variable) => &variable.name,
        Kind::Select { path, .. } => match path.last() {
            Some(Key::Static(name)) => name,
            _ => "",
        },
        Kind::Apply(parts) => last_name(&parts[0]),
        _ => "",
    }
}

fn has_hash_key(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Attrs(bindings) if bindings.named.keys().any(|name| is_hash_key(name)))
}

/// As in `fetchModel "sha256-…"`, whose set is in another function.
fn is_written_hash(expr: &Expr) -> bool {
    let Kind::Str(parts) = &expr.kind else {
        return false;
    };
    let [Part::Literal { text, .. }] = parts.as_slice() else {
        return false;
    };
    text.starts_with("sha256") || text.starts_with("sha512") || [52, 64].contains(&text.len())
}

#[derive(Clone)]
struct Position<'a> {
    env: &'a Env<'a>,
    path: Vec<&'a str>,
}

struct Search<'m, 'a> {
    machine: &'m Machine<'a>,
    sites: Vec<FetchSite<'a>>,
    /// Functions that were met in the syntax, and may never be called.
    functions: Vec<(&'a Lambda, &'a Env<'a>)>,
    places: FxHashMap<*const Lambda, Vec<&'a str>>,
    entered: FxHashSet<*const Lambda>,
}

impl<'a> Machine<'a> {
    /// Call it after the scope has been read. A site may come more than once.
    pub fn fetch_sites(&self, root: &Path) -> Vec<FetchSite<'a>> {
        let mut search = Search {
            machine: self,
            sites: Vec::new(),
            functions: Vec::new(),
            places: FxHashMap::default(),
            entered: FxHashSet::default(),
        };
        let is_own = |env: &Env<'_>| env.module.file.path.starts_with(root);
        for round in 1..=MAX_ROUNDS {
            for (file, env) in self
                .imports
                .take()
                .into_iter()
                .filter(|(_, env)| is_own(env))
            {
                search.walk(
                    file,
                    &Position {
                        env,
                        path: Vec::new(),
                    },
                    false,
                );
            }
            for (function, env) in self.calls.take().into_iter().filter(|(_, env)| is_own(env)) {
                search.walk_function(function, env);
            }
            if self.calls.borrow().is_empty() || round == MAX_ROUNDS / 2 {
                search.call_the_rest();
            }
        }
        search.sites
    }
}

impl<'a> Search<'_, 'a> {
    fn walk_function(&mut self, function: &'a Lambda, env: &'a Env<'a>) {
        self.entered.insert(function);
        let path = self
            .places
            .get(&std::ptr::from_ref(function))
            .cloned()
            .unwrap_or_default();
        let formals = function.pattern.iter().flat_map(|pattern| &pattern.formals);
        for (name, default) in formals.filter_map(|(name, default)| Some((name, default.as_ref()?)))
        {
            self.walk(
                default,
                &Position {
                    env,
                    path: [&path[..], &[name]].concat(),
                },
                true,
            );
        }
        self.walk(&function.body, &Position { env, path }, false);
    }

    /// Walks each function that nothing calls, with an unknown argument.
    fn call_the_rest(&mut self) {
        let argument = self.machine.settled(Err(self
            .machine
            .outside("the function's argument is unknown")));
        while let Some((function, outer)) = self.functions.pop() {
            if !self.entered.contains(&std::ptr::from_ref(function))
                && let Ok(env) = self.machine.enter(function, outer, argument)
            {
                self.walk_function(function, env);
            }
        }
    }

    fn note(
        &mut self,
        set: &'a Expr,
        call: Option<(&'a str, Lazy<'a>)>,
        at: &Position<'a>,
        is_whole_value: bool,
    ) {
        if let Ok(Value::Attrs(arguments)) = self.machine.eval(set, at.env)
            && arguments.known("__inputs").is_none()
            && let Some(site) = at.env.site(set.span)
        {
            self.sites.push(FetchSite {
                site,
                arguments,
                call,
                path: at.path.clone(),
                is_whole_value,
            });
        }
    }

    fn walk_call(
        &mut self,
        call: &'a Expr,
        [function, argument]: &'a [Expr; 2],
        at: &Position<'a>,
        is_whole_value: bool,
    ) {
        let result = self.machine.defer(call, at.env);
        let name = last_name(function);
        let is_fetch = has_hash_key(argument) || name.starts_with("fetch");
        // The functions that it enters are walked in the next round.
        if is_fetch || is_written_hash(argument) || self.names_unread_file(call, at.env) {
            let _ = self.machine.force(result);
        }
        if is_fetch {
            self.note(argument, Some((name, result)), at, is_whole_value);
        }
        self.walk(function, at, false);
        match &argument.kind {
            Kind::Attrs(bindings) => _ = self.walk_bindings(bindings, at),
            _ => self.walk(argument, at, false),
        }
    }

    fn names_unread_file(&self, call: &'a Expr, env: &'a Env<'a>) -> bool {
        let Kind::Apply(parts) = &call.kind else {
            return false;
        };
        let is_unread = |argument| matches!(self.machine.eval(argument, env), Ok(Value::Path(path)) if self.machine.is_unread_nix_file(path));
        matches!(parts[1].kind, Kind::Path(_)) && is_unread(&parts[1])
            || self.names_unread_file(&parts[0], env)
    }

    /// Returns the variables that the values see.
    fn walk_bindings(&mut self, bindings: &'a Bindings, at: &Position<'a>) -> &'a Env<'a> {
        let env = self.machine.bind(bindings, at.env).1;
        for (name, binding) in &bindings.named {
            if let Binding::Value(value) = binding {
                self.walk(
                    value,
                    &Position {
                        env,
                        path: [&at.path[..], &[name]].concat(),
                    },
                    true,
                );
            }
        }
        let inner = Position { env, ..at.clone() };
        for expr in bindings
            .inherited_sets
            .iter()
            .chain(bindings.dynamic.iter().map(|(_, value)| value))
        {
            self.walk(expr, &inner, false);
        }
        env
    }

    fn walk_all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, at: &Position<'a>) {
        exprs
            .into_iter()
            .for_each(|expr| self.walk(expr, at, false));
    }

    fn walk(&mut self, expr: &'a Expr, at: &Position<'a>, is_whole_value: bool) {
        if self.machine.spend(1).is_err() {
            return;
        }
        match &expr.kind {
            Kind::Int(_) | Kind::Float(_) | Kind::Ambient | Kind::Var(_) => {}
            Kind::Str(parts) | Kind::Path(parts) => {
                let inserted = parts.iter().filter_map(|part| {
                    if let Part::Interpolation(expr) = part {
                        Some(expr)
                    } else {
                        None
                    }
                });
                self.walk_all(inserted, at);
            }
            Kind::Attrs(bindings) => {
                if has_hash_key(expr) {
                    self.note(expr, None, at, false);
                }
                self.walk_bindings(bindings, at);
            }
            Kind::Let(bindings, body) => {
                let env = self.walk_bindings(bindings, at);
                self.walk(body, &Position { env, ..at.clone() }, is_whole_value);
            }
            Kind::With(parts) => {
                self.walk(&parts[0], at, false);
                let env = self
                    .machine
                    .frame(at.env, Some(self.machine.defer(&parts[0], at.env)));
                self.walk(&parts[1], &Position { env, ..at.clone() }, is_whole_value);
            }
            Kind::Lambda(function) => {
                if self.places.insert(&**function, at.path.clone()).is_none() {
                    self.functions.push((function, at.env));
                }
            }
            Kind::Apply(parts) => self.walk_call(expr, parts, at, is_whole_value),
            Kind::List(items) => self.walk_all(items, at),
            Kind::Assert(parts) | Kind::Binary(_, parts) => self.walk_all(&**parts, at),
            Kind::If(parts) => self.walk_all(&**parts, at),
            Kind::Select { set, default, .. } => {
                self.walk_all([&**set].into_iter().chain(default.as_deref()), at)
            }
            Kind::HasAttr(operand, _) | Kind::Not(operand) => self.walk(operand, at, false),
        }
    }
}
