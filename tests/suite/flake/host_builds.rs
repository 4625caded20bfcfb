//! What can be known of `scripts/host-builds` without running it, and the page that reports its last run.

mod record;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use self::record::{Inputs, Record, without_stale_marks};
use crate::docs::pages::assert_current;
use crate::support::scopes::{Scope, packages_in};
use crate::support::{Outcome, PROJECT, assert_has, nix, read, replace_in, temp};

tests! {
    [] => [only_a_current_pass_counts, a_skip_can_be_made_a_failure],
    [Nixpkgs] => [every_check_instantiates_and_has_been_run, the_status_table_is_current, an_edit_makes_stale_what_is_built_from_it],
}

/// The root of a store whose paths are below /nix/store, as those of the sandboxed builds are.
fn store_root() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("host-store")
}

fn with_that_store(mut command: Command) -> Outcome {
    command
        .env_remove("NIX_STORE_DIR")
        .arg("--store")
        .arg(store_root());
    Outcome::of(&mut command).ok()
}

/// `made-from.nix` of the project at `root`, after the function `choose`.
fn made_from(root: &Path, choose: &str) -> serde_json::Value {
    let plan = Scope::of_small_ck();
    plan.run(&["generate"]).ok();
    let mut command = nix::eval_command(&format!(
        "({choose}) (import {}/tests/host/made-from.nix {{ nixpkgs = {}; smallCkPlan = {}/plan.json; }})",
        root.display(),
        nix::nixpkgs().display(),
        plan.dir.display(),
    ));
    command.arg("--read-write-mode");
    with_that_store(command).json()
}

static NOW: LazyLock<Inputs> =
    LazyLock::new(|| serde_json::from_value(made_from(Path::new(PROJECT), "all: all")).unwrap());

fn only_a_current_pass_counts() {
    let check = |outcome, made_from, reaches, shows| json!({ "date": "2026-01-01", "outcome": outcome, "made_from": made_from, "reaches": reaches, "shows": shows });
    let checks = json!({
        "a": check("passed", "same", "built", json!({ "clr": "built from 1.0" })),
        "b": check("passed", "older", "dispatched", json!({ "clr": "gfx1100, gfx1151" })),
        "c": check("passed", "same", "dispatched", json!({ "clr": "gfx1100" })),
        "d": check("failed", "same", "right values", json!({ "clr": "gfx1100" })),
        "e": check("skipped", "same", "built", json!({ "rccl": "built from 1.0" })),
    });
    let record: Record =
        serde_json::from_value(json!({ "tools": {}, "nixpkgs": "", "checks": checks })).unwrap();
    let current = ["a", "b", "c", "d", "e"].map(|name| {
        (
            name.to_owned(),
            json!({ "made_from": "same", "derivations": [] }),
        )
    });
    let now =
        json!({ "nixpkgs": "", "checks": serde_json::Map::from_iter(current), "scenarios": {} });
    let now: Inputs = serde_json::from_value(now).unwrap();
    assert_eq!(
        ["clr", "rccl", "rpp"].map(|package| record.cells(package, &now)),
        [
            "built from 1.0 | gfx1100 (stale), gfx1151 (stale) | `d` failed",
            "`e` skipped | no | no",
            "no | no | no"
        ]
    );
    assert_has(
        &record.summary(&now),
        &[
            "3 of 5 checks passed. `d` failed. `e` skipped.",
            "Stale: `b`.",
        ],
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
    // A recipe's new input must come from Debian too, since there is no network.
    let mut query = nix::command("nix-store");
    query.args(["--query", "--requisites"]);
    query.args(NOW.entries().flat_map(|(_, entry)| &entry.derivations));
    let closure = with_that_store(query).stdout;
    let downloads = Vec::from_iter(closure.lines().filter(|path| {
        path.ends_with(".drv") && read(store_root().join(&path[1..])).contains(r#"("outputHash","#)
    }));
    assert!(
        downloads.is_empty(),
        "tests/host/debian lacks what these are for: {downloads:#?}"
    );

    let scripts = Path::new(PROJECT)
        .join("tests/host/scenarios")
        .read_dir()
        .unwrap();
    let scripts = scripts.filter_map(|entry| {
        Some(
            entry
                .unwrap()
                .file_name()
                .to_str()?
                .strip_suffix(".sh")?
                .to_owned(),
        )
    });
    assert_eq!(
        BTreeSet::from_iter(scripts),
        BTreeSet::from_iter(NOW.scenarios.keys().cloned())
    );
    assert_eq!(
        BTreeSet::from_iter(Record::last().checks.keys()),
        BTreeSet::from_iter(NOW.entries().map(|(name, _)| name)),
        "run `scripts/host-builds --record` with the new checks"
    );
}

fn an_edit_makes_stale_what_is_built_from_it() {
    let edited = temp();
    for part in [
        "Cargo.lock",
        "nix",
        "pkgs",
        "src",
        "templates",
        "tests/host",
    ] {
        std::fs::create_dir_all(edited.path().join(part).parent().unwrap()).unwrap();
        Outcome::of(
            Command::new("cp")
                .arg("-a")
                .arg(Path::new(PROJECT).join(part))
                .arg(edited.path().join(part)),
        )
        .ok();
    }
    replace_in(
        edited.path().join("pkgs/rocm/rocrand/default.nix"),
        "BUILD_TEST =",
        "BUILD_TESTS =",
    );
    let names = ["clr", "rocrand", "dispatch-rocrand", "dispatch-hip"];
    let then = made_from(
        edited.path(),
        &format!(
            "all: map (name: all.checks.${{name}}.made_from) (builtins.fromJSON ''{}'')",
            json!(names)
        ),
    );
    let changed = names
        .iter()
        .zip(then.as_array().unwrap())
        .filter(|(name, hash)| **hash != NOW.checks[**name].made_from);
    assert_eq!(
        Vec::from_iter(changed.map(|(name, _)| *name)),
        ["rocrand", "dispatch-rocrand"]
    );
}

fn the_status_table_is_current() {
    let record = Record::last();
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
         No package has been built at its own version, and nothing has run on a GPU.\n\n\
         - *Instantiated*: Nix made its derivation from real nixpkgs, in the general scope and in `gfx1151`.\n\
         - *Built*: what [its recipe did](development.md#sandboxed-builds) in Nix's sandbox, with Debian's compilers.\n\
         - *Dispatched*: its kernels reached the queue of these [fake GPUs](without-a-gpu.md).\n\
         - *Right values*: its results were the CPU's on these [emulated GPUs](without-a-gpu.md#what-was-run).\n\
         - *Stale*: a recipe or another input of the check has changed since it passed.\n\n\
         {}\n\n## The source scope\n\n\
         | Package | Version | Instantiated | Built | Dispatched | Right values |\n|---|---|---|---|---|---|\n",
        record.summary(&NOW)
    );
    for (name, package) in &packages {
        let (version, instantiated) = match versions[name].as_str() {
            None => ("unpinned", "no"),
            Some(_) if package["version"].is_null() => ("nixpkgs'", "yes"),
            Some(version) => (version, "yes"),
        };
        page += &format!(
            "| {name} | {version} | {instantiated} | {} |\n",
            record.cells(name, &NOW)
        );
    }
    page += "\n## Programs\n\nThey are built on the source scope above, or on [a stand-in for AMD's archive](binaries.md#what-was-run).\n\n\
             | Program | Dispatched | Right values |\n|---|---|---|\n";
    for name in record
        .shown()
        .into_iter()
        .filter(|name| !packages.contains_key(*name))
    {
        let cells = record.cells(name, &NOW);
        page += &format!("| {name} | {} |\n", cells.split_once(" | ").unwrap().1);
    }

    if record.nixpkgs == NOW.nixpkgs {
        assert_current("docs/status.md", &page);
    } else {
        // On another nixpkgs every check differs, so only the rest of the page can be judged.
        let committed = read(Path::new(PROJECT).join("docs/status.md"));
        assert_eq!(without_stale_marks(&committed), without_stale_marks(&page));
    }
}
