//! Choosing a release among the tags of one or more repositories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::tag::{Tag, UsualSuffix};
use crate::model::{Repo, Tags};

/// What makes a tag eligible.
#[derive(Clone)]
pub struct Policy {
    /// In order of preference.
    pub prefixes: Vec<String>,
    pub max_major: Option<u64>,
    pub usual_suffix: UsualSuffix,
}

#[derive(Clone, Serialize)]
pub struct SkippedTag {
    pub tag: String,
    pub reason: String,
}

impl SkippedTag {
    pub fn above_cap(tag: &Tag, cap: u64) -> Self {
        Self {
            tag: tag.text.clone(),
            reason: format!(
                "it is above the major cap of {cap} (--max-major {})",
                tag.version.major
            ),
        }
    }
}

fn parsed(tags: &Tags) -> impl Iterator<Item = Tag> {
    tags.keys().filter_map(|name| Tag::parse(name))
}

/// The repository's tag for `release`: the very tag, else one with the release's prefix, else the
/// first of `prefixes` that it has.
pub fn spelling(tags: &Tags, release: &Tag, prefixes: &[&str]) -> Option<Tag> {
    let rank = |tag: &Tag| {
        [release.prefix()]
            .iter()
            .chain(prefixes)
            .position(|prefix| *prefix == tag.prefix())
    };
    let same = parsed(tags).filter(|tag| tag.version == release.version && rank(tag).is_some());
    same.min_by_key(|tag| {
        (
            tag.text != release.text,
            rank(tag),
            tag.number() != release.number(),
        )
    })
}

impl Policy {
    fn rank(&self, tag: &Tag) -> Option<usize> {
        self.prefixes
            .iter()
            .position(|prefix| prefix == tag.prefix())
    }

    /// Whether `tag` differs from `current` only in the commit that it names. Those have no order.
    fn is_sibling(&self, tag: &Tag, current: &Version) -> bool {
        let other = Version {
            pre: current.pre.clone(),
            ..tag.version.clone()
        };
        self.usual_suffix == UsualSuffix::Commit
            && tag.usual_suffix() == Some(UsualSuffix::Commit)
            && tag.version != *current
            && other == *current
    }

    fn objection(&self, tag: &Tag, current: Option<&Version>) -> Option<String> {
        let mut objections = Vec::new();
        if self.rank(tag).is_none() {
            objections.push(format!(
                "its prefix is not accepted (--tag-prefix '{}')",
                tag.prefix()
            ));
        }
        if let Some(cap) = self.max_major.filter(|cap| tag.version.major > *cap) {
            objections.push(SkippedTag::above_cap(tag, cap).reason);
        }
        if !tag.suffix().is_empty() && tag.usual_suffix().as_ref() != Some(&self.usual_suffix) {
            objections.push("it is a pre-release (--to takes it)".to_owned());
        }
        if current.is_some_and(|current| self.is_sibling(tag, current)) {
            objections
                .push("only its commit differs, so it may be older (--to takes it)".to_owned());
        }
        (!objections.is_empty()).then(|| objections.join(", and "))
    }

    /// The highest eligible tag above `current` that all of `repos` have, and the higher ones that lost.
    pub fn choose(
        &self,
        current: Option<&Version>,
        repos: &[(&Repo, &Tags)],
    ) -> (Option<Tag>, Vec<SkippedTag>) {
        let mut newer: BTreeMap<Reverse<Version>, Vec<(&Repo, Tag)>> = BTreeMap::new();
        for (repo, tags) in repos {
            for tag in parsed(tags).filter(|tag| {
                current
                    .is_none_or(|current| tag.version > *current || self.is_sibling(tag, current))
            }) {
                newer
                    .entry(Reverse(tag.version.clone()))
                    .or_default()
                    .push((repo, tag));
            }
        }
        let mut skipped_tags = Vec::new();
        for mut spellings in newer.into_values() {
            spellings.sort_by_key(|(_, tag)| self.rank(tag).unwrap_or(usize::MAX));
            let best = &spellings[0].1;
            let has_it = |repo: &Repo| {
                spellings
                    .iter()
                    .any(|(owner, tag)| *owner == repo && self.rank(tag).is_some())
            };
            let lacking: Vec<String> = repos
                .iter()
                .filter(|(repo, _)| !has_it(repo))
                .map(|(repo, _)| repo.to_string())
                .collect();
            let absence = (!lacking.is_empty())
                .then(|| format!("it is missing from {}", lacking.join(" and ")));
            match self.objection(best, current).or(absence) {
                Some(reason) => skipped_tags.push(SkippedTag {
                    tag: best.text.clone(),
                    reason,
                }),
                None => return (Some(best.clone()), skipped_tags),
            }
        }
        (None, skipped_tags)
    }
}
