//! Guesses where in the monorepos a project has gone, for the message that refuses a bump.

use super::Upstream;
use crate::model::{Repo, Revision};
use crate::release::{MovePlan, Refusal};

const LEAST_SIMILARITY: f64 = 0.75;
/// A shorter name is inside too many others.
const SHORTEST_NESTED_NAME: usize = 4;

/// The directories of some revisions.
pub struct ProjectDirectories(Vec<ProjectDirectory>);

struct ProjectDirectory {
    repo: Repo,
    directory: String,
}

fn squeezed(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

fn similarity(a: &str, b: &str) -> f64 {
    let (a, b) = (squeezed(a), squeezed(b));
    let is_nested =
        a.len().min(b.len()) >= SHORTEST_NESTED_NAME && (a.contains(&b) || b.contains(&a));
    strsim::normalized_damerau_levenshtein(&a, &b).max(if is_nested {
        LEAST_SIMILARITY
    } else {
        0.0
    })
}

impl ProjectDirectory {
    fn score(&self, names: &[&str]) -> f64 {
        let own = self.directory.rsplit('/').next().unwrap_or(&self.directory);
        names
            .iter()
            .map(|name| similarity(name, own))
            .fold(0.0, f64::max)
    }

    fn depth(&self) -> usize {
        self.directory.matches('/').count()
    }
}

impl ProjectDirectories {
    /// A revision that cannot be read costs only the hint.
    pub fn among<'r>(
        upstream: &Upstream<'_>,
        revisions: impl IntoIterator<Item = &'r Revision>,
    ) -> Self {
        let mut projects = Vec::new();
        for revision in revisions {
            match upstream
                .checkout(revision)
                .and_then(|mut checkout| checkout.top_directories())
            {
                Ok(directories) => {
                    projects.extend(directories.into_iter().map(|directory| ProjectDirectory {
                        repo: revision.repo.clone(),
                        directory,
                    }))
                }
                Err(error) => upstream
                    .progress
                    .note(&format!("cannot look for moved projects: {error:#}")),
            }
        }
        Self(projects)
    }

    /// The directory such as `projects/x` that has one of these names, if there is no second.
    pub fn only_project_called(&self, names: &[&str]) -> Option<(&Repo, &str)> {
        match Vec::from_iter(
            self.0
                .iter()
                .filter(|project| project.depth() == 1 && project.score(names) >= 1.0),
        )[..]
        {
            [only] => Some((&only.repo, &only.directory)),
            _ => None,
        }
    }

    /// "; it may now be …", or nothing. Of equally good directories the shallowest, then the first, wins.
    pub fn hint(&self, pin: &str, names: &[&str]) -> String {
        let likely = self
            .0
            .iter()
            .filter(|project| project.score(names) >= LEAST_SIMILARITY);
        match likely.min_by(|a, b| {
            b.score(names)
                .total_cmp(&a.score(names))
                .then(a.depth().cmp(&b.depth()))
        }) {
            Some(ProjectDirectory { repo, directory }) => {
                format!("; it may now be {directory} in {repo} (--move {pin}={repo}:{directory})")
            }
            None => String::new(),
        }
    }
}

pub fn explain_missing_tags(upstream: &Upstream<'_>, plan: &MovePlan<'_>) -> Vec<Refusal> {
    if plan.untagged.is_empty() {
        return Vec::new();
    }
    let projects = ProjectDirectories::among(upstream, &plan.anchors);
    let mut refusals = Vec::new();
    for lack in &plan.untagged {
        let (pin, tag) = (lack.pin, &lack.tag);
        let mut names = vec![pin.name.as_str()];
        // A monorepo's name says nothing about one of its projects.
        if pin.method.sparse_checkout().is_empty() {
            names.push(&pin.repo.name);
        }
        let hint = projects.hint(&pin.name, &names);
        refusals.push(Refusal::new(
            pin,
            format!("{} has no tag for {tag}{hint}", pin.repo),
        ));
    }
    refusals
}
