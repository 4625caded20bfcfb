//! The scope's packages as a graph, with an edge from each to what it depends on.

use std::collections::BTreeMap;

use petgraph::algo::{astar, tarjan_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed, Walker};
use serde::Serialize;

use super::Scope;

pub struct Graph<'s>(DiGraphMap<&'s str, ()>);

/// `from` depends on `to`.
#[derive(Serialize)]
pub struct Edge<'s> {
    pub from: &'s str,
    pub to: &'s str,
}

impl<'s> Graph<'s> {
    pub fn of(scope: &'s Scope) -> Self {
        let mut graph = DiGraphMap::new();
        for package in scope.without_aliases() {
            graph.add_node(package.name.as_str());
            graph.extend(
                package
                    .deps
                    .iter()
                    .map(|dep| (package.name.as_str(), dep.as_str())),
            );
        }
        Self(graph)
    }

    /// Every package after those that it depends on. The members of a cycle are adjacent.
    pub fn build_order(&self) -> Vec<&'s str> {
        tarjan_scc(&self.0).concat()
    }

    /// Each tier needs only earlier ones. The members of a cycle share a tier.
    pub fn tiers(&self) -> Vec<Vec<&'s str>> {
        let (mut tier_of, mut tiers) = (BTreeMap::new(), Vec::<Vec<&str>>::new());
        for group in tarjan_scc(&self.0) {
            let tier = group
                .iter()
                .flat_map(|name| self.0.neighbors(name))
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
        self.0
            .all_edges()
            .map(|(from, to, ())| Edge { from, to })
            .collect()
    }

    /// The edges that no longer path implies. A cycle keeps all of its own.
    pub fn direct_edges(&self) -> Vec<Edge<'s>> {
        let needs: BTreeMap<&str, Vec<&str>> = self
            .0
            .nodes()
            .map(|name| (name, self.needs(name)))
            .collect();
        let leads = |from: &str, to: &str| needs[from].contains(&to) && !needs[to].contains(&from);
        self.edges()
            .into_iter()
            .filter(|Edge { from, to }| {
                !self
                    .0
                    .neighbors(from)
                    .any(|via| leads(from, via) && leads(via, to))
            })
            .collect()
    }

    /// `name` and all that it needs.
    pub fn needs(&self, name: &'s str) -> Vec<&'s str> {
        Dfs::new(&self.0, name).iter(&self.0).collect()
    }

    /// The part that a change of `name` rebuilds, `name` included.
    pub fn rebuilt_by(mut self, name: &'s str) -> Self {
        let kept: Vec<&str> = Dfs::new(Reversed(&self.0), name)
            .iter(Reversed(&self.0))
            .collect();
        let others: Vec<&str> = self
            .0
            .nodes()
            .filter(|other| !kept.contains(other))
            .collect();
        for other in others {
            self.0.remove_node(other);
        }
        self
    }

    /// A shortest chain of dependencies from `from` to `to`.
    pub fn path(&self, from: &'s str, to: &str) -> Option<Vec<&'s str>> {
        astar(&self.0, from, |name| name == to, |_| 1, |_| 0).map(|(_, path)| path)
    }

    pub fn of_path(path: &[&'s str]) -> Self {
        let mut graph = DiGraphMap::from_edges(path.windows(2).map(|pair| (pair[0], pair[1])));
        for name in path {
            graph.add_node(*name);
        }
        Self(graph)
    }

    /// One round for each group of packages that need each other. It ends where it starts.
    pub fn cycles(&self) -> Vec<Vec<&'s str>> {
        let round = |group: Vec<&'s str>| {
            let start = *group.iter().min()?;
            let back = self
                .0
                .neighbors(start)
                .filter_map(|next| self.path(next, start))
                .min_by_key(Vec::len)?;
            Some([vec![start], back].concat())
        };
        tarjan_scc(&self.0)
            .into_iter()
            .filter(|group| group.len() > 1)
            .filter_map(round)
            .collect()
    }
}
