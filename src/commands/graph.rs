//! The build order, what a change rebuilds, and why one package needs another.

use anyhow::Result;
use serde::Serialize;

use crate::model::Scope;
use crate::model::graph::{Edge, Graph};

pub enum Question<'q> {
    Everything,
    Rebuilds(&'q str),
    Needs(&'q str),
    Why { from: &'q str, to: &'q str },
}

#[derive(Serialize)]
pub struct GraphReport<'s> {
    pub tiers: Vec<Vec<&'s str>>,
    pub edges: Vec<Edge<'s>>,
    pub cycles: Vec<Vec<&'s str>>,
    /// For `Why`. Empty if the one does not need the other.
    pub path: Option<Vec<&'s str>>,
    /// Packages whose recipes are outside the scope, so that they may need more.
    pub unknown: Vec<&'s str>,
    #[serde(skip)]
    pub graph: Graph<'s>,
}

impl<'s> GraphReport<'s> {
    pub fn answering(scope: &'s Scope, question: &Question<'_>) -> Result<Self> {
        let whole = Graph::of(scope);
        let (graph, path) = match question {
            Question::Everything => (whole, None),
            Question::Rebuilds(name) => (whole.rebuilt_by(node_named(scope, name)?), None),
            Question::Needs(name) => (whole.needed_by(node_named(scope, name)?), None),
            Question::Why { from, to } => {
                let path = whole
                    .path(node_named(scope, from)?, node_named(scope, to)?)
                    .unwrap_or_default();
                (Graph::of_path(&path), Some(path))
            }
        };
        let opaque = scope
            .without_aliases()
            .filter(|package| package.version.is_err() && package.source.is_err());
        Ok(Self {
            tiers: graph.tiers(),
            edges: graph.edges(),
            cycles: graph.cycles(),
            path,
            unknown: opaque.map(|package| package.name.as_str()).collect(),
            graph,
        })
    }

    pub fn lacks_path(&self) -> bool {
        self.path.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn is_clean(&self) -> bool {
        !self.lacks_path() && self.cycles.is_empty()
    }
}

fn node_named<'s>(scope: &'s Scope, name: &str) -> Result<&'s str> {
    match scope.node(name) {
        Some((_, node)) => Ok(&node.name),
        None => scope.find_owner(name),
    }
}
