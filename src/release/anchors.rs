//! The repositories whose tags decide what the set's next release is.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Pin;
use crate::model::Repo;
use crate::model::config::Config;

pub fn configured<'s>(config: &Config, pins: &[Pin<'s>]) -> Result<Vec<&'s Repo>> {
    let mut anchors = Vec::new();
    for name in &config.settings.release.anchors {
        let pin = pins
            .iter()
            .find(|pin| pin.repo.to_string().eq_ignore_ascii_case(name.get_ref()));
        anchors.push(
            pin.ok_or_else(|| config.fault(name, "no pin comes from this repository"))?
                .repo,
        );
    }
    Ok(anchors)
}

/// Of the repositories that `moving` come from, the monorepos; with none, the one of most packages.
pub fn by_default<'s>(members: &[&Pin<'s>], moving: &[&Pin<'s>]) -> Vec<&'s Repo> {
    let repos: BTreeSet<&Repo> = moving.iter().map(|pin| pin.repo).collect();
    let monorepos: Vec<&Repo> = repos
        .iter()
        .copied()
        .filter(|repo| is_monorepo(repo, members))
        .collect();
    if !monorepos.is_empty() {
        return monorepos;
    }
    Vec::from_iter(
        repos
            .into_iter()
            .rev()
            .max_by_key(|repo| package_count(repo, members)),
    )
}

/// Whether several pins take different parts of it.
fn is_monorepo(repo: &Repo, members: &[&Pin<'_>]) -> bool {
    let parts = members
        .iter()
        .filter(|pin| pin.repo == repo)
        .map(|pin| pin.method.parts());
    parts
        .filter(|parts| !parts.is_empty())
        .collect::<BTreeSet<_>>()
        .len()
        > 1
}

fn package_count(repo: &Repo, members: &[&Pin<'_>]) -> usize {
    let packages = members
        .iter()
        .filter(|pin| pin.repo == repo)
        .flat_map(|pin| &pin.packages);
    packages
        .filter(|package| package.alias_of.is_none())
        .count()
}
