//! A repository's branches and commits. Each question fetches a bounded part of its history, without the files.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{Upstream, check_name};
use crate::git::command::Git;
use crate::model::{Repo, Revision};

/// Behind each of two releases.
pub const COMMITS_SEARCHED: usize = 3000;
const COMMITS_NAMED: usize = 5;
pub const SHORTEST_COMMIT: usize = 7;

#[derive(Clone, PartialEq, Serialize)]
pub struct UpstreamCommit {
    pub commit: String,
    pub title: String,
}

pub struct History<'u> {
    upstream: &'u Upstream<'u>,
    directory: PathBuf,
    lock: Arc<File>,
}

pub fn may_be_commit(rev: &str) -> bool {
    (SHORTEST_COMMIT..=40).contains(&rev.len()) && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Upstream<'_> {
    pub(super) fn tip_of_branch(&self, repo: &Repo, branch: &str) -> Result<Option<String>> {
        let name = format!("refs/heads/{branch}");
        let listing = self
            .git(None)
            .args(["ls-remote", "--", self.clone_url(repo)?.as_str(), &name])
            .output();
        let listing = listing.with_context(|| format!("cannot list the branches of {repo}"))?;
        let mut tips = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(tips
            .find(|(_, listed)| *listed == name)
            .map(|(commit, _)| commit.to_owned()))
    }

    /// The commit of a branch or a tag that starts with `short`.
    pub(super) fn whole_commit(&self, repo: &Repo, short: &str) -> Result<Option<String>> {
        let history = self.history(repo, "commits")?;
        let _task = self
            .progress
            .start(&format!("looking for {short} in {repo}"));
        let everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        history
            .git(["fetch", "--quiet", "--filter=tree:0", "origin"])
            .args(everything)
            .output()
            .with_context(|| format!("cannot fetch the commits of {repo}"))?;
        let (commits, short) = (
            history.git(["rev-list", "--all"]).output()?,
            short.to_lowercase(),
        );
        match Vec::from_iter(commits.lines().filter(|commit| commit.starts_with(&short)))[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.to_owned())),
            _ => bail!("several commits of {repo} start with {short}; give more digits"),
        }
    }

    /// For `commits_in`.
    pub fn history_between(&self, old: &Revision, new: &Revision) -> Result<History<'_>> {
        let history = self.history(&new.repo, "folders")?;
        let _task = self
            .progress
            .start(&format!("fetching the history of {new}"));
        let fetch = history.git([
            "fetch",
            "--quiet",
            "--no-tags",
            "--filter=blob:none",
            &format!("--depth={COMMITS_SEARCHED}"),
            "origin",
        ]);
        let sides = [
            (new, "new"),
            (if old.repo == new.repo { old } else { new }, "old"),
        ];
        fetch
            .args(
                sides.map(|(revision, side)| {
                    format!("+{}:refs/rocm-scope/{side}", revision.git_ref())
                }),
            )
            .output()?;
        Ok(history)
    }

    fn history(&self, repo: &Repo, kind: &str) -> Result<History<'_>> {
        check_name(repo)?;
        let directory = self
            .settings
            .cache
            .join("history")
            .join(&repo.owner)
            .join(&repo.name)
            .join(kind);
        std::fs::create_dir_all(&directory)
            .with_context(|| format!("cannot use the cache directory {}", directory.display()))?;
        let history = History {
            upstream: self,
            lock: self.lock(&directory)?,
            directory,
        };
        history
            .git(["init", "--quiet", "--bare", "--template="])
            .output()?;
        history
            .git([
                "config",
                "remote.origin.url",
                self.clone_url(repo)?.as_str(),
            ])
            .output()?;
        Ok(history)
    }
}

impl History<'_> {
    fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Git<'_> {
        self.upstream
            .git(Some(&self.directory))
            .holding(&self.lock)
            .args(arguments)
    }

    /// The newest of the commits since the old release that touched these lines of the new one, or else the file.
    pub fn commits_in(
        &self,
        file: &Path,
        lines: Option<&RangeInclusive<usize>>,
    ) -> Result<Vec<UpstreamCommit>> {
        let range = "refs/rocm-scope/old..refs/rocm-scope/new";
        let log = self.git([
            "log",
            "--no-merges",
            "--no-patch",
            "--format=%H %s",
            &format!("--max-count={COMMITS_NAMED}"),
            range,
        ]);
        // One range at a time: with several, git 2.47 can fail an assertion.
        let listing = match lines {
            Some(lines) => log.args([format!(
                "-L{},{}:{}",
                lines.start(),
                lines.end(),
                file.display()
            )]),
            None => log.args(["--"]).args([file]),
        };
        // Where the fetch ends, a commit seems to have made every file.
        let ends = std::fs::read_to_string(self.directory.join("shallow")).unwrap_or_default();
        let (ends, listing) = (BTreeSet::from_iter(ends.lines()), listing.output()?);
        let commits = listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(commit, _)| !ends.contains(commit));
        Ok(commits
            .map(|(commit, title)| UpstreamCommit {
                commit: commit.to_owned(),
                title: title.to_owned(),
            })
            .collect())
    }
}
