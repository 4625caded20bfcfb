//! Where each pin is, and where `update` would take it. Nothing but tags is fetched.

use anyhow::Result;

use super::{Upstream, homes};
use crate::model::{Method, Revision, Scope, Tags, is_commit};
use crate::read::Tree;
use crate::release::{Listings, MovePlan, Pin, Planner, Refusal, Request, pins};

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
    let mut listings = upstream.listings(planner.iter().flat_map(Planner::repos))?;
    // With its commit, a revision can be taken from the cache.
    for pin in wanted
        .iter()
        .filter(|pin| pin.recorded_commit().is_none() && !is_commit(&pin.rev.text))
    {
        // If this fails, so will the fetch, which reports it.
        listings
            .entry(pin.repo.clone())
            .or_insert_with(|| upstream.tags(pin.repo).unwrap_or_default());
    }

    let plan = match &planner {
        Some(planner) => planner.plan(&listings)?,
        None => MovePlan::default(),
    };
    let refusals = homes::explain_missing_tags(upstream, &plan);
    Ok(wanted
        .into_iter()
        .map(|pin| Destination::of(pin, &listings, &plan, &refusals))
        .collect())
}

impl<'s> Destination<'s> {
    fn of(pin: &Pin<'s>, listings: &Listings, plan: &MovePlan<'_>, refusals: &[Refusal]) -> Self {
        let mut pinned = Revision::listed(
            pin.repo,
            &pin.rev.text,
            listings.get(pin.repo).unwrap_or(&Tags::new()),
        );
        pinned.commit = pinned.commit.or(pin.recorded_commit().map(str::to_owned));
        let to = match refusals.iter().find(|refusal| refusal.name == pin.name) {
            Some(refusal) => Err(refusal.reason.clone()),
            None => Ok(plan.move_of(pin).map_or(&pinned, |step| &step.to).clone()),
        };
        Self {
            packages: pin
                .packages
                .iter()
                .map(|package| package.name.as_str())
                .collect(),
            method: pin.method.clone(),
            pinned,
            to,
        }
    }
}
