//! Commits in the user's repository. They are made apart from its index and files, and a ref moves last.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::work_tree::{WorkTree, git_in};
use crate::disk::Writer;
use crate::text::Change;

/// Names the commits of a run from before it writes the files until `HEAD` and the index have them.
const PENDING: &str = "refs/worktree/rocm-scope-pending";
/// nixpkgs asks that automation be disclosed in each commit.
pub const TRAILER: &str = "Generated-by: rocm-scope";
const CHANGES_SHOWN: usize = 5;
/// What a command of git's leaves in its directory while it waits for the user.
const UNFINISHED: [(&str, &str); 8] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("REVERT_HEAD", "revert"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];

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

pub(super) fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

impl WorkTree {
    pub fn for_commits(directory: &Path) -> Result<Self> {
        let work_tree = Self::around(directory).with_context(|| {
            format!(
                "{} is in no git repository that has a commit",
                directory.display()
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

    pub fn commit_of(&self, name: &str) -> Option<String> {
        self.ask(["rev-parse", "--verify", "--quiet", name]).ok()
    }

    /// `option` is `--git-dir` for this work tree's, or `--git-common-dir` for that of all.
    pub(super) fn git_directory(&self, option: &str) -> Result<PathBuf> {
        let answer = git_in(&self.top, ["rev-parse", "--path-format=absolute", option])?;
        Ok(OsStr::from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)).into())
    }

    /// Files that a run may commit, and whose changes git has been told not to show.
    fn hidden_changes(&self, scope: &Path) -> Result<Vec<String>> {
        let listing = self.ask(["ls-files", "-v", "-z"])?;
        let flagged = listing
            .split('\0')
            .filter_map(|entry| entry.split_once(' ').filter(|(tag, _)| *tag != "H"));
        let may_be_committed = |name: &&str| {
            let path = self.top.join(name);
            (path.starts_with(scope) || name.ends_with(".nix")) && path.exists()
        };
        let names = Vec::from_iter(flagged.map(|(_, name)| name).filter(may_be_committed));
        if names.is_empty() {
            return Ok(Vec::new());
        }
        // An index of our own has no such flags.
        let difference = ["diff", "--name-only", "--no-ext-diff", "--"]
            .into_iter()
            .chain(names);
        let changed = self.chain_on("HEAD", &[])?.git(difference, &[])?;
        Ok(changed
            .lines()
            .map(|name| format!("{name} (skip-worktree or assume-unchanged)"))
            .collect())
    }

    pub(super) fn is_ancestor(&self, commit: &str, tip: &str) -> bool {
        self.ask(["merge-base", "--is-ancestor", commit, tip])
            .is_ok()
    }

    /// A file that git does not track counts only below `scope`, and not below `output`.
    pub fn ensure_clean(&self, scope: &Path, output: Option<&Path>) -> Result<()> {
        let git_directory = self.git_directory("--git-dir")?;
        if let Some((_, command)) = UNFINISHED
            .iter()
            .find(|(file, _)| git_directory.join(file).exists())
        {
            bail!("`git {command}` is under way in this repository; finish or abort that first");
        }
        let hidden = self.hidden_changes(scope)?;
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
                .chain(hidden.iter().map(String::as_str))
                .take(CHANGES_SHOWN),
        );
        ensure!(
            files.is_empty(),
            "the tree has changes that are not committed, as in {}; commit or stash them first",
            files.join(", ")
        );
        Ok(())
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
            && self.is_ancestor(&head, &tip)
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
