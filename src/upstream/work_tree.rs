//! The user's own git repository, around the scope. Git runs with their settings.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::text::Change;

pub struct WorkTree {
    pub top: PathBuf,
}

pub(super) fn git_command(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Command {
    let mut git = Command::new("git");
    // A run that is killed while it only reads then leaves no lock.
    git.current_dir(folder)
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
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>> {
    stdout_of(git_command(folder, arguments).stdin(Stdio::null()))
}

impl WorkTree {
    /// `None` outside a repository, and in one without a commit.
    pub fn around(folder: &Path) -> Option<Self> {
        let answer = git_in(folder, ["rev-parse", "--show-toplevel", "--verify", "HEAD"]).ok()?;
        let top = Path::new(OsStr::from_bytes(
            answer.split(|byte| *byte == b'\n').next()?,
        ));
        Some(Self {
            top: top.canonicalize().ok()?,
        })
    }

    /// What would give the Nix and JSON files below `folder` the text of the last commit.
    pub fn changes_back_to_head(&self, folder: &Path) -> Result<Vec<Change>> {
        let difference = [
            "diff",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--diff-filter=MD",
            "-z",
            "HEAD",
            "--",
        ]
        .map(OsStr::new);
        let names = git_in(
            &self.top,
            difference.into_iter().chain([folder.as_os_str()]),
        )?;
        let mut changes = Vec::new();
        for name in names
            .split(|byte| *byte == 0)
            .filter(|name| name.ends_with(b".nix") || name.ends_with(b".json"))
        {
            let object = [b"HEAD:", name].concat();
            let committed = git_in(
                &self.top,
                [
                    OsStr::new("cat-file"),
                    OsStr::new("--filters"),
                    OsStr::from_bytes(&object),
                ],
            )?;
            changes.push(Change {
                path: self.top.join(OsStr::from_bytes(name)),
                old: None,
                new: Some(committed),
                is_executable: false,
            });
        }
        Ok(changes)
    }
}
