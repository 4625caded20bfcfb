//! What holds for every recipe.

use std::process::Command;

use crate::support::{Outcome, PROJECT, nix, temp, write};

tests! {
    [Nixpkgs, Shellcheck] => [every_phase_is_sound_shell],
}

fn every_phase_is_sound_shell() {
    let scripts = nix::eval_flake(&format!("import {PROJECT}/tests/suite/support/scripts-of.nix pkgs"));
    let (scripts, folder) = (scripts.as_object().unwrap(), temp());
    assert!(scripts.contains_key("clr.postInstall") && scripts.contains_key("rocm-toolchain.buildCommand"));
    for (name, script) in scripts {
        write(folder.path().join(name), script.as_str().unwrap());
        Outcome::of(Command::new("bash").arg("-n").arg(name).current_dir(folder.path())).ok();
    }
    // stdenv sets and reads the variables and runs with `set -e`, and edits quote `$` on purpose.
    let excluded = "--exclude=SC2016,SC2034,SC2154,SC2164";
    Outcome::of(
        Command::new("shellcheck").args(["--shell=bash", excluded]).args(scripts.keys()).current_dir(folder.path()),
    )
    .ok();
}
