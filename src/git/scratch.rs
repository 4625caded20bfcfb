//! A small repository of our own, in which git merges three states of some files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{Git, GitRunner};

const SETTINGS: [(&str, &str); 4] = [
    ("merge.directoryRenames", "true"),
    ("merge.conflictStyle", "diff3"),
    ("merge.renameLimit", "0"),
    ("core.autocrlf", "false"),
];
/// The source's own attributes must convert nothing.
const ATTRIBUTES: &str =
    "* -text -filter -ident !eol !diff !merge !working-tree-encoding !conflict-marker-size\n";
const LEFTOVERS_OF_EDITORS: &str = "*.orig\n*.rej\n*~\n.*.sw?\n";
/// The branches, whose names the marks of a conflict show.
const BRANCHES: [&str; 3] = ["old", "upstream", "patch"];

/// Where two of those began. A person's commit moves a branch.
const UPSTREAM: &str = "refs/rocm-scope/upstream";
const PATCH: &str = "refs/rocm-scope/patch";

/// Each file's mode and bytes.
pub type Snapshot<'b> = BTreeMap<&'b Path, (u32, &'b [u8])>;

/// Whose lines stay where both sides have changed them.
#[derive(Clone, Copy, PartialEq)]
pub enum Winner {
    Neither,
    Patch,
}

pub struct Scratch<'u> {
    runner: &'u GitRunner,
    pub directory: PathBuf,
}

fn quoted(path: &Path) -> String {
    let escapes = path
        .as_os_str()
        .as_bytes()
        .iter()
        .map(|byte| format!("\\{byte:03o}"));
    format!("\"{}\"", String::from_iter(escapes))
}

impl GitRunner {
    /// `folder` is absolute.
    pub fn scratch(&self, directory: &Path) -> Scratch<'_> {
        Scratch {
            runner: self,
            directory: directory.to_owned(),
        }
    }
}

impl Scratch<'_> {
    fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Git<'_> {
        self.runner.git(Some(&self.directory)).args(arguments)
    }

    fn paths<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        self.git(arguments)
            .records(|path| paths.push(OsStr::from_bytes(path).into()))?;
        Ok(paths)
    }

    /// Leaves the change from `old` to `patched` merged into `new`. Returns the files in conflict.
    pub fn merge(
        &self,
        old: &Snapshot<'_>,
        new: &Snapshot<'_>,
        patched: &Snapshot<'_>,
        winner: Winner,
    ) -> Result<Vec<PathBuf>> {
        let info = self.directory.join(".git/info");
        std::fs::create_dir_all(&info)
            .with_context(|| format!("cannot make {}", self.directory.display()))?;
        std::fs::write(info.join("attributes"), ATTRIBUTES)?;
        std::fs::write(info.join("exclude"), LEFTOVERS_OF_EDITORS)?;
        self.git([
            "init",
            "--quiet",
            "--template=",
            "--initial-branch=upstream",
        ])
        .output()?;

        let mut stream = Vec::new();
        for (branch, files) in BRANCHES.into_iter().zip([old, new, patched]) {
            let parent = if branch == "old" {
                ""
            } else {
                "from refs/heads/old\n"
            };
            let head = format!(
                "commit refs/heads/{branch}\ncommitter rocm-scope <> 0 +0000\ndata <<END\n{branch}\nEND\n{parent}deleteall\n"
            );
            stream.extend(head.bytes());
            for (path, (mode, bytes)) in files {
                stream.extend(
                    format!("M {mode:o} inline {}\ndata {}\n", quoted(path), bytes.len()).bytes(),
                );
                stream.extend(*bytes);
            }
            stream.push(b'\n');
        }
        for (name, branch) in [(UPSTREAM, "upstream"), (PATCH, "patch")] {
            stream.extend(format!("reset {name}\nfrom refs/heads/{branch}\n\n").bytes());
        }
        self.git(["fast-import", "--quiet"])
            .input(stream)
            .output()?;
        self.git(["reset", "--quiet", "--hard"]).output()?;
        let settings = SETTINGS
            .into_iter()
            .chain([("user.name", "rocm-scope"), ("user.email", "")]);
        let merged = settings
            .fold(self.git([]), Git::setting)
            .args(["merge", "--no-commit", "--no-ff", "patch"])
            .args((winner == Winner::Patch).then_some("--strategy-option=theirs"))
            .output();
        // A conflict is no failure of git's.
        merged.map(|_| Vec::new()).or_else(|error| {
            Some(self.unmerged()?)
                .filter(|files| !files.is_empty())
                .ok_or(error)
        })
    }

    /// Whether the files are those of the merge, be it under way or committed.
    pub fn holds_merge(&self) -> bool {
        let holds = |tip, commit| {
            let question = self.git(["merge-base", "--is-ancestor", commit, tip]);
            question.output().is_ok()
        };
        holds("HEAD", UPSTREAM) && (holds("HEAD", PATCH) || holds("MERGE_HEAD", PATCH))
    }

    pub fn set_label(&self, name: &str, value: &str) -> Result<()> {
        let key = format!("rocm-scope.{name}");
        self.git(["config", &key, value]).output().map(drop)
    }

    pub fn label(&self, name: &str) -> Option<String> {
        let value = self.git(["config", &format!("rocm-scope.{name}")]).output();
        Some(value.ok()?.trim_end().to_owned())
    }

    pub fn unmerged(&self) -> Result<Vec<PathBuf>> {
        self.paths(["diff", "--name-only", "-z", "--diff-filter=U"])
    }

    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.paths(["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// Which of the old, upstream's and the patch's state have the file that is in conflict.
    pub fn sides_of(&self, path: &Path) -> Result<[bool; 3]> {
        let stages = self
            .git(["ls-files", "--unmerged", "--"])
            .args([path])
            .output()?;
        Ok([" 1\t", " 2\t", " 3\t"].map(|stage| stages.contains(stage)))
    }

    /// The files that are not as upstream has them.
    pub fn changed(&self) -> Result<Vec<PathBuf>> {
        self.paths(["diff", "--name-only", "-z", "--no-renames", UPSTREAM, "--"])
    }

    /// From upstream's state to the files on disk. `prefixes` come before the old and the new names.
    pub fn diff(&self, prefixes: &[String; 2], shows_renames: bool) -> Result<Vec<u8>> {
        let options = [
            format!("--src-prefix={}", prefixes[0]),
            format!("--dst-prefix={}", prefixes[1]),
            (if shows_renames {
                "--find-renames"
            } else {
                "--no-renames"
            })
            .to_owned(),
        ];
        let diff = self
            .git([
                "diff",
                "--no-color",
                "--no-ext-diff",
                "--unified=3",
                "--abbrev=10",
            ])
            .args(options);
        diff.args([UPSTREAM, "--"]).stream(|mut output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }
}
