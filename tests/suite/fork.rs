//! `fork` on nixpkgs' own set.

use std::process::Command;

use crate::support::github::GitHub;
use crate::support::scopes::Scope;
use crate::support::{Outcome, assert_has, copy, nix, read, replace_in, snapshot, tool};

tests! {
    [Nixpkgs] => [nixpkgs_set_forks_and_moves_to_the_new_major],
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
    assert!(old.dir.join("hiprt").exists() && !new.dir.join("hiprt").exists());

    let eval = |body: &str| {
        nix::eval(&format!(
            "with import {} {{ config.allowAliases = false; }}; {body}",
            nixpkgs.display()
        ))
    };
    let paths = eval(&format!(
        "callPackage {} {{ }}",
        nix::expression_file("fork/derivations")
    ));
    assert!(paths[0]["clr"].is_string() && paths[0] == paths[1] && paths[2] == paths[3]);

    let github = GitHub::start();
    new.publish(&github, "rocm-7", &["therock-10.1"]);
    let nix_only = ["hipblaslt", "miopen", "rocprofiler-sdk"]
        .map(|name| ["--hold", name])
        .concat();
    let update = |more: &[&str]| {
        let arguments = [&["--to", "therock-10.1"], &nix_only[..], more].concat();
        let mut command = github.command("update", &new.dir, &arguments);
        Outcome::of(nix::provide(&mut command))
    };
    // rocm-core asks for a third part of the version, which 10.1 lacks.
    let forked = snapshot(&new.dir);
    update(&[]).fails(&[
        "Nix would no longer evaluate",
        "elemAt",
        "rocm-core/default.nix:",
    ]);
    assert_eq!(snapshot(&new.dir), forked);
    update(&["--no-nix-check"]).ok();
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
    let findings = new.run(&["check", "--json"]).json()["findings"].take();
    assert!(
        findings.is_array() && !findings.to_string().contains("short-version"),
        "{findings}"
    );
    let moved = eval("with rocmPackages_10; [ clr.drvPath rocblas.drvPath ]");
    assert_has(&moved.to_string(), &["-clr-10.1.drv", "-rocblas-10.1.drv"]);
    assert!(
        snapshot(&old.dir)
            .into_iter()
            .filter(|(path, _)| !path.starts_with("10"))
            .eq(before)
    );
}
