//! composable_kernel's stored plan, and its parts as derivations. `scripts/host-builds` builds them.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, nix, read, replace_in, tool, write};

tests! {
    [] => [the_plan_follows_the_settings_and_the_records, a_local_builder_asks_for_no_larger_machine],
    [Python] => [the_part_runner_passes_its_tests],
    [Nixpkgs] => [each_scope_gets_a_plan_that_suits_it, ck_plan_shows_the_parts_that_the_flake_builds, the_merge_forbids_its_parts, override_attrs_reaches_the_parts, the_assembly_can_be_overridden_alone, it_takes_the_options_of_nixpkgs, cmake_must_confirm_each_gpu, consumers_learn_of_matrix_instructions, the_first_plan_format_still_builds, a_gpu_without_a_plugin_gets_instances_only_in_the_full_build],
}

fn the_part_runner_passes_its_tests() {
    let mut python = Command::new("python3");
    Outcome::of(
        python
            .args(["-B", "-m", "unittest", "discover", "tests/parts"])
            .env("PYTHONPATH", "nix/build-support/parts")
            .current_dir(PROJECT),
    )
    .ok();
}

fn the_plan_follows_the_settings_and_the_records() {
    let scope = Scope::flake();
    let (settings, plan) = (
        scope.dir.join("scope.toml"),
        scope.dir.join("composable_kernel/plan.json"),
    );
    write(
        scope.dir.join("records.csv"),
        "target,object,cpu_seconds,peak_mib\nnew_conv,x/CMakeFiles/new_conv.dir/a.o,70,9000\n",
    );
    replace_in(
        &settings,
        "[ck]",
        "[ck]\ninventory = \"records.csv\"\nprofile = \"records.csv\"",
    );
    scope
        .run(&["generate", "--check"])
        .fails(&["stale: composable_kernel/plan.json"]);
    scope.run(&["generate"]).ok();
    assert!(read(&plan).contains(r#""new_conv/a.o": [0, 70, 9000, 70, 9000]"#));

    replace_in(&settings, "hydra-big", "hydra-small");
    scope.run(&["generate"]).fails(&["a.o needs 9000 MiB"]);
    replace_in(&settings, "[ck]", "[ck]\nmax_time = \"soon\"");
    scope
        .run(&["generate"])
        .fails(&["`soon` is no time", "scope.toml:"]);
}

fn each_scope_gets_a_plan_that_suits_it() {
    let views = nix::eval_file("ck/scopes");
    assert_eq!(views[0], json!([1, false, false, []]));
    assert_eq!(
        views[1].as_array().unwrap()[1..],
        [json!(true), json!(false), json!(["big-parallel"])]
    );
    assert_eq!(views[2], views[3]);
    let counts = [0, 1, 2, 4, 5].map(|index| views[index][0].as_u64().unwrap());
    assert!(
        counts.is_sorted() && counts[0] < counts[1] && counts[2] < counts[3],
        "{counts:?}"
    );
}

fn ck_plan_shows_the_parts_that_the_flake_builds() {
    // No scope has the last three lists, and the very last is longer than any that has a plan.
    let lists = [
        "",
        "gfx906",
        "gfx1151",
        "gfx906,gfx1151",
        "gfx11-generic",
        "gfx9",
        "gfx110X-all",
        "gfx1100,gfx942",
        "dgpu-all,dcgpu-all",
    ];
    for (build, options, lists) in [
        ("default", "{ }", &lists[..]),
        ("full", "{ miOpenReqLibsOnly = false; }", &lists[2..3]),
    ] {
        let built = nix::eval_flake(&nix::call(
            "ck/part-limits",
            &format!(
                "lists = builtins.fromJSON ''{}''; options = {options};",
                json!(lists)
            ),
        ));
        for (list, built) in lists.iter().zip(built.as_array().unwrap()) {
            let mut command = tool();
            command
                .args(["ck", "plan", "--json", "--build", build])
                .current_dir(PROJECT);
            let plan =
                Outcome::of(command.args((!list.is_empty()).then(|| format!("--targets={list}"))))
                    .ok()
                    .json();
            let shown = plan["parts"].as_array().unwrap().iter().map(|part| {
                (
                    part["name"].as_str().unwrap().to_owned(),
                    json!([part["memory_mib"], part["big_parallel"]]),
                )
            });
            assert_eq!(
                &Value::Object(shown.collect()),
                built,
                "{build} for `{list}`"
            );
        }
    }
}

fn the_merge_forbids_its_parts() {
    let view = nix::eval_file("ck/merge");
    assert_eq!(view, json!([true, ["out", "records"], true, true]));
    let jobs = nix::eval_flake("lib.attrNames flake.hydraJobs.composable_kernel-parts");
    assert_eq!(
        jobs,
        nix::eval_flake("lib.attrNames rocm.composable_kernel.parts")
    );
}

fn override_attrs_reaches_the_parts() {
    let view = nix::eval_file("ck/override-attrs");
    assert_eq!(
        view,
        json!({ "patches": [["mine.patch"]], "hooks": true, "options": true, "in_either_order": true, "as_on_the_base": true })
    );
}

fn the_assembly_can_be_overridden_alone() {
    let view = nix::eval_file("ck/override-assembly");
    assert_eq!(view, json!([true, "mine", true]));
}

fn it_takes_the_options_of_nixpkgs() {
    let view = nix::eval_file("ck/options");
    assert_eq!(view, json!(vec![json!([true, false, [true, false]]); 2]));
}

fn cmake_must_confirm_each_gpu() {
    let flags = nix::eval_file("ck/gpu-flags");
    assert_eq!(
        flags,
        json!([
            ["-DGPU_ARCHS=gfx1030", "-DREQUIRED_GPU_TARGETS=gfx1030"],
            ["-DGPU_ARCHS=gfx1151", "-DREQUIRED_GPU_TARGETS=gfx1151"]
        ])
    );
}

fn consumers_learn_of_matrix_instructions() {
    let answers = nix::eval_flake(
        "map (scope: scope.composable_kernel.anyMfmaTarget) (with rocm; [ gfx906 gfx1151 gfx908 gfx950 rocm ])",
    );
    assert_eq!(answers, json!([false, false, true, true, true]));
}

/// The file is as the first release wrote it. It never changes.
fn the_first_plan_format_still_builds() {
    let plans = format!("lib.importJSON {PROJECT}/tests/suite/cases/format-1/plan.json");
    let parts = nix::eval_flake(&format!(
        "with rocm.gfx1151.composable_kernel.override {{ plans = {plans}; }}; builtins.seq drvPath (lib.attrNames parts)"
    ));
    assert_eq!(parts, json!(["part-01"]));
}

fn a_local_builder_asks_for_no_larger_machine() {
    let scope = Scope::flake();
    let plan = scope.dir.join("composable_kernel/plan.json");
    assert!(read(&plan).contains(r#""big_parallel": true"#));
    replace_in(scope.dir.join("scope.toml"), "hydra-big", "local");
    scope.run(&["generate"]).ok();
    assert!(!read(&plan).contains(r#""big_parallel": true"#));
    let shown = scope
        .run(&[
            "ck",
            "plan",
            "--targets=gfx1151",
            "--cores=16",
            "--memory=64G",
        ])
        .ok();
    assert!(!shown.stdout.contains("big-parallel"));
}

fn a_gpu_without_a_plugin_gets_instances_only_in_the_full_build() {
    let view = nix::eval_flake(
        "with rocm.gfx1103; [ (lib.elem composable_kernel miopen.buildInputs) composable_kernel.instanceTargets
           (composable_kernel.override { miOpenReqLibsOnly = false; }).instanceTargets ]",
    );
    assert_eq!(view, json!([false, [], ["gfx1103"]]));
    nix::ask(&nix::with_overlay(
        PROJECT.as_ref(),
        r#"(rocm.composable_kernel.override { extraFamilies = [ "nope" ]; }).drvPath"#,
    ))
    .fails(&["extraFamilies", "convscale"]);
}
