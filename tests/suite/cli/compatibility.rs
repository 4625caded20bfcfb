//! What the manual and `--help` showed at `bc06aaa` still works, and the data of both releases opens.
//!
//! With `RELEASE=DIR`, the tests run on that checkout of `bc06aaa` and its `bin/rocm-scope`, and record what it does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::github::GitHub;
use crate::support::patched_tool::{change, lines};
use crate::support::repo::Repo;
use crate::support::rocblas::install;
use crate::support::scopes::{Scope, small_set};
use crate::support::sdk::{Setup, sdk_tarball, tarball_path};
use crate::support::{Outcome, PROJECT, copy, nix, read, replace_in, temp, write};

tests! {
    [] => [
        every_command_and_flag_is_there,
        every_command_of_the_manual_is_accepted,
        every_use_has_its_exit_code_and_json_fields,
        the_released_scopes_have_the_same_packages_and_pins,
    ],
    [Nixpkgs] => [the_flake_does_what_the_manual_showed, the_released_data_opens_in_nix],
}

/// Each has its step in CHANGELOG.md.
const GIVEN_UP: [&str; 1] =
    ["34 `ck plan --json --targets gfx1151 --build default --builder hydra-small` exits 0"];
const RELEASES: [&str; 2] = ["da5bfce", "bc06aaa"];

type Facts = BTreeSet<String>;

fn released_file(name: &str) -> PathBuf {
    Path::new(PROJECT)
        .join("tests/suite/cases/released")
        .join(name)
}

fn release() -> Option<PathBuf> {
    std::env::var_os("RELEASE").map(PathBuf::from)
}

fn program() -> PathBuf {
    release().map_or(env!("CARGO_BIN_EXE_rocm-scope").into(), |it| {
        it.join("bin/rocm-scope")
    })
}

#[track_caller]
fn assert_none_lost(record: &str, facts: &Facts) {
    let record = released_file(record);
    if release().is_some() {
        write(
            &record,
            String::from_iter(facts.iter().flat_map(|fact| [fact, "\n"])),
        );
    }
    let recorded = read(record);
    let lost = Vec::from_iter(
        recorded
            .lines()
            .filter(|fact| !facts.contains(*fact) && !GIVEN_UP.contains(fact)),
    );
    assert!(
        recorded.lines().count() > 50 && lost.is_empty(),
        "lost:\n{}",
        lost.join("\n")
    );
}

fn note_usage(command: &str, facts: &mut Facts) {
    let help = Outcome::of(
        Command::new(program())
            .args(command.split_whitespace())
            .arg("-h"),
    );
    let help = help.ok().stdout;
    let name = Regex::new(r"^ {2,6}(?:-., )?(--[a-z-]+|[<\[][A-Z_]+)((?: <[^ ]+>)*)").unwrap();
    let detail = Regex::new(r"\[(env|possible values): ([^\]=]+)").unwrap();
    let mut argument = String::new();
    for line in help.lines() {
        if let Some(found) = name.captures(line) {
            let flag = Some(&found[1]).filter(|it| it.starts_with('-'));
            argument = format!("{command} {}", flag.unwrap_or("ARGUMENT"))
                .trim()
                .to_owned();
            facts.insert(format!(
                "{argument} takes {}",
                found[2].matches('<').count()
            ));
        }
        for found in detail.captures_iter(line) {
            let values = found[2].split(", ");
            facts.extend(values.map(|value| format!("{argument} has {}: {value}", &found[1])));
        }
    }
    let listed = help.split_once("Commands:\n").map_or("", |(_, rest)| rest);
    let listed = listed
        .lines()
        .map_while(|line| line.split_whitespace().next());
    for subcommand in listed.filter(|name| *name != "help") {
        note_usage(format!("{command} {subcommand}").trim(), facts);
    }
}

fn every_command_and_flag_is_there() {
    let mut facts = Facts::new();
    note_usage("", &mut facts);
    assert_none_lost("usage.txt", &facts);
}

fn lines_of(name: &str) -> Vec<String> {
    let text = read(released_file(name));
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    Vec::from_iter(lines.map(str::to_owned))
}

/// The arguments before `--help` are parsed, and nothing is run.
fn every_command_of_the_manual_is_accepted() {
    let parse =
        |line: &str| Outcome::of(Command::new(program()).args(line.split(' ')).arg("--help"));
    for line in lines_of("manual.txt") {
        let outcome = parse(&line);
        assert_eq!(outcome.code, Some(0), "{line}: {}", outcome.stderr);
    }
    parse("graph --no-such-flag").exits(2);
    parse("graph --format no-such-format").exits(2);
}

/// `pkgs/rocm` as it was released, with the files that it imports.
fn released_tree(commit: &str) -> TempDir {
    let top = temp();
    let archive = std::fs::File::open(released_file(&format!("{commit}.tar.gz"))).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive))
        .unpack(top.path())
        .unwrap();
    top
}

fn add_small_sets(top: &Path) -> GitHub {
    let (github, small) = small_set(&[]);
    let systems = github.repo("ROCm/systems");
    systems.file("projects/half/CMakeLists.txt", "");
    systems.file("a.txt", lines(&[])).release("rocm-7.2.3");
    systems.file("a.txt", lines(&[(10, "taken")]));
    for repo in [&systems, &github.repo("ROCm/half")] {
        repo.releases(&["rocm-7.3.0", "rocm-7.4.0-rc1"]);
    }
    systems.release("therock-10.1");
    github
        .update(
            &small.dir,
            &["clr", "half", "runtime", "--to", "rocm-7.2.3"],
        )
        .ok();
    write(small.dir.join("clr/taken.patch"), change(&[(10, "taken")]));
    let steps = r#"patches = [ ./taken.patch ]; cmakeFlags = [ "-DUNUSED=1" ]; pname"#;
    replace_in(small.recipe("clr"), "pname", steps);
    copy(&small.dir, top.join("small"));
    // With a version of its own, a fork shares it.
    replace_in(small.recipe("half"), "7.2.3", "1.12.0");
    replace_in(small.recipe("half"), "rocm-", "v");
    copy(&small.dir, top.join("pkgs/development/rocm-modules"));
    write(
        top.join("pkgs/top-level/all-packages.nix"),
        include_str!("../support/all-packages.nix"),
    );
    for part in ["pkgs/development", "pkgs/top-level"] {
        copy(top.join(part), top.join("repository").join(part));
    }
    Repo::of_user(&top.join("repository"));
    github
}

/// A `null` may since have become known.
fn note_fields(path: &str, value: &Value, facts: &mut Facts) {
    let kind = match value {
        Value::Null => "exists",
        Value::Bool(_) => "is a Boolean",
        Value::Number(_) => "is a number",
        Value::String(_) => "is a string",
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| note_fields(&format!("{path}[]"), item, facts));
            "is a list"
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                note_fields(&format!("{path}.{name}"), field, facts);
            }
            "is an object"
        }
    };
    facts.insert(format!("{path} {kind}"));
    if release().is_none() {
        facts.insert(format!("{path} exists"));
    }
}

fn every_use_has_its_exit_code_and_json_fields() {
    let (tree, sdk) = (released_tree("da5bfce"), Setup::new("10.1.0"));
    let (top, cases) = (tree.path(), Path::new(PROJECT).join("tests/cases"));
    let github = add_small_sets(top);
    copy(cases.join("bases/faulty/scope"), top.join("faulty"));
    copy(cases.join("bases/ck"), top.join("ck"));
    copy(top.join("pkgs/rocm"), top.join("pkgs/unwired"));
    std::fs::remove_file(top.join("pkgs/unwired/default.nix")).unwrap();
    install(&top.join("result"));
    // At another commit than the pinned one.
    github.repo("Yamz-Labs/kyojin").release("v1.8.6");
    for version in ["10.2.0", "10.3.0a20261101"] {
        sdk.serve(&tarball_path(version), sdk_tarball(version));
    }
    let (url, mut facts) = (&github.url, Facts::new());
    for (number, arguments) in (1..).zip(lines_of("uses.txt")) {
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &format!("\"$0\" {arguments}")])
            .arg(program())
            .current_dir(top)
            .env_remove("GITHUB_TOKEN")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("UPSTREAM", format!("--api-url {url}/api --git-url {url}"))
            .env("SDK", &sdk.scope.dir)
            .env("SDK_URL", &sdk.url)
            .env("XDG_CACHE_HOME", github.cache())
            .env("NO_PROXY", "127.0.0.1");
        let outcome = Outcome::of(github.confine(&mut shell));
        let is_refused = outcome.stdout.is_empty() && outcome.code != Some(0);
        assert!(!is_refused, "{arguments}: {}", outcome.stderr);
        let code = outcome.code.unwrap();
        facts.insert(format!("{number:02} `{arguments}` exits {code}"));
        if let Ok(mut result) = serde_json::from_str::<Value>(&outcome.stdout) {
            // Whether a bump has advice for these recipes is not promised.
            for pointer in ["/advice", "/parts/0/advice"] {
                let is_bump = !arguments.starts_with("preflight");
                if let Some(advice) = result.pointer_mut(pointer).filter(|_| is_bump) {
                    advice.as_array_mut().unwrap().clear();
                }
            }
            note_fields(&format!("{number:02} result"), &result, &mut facts);
        }
    }
    assert_none_lost("results.txt", &facts);
}

fn the_released_scopes_have_the_same_packages_and_pins() {
    RELEASES.into_iter().for_each(assert_same_packages_and_pins);
}

fn assert_same_packages_and_pins(commit: &str) {
    let tree = released_tree(commit);
    let run = |arguments: &[&str]| {
        Outcome::of(
            Command::new(program())
                .args(arguments)
                .current_dir(tree.path()),
        )
        .ok()
    };
    let listed = run(&["list", "--json"]).json();
    let facts = listed["packages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|package| {
            let source =
                ["pin", "rev", "url", "hash"].map(|field| package["source"][field].to_string());
            format!(
                "{} {} {}",
                package["name"],
                package["version"],
                source.join(" ")
            )
        });
    assert_none_lost(&format!("{commit}-packages.txt"), &facts.collect());

    // Its settings give plans and wiring, and no pin is touched on the way.
    let stored =
        ["scope.toml", "sources.json"].map(|name| tree.path().join("pkgs/rocm").join(name));
    let before = stored.each_ref().map(read);
    run(&["generate"]);
    assert_eq!(stored.each_ref().map(read), before);
}

fn the_flake_does_what_the_manual_showed() {
    let (root, flake) = match release() {
        Some(root) => (root.clone(), nix::outputs_of(&root)),
        None => (PROJECT.into(), "flake".to_owned()),
    };
    let arguments = format!(
        "inherit plain smallNixos; flake = {flake}; root = {};",
        root.display()
    );
    let lost = nix::eval_flake(&nix::call("compatibility/manual", &arguments));
    assert_eq!(lost, json!([]));
}

/// Today's code, on a release's data, gives what that release's code gave.
fn the_released_data_opens_in_nix() {
    for commit in RELEASES {
        let (then, now) = (released_tree(commit), Scope::flake());
        for data in [
            "gpus.json",
            "rocm/composable_kernel/plan.json",
            "rocm/default.nix",
            "rocm/releases/10.1.json",
            "rocm/releases/10.2.json",
            "rocm/scope.toml",
            "rocm/sources.json",
        ] {
            let [from, to] = [then.path(), now.top.path()].map(|top| top.join("pkgs").join(data));
            // The first release had no GPU table and no manifests.
            if commit != "da5bfce" || from.exists() {
                write(to, read(from));
            }
        }
        let arguments = format!(
            "released = {}; root = {};",
            then.path().display(),
            now.top.path().display()
        );
        let read_wrongly =
            nix::ask_in(now.top.path(), &nix::call("compatibility/data", &arguments));
        assert_eq!(read_wrongly.ok().json(), json!([]), "{commit}");
    }
}
