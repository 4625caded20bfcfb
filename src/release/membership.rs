//! Which packages are on the set's release, and which were left off it.

use std::cmp::Ordering;

use anyhow::Result;

use super::pins::{self, find};
use super::tag::plain_prefixes;
use super::{Pin, PinHome, Tag};
use crate::model::{Scope, Traced};
use crate::read::Tree;
use crate::text::Location;

/// A tag with one of these is of the set's kind, whichever the set uses.
pub const AMDS_PREFIXES: [&str; 2] = ["rocm", "therock"];

pub struct OffReleasePin<'s> {
    pub name: String,
    pub package: &'s str,
    pub rev: &'s Traced,
    pub release: String,
    /// In `sources.json`.
    pub place: Option<Location>,
}

pub(super) fn configured_prefixes(tree: &Tree) -> Vec<String> {
    tree.release_settings()
        .map_or_else(Vec::new, |settings| plain_prefixes(&settings.tag_prefixes))
}

/// The most common version, in its most common spelling. A name such as `rocm-` outranks a bare number.
pub(super) fn current_release<'s>(pins: &'s [Pin<'s>], accepted: &[String]) -> Option<&'s Tag> {
    let voters = pins
        .iter()
        .filter(|pin| !pin.is_second_source() && !pin.is_borrowed);
    let tags: Vec<&Tag> = voters.filter_map(|pin| pin.tag.as_ref()).collect();
    tags.iter().copied().max_by_key(|tag| {
        let is_family =
            tag.has_named_prefix() || accepted.iter().any(|prefix| prefix == tag.prefix());
        let with_version = tags
            .iter()
            .filter(|other| other.version == tag.version)
            .count();
        let with_spelling = tags.iter().filter(|other| other.text == tag.text).count();
        (is_family, with_version, &tag.version, with_spelling)
    })
}

pub(super) fn is_on(pin: &Pin<'_>, release: Option<&Tag>) -> bool {
    let (Some(tag), Some(release)) = (&pin.tag, release) else {
        return false;
    };
    !pin.is_borrowed
        && tag.version == release.version
        && (tag.has_named_prefix() || tag.prefix() == release.prefix())
}

/// `None` for a pin whose tag is not of the set's kind.
pub(super) fn order_to_release(pin: &Pin<'_>, release: Option<&Tag>) -> Option<Ordering> {
    let (tag, release) = pin.tag.as_ref().zip(release)?;
    let is_of_set = tag.prefix() == release.prefix() || AMDS_PREFIXES.contains(&tag.prefix());
    (is_of_set && tag.has_named_prefix() && !pin.is_borrowed)
        .then(|| tag.version.cmp(&release.version))
}

pub fn release_of(tree: &Tree, scope: &Scope) -> Option<Tag> {
    current_release(&pins::collect(tree, scope), &configured_prefixes(tree)).cloned()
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
pub fn is_on_release(tree: &Tree, scope: &Scope, name: &str) -> Result<bool> {
    let pins = pins::collect(tree, scope);
    let release = current_release(&pins, &configured_prefixes(tree));
    Ok(is_on(find(tree, scope, &pins, name)?, release))
}

/// Those on another tag of the set's kind, or on a commit of a repository that the others take by tag.
pub fn off_release_pins<'s>(tree: &'s Tree, scope: &'s Scope) -> Vec<OffReleasePin<'s>> {
    let pins = pins::collect(tree, scope);
    let prefixes = configured_prefixes(tree);
    let Some(release) = current_release(&pins, &prefixes) else {
        return Vec::new();
    };
    let own = pins.iter().filter(|pin| !pin.is_borrowed);
    let (members, mut others): (Vec<&Pin<'s>>, Vec<_>) =
        own.partition(|pin| is_on(pin, Some(release)));
    others.retain(|pin| {
        has_prefix_of_set(pin, &members, &prefixes) || shares_repository(pin, &members)
    });
    others
        .into_iter()
        .filter_map(|pin| OffReleasePin::of(pin, release))
        .collect()
}

fn has_prefix_of_set(pin: &Pin<'_>, members: &[&Pin<'_>], configured: &[String]) -> bool {
    let Some(tag) = pin.tag.as_ref().filter(|tag| tag.has_named_prefix()) else {
        return false;
    };
    let in_use = members
        .iter()
        .filter_map(|member| member.tag.as_ref())
        .map(Tag::prefix);
    let mut known = in_use
        .chain(configured.iter().map(String::as_str))
        .chain(AMDS_PREFIXES);
    known.any(|prefix| prefix == tag.prefix())
}

fn shares_repository(pin: &Pin<'_>, members: &[&Pin<'_>]) -> bool {
    !pin.rev.text.is_empty() && members.iter().any(|member| member.repo == pin.repo)
}

impl<'s> OffReleasePin<'s> {
    /// `None` for a pin that is no package's own source.
    fn of(pin: &Pin<'s>, release: &Tag) -> Option<Self> {
        let place = match pin.home {
            PinHome::Json(stored) => stored.place_of("tag").or(stored.place_of("commit")),
            PinHome::Inline(_) => None,
        };
        Some(Self {
            name: pin.name.clone(),
            package: &pin.packages.first()?.name,
            rev: pin.rev,
            release: release.text.clone(),
            place,
        })
    }
}
