//! Sources whose revision another project dictates: by a submodule, a CMake download or a line in a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Advice, Adviser, AutoFix, Project, Step};
use crate::model::build::HOLE;
use crate::model::{Origin, Repo, is_commit};
use crate::port::jobs::Side;
use crate::upstream::history::SHORTEST_COMMIT;

const LISTS: [&str; 5] = ["*.cmake", "*.ini", "*.json", "*.toml", "*.txt"];

/// A revision, and the place that names it.
type NamedRevision = (String, String);

fn is_url_of(url: &str, repo: &Repo) -> bool {
    let name = url
        .trim()
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit('/')
        .next();
    name.is_some_and(|name| name.eq_ignore_ascii_case(&repo.name))
}

fn is_same_revision(a: &str, b: &str) -> bool {
    let shortens = |short: &str, long: &str| {
        short.len() >= SHORTEST_COMMIT && is_commit(long) && long.starts_with(short)
    };
    a == b || shortens(a, b) || shortens(b, a)
}

fn word_at(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter))
        .next()
        .unwrap_or("")
}

impl Project<'_> {
    /// Each line of the CMake files that are reached, and of the lists in the top directory, with its file and number.
    fn lines(&self) -> Vec<(PathBuf, usize, String)> {
        let lists = LISTS
            .iter()
            .flat_map(|pattern| self.files.glob(&self.root, pattern))
            .map(|name| self.root.join(name));
        let mut lines = Vec::new();
        for file in BTreeSet::from_iter(lists.chain(self.facts.files.iter().cloned())) {
            let text = self
                .files
                .read(&file)
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
                .unwrap_or_default();
            let code = text
                .lines()
                .enumerate()
                .filter(|(_, line)| !line.trim_start().starts_with('#'));
            lines.extend(
                code.map(|(index, line)| (file.clone(), index + 1, line.trim().to_owned())),
            );
        }
        lines
    }

    fn downloaded(&self, repo: &Repo) -> Option<NamedRevision> {
        let mut downloads = self
            .facts
            .revisions
            .iter()
            .filter(|(url, (revision, _))| is_url_of(url, repo) && !revision.contains(HOLE));
        downloads.next().map(|(_, named)| named.clone())
    }

    fn submodule(&self, repo: &Repo) -> Option<PathBuf> {
        [self.root.as_path(), Path::new("")]
            .into_iter()
            .find_map(|directory| {
                let bytes = self.files.read(&directory.join(".gitmodules"))?;
                let text = String::from_utf8_lossy(&bytes);
                text.split("[submodule").find_map(|section| {
                    let value = |key: &str| {
                        section.lines().find_map(|line| {
                            line.trim().strip_prefix(key)?.trim().strip_prefix('=')
                        })
                    };
                    let path = directory.join(
                        value("path")
                            .filter(|_| value("url").is_some_and(|url| is_url_of(url, repo)))?
                            .trim(),
                    );
                    path.starts_with(&self.root).then_some(path)
                })
            })
    }
}

/// In the line that names `repo@…`, or that had the pinned revision at the old release.
fn in_lines(
    old: &[(PathBuf, usize, String)],
    new: &[(PathBuf, usize, String)],
    repo: &Repo,
    pinned: &str,
) -> Option<(String, NamedRevision)> {
    let mark = format!("/{}@", repo.name.to_ascii_lowercase());
    // A bare number may be anything's version.
    let is_telling = pinned.contains(|letter: char| letter.is_ascii_alphabetic() && letter != 'v');
    old.iter().find_map(|(file, _, line)| {
        let after_mark = line
            .to_ascii_lowercase()
            .find(&mark)
            .map(|start| start + mark.len());
        let start =
            after_mark.or_else(|| line.find(pinned).filter(|start| is_telling && *start > 0))?;
        let (lead, rest) = line.split_at(start);
        let is_same_line = |(other, _, line): &&(PathBuf, usize, String)| {
            other.file_name() == file.file_name() && line.starts_with(lead)
        };
        // A line such as `GIT_TAG …` may be there for several projects.
        let [(file, number, line)] = Vec::from_iter(new.iter().filter(is_same_line))[..] else {
            return None;
        };
        Some((
            word_at(rest).to_owned(),
            (
                word_at(&line[start..]).to_owned(),
                format!("{}:{number}", file.display()),
            ),
        ))
    })
}

impl Adviser<'_> {
    pub(super) fn second_sources(&self, step: &Step<'_>) -> Vec<Advice> {
        let package = step.job.package;
        let others = package
            .deps
            .iter()
            .filter_map(|name| Some((self.scope.package(name)?.known_source()?, Some(name))));
        let mut lines = None;
        let mut remarks = Vec::new();
        for (source, owner) in package
            .extra_sources
            .iter()
            .map(|source| (source, None))
            .chain(others)
        {
            let Ok(Origin::GitHub { repo, rev, .. }) = &source.origin else {
                continue;
            };
            // What has a tag of the set's goes with the set.
            let is_of_set = [&step.job.old, &step.job.new]
                .into_iter()
                .flatten()
                .any(|side| side.revision.rev == rev.text || side.revision.repo == *repo);
            if is_of_set || rev.text.is_empty() {
                continue;
            }
            let (old_lines, new_lines) =
                lines.get_or_insert_with(|| (step.old.lines(), step.new.lines()));
            let in_cmake = step
                .old
                .downloaded(repo)
                .map(|(revision, _)| revision)
                .zip(step.new.downloaded(repo));
            let change = match self.in_submodule(step, repo) {
                Ok(change) => change
                    .or(in_cmake)
                    .or_else(|| in_lines(old_lines, new_lines, repo, &rev.text)),
                Err(error) => {
                    remarks.push(Advice::new(
                        "not-followed",
                        repo.to_string(),
                        format!("its submodule's commit cannot be read: {error:#}"),
                    ));
                    continue;
                }
            };
            if let Some((old, (new, place))) = change
                && !new.is_empty()
                && !is_same_revision(&old, &new)
                && !is_same_revision(&rev.text, &new)
            {
                let inline = || format!("{}.{}", package.name, repo.name);
                let pin = owner
                    .or(source.pin.as_ref())
                    .cloned()
                    .unwrap_or_else(inline);
                // Another package, or a pin that was not upstream's choice before, is the maintainer's to move.
                let is_certain = owner.is_none() && is_same_revision(&old, &rev.text);
                let message = format!("{place} now asks for {new}, and the pin is at {}", rev.text);
                remarks.push(Advice {
                    place: Some(
                        self.locator()
                            .source(owner.unwrap_or(&package.name), source),
                    ),
                    fix: Some(format!("run `rocm-scope bump {pin} --to {new}`")),
                    spoils_build: is_certain,
                    repair: is_certain.then_some(AutoFix::MovePin { pin, to: new }),
                    ..Advice::new("second-source-changed", repo.to_string(), message)
                });
            }
        }
        remarks
    }

    fn in_submodule(
        &self,
        step: &Step<'_>,
        repo: &Repo,
    ) -> Result<Option<(String, NamedRevision)>> {
        let commit =
            |project: &Project<'_>, side: &Option<Side>| -> Result<Option<NamedRevision>> {
                let Some((path, side)) = project.submodule(repo).zip(side.as_ref()) else {
                    return Ok(None);
                };
                let commit = self
                    .upstream
                    .checkout(&side.revision)?
                    .submodule_commit(&path)?;
                Ok(commit.map(|commit| (commit, format!("the submodule {}", path.display()))))
            };
        Ok(commit(&step.old, &step.job.old)?
            .map(|(old, _)| old)
            .zip(commit(&step.new, &step.job.new)?))
    }
}
