//! The commands in the manual work. Each block of shell code runs in a new directory, with upstream on loopback.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::builds::{self, BuildableScope};
use crate::support::github::GitHub;
use crate::support::repo::Repo;
use crate::support::rocblas::install;
use crate::support::scopes::{Scope, in_monorepo, recipe};
use crate::support::sdk::{Setup, family_tarball_path, sdk_tarball, tarball_path};
use crate::support::{Outcome, PROJECT, copy, nix, read, replace_in, snapshot, temp, write};

tests! {
    [] => [the_tools_commands_run],
    [Nixpkgs] => [the_flake_attributes_exist, the_build_commands_run],
}

fn shell_blocks() -> Vec<String> {
    let project = Path::new(PROJECT);
    let pages = snapshot(&project.join("docs"))
        .into_values()
        .map(|page| String::from_utf8(page).unwrap());
    let blocks = |page: String| {
        Vec::from_iter(
            page.split("```sh\n")
                .skip(1)
                .map(|rest| rest.split_once("```").unwrap().0.to_owned()),
        )
    };
    pages
        .chain([read(project.join("README.md"))])
        .flat_map(blocks)
        .collect()
}

/// A repository with a small hand-written set, in this flake's place and in nixpkgs'.
fn with_small_set(top: &Path, github: &GitHub) {
    let monorepo = |name| (name, in_monorepo("rocm-systems", name));
    let scope = Scope::inline(&[
        monorepo("clr"),
        monorepo("hip"),
        ("rccl", recipe("rccl", "7.2.3", "")),
    ]);
    github
        .repo("ROCm/rocm-systems")
        .file("projects/rccl/CMakeLists.txt", "");
    scope.publish(
        github,
        "rocm-",
        &["rocm-7.2.3", "rocm-7.2.4", "therock-10.1", "therock-10.2"],
    );
    // For the true hashes.
    github
        .update(&scope.dir, &["clr", "hip", "rccl", "--to", "rocm-7.2.3"])
        .ok();
    copy(&scope.dir, top.join("pkgs/rocm"));
    copy(&scope.dir, top.join("pkgs/development/rocm-modules"));
    write(
        top.join("pkgs/top-level/all-packages.nix"),
        include_str!("../support/all-packages.nix"),
    );
    Repo::of_user(top);
}

/// A copy of this flake, and a built rocBLAS.
fn with_flake(top: &Path, github: &GitHub, sdk: &Setup) {
    for part in ["nix", "pkgs"] {
        copy(Path::new(PROJECT).join(part), top.join(part));
    }
    let mut sources: serde_json::Value =
        serde_json::from_str(&read(top.join("pkgs/rocm/sources.json"))).unwrap();
    sources["pins"]["rocm-sdk"] = sdk.scope.pins()["rocm-sdk"].take();
    write(top.join("pkgs/rocm/sources.json"), format!("{sources:#}"));

    github.repo("Yamz-Labs/kyojin").release("v1.3");
    install(&top.join("result"));
}

fn the_tools_commands_run() {
    let sdk = Setup::new("10.1.0");
    for version in ["10.0.0", "10.2.0", "10.3.0a20261101"] {
        sdk.serve(&tarball_path(version), sdk_tarball(version));
    }
    for family in ["gfx110X-all", "gfx120X-all"] {
        for version in ["10.1.0", "10.2.0", "10.3.0rc1"] {
            sdk.serve(&family_tarball_path(family, version), sdk_tarball(version));
        }
    }
    let mut count = 0;
    for block in shell_blocks() {
        let lines = block.lines().filter(|line| {
            ["rocm-scope ", "git ", "eval "]
                .iter()
                .any(|start| line.starts_with(start))
        });
        let script = Vec::from_iter(lines).join("\n");
        if script.is_empty() {
            continue;
        }
        count += script.lines().count();
        let (work, github) = (temp(), GitHub::start());
        let top = work.path().join("top");
        let moves_a_set = ["bump", "preflight", "rebase", "series", "update -"]
            .iter()
            .any(|words| script.contains(words));
        if moves_a_set {
            with_small_set(&top, &github)
        } else {
            with_flake(&top, &github, &sdk)
        }

        let (url, program) = (&github.url, env!("CARGO_BIN_EXE_rocm-scope"));
        // `build` needs Nix, and has the next test.
        let wrapper = work.path().join("bin/rocm-scope");
        write(
            &wrapper,
            format!(
                "#!/bin/sh\ncase $1$2 in\n\
                 updaterocm-sdk|updatebinaries) set -- \"$@\" --sdk-url {};;\n\
                 bump*|update*|preflight*|rebase*|series*) set -- \"$@\" --api-url {url}/api --git-url {url};;\n\
                 shards--targets) set -- \"$@\" --scope '{PROJECT}/pkgs/rocm';;\n\
                 build*) exec echo '## Testing';;\n\
                 esac\nexec '{program}' \"$@\"\n",
                sdk.url
            ),
        );
        std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
        let prelude = "git() { command git -c user.name=test -c user.email=test@example.invalid \"$@\"; }\n\
                       cmake() { test $# -gt 3; }";
        let mut shell = Command::new("bash");
        shell
            .args(["-e", "-x", "-c", &format!("{prelude}\n{script}")])
            .current_dir(&top);
        shell.env(
            "PATH",
            format!(
                "{}/bin:{}",
                work.path().display(),
                std::env::var("PATH").unwrap()
            ),
        );
        shell
            .env("XDG_CACHE_HOME", github.cache())
            .env("NO_PROXY", "127.0.0.1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        Outcome::of(shell.env_remove("GITHUB_TOKEN")).ok();
    }
    assert!(count > 30, "{count}");
}

fn the_build_commands_run() {
    let set = BuildableScope::new(&[("rocblas", builds::recipe("rocblas", &[], ""))]);
    let more = "llvm.openmp = self.rocblas; gfx1151 = self.overrideScope (_: _: { }); rocblas =";
    replace_in(set.scope.dir.join("default.nix"), "rocblas =", more);
    write(
        set.scope.dir.join("release-attrPaths.json"),
        r#"{ "attrPaths": [] }"#,
    );
    set.repository()
        .git(&["branch", "--move", "--force", "main"]);
    let blocks = shell_blocks().concat();
    let commands = Vec::from_iter(
        blocks
            .lines()
            .filter_map(|line| line.strip_prefix("rocm-scope build")),
    );
    assert!(commands.len() > 4);
    for command in commands {
        set.build(&Vec::from_iter(
            command.split(['#', '>']).next().unwrap().split_whitespace(),
        ))
        .ok();
    }
}

fn the_flake_attributes_exist() {
    assert_eq!(missing_attributes("flake"), json!([]));
}

/// Those of the manual's commands that the outputs `flake` lack.
pub fn missing_attributes(flake: &str) -> serde_json::Value {
    let mut paths = BTreeSet::new();
    for line in shell_blocks()
        .concat()
        .lines()
        .filter(|line| line.starts_with("nix "))
    {
        let outputs: &[&str] = match line.split(' ').nth(1).unwrap() {
            "run" => &["apps", "packages", "legacyPackages"],
            "develop" => &["devShells", "legacyPackages"],
            "flake" => &["templates"],
            _ => &["packages", "legacyPackages"],
        };
        paths.extend(
            line.split(' ')
                .filter_map(|word| word.strip_prefix(".#"))
                .map(|path| (path.to_owned(), outputs)),
        );
    }
    assert!(paths.len() > 8);
    let arguments = format!(
        "flake = {flake}; wanted = builtins.fromJSON ''{}'';",
        json!(paths)
    );
    nix::eval_flake(&nix::call("flake/missing-attributes", &arguments))
}
