//! The scope's packages as a graph, with an edge from each to what it depends on.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::model::Scope;

pub struct Graph<'s>(DiGraphMap<&'s str, ()>);

impl<'s> Graph<'s> {
    pub fn of(scope: &'s Scope) -> Self {
        let mut graph = DiGraphMap::new();
        for package in scope.packages.iter().filter(|package| package.alias_of.is_none()) {
            graph.add_node(package.name.as_str());
            graph.extend(package.deps.iter().map(|dep| (package.name.as_str(), dep.as_str())));
        }
        Self(graph)
    }

    /// Every package after those that it depends on. The members of a cycle are adjacent.
    pub fn build_order(&self) -> Vec<&'s str> {
        tarjan_scc(&self.0).concat()
    }
}
