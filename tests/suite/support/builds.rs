//! Scopes that real Nix builds in moments, with the host's tools and nixpkgs' stdenv.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::repo::Repo;
use super::scopes::Scope;
use super::{Outcome, nix, read, tool, write};

pub struct BuildableScope {
    pub scope: Scope,
}

/// `uses` are the scope's packages that it needs. Each build adds its name to the file `runs`.
pub fn recipe(name: &str, uses: &[&str], attributes: &str) -> String {
    let arguments = String::from_iter(uses.iter().map(|used| format!(", {used}")));
    format!(
        "{{ stdenvNoCC, runs{arguments}, ... }}:\nstdenvNoCC.mkDerivation {{\n  pname = \"{name}\";\n  version = \"1\";\n  src = ../source;\n  \
         buildInputs = [ {} ];\n  postConfigure = \"echo {name} >>${{runs}}\";\n  installPhase = \"mkdir $out; runHook postInstall\";\n  {attributes}\n}}\n",
        uses.join(" ")
    )
}

impl BuildableScope {
    /// Its derivations are like no other test's, since they name its directory.
    pub fn new(recipes: &[(&str, String)]) -> Self {
        let own = Self {
            scope: Scope::inline(recipes),
        };
        let nixpkgs = format!(
            "{{ config ? {{ }}, overlays ? [ ] }}: {} {{ overlays = [ (import ./overlay.nix config) ] ++ overlays; }}",
            nix::host_nixpkgs()
        );
        write(own.beside("nixpkgs/default.nix"), nixpkgs);
        std::os::unix::fs::symlink(nix::nixpkgs().join("pkgs"), own.beside("nixpkgs/pkgs"))
            .unwrap();
        own.set_overlay("");
        write(own.scope.dir.join("source/text"), "one\ntwo\n");
        own
    }

    /// More attributes of its nixpkgs. `config` and `final` are in scope.
    pub fn set_overlay(&self, attributes: &str) {
        let runs = self.beside("runs");
        write(
            self.beside("nixpkgs/overlay.nix"),
            format!(
                "config: final: _: {{ runs = \"{}\"; {attributes} }}",
                runs.display()
            ),
        );
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.scope.dir.with_file_name(name)
    }

    /// Commits the scope and its nixpkgs.
    pub fn repository(&self) -> Repo {
        write(self.beside(".gitignore"), "runs\ncache\n");
        let repo = Repo::at(self.beside(""));
        repo.git(&["init", "--quiet"]);
        repo.release("start");
        repo
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = tool();
        nix::provide(&mut command)
            .env("XDG_CACHE_HOME", self.beside("cache"))
            .env("NIXPKGS", self.beside("nixpkgs"));
        command
            .args(["build", "--scope"])
            .arg(&self.scope.dir)
            .args(arguments);
        command
    }

    pub fn build(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// The builds so far, sorted.
    pub fn runs(&self) -> Vec<String> {
        let file = self.beside("runs");
        let text = if file.exists() {
            read(file)
        } else {
            String::new()
        };
        let mut runs = Vec::from_iter(text.lines().map(str::to_owned));
        runs.sort();
        runs
    }
}

#[track_caller]
pub fn result_of<'r>(report: &'r Value, package: &str) -> &'r Value {
    let found = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .find(|result| result["package"] == package);
    found.unwrap_or_else(|| panic!("no {package} in {report:#}"))
}

/// `package status`, in the report's order.
pub fn statuses(report: &Value) -> Vec<String> {
    let status = |result: &Value| {
        format!(
            "{} {}",
            result["package"].as_str().unwrap(),
            result["status"].as_str().unwrap()
        )
    };
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(status)
        .collect()
}
