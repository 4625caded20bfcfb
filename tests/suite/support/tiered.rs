//! A small set in a user's repository, and an upstream whose next release asks for each kind of work.

use std::process::Command;

use super::github::GitHub;
use super::patched_tool::{change, lines};
use super::repo::Repo;
use super::scopes::{Scope, in_monorepo, recipe};
use super::{Outcome, replace_in, write};

pub struct TieredSet {
    pub github: GitHub,
    pub scope: Scope,
    pub repo: Repo,
}

fn with(recipe: &str, input: &str, attributes: &str) -> String {
    let recipe = recipe.replace("{ stdenv,", &format!("{{ stdenv, {input},"));
    recipe.replace("})\n", &format!("{attributes}\n}})\n"))
}

impl TieredSet {
    /// `core`, then `runtime`, then `clr` and `rccl`. `rccl` goes into the monorepo, and `core` needs a third number.
    pub fn new() -> Self {
        let project = |name: &str, input, more: &str| {
            let attributes = format!("  sourceRoot = \"source/projects/{name}\";\n{more}");
            with(&in_monorepo("systems", name), input, &attributes)
        };
        let scope = Scope::inline(&[
            (
                "clr",
                project(
                    "clr",
                    "runtime",
                    "  buildInputs = [ runtime ];\n  patches = [ ./conflict.patch ];",
                ),
            ),
            (
                "core",
                project(
                    "core",
                    "lib",
                    "  env.PATCH = lib.versions.patch finalAttrs.version;",
                ),
            ),
            (
                "rccl",
                with(
                    &recipe("rccl", "7.2.3", ""),
                    "runtime",
                    "  buildInputs = [ runtime ];\n  patches = [ ./fits.patch ];",
                ),
            ),
            (
                "runtime",
                project(
                    "runtime",
                    "core",
                    "  buildInputs = [ core ];\n  patches = [\n    ./merged.patch\n    ./near.patch\n  ];",
                ),
            ),
        ]);
        for (name, line, to) in [
            ("clr/conflict", 10, "ours"),
            ("rccl/fits", 10, "ours"),
            ("runtime/merged", 5, "merged"),
            ("runtime/near", 20, "ours"),
        ] {
            write(
                scope.dir.join(format!("{name}.patch")),
                change(&[(line, to)]),
            );
        }
        let github = GitHub::start();
        github
            .repo("ROCm/rccl")
            .file("a.txt", lines(&[]))
            .release("rocm-7.2.3");
        let systems = github.repo("ROCm/systems");
        for directory in [
            "projects/clr",
            "projects/core",
            "projects/runtime",
            "shared",
        ] {
            systems.file(&format!("{directory}/a.txt"), lines(&[]));
        }
        systems
            .release("rocm-7.2.3")
            .file("projects/clr/a.txt", lines(&[(10, "theirs")]))
            .file("projects/clr/CMakeLists.txt", "find_package(fmt)\n")
            .file("projects/rccl/a.txt", lines(&[]))
            .file(
                "projects/runtime/a.txt",
                lines(&[(5, "merged"), (18, "theirs")]),
            )
            .release("therock-10.1");
        github
            .update(
                &scope.dir,
                &["clr", "core", "rccl", "runtime", "--to", "rocm-7.2.3"],
            )
            .ok();
        Self {
            github,
            repo: Repo::of_user(&scope.top.path().canonicalize().unwrap()),
            scope,
        }
    }

    pub fn without_conflict(&self) {
        replace_in(self.scope.recipe("clr"), "./conflict.patch ", "");
        std::fs::remove_file(self.scope.dir.join("clr/conflict.patch")).unwrap();
        self.repo.commit("Drop a patch");
    }

    pub fn command(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = self.github.command(name, &self.scope.dir, arguments);
        command
            .current_dir(&self.repo.0)
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        command
    }

    pub fn run(&self, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(name, arguments))
    }
}
