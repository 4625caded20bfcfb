//! Guesses where in the monorepos a project has gone, for the message that refuses a bump.

use super::Refusal;
use super::pins::Pin;
use super::plan::Plan;
use crate::upstream::{Revision, Upstream};

const LEAST_SIMILARITY: f64 = 0.75;

/// The folders of some revisions.
pub struct Homes(Vec<(String, String)>);

fn squeezed(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

impl Homes {
    /// A revision that cannot be read costs only the hint.
    pub fn among<'r>(
        upstream: &Upstream<'_>,
        revisions: impl IntoIterator<Item = &'r Revision>,
    ) -> Self {
        let mut folders = Vec::new();
        for revision in revisions {
            match upstream
                .checkout(revision)
                .and_then(|mut checkout| checkout.top_folders())
            {
                Ok(found) => folders.extend(
                    found
                        .into_iter()
                        .map(|folder| (revision.repo.to_string(), folder)),
                ),
                Err(error) => upstream
                    .progress
                    .note(&format!("cannot look for moved projects: {error:#}")),
            }
        }
        Self(folders)
    }

    /// "; it may now be …", or nothing. Of equally good folders the shallowest, then the first, wins.
    pub fn hint(&self, pin: &str, names: &[&str]) -> String {
        let similarity = |folder: &str| {
            let last = squeezed(folder.rsplit('/').next().unwrap_or(folder));
            let score = |name: String| {
                let nested = name.len().min(last.len()) >= 4
                    && (name.contains(&last) || last.contains(&name));
                strsim::normalized_damerau_levenshtein(&name, &last).max(if nested {
                    LEAST_SIMILARITY
                } else {
                    0.0
                })
            };
            names
                .iter()
                .map(|name| score(squeezed(name)))
                .fold(0.0, f64::max)
        };
        let scored = self.0.iter().map(|(repo, folder)| {
            (
                similarity(folder),
                folder.matches('/').count(),
                repo,
                folder,
            )
        });
        let best = scored
            .filter(|(score, ..)| *score >= LEAST_SIMILARITY)
            .min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        best.map_or_else(String::new, |(_, _, repo, folder)| {
            format!("; it may now be {folder} in {repo} (--move {pin}={repo}:{folder})")
        })
    }
}

pub fn explain_missing_tags(upstream: &Upstream<'_>, plan: &Plan<'_>) -> Vec<Refusal> {
    if plan.untagged.is_empty() {
        return Vec::new();
    }
    let homes = Homes::among(upstream, &plan.anchors);
    let explain = |(pin, tag): &(&Pin<'_>, String)| {
        let is_anchor = !pin.method.sparse_checkout().is_empty();
        let hint = homes.hint(
            &pin.name,
            &[
                &pin.name,
                if is_anchor { &pin.name } else { &pin.repo.name },
            ],
        );
        Refusal {
            name: pin.name.clone(),
            reason: format!("{} has no tag for {tag}{hint}", pin.repo),
        }
    };
    plan.untagged.iter().map(explain).collect()
}
