//! The bindings of a set or a `let`, with `a.b = …; a.c = …;` merged as Nix does.

use std::collections::btree_map::Entry;

use super::Problem;
use super::ast::{Binding, Bindings, Expr, Key, Kind, Name, Part, Span};
use super::cursor::{Parsed, Parser, malformed};
use super::tokens::Quoting;
use super::tokens::Symbol::{self, Punctuation};

impl Parser<'_> {
    pub fn bindings(&mut self, recursive: bool, closing: Symbol) -> Parsed<Box<Bindings>> {
        let mut bindings = Box::new(Bindings {
            recursive,
            ..Bindings::default()
        });
        loop {
            if self.skip(Symbol::Inherit) {
                self.inherit(&mut bindings)?;
            } else if self.is_at_key() {
                self.assignment(&mut bindings)?;
            } else {
                self.expect(closing)?;
                return Ok(bindings);
            }
        }
    }

    fn assignment(&mut self, bindings: &mut Bindings) -> Parsed<()> {
        let (start, first) = (self.start(), self.key()?);
        let inner_keys = self.skip(Punctuation(b'.')).then(|| self.keys());
        let (inner_keys, path) = (
            inner_keys.transpose()?.unwrap_or_default(),
            self.span_from(start),
        );
        let mut value = self.below(inner_keys.len(), |this| this.expr_after(Punctuation(b'=')))?;
        self.expect(Punctuation(b';'))?;
        for key in inner_keys.into_iter().rev() {
            let mut inner = Box::<Bindings>::default();
            inner.assign(key, value, path)?;
            value = self.expr_from(start, Kind::Attrs(inner));
        }
        bindings.assign(first, value, path)
    }

    fn inherit(&mut self, bindings: &mut Bindings) -> Parsed<()> {
        let mut from = None;
        if self.next() == Punctuation(b'(') {
            from = Some(bindings.inherited_sets.len());
            bindings.inherited_sets.push(self.expr_closed_by(b')')?);
        }
        while self.is_at_key() {
            let (start, key) = (self.start(), self.key()?);
            let span = self.span_from(start);
            let Key::Static(name) = key else {
                return Err(malformed(span, "`inherit` needs a fixed name"));
            };
            let binding = match from {
                Some(set) => Binding::InheritFrom { set, span },
                None => Binding::Inherit(self.expr_from(start, Kind::variable(&name))),
            };
            bindings.insert(name, binding, span)?;
        }
        self.expect(Punctuation(b';')).map(drop)
    }

    /// `a.b.c`.
    pub fn keys(&mut self) -> Parsed<Vec<Key>> {
        let mut keys = vec![self.key()?];
        while self.skip(Punctuation(b'.')) {
            // A key is no deeper than this, and those of an assignment nest.
            keys.push(self.below(keys.len(), Self::key)?);
        }
        Ok(keys)
    }

    fn is_at_key(&self) -> bool {
        matches!(
            self.next(),
            Symbol::Name | Symbol::Or | Symbol::Interpolation | Symbol::QuoteStart(Quoting::Double)
        )
    }

    fn key(&mut self) -> Parsed<Key> {
        let start = self.start();
        let expr = match self.next() {
            Symbol::Interpolation => self.expr_closed_by(b'}')?,
            Symbol::QuoteStart(Quoting::Double) => {
                let string = self.quote(Quoting::Double)?;
                self.expr_from(start, string)
            }
            Symbol::Or => return Ok(Key::Static(self.take().into())),
            _ => return Ok(Key::Static(self.expect(Symbol::Name)?.into())),
        };
        if let Kind::Str(parts) = &expr.kind
            && let [Part::Literal { text, .. }] = parts.as_slice()
        {
            return Ok(Key::Static(text.clone()));
        }
        Ok(Key::Dynamic(expr))
    }
}

impl Bindings {
    fn assign(&mut self, key: Key, value: Expr, span: Span) -> Parsed<()> {
        match key {
            Key::Static(name) => self.insert(name, Binding::Value(value), span),
            Key::Dynamic(name) => {
                self.dynamic.push((name, value));
                Ok(())
            }
        }
    }

    fn insert(&mut self, name: Name, binding: Binding, span: Span) -> Parsed<()> {
        let mut existing = match self.named.entry(name) {
            Entry::Vacant(slot) => {
                slot.insert(binding);
                return Ok(());
            }
            Entry::Occupied(existing) => existing,
        };
        if let Binding::Value(Expr {
            kind: Kind::Attrs(old),
            ..
        }) = existing.get_mut()
            && let Binding::Value(Expr {
                kind: Kind::Attrs(new),
                ..
            }) = binding
        {
            return old.merge(*new, span);
        }
        Err(Problem(
            span,
            format!("attribute `{}` is defined twice", existing.key()),
        ))
    }

    fn merge(&mut self, other: Self, span: Span) -> Parsed<()> {
        let earlier_sets = self.inherited_sets.len();
        self.inherited_sets.extend(other.inherited_sets);
        self.dynamic.extend(other.dynamic);
        for (name, mut binding) in other.named {
            if let Binding::InheritFrom { set, .. } = &mut binding {
                *set += earlier_sets;
            }
            self.insert(name, binding, span)?;
        }
        Ok(())
    }
}
