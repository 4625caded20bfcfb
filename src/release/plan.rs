//! What the planner decides.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{Pin, PinHome, SkippedTag};
use crate::model::{Method, Repo, Revision, Tags};

pub type Listings = BTreeMap<Repo, Tags>;

#[derive(Default)]
pub struct MovePlan<'s> {
    /// `None` when only named pins move.
    pub release: Option<ReleaseChange>,
    /// Each anchor at the release, for looking up where a project went.
    pub anchors: Vec<Revision>,
    pub moves: Vec<Move<'s>>,
    pub untagged: Vec<Untagged<'s>>,
    pub stays: Vec<Stay<'s>>,
    pub skipped_tags: Vec<SkippedTag>,
    pub moved_tags: Vec<MovedTag<'s>>,
}

impl<'s> MovePlan<'s> {
    pub fn move_of(&self, pin: &Pin<'_>) -> Option<&Move<'s>> {
        self.moves.iter().find(|step| step.pin.name == pin.name)
    }
}

/// The set's tag before and after, which may be the same.
pub struct ReleaseChange {
    pub from: String,
    pub to: String,
}

pub struct Move<'s> {
    pub pin: &'s Pin<'s>,
    pub to: Revision,
    pub method: Method,
}

impl Move<'_> {
    /// What Nix will ask for. `nix/sources.nix` takes a packed archive by its commit.
    pub fn as_fetched(&self) -> Result<Revision> {
        if !(matches!(self.pin.home, PinHome::Json(_)) && self.method.is_packed_archive()) {
            return Ok(self.to.clone());
        }
        let rev = self
            .to
            .commit
            .clone()
            .with_context(|| format!("the server names no commit for {}", self.to))?;
        Ok(Revision {
            rev,
            ..self.to.clone()
        })
    }
}

/// A pin whose repository lacks the tag that it must go to.
pub struct Untagged<'s> {
    pub pin: &'s Pin<'s>,
    pub tag: String,
}

pub struct Stay<'s> {
    pub pin: &'s Pin<'s>,
    pub reason: &'static str,
}

/// A pin whose tag is no longer at the recorded commit.
pub struct MovedTag<'s> {
    pub pin: &'s Pin<'s>,
    /// `None` if the tag is gone.
    pub now: Option<String>,
}

/// Why one pin cannot move.
pub struct Refusal {
    pub name: String,
    pub reason: String,
}

impl Refusal {
    pub fn new(pin: &Pin<'_>, reason: String) -> Self {
        Self {
            name: pin.name.clone(),
            reason,
        }
    }
}
