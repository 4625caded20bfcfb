//! The flake through Nix's own commands: its outputs are lazy, and `nix flake check` accepts them.

use std::path::{Path, PathBuf};

use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, copy, nix, write};

tests! {
    [Nixpkgs] => [
        what_is_broken_breaks_only_its_dependents,
        packages_has_every_member_that_can_be_built,
        nix_flake_check_passes,
        the_template_says_what_it_needs,
    ],
}

/// A copy of all that the flake reads, so that Nix does not take `target/` into its store.
fn whole_flake() -> Scope {
    let scope = Scope::flake();
    for part in [
        "flake.nix",
        "flake.lock",
        "Cargo.toml",
        "Cargo.lock",
        "src",
        "templates",
        "benches",
        "docs",
        "tests",
    ] {
        copy(Path::new(PROJECT).join(part), scope.top.path().join(part));
    }
    scope
}

/// A flake that forwards to the tests' nixpkgs, which Nix would otherwise read whole on each call.
/// `overlay` goes before the caller's.
fn forwarding_nixpkgs(directory: &Path, overlay: &str) -> PathBuf {
    write(directory.join("flake.nix"), "{ outputs = _: { }; }");
    let real = nix::nixpkgs().display();
    write(
        directory.join("default.nix"),
        format!(
            "args: import {real} (args // {{ overlays = [ ({overlay}) ] ++ args.overlays or [ ]; }})"
        ),
    );
    directory.to_owned()
}

fn run_nix(flake: &Scope, nixpkgs: &Path, arguments: &[&str]) -> Outcome {
    let mut command = nix::command("nix");
    command
        .current_dir(flake.top.path())
        .args(arguments)
        .args(["--offline", "--no-write-lock-file"]);
    for input in ["nixpkgs", "nixpkgs-torch211"] {
        command.args([
            "--override-input",
            input,
            &format!("path:{}", nixpkgs.canonicalize().unwrap().display()),
        ]);
    }
    Outcome::of(&mut command)
}

fn instantiate(flake: &Scope, nixpkgs: &Path, attributes: &str) -> Outcome {
    nix::ask(&format!(
        "let inherit (with import {}/flake.nix; outputs (lib.mapAttrs (_: _: {}) inputs)) packages hydraJobs; \
         in with packages.x86_64-linux; map (package: package.drvPath) [ {attributes} ]",
        flake.top.path().display(),
        nixpkgs.display()
    ))
}

fn what_is_broken_breaks_only_its_dependents() {
    let (flake, directory) = (whole_flake(), crate::support::temp());
    let broken = [
        ("rocrand", r#"{ }: throw "out of order""#, "out of order"),
        (
            "rocblas",
            "{ no-such-input }: no-such-input",
            "no-such-input",
        ),
        ("composable_kernel", "{ lib }: { ; }", "syntax error"),
    ];
    for (package, recipe, _) in broken {
        write(flake.recipe(package), recipe);
    }
    // Only this flake's scope sees that nixpkgs' recipes are gone: nixpkgs' own set has relative paths.
    let overlay = format!("_: _: {{ path = {}; }}", directory.path().display());
    let nixpkgs = forwarding_nixpkgs(directory.path(), &overlay);

    let rest = "kyojin rocm-sdk default rocm-cmake hydraJobs.rocm-cmake.x86_64-linux hydraJobs.gfx1151.rocm-cmake.x86_64-linux";
    instantiate(&flake, &nixpkgs, rest).ok().prints(&[
        "-kyojin-",
        "-rocm-sdk-",
        "-rocm-scope-",
        "-rocm-cmake-",
    ]);
    for (package, _, message) in broken {
        instantiate(&flake, &nixpkgs, package).fails(&[message]);
    }
    instantiate(&flake, &nixpkgs, "hiprand").fails(&["out of order"]);
    instantiate(&flake, &nixpkgs, "aotriton").fails(&["rocm-modules/aotriton"]);
}

/// The flake takes the names from data files. Here they come from evaluating every member.
fn packages_has_every_member_that_can_be_built() {
    let names = nix::eval_file("flake/package-names");
    assert!(names[0].as_array().unwrap().len() > 60);
    assert_eq!([&names[1], &names[2]], [&names[0]; 2]);
}

fn nix_flake_check_passes() {
    let directory = crate::support::temp();
    let nixpkgs = forwarding_nixpkgs(directory.path(), "_: _: { }");
    // Impure only for that forwarding.
    run_nix(
        &whole_flake(),
        &nixpkgs,
        &["flake", "check", "--no-build", "--impure"],
    )
    .ok();
}

fn the_template_says_what_it_needs() {
    let (flake, work) = (whole_flake(), crate::support::temp());
    let top = flake.top.path().canonicalize().unwrap();
    let nixpkgs = forwarding_nixpkgs(
        &work.path().canonicalize().unwrap().join("nixpkgs"),
        "_: _: { }",
    );
    let project = nixpkgs.with_file_name("project");
    std::fs::create_dir(&project).unwrap();
    let in_project = |line: &str| {
        Outcome::of(
            nix::command("nix")
                .current_dir(&project)
                .args(line.split_whitespace())
                .arg("--offline"),
        )
    };

    // The real lock names GitHub.
    let mut lock = nix::command("nix");
    lock.current_dir(&top).args(["flake", "lock", "--offline"]);
    for input in ["nixpkgs", "nixpkgs-torch211"] {
        lock.args([
            "--override-input",
            input,
            &format!("path:{}", nixpkgs.display()),
        ]);
    }
    Outcome::of(&mut lock).ok();

    let welcome = in_project(&format!("flake init --template {}#hip", top.display()))
        .ok()
        .stderr;
    let instantiate = "eval --impure --raw .#default.drvPath";
    in_project(instantiate).fails(&["rocm-scope"]);
    let step = "flake lock --override-input rocm-scope URL-OR-PATH";
    crate::support::assert_has(&welcome, &[step]);
    in_project(&step.replace("URL-OR-PATH", top.to_str().unwrap())).ok();
    in_project(instantiate).fails(&["Name your GPUs in flake.nix"]);
    crate::support::replace_in(
        project.join("flake.nix"),
        "gpus = [ ];",
        r#"gpus = [ "gfx1201" ];"#,
    );
    in_project(instantiate).ok().prints(&["-hello-hip.drv"]);
}
