//! What the tests and the benchmarks share.

pub mod builds;
pub mod ck;
pub mod evaluator;
pub mod github;
pub mod needs;
pub mod nix;
pub mod packs;
pub mod patched_tool;
pub mod repo;
pub mod rocblas;
pub mod scopes;
pub mod sdk;
pub mod seeded;
pub mod tiered;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Self {
        assert_has(&self.stdout, parts);
        self
    }

    /// Exit 1, with these parts in the message.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Self {
        assert_has(&self.stderr, parts);
        self.exits(1)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

pub fn tool() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rocm-scope"));
    command
        .env_remove("GITHUB_TOKEN")
        .env_remove("NIXPKGS")
        .env("NO_PROXY", "127.0.0.1");
    command
}

pub fn temp() -> TempDir {
    tempfile::tempdir().unwrap()
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

#[track_caller]
pub fn replace_in(path: impl AsRef<Path>, from: &str, to: &str) {
    let text = read(&path);
    assert_has(&text, &[from]);
    write(path, text.replace(from, to));
}

pub fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) {
    fs::create_dir_all(to.as_ref().parent().unwrap()).unwrap();
    Outcome::of(
        Command::new("cp")
            .args(["-r", "--no-preserve=mode"])
            .arg(from.as_ref())
            .arg(to.as_ref()),
    )
    .ok();
}

/// Every file below `root`, with its bytes.
pub fn snapshot(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut directories = vec![root.to_owned()];
    while let Some(directory) = directories.pop() {
        for path in directory
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                directories.push(path);
            } else {
                files.insert(
                    path.strip_prefix(root).unwrap().to_owned(),
                    fs::read(&path).unwrap(),
                );
            }
        }
    }
    files
}
