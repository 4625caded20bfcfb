//! What holds for every recipe.

use std::collections::BTreeMap;
use std::process::Command;

use serde::Deserialize;
use serde_json::json;

use crate::support::{Outcome, PROJECT, assert_has, nix, snapshot, temp, write};
use crate::whole_set::PINNED;

tests! {
    [Nixpkgs, Shellcheck] => [every_phase_is_sound_shell],
    [Nixpkgs] => [
        every_input_of_nixpkgs_recipes_is_here_or_has_a_reason,
        a_lost_input_hook_or_propagation_is_noticed,
        a_reason_is_needless_only_if_we_have_the_input,
        every_switch_of_nixpkgs_recipes_is_obeyed_or_refused,
        a_switch_that_is_missing_or_ignored_is_noticed,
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
    let (scripts, folder) = (scripts.as_object().unwrap(), temp());
    assert!(
        scripts.contains_key("clr.postInstall")
            && scripts.contains_key("rocm-toolchain.buildCommand")
    );
    for (name, script) in scripts {
        write(folder.path().join(name), script.as_str().unwrap());
        Outcome::of(
            Command::new("bash")
                .arg("-n")
                .arg(name)
                .current_dir(folder.path()),
        )
        .ok();
    }
    // stdenv sets and reads the variables and runs with `set -e`, and edits quote `$` on purpose.
    let excluded = "--exclude=SC2016,SC2034,SC2154,SC2164";
    Outcome::of(
        Command::new("shellcheck")
            .args(["--shell=bash", excluded])
            .args(scripts.keys())
            .current_dir(folder.path()),
    )
    .ok();
}

/// The Nix program of that name, which compares our recipes with nixpkgs'.
fn comparison(name: &str) -> String {
    format!("(import {PROJECT}/tests/suite/support/nixpkgs-recipes/{name}.nix)")
}

/// Each finding is `package: input`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InputFindings {
    compared: Vec<String>,
    without_reason: Vec<String>,
    needless_reasons: Vec<String>,
}

fn compare_inputs(arguments: &str) -> InputFindings {
    serde_json::from_value(nix::eval_flake(&format!(
        "{} {{ inherit pkgs; {arguments} }}",
        comparison("compare-inputs")
    )))
    .unwrap()
}

fn added(before: &[String], after: &[String]) -> Vec<String> {
    after
        .iter()
        .filter(|finding| !before.contains(finding))
        .cloned()
        .collect()
}

fn every_input_of_nixpkgs_recipes_is_here_or_has_a_reason() {
    let InputFindings {
        compared,
        without_reason,
        needless_reasons,
    } = compare_inputs("scope = rocm;");
    assert!(compared.len() > 55, "{compared:?}");
    for base in ["composable_kernel_base", "llvm.llvm", "rocblas_base"] {
        assert!(compared.iter().any(|name| name == base), "{base}");
    }
    assert!(
        without_reason.is_empty() && needless_reasons.is_empty(),
        "Mend the recipe, or tests/suite/cases/lacking-inputs.toml.\n\
         Lacking without a reason: {without_reason:#?}\nReasons that are not needed: {needless_reasons:#?}"
    );
}

fn a_lost_input_hook_or_propagation_is_noticed() {
    let damaged = format!("scope = {};", nix::call("recipes/damaged", ""));
    assert_eq!(
        added(
            &compare_inputs("scope = rocm;").without_reason,
            &compare_inputs(&damaged).without_reason
        ),
        [
            "hipfort: hook of gfortran-wrapper",
            "rocfft: sqlite",
            "rocm-core: export ROCM_LIBPATCH_VERSION",
            "rocm-smi: propagated libdrm",
            "roctracer: python-cppheaderparser",
        ]
    );
}

fn a_reason_is_needless_only_if_we_have_the_input() {
    let reasons = nix::expression_file("recipes/needless-reasons");
    let findings = compare_inputs(&format!("scope = rocm; reasons = import {reasons};"));
    assert_eq!(
        findings.needless_reasons,
        ["rocfft: sqlite", "no-member: hello"]
    );
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Effect {
    Differs,
    Same,
    Throws,
}

/// What a Boolean argument does when it has the opposite of nixpkgs' default.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Flip {
    default: bool,
    ours: Effect,
    is_ignored: bool,
}

/// The last of Nix's messages, without its trace.
fn error_of(outcome: &Outcome) -> &str {
    outcome
        .stderr
        .rsplit("error: ")
        .next()
        .and_then(|error| error.lines().next())
        .unwrap_or_default()
}

/// Each member has a process of its own, because `tryEval` neither catches an unknown argument nor gives a message.
fn switch_faults(scope: &str, member: &str) -> Vec<String> {
    let evaluate = |attribute: &str| {
        let pairs = format!(
            "{} {{ inherit pkgs; scope = {scope}; }}",
            comparison("pairs")
        );
        let body = format!(
            "({} {{ inherit lib; }} ({pairs}).{member}).{attribute}",
            comparison("switches")
        );
        let mut command = nix::eval_command(&nix::with_overlay(PROJECT.as_ref(), &body));
        // Open MPI has a switch for CUDA.
        Outcome::of(
            command
                .arg("--read-write-mode")
                .env("NIXPKGS_ALLOW_UNFREE", "1"),
        )
    };
    let outcome = evaluate("flips");
    if outcome.code != Some(0) {
        return vec![format!(
            "{member}, at nixpkgs' defaults: {}",
            error_of(&outcome)
        )];
    }
    let fault_of = |name: &str, flip: &Flip| {
        if flip.is_ignored {
            return Some("is ignored".to_owned());
        }
        if flip.ours != Effect::Throws {
            return None;
        }
        let thrown = evaluate(&format!("flipped.{name}"));
        let error = error_of(&thrown);
        let is_refusal = error.contains("does not support") && error.contains(&format!("`{name}`"));
        (flip.default || !is_refusal).then(|| format!("= {} throws: {error}", !flip.default))
    };
    let flips: BTreeMap<String, Flip> = serde_json::from_value(outcome.json()).unwrap();
    flips
        .iter()
        .filter_map(|(name, flip)| Some(format!("{member}: {name} {}", fault_of(name, flip)?)))
        .collect()
}

fn every_switch_of_nixpkgs_recipes_is_obeyed_or_refused() {
    let switches = nix::eval_flake(&format!(
        "lib.filterAttrs (_: found: found != {{ }}) (lib.mapAttrs (_: pair: pair.switches) ({} {{ inherit pkgs; scope = rocm; }}))",
        comparison("pairs")
    ));
    let members = switches.as_object().unwrap();
    assert!(members.len() > 25, "{switches}");
    assert_eq!(switches["rocdbgapi"], json!({ "buildDocs": true }));
    // Its default is no literal.
    assert_eq!(switches["openmpi"]["fabricSupport"], true);

    let faults: Vec<_> = members
        .keys()
        .flat_map(|member| switch_faults("rocm", member))
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

fn a_switch_that_is_missing_or_ignored_is_noticed() {
    let faults_with = |recipe: &str| {
        let scope = format!(
            "rocm.overrideScope (final: _: {{ rocdbgapi = final.callPackage ({recipe}) {{ }}; }})"
        );
        switch_faults(&scope, "rocdbgapi").join("\n")
    };
    assert_has(
        &faults_with("{ half }: half"),
        &["at nixpkgs' defaults", "unexpected argument 'buildDocs'"],
    );
    assert_eq!(
        faults_with("{ half, buildDocs ? true }: half"),
        "rocdbgapi: buildDocs is ignored"
    );
    assert_eq!(
        faults_with(
            r#"{ half, buildDocs ? true }: half.overrideAttrs { a = lib.throwIfNot buildDocs "no" 1; }"#
        ),
        "rocdbgapi: buildDocs = false throws: no"
    );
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
    let turned_on = nix::eval_file("recipes/rocshmem-switches");
    let without_mpi = ["USE_IPC", "USE_SINGLE_NODE"];
    assert_eq!(
        turned_on,
        json!([
            ["USE_EXTERNAL_MPI", "USE_IPC", "USE_RO"],
            without_mpi,
            without_mpi,
            ["BUILD_EXAMPLES", "USE_EXTERNAL_MPI", "USE_IPC"]
        ])
    );
    let impossible = "(rocm.rocshmem.override { useMpi = false; buildExamples = true; }).drvPath";
    nix::try_eval(&nix::with_overlay(PROJECT.as_ref(), impossible))
        .fails(&["`buildExamples` needs `useMpi`"]);
}

fn clients_go_to_their_own_outputs() {
    let script = nix::eval_flake(
        "(rocm.hipsolver.override { buildTests = true; buildBenchmarks = true; buildSamples = true; }).postInstall",
    );
    let stdenv =
        "set -eu; shopt -s nullglob; isELF() { grep -q ELF \"$1\"; }; patchelf() { (($# > 3)); }";
    let install = |files: &[&str]| {
        let folder = temp();
        for file in files {
            write(
                folder.path().join(file),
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
            .current_dir(folder.path());
        bash.envs(["out", "test", "benchmark", "sample", "NIX_STORE"].map(|name| (name, name)));
        let outcome = Outcome::of(&mut bash);
        let left = snapshot(folder.path())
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
