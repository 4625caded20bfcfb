//! The user's own git repository, around the scope. Git runs with their settings.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::text::Change;

pub struct WorkTree {
    pub top: PathBuf,
}

pub struct StepBack {
    pub commit: String,
    /// What gives the directory's Nix and JSON files the text that they have there.
    pub changes: Vec<Change>,
}

pub(super) fn git_command(
    directory: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Command {
    let mut git = Command::new("git");
    // A run that is killed while it only reads then leaves no lock.
    git.current_dir(directory)
        .args(arguments)
        .env("GIT_LITERAL_PATHSPECS", "1")
        .env("GIT_OPTIONAL_LOCKS", "0");
    git
}

pub(super) fn output_of(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    stdout_of(git.stdin(file))
}

fn stdout_of(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git; is it installed?")?;
    ensure!(
        output.status.success(),
        "git failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

pub(super) fn git_in(
    directory: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>> {
    stdout_of(git_command(directory, arguments).stdin(Stdio::null()))
}

const CHANGED_PATHS: [&str; 5] = ["diff", "--name-only", "--no-renames", "--no-relative", "-z"];

impl WorkTree {
    /// `None` outside a repository, and in one without a commit.
    pub fn around(directory: &Path) -> Option<Self> {
        let answer = git_in(
            directory,
            ["rev-parse", "--show-toplevel", "--verify", "HEAD"],
        )
        .ok()?;
        let top = Path::new(OsStr::from_bytes(
            answer.split(|byte| *byte == b'\n').next()?,
        ));
        Some(Self {
            top: top.canonicalize().ok()?,
        })
    }

    /// Whether a tracked file differs from the last commit.
    pub fn is_dirty(&self) -> Result<bool> {
        Ok(!git_in(&self.top, ["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// Writes the files of `commit` to a new directory in `scratch`, and returns that. The repository does not change.
    pub fn export(&self, commit: &str, scratch: &Path) -> Result<PathBuf> {
        let tree = scratch.join("tree");
        std::fs::create_dir(&tree)?;
        let mut git = git_command(
            &self.top,
            [
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.splitIndex=false",
                "--work-tree",
            ],
        );
        git.arg(&tree).args([
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            commit,
        ]);
        output_of(git.env("GIT_INDEX_FILE", scratch.join("index")), &[])?;
        Ok(tree)
    }

    /// The file as a checkout of `commit` would have it. `None` if that lacks it.
    pub fn file_at(&self, commit: &str, path: &Path) -> Option<Vec<u8>> {
        let mut object = OsString::from(format!("{commit}:"));
        object.push(path.strip_prefix(&self.top).ok()?);
        git_in(
            &self.top,
            [OsStr::new("cat-file"), OsStr::new("--filters"), &object],
        )
        .ok()
    }

    /// The paths that a git command lists, from the top and each ended by a zero, for `folder`.
    pub(super) fn paths_below(&self, directory: &Path, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let arguments = arguments.iter().chain(&["--"]).map(OsStr::new);
        let listing = git_in(&self.top, arguments.chain([directory.as_os_str()]))?;
        let names = listing
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty());
        Ok(names
            .map(|name| self.top.join(OsStr::from_bytes(name)))
            .collect())
    }

    /// What gives the files of the commit `from` the bytes that they have in `to`. Their old bytes are not read.
    pub fn changes_between(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let paths = self.paths_below(
            &self.top,
            &["diff-tree", "-r", "-z", "--name-only", from, to],
        )?;
        Ok(paths
            .into_iter()
            .map(|path| self.change_to(to, path))
            .collect())
    }

    /// What gives the tracked files below `folder` the bytes that they have in `commit`.
    pub fn changes_back_to(&self, commit: &str, directory: &Path) -> Result<Vec<Change>> {
        let paths = self.paths_below(directory, &[CHANGED_PATHS.as_slice(), &[commit]].concat())?;
        Ok(paths
            .into_iter()
            .map(|path| self.change_to(commit, path))
            .collect())
    }

    fn change_to(&self, commit: &str, path: PathBuf) -> Change {
        Change {
            new: self.file_at(commit, &path),
            old: None,
            is_executable: false,
            path,
        }
    }

    /// The files and directories that git ignores.
    pub fn ignored_below(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        self.paths_below(
            directory,
            &[
                "ls-files",
                "-z",
                "--others",
                "--ignored",
                "--exclude-standard",
                "--directory",
            ],
        )
    }

    /// One step back in the history of `folder`, along first parents. It starts from `commit`, or else from the files on disk.
    pub fn step_back(&self, directory: &Path, commit: Option<&str>) -> Result<Option<StepBack>> {
        let later = match commit {
            None => None,
            Some(commit) => {
                let last_change =
                    ["rev-list", "--first-parent", "--max-count=1", commit, "--"].map(OsStr::new);
                let listing = git_in(
                    &self.top,
                    last_change.into_iter().chain([directory.as_os_str()]),
                )?;
                Some(String::from_utf8_lossy(&listing).trim().to_owned())
            }
        };
        let earlier = match &later {
            None => self.commit_of("HEAD"),
            Some(later) if later.is_empty() => None,
            Some(later) => self.commit_of(&format!("{later}^")),
        };
        let Some(commit) = earlier else {
            return Ok(None);
        };
        let difference = CHANGED_PATHS
            .into_iter()
            .chain([commit.as_str()])
            .chain(later.as_deref());
        let mut paths = self.paths_below(directory, &Vec::from_iter(difference))?;
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "nix" || extension == "json")
        });
        let changes = paths.into_iter().map(|path| self.change_to(&commit, path));
        Ok(Some(StepBack {
            changes: changes.collect(),
            commit,
        }))
    }
}
