//! Places in a Nix file that are found by its syntax alone.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rnix::{SyntaxKind, SyntaxNode};

use crate::text::{SourceFile, normalized};

pub(super) type Span = Range<usize>;

#[derive(Default)]
pub struct Places {
    pub paths: Vec<PathLiteral>,
    /// The arguments of the function that the file is.
    pub formals: Vec<Formal>,
    /// Outer ones first.
    pub list_items: Vec<Span>,
    pub sets: Vec<Set>,
    /// Each `a.b.c`.
    pub selections: Vec<Span>,
    /// The function and the argument of each call.
    pub calls: Vec<[Span; 2]>,
}

pub struct PathLiteral {
    pub span: Span,
    /// With an interpolation, the directory before it.
    pub target: PathBuf,
    /// The part of the span that `target` stands for.
    pub known: Span,
    /// Whether more is appended, so that any file below `target` may be meant.
    pub is_prefix: bool,
}

pub struct Formal {
    pub name: String,
    pub span: Span,
    pub default: Option<Span>,
}

pub struct Set {
    pub span: Span,
    pub bindings: Vec<BindingPlace>,
}

pub struct BindingPlace {
    pub name: String,
    pub span: Span,
    pub value: Span,
}

impl Set {
    pub fn binding(&self, name: &str) -> Option<&BindingPlace> {
        self.bindings.iter().find(|binding| binding.name == name)
    }
}

impl Places {
    /// A syntax error is an error.
    pub fn of(file: &std::sync::Arc<SourceFile>) -> Result<Self> {
        super::with_lossless_tree(file, |root| {
            let mut places = Self {
                formals: formals(root),
                ..Self::default()
            };
            root.descendants()
                .for_each(|node| places.note(&node, &file.path));
            places
        })
    }

    /// The sets around `offset`, from the inside out.
    pub fn sets_around(&self, offset: usize) -> impl Iterator<Item = &Set> {
        self.sets
            .iter()
            .rev()
            .filter(move |set| set.span.contains(&offset))
    }

    fn note(&mut self, node: &SyntaxNode, file: &Path) {
        match node.kind() {
            SyntaxKind::NODE_LIST => self
                .list_items
                .extend(node.children().map(|item| span(&item))),
            SyntaxKind::NODE_SELECT => self.selections.push(span(node)),
            SyntaxKind::NODE_APPLY => self.calls.extend(
                node.first_child()
                    .zip(node.last_child())
                    .map(|(function, argument)| [span(&function), span(&argument)]),
            ),
            SyntaxKind::NODE_ATTR_SET => {
                let binding = |entry: SyntaxNode| {
                    Some(BindingPlace {
                        name: entry.first_child()?.to_string(),
                        span: span(&entry),
                        value: span(&entry.last_child()?),
                    })
                };
                let entries = node
                    .children()
                    .filter(|child| child.kind() == SyntaxKind::NODE_ATTRPATH_VALUE);
                self.sets.push(Set {
                    span: span(node),
                    bindings: entries.filter_map(binding).collect(),
                });
            }
            SyntaxKind::NODE_PATH_REL => {
                let (text, span) = (node.to_string(), span(node));
                let known = text.split_once("${").map_or(&*text, |(before, _)| {
                    before
                        .rsplit_once('/')
                        .map_or(".", |(directory, _)| directory)
                });
                let is_added_to = node
                    .parent()
                    .is_some_and(|parent| parent.kind() == SyntaxKind::NODE_BIN_OP);
                self.paths.push(PathLiteral {
                    target: normalized(&file.with_file_name(known)),
                    known: span.start..span.start + known.len(),
                    is_prefix: known.len() < text.len() || is_added_to,
                    span,
                });
            }
            _ => {}
        }
    }
}

pub(super) fn span(node: &SyntaxNode) -> Span {
    node.text_range().into()
}

fn formals(root: &SyntaxNode) -> Vec<Formal> {
    let pattern = root
        .first_child()
        .and_then(|function| function.first_child())
        .filter(|first| first.kind() == SyntaxKind::NODE_PATTERN);
    let entries = pattern
        .iter()
        .flat_map(SyntaxNode::children)
        .filter(|entry| entry.kind() == SyntaxKind::NODE_PAT_ENTRY);
    let formal = |entry: SyntaxNode| {
        let name = entry.first_child()?;
        Some(Formal {
            name: name.to_string(),
            span: span(&name),
            default: name.next_sibling().map(|default| span(&default)),
        })
    };
    entries.filter_map(formal).collect()
}
