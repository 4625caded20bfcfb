//! Files and directories that are new to a build: scripts, paths outside its checkout, and projects of a monorepo.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Advice, Adviser, Batch, Project, Step};
use crate::model::Origin;
use crate::port::jobs::Side;

/// As in `projects/clr`.
const DEPTH_OF_PROJECTS: usize = 2;

/// Nix's sandbox has only `/bin/sh`.
fn missing_interpreter(project: &Project<'_>, script: &Path) -> Option<String> {
    let bytes = project.files.read(script)?;
    let line = String::from_utf8_lossy(
        bytes
            .strip_prefix(b"#!")?
            .split(|byte| *byte == b'\n')
            .next()?,
    )
    .trim()
    .to_owned();
    (line.starts_with('/') && line.split_whitespace().next() != Some("/bin/sh")).then_some(line)
}

pub(super) fn new_scripts(step: &Step<'_>, with_patched_shebangs: &[PathBuf]) -> Vec<Advice> {
    let mut remarks = Vec::new();
    for (script, place) in &step.new.facts.programs {
        let name = script.strip_prefix(&step.new.root).unwrap_or(script);
        let earlier = step.old.root.join(name);
        let is_old = step.old.facts.programs.contains_key(&earlier)
            && missing_interpreter(&step.old, &earlier).is_some();
        let is_patched = with_patched_shebangs
            .iter()
            .any(|patched| script.starts_with(patched));
        if let Some(interpreter) =
            missing_interpreter(&step.new, script).filter(|_| !is_old && !is_patched)
        {
            let message = format!(
                "{place} runs this script, and a build has no `{interpreter}`; give it to patchShebangs"
            );
            remarks.push(Advice {
                attribute: Some("postPatch"),
                ..Advice::new("new-script", name.display().to_string(), message)
            });
        }
    }
    remarks
}

fn outside_checkout(item: String, message: String) -> Advice {
    Advice {
        attribute: Some("sparseCheckout"),
        ..Advice::new("outside-checkout", item, message)
    }
}

fn project_of(path: &Path) -> PathBuf {
    path.iter().take(DEPTH_OF_PROJECTS).collect()
}

impl Adviser<'_> {
    fn directories_of(&self, side: &Side) -> Result<BTreeSet<PathBuf>> {
        Ok(self
            .upstream
            .checkout(&side.revision)?
            .top_directories()?
            .into_iter()
            .map(PathBuf::from)
            .collect())
    }

    pub(super) fn paths_outside(&self, step: &Step<'_>) -> Vec<Advice> {
        let reached_before =
            BTreeSet::from_iter(step.old.facts.outside.keys().map(|path| project_of(path)));
        let new = step
            .new
            .facts
            .outside
            .iter()
            .filter(|(path, _)| !reached_before.contains(&project_of(path)));
        let new = Vec::from_iter(new);
        let Some(side) = step.job.new.as_ref().filter(|_| !new.is_empty()) else {
            return Vec::new();
        };
        let directories = match self.directories_of(side) {
            Ok(directories) => directories,
            Err(error) => {
                return vec![outside_checkout(
                    "sparseCheckout".to_owned(),
                    format!("CMake reaches outside of it, and {error:#}"),
                )];
            }
        };
        let mut remarks = BTreeMap::new();
        for (path, place) in new {
            // A file directly in a top directory, such as cmake/x.cmake, needs that directory.
            let project = project_of(path);
            let directory = if directories.contains(&project) {
                Some(project.as_path())
            } else {
                project
                    .parent()
                    .filter(|_| project == *path && path.extension().is_some())
            };
            if let Some(directory) = directory.filter(|directory| {
                directories.contains(*directory) && !side.cone.has_files_of(directory)
            }) {
                let message = format!(
                    "{place} reaches {}, outside the sparse checkout; add \"{}\" to it",
                    path.display(),
                    directory.display()
                );
                remarks
                    .entry(directory.display().to_string())
                    .or_insert(message);
            }
        }
        remarks
            .into_iter()
            .map(|(directory, message)| outside_checkout(directory, message))
            .collect()
    }

    pub(super) fn new_projects(&self, batch: &Batch<'_, '_>) -> Vec<Advice> {
        let sides = batch
            .jobs
            .iter()
            .filter_map(|job| job.moved_from().zip(job.new.as_ref()));
        let mut sparse = sides.filter(|(old, new)| {
            old.revision.repo == new.revision.repo && !new.cone.is_everything()
        });
        let Some((old, new)) = sparse.next() else {
            return Vec::new();
        };
        let repo = &new.revision.repo;
        let advice = |item: String, message: String| Advice {
            package: repo.to_string(),
            ..Advice::new("new-project", item, message)
        };
        let (before, now) = match self
            .directories_of(old)
            .and_then(|before| Ok((before, self.directories_of(new)?)))
        {
            Ok(directories) => directories,
            Err(error) => {
                return vec![advice(
                    "projects".to_owned(),
                    format!("they cannot be listed: {error:#}"),
                )];
            }
        };

        let mut taken = BTreeSet::new();
        for source in self
            .scope
            .packages
            .iter()
            .flat_map(|package| package.sources())
        {
            if let Ok(Origin::GitHub {
                repo: own, method, ..
            }) = &source.origin
                && own == repo
            {
                taken.extend(
                    method
                        .cone()
                        .directories()
                        .iter()
                        .map(|directory| project_of(directory)),
                );
            }
        }
        let homes = BTreeSet::from_iter(
            taken
                .iter()
                .filter_map(|directory| directory.parent())
                .filter(|home| !home.as_os_str().is_empty()),
        );
        let is_untaken = |directory: &&PathBuf| {
            directory.parent().is_some_and(|home| homes.contains(home))
                && !directory.ancestors().any(|above| taken.contains(above))
        };
        let new_ones = now.difference(&before).filter(is_untaken);
        new_ones
            .map(|directory| {
                advice(
                    directory.display().to_string(),
                    "a new project, which no package takes".to_owned(),
                )
            })
            .collect()
    }
}
