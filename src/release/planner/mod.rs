//! Decides which pin goes to which tag.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use super::membership::{configured_prefixes, current_release, order_to_release};
use super::plan::{MovedTag, ReleaseChange, Stay, Untagged};
use super::policy::{Policy, spelling};
use super::selection::Selection;
use super::tag::plain_prefixes;
use super::{Listings, Move, MovePlan, Pin, PinHome, Request, Tag, anchors};
use crate::model::{Repo, Revision, Scope, Tags, is_commit};
use crate::read::Tree;
use crate::text::did_you_mean;

pub struct Planner<'s> {
    request: &'s Request,
    pins: &'s [Pin<'s>],
    selection: Selection<'s>,
    /// The release that most of the set is on.
    current: Option<&'s Tag>,
    policy: Policy,
    /// Prefixes under which a repository may spell the set's release.
    spellings: Vec<String>,
    anchors: Vec<&'s Repo>,
}

impl<'s> Planner<'s> {
    pub fn new(
        tree: &Tree,
        scope: &Scope,
        pins: &'s [Pin<'s>],
        request: &'s Request,
    ) -> Result<Self> {
        let asked = plain_prefixes(&request.tag_prefixes);
        let configured = configured_prefixes(tree);
        let current = current_release(pins, &[asked.as_slice(), &configured].concat());
        let selection = Selection::new(tree, scope, pins, request, current)?;

        let mut anchors = match &tree.config {
            Some(config) => anchors::configured(config, pins)?,
            None => Vec::new(),
        };
        if anchors.is_empty() {
            anchors = anchors::by_default(&selection.members, &selection.chosen);
        }

        let prefixes = [
            asked,
            configured,
            prefixes_in_use(current, &selection.members),
        ];
        let spellings = prefixes.concat();
        let configured_cap = tree
            .release_settings()
            .and_then(|settings| settings.max_major);
        let policy = Policy {
            prefixes: prefixes
                .into_iter()
                .find(|list| !list.is_empty())
                .unwrap_or_default(),
            max_major: request
                .max_major
                .or(configured_cap)
                .or(current.map(|tag| tag.version.major)),
            usual_suffix: Default::default(),
        };
        Ok(Self {
            request,
            pins,
            selection,
            current,
            policy,
            spellings,
            anchors,
        })
    }

    /// The repositories whose tags `plan` needs.
    pub fn repos(&self) -> BTreeSet<&'s Repo> {
        let mut repos: BTreeSet<&Repo> = self.selection.chosen.iter().map(|pin| pin.repo).collect();
        if self.request.is_for_whole_set() {
            repos.extend(&self.anchors);
            repos.extend(self.selection.ahead.iter().map(|pin| pin.repo));
        }
        repos
    }

    /// The pins that are asked to move.
    pub fn chosen(&self) -> &[&'s Pin<'s>] {
        &self.selection.chosen
    }

    /// The repositories whose tags make a release of the set.
    pub fn anchors(&self) -> &[&'s Repo] {
        &self.anchors
    }

    pub fn plan(&self, listings: &Listings) -> Result<MovePlan<'s>> {
        if self.request.is_for_whole_set() {
            return self.plan_set(listings);
        }
        let mut plan = MovePlan::default();
        for pin in &self.selection.chosen {
            self.plan_named(pin, &listings[pin.repo], &mut plan)?;
        }
        Ok(plan)
    }

    fn spelled(&self, tags: &Tags, release: &Tag, own: Option<&Tag>) -> Option<Tag> {
        let others = self.spellings.iter().map(String::as_str);
        let prefixes: Vec<&str> = own.map(Tag::prefix).into_iter().chain(others).collect();
        spelling(tags, release, &prefixes)
    }

    fn plan_set(&self, listings: &Listings) -> Result<MovePlan<'s>> {
        let current = self
            .current
            .context("no package of this scope is pinned to a release tag on GitHub")?;
        let anchors: Vec<(&Repo, &Tags)> = self
            .anchors
            .iter()
            .map(|repo| (*repo, &listings[*repo]))
            .collect();
        let (newer, skipped_tags) = match &self.request.to {
            Some(to) => (Some(self.named_release(to, &anchors)?), Vec::new()),
            None => self.policy.choose(Some(&current.version), &anchors),
        };
        let release = newer.as_ref().unwrap_or(current);
        let mut plan = MovePlan {
            release: Some(ReleaseChange {
                from: current.text.clone(),
                to: release.text.clone(),
            }),
            skipped_tags,
            ..MovePlan::default()
        };
        for (repo, tags) in anchors {
            let tag = self.spelled(tags, release, None);
            plan.anchors
                .extend(tag.map(|tag| Revision::listed(repo, &tag.text, tags)));
        }

        for pin in self.pins {
            let is_passed = pin.is_among(&self.selection.ahead)
                && pin
                    .tag
                    .as_ref()
                    .is_some_and(|own| own.version < release.version);
            if !is_passed && !pin.is_among(&self.selection.chosen) {
                plan.stays.push(Stay {
                    pin,
                    reason: self.reason_to_stay(pin),
                });
                continue;
            }
            let tags = &listings[pin.repo];
            if newer.is_none() && !self.request.relocates(pin) {
                self.send(pin, &pin.rev.text, tags, &mut plan);
            } else if let Some(tag) = self.spelled(tags, release, pin.tag.as_ref()) {
                self.send(pin, &tag.text, tags, &mut plan);
            } else {
                plan.untagged.push(Untagged {
                    pin,
                    tag: release.text.clone(),
                });
            }
        }
        Ok(plan)
    }

    fn reason_to_stay(&self, pin: &Pin<'_>) -> &'static str {
        if pin.is_among(&self.selection.held) {
            "held"
        } else if pin.is_borrowed {
            "its recipe is outside the scope"
        } else if let Some(order) = order_to_release(pin, self.current) {
            match order {
                Ordering::Less => "it is behind the set",
                _ => "it is on this release already, or on a later one",
            }
        } else if pin.tag.is_some() {
            "it has a version of its own"
        } else {
            "it is not pinned to a release tag"
        }
    }

    /// `--to therock-10.2`, or just `--to 10.2`.
    fn named_release(&self, to: &str, anchors: &[(&Repo, &Tags)]) -> Result<Tag> {
        let tag = Tag::parse(to).with_context(|| {
            format!("`{to}` is no release tag such as therock-10.1; to pin one package to it, name the package")
        })?;
        let found = anchors
            .iter()
            .find_map(|(_, tags)| self.spelled(tags, &tag, None));
        match found {
            Some(found) => Ok(if tag.prefix().is_empty() { found } else { tag }),
            None if anchors.is_empty() => Ok(tag),
            None => {
                let repos: Vec<String> = anchors.iter().map(|(repo, _)| repo.to_string()).collect();
                let known = anchors
                    .iter()
                    .flat_map(|(_, tags)| tags.keys().map(String::as_str));
                bail!(
                    "there is no tag {to} in {}{}",
                    repos.join(" or "),
                    did_you_mean(to, known)
                )
            }
        }
    }

    fn plan_named(&self, pin: &'s Pin<'s>, tags: &Tags, plan: &mut MovePlan<'s>) -> Result<()> {
        let Some(to) = &self.request.to else {
            let rev = self.next_unasked(pin, tags, plan)?;
            self.send(pin, &rev, tags, plan);
            return Ok(());
        };
        if is_commit(to) || tags.contains_key(to) {
            self.send(pin, to, tags, plan);
        } else if let Some(tag) =
            Tag::parse(to).and_then(|release| self.spelled(tags, &release, pin.tag.as_ref()))
        {
            self.send(pin, &tag.text, tags, plan);
        } else {
            plan.untagged.push(Untagged {
                pin,
                tag: to.clone(),
            });
        }
        Ok(())
    }

    /// Where a named pin goes without `--to`.
    fn next_unasked(&self, pin: &Pin<'_>, tags: &Tags, plan: &mut MovePlan<'s>) -> Result<String> {
        let Pin { name, repo, .. } = pin;
        if self.request.relocates(pin) {
            let Some(tag) = self
                .current
                .and_then(|release| self.spelled(tags, release, pin.tag.as_ref()))
            else {
                bail!(
                    "{repo} has no tag for the set's release; say where `{name}` goes with --to TAG"
                )
            };
            return Ok(tag.text);
        }
        match &pin.tag {
            Some(own) => Ok(self
                .next_tag(pin, own, tags, plan)
                .unwrap_or_else(|| own.clone())
                .text),
            None if pin.hash().is_none() && !pin.rev.text.is_empty() => Ok(pin.rev.text.clone()),
            None => bail!(
                "`{name}` is not pinned to a release tag; say where it goes: rocm-scope update {name} --to TAG"
            ),
        }
    }

    /// A pin that fell behind the set catches up with it. Any other takes its repository's newest tag.
    fn next_tag(
        &self,
        pin: &Pin<'_>,
        own: &Tag,
        tags: &Tags,
        plan: &mut MovePlan<'s>,
    ) -> Option<Tag> {
        let behind = self
            .current
            .filter(|current| own.version < current.version && own.has_named_prefix());
        if let Some(tag) = behind.and_then(|current| self.spelled(tags, current, Some(own))) {
            return Some(tag);
        }
        let mut policy = self.policy.clone();
        if !own.has_named_prefix() || !self.spellings.iter().any(|prefix| prefix == own.prefix()) {
            policy.prefixes = plain_prefixes(&self.request.tag_prefixes);
            policy.max_major = self.request.max_major;
        }
        policy.prefixes.push(own.prefix().to_owned());
        policy.usual_suffix = own.usual_suffix().unwrap_or_default();
        let (newest, skipped_tags) = policy.choose(Some(&own.version), &[(pin.repo, tags)]);
        plan.skipped_tags.extend(skipped_tags);
        newest
    }

    fn send(&self, pin: &'s Pin<'s>, rev: &str, tags: &Tags, plan: &mut MovePlan<'s>) {
        let tag_has_moved = has_tag_moved(pin, tags);
        if tag_has_moved {
            plan.moved_tags.push(MovedTag {
                pin,
                now: tags.get(&pin.rev.text).cloned().flatten(),
            });
        }
        let repin =
            self.request.to.is_some() && (tag_has_moved || !self.request.is_for_whole_set());
        if rev != pin.rev.text || pin.hash().is_none() || repin {
            let mut method = pin.method.clone();
            if let PinHome::Json(_) = pin.home {
                method.full_ref = !is_commit(rev);
            }
            plan.moves.push(Move {
                pin,
                to: Revision::listed(pin.repo, rev, tags),
                method,
            });
        }
    }
}

fn prefixes_in_use(current: Option<&Tag>, members: &[&Pin<'_>]) -> Vec<String> {
    let tags = current
        .into_iter()
        .chain(members.iter().filter_map(|pin| pin.tag.as_ref()));
    tags.map(|tag| tag.prefix().to_owned()).collect()
}

/// Whether the pin's tag is gone, or is listed with another commit than the recorded one.
fn has_tag_moved(pin: &Pin<'_>, tags: &Tags) -> bool {
    let (Some(tag), Some(recorded)) = (&pin.tag, pin.recorded_commit()) else {
        return false;
    };
    match tags.get(&tag.text) {
        None => true,
        Some(listed) => listed.as_ref().is_some_and(|now| now != recorded),
    }
}
