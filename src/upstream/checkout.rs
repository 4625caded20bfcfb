//! One shallow, partial clone of a revision, shared by all packages that take a part of it.
//!
//! `Cone` alone decides which files a part has. Git only fetches and writes those that it is given.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Upstream;
use super::cache::Slot;
use super::objects::Entry;
use crate::git::command::Git;
use crate::model::Revision;
use crate::progress::Task;

const DIRECTORY: &str = "checkout";
/// Version 0.1 used another name, and git's own sparse checkout. Its caches are thus fetched again.
pub(super) const FETCHED_REF: &str = "refs/rocm-scope/revision";

pub struct Checkout<'u> {
    pub(super) upstream: &'u Upstream<'u>,
    revision: Revision,
    pub(super) slot: Slot,
    from_cache: bool,
    /// What `populate` has written.
    pub(super) written: Vec<Entry>,
    pub commit: String,
}

impl Upstream<'_> {
    /// Brings the revision's commit and directory listings, but no file yet.
    pub fn checkout(&self, revision: &Revision) -> Result<Checkout<'_>> {
        self.git_runner.require_recent_version()?;
        let mut checkout = Checkout {
            upstream: self,
            revision: revision.clone(),
            slot: self.slot(revision)?,
            from_cache: true,
            written: Vec::new(),
            commit: String::new(),
        };
        match checkout.fetched_commit() {
            Ok(commit) if Some(&commit) == revision.commit.as_ref() => checkout.commit = commit,
            _ => checkout.fetch()?,
        }
        Ok(checkout)
    }
}

impl Checkout<'_> {
    pub fn root(&self) -> PathBuf {
        self.slot.directory.join(DIRECTORY)
    }

    pub(super) fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Git<'_> {
        self.upstream
            .git(Some(&self.root()))
            .holding(&self.slot.lock)
            .args(arguments)
    }

    pub(super) fn start(&self, work: &str) -> Box<dyn Task> {
        (self.upstream.progress).start(&format!("{work} {}", self.revision))
    }

    fn fetched_commit(&self) -> Result<String> {
        Ok(self
            .git([
                "rev-parse",
                "--verify",
                &format!("{FETCHED_REF}^{{commit}}"),
            ])
            .without_lazy_fetch()
            .output()?
            .trim()
            .to_owned())
    }

    pub(super) fn point_at_upstream(&self) -> Result<String> {
        self.git([
            "config",
            "remote.origin.url",
            self.upstream.clone_url(&self.revision.repo)?.as_str(),
        ])
        .output()
    }

    fn fetch(&mut self) -> Result<()> {
        self.from_cache = false;
        self.slot.fresh(DIRECTORY)?;
        let task = self.start("fetching");
        self.commit = self
            .fetch_into_empty(&*task)
            .with_context(|| format!("cannot fetch {}", self.revision))?;
        Ok(())
    }

    fn fetch_into_empty(&self, task: &dyn Task) -> Result<String> {
        self.git(["init", "--quiet", "--template="]).output()?;
        self.point_at_upstream()?;
        let refspec = format!("+{}:{FETCHED_REF}", self.revision.git_ref());
        self.git(["fetch", "--progress", "--no-tags", "--depth=1"])
            .args(["--filter=blob:none", "origin", &refspec])
            .reporting_to(task)
            .output()?;
        self.fetched_commit()
    }

    /// Runs `step`, and once more on a new fetch if it fails on what the cache held.
    pub(super) fn refetching_on_error<T>(
        &mut self,
        step: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        let mut outcome = step(self);
        if outcome.is_err() && self.from_cache {
            self.upstream.progress.note(&format!(
                "the cached copy of {} does not work; fetching it again",
                self.revision
            ));
            self.fetch()?;
            outcome = step(self);
        }
        outcome.with_context(|| format!("cannot check out {}", self.revision))
    }

    /// Those of `paths` that the revision lacks. Git would take them without an error.
    pub fn missing(&mut self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let plain =
            |path: &&PathBuf| path.file_name().is_some() && path.iter().all(|part| part != "..");
        self.refetching_on_error(|this| {
            let mut missing: BTreeSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
            let listing = this
                .git(["ls-tree", "-z", "-t", "--name-only", FETCHED_REF, "--"])
                .args(paths.iter().filter(plain));
            listing.records(|path| {
                missing.remove(Path::new(OsStr::from_bytes(path)));
            })?;
            Ok(missing.into_iter().map(Path::to_owned).collect())
        })
    }

    /// The directories near the top, where a monorepo keeps its projects.
    pub fn top_directories(&mut self) -> Result<Vec<String>> {
        const DEPTH: usize = 3;
        self.refetching_on_error(|this| {
            let mut directories = Vec::new();
            this.git(["ls-tree", "-z", "-r", "-d", "--name-only", FETCHED_REF])
                .records(|path| {
                    if path.split(|byte| *byte == b'/').count() <= DEPTH {
                        directories.push(String::from_utf8_lossy(path).into_owned());
                    }
                })?;
            Ok(directories)
        })
    }

    /// The commit that the revision has for the submodule at `path`.
    pub fn submodule_commit(&self, path: &Path) -> Result<Option<String>> {
        let entry = self
            .git(["ls-tree", FETCHED_REF, "--"])
            .args([path])
            .output()?;
        Ok(entry
            .strip_prefix("160000 commit ")
            .and_then(|rest| rest.split('\t').next())
            .map(str::to_owned))
    }
}
