//! What holds for every recipe.

use std::process::Command;

use serde_json::json;

use crate::flake::whole_set::PINNED;
use crate::support::{Outcome, PROJECT, assert_has, nix, snapshot, temp, write};

tests! {
    [Nixpkgs, Shellcheck] => [every_phase_is_sound_shell],
    [Nixpkgs] => [
        an_empty_list_of_gpus_means_the_default,
        amdsmi_is_built_for_the_python_that_asks,
        hiprt_is_built_for_the_gpus_that_it_knows,
        rocshmem_takes_the_switches_of_nixpkgs_next_release,
        clients_go_to_their_own_outputs,
    ],
}

fn every_phase_is_sound_shell() {
    let scripts = nix::eval_flake(&format!(
        "import {PROJECT}/tests/suite/support/scripts-of.nix pkgs"
    ));
    let (scripts, directory) = (scripts.as_object().unwrap(), temp());
    assert!(
        scripts.contains_key("clr.postInstall")
            && scripts.contains_key("rocm-toolchain.buildCommand")
    );
    for (name, script) in scripts {
        write(directory.path().join(name), script.as_str().unwrap());
    }
    // stdenv sets and reads the variables and runs with `set -e`, and edits quote `$` on purpose.
    let excluded = "--exclude=SC2016,SC2034,SC2154,SC2164";
    Outcome::of(
        Command::new("shellcheck")
            .args(["--shell=bash", excluded])
            .args(scripts.keys())
            .current_dir(directory.path()),
    )
    .ok();
}

fn an_empty_list_of_gpus_means_the_default() {
    let unchanged = nix::eval_flake(&nix::call(
        "recipes/empty-gpu-list",
        &format!("pinned = {PINNED};"),
    ));
    assert!(unchanged.get("rocrand").is_some(), "{unchanged}");
    let others: Vec<_> = unchanged
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, is_same)| **is_same != true)
        .map(|(name, _)| name)
        .collect();
    assert!(others.is_empty(), "{others:?}");
}

fn amdsmi_is_built_for_the_python_that_asks() {
    let script = nix::eval_flake("(rocm.amdsmi.override { python = pkgs.python312; }).postInstall");
    assert_has(
        script.as_str().unwrap(),
        &["lib/python3.12/site-packages", "/bin/python3.12"],
    );
}

fn hiprt_is_built_for_the_gpus_that_it_knows() {
    let views = nix::eval_file("recipes/hiprt-gpus");
    assert_eq!(
        views,
        json!([["gfx1031", "gfx1151"], ["gfx1151"], [], ["gfx1031"]])
    );
}

fn rocshmem_takes_the_switches_of_nixpkgs_next_release() {
    let paths = nix::eval_flake(
        "map (arguments: (rocm.rocshmem.override arguments).drvPath) [ { } { withMpi = false; } { useMpi = false; } ]",
    );
    assert!(paths[0] != paths[1] && paths[1] == paths[2], "{paths}");
    let impossible = "(rocm.rocshmem.override { useMpi = false; buildExamples = true; }).drvPath";
    nix::ask(impossible).fails(&["`buildExamples` needs `useMpi`"]);
}

fn clients_go_to_their_own_outputs() {
    let script = nix::eval_flake(
        "(rocm.hipsolver.override { buildTests = true; buildBenchmarks = true; buildSamples = true; }).postInstall",
    );
    let stdenv =
        "set -eu; shopt -s nullglob; isELF() { grep -q ELF \"$1\"; }; patchelf() { (($# > 3)); }";
    let install = |files: &[&str]| {
        let directory = temp();
        for file in files {
            write(
                directory.path().join(file),
                if file.ends_with(".yaml") {
                    "data"
                } else {
                    "ELF"
                },
            );
        }
        let mut bash = Command::new("bash");
        bash.arg("-c")
            .arg(format!("{stdenv}\n{}", script.as_str().unwrap()))
            .current_dir(directory.path());
        bash.envs(["out", "test", "benchmark", "sample", "NIX_STORE"].map(|name| (name, name)));
        let outcome = Outcome::of(&mut bash);
        let left = snapshot(directory.path())
            .into_keys()
            .map(|path| path.display().to_string());
        (outcome.code == Some(0)).then(|| {
            left.filter(|path| !path.starts_with("clients/"))
                .collect::<Vec<_>>()
        })
    };
    let built = [
        "clients/staging/cases.yaml",
        "clients/staging/example",
        "clients/staging/x-bench",
        "clients/staging/x-test",
        "out/bin/cases.yaml",
        "out/bin/example",
        "out/bin/x-bench",
        "out/bin/x-test",
        "out/lib/libx.so",
    ];
    assert_eq!(
        install(&built).unwrap(),
        [
            "benchmark/bin/x-bench",
            "out/lib/libx.so",
            "sample/bin/example",
            "test/bin/cases.yaml",
            "test/bin/x-test"
        ]
    );
    // An output is never left empty.
    for lost in ["example", "x-bench"] {
        let rest: Vec<_> = built
            .into_iter()
            .filter(|file| !file.ends_with(lost))
            .collect();
        assert_eq!(install(&rest), None, "{lost}");
    }
}
