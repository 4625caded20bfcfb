//! Commits on top of each other, made with an index of their own.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::commits::{PlannedCommit, TRAILER, trimmed};
use super::work_tree::{WorkTree, git_command, output_of};
use crate::disk::TemporaryDirectory;
use crate::text::Change;

pub struct CommitChain<'w> {
    pub(super) work_tree: &'w WorkTree,
    git_directory: PathBuf,
    directory: TemporaryDirectory,
    pub tip: String,
    /// Earlier commits by their tree, parent and message, so that a second run makes no new ones.
    reusable: HashMap<String, String>,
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
        let mut chain = CommitChain {
            work_tree: self,
            git_directory: self.git_directory("--git-dir")?,
            directory: TemporaryDirectory::new()?,
            tip,
            reusable,
        };
        let common = self.git_directory("--git-common-dir")?;
        std::fs::write(
            chain.directory.path().join("commondir"),
            common.as_os_str().as_bytes(),
        )?;
        chain.reset(chain.tip.clone())?;
        Ok(chain)
    }
}

impl CommitChain<'_> {
    pub(super) fn git(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<String> {
        let mut git = git_command(&self.work_tree.top, arguments);
        Ok(trimmed(&output_of(
            git.env("GIT_INDEX_FILE", self.directory.path().join("index")),
            input,
        )?))
    }

    /// Puts the changes into the index as `git add` would, which knows that a file has kept its CRs so far.
    fn stage(&self, changes: &[Change]) -> Result<()> {
        let files = tempfile::tempdir_in(self.directory.path())?;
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
                git.env("GIT_DIR", &self.git_directory)
                    .env("GIT_WORK_TREE", files.path());
                output_of(
                    git.env("GIT_INDEX_FILE", self.directory.path().join("index")),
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
        let (tree, message) = (
            self.git(["write-tree"], &[])?,
            format!("{}\n\n{TRAILER}", commit.message.trim_end()),
        );
        let tip = match self.reusable.get(&format!("{tree} {} {message}", self.tip)) {
            Some(earlier) => earlier.clone(),
            None => self.commit_tree(&tree, format!("{message}\n").as_bytes(), &[])?,
        };
        self.set_tip(tip)
    }

    /// A commit on the tip. `author` has git's variables for another author than the user.
    pub(super) fn commit_tree(
        &self,
        tree: &str,
        message: &[u8],
        author: &[(&str, &str)],
    ) -> Result<String> {
        // Unlike `git commit`, this command does not look at the setting.
        let signs = self
            .work_tree
            .ask(["config", "--type=bool", "commit.gpgSign"])
            .is_ok_and(|value| value == "true");
        let arguments = ["commit-tree", tree, "-p", &self.tip]
            .into_iter()
            .chain(signs.then_some("--gpg-sign"));
        let mut git = git_command(&self.work_tree.top, arguments);
        Ok(trimmed(&output_of(
            git.envs(author.iter().copied()),
            message,
        )?))
    }

    pub(super) fn set_tip(&mut self, tip: String) -> Result<()> {
        std::fs::write(self.directory.path().join("HEAD"), format!("{tip}\n"))?;
        self.tip = tip;
        Ok(())
    }

    pub(super) fn reset(&mut self, tip: String) -> Result<()> {
        self.git(["read-tree", &tip], &[])?;
        self.set_tip(tip)
    }

    /// As that of a linked work tree, whose `HEAD` is the tip. The repository does not know of it.
    pub fn own_git_directory(&self) -> &Path {
        self.directory.path()
    }
}
