//! The bindings of a set or a `let`, with `a.b = …; a.c = …;` merged as Nix does.

use std::collections::btree_map::Entry;

use rnix::SyntaxKind::*;

use super::ast::{Binding, Bindings, Expr, Key, Kind, Name, Span};
use super::errors::{Parsed, SyntaxError};
use super::green::Node;
use super::lower::{Lowering, malformed, nth};

impl Lowering<'_> {
    pub fn bindings(self, node: Node<'_>, recursive: bool) -> Parsed<Box<Bindings>> {
        let mut bindings = Box::new(Bindings {
            recursive,
            ..Bindings::default()
        });
        for entry in node.nodes() {
            match entry.kind() {
                NODE_INHERIT => self.inherit(entry, &mut bindings)?,
                NODE_ATTRPATH_VALUE => self.assignment(entry, &mut bindings)?,
                _ => {}
            }
        }
        Ok(bindings)
    }

    fn assignment(self, entry: Node<'_>, bindings: &mut Bindings) -> Parsed<()> {
        let path = nth(entry, 0)?;
        let mut keys = self.keys(path)?;
        let mut value = self
            .below(keys.len().saturating_sub(1), path)?
            .child(entry, 1)?;
        while let Some(key) = keys.pop() {
            if keys.is_empty() {
                return bindings.assign(key, value, path.span());
            }
            let mut inner = Box::<Bindings>::default();
            inner.assign(key, value, path.span())?;
            value = Expr {
                span: entry.span(),
                kind: Kind::Attrs(inner),
            };
        }
        Err(malformed(entry, "expected a name"))
    }

    fn inherit(self, entry: Node<'_>, bindings: &mut Bindings) -> Parsed<()> {
        let mut from = None;
        for item in entry.nodes() {
            if item.kind() == NODE_INHERIT_FROM {
                from = Some(bindings.inherited_sets.len());
                bindings.inherited_sets.push(self.child(item, 0)?);
                continue;
            }
            let Key::Static(name) = self.key(item)? else {
                return Err(malformed(item, "`inherit` needs a fixed name"));
            };
            let span = item.span();
            let binding = match from {
                Some(set) => Binding::InheritFrom { set, span },
                None => Binding::Inherit(Expr {
                    span,
                    kind: Kind::variable(&name),
                }),
            };
            bindings.insert(name, binding, span)?;
        }
        Ok(())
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
        Err(SyntaxError::new(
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
