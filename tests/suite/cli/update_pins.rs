//! How `update` treats this flake's `sources.json`.

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::scopes::Scope;
use crate::support::{Outcome, assert_has, nix, snapshot, write};

tests! {
    [] => [
        moves_this_flake_and_records_commits,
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
        "- amdsmi: its second source is not moved: the pin `esmi`",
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
        assert!(old[pin].is_object(), "{pin}");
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

    let built = crate::oracle::hashes::build_source(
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
