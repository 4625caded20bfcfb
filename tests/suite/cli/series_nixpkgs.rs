//! `series` on a git copy of nixpkgs' own set, with 10.1's tags and places.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::github::{Answer, GitHub};
use crate::support::repo::Repo;
use crate::support::scopes::{Scope, scratch_nixpkgs};
use crate::support::{Outcome, assert_has, nix, read, temp};

tests! {
    [Nixpkgs, Nixfmt] => [each_branch_instantiates_and_leaves_the_old_set],
}

/// Only a download could hash the first three. mivisionx and rocMLIR have no known tag for 10.1.
const HELD: &str = "hipblaslt,miopen,rocprofiler-sdk,mivisionx,rocmlir";

/// The hunks of a patch of one file, as that file: its name, and its lines before and after.
fn sides_of(patch: &Path) -> (String, Vec<String>, Vec<String>) {
    let text = read(patch);
    let (head, rest) = text.split_once("\n@@ ").unwrap();
    let name = head
        .rsplit_once("+++ b/")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap();
    let hunk = Vec::from_iter(rest.lines().skip(1).filter(|line| !line.starts_with("@@ ")));
    let without = |mark| {
        hunk.iter()
            .filter(|line| !line.starts_with(mark))
            .map(|line| format!("{}\n", line.get(1..).unwrap_or("")))
            .collect()
    };
    (name.to_owned(), without('+'), without('-'))
}

/// Each source at its old tag, and this flake's pins at theirs. Two of nixpkgs' patches meet a change.
fn upstream(old: &Scope) -> GitHub {
    let (github, pins) = (GitHub::start(), Scope::flake().pins());
    let (fft, clr) = (
        sides_of(&old.dir.join("rocfft/log-every-n-aot-jobs.patch")),
        sides_of(&old.dir.join("clr/cmake-find-x11-libgl.patch")),
    );
    let (libraries, systems) = (
        github.repo("ROCm/rocm-libraries"),
        github.repo("ROCm/rocm-systems"),
    );
    let (fft_file, clr_file) = (
        format!("projects/rocfft/{}", fft.0),
        format!("projects/clr/{}", clr.0),
    );
    libraries.file(&fft_file, fft.1.concat());
    systems.file(&clr_file, clr.1.concat());
    old.publish_pins(&github);
    github.intercept(|path| {
        (path.contains(".patch") || path.contains(".diff")).then(|| Answer::new(404, &[], ""))
    });

    libraries.file(&fft_file, fft.1.concat().replace('\n', " // changed\n"));
    systems.file(&clr_file, clr.2.concat());
    let mut tags = std::collections::BTreeSet::new();
    for pin in pins
        .as_object()
        .unwrap()
        .values()
        .filter(|pin| pin["tag"].as_str().is_some_and(|tag| tag.contains("-10.1")))
    {
        let name = format!("ROCm/{}", pin["repo"].as_str().unwrap());
        for directory in pin["sparse_checkout"].as_array().into_iter().flatten() {
            github
                .repo(&name)
                .file(&format!("{}/README", directory.as_str().unwrap()), "");
        }
        tags.insert((name, pin["tag"].as_str().unwrap()));
    }
    for (name, tag) in tags {
        // So that no two repositories have one hash.
        github.repo(&name).file("NAME", &name).release(tag);
    }
    github
}

fn each_branch_instantiates_and_leaves_the_old_set() {
    let ((_top, nixpkgs), texts) = (scratch_nixpkgs(), temp());
    let old = Scope {
        dir: nixpkgs.join("pkgs/development/rocm-modules"),
        top: temp(),
    };
    let (github, repo) = (upstream(&old), Repo::of_user(&nixpkgs));
    let instantiated = |set: &str| {
        nix::eval_read_only(&format!(
            "with import {} {{ config = {{ allowAliases = false; allowBroken = true; }}; }}; (callPackage {} {{ }}).{set}",
            nixpkgs.display(),
            nix::expression_file("fork/instantiated")
        ))
    };
    let before = instantiated("old");

    // Nix reads each branch below, so the tool's own check would only repeat that.
    let mut command = github.command(
        "series",
        &old.dir,
        &[
            "--major",
            "10",
            "--hold",
            HELD,
            "--no-nix-check",
            "--json",
            "--out",
        ],
    );
    let outcome = Outcome::of(
        nix::provide(github.confine(command.arg(texts.path())))
            .env("GIT_CONFIG_GLOBAL", "/dev/null"),
    );
    assert!(outcome.stdout.starts_with('{'), "{}", outcome.stderr);
    let report = outcome.exits(1).json();
    let parts = report["parts"].as_array().unwrap();
    assert!(parts.len() >= 10);

    for part in parts {
        let branch = part["branch"].as_str().unwrap();
        repo.git(&["switch", "--quiet", branch]);
        let now = instantiated("new");
        assert_eq!(
            repo.git(&["diff", "--name-only", "main", "--", ".", ":!*/10/*"])
                .trim(),
            "pkgs/top-level/all-packages.nix",
            "{branch}"
        );
        for step in part["moved"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step["name"] != "llvm")
        {
            assert_has(
                now[step["name"].as_str().unwrap()].as_str().unwrap(),
                &["10.1"],
            );
        }
        let is_old = |(name, version): &(&String, &Value)| {
            *version == "7.2.3" && !HELD.split(',').any(|held| name.starts_with(held))
        };
        assert_eq!(
            now.as_object().unwrap().iter().find(is_old),
            None,
            "{branch}"
        );
        let files = repo.git(&["diff", "--name-only", "main", "--", "*/10/*.nix"]);
        Outcome::of(
            Command::new("nixfmt")
                .arg("--check")
                .args(files.lines())
                .current_dir(&nixpkgs),
        )
        .ok();
    }
    assert_eq!(instantiated("old"), before);

    let all = |field: &str| {
        Vec::from_iter(
            parts
                .iter()
                .flat_map(|part| part[field].as_array().unwrap()),
        )
    };
    let followed = Vec::from_iter(
        all("followed")
            .iter()
            .map(|home| home["name"].as_str().unwrap()),
    );
    println!(
        "{} parts, {} commits; followed: {followed:?}",
        parts.len(),
        all("commits").len()
    );
    // The stand-in lacks most files.
    let is_of_stand_in = |chore: &&Value| {
        [
            "does not exist",
            "no file matches",
            "does not have this text",
            "cannot get",
            "it builds on",
        ]
        .iter()
        .any(|words| chore["message"].as_str().unwrap().contains(words))
    };
    all("by_hand")
        .iter()
        .filter(|chore| !is_of_stand_in(chore))
        .for_each(|chore| println!("{chore}"));
    assert_eq!(followed.len(), 5);
    assert_has(
        &Value::from_iter(all("by_hand").into_iter().cloned()).to_string(),
        &["log-every-n-aot-jobs.patch: it conflicts"],
    );
    assert_has(
        &repo.git(&["log", "main.."]),
        &[
            "Dropped cmake-find-x11-libgl.patch",
            "the version is padded",
        ],
    );
}
