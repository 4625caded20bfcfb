//! One shallow, sparse checkout of a revision, shared by all packages that take a part of it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Upstream;
use super::cache::Slot;
use crate::disk::nar::{Take, hash_part};
use crate::disk::remove_if_present;
use crate::git::command::Git;
use crate::model::{Cone, Revision};
use crate::progress::Task;

const FOLDER: &str = "checkout";
pub(super) const FETCHED_REF: &str = "refs/rocm-scope/fetched";

pub struct Checkout<'u> {
    upstream: &'u Upstream<'u>,
    revision: Revision,
    pub(super) slot: Slot,
    from_cache: bool,
    submodules: BTreeSet<PathBuf>,
    pub commit: String,
}

impl Upstream<'_> {
    /// Brings the revision's commit and folder listings, but no file yet.
    pub fn checkout(&self, revision: &Revision) -> Result<Checkout<'_>> {
        self.git_runner.require_sparse_checkouts()?;
        let mut checkout = Checkout {
            upstream: self,
            revision: revision.clone(),
            slot: self.slot(revision)?,

            from_cache: true,
            submodules: BTreeSet::new(),
            commit: String::new(),
        };
        match checkout.fetched_commit() {
            Ok(commit) if Some(&commit) == revision.commit.as_ref() => checkout.commit = commit,
            _ => checkout.fetch()?,
        }
        Ok(checkout)
    }

    /// Makes the empty `folder` of `slot` a repository that fetches the revision's files on demand.
    pub(super) fn fetch_listings(
        &self,
        revision: &Revision,
        slot: &Slot,
        folder: &str,
        task: &dyn Task,
    ) -> Result<()> {
        let git = || {
            self.git(Some(&slot.folder.join(folder)))
                .holding(&slot.lock)
        };
        let url = self.clone_url(&revision.repo)?;
        git().args(["init", "--quiet", "--template="]).output()?;
        git()
            .args(["config", "remote.origin.url", url.as_str()])
            .output()?;
        let refspec = format!("+{}:{FETCHED_REF}", revision.git_ref());
        git()
            .args(["fetch", "--progress", "--no-tags", "--depth=1"])
            .args(["--filter=blob:none", "origin", &refspec])
            .reporting_to(task)
            .output()?;
        Ok(())
    }
}

impl Checkout<'_> {
    pub fn root(&self) -> PathBuf {
        self.slot.folder.join(FOLDER)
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
        self.slot.fresh(FOLDER)?;
        let task = self.start("fetching");
        self.commit = self
            .fetch_into_empty(&*task)
            .with_context(|| format!("cannot fetch {}", self.revision))?;
        Ok(())
    }

    fn fetch_into_empty(&self, task: &dyn Task) -> Result<String> {
        self.upstream
            .fetch_listings(&self.revision, &self.slot, FOLDER, task)?;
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

    /// The folders near the top, where a monorepo keeps its projects.
    pub fn top_folders(&mut self) -> Result<Vec<String>> {
        const DEPTH: usize = 3;
        self.refetching_on_error(|this| {
            let mut folders = Vec::new();
            this.git(["ls-tree", "-z", "-r", "-d", "--name-only", FETCHED_REF])
                .records(|path| {
                    if path.split(|byte| *byte == b'/').count() <= DEPTH {
                        folders.push(String::from_utf8_lossy(path).into_owned());
                    }
                })?;
            Ok(folders)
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

    /// Fetches and writes the files of `cone`, undoing any change to those already there.
    pub fn populate(&mut self, cone: &Cone, with_submodules: bool) -> Result<()> {
        // Another run may have had the checkout between two steps of this one.
        let receipt = self.root().join(".git/rocm-scope-populated");
        let claim = format!(
            "{} {:?} {with_submodules}",
            self.upstream.run_id,
            cone.folders()
        );
        if std::fs::read_to_string(&receipt).is_ok_and(|kept| kept == claim) {
            self.submodules = self.list_submodules()?;
            return Ok(());
        }
        remove_if_present(&receipt)?;
        let task = self.start("checking out");
        self.submodules =
            self.refetching_on_error(|this| this.write_files(cone, with_submodules, &*task))?;
        std::fs::write(&receipt, claim)
            .with_context(|| format!("cannot write {}", receipt.display()))
    }

    fn write_files(
        &self,
        cone: &Cone,
        with_submodules: bool,
        task: &dyn Task,
    ) -> Result<BTreeSet<PathBuf>> {
        self.point_at_upstream()?;
        if cone.is_everything() {
            self.git(["sparse-checkout", "disable"]).output()?;
        } else {
            let lines: String = cone
                .folders()
                .iter()
                .map(|folder| format!("{}\n", folder.display()))
                .collect();
            // The sparse index keeps git from holding an entry for every file outside the cone.
            let index = if with_submodules {
                "--no-sparse-index"
            } else {
                "--sparse-index"
            };
            self.git(["sparse-checkout", "set", "--cone", index, "--stdin"])
                .input(lines)
                .output()?;
        }
        self.git(["checkout", "--progress", "--force", "--detach", FETCHED_REF])
            .reporting_to(task)
            .output()?;
        self.git(["clean", "-ffdxq"]).output()?;
        if with_submodules {
            self.write_submodules(task)?;
        }
        self.list_submodules()
    }

    fn write_submodules(&self, task: &dyn Task) -> Result<()> {
        let update = || {
            let update = self.git(["submodule", "update", "--init", "--recursive"]);
            update
                .args(["--checkout", "--force", "--progress"])
                .reporting_to(task)
        };
        // Not every server hands out a commit that no branch ends in.
        update()
            .args(["--depth=1"])
            .output()
            .or_else(|_| update().output())?;
        let each = self.git(["submodule", "foreach", "--quiet", "--recursive"]);
        each.args(["git clean -ffdxq"]).output()?;
        Ok(())
    }

    fn list_submodules(&self) -> Result<BTreeSet<PathBuf>> {
        let mut submodules = BTreeSet::new();
        self.git(["ls-files", "-z", "--stage", "--sparse"])
            .records(|entry| {
                if let Some(path) = entry
                    .strip_prefix(b"160000 ")
                    .and_then(|rest| rest.splitn(2, |byte| *byte == b'\t').nth(1))
                {
                    submodules.insert(OsStr::from_bytes(path).into());
                }
            })?;
        Ok(submodules)
    }

    /// What nixpkgs' `fetchgit` gives for a part of what was populated.
    pub fn hash(&self, cone: &Cone, with_submodules: bool) -> Result<String> {
        let take = |wanted| if wanted { Take::Yes } else { Take::No };
        hash_part(&self.root(), &|path, is_folder| {
            let beside_taken_files = || {
                path.parent()
                    .is_some_and(|parent| cone.has_files_of(parent))
            };
            if path.ends_with(".git") {
                Take::No
            } else if with_submodules
                && self
                    .submodules
                    .iter()
                    .any(|module| path.starts_with(module) || module.starts_with(path))
            {
                // Git clones every submodule, also those outside the cone.
                Take::Yes
            } else if self.submodules.contains(path) {
                if beside_taken_files() {
                    Take::Empty
                } else {
                    Take::No
                }
            } else if is_folder {
                take(cone.has_files_of(path))
            } else {
                take(beside_taken_files())
            }
        })
    }
}
