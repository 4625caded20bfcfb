//! `fork`, and `update --move`.

use std::process::Command;

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, small_set};
use crate::support::{Outcome, assert_has, copy, nix, read, replace_in, snapshot, tool, write};

tests! {
    [] => [
        named_packages_move_with_what_they_need,
        fork_refuses_without_writing,
        move_rewrites_an_inline_source,
        move_rewrites_a_pin,
    ],
    [Nixpkgs] => [nixpkgs_set_forks_and_moves_to_the_new_major],
}

fn named_packages_move_with_what_they_need() {
    let (github, scope) = small_set(&["therock-10.1"]);
    replace_in(scope.recipe("clr"), "{ stdenv,", "{ runtime, stdenv,");
    replace_in(
        scope.recipe("clr"),
        "pname",
        "buildInputs = [ runtime ]; patches = [ ./own.patch ../common/${\"x\"}.patch ../half/y.patch ]; pname",
    );
    write(scope.dir.join("clr/own.patch"), b"\xff");
    let before = snapshot(&scope.dir);
    let report = scope.run(&["fork", "clr", "--json"]).ok().json();
    assert_eq!(
        [&report["copied"], &report["shared"]],
        [&json!(["clr", "runtime"]), &json!(["half"])]
    );
    let new = scope.dir.join("10");
    assert_has(&read(new.join("default.nix")), &["./clr {", "../half {"]);
    assert_has(
        &read(new.join("clr/default.nix")),
        &["[ ./own.patch ../../common/${\"x\"}.patch ../../half/y.patch ]"],
    );
    assert_eq!(std::fs::read(new.join("clr/own.patch")).unwrap(), b"\xff");

    github
        .update(&new, &["--to", "therock-10.1"])
        .ok()
        .prints(&["half: its recipe is outside the scope"]);
    assert!(
        snapshot(&scope.dir)
            .into_iter()
            .filter(|(path, _)| !path.starts_with("10"))
            .eq(before)
    );
}

fn fork_refuses_without_writing() {
    Scope::flake()
        .run(&["fork"])
        .fails(&["is for a hand-written one"]);
    let (_github, scope) = small_set(&[]);
    let before = snapshot(&scope.dir);
    scope
        .run(&["fork", "hafl"])
        .fails(&["did you mean `half`?"]);
    scope.run(&["fork", "--dry-run"]).ok();
    assert_eq!(snapshot(&scope.dir), before);
    scope.run(&["fork"]).ok();
    scope.run(&["fork"]).fails(&["already exists"]);
}

fn move_rewrites_an_inline_source() {
    let (github, scope) = small_set(&[]);
    github
        .repo("ROCm/systems")
        .file("projects/half/CMakeLists.txt", "")
        .release("rocm-7.3.0");
    github
        .update(&scope.dir, &[])
        .fails(&["--move half=ROCm/systems:projects/half"]);
    let before = snapshot(&scope.dir);
    github
        .update(&scope.dir, &["--move", "half=systems:projects/typo"])
        .fails(&["projects/typo does not exist"]);
    github
        .update(&scope.dir, &["--move", "half=systems:../x"])
        .exits(2);
    assert_eq!(snapshot(&scope.dir), before);

    github
        .update(&scope.dir, &["--move", "half=ROCm/systems:projects/half"])
        .ok();
    assert_has(
        &read(scope.recipe("half")),
        &[
            "    repo = \"systems\";\n    sparseCheckout = [ \"projects/half\" \"shared\" ];\n",
            "  };\n  sourceRoot = \"${finalAttrs.src.name}/projects/half\";\n",
        ],
    );
    assert_eq!(
        [scope.source("half", "rev"), scope.source("clr", "rev")],
        ["rocm-7.3.0"; 2]
    );
    assert!(scope.source("half", "hash").len() == 51);
    scope.run(&["check"]).ok();
}

fn move_rewrites_a_pin() {
    let (github, scope) = (GitHub::start(), Scope::flake());
    let tag = scope.source("clr", "rev");
    let commit = github
        .repo("ROCm/rocm-systems")
        .file("projects/half/x", "")
        .file("shared/x", "")
        .release(&tag)
        .commit_of(&tag);
    github
        .update(
            &scope.dir,
            &["half", "--move", "half=rocm-systems:projects/half"],
        )
        .ok();
    let pin = scope.pins()["half"].take();
    assert_eq!(
        json!([
            pin["repo"],
            pin["tag"],
            pin["commit"],
            pin["sparse_checkout"],
            pin["root"]
        ]),
        json!([
            "rocm-systems",
            tag,
            commit,
            ["projects/half", "shared"],
            "projects/half"
        ])
    );
    assert!(pin["hash"].is_string());
}

fn nixpkgs_set_forks_and_moves_to_the_new_major() {
    // Links for all but what is changed, since a real copy takes long.
    let top = crate::support::temp();
    let nixpkgs = top.path().canonicalize().unwrap().join("nixpkgs");
    for (folder, copied) in [
        ("", "pkgs"),
        ("pkgs", "development top-level"),
        ("pkgs/development", "rocm-modules"),
    ] {
        std::fs::create_dir_all(nixpkgs.join(folder)).unwrap();
        for entry in nix::nixpkgs()
            .join(folder)
            .read_dir()
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| !copied.split(' ').any(|name| entry.file_name() == name))
        {
            let place = nixpkgs.join(folder).join(entry.file_name());
            if entry.path().is_file() {
                copy(entry.path(), place)
            } else {
                std::os::unix::fs::symlink(entry.path(), place).unwrap()
            }
        }
    }
    for part in ["pkgs/top-level", "pkgs/development/rocm-modules"] {
        Outcome::of(
            Command::new("cp")
                .arg("-r")
                .arg(nix::nixpkgs().join(part))
                .arg(nixpkgs.join(part)),
        )
        .ok();
        Outcome::of(
            Command::new("chmod")
                .args(["-R", "u+w"])
                .arg(nixpkgs.join(part)),
        )
        .ok();
    }
    let old = Scope {
        dir: nixpkgs.join("pkgs/development/rocm-modules"),
        top: crate::support::temp(),
    };
    let new = Scope {
        dir: old.dir.join("10"),
        top: crate::support::temp(),
    };
    let before = snapshot(&old.dir);
    Outcome::of(
        tool()
            .args(["fork", "--scope"])
            .arg(&old.dir)
            .arg("--register")
            .arg(&nixpkgs),
    )
    .ok();
    assert_has(
        &read(new.dir.join("update.nix")),
        &["rocmPackages_10.${pname}", "therock"],
    );
    assert!(!new.dir.join("hiprt").exists());

    let eval = |body: &str| {
        nix::eval(&format!(
            "with import {} {{ config.allowAliases = false; }}; {body}",
            nixpkgs.display()
        ))
    };
    let paths = eval(
        "map (lib.mapAttrs (_: member: (builtins.tryEval member.drvPath or null).value)) [ rocmPackages rocmPackages_10 rocmPackages.gfx1151 rocmPackages_10.gfx1151 ]",
    );
    assert!(paths[0]["clr"].is_string() && paths[0] == paths[1] && paths[2] == paths[3]);

    let github = GitHub::start();
    new.publish(&github, "rocm-7", &["therock-10.1"]);
    let nix_only = ["hipblaslt", "miopen", "rocprofiler-sdk"]
        .map(|name| ["--hold", name])
        .concat();
    github
        .update(
            &new.dir,
            &[&["--to", "therock-10.1"], &nix_only[..]].concat(),
        )
        .ok();
    new.run(&["check"]).exits(1).prints(&[
        "error[short-version]",
        "10/rocm-core/default.nix",
        "lib.versions.pad 3",
    ]);
    replace_in(
        new.recipe("rocm-core"),
        "lib.versions.patch finalAttrs.version",
        "lib.versions.patch (lib.versions.pad 3 finalAttrs.version)",
    );
    assert!(!new.run(&["check"]).stdout.contains("short-version"));
    let moved = eval("with rocmPackages_10; [ clr.drvPath rocblas.drvPath ]");
    assert_has(&moved.to_string(), &["-clr-10.1.drv", "-rocblas-10.1.drv"]);
    assert!(
        snapshot(&old.dir)
            .into_iter()
            .filter(|(path, _)| !path.starts_with("10"))
            .eq(before)
    );
}
