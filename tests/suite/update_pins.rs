//! How `update` treats this flake's `sources.json`.

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::scopes::Scope;
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, write};

tests! {
    [] => [
        moves_this_flake_and_records_commits,
        the_file_keeps_its_style_and_unknown_fields,
        a_moved_tag_is_reported_until_it_is_repinned,
        an_unpinned_source_gets_its_first_pin,
        a_commit_pin_needs_to_and_a_url_has_no_tags,
        the_first_format_still_opens,
    ],
    [Nixpkgs] => [an_update_script_moves_what_belongs_together],
    [Nixpkgs, CurlAndZstd] => [the_whole_flake_moves_with_nix_and_still_instantiates],
}

/// A copy of the flake, with upstream one release ahead.
fn flake_behind() -> (GitHub, Scope) {
    let (github, scope) = (GitHub::start(), Scope::flake());
    for prefix in ["therock-", "rocm-"] {
        scope.publish(&github, prefix, &["therock-10.99"]);
    }
    (github, scope)
}

const WITHOUT_NIX: &[&str] = &["--hold", "hipblaslt"];

fn moves_this_flake_and_records_commits() {
    let (github, scope) = flake_behind();
    let (old, files) = (scope.pins(), snapshot(&scope.dir));
    github.update(&scope.dir, WITHOUT_NIX).ok().prints(&[
        "-> therock-10.99\n",
        "- llvm (with hipcc, rocm-comgr, rocm-device-libs): therock-",
        "version 25.1.0-rocm",
        "- kyojin: it has a version of its own",
        "- amdsmi: its second source stays: amd/esmi_ib_library",
    ]);
    let new = scope.pins();
    assert_eq!(
        [&new["clr"]["version"], &new["llvm"]["version"]],
        ["10.99", "25.1.0-rocm"]
    );
    for (pin, repo) in [("clr", "rocm-systems"), ("half", "half")] {
        assert_eq!(
            new[pin]["commit"],
            github
                .repo(&format!("ROCm/{repo}"))
                .commit_of("therock-10.99")
        );
    }
    for pin in ["esmi", "hipblaslt", "kyojin", "rocm-sdk"] {
        assert_eq!(new[pin], old[pin]);
    }
    let changed: Vec<_> = snapshot(&scope.dir)
        .into_iter()
        .filter(|(path, bytes)| files[path] != *bytes)
        .map(|(path, _)| path)
        .collect();
    assert_eq!(changed, [std::path::Path::new("sources.json")]);
}

fn an_update_script_moves_what_belongs_together() {
    let (github, scope) = flake_behind();
    github
        .repo("GPUOpen-LibrariesAndSDKs/HIPRT")
        .file("CMakeLists.txt", "")
        .releases(&["3.99.0"]);
    let moved_by = |package: &str| {
        let script = nix::eval_flake(&format!("lib.drop 2 rocm.{package}.updateScript"));
        let arguments = Vec::from_iter(
            script
                .as_array()
                .unwrap()
                .iter()
                .map(|word| word.as_str().unwrap()),
        );
        let report = github
            .update(
                &scope.dir,
                &[&arguments, WITHOUT_NIX, &["--dry-run", "--json"]].concat(),
            )
            .ok()
            .json();
        Vec::from_iter(
            report["moved"]
                .as_array()
                .unwrap()
                .iter()
                .map(|pin| pin["name"].as_str().unwrap().to_owned()),
        )
    };
    // These two are on the release's tag, and have a version of their own.
    for package in ["hipcc", "rocprof-trace-decoder"] {
        let moved = moved_by(package);
        assert!(
            ["llvm", "clr", "half"]
                .iter()
                .all(|pin| moved.iter().any(|name| name == pin)),
            "{package}: {moved:?}"
        );
    }
    assert_eq!(moved_by("hiprt"), ["hiprt"]);
    github
        .update(&scope.dir, &["--for", "hipc"])
        .fails(&["did you mean `hipcc`?"]);
    github
        .update(&scope.dir, &["--for", "hipcc", "half"])
        .exits(2);
}

fn the_file_keeps_its_style_and_unknown_fields() {
    let (github, scope) = flake_behind();
    let path = scope.dir.join("sources.json");
    replace_in(
        &path,
        r#""repo": "half","#,
        r#""repo": "half", "note":"größer","#,
    );
    write(
        &path,
        format!("\u{feff}{}", read(&path).replace('\n', "\r\n")),
    );
    github.update(&scope.dir, &["half"]).ok();
    let text = read(&path);
    assert_has(
        &text,
        &[
            "\u{feff}{\r\n",
            r#""half", "note":"größer","#,
            "\"tag\": \"therock-10.99\",\r\n      \"commit\": \"",
        ],
    );
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

fn a_moved_tag_is_reported_until_it_is_repinned() {
    let (github, scope) = flake_behind();
    github.update(&scope.dir, WITHOUT_NIX).ok();
    let before = scope.pins();
    let commit = github
        .repo("ROCm/half")
        .release("therock-10.99")
        .commit_of("therock-10.99");
    github.update(&scope.dir, &[]).exits(1).prints(&[
        "half: ROCm/half therock-10.99 was",
        &format!("has moved to {commit}"),
        "update half --to therock-10.99",
    ]);
    assert_eq!(scope.pins(), before);

    github
        .update(&scope.dir, &["half", "--to", "therock-10.99"])
        .ok();
    assert_eq!(scope.pins()["half"]["commit"], commit);
    assert_ne!(scope.pins()["half"]["hash"], before["half"]["hash"]);
    github.update(&scope.dir, &[]).ok();
}

pub fn with_pin(name: &str, pin: Value) -> Scope {
    let scope = Scope::flake();
    let mut pins = scope.pins();
    pins[name] = pin;
    write(
        scope.dir.join("sources.json"),
        json!({ "format": 1, "pins": pins }).to_string(),
    );
    scope
}

fn an_unpinned_source_gets_its_first_pin() {
    let scope = with_pin(
        "half",
        json!({ "kind": "github", "owner": "ROCm", "repo": "half", "hash": null }),
    );
    let github = GitHub::start();
    github.repo("ROCm/half").release("rocm-10.1");
    assert_eq!(scope.packages()["half"]["source"]["hash"], Value::Null);
    github
        .update(&scope.dir, &["half"])
        .fails(&["update half --to TAG"]);
    github
        .update(&scope.dir, &["half", "--to", "rocm-10.1"])
        .ok();
    assert_eq!(
        (
            scope.source("half", "rev"),
            &scope.packages()["half"]["version"]
        ),
        ("rocm-10.1".into(), &json!("10.1"))
    );
}

fn a_commit_pin_needs_to_and_a_url_has_no_tags() {
    let scope = with_pin(
        "data",
        json!({ "kind": "url", "url": "https://example.invalid/x", "hash": null }),
    );
    let github = GitHub::start();
    let commit = github
        .repo("amd/esmi_ib_library")
        .release("esmi_pkg_ver-6.0")
        .commit_of("esmi_pkg_ver-6.0");
    github
        .update(&scope.dir, &["data"])
        .fails(&["no tags to follow"]);
    github
        .update(&scope.dir, &["esmi"])
        .fails(&["update esmi --to TAG"]);
    github
        .update(&scope.dir, &["esmi", "--to", &commit])
        .ok()
        .prints(&["does not follow the tag"]);
    assert_eq!(
        scope.packages()["amdsmi"]["extra_sources"][0]["rev"],
        commit
    );
}

/// These two files are as the first release wrote them. They never change.
fn the_first_format_still_opens() {
    let scope = Scope::flake();
    for entry in scope
        .dir
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        std::fs::remove_dir_all(entry).unwrap();
    }
    write(
        scope.dir.join("scope.toml"),
        include_str!("cases/format-1/scope.toml"),
    );
    write(
        scope.dir.join("sources.json"),
        include_str!("cases/format-1/sources.json"),
    );
    let names = ["sparse", "asset", "packed", "plain"];
    for name in names {
        write(
            scope.recipe(name),
            format!(
                r#"{{ stdenv, mkRocmPackage }}: mkRocmPackage stdenv.mkDerivation {{ pname = "{name}"; }}"#
            ),
        );
    }
    scope.run(&["generate"]).ok();
    assert_eq!(
        names.map(|name| scope.source(name, "hash")),
        ["sha256-1", "sha256-2", "sha256-3", "sha256-4"]
    );
    assert_eq!(
        (scope.source("other", "rev"), scope.source("asset", "asset")),
        ("therock-10.1".into(), "a.tar.gz".into())
    );
}

fn the_whole_flake_moves_with_nix_and_still_instantiates() {
    let (github, scope) = flake_behind();
    let libraries = github.repo("ROCm/rocm-libraries");
    libraries
        .file("projects/hipblaslt/Tensile/Logic/a.yaml", "- kernels")
        .release("therock-10.99");
    let nixpkgs = scope.top.path().join("host-nixpkgs.nix");
    write(&nixpkgs, nix::host_nixpkgs());
    Outcome::of(
        nix::provide(&mut github.command("update", &scope.dir, &[])).env("NIXPKGS", &nixpkgs),
    )
    .ok();

    let built = crate::hashes::build_source(
        &github,
        &format!("import {} {{ inherit pkgs; }}", scope.dir.display()),
        "sources.hipblaslt",
    );
    assert!(
        built
            .join("projects/hipblaslt/Tensile/Logic/a.yaml.zst")
            .is_file()
    );
    let name = nix::eval(&nix::with_overlay(scope.top.path(), "rocm.rocblas.drvPath"));
    assert_has(name.as_str().unwrap(), &["rocblas-10.99"]);
}
