//! Where each pin is, and where `update` would take it. Nothing but tags is fetched.

use anyhow::Result;

use super::pins::{self, Pin};
use super::plan::{Listings, Planner, revision};
use super::{Request, homes};
use crate::scope::Tree;
use crate::scope::model::{Method, Scope};
use crate::upstream::{Revision, Upstream, is_commit};

pub struct Destination<'s> {
    pub packages: Vec<&'s str>,
    pub method: Method,
    pub pinned: Revision,
    /// The error says why it cannot go to the tag that was asked for.
    pub to: Result<Revision, String>,
}

/// Without `request.to`, each pin stays. Named packages go to that tag even if they are off the set's release.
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
    // With its commit, a revision can be taken from the cache.
    let lacks_commit = wanted
        .iter()
        .filter(|pin| pin.recorded_commit().is_none() && !is_commit(&pin.rev.text));
    let mut listings = Listings::new();
    let task = upstream.progress.start("listing tags");
    for repo in planner.iter().flat_map(Planner::repos) {
        task.status(&repo.to_string());
        listings.insert(repo.clone(), upstream.tags(repo)?);
    }
    for pin in lacks_commit {
        // If this fails, so will the fetch, which reports it.
        listings
            .entry(pin.repo.clone())
            .or_insert_with(|| upstream.tags(pin.repo).unwrap_or_default());
    }
    drop(task);

    let plan = planner
        .as_ref()
        .map(|planner| planner.plan(&listings))
        .transpose()?
        .unwrap_or_default();
    let refusals = homes::explain_missing_tags(upstream, &plan);
    let destination = |pin: &Pin<'s>| {
        let listed = revision(
            pin.repo,
            &pin.rev.text,
            listings.get(pin.repo).unwrap_or(&Default::default()),
        );
        let pinned = Revision {
            commit: listed.commit.or(pin.recorded_commit().map(str::to_owned)),
            ..listed
        };
        let to = match refusals.iter().find(|refusal| refusal.name == pin.name) {
            Some(refusal) => Err(refusal.reason.clone()),
            None => Ok(plan
                .moves
                .iter()
                .find(|step| step.pin.name == pin.name)
                .map_or(&pinned, |step| &step.to)
                .clone()),
        };
        Destination {
            packages: pin
                .packages
                .iter()
                .map(|package| package.name.as_str())
                .collect(),
            method: pin.method.clone(),
            pinned,
            to,
        }
    };
    Ok(wanted.into_iter().map(destination).collect())
}
