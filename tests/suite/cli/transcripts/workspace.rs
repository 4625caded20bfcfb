//! A copy of a case's input, with its own GitHub and cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use snapbox::Redactions;
use tempfile::TempDir;

use super::TRANSCRIPT;
use super::changes::Tree;
use crate::support::github::GitHub;
use crate::support::sdk::asset;
use crate::support::{Outcome, PROJECT, snapshot, temp, write};

/// Where the tool looks when no scope is named.
const SCOPE: &str = "pkgs/rocm";
/// Hides a malformed or oddly formatted file from the linters. The copy is without it.
const VERBATIM: &str = ".verbatim";

pub struct Workspace {
    /// Where the commands run.
    top: PathBuf,
    upstream: PathBuf,
    github: GitHub,
    _directory: TempDir,
}

/// What one command did.
pub struct Step {
    pub stdout: String,
    pub stderr: String,
    pub changes: String,
    pub code: i32,
}

impl Workspace {
    /// The files of a later layer replace those of an earlier one.
    pub fn new(layers: impl IntoIterator<Item = PathBuf>) -> Self {
        let directory = temp();
        let real = directory.path().canonicalize().unwrap();
        let workspace = Self {
            top: real.join("top"),
            upstream: real.join("upstream"),
            github: GitHub::start(),
            _directory: directory,
        };
        fs::create_dir(&workspace.top).unwrap();
        layers.into_iter().for_each(|layer| workspace.add(&layer));
        if workspace.top.join(SCOPE).join("scope.toml").exists() {
            workspace.add_scope_library();
        }
        workspace
    }

    fn add(&self, layer: &Path) {
        let mut files = snapshot(layer);
        files.remove(Path::new(TRANSCRIPT));
        for (path, bytes) in files {
            let name = path.to_str().unwrap();
            let name = name.strip_suffix(VERBATIM).unwrap_or(name);
            let place = match name.split_once('/') {
                Some(("scope", below)) => self.top.join(SCOPE).join(below),
                Some(("upstream", below)) => self.upstream.join(below),
                _ => self.top.join(name),
            };
            write(&place, bytes);
            fs::set_permissions(place, PermissionsExt::from_mode(0o644)).unwrap();
        }
    }

    /// What a generated `default.nix` imports.
    fn add_scope_library(&self) {
        let (project, table) = (Path::new(PROJECT), "pkgs/gpus.json");
        copy_files(&project.join("nix"), &self.top.join("nix"));
        fs::copy(project.join(table), self.top.join(table)).unwrap();
    }

    /// A tag without a directory keeps the files of the release before it.
    pub fn release(&self, name: &str, tag: &str) {
        let (repo, directory) = (self.github.repo(name), self.upstream.join(name));
        if directory.join(tag).is_dir() {
            repo.git(&["rm", "-rq", "--ignore-unmatch", ".", ":!RELEASES"]);
            copy_files(&directory.join(tag), &repo.0);
        }
        let assets = directory.join(format!("{tag}.assets"));
        if assets.is_dir() {
            for (name, content) in snapshot(&assets) {
                write(repo.asset_path(tag, "").join(name), asset(content));
            }
        }
        // So that no two repositories have one hash.
        repo.file("NAME", name).release(tag);
    }

    pub fn run(&self, command: &str) -> Step {
        let before = Tree::read(&self.top);
        let outcome = Outcome::of(&mut self.shell(command));
        let varying = self.redactions();
        Step {
            stdout: varying.redact(&outcome.stdout),
            stderr: varying.redact(&outcome.stderr),
            changes: varying.redact(&before.diff(&Tree::read(&self.top))),
            code: outcome.code.expect("the command was killed"),
        }
    }

    fn shell(&self, command: &str) -> Command {
        let mut shell = Command::new("bash");
        shell
            .arg("-c")
            .arg(format!("{}{command}", include_str!("prelude.sh")))
            .current_dir(&self.top)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("ROCM_SCOPE", env!("CARGO_BIN_EXE_rocm-scope"))
            .env("XDG_CACHE_HOME", self.github.cache())
            .env("GITHUB", &self.github.url)
            // A request for any other host ends at the stand-in too.
            .env("http_proxy", &self.github.url)
            .env("https_proxy", &self.github.url)
            .env("NO_PROXY", "127.0.0.1");
        shell
    }

    fn redactions(&self) -> Redactions {
        let mut redactions = Redactions::new();
        for (placeholder, value) in [
            ("[TOP]", self.top.display().to_string()),
            ("[CACHE]", self.github.cache().display().to_string()),
            ("[GITHUB]", self.github.url.clone()),
        ] {
            redactions.insert(placeholder, value).unwrap();
        }
        redactions
    }
}

fn copy_files(from: &Path, to: &Path) {
    for (path, bytes) in snapshot(from) {
        write(to.join(path), bytes);
    }
}
