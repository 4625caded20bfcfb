//! Decides which pin goes to which tag. Nothing here touches the network or the disk.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::Request;
use super::pins::{Pin, Store};
use super::release::{PassedOver, Policy, spelling};
use super::tag::{Tag, plain_prefix};
use crate::scope::Tree;
use crate::scope::config::Release;
use crate::scope::model::{Method, Origin, Repo, Scope, Transport};
use crate::text::did_you_mean;
use crate::upstream::{Revision, Tags, is_commit};

pub type Listings = BTreeMap<Repo, Tags>;

pub struct Move<'s> {
    pub pin: &'s Pin<'s>,
    pub to: Revision,
    pub method: Method,
}

impl Move<'_> {
    /// What Nix will ask for. `nix/sources.nix` takes a packed archive by its commit.
    pub fn as_fetched(&self) -> Result<Revision> {
        if !matches!(
            (&self.pin.store, &self.method.transport),
            (Store::Json(_), Transport::Archive { unpack: false })
        ) {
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

#[derive(Default)]
pub struct Plan<'s> {
    /// The set's release before and after. `None` when only named pins move.
    pub release: Option<(String, String)>,
    /// Each anchor at the release, for looking up where a project went.
    pub anchors: Vec<Revision>,
    pub moves: Vec<Move<'s>>,
    /// Pins whose repository lacks the tag that they must go to.
    pub untagged: Vec<(&'s Pin<'s>, String)>,
    pub stays: Vec<(&'s Pin<'s>, &'static str)>,
    pub passed_over: Vec<PassedOver>,
    /// Pins whose tag is no longer at the recorded commit, with where it is now.
    pub moved_tags: Vec<(&'s Pin<'s>, Option<String>)>,
}

pub struct Planner<'s> {
    request: &'s Request,
    pins: &'s [Pin<'s>],
    /// The release that most of the set is on.
    current: Option<&'s Tag>,
    policy: Policy,
    /// Prefixes under which a repository may spell the set's release.
    spellings: Vec<String>,
    /// The pins that are asked to move.
    chosen: Vec<&'s Pin<'s>>,
    held: Vec<&'s Pin<'s>>,
    anchors: Vec<&'s Repo>,
}

pub fn find<'s>(
    tree: &Tree,
    scope: &Scope,
    pins: &'s [Pin<'s>],
    name: &str,
) -> Result<&'s Pin<'s>> {
    let package = scope.package(name);
    let owner = package.and_then(|package| package.alias_of.as_deref());
    if let Some(pin) = [Some(name), owner]
        .into_iter()
        .flatten()
        .find_map(|name| pins.iter().find(|pin| pin.answers_to(name)))
    {
        return Ok(pin);
    }
    let stored = tree
        .pins
        .as_ref()
        .and_then(|file| file.pins.get(name))
        .map(|pin| &pin.origin);
    let origin = package.map(|package| {
        package.source.as_ref().and_then(|source| {
            source
                .as_ref()
                .map(|source| source.origin.as_ref())
                .transpose()
        })
    });
    match (stored, origin) {
        (Some(Origin::Url(url)), _) | (_, Some(Ok(Some(Origin::Url(url))))) => {
            bail!("`{name}` comes from {url}, which has no tags to follow; edit its pin by hand")
        }
        (_, Some(Err(fault))) => bail!(
            "the source of `{name}` is unknown at {}: {}",
            fault.location,
            fault.message
        ),
        (_, Some(Ok(_))) => bail!("`{name}` has no source on GitHub"),
        (_, None) => {
            let names = scope
                .packages
                .iter()
                .map(|package| package.name.as_str())
                .chain(pins.iter().map(|pin| pin.name.as_str()));
            bail!(
                "the scope has no package `{name}`{}",
                did_you_mean(name, names)
            )
        }
    }
}

/// The most common version, in its most common spelling. A name such as `rocm-` outranks a bare number.
pub fn current_release<'s>(pins: &'s [Pin<'s>], accepted: &[String]) -> Option<&'s Tag> {
    let tags = || {
        pins.iter()
            .filter(|pin| !pin.is_second_source() && !pin.is_borrowed)
            .filter_map(|pin| pin.tag.as_ref())
    };
    tags().max_by_key(|tag| {
        let is_family =
            tag.has_named_prefix() || accepted.iter().any(|prefix| prefix == tag.prefix());
        let alike = |same: fn(&Tag, &Tag) -> bool| tags().filter(|other| same(tag, other)).count();
        (
            is_family,
            alike(|a, b| a.version == b.version),
            tag.version.clone(),
            alike(|a, b| a.text == b.text),
        )
    })
}

pub fn is_on(pin: &Pin<'_>, release: Option<&Tag>) -> bool {
    let spells = |(tag, release): (&Tag, &Tag)| {
        tag.version == release.version
            && (tag.has_named_prefix() || tag.prefix() == release.prefix())
    };
    !pin.is_borrowed && pin.tag.as_ref().zip(release).is_some_and(spells)
}

/// The monorepos, of which several pins take different parts; with none, the repository of most packages.
fn default_anchors<'s>(members: &[&'s Pin<'s>], moving: &[&'s Pin<'s>]) -> Vec<&'s Repo> {
    let repos: BTreeSet<&Repo> = moving.iter().map(|pin| pin.repo).collect();
    let of = |repo: &'s Repo| members.iter().filter(move |pin| pin.repo == repo);
    let is_monorepo = |repo: &&'s Repo| {
        let parts = of(repo).filter_map(|pin| match &pin.method.transport {
            Transport::Git {
                sparse_checkout, ..
            } if !sparse_checkout.is_empty() => Some(sparse_checkout.as_slice()),
            Transport::Asset { name, .. } => Some(std::slice::from_ref(name)),
            _ => None,
        });
        parts.collect::<BTreeSet<_>>().len() > 1
    };
    let monorepos: Vec<&Repo> = repos.iter().copied().filter(is_monorepo).collect();
    let busiest = repos.iter().copied().rev().max_by_key(|repo| {
        of(repo)
            .flat_map(|pin| &pin.packages)
            .filter(|package| package.alias_of.is_none())
            .count()
    });
    if monorepos.is_empty() {
        busiest.into_iter().collect()
    } else {
        monorepos
    }
}

impl<'s> Planner<'s> {
    pub fn new(
        tree: &Tree,
        scope: &Scope,
        pins: &'s [Pin<'s>],
        request: &'s Request,
    ) -> Result<Self> {
        let unset = Release::default();
        let settings = tree
            .config
            .as_ref()
            .map_or(&unset, |config| &config.settings.release);
        let plain = |prefixes: &[String]| {
            prefixes
                .iter()
                .map(|prefix| plain_prefix(prefix).to_owned())
                .collect::<Vec<_>>()
        };
        let (asked, configured) = (plain(&request.tag_prefixes), plain(&settings.tag_prefixes));
        let current = current_release(pins, &[asked.as_slice(), &configured].concat());
        let members: Vec<&Pin<'_>> = pins
            .iter()
            .filter(|pin| is_on(pin, current) || request.relocates(pin))
            .collect();
        let in_use: Vec<String> = current
            .into_iter()
            .chain(members.iter().filter_map(|pin| pin.tag.as_ref()))
            .map(|tag| tag.prefix().to_owned())
            .collect();

        let resolve = |names: &[String]| {
            names
                .iter()
                .map(|name| find(tree, scope, pins, name))
                .collect::<Result<Vec<_>>>()
        };
        let (mut chosen, held) = (resolve(&request.names)?, resolve(&request.hold)?);
        // A second source that follows a package's version goes, or stays, with that package.
        let with_followers = |leaders: &[&'s Pin<'s>], pin: &Pin<'_>| {
            let follows = |leader: &Pin<'_>| {
                pin.is_second_source()
                    && pin.rev.literals.iter().any(|(_, literal)| {
                        leader.rev.literals.iter().any(|(_, own)| own == literal)
                    })
            };
            leaders
                .iter()
                .any(|leader| leader.name == pin.name || follows(leader))
        };
        let held: Vec<_> = pins
            .iter()
            .filter(|pin| with_followers(&held, pin))
            .collect();
        chosen = if request.names.is_empty() {
            members.clone()
        } else {
            pins.iter()
                .filter(|pin| with_followers(&chosen, pin))
                .collect()
        };
        chosen.retain(|pin| !with_followers(&held, pin));

        let mut anchors = Vec::new();
        for anchor in &settings.anchors {
            let known = pins
                .iter()
                .map(|pin| pin.repo)
                .find(|repo| repo.to_string().eq_ignore_ascii_case(anchor.get_ref()));
            match (known, &tree.config) {
                (None, Some(config)) => {
                    return Err(config
                        .fault(anchor, "no pin comes from this repository")
                        .into());
                }
                _ => anchors.extend(known),
            }
        }
        if anchors.is_empty() {
            anchors = default_anchors(&members, &chosen);
        }
        let spellings = [asked.as_slice(), &configured, &in_use].concat();
        let policy = Policy {
            prefixes: [asked, configured, in_use]
                .into_iter()
                .find(|prefixes| !prefixes.is_empty())
                .unwrap_or_default(),
            max_major: request
                .max_major
                .or(settings.max_major)
                .or(current.map(|tag| tag.version.major)),
            usual_suffix: String::new(),
        };
        Ok(Self {
            request,
            pins,
            current,
            policy,
            spellings,
            chosen,
            held,
            anchors,
        })
    }

    /// The repositories whose tags `plan` needs.
    pub fn repos(&self) -> BTreeSet<&'s Repo> {
        let anchors = self
            .anchors
            .iter()
            .copied()
            .filter(|_| self.request.names.is_empty());
        self.chosen
            .iter()
            .map(|pin| pin.repo)
            .chain(anchors)
            .collect()
    }

    pub fn plan(&self, listings: &Listings) -> Result<Plan<'s>> {
        let mut plan = Plan::default();
        if self.request.names.is_empty() {
            self.plan_set(listings, &mut plan)?;
        } else {
            for pin in &self.chosen {
                self.plan_named(pin, &listings[pin.repo], &mut plan)?;
            }
        }
        Ok(plan)
    }

    fn spelled(&self, tags: &Tags, release: &Tag, own: Option<&Tag>) -> Option<Tag> {
        let prefixes: Vec<&str> = own
            .map(Tag::prefix)
            .into_iter()
            .chain(self.spellings.iter().map(String::as_str))
            .collect();
        spelling(tags, release, &prefixes)
    }

    fn plan_set(&self, listings: &Listings, plan: &mut Plan<'s>) -> Result<()> {
        let current = self
            .current
            .context("no package of this scope is pinned to a release tag on GitHub")?;
        let anchors: Vec<(&Repo, &Tags)> = self
            .anchors
            .iter()
            .map(|repo| (*repo, &listings[*repo]))
            .collect();
        let (newer, passed_over) = match &self.request.to {
            Some(to) => (Some(self.named_release(to, &anchors)?), Vec::new()),
            None => self.policy.choose(Some(&current.version), &anchors),
        };
        let release = newer.as_ref().unwrap_or(current);
        plan.release = Some((current.text.clone(), release.text.clone()));
        plan.passed_over = passed_over;
        plan.anchors = anchors
            .iter()
            .filter_map(|(repo, tags)| {
                Some(revision(
                    repo,
                    &self.spelled(tags, release, None)?.text,
                    tags,
                ))
            })
            .collect();

        for pin in self.pins {
            let is = |group: &[&Pin<'_>]| group.iter().any(|other| other.name == pin.name);
            if !is(&self.chosen) {
                plan.stays.push((
                    pin,
                    if is(&self.held) {
                        "held"
                    } else if pin.is_borrowed {
                        "its recipe is outside the scope"
                    } else if pin.tag.is_some() {
                        "it has a version of its own"
                    } else {
                        "it is not pinned to a release tag"
                    },
                ));
            } else if newer.is_none() && !self.request.relocates(pin) {
                self.send(pin, &pin.rev.text, &listings[pin.repo], plan);
            } else {
                match self.spelled(&listings[pin.repo], release, pin.tag.as_ref()) {
                    Some(tag) => self.send(pin, &tag.text, &listings[pin.repo], plan),
                    None => plan.untagged.push((pin, release.text.clone())),
                }
            }
        }
        Ok(())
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
                let hint = did_you_mean(
                    to,
                    anchors
                        .iter()
                        .flat_map(|(_, tags)| tags.keys().map(String::as_str)),
                );
                bail!("there is no tag {to} in {}{hint}", repos.join(" or "))
            }
        }
    }

    fn plan_named(&self, pin: &'s Pin<'s>, tags: &Tags, plan: &mut Plan<'s>) -> Result<()> {
        let target = match (&self.request.to, &pin.tag) {
            (Some(to), _) if is_commit(to) || tags.contains_key(to) => to.clone(),
            (Some(to), own) => match Tag::parse(to)
                .and_then(|release| self.spelled(tags, &release, own.as_ref()))
            {
                Some(tag) => tag.text,
                None => {
                    plan.untagged.push((pin, to.clone()));
                    return Ok(());
                }
            },
            (None, own) if self.request.relocates(pin) => match self
                .current
                .and_then(|release| self.spelled(tags, release, own.as_ref()))
            {
                Some(tag) => tag.text,
                None => {
                    bail!(
                        "{} has no tag for the set's release; say where `{}` goes with --to TAG",
                        pin.repo,
                        pin.name
                    )
                }
            },
            (None, Some(own)) => self
                .next_for(pin, own, tags, plan)
                .map_or_else(|| own.text.clone(), |tag| tag.text),
            (None, None) if pin.hash().is_none() && !pin.rev.text.is_empty() => {
                pin.rev.text.clone()
            }
            (None, None) => bail!(
                "`{0}` is not pinned to a release tag; say where it goes: rocm-scope update {0} --to TAG",
                pin.name
            ),
        };
        self.send(pin, &target, tags, plan);
        Ok(())
    }

    /// A pin that fell behind the set catches up with it. Any other takes its repository's newest tag.
    fn next_for(&self, pin: &Pin<'_>, own: &Tag, tags: &Tags, plan: &mut Plan<'s>) -> Option<Tag> {
        let behind = self
            .current
            .filter(|current| own.version < current.version && own.has_named_prefix());
        if let Some(tag) = behind.and_then(|current| self.spelled(tags, current, Some(own))) {
            return Some(tag);
        }
        let mut policy = self.policy.clone();
        if !own.has_named_prefix() || !self.spellings.iter().any(|prefix| prefix == own.prefix()) {
            policy.prefixes = self
                .request
                .tag_prefixes
                .iter()
                .map(|prefix| plain_prefix(prefix).to_owned())
                .collect();
            policy.max_major = self.request.max_major;
        }
        policy.prefixes.push(own.prefix().to_owned());
        if own.suffix().chars().all(|c| c.is_ascii_alphabetic()) {
            policy.usual_suffix = own.suffix().to_owned();
        }
        let (newest, passed_over) = policy.choose(Some(&own.version), &[(pin.repo, tags)]);
        plan.passed_over.extend(passed_over);
        newest
    }

    fn send(&self, pin: &'s Pin<'s>, rev: &str, tags: &Tags, plan: &mut Plan<'s>) {
        let to = revision(pin.repo, rev, tags);
        let listed = tags.get(&pin.rev.text);
        let has_moved = pin.tag.is_some()
            && pin.recorded_commit().is_some_and(|recorded| {
                listed.is_none_or(|now| now.as_ref().is_some_and(|now| now != recorded))
            });
        if has_moved {
            plan.moved_tags.push((pin, listed.cloned().flatten()));
        }
        let repin = self.request.to.is_some() && (has_moved || !self.request.names.is_empty());
        if rev != pin.rev.text || pin.hash().is_none() || repin {
            let mut method = pin.method.clone();
            if let Store::Json(_) = pin.store {
                method.full_ref = !is_commit(rev);
            }
            plan.moves.push(Move { pin, to, method });
        }
    }
}

pub fn revision(repo: &Repo, rev: &str, tags: &Tags) -> Revision {
    let commit = if is_commit(rev) {
        Some(rev.to_owned())
    } else {
        tags.get(rev).cloned().flatten()
    };
    Revision {
        repo: repo.clone(),
        rev: rev.to_owned(),
        commit,
    }
}

impl Request {
    fn relocates(&self, pin: &Pin<'_>) -> bool {
        self.relocations
            .iter()
            .any(|relocation| pin.answers_to(&relocation.name))
    }
}
