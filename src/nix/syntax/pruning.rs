//! Takes packages out of the file that makes a scope, with what cannot stand without them.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use rnix::{SyntaxKind, SyntaxNode};

use super::places::{Span, span};
use crate::text::SourceFile;

pub struct ForkMembers<'m> {
    pub kept: BTreeSet<&'m str>,
    pub absent: BTreeSet<&'m str>,
    /// What the kept recipes take as arguments, whether or not their builds read it.
    pub arguments: BTreeSet<&'m str>,
}

#[derive(Default)]
pub struct Pruning {
    /// Bindings, and names of an `inherit`.
    pub items: Vec<Span>,
    /// Each `// …` whose right side reads an absent package.
    pub operands: Vec<Span>,
    /// The name and the value of each absent package that a kept one still names.
    pub still_named: Vec<(String, Span)>,
}

/// A name that a set binds.
struct Bound {
    name: String,
    /// The binding, or the name in an `inherit`.
    node: SyntaxNode,
    statement: SyntaxNode,
}

fn bound_in(set: &SyntaxNode) -> Vec<Bound> {
    let mut bound = Vec::new();
    for statement in set.children() {
        let names = match statement.kind() {
            SyntaxKind::NODE_INHERIT => statement
                .children()
                .filter(|name| name.kind() == SyntaxKind::NODE_IDENT)
                .map(|name| (name.to_string(), name))
                .collect(),
            _ => Vec::from_iter(
                statement
                    .first_child()
                    .map(|name| (name.to_string(), statement.clone())),
            ),
        };
        bound.extend(names.into_iter().map(|(name, node)| Bound {
            name: name.trim_matches('"').to_owned(),
            node,
            statement: statement.clone(),
        }));
    }
    bound
}

/// The `b` of each `a.b` and `inherit (a) b`.
fn selected_in(node: &SyntaxNode) -> Vec<String> {
    let of = |node: SyntaxNode| match node.kind() {
        SyntaxKind::NODE_SELECT => {
            Vec::from_iter(node.children().nth(1).and_then(|path| path.first_child()))
        }
        SyntaxKind::NODE_INHERIT
            if node
                .first_child()
                .is_some_and(|from| from.kind() == SyntaxKind::NODE_INHERIT_FROM) =>
        {
            node.children().skip(1).collect()
        }
        _ => Vec::new(),
    };
    node.descendants()
        .flat_map(of)
        .map(|name| name.to_string())
        .collect()
}

impl ForkMembers<'_> {
    fn is_member(&self, name: &str) -> bool {
        self.kept.contains(name) || self.absent.contains(name)
    }

    fn reads_absent(&self, node: &SyntaxNode) -> bool {
        selected_in(node)
            .iter()
            .any(|name| self.absent.contains(name.as_str()))
    }

    fn binds_members(&self, node: &SyntaxNode) -> bool {
        node.kind() == SyntaxKind::NODE_ATTR_SET
            && bound_in(node)
                .iter()
                .any(|bound| self.is_member(&bound.name))
    }

    /// Notes the bindings of the outermost sets that have members, and the operands outside of those.
    fn walk(&self, node: &SyntaxNode, bindings: &mut Vec<Bound>, operands: &mut Vec<Span>) {
        if self.binds_members(node) {
            return bindings.extend(bound_in(node));
        }
        let is_update = node.kind() == SyntaxKind::NODE_BIN_OP
            && node
                .children_with_tokens()
                .any(|part| part.kind() == SyntaxKind::TOKEN_UPDATE);
        let children = Vec::from_iter(node.children());
        // `a // b // c` is `a // (b // c)`, so the left side may be in the middle of the chain.
        if let ([left, right], true) = (children.as_slice(), is_update) {
            let next = if right.kind() == SyntaxKind::NODE_BIN_OP {
                right.first_child()
            } else {
                Some(right.clone())
            };
            let is_lost = |operand: &SyntaxNode| {
                self.reads_absent(operand)
                    && !operand
                        .descendants()
                        .any(|inner| self.binds_members(&inner))
                    && operand.kind() != SyntaxKind::NODE_ATTR_SET
            };
            operands.extend(
                next.filter(is_lost)
                    .map(|next| span(left).end..span(&next).end),
            );
        }
        for child in &children {
            self.walk(child, bindings, operands);
        }
    }

    pub fn prune(&self, file: &Arc<SourceFile>) -> Result<Pruning> {
        super::with_lossless_tree(file, |root| {
            let (mut bindings, mut pruning) = (Vec::new(), Pruning::default());
            self.walk(root, &mut bindings, &mut pruning.operands);
            let kept = bindings
                .iter()
                .filter(|bound| self.kept.contains(bound.name.as_str()));
            let named = BTreeSet::from_iter(kept.flat_map(|bound| selected_in(&bound.node)));
            let is_named = |name: &str| {
                self.absent.contains(name)
                    && (named.contains(name) || self.arguments.contains(name))
            };
            let goes = |bound: &Bound| {
                let is_dependent = !self.is_member(&bound.name) && self.reads_absent(&bound.node);
                !is_named(&bound.name)
                    && (self.absent.contains(bound.name.as_str()) || is_dependent)
            };
            for bound in &bindings {
                if is_named(&bound.name) && bound.node == bound.statement {
                    pruning.still_named.extend(
                        bound
                            .node
                            .last_child()
                            .map(|value| (bound.name.clone(), span(&value))),
                    );
                } else if goes(bound) {
                    let is_emptied = bindings
                        .iter()
                        .filter(|other| other.statement == bound.statement)
                        .all(goes);
                    pruning.items.push(span(if is_emptied {
                        &bound.statement
                    } else {
                        &bound.node
                    }));
                }
            }
            pruning.items.dedup();
            pruning
        })
    }
}
