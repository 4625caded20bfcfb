//! Throwaway git repositories.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Outcome, write};

pub struct Repo(pub PathBuf);

pub fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(directory)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    // The same files then always give the same commits.
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.invalid")
            .env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
    }
    command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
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

    /// A user's repository around the files at `path`, with an identity and one commit.
    pub fn of_user(path: &Path) -> Self {
        let repo = Self(path.to_owned());
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo.git(&["config", "user.name", "A User"]);
        repo.git(&["config", "user.email", "user@example.invalid"]);
        repo.commit("Start");
        repo
    }

    pub fn commit(&self, title: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", title]);
    }

    /// From the first to the last.
    pub fn titles(&self, range: &str) -> Vec<String> {
        self.git(&["log", "--reverse", "--topo-order", "--format=%s", range])
            .lines()
            .map(str::to_owned)
            .collect()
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

    /// A `.tar.gz` with its files in `folder`. It is only stored: compressors differ in their bytes.
    pub fn archive(&self, directory: &str, rev: &str) -> Option<Vec<u8>> {
        let tar = git(&self.0)
            .args(["archive", &format!("--prefix={directory}/"), rev])
            .output()
            .unwrap();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
        gzip.write_all(&tar.stdout).unwrap();
        tar.status.success().then(|| gzip.finish().unwrap())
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
