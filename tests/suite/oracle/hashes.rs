//! In-process hashes against git with `nix hash`, and against nixpkgs' own fetchers.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::Strategy;
use serde_json::json;

use crate::cli::update_pins::with_pin;
use crate::support::github::GitHub;
use crate::support::repo::{Repo, fetch_like_nixpkgs};
use crate::support::scopes::{Scope, recipe, small_set};
use crate::support::seeded::samples;
use crate::support::{Outcome, nix, snapshot, temp, write};

tests! {
    [] => [each_repository_is_fetched_once_and_then_cached, a_damaged_cache_is_fetched_again, a_damaged_checkout_is_restored, a_directory_of_mirrors_gives_the_same_hashes],
    [Nix] => [checkouts_match_git, archives_and_assets_match_nix, random_trees_match_git, many_files_come_in_two_requests],
    [Nixpkgs, CurlAndZstd] => [nixpkgs_fetchers_accept_the_hashes],
}

const TAG: &str = "rocm-7.3.0";
/// Each package's sparse paths, and whether it takes submodules.
const SHAPES: [(&str, &[&str], bool); 9] = [
    ("dot", &["projects/a/."], false),
    ("up", &["projects/a/src/..", "shared/./"], false),
    ("detour", &["projects/b/../a"], false),
    ("a", &["projects/a", "shared"], false),
    ("b", &["projects/b/"], false),
    ("deep", &["projects/a/src/inner"], false),
    ("file", &["shared/s.txt"], false),
    ("a-modules", &["projects/a"], true),
    ("whole", &[], true),
];

fn options(sparse: &[&str], submodules: bool) -> String {
    let paths: Vec<String> = sparse.iter().map(|path| json!(path).to_string()).collect();
    format!(
        "sparseCheckout = [ {} ]; fetchSubmodules = {submodules};",
        paths.join(" ")
    )
}

/// A repository with all that can make a checkout differ from its blobs, and a scope moved to it.
fn awkward_repository(submodule_base: Option<&str>) -> (GitHub, Scope) {
    let github = GitHub::start();
    let base = submodule_base.unwrap_or(&github.url);
    let leaf = github
        .repo("third/leaf")
        .file("leaf.txt", "leaf")
        .release("v1")
        .commit_of("v1");
    let module = github
        .repo("third/module")
        .file("m.txt", "m")
        .submodule("nested", "../leaf.git", &leaf)
        .release("v1")
        .commit_of("v1");
    let repo = github.repo("ROCm/mono");
    repo.file(
        ".gitattributes",
        "*.bat eol=crlf\n*.c ident\nprivate export-ignore\nstamp export-subst\n",
    )
    .file("private", "not in archives")
    .file("stamp", "$Format:%H$")
    .file("projects/README", "beside the projects")
    .file("projects/a/run.bat", "one\ntwo\n")
    .file("projects/a/src/id.c", "$Id$\n")
    .file(
        "projects/a/src/.gitattributes",
        "wide working-tree-encoding=UTF-16LE\nplain.bat -text\nunix.bat eol=lf\n",
    )
    .file("projects/a/src/wide", "w\0\n\0")
    .file("projects/a/src/plain.bat", "one\n")
    .file("projects/a/src/unix.bat", "one\n")
    .file("projects/a/tool.bat", "one\n")
    .file("projects/a/src/inner/ünï code", "")
    .file("projects/a/tool", "#!/bin/sh\n")
    .file("projects/a-sibling/x", "a prefix of a name is not a parent")
    .file("projects/a.b", "sorts between `a` and `a/`")
    .file(
        &format!("projects/b/{}", "long".repeat(40)),
        vec![7; 300_001],
    )
    .file("shared/s.txt", "s");
    for program in ["projects/a/tool", "projects/a/tool.bat"] {
        std::fs::set_permissions(repo.0.join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    symlink("run.bat", repo.0.join("projects/a/link.bat")).unwrap();
    symlink("../../shared", repo.0.join("projects/a/link")).unwrap();
    symlink("nowhere", repo.0.join("dangling")).unwrap();
    for path in ["projects/a/module", "projects/b/far/module", "top-module"] {
        repo.submodule(path, &format!("{base}/third/module.git"), &module);
    }
    repo.releases(&["rocm-7.2.3", TAG]);

    let mut recipes = SHAPES
        .map(|(name, sparse, submodules)| {
            (name, recipe("mono", "7.2.3", &options(sparse, submodules)))
        })
        .to_vec();
    recipes.push(("archive", recipe("mono", "7.2.3", "")));
    let scope = Scope::inline(&recipes);
    github.update(&scope.dir, &[]).ok();
    (github, scope)
}

fn hash_by_git(github: &GitHub, repo: &str, sparse: &[&str], submodules: bool) -> String {
    let tree = temp();
    fetch_like_nixpkgs(&github.url, repo, TAG, sparse, submodules, tree.path());
    nix::hash("path", tree.path())
}

fn checkouts_match_git() {
    let (github, scope) = awkward_repository(Some("https://github.com"));
    // This leaves a checkout that has none of `projects/a`.
    Outcome::of(&mut github.command("preflight", &scope.dir, &["b"])).ok();
    for (name, sparse, submodules) in SHAPES {
        let expected = hash_by_git(&github, "ROCm/mono", sparse, submodules);
        assert_eq!(
            scope.source(name, "hash"),
            expected,
            "{name}, beside the others"
        );
        github.update(&scope.dir, &[name, "--to", TAG]).ok();
        assert_eq!(
            scope.source(name, "hash"),
            expected,
            "{name}, alone on a cache that holds other paths"
        );
    }
    // `preflight` hashes the files that it has written, and `update` mostly those that git stores.
    let report = Outcome::of(&mut github.command("preflight", &scope.dir, &["--json"]));
    assert_eq!(report.ok().json()["results"], json!([]));
}

fn archives_and_assets_match_nix() {
    let (github, scope) = awkward_repository(None);
    let (repo, directory) = (github.repo("ROCm/mono"), temp());
    let (archive, commit) = (directory.path().join("a.tar.gz"), repo.commit_of(TAG));
    write(
        &archive,
        repo.archive(&format!("mono-{commit}"), &commit).unwrap(),
    );
    Outcome::of(
        Command::new("tar")
            .arg("xf")
            .arg(&archive)
            .current_dir(directory.path()),
    )
    .ok();
    assert_eq!(
        scope.source("archive", "hash"),
        nix::hash("path", &directory.path().join(format!("mono-{commit}")))
    );

    write(
        repo.asset_path(TAG, "a.tar.gz"),
        crate::support::sdk::asset("any bytes"),
    );
    for (kind, file) in [
        ("github-archive", archive),
        ("github-asset", repo.asset_path(TAG, "a.tar.gz")),
    ] {
        let flake = with_pin(
            "half",
            json!({ "kind": kind, "owner": "ROCm", "repo": "mono", "asset": "a.tar.gz", "hash": null }),
        );
        github.update(&flake.dir, &["half", "--to", TAG]).ok();
        assert_eq!(
            flake.pins()["half"]["hash"],
            nix::hash("file", &file),
            "{kind}"
        );
    }
}

#[derive(Debug)]
struct RandomFile {
    directory: String,
    name: &'static str,
    length: usize,
}

/// The names differ in how git and a NAR sort them.
fn any_file() -> impl Strategy<Value = RandomFile> {
    let parts = vec(
        select(&["a", "a-b", "a.b", "B", "é", "x y", "-d"][..]),
        1..=3,
    );
    let name = select(&["f", "a0", ".hidden", "Z"][..]);
    (parts, name, 0..20usize).prop_map(|(parts, name, length)| RandomFile {
        directory: format!("top/{}", parts.join("/")),
        name,
        length,
    })
}

fn random_trees_match_git() {
    let github = GitHub::start();
    let (repo, mut directories) = (github.repo("ROCm/random"), Vec::new());
    for file in samples(any_file()).take(80) {
        repo.file(
            &format!("{}/{}", file.directory, file.name),
            "x".repeat(file.length),
        );
        directories.push(file.directory);
    }
    repo.release(TAG);
    let cones: Vec<Vec<&str>> = samples(vec(0..directories.len(), 1..=3))
        .take(10)
        .map(|chosen| chosen.iter().map(|index| &*directories[*index]).collect())
        .collect();
    let recipes: Vec<_> = cones
        .iter()
        .enumerate()
        .map(|(index, cone)| {
            (
                format!("p{index}"),
                recipe("random", "7.2.3", &options(cone, false)),
            )
        })
        .collect();
    let scope = Scope::inline(&recipes);
    github.update(&scope.dir, &[]).ok();
    for ((name, _), cone) in recipes.iter().zip(&cones) {
        assert_eq!(
            scope.source(name, "hash"),
            hash_by_git(&github, "ROCm/random", cone, false),
            "{cone:?}"
        );
    }
}

fn many_files_come_in_two_requests() {
    let github = GitHub::start();
    let repo = github.repo("ROCm/many");
    for index in 0..1200 {
        repo.file(
            &format!("top/{}/{index}", index % 7),
            format!("{}", index % 1100),
        );
    }
    repo.release(TAG);
    let scope = Scope::inline(&[("top", recipe("many", "7.2.3", &options(&["top"], false)))]);
    github.update(&scope.dir, &[]).ok();
    let requests = github.take_requests();
    let connections = requests.iter().filter(|it| it.path.contains("/info/refs"));
    // The first brings the listings.
    assert_eq!(connections.count(), 3);
    assert_eq!(
        scope.source("top", "hash"),
        hash_by_git(&github, "ROCm/many", &["top"], false)
    );
}

/// Runs nixpkgs' fetcher for `attribute` of `scope` against the stand-in. Nix checks the hash.
pub fn build_source(github: &GitHub, scope: &str, attribute: &str) -> PathBuf {
    let expression = format!(
        r#"let pkgs = {} {{ }}; in import {} ({scope}).{attribute} {{ github = "{}"; name = "fetched-{}"; }}"#,
        nix::host_nixpkgs(),
        nix::expression_file("hashes/redirected"),
        github.url,
        // A new name each time, or Nix would take an earlier run's output for this one.
        temp().path().file_name().unwrap().to_string_lossy(),
    );
    Outcome::of(nix::command("nix-build").args(["--no-out-link", "--expr", &expression]))
        .ok()
        .stdout
        .trim()
        .into()
}

fn nixpkgs_fetchers_accept_the_hashes() {
    let (github, scope) = awkward_repository(None);
    for name in scope.packages().keys() {
        let built = build_source(
            &github,
            &format!("pkgs.callPackage {} {{ }}", scope.dir.display()),
            &format!("{name}.src"),
        );
        assert_eq!(
            nix::hash("path", &built),
            scope.source(name, "hash"),
            "{name}"
        );
    }
}

fn dry_run(github: &GitHub, scope: &Scope, more: &[&str]) -> serde_json::Value {
    github
        .update(&scope.dir, &[&["--dry-run", "--json"], more].concat())
        .ok()
        .json()["moved"]
        .take()
}

fn each_repository_is_fetched_once_and_then_cached() {
    let (github, scope) = small_set(&[]);
    github
        .repo("ROCm/systems")
        .file("projects/unused/big", "not needed")
        .release(TAG);
    github.repo("ROCm/half").release(TAG);
    let first = dry_run(&github, &scope, &[]);
    let asked = |part: &str, seen: &[crate::support::github::Seen]| {
        seen.iter()
            .filter(|request| request.path.contains(part))
            .count()
    };
    let seen = github.take_requests();
    // One connection brings the listings, and one all the files.
    assert_eq!(
        (
            asked("systems.git/info/refs", &seen),
            asked("/archive/", &seen)
        ),
        (2, 1)
    );
    let checkout = github.cache().join("rocm-scope/sources/ROCm/systems");
    let checkout = checkout.read_dir().unwrap().next().unwrap().unwrap().path();
    let checkout = Repo(checkout.join("checkout"));
    assert!(!checkout.0.join("projects").exists());
    let objects = checkout.git(&["cat-file", "--batch-all-objects", "--batch-check"]);
    let is_fetched = |file| {
        let name = format!("{TAG}:projects/{file}");
        objects.contains(&github.repo("ROCm/systems").git(&["rev-parse", &name]))
    };
    assert!(is_fetched("clr/CMakeLists.txt") && !is_fetched("unused/big"));

    assert_eq!(dry_run(&github, &scope, &[]), first);
    github.assert_only_tags_were_listed();
}

/// Spoils each cached file that has `part` in its path.
fn damage_cache(github: &GitHub, part: &str) {
    let victims: Vec<_> = snapshot(&github.cache())
        .into_keys()
        .filter(|path| path.to_string_lossy().contains(part))
        .collect();
    assert!(!victims.is_empty(), "{part}");
    for path in victims.iter().map(|path| github.cache().join(path)) {
        std::fs::remove_file(&path).unwrap();
        write(&path, "damaged");
        write(path.with_file_name("stray"), "");
    }
}

fn a_damaged_cache_is_fetched_again() {
    let (github, scope) = small_set(&[TAG]);
    let expected = dry_run(&github, &scope, &[]);
    for part in [".pack", ".idx", "/HEAD", "/config", "archive", ""] {
        damage_cache(&github, part);
        assert_eq!(dry_run(&github, &scope, &[]), expected, "{part}");
    }
}

/// `update` writes no checkout for these packages, and `preflight` does.
fn a_damaged_checkout_is_restored() {
    let (github, scope) = small_set(&[TAG]);
    github.update(&scope.dir, &[]).ok();
    for part in ["CMakeLists.txt", "/index"] {
        let preflight = || Outcome::of(&mut github.command("preflight", &scope.dir, &["--json"]));
        let expected = preflight().ok().json();
        damage_cache(&github, part);
        // Without the receipts of earlier agreements, the files are hashed again.
        damage_cache(&github, "/hash-");
        assert_eq!(preflight().ok().json(), expected, "{part}");
    }
}

fn a_directory_of_mirrors_gives_the_same_hashes() {
    let (github, scope) = small_set(&[TAG]);
    let over_http = dry_run(&github, &scope, &[]);
    std::fs::remove_dir_all(github.cache()).unwrap();
    assert_eq!(
        dry_run(
            &github,
            &scope,
            &["--git-url", github.repos_directory().to_str().unwrap()]
        ),
        over_http
    );
}
