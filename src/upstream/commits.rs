//! Commits in the user's repository. They are made apart from its index and files, and a ref moves last.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::work_tree::{WorkTree, git_command, git_in, output_of};
use crate::disk::Writer;
use crate::text::Change;

/// Names the commits of a run from before it writes the files until `HEAD` and the index have them.
const PENDING: &str = "refs/worktree/rocm-scope-pending";
const CHANGES_SHOWN: usize = 5;
/// What a command of git's leaves in its folder while it waits for the user.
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

/// Commits on top of each other.
pub struct CommitChain<'w> {
    work_tree: &'w WorkTree,
    git_folder: PathBuf,
    folder: TempDir,
    pub tip: String,
    /// Earlier commits by their tree, parent and message, so that a second run makes no new ones.
    reusable: HashMap<String, String>,
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

fn has_mixed_line_ends(bytes: &[u8]) -> bool {
    let ends = |crlf: bool| {
        bytes
            .split_inclusive(|byte| *byte == b'\n')
            .any(|line| line.ends_with(b"\n") && line.ends_with(b"\r\n") == crlf)
    };
    ends(true) && ends(false)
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

    /// `option` is `--git-dir` for this work tree's, or `--git-common-dir` for that of all.
    pub(super) fn git_folder(&self, option: &str) -> Result<PathBuf> {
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

    pub(super) fn is_in_head(&self, commit: &str) -> bool {
        self.ask(["merge-base", "--is-ancestor", commit, "HEAD"])
            .is_ok()
    }

    /// A file that git does not track counts only below `scope`, and not below `output`.
    pub fn ensure_clean(&self, scope: &Path, output: Option<&Path>) -> Result<()> {
        let git_folder = self.git_folder("--git-dir")?;
        if let Some((_, command)) = UNFINISHED
            .iter()
            .find(|(file, _)| git_folder.join(file).exists())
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
            git_folder: self.git_folder("--git-dir")?,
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

    /// Puts the changes into the index as `git add` would, which knows that a file has kept its CRs so far.
    fn stage(&self, changes: &[Change]) -> Result<()> {
        let files = tempfile::tempdir_in(self.folder.path())?;
        let (mut names, mut executables, mut unconverted) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            let path = change.path.strip_prefix(&self.work_tree.top);
            let path = path
                .with_context(|| format!("{} is outside the repository", change.path.display()))?;
            let name = [path.as_os_str().as_bytes(), b"\0"].concat();
            names.extend(&name);
            let Some(bytes) = &change.new else { continue };
            std::fs::create_dir_all(files.path().join(path.parent().unwrap_or(path)))?;
            std::fs::write(files.path().join(path), bytes)?;
            if change.old.is_none() && change.is_executable {
                executables.extend(&name);
            }
            // A new patch of a CRLF file. Git keeps the CRs only of a file that it already has with some.
            if change.old.is_none() && has_mixed_line_ends(bytes) {
                let blob = self.git(["hash-object", "-w", "--stdin", "--no-filters"], bytes)?;
                unconverted.extend([format!("100644 {blob}\t").as_bytes(), &name].concat());
            }
        }
        for (options, input) in [
            (&["--index-info"][..], unconverted),
            (&["--add", "--remove", "--stdin"], names),
            (&["--chmod=+x", "--stdin"], executables),
        ] {
            if !input.is_empty() {
                let start = [
                    "-c",
                    "core.fileMode=false",
                    "-c",
                    "core.fsmonitor=false",
                    "update-index",
                    "-z",
                ];
                let mut git = git_command(files.path(), start.iter().chain(options));
                git.env("GIT_DIR", &self.git_folder)
                    .env("GIT_WORK_TREE", files.path());
                output_of(
                    git.env("GIT_INDEX_FILE", self.folder.path().join("index")),
                    &input,
                )?;
            }
        }
        Ok(())
    }

    /// One without changes is left out.
    pub fn add(&mut self, commit: &PlannedCommit) -> Result<()> {
        if commit.changes.is_empty() {
            return Ok(());
        }
        self.stage(&commit.changes)?;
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
