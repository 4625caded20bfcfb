//! Where each pin is, and where `update` would take it. No file is fetched.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::history::may_be_commit;
use super::{Upstream, moved_projects};
use crate::model::{Method, Repo, Revision, Scope, is_commit};
use crate::read::Tree;
use crate::release::{Listings, Pin, PinHome, Planner, Request, Tag, pins};

pub struct Destination<'s> {
    /// That of its pin.
    pub name: String,
    pub packages: Vec<&'s str>,
    pub method: Method,
    pub pinned: Revision,
    /// The error says why it cannot be compared with the source.
    pub hash: Result<String, String>,
    /// The error says why it cannot go to the tag that was asked for.
    pub to: Result<Revision, String>,
}

/// By the pin's name. One that is not here stays.
type Targets = BTreeMap<String, Result<Revision, String>>;

/// Without `request.to`, each pin stays. Named packages go there even if they are off the set's release.
pub fn destinations<'s>(
    tree: &'s Tree,
    scope: &'s Scope,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<Vec<Destination<'s>>> {
    let pins = pins::collect(tree, scope);
    let owners: Vec<&str> = request
        .names
        .iter()
        .map(|name| scope.find_owner(name))
        .collect::<Result<_>>()?;
    let is_wanted = |pin: &&Pin<'_>| {
        !pin.rev.text.is_empty()
            && pin
                .packages
                .iter()
                .any(|package| owners.is_empty() || owners.contains(&&*package.name))
    };
    let wanted: Vec<&Pin<'_>> = pins.iter().filter(is_wanted).collect();

    let names = wanted
        .iter()
        .filter(|_| !owners.is_empty())
        .map(|pin| pin.name.clone())
        .collect();
    let narrowed = Request {
        names,
        ..request.clone()
    };
    let planner = (request.to.is_some() && !wanted.is_empty())
        .then(|| Planner::new(tree, scope, &pins, &narrowed))
        .transpose()?;
    let mut listings = upstream.listings(planner.iter().flat_map(Planner::repos))?;
    // With its commit, a revision can be taken from the cache.
    for pin in wanted.iter().filter(|pin| !is_commit(&pin.rev.text)) {
        // Without the list, a pin's recorded commit serves. Any other fails to be fetched, which is reported.
        listings
            .entry(pin.repo.clone())
            .or_insert_with(|| upstream.tags(pin.repo).unwrap_or_default());
    }

    let mut targets = match planner.as_ref().zip(request.to.as_deref()) {
        Some((planner, to)) => targets(
            upstream,
            planner,
            &listings,
            to,
            narrowed.is_for_whole_set(),
        )?,
        None => Targets::new(),
    };
    let destination = |pin: &Pin<'s>| {
        let mut pinned = Revision::listed(
            pin.repo,
            &pin.rev.text,
            listings.get(pin.repo).unwrap_or(&BTreeMap::new()),
        );
        pinned.commit = pinned.commit.or(pin.recorded_commit().map(str::to_owned));
        Destination {
            name: pin.name.clone(),
            packages: pin
                .packages
                .iter()
                .map(|package| package.name.as_str())
                .collect(),
            method: pin.method.clone(),
            hash: comparable_hash(pin),
            to: targets
                .remove(&pin.name)
                .unwrap_or_else(|| Ok(pinned.clone())),
            pinned,
        }
    };
    Ok(wanted.into_iter().map(destination).collect())
}

fn comparable_hash(pin: &Pin<'_>) -> Result<String, String> {
    let is_by_commit = matches!(pin.home, PinHome::Json(_)) && pin.method.is_packed_archive();
    match (pin.hash(), pin.method.need_of_nix()) {
        (None, _) => Err("it has none yet".to_owned()),
        (_, Some(need)) => Err(format!("only Nix can compute it ({need})")),
        _ if is_by_commit => Err("it is that of the commit's archive".to_owned()),
        (Some(hash), _) if !hash.starts_with("sha256-") => {
            Err("it does not start with sha256-".to_owned())
        }
        (Some(hash), _) => Ok(hash.to_owned()),
    }
}

fn targets(
    upstream: &Upstream<'_>,
    planner: &Planner<'_>,
    listings: &Listings,
    to: &str,
    is_for_set: bool,
) -> Result<Targets> {
    let is_tag = listings.values().any(|tags| tags.contains_key(to));
    // `release/therock-10.2` has a release's form too.
    let may_be_release = Tag::parse(to).is_some() && !to.contains('/') && !may_be_commit(to);
    if !is_tag && !may_be_release && (is_for_set || !is_commit(to)) {
        return branch_or_commit(upstream, planner, to, is_for_set);
    }
    let plan = planner.plan(listings)?;
    let moves = plan
        .moves
        .iter()
        .map(|step| (step.pin.name.clone(), Ok(step.to.clone())));
    let refusals = moved_projects::explain_missing_tags(upstream, &plan)
        .into_iter()
        .map(|refusal| (refusal.name, Err(refusal.reason)));
    Ok(moves.chain(refusals).collect())
}

fn branch_or_commit(
    upstream: &Upstream<'_>,
    planner: &Planner<'_>,
    to: &str,
    is_for_set: bool,
) -> Result<Targets> {
    let repos = BTreeSet::from_iter(planner.chosen().iter().map(|pin| pin.repo));
    if repos.is_empty() {
        bail!("no package is on a release of the set; name those to try at `{to}`");
    }
    let mut commits: BTreeMap<&Repo, String> = BTreeMap::new();
    for repo in &repos {
        commits.extend(
            upstream
                .tip_of_branch(repo, to)?
                .map(|commit| (*repo, commit)),
        );
    }
    // For a whole set, the histories of all its repositories would be too much.
    let searched = Vec::from_iter(
        repos
            .iter()
            .copied()
            .filter(|repo| !is_for_set || planner.anchors().contains(repo)),
    );
    if commits.is_empty() && may_be_commit(to) {
        for repo in &searched {
            commits.extend(
                upstream
                    .whole_commit(repo, to)?
                    .map(|commit| (*repo, commit)),
            );
        }
    }
    let list = |repos: &[&Repo]| Vec::from_iter(repos.iter().map(ToString::to_string)).join(", ");
    if commits.is_empty() {
        bail!(
            "there is no tag, branch or commit `{to}` in {}",
            list(&searched)
        );
    }
    let lacking = Vec::from_iter(
        repos
            .iter()
            .copied()
            .filter(|repo| !commits.contains_key(repo)),
    );
    if is_for_set && !lacking.is_empty() {
        upstream.progress.note(&format!(
            "warning: `{to}` is not in {}, whose packages stay at their pins",
            list(&lacking)
        ));
    }
    let target = |pin: &&Pin<'_>| {
        let revision = commits
            .get(pin.repo)
            .map(|commit| Revision::listed(pin.repo, commit, &BTreeMap::new()));
        let target = revision.ok_or_else(|| format!("{} has no branch or commit `{to}`", pin.repo));
        (target.is_ok() || !is_for_set).then(|| (pin.name.clone(), target))
    };
    Ok(planner.chosen().iter().filter_map(target).collect())
}
