//! What can be known of `scripts/host-builds` without running it, and the page that reports its last run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::docs::assert_current;
use crate::support::scopes::{Scope, packages_in};
use crate::support::{Outcome, PROJECT, assert_has, nix, read, temp};

tests! {
    [] => [only_a_check_that_passed_counts_as_built, a_skip_can_be_made_a_failure],
    [Nixpkgs] => [every_check_instantiates_and_has_been_run, the_status_table_is_current],
}

/// `tests/host/results.json`.
#[derive(Deserialize)]
struct Run {
    tools: BTreeMap<String, String>,
    checks: BTreeMap<String, Check>,
}

#[derive(Deserialize)]
struct Check {
    date: String,
    outcome: String,
    /// What passing shows, by package.
    shows: BTreeMap<String, String>,
}

impl Run {
    fn last() -> Self {
        serde_json::from_str(&read(Path::new(PROJECT).join("tests/host/results.json"))).unwrap()
    }

    fn of_package(&self, package: &str) -> String {
        let said = self.checks.iter().filter_map(|(name, check)| {
            let shown = check.shows.get(package)?;
            Some(if check.outcome == "passed" {
                shown.clone()
            } else {
                format!("`{name}` {}", check.outcome)
            })
        });
        let said = Vec::from_iter(said);
        if said.is_empty() {
            "no".to_owned()
        } else {
            said.join("; ")
        }
    }

    fn summary(&self) -> String {
        let tools = Vec::from_iter(
            self.tools
                .iter()
                .map(|(name, version)| format!("{name} `{version}`")),
        );
        let others = self
            .checks
            .iter()
            .filter(|(_, check)| check.outcome != "passed");
        let others =
            Vec::from_iter(others.map(|(name, check)| format!(" `{name}` {}.", check.outcome)));
        let dates = BTreeSet::from_iter(self.checks.values().map(|check| check.date.as_str()));
        format!(
            "When each last ran, on {}, {} of {} checks passed.{}\nThe last run used {}.",
            Vec::from_iter(dates).join(" or "),
            self.checks.len() - others.len(),
            self.checks.len(),
            others.concat(),
            tools.join(", ")
        )
    }
}

fn only_a_check_that_passed_counts_as_built() {
    let check = |outcome, package: &str| json!({ "date": "2026-01-01", "outcome": outcome, "shows": { package: "built from 1.0" } });
    let checks = json!({ "a": check("passed", "clr"), "b": check("failed", "half"), "c": check("skipped", "rccl") });
    let run: Run = serde_json::from_value(json!({ "tools": {}, "checks": checks })).unwrap();
    let said = ["clr", "half", "rccl", "rpp"].map(|package| run.of_package(package));
    assert_eq!(said, ["built from 1.0", "`b` failed", "`c` skipped", "no"]);
    assert_has(
        &run.summary(),
        &["1 of 3 checks passed. `b` failed. `c` skipped."],
    );
}

fn a_skip_can_be_made_a_failure() {
    let empty_cache = temp();
    let run = |switch| {
        let mut suite = Command::new(std::env::current_exe().unwrap());
        suite
            .arg("patches_between_real_releases_agree")
            .env("ROCM_SCOPE_NO_SKIPS", switch);
        // Without a PATH there is no Nix either, which would look for a nixpkgs.
        Outcome::of(
            suite
                .env("XDG_CACHE_HOME", empty_cache.path())
                .env("PATH", ""),
        )
    };
    run("").ok().prints(&["0 passed; 0 failed; 1 ignored"]);
    assert_has(
        &run("1").exits(101).stdout,
        &["0 passed; 1 failed; 0 ignored"],
    );
}

fn every_check_instantiates_and_has_been_run() {
    let host = Path::new(PROJECT).join("tests/host");
    let plan = Scope::of_small_ck();
    plan.run(&["generate"]).ok();
    let checks = nix::eval(&format!(
        "import {} {{ nixpkgs = {}; smallCkPlan = {}/plan.json; }}",
        nix::expression_file("host/checks"),
        nix::nixpkgs().display(),
        plan.dir.display(),
    ));
    let checks = checks.as_object().unwrap();

    // A recipe's new input must come from Debian too, since there is no network.
    let closure = nix::requisites(
        checks
            .values()
            .map(|check| check["drvPath"].as_str().unwrap()),
    );
    let downloads = Vec::from_iter(
        closure
            .iter()
            .filter(|derivation| read(derivation).contains(r#"("outputHash","#)),
    );
    assert!(
        downloads.is_empty(),
        "tests/host/debian lacks what these are for: {downloads:#?}"
    );

    let scenarios = host
        .join("scenarios")
        .read_dir()
        .unwrap()
        .map(|script| script.unwrap().path());
    let mut present: BTreeMap<String, Value> = scenarios
        .map(|script| {
            (
                script.file_stem().unwrap().to_string_lossy().into_owned(),
                json!({}),
            )
        })
        .collect();
    present.extend(
        checks
            .iter()
            .map(|(name, check)| (name.clone(), check["shows"].clone())),
    );
    let recorded = BTreeMap::from_iter(
        Run::last()
            .checks
            .into_iter()
            .map(|(name, check)| (name, json!(check.shows))),
    );
    assert_eq!(recorded, present, "run `scripts/host-builds`");
}

fn the_status_table_is_current() {
    let run = Run::last();
    let mut packages = packages_in(&Path::new(PROJECT).join("pkgs/rocm"));
    packages.retain(|_, package| package["alias_of"].is_null());
    let pinned = Vec::from_iter(
        packages
            .keys()
            .filter(|name| packages[*name]["version"] != "unpinned"),
    );
    let versions = nix::eval_flake(&format!(
        "lib.genAttrs (builtins.fromJSON ''{}'') (name: let of = scope: scope.${{name}}.llvm or scope.${{name}};
         in builtins.seq (of rocm).drvPath (builtins.seq (of rocm.gfx1151).drvPath (of rocm).version))",
        json!(pinned)
    ));

    let mut page = format!(
        "<!-- Generated by `BLESS=1 scripts/test status_table` from tests/host/results.json. Do not edit. -->\n\
         # Status of the packages\n\n\
         No package has been built at its own version.\n\n\
         - *Instantiated*: Nix made its derivation from real nixpkgs, in the general scope and in `gfx1151`.\n\
         - *In the sandbox*: what [its recipe did](development.md#sandboxed-builds) with Debian's compilers.\n\n\
         {}\n\n| Package | Version | Instantiated | In the sandbox |\n|---|---|---|---|\n",
        run.summary()
    );
    for (name, package) in &packages {
        let (version, instantiated) = match versions[name].as_str() {
            None => ("unpinned", "no"),
            Some(_) if package["version"].is_null() => ("nixpkgs'", "yes"),
            Some(version) => (version, "yes"),
        };
        page += &format!(
            "| {name} | {version} | {instantiated} | {} |\n",
            run.of_package(name)
        );
    }
    assert_current("docs/status.md", &page);
}
