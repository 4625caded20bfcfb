//! Throwaway git repositories.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Outcome, write};

pub struct Repo(pub PathBuf);

pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
    ]);
    command
}

impl Repo {
    /// Opens the repository at `path`, making it if need be.
    pub fn at(path: PathBuf) -> Self {
        let repo = Self(path);
        if !repo.0.exists() {
            fs::create_dir_all(&repo.0).unwrap();
            repo.git(&["init", "--quiet", "--initial-branch=main"]);
            for setting in ["uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"] {
                repo.git(&["config", setting, "true"]);
            }
        }
        repo
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        Outcome::of(git(&self.0).args(arguments))
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    pub fn file(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        write(self.0.join(path), content);
        self
    }

    pub fn submodule(&self, path: &str, url: &str, commit: &str) -> &Self {
        for (key, value) in [("path", path), ("url", url)] {
            self.git(&[
                "config",
                "--file",
                ".gitmodules",
                &format!("submodule.{path}.{key}"),
                value,
            ]);
        }
        fs::create_dir_all(self.0.join(path)).unwrap();
        self.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{commit},{path}"),
        ]);
        self
    }

    /// Commits all files, with one that differs each time, and puts an annotated tag there.
    pub fn release(&self, tag: &str) -> &Self {
        let earlier = fs::read_to_string(self.0.join("RELEASES")).unwrap_or_default();
        self.file("RELEASES", format!("{earlier}{tag}\n"));
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", tag]);
        self.git(&["tag", "--force", "--message", tag, "--", tag]);
        self
    }

    pub fn releases(&self, tags: &[&str]) -> &Self {
        tags.iter().fold(self, |repo, tag| repo.release(tag))
    }

    pub fn commit_of(&self, tag: &str) -> String {
        self.git(&["rev-parse", &format!("{tag}^{{commit}}")])
    }

    pub fn asset_path(&self, tag: &str, name: &str) -> PathBuf {
        self.0.join(".git/assets").join(tag).join(name)
    }
}

/// The tree that nixpkgs' `fetchgit` makes, by git alone. `base` stands in for GitHub.
pub fn fetch_like_nixpkgs(
    base: &str,
    repo: &str,
    tag: &str,
    sparse: &[&str],
    submodules: bool,
    into: &Path,
) {
    let run = |arguments: &[&str]| {
        let redirect = format!("url.{base}/.insteadOf=https://github.com/");
        Outcome::of(
            git(into)
                .env("NO_PROXY", "127.0.0.1")
                .args(["-c", &redirect])
                .args(arguments),
        )
        .ok()
    };
    run(&["init", "--quiet"]);
    run(&["remote", "add", "origin", &format!("{base}/{repo}.git")]);
    if !sparse.is_empty() {
        run(&["config", "remote.origin.partialclonefilter", "blob:none"]);
        run(&[&["sparse-checkout", "set", "--cone"], sparse].concat());
    }
    run(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "origin",
        &format!("+refs/tags/{tag}"),
    ]);
    run(&["checkout", "--quiet", "FETCH_HEAD"]);
    if submodules {
        run(&[
            "submodule",
            "update",
            "--init",
            "--recursive",
            "--checkout",
            "--depth=1",
        ]);
    }
    Outcome::of(
        Command::new("find")
            .arg(into)
            .args(["-name", ".git", "-prune", "-exec", "rm", "-rf", "{}", "+"]),
    )
    .ok();
}
