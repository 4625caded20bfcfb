//! The flake through Nix's own commands: its outputs are lazy, and `nix flake check` accepts them.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, copy, nix, write};

tests! {
    [Nixpkgs] => [
        a_broken_recipe_breaks_only_its_dependents,
        moved_recipes_of_nixpkgs_break_only_their_dependents,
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
fn forwarding_nixpkgs(folder: &Path, overlay: &str) -> PathBuf {
    write(folder.join("flake.nix"), "{ outputs = _: { }; }");
    let real = nix::nixpkgs().display();
    write(
        folder.join("default.nix"),
        format!(
            "args: import {real} (args // {{ overlays = [ ({overlay}) ] ++ args.overlays or [ ]; }})"
        ),
    );
    folder.to_owned()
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

fn instantiate(flake: &Scope, nixpkgs: &Path, attribute: &str) -> Outcome {
    run_nix(
        flake,
        nixpkgs,
        &[
            "eval",
            "--impure",
            "--raw",
            &format!(".#{attribute}.drvPath"),
        ],
    )
}

fn assert_the_rest_instantiates(flake: &Scope, nixpkgs: &Path) {
    for (attribute, name) in [
        ("kyojin", "-kyojin-"),
        ("rocm-sdk", "-rocm-sdk-"),
        ("default", "-rocm-scope-"),
        ("rocm-cmake", "-rocm-cmake-"),
        ("hydraJobs.rocm-cmake.x86_64-linux", "-rocm-cmake-"),
        ("hydraJobs.gfx1151.rocm-cmake.x86_64-linux", "-rocm-cmake-"),
    ] {
        instantiate(flake, nixpkgs, attribute).ok().prints(&[name]);
    }
}

fn a_broken_recipe_breaks_only_its_dependents() {
    let (flake, folder) = (whole_flake(), crate::support::temp());
    let nixpkgs = forwarding_nixpkgs(folder.path(), "_: _: { }");
    let faults = [
        ("rocrand", r#"{ }: throw "out of order""#, "out of order"),
        (
            "rocblas",
            "{ no-such-input }: no-such-input",
            "no-such-input",
        ),
        ("composable_kernel", "{ lib }: {", "syntax error"),
    ];
    for (package, recipe, _) in faults {
        write(flake.recipe(package), recipe);
    }
    assert_the_rest_instantiates(&flake, &nixpkgs);
    for (package, _, message) in faults {
        instantiate(&flake, &nixpkgs, package).fails(&[message]);
    }
    instantiate(&flake, &nixpkgs, "hiprand").fails(&["out of order"]);
}

fn moved_recipes_of_nixpkgs_break_only_their_dependents() {
    let (flake, folder) = (whole_flake(), crate::support::temp());
    let moved = folder.path().join("moved");
    let modules = moved.join("pkgs/development/rocm-modules");
    std::fs::create_dir_all(&modules).unwrap();
    symlink(
        nix::nixpkgs().join("pkgs/development/rocm-modules"),
        modules.join("7"),
    )
    .unwrap();
    // Only this flake's scope sees the move: nixpkgs' own set names its files by relative paths.
    let overlay = format!("_: _: {{ path = {}; }}", moved.display());
    let nixpkgs = forwarding_nixpkgs(&folder.path().join("nixpkgs"), &overlay);

    assert_the_rest_instantiates(&flake, &nixpkgs);
    instantiate(&flake, &nixpkgs, "aotriton").fails(&["rocm-modules/aotriton"]);
}

/// The flake takes the names from data files. Here they come from evaluating every member.
fn packages_has_every_member_that_can_be_built() {
    let names = nix::eval_file("flake/package-names");
    assert!(names[0].as_array().unwrap().len() > 60);
    assert_eq!([&names[1], &names[2]], [&names[0]; 2]);
}

fn nix_flake_check_passes() {
    run_nix(
        &whole_flake(),
        nix::nixpkgs(),
        &["flake", "check", "--no-build"],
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
    in_project(instantiate).ok().prints(&["-hello-hip.drv"]);
}
