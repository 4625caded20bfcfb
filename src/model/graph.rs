//! The scope's packages as a graph, with an edge from each to what it depends on.

use std::collections::BTreeMap;

use petgraph::algo::{astar, has_path_connecting, tarjan_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed, Walker};
use serde::Serialize;

use super::Scope;

pub struct Graph<'s> {
    edges: DiGraphMap<&'s str, ()>,
    /// Overrides that would close a cycle, as when a package is built once without a dependency to break one.
    late_overrides: Vec<(&'s str, &'s str)>,
}

/// `from` depends on `to`.
#[derive(Serialize)]
pub struct Edge<'s> {
    pub from: &'s str,
    pub to: &'s str,
}

impl<'s> Graph<'s> {
    pub fn of(scope: &'s Scope) -> Self {
        let nodes = || scope.without_aliases().flat_map(|package| &package.nodes);
        let mut edges = DiGraphMap::new();
        for node in nodes() {
            edges.add_node(node.name.as_str());
            edges.extend(
                node.needs
                    .iter()
                    .map(|need| (node.name.as_str(), need.as_str())),
            );
        }
        let mut late_overrides = Vec::new();
        for node in nodes() {
            for origin in &node.overrides {
                if has_path_connecting(&edges, origin.as_str(), node.name.as_str(), None) {
                    late_overrides.push((node.name.as_str(), origin.as_str()));
                } else {
                    edges.add_edge(node.name.as_str(), origin.as_str(), ());
                }
            }
        }
        Self {
            edges,
            late_overrides,
        }
    }

    pub fn with_edges(mut self, more: impl IntoIterator<Item = (&'s str, &'s str)>) -> Self {
        self.edges.extend(more);
        self
    }

    /// Every package after those that it depends on. The members of a cycle are adjacent.
    pub fn build_order(&self) -> Vec<&'s str> {
        tarjan_scc(&self.edges).concat()
    }

    /// Each name's place in the build order.
    pub fn ranks(&self) -> BTreeMap<&'s str, usize> {
        self.build_order().into_iter().zip(0..).collect()
    }

    /// Each tier needs only earlier ones. The members of a cycle share a tier.
    pub fn tiers(&self) -> Vec<Vec<&'s str>> {
        let (mut tier_of, mut tiers) = (BTreeMap::new(), Vec::<Vec<&str>>::new());
        for group in tarjan_scc(&self.edges) {
            let tier = group
                .iter()
                .flat_map(|name| self.edges.neighbors(name))
                .filter_map(|dep| Some(tier_of.get(dep)? + 1))
                .max()
                .unwrap_or(0);
            tier_of.extend(group.iter().map(|name| (*name, tier)));
            tiers.resize(tiers.len().max(tier + 1), Vec::new());
            tiers[tier].extend(group);
        }
        tiers.iter_mut().for_each(|tier| tier.sort_unstable());
        tiers
    }

    pub fn edges(&self) -> Vec<Edge<'s>> {
        self.edges
            .all_edges()
            .map(|(from, to, ())| Edge { from, to })
            .collect()
    }

    /// The edges that no longer path implies. A cycle keeps all of its own.
    pub fn direct_edges(&self) -> Vec<Edge<'s>> {
        let needs: BTreeMap<&str, Vec<&str>> = self
            .edges
            .nodes()
            .map(|name| (name, self.needs(name)))
            .collect();
        let leads = |from: &str, to: &str| needs[from].contains(&to) && !needs[to].contains(&from);
        self.edges()
            .into_iter()
            .filter(|Edge { from, to }| {
                !self
                    .edges
                    .neighbors(from)
                    .any(|via| leads(from, via) && leads(via, to))
            })
            .collect()
    }

    /// `name` and all that it needs.
    pub fn needs(&self, name: &'s str) -> Vec<&'s str> {
        Dfs::new(&self.edges, name).iter(&self.edges).collect()
    }

    /// The part that a change of `name` rebuilds, `name` included.
    pub fn rebuilt_by(mut self, name: &'s str) -> Self {
        let mut all = self.edges.clone();
        all.extend(std::mem::take(&mut self.late_overrides));
        let kept = Vec::from_iter(Dfs::new(Reversed(&all), name).iter(Reversed(&all)));
        self.only(&kept)
    }

    /// The part that building `name` takes, `name` included.
    pub fn needed_by(self, name: &'s str) -> Self {
        let kept = self.needs(name);
        self.only(&kept)
    }

    fn only(mut self, kept: &[&str]) -> Self {
        let others: Vec<&str> = self
            .edges
            .nodes()
            .filter(|other| !kept.contains(other))
            .collect();
        for other in others {
            self.edges.remove_node(other);
        }
        self
    }

    /// A shortest chain of dependencies from `from` to `to`.
    pub fn path(&self, from: &'s str, to: &str) -> Option<Vec<&'s str>> {
        astar(&self.edges, from, |name| name == to, |_| 1, |_| 0).map(|(_, path)| path)
    }

    pub fn of_path(path: &[&'s str]) -> Self {
        let mut graph = DiGraphMap::from_edges(path.windows(2).map(|pair| (pair[0], pair[1])));
        for name in path {
            graph.add_node(*name);
        }
        Self {
            edges: graph,
            late_overrides: Vec::new(),
        }
    }

    /// One round for each group of packages that need each other. It ends where it starts.
    pub fn cycles(&self) -> Vec<Vec<&'s str>> {
        let round = |group: Vec<&'s str>| {
            let start = *group.iter().min()?;
            let back = self
                .edges
                .neighbors(start)
                .filter_map(|next| self.path(next, start))
                .min_by_key(Vec::len)?;
            Some([vec![start], back].concat())
        };
        tarjan_scc(&self.edges)
            .into_iter()
            .filter(|group| group.len() > 1)
            .filter_map(round)
            .collect()
    }
}
