//! One package with patches, whose pin has just left the release that they fitted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::github::GitHub;
use super::repo::Repo;
use super::scopes::{Scope, recipe};
use super::{Outcome, copy, read, replace_in, snapshot, temp, write};

pub const OLD: &str = "rocm-7.2.3";
pub const NEW: &str = "rocm-7.3.0";

/// Thirty lines, of which `changes` replaces some by their numbers.
pub fn lines(changes: &[(usize, &str)]) -> String {
    let line = |number| match changes.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("line {number}\n"),
    };
    (1..=30).map(line).collect()
}

pub fn diff(file: &str, old: &str, new: &str) -> String {
    let lines = similar::TextDiff::from_lines(old, new);
    lines
        .unified_diff()
        .header(&format!("a/{file}"), &format!("b/{file}"))
        .to_string()
}

/// Of `a.txt`, from `lines(&[])`.
pub fn change(changes: &[(usize, &str)]) -> String {
    diff("a.txt", &lines(&[]), &lines(changes))
}

pub struct PatchedTool {
    pub github: GitHub,
    pub repo: Repo,
    pub scope: Scope,
}

pub fn package(attributes: &str) -> String {
    let text = recipe("tool", "7.3.0", "").replace("{ stdenv,", "{ stdenv, fetchpatch,");
    text.replace("})\n", &format!("{attributes}\n}})\n"))
}

impl PatchedTool {
    /// `tool` is pinned to the new release, with these patches as `1.patch` and so on.
    pub fn new(old: &[(&str, &str)], new: &[(&str, &str)], patches: &[&str]) -> Self {
        let names =
            String::from_iter((1..=patches.len()).map(|number| format!("    ./{number}.patch\n")));
        let (github, scope) = (
            GitHub::start(),
            Scope::inline(&[("tool", package(&format!("  patches = [\n{names}  ];")))]),
        );
        let repo = github.repo("ROCm/tool");
        old.iter()
            .fold(&repo, |repo, (file, text)| repo.file(file, text))
            .release(OLD);
        repo.git(&["rm", "-rq", ".", ":!RELEASES"]);
        new.iter()
            .fold(&repo, |repo, (file, text)| repo.file(file, text))
            .git(&["add", "--all"]);
        repo.git(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--message",
            "Change the files",
        ]);
        repo.release(NEW);
        let bump = Self {
            github,
            repo,
            scope,
        };
        for (index, patch) in patches.iter().enumerate() {
            write(bump.patch(index + 1), patch);
        }
        bump
    }

    /// Upstream makes these changes to `a.txt`.
    pub fn of_lines(changes: &[(usize, &str)], patches: &[&str]) -> Self {
        Self::new(
            &[("a.txt", &lines(&[]))],
            &[("a.txt", &lines(changes)), ("b.txt", "b\n")],
            patches,
        )
    }

    pub fn patch(&self, number: usize) -> PathBuf {
        self.scope.dir.join(format!("tool/{number}.patch"))
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.github.command(
            "rebase",
            &self.scope.dir,
            &[&["--from", OLD], arguments].concat(),
        );
        Outcome::of(command.current_dir(self.scope.top.path()))
    }

    /// Puts the pin back on the old release, and commits the scope.
    pub fn before_its_bump(&self) -> Repo {
        replace_in(self.scope.recipe("tool"), "7.3.0", "7.2.3");
        Repo::of_user(&self.scope.top.path().canonicalize().unwrap())
    }

    pub fn bump_in(&self, scope: &Path, arguments: &[&str]) -> Outcome {
        let mut command =
            self.github
                .command("bump", scope, &[&["--no-nix-check"], arguments].concat());
        Outcome::of(command.env("GIT_CONFIG_GLOBAL", "/dev/null"))
    }

    pub fn bump(&self, arguments: &[&str]) -> Outcome {
        self.bump_in(&self.scope.dir, arguments)
    }

    pub fn work_tree(&self, number: usize) -> Repo {
        Repo(
            self.scope
                .top
                .path()
                .join(format!("work/tool/{number}.patch")),
        )
    }

    pub fn statuses(&self, arguments: &[&str], code: i32) -> Vec<String> {
        let report = self
            .run(&[&["--json"], arguments].concat())
            .exits(code)
            .json();
        report["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result["status"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        snapshot(&self.scope.dir)
    }

    /// The new release's `file`, after GNU patch has applied the patches with no fuzz.
    pub fn patched(&self, patches: &[PathBuf], strip: &str, file: &str) -> String {
        let directory = temp();
        let source = directory.path().join("source");
        copy(&self.repo.0, &source);
        for patch in patches {
            Outcome::of(
                Command::new("patch")
                    .args([strip, "--fuzz=0", "--batch", "--forward", "-i"])
                    .arg(patch)
                    .current_dir(&source),
            )
            .ok();
        }
        read(source.join(file))
    }

    /// Also that a second run finds nothing to do.
    pub fn assert_gives(&self, numbers: &[usize], file: &str, text: &str) {
        let (patches, before) = (
            Vec::from_iter(numbers.iter().map(|number| self.patch(*number))),
            self.files(),
        );
        assert_eq!(self.patched(&patches, "-p1", file), text);
        assert_eq!(self.statuses(&[], 0), vec!["unchanged"; numbers.len()]);
        assert_eq!(self.files(), before);
    }
}
