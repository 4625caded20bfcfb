//! Commits in the user's repository. They are made apart from its index and files, and a ref moves last.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::work_tree::{WorkTree, git_command, git_in, output_of};
use crate::disk::Writer;
use crate::text::Change;

/// Names the commits of a run from before it writes the files until `HEAD` and the index have them.
const PENDING: &str = "refs/worktree/rocm-scope-pending";
const CHANGES_SHOWN: usize = 5;

#[derive(Clone)]
pub struct PlannedCommit {
    pub message: String,
    pub changes: Vec<Change>,
}

impl PlannedCommit {
    pub fn title(&self) -> String {
        self.message.lines().next().unwrap_or_default().to_owned()
    }
}

/// The start of a title, as nixpkgs has it: `set.a`, or `set.{a,b}`.
pub fn titled(set: &str, packages: &[String]) -> String {
    match packages {
        [only] => format!("{set}.{only}"),
        _ => format!("{set}.{{{}}}", packages.join(",")),
    }
}

/// Commits on top of each other.
pub struct CommitChain<'w> {
    work_tree: &'w WorkTree,
    folder: TempDir,
    pub tip: String,
    /// Earlier commits by their tree, parent and message, so that a second run makes no new ones.
    reusable: HashMap<String, String>,
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

impl WorkTree {
    pub fn for_commits(folder: &Path) -> Result<Self> {
        let work_tree = Self::around(folder).with_context(|| {
            format!(
                "{} is in no git repository that has a commit",
                folder.display()
            )
        })?;
        work_tree
            .ask(["var", "GIT_COMMITTER_IDENT"])
            .context("set git's user.name and user.email")?;
        Ok(work_tree)
    }

    pub(super) fn ask<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Result<String> {
        Ok(trimmed(&git_in(&self.top, arguments)?))
    }

    pub(super) fn commit_of(&self, name: &str) -> Option<String> {
        self.ask(["rev-parse", "--verify", "--quiet", name]).ok()
    }

    pub(super) fn is_in_head(&self, commit: &str) -> bool {
        self.ask(["merge-base", "--is-ancestor", commit, "HEAD"])
            .is_ok()
    }

    /// A file that git does not track counts only below `scope`, and not below `output`.
    pub fn ensure_clean(&self, scope: &Path, output: Option<&Path>) -> Result<()> {
        let tracked = self.ask(["status", "--porcelain", "--untracked-files=no"])?;
        let untracked = ["ls-files", "--others", "--exclude-standard", "--"].map(OsStr::new);
        let untracked = trimmed(&git_in(
            &self.top,
            untracked.into_iter().chain([scope.as_os_str()]),
        )?);
        let files = Vec::from_iter(
            tracked
                .lines()
                .map(|line| line.get(3..).unwrap_or(line))
                .chain(untracked.lines().filter(|file| {
                    output.is_none_or(|output| !self.top.join(file).starts_with(output))
                }))
                .take(CHANGES_SHOWN),
        );
        ensure!(
            files.is_empty(),
            "the tree has changes that are not committed, as in {}; commit or stash them first",
            files.join(", ")
        );
        Ok(())
    }

    /// `earlier_tips` hold commits that may be taken as they are.
    pub fn chain_on(&self, base: &str, earlier_tips: &[String]) -> Result<CommitChain<'_>> {
        let tip = self.ask(["rev-parse", "--verify", base])?;
        let log = ["log", "-z", "--no-show-signature", "--format=%H %T %P %B"]
            .into_iter()
            .chain(earlier_tips.iter().map(String::as_str));
        let log = self.ask(log.chain([&*tip, "--not", &tip, "--"]))?;
        let commits = log.split('\0').filter_map(|commit| commit.split_once(' '));
        let reusable = commits
            .map(|(commit, content)| (content.trim_end().to_owned(), commit.to_owned()))
            .collect();
        let chain = CommitChain {
            work_tree: self,
            folder: tempfile::tempdir()?,
            tip,
            reusable,
        };
        chain.git(["read-tree", &chain.tip], &[])?;
        Ok(chain)
    }

    /// Writes `changes`, and puts `commits`, which add up to them, on `HEAD`.
    pub fn commit(
        &self,
        writer: &Writer,
        changes: &[Change],
        commits: &[PlannedCommit],
    ) -> Result<()> {
        let mut chain = self.chain_on("HEAD", &[])?;
        commits.iter().try_for_each(|commit| chain.add(commit))?;
        self.ask(["update-ref", PENDING, &chain.tip])?;
        let written = writer.apply(changes);
        let finished = self.finish_pending();
        written?;
        ensure!(
            finished?,
            "the files were changed meanwhile, so nothing was committed"
        );
        Ok(())
    }

    /// Moves `HEAD` to the pending commits, if the files are those of the last. Returns whether they were.
    pub fn finish_pending(&self) -> Result<bool> {
        let Some(tip) = self.commit_of(PENDING) else {
            return Ok(false);
        };
        let head = self.ask(["rev-parse", "HEAD"])?;
        // Only these are looked at, so that a sparse checkout stays one.
        let names = git_in(
            &self.top,
            ["diff-tree", "-r", "-z", "--name-only", &head, &tip],
        )?;
        let files = Vec::from_iter(
            names
                .split(|byte| *byte == 0)
                .filter(|name| !name.is_empty())
                .map(OsStr::from_bytes),
        );
        let on_files = |arguments: [&str; 4]| {
            Vec::from_iter(
                arguments
                    .map(OsString::from)
                    .into_iter()
                    .chain(files.iter().map(OsString::from)),
            )
        };
        let is_written = !files.is_empty()
            && self
                .ask(["merge-base", "--is-ancestor", &head, &tip])
                .is_ok()
            && self
                .chain_on(&tip, &[])?
                .git(on_files(["diff", "--quiet", "--no-ext-diff", "--"]), &[])
                .is_ok();
        if is_written {
            git_in(&self.top, on_files(["reset", "--quiet", &tip, "--"]))?;
            self.ask(["update-ref", "-m", "rocm-scope", "HEAD", &tip, &head])?;
        }
        self.ask(["update-ref", "-d", PENDING])?;
        Ok(is_written)
    }
}

impl CommitChain<'_> {
    fn git(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<String> {
        let mut git = git_command(&self.work_tree.top, arguments);
        Ok(trimmed(&output_of(
            git.env("GIT_INDEX_FILE", self.folder.path().join("index")),
            input,
        )?))
    }

    /// Its line for `update-index --index-info`.
    fn entry_of(&self, change: &Change) -> Result<Vec<u8>> {
        let path = change
            .path
            .strip_prefix(&self.work_tree.top)
            .with_context(|| format!("{} is outside the repository", change.path.display()))?
            .as_os_str();
        let with_path = |arguments: &[&'static str]| {
            Vec::from_iter(arguments.iter().copied().map(OsStr::new).chain([path]))
        };
        let head = match &change.new {
            None => format!("0 {}", "0".repeat(self.tip.len())),
            Some(bytes) => {
                let staged = if change.old.is_some() {
                    self.git(with_path(&["ls-files", "--stage", "--"]), &[])?
                } else {
                    String::new()
                };
                let mode = staged.get(..6).unwrap_or(if change.is_executable {
                    "100755"
                } else {
                    "100644"
                });
                format!(
                    "{mode} {}",
                    self.git(
                        with_path(&["hash-object", "-w", "--stdin", "--path"]),
                        bytes
                    )?
                )
            }
        };
        Ok([head.as_bytes(), b"\t", path.as_bytes(), b"\0"].concat())
    }

    /// One without changes is left out.
    pub fn add(&mut self, commit: &PlannedCommit) -> Result<()> {
        if commit.changes.is_empty() {
            return Ok(());
        }
        let entries = commit
            .changes
            .iter()
            .map(|change| self.entry_of(change))
            .collect::<Result<Vec<_>>>()?;
        self.git(["update-index", "-z", "--index-info"], &entries.concat())?;
        let (tree, message) = (self.git(["write-tree"], &[])?, commit.message.trim_end());
        self.tip = match self.reusable.get(&format!("{tree} {} {message}", self.tip)) {
            Some(earlier) => earlier.clone(),
            None => {
                // Unlike `git commit`, this command does not look at the setting.
                let signs = self
                    .work_tree
                    .ask(["config", "--type=bool", "commit.gpgSign"])
                    .is_ok_and(|value| value == "true");
                let arguments = ["commit-tree", &tree, "-p", &self.tip]
                    .into_iter()
                    .chain(signs.then_some("--gpg-sign"));
                self.git(arguments, format!("{message}\n").as_bytes())?
            }
        };
        Ok(())
    }
}
