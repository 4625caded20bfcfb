//! `fork` on nixpkgs' own set.

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, scratch_nixpkgs};
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, tool};

tests! {
    [Nixpkgs] => [nixpkgs_set_forks_and_moves_to_the_new_major],
}

fn nixpkgs_set_forks_and_moves_to_the_new_major() {
    let (_top, nixpkgs) = scratch_nixpkgs();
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
    assert_has(
        &read(new.dir.join("miopen/update.sh")),
        &["update-source-version rocmPackages_10.miopen"],
    );
    assert_has(
        &read(nixpkgs.join("pkgs/top-level/all-packages.nix")),
        &["  rocmPackages_10 = callPackage "],
    );
    assert!(old.dir.join("hiprt").exists() && !new.dir.join("hiprt").exists());

    let eval = |body: &str| {
        nix::eval_read_only(&format!(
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
        "it was not asked for the other",
        "elemAt",
        "rocm-core/default.nix:",
    ]);
    assert_eq!(snapshot(&new.dir), forked);
    update(&["--no-nix-check"]).ok();
    // As if it had not been held.
    replace_in(new.recipe("rocprofiler-sdk"), "7.2.3", "10.1");
    replace_in(
        new.recipe("rocprofiler-sdk"),
        "rev = \"rocm-",
        "rev = \"therock-",
    );
    new.run(&["check"]).exits(1).prints(&[
        "error[short-version]",
        "10/rocm-core/default.nix",
        "lib.versions.pad 3",
        "error[two-releases]: it takes packages from `rocmPackages`",
        "rocm-scope fork rocprof-trace-decoder",
        "with nixpkgs' recipes and patches for another version",
        "error[old-name]: this tag starts with `rocm-`",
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
