//! Scopes for the tests to read and change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::github::GitHub;
use super::{Outcome, PROJECT, copy, read, temp, tool, write};

pub struct Scope {
    pub top: TempDir,
    pub dir: PathBuf,
}

/// A nixpkgs-style recipe at `version`, with more fetcher arguments in `options`.
pub fn recipe(repo: &str, version: &str, options: &str) -> String {
    include_str!("recipe.nix")
        .replace("@repo@", repo)
        .replace("@version@", version)
        .replace("# @options@", options)
}

pub fn in_monorepo(repo: &str, project: &str) -> String {
    recipe(
        repo,
        "7.2.3",
        &format!(r#"sparseCheckout = [ "projects/{project}" "shared" ];"#),
    )
}

impl Scope {
    fn empty(below: &str) -> Self {
        let top = temp();
        Self {
            dir: top.path().canonicalize().unwrap().join(below),
            top,
        }
    }

    pub fn of_file(default_nix: impl AsRef<[u8]>) -> Self {
        let scope = Self::empty("scope");
        write(scope.dir.join("default.nix"), default_nix);
        scope
    }

    /// A nixpkgs-style scope with one directory for each recipe.
    pub fn inline(recipes: &[(impl AsRef<str>, String)]) -> Self {
        let calls: String = recipes
            .iter()
            .map(|(name, _)| format!("  {0} = self.callPackage ./{0} {{ }};\n", name.as_ref()))
            .collect();
        let scope = Self::of_file(format!(
            "{{ lib, newScope }}:\nlib.makeScope newScope (self: {{\n{calls}}})\n"
        ));
        recipes
            .iter()
            .for_each(|(name, text)| write(scope.recipe(name.as_ref()), text));
        scope
    }

    /// A copy of this flake.
    pub fn flake() -> Self {
        let scope = Self::empty("pkgs/rocm");
        for part in ["nix", "pkgs"] {
            copy(Path::new(PROJECT).join(part), scope.top.path().join(part));
        }
        scope
    }

    /// Only the settings and the costs of a small composable_kernel, beside this flake's `nix`.
    pub fn of_small_ck() -> Self {
        let (scope, project) = (Self::empty("pkgs/rocm"), Path::new(PROJECT));
        copy(project.join("nix"), scope.top.path().join("nix"));
        copy(project.join("tests/host/small-ck/plan"), &scope.dir);
        scope
    }

    /// A copy of nixpkgs' own set.
    pub fn of_nixpkgs() -> Self {
        let scope = Self::empty("rocm-modules");
        copy(rocm_modules(), &scope.dir);
        scope
    }

    pub fn recipe(&self, name: &str) -> PathBuf {
        self.dir.join(name).join("default.nix")
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(tool().args(arguments).arg("--scope").arg(&self.dir))
    }

    pub fn packages(&self) -> BTreeMap<String, Value> {
        packages_in(&self.dir)
    }

    pub fn source(&self, package: &str, field: &str) -> String {
        self.packages()[package]["source"][field]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn pins(&self) -> Value {
        serde_json::from_str::<Value>(
            read(self.dir.join("sources.json")).trim_start_matches('\u{feff}'),
        )
        .unwrap()["pins"]
            .take()
    }

    /// Like `publish`, with every source at the tag that it is pinned to, and the directories that LLVM's packages build in.
    pub fn publish_pins(&self, github: &GitHub) {
        for directory in
            "amd/comgr amd/device-libs amd/hipcc clang compiler-rt libcxx lld llvm openmp"
                .split(' ')
        {
            github
                .repo("ROCm/llvm-project")
                .file(&format!("{directory}/CMakeLists.txt"), "");
        }
        let tags = self
            .packages()
            .into_values()
            .filter_map(|package| package["source"]["rev"].as_str().map(str::to_owned));
        for tag in std::collections::BTreeSet::from_iter(tags)
            .iter()
            .filter(|rev| rev.len() < 40)
        {
            self.publish(github, tag, &[tag]);
        }
    }

    /// Gives `github` every repository and sparse path that the scope takes from `prefix…` tags, released under `tags`.
    pub fn publish(&self, github: &GitHub, prefix: &str, tags: &[&str]) {
        let mut repos: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for source in self
            .packages()
            .into_values()
            .map(|mut package| package["source"].take())
        {
            if source["rev"]
                .as_str()
                .is_some_and(|rev| rev.starts_with(prefix))
            {
                repos
                    .entry(format!(
                        "{}/{}",
                        source["owner"].as_str().unwrap(),
                        source["repo"].as_str().unwrap()
                    ))
                    .or_default()
                    .push(source);
            }
        }
        for (name, sources) in repos {
            let repo = github.repo(&name);
            for path in sources
                .iter()
                .flat_map(|source| source["sparse_checkout"].as_array().unwrap())
            {
                let file = format!("{}/CMakeLists.txt", path.as_str().unwrap());
                if !repo.0.join(&file).exists() {
                    repo.file(&file, path.to_string());
                }
            }
            if name.ends_with("/llvm-project") {
                repo.file("cmake/Modules/LLVMVersion.cmake", LLVM_VERSION_FILE);
            }
            // So that no two repositories have one hash.
            repo.file("NAME", &name).releases(tags);
            for (asset, tag) in sources
                .iter()
                .filter_map(|source| source["asset"].as_str())
                .flat_map(|asset| tags.iter().map(move |tag| (asset, tag)))
            {
                write(
                    repo.asset_path(tag, asset),
                    super::sdk::asset(format!("{asset} of {tag}")),
                );
            }
        }
    }
}

const LLVM_VERSION_FILE: &str = "if(NOT DEFINED LLVM_VERSION_MAJOR)\n  set(LLVM_VERSION_MAJOR 25)\nendif()\n\
    set(LLVM_VERSION_MINOR 1)\nset(LLVM_VERSION_PATCH 0)\nset(LLVM_VERSION_SUFFIX git)\n";

pub fn rocm_modules() -> PathBuf {
    super::nix::nixpkgs().join("pkgs/development/rocm-modules")
}

pub fn packages_in(scope: &Path) -> BTreeMap<String, Value> {
    let listed = Outcome::of(tool().args(["list", "--json", "--scope"]).arg(scope))
        .ok()
        .json();
    listed["packages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|package| {
            (
                package["name"].as_str().unwrap().to_owned(),
                package.clone(),
            )
        })
        .collect()
}

/// Two packages of one monorepo and one with a repository of its own, all at `rocm-7.2.3`, and
/// upstream with that release and `tags`.
pub fn small_set(tags: &[&str]) -> (GitHub, Scope) {
    let scope = Scope::inline(&[
        ("clr", in_monorepo("systems", "clr")),
        ("runtime", in_monorepo("systems", "runtime")),
        ("half", recipe("half", "7.2.3", "")),
    ]);
    let github = GitHub::start();
    scope.publish(&github, "rocm-", &[&["rocm-7.2.3"], tags].concat());
    (github, scope)
}

/// A nixpkgs whose ROCm set and package list may be changed. The rest is links, since a real copy takes long.
pub fn scratch_nixpkgs() -> (TempDir, PathBuf) {
    let top = temp();
    let nixpkgs = top.path().canonicalize().unwrap().join("nixpkgs");
    for (directory, copied) in [
        ("", "pkgs"),
        ("pkgs", "development top-level"),
        ("pkgs/development", "rocm-modules"),
    ] {
        std::fs::create_dir_all(nixpkgs.join(directory)).unwrap();
        for entry in super::nix::nixpkgs()
            .join(directory)
            .read_dir()
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| !copied.split(' ').any(|name| entry.file_name() == name))
        {
            let place = nixpkgs.join(directory).join(entry.file_name());
            if entry.path().is_file() {
                copy(entry.path(), place)
            } else {
                std::os::unix::fs::symlink(entry.path(), place).unwrap()
            }
        }
    }
    for part in ["pkgs/top-level", "pkgs/development/rocm-modules"] {
        Outcome::of(
            Command::new("cp")
                .arg("-r")
                .arg(super::nix::nixpkgs().join(part))
                .arg(nixpkgs.join(part)),
        )
        .ok();
        Outcome::of(
            Command::new("chmod")
                .args(["-R", "u+w"])
                .arg(nixpkgs.join(part)),
        )
        .ok();
    }
    (top, nixpkgs)
}
