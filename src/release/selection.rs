//! Which pins a request is about.

use std::cmp::Ordering;

use anyhow::Result;

use super::membership::{is_on, order_to_release};
use super::pins::find;
use super::{Pin, Request, Tag};
use crate::model::Scope;
use crate::read::Tree;

pub struct Selection<'s> {
    /// Those on the set's release, and those that join it by a relocation.
    pub members: Vec<&'s Pin<'s>>,
    /// Those that are asked to move.
    pub chosen: Vec<&'s Pin<'s>>,
    pub held: Vec<&'s Pin<'s>>,
    /// Those on a later release of the set's kind. They join the set once that passes them.
    pub ahead: Vec<&'s Pin<'s>>,
}

impl<'s> Selection<'s> {
    pub fn new(
        tree: &Tree,
        scope: &Scope,
        pins: &'s [Pin<'s>],
        request: &Request,
        current: Option<&Tag>,
    ) -> Result<Self> {
        let members: Vec<&Pin<'_>> = pins
            .iter()
            .filter(|pin| is_on(pin, current) || request.relocates(pin))
            .collect();
        let named = with_followers(tree, scope, pins, &request.names)?;
        let held = with_followers(tree, scope, pins, &request.hold)?;
        let mut chosen = if request.is_for_whole_set() {
            members.clone()
        } else {
            named
        };
        chosen.retain(|pin| !is_led_by(pin, &held));
        let is_ahead = |pin: &&Pin<'_>| {
            request.is_for_whole_set()
                && order_to_release(pin, current).is_some_and(Ordering::is_gt)
                && !pin.is_among(&chosen)
                && !is_led_by(pin, &held)
        };
        Ok(Self {
            ahead: pins.iter().filter(is_ahead).collect(),
            members,
            chosen,
            held,
        })
    }
}

/// A second source that follows a package's version goes, or stays, with that package.
fn with_followers<'s>(
    tree: &Tree,
    scope: &Scope,
    pins: &'s [Pin<'s>],
    names: &[String],
) -> Result<Vec<&'s Pin<'s>>> {
    let leaders: Vec<&Pin<'_>> = names
        .iter()
        .map(|name| find(tree, scope, pins, name))
        .collect::<Result<_>>()?;
    Ok(pins.iter().filter(|pin| is_led_by(pin, &leaders)).collect())
}

fn is_led_by(pin: &Pin<'_>, leaders: &[&Pin<'_>]) -> bool {
    pin.is_among(leaders) || leaders.iter().any(|leader| pin.follows(leader))
}
