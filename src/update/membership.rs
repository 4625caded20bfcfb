//! Which packages are on the set's release, and which were left off it.

use anyhow::Result;

use super::pins::{self, Pin, Store};
use super::plan::{current_release, find, is_on};
use super::sdk::is_sdk;
use super::tag::plain_prefix;
use crate::scope::Tree;
use crate::scope::model::{Scope, Traced};
use crate::text::Location;

pub struct Straggler<'s> {
    pub name: String,
    pub package: &'s str,
    pub rev: &'s Traced,
    pub release: String,
    /// In `sources.json`.
    pub place: Option<Location>,
}

fn configured_prefixes(tree: &Tree) -> Vec<String> {
    tree.config
        .iter()
        .flat_map(|config| &config.settings.release.tag_prefixes)
        .map(|prefix| plain_prefix(prefix).to_owned())
        .collect()
}

pub fn packages_on_release<'s>(tree: &'s Tree, scope: &'s Scope) -> Vec<&'s str> {
    let pins = pins::collect(tree, scope);
    let release = current_release(&pins, &configured_prefixes(tree));
    pins.iter()
        .filter(|pin| is_on(pin, release))
        .flat_map(|pin| &pin.packages)
        .map(|package| package.name.as_str())
        .collect()
}

/// Whether the package or pin `name` moves with the set.
pub fn is_on_release(tree: &Tree, name: &str) -> Result<bool> {
    if is_sdk(tree, name) {
        return Ok(false);
    }
    let scope = tree.read_sound_scope()?;
    let pins = pins::collect(tree, &scope);
    Ok(is_on(
        find(tree, &scope, &pins, name)?,
        current_release(&pins, &configured_prefixes(tree)),
    ))
}

/// Those on another tag of the set's kind, or on a commit of a repository that the others take by tag.
pub fn stragglers<'s>(tree: &'s Tree, scope: &'s Scope) -> Vec<Straggler<'s>> {
    let (pins, prefixes) = (pins::collect(tree, scope), configured_prefixes(tree));
    let Some(release) = current_release(&pins, &prefixes) else {
        return Vec::new();
    };
    let (members, others): (Vec<&Pin<'s>>, Vec<_>) = pins
        .iter()
        .filter(|pin| !pin.is_borrowed)
        .partition(|pin| is_on(pin, Some(release)));
    let is_of_the_set = |pin: &&Pin<'_>| {
        let prefix = pin
            .tag
            .as_ref()
            .filter(|tag| tag.has_named_prefix())
            .map(|tag| tag.prefix());
        let in_use = members
            .iter()
            .filter_map(|member| member.tag.as_ref())
            .map(|tag| tag.prefix());
        in_use
            .chain(prefixes.iter().map(String::as_str))
            .chain(["rocm", "therock"])
            .any(|own| Some(own) == prefix)
            || !pin.rev.text.is_empty() && members.iter().any(|member| member.repo == pin.repo)
    };
    let straggler = |pin: &Pin<'s>| {
        let place = if let Store::Json(stored) = pin.store {
            stored.place_of("tag").or(stored.place_of("commit"))
        } else {
            None
        };
        Some(Straggler {
            name: pin.name.clone(),
            package: &pin.packages.first()?.name,
            rev: pin.rev,
            release: release.text.clone(),
            place,
        })
    };
    others
        .into_iter()
        .filter(is_of_the_set)
        .filter_map(straggler)
        .collect()
}
