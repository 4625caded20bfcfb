//! What is special about the large libraries.

mod edits;

use std::process::Command;

use serde_json::{Value, json};

use self::edits::{
    openmp_starts_the_profiler_only_on_request, tensilelite_keeps_no_kernel_text,
    tensilelite_obeys_the_worker_count, tensilelite_shares_equal_strings,
};
use crate::flake::shards::closure;
use crate::flake::whole_set::PINNED;
use crate::support::{Outcome, PROJECT, assert_has, nix, temp, write};

tests! {
    [] => [workers_fit_the_cores_and_the_memory],
    [Nixpkgs] => [
        an_unsupported_gpu_gets_the_host_part_and_dependents_do_without,
        each_library_is_built_for_the_gpus_that_amd_builds_it_for,
        rccl_never_gets_a_gpu_on_which_its_link_fails,
        miopen_does_not_wait_for_a_second_llvm,
        migraphx_sees_abseil_for_its_own_standard_first,
        an_option_changes_the_build_or_is_refused,
        hipblaslt_takes_its_gpus_from_the_clr_it_is_given,
        stinkytofu_finds_the_module_that_the_pins_leave_out,
    ],
    [Nixpkgs, Python] => [
        tensilelite_keeps_no_kernel_text,
        tensilelite_shares_equal_strings,
        tensilelite_obeys_the_worker_count,
    ],
    [Nixpkgs, Preloading] => [openmp_starts_the_profiler_only_on_request],
}

/// The value of a `-D` option of the package.
fn cmake_option(package: &str, name: &str) -> String {
    format!(
        r#"lib.removePrefix "-D{name}=" (lib.findFirst (lib.hasPrefix "-D{name}=") "unset" {package}.cmakeFlags)"#
    )
}

fn workers_fit_the_cores_and_the_memory() {
    let folder = temp();
    for (cores, available_gib, limit, expected) in [
        (8, 64, "max", "8"),
        (64, 7, "max", "3"),
        (64, 64, "4294967296", "2"),
        (8, 1, "", "1"),
    ] {
        write(
            folder.path().join("meminfo"),
            format!(
                "MemTotal: 999999999 kB\nMemAvailable: {} kB\n",
                available_gib << 20
            ),
        );
        write(folder.path().join("limit"), limit);
        let script = format!(
            "set -eu; source {PROJECT}/nix/build-support/worker-count.sh; workerCount 2048 meminfo limit"
        );
        let outcome = Outcome::of(
            Command::new("bash")
                .args(["-c", &script])
                .env("NIX_BUILD_CORES", cores.to_string())
                .current_dir(folder.path()),
        );
        assert_eq!(outcome.ok().stdout.trim(), expected);
    }
}

fn an_unsupported_gpu_gets_the_host_part_and_dependents_do_without() {
    let unsupported = |scope| {
        nix::eval_flake(&format!(
            "lib.attrNames (lib.filterAttrs (_: package: !package.supportsTargetArches or true) ({PINNED} rocm.{scope}))"
        ))
    };
    assert_eq!(unsupported("gfx942"), json!([]));
    assert_eq!(unsupported("gfx1151"), json!(["hipsparselt", "mscclpp"]));
    let uses = |package, names: [&str; 3]| {
        let paths = closure(package);
        names.map(|name| paths.iter().any(|path| path[33..].starts_with(name)))
    };
    let optional = ["composable_kernel-", "hipblaslt-", "miopen-gfx"];
    assert_eq!(uses("rocm.gfx1151.migraphx", optional), [true, true, true]);
    assert_eq!(
        uses("rocm.gfx1030.migraphx", optional),
        [false, false, true]
    );
    assert_eq!(
        uses("rocm.gfx1010.migraphx", optional),
        [false, false, true]
    );
}

fn each_library_is_built_for_the_gpus_that_amd_builds_it_for() {
    let with_matrix_instructions = "gfx908;gfx90a;gfx942;gfx950;gfx1100;gfx1101;gfx1102;gfx1103;gfx1150;gfx1151;gfx1200;gfx1201";
    let cases = [
        ("hipblaslt", "GPU_TARGETS", with_matrix_instructions),
        ("rocwmma", "GPU_TARGETS", with_matrix_instructions),
        ("hipsparselt", "GPU_TARGETS", "gfx942;gfx950"),
        ("gfx1102.hipblaslt", "GPU_TARGETS", "gfx1102"),
        ("gfx1102.hipblaslt", "HIPBLASLT_ENABLE_DEVICE", "ON"),
        ("gfx1153.hipblaslt", "GPU_TARGETS", "gfx1153"),
        ("gfx1030.hipblaslt", "GPU_TARGETS", "gfx1200"),
        ("gfx1030.hipblaslt", "HIPBLASLT_ENABLE_DEVICE", "OFF"),
        ("gfx1151.hipsparselt", "HIPSPARSELT_ENABLE_DEVICE", "OFF"),
        ("gfx1103.miopen", "GPU_TARGETS", "gfx1103"),
        ("gfx1103.miopen", "MIOPEN_USE_HIPBLASLT", "ON"),
        ("gfx1010.miopen", "GPU_TARGETS", "gfx1010"),
        ("gfx1010.miopen", "MIOPEN_USE_COMPOSABLEKERNEL", "OFF"),
        ("gfx1152.rocwmma", "GPU_TARGETS", "gfx1152"),
        ("gfx1030.mscclpp", "GPU_TARGETS", "gfx1030"),
    ];
    let asked = cases
        .map(|(package, name, _)| format!("({})", cmake_option(&format!("rocm.{package}"), name)));
    let found = nix::eval_flake(&format!("[ {} ]", asked.join(" ")));
    for (index, (package, name, expected)) in cases.into_iter().enumerate() {
        assert_eq!(found[index], expected, "{name} of {package}");
    }
}

fn rccl_never_gets_a_gpu_on_which_its_link_fails() {
    let by_scope = nix::eval_flake(&format!(
        r#"lib.mapAttrs (_: scope: {}) (lib.filterAttrs (name: _: lib.hasPrefix "gfx" name) rocm // {{ general = rocm; }})"#,
        cmake_option("scope.rccl", "GPU_TARGETS")
    ));
    let excluded = ["gfx1103", "gfx1150", "gfx1152", "gfx1153"];
    for (scope, gpus) in by_scope.as_object().unwrap() {
        let is_linkable = |gpu| str::starts_with(gpu, "gfx") && !excluded.contains(&gpu);
        assert!(
            gpus.as_str().unwrap().split(';').all(is_linkable),
            "{scope}: {gpus}"
        );
    }
    for scope in excluded {
        assert_eq!(by_scope[scope], "gfx1100");
    }
    assert_eq!(by_scope["gfx11"], "gfx1100;gfx1101;gfx1102;gfx1151");
    // torch needs it all the same.
    assert_eq!(nix::eval_flake("rocm.gfx1150.rccl.meta.available"), true);
}

fn miopen_does_not_wait_for_a_second_llvm() {
    let needs_rocmlir = |package| {
        closure(package)
            .iter()
            .any(|path| path[33..].starts_with("rocmlir-triton-"))
    };
    assert!(!needs_rocmlir("rocm.gfx1151.miopen"));
    assert!(needs_rocmlir("rocm.gfx1151.migraphx"));
}

fn migraphx_sees_abseil_for_its_own_standard_first() {
    let found = nix::eval_file("libraries/abseil");
    let [Value::String(abseil)] = found["abseil"].as_array().unwrap().as_slice() else {
        panic!("{found}")
    };
    let query =
        Outcome::of(nix::command("nix-store").args(["--query", "--binding", "cmakeFlags", abseil]));
    query.ok().prints(&["-DCMAKE_CXX_STANDARD=17"]);
    // -I is searched before the -isystem with which protobuf brings in the default abseil.
    let flag = found["flags"]
        .as_str()
        .unwrap()
        .split(' ')
        .find(|flag| flag.contains("abseil-cpp"))
        .unwrap();
    assert!(flag.starts_with("-I/"), "{flag}");
}

fn an_option_changes_the_build_or_is_refused() {
    // The package, an option with the value that is not our default, and what follows from it.
    let implemented = [
        (
            "hipblaslt",
            "buildTests = true",
            "HIPBLASLT_BUILD_TESTING",
            "ON",
            "out benchmark test",
        ),
        (
            "hipblaslt",
            "buildSamples = true",
            "HIPBLASLT_ENABLE_SAMPLES",
            "ON",
            "out benchmark sample",
        ),
        (
            "migraphx",
            "buildTests = true",
            "BUILD_TESTING",
            "ON",
            "out test",
        ),
        (
            "miopen",
            "withComposableKernel = false",
            "MIOPEN_USE_COMPOSABLEKERNEL",
            "OFF",
            "out",
        ),
        ("rccl", "buildTests = true", "BUILD_TESTS", "ON", "out test"),
        (
            "rocmlir-triton",
            "buildRockCompiler = false",
            "BUILD_FAT_LIBROCKCOMPILER",
            "OFF",
            "out external",
        ),
        (
            "rocprofiler-sdk",
            "buildSamples = true",
            "ROCPROFILER_BUILD_SAMPLES",
            "ON",
            "out dev",
        ),
        (
            "rocprofiler-sdk",
            "buildTests = true",
            "ROCPROFILER_BUILD_TESTS",
            "ON",
            "out dev",
        ),
        (
            "rocwmma",
            "buildBenchmarks = true",
            "ROCWMMA_BUILD_BENCHMARK_TESTS",
            "ON",
            "out test benchmark",
        ),
        (
            "rocwmma",
            "buildExtendedTests = true",
            "ROCWMMA_BUILD_EXTENDED_TESTS",
            "ON",
            "out test",
        ),
        (
            "rocwmma",
            "buildSamples = true",
            "ROCWMMA_BUILD_SAMPLES",
            "ON",
            "out sample",
        ),
        (
            "rocwmma",
            "buildTests = true",
            "ROCWMMA_BUILD_TESTS",
            "ON",
            "out test",
        ),
    ];
    let asked = implemented.map(|(package, option, name, ..)| {
        let arguments =
            format!(r#"plain = rocm.gfx1151.{package}; options.{option}; name = "{name}";"#);
        nix::call("libraries/option", &arguments)
    });
    let found = nix::eval_flake(&format!("[ {} ]", asked.join(" ")));
    for (index, (package, option, _, value, outputs)) in implemented.into_iter().enumerate() {
        assert_ne!(found[index][0], value, "{package} without {option}");
        assert_eq!(
            [&found[index][1], &found[index][2]],
            [value, outputs],
            "{package} with {option}"
        );
    }

    for (package, option) in [
        ("migraphx", "buildDocs"),
        ("miopen", "buildDocs"),
        ("miopen", "buildTests"),
        ("rocmlir-triton", "buildTests"),
    ] {
        let turned_on = format!("(rocm.gfx1151.{package}.override {{ {option} = true; }}).drvPath");
        nix::try_eval(&nix::with_overlay(PROJECT.as_ref(), &turned_on))
            .fails(&[&format!("support `{option}`")]);
    }
}

fn hipblaslt_takes_its_gpus_from_the_clr_it_is_given() {
    let package = r#"(rocm.hipblaslt.override { clr = rocm.clr.override { localGpuTargets = [ "gfx1201" ]; }; })"#;
    assert_eq!(
        nix::eval_flake(&cmake_option(package, "GPU_TARGETS")),
        "gfx1201"
    );
}

fn stinkytofu_finds_the_module_that_the_pins_leave_out() {
    for package in ["rocm.hipblaslt", "rocm.hipsparselt"] {
        let folder = cmake_option(package, "CMAKE_MODULE_PATH");
        let derivation = nix::eval_flake(&format!(
            "lib.head (lib.attrNames (builtins.getContext ({folder})))"
        ));
        let shown = Outcome::of(nix::command("nix").args([
            "derivation",
            "show",
            derivation.as_str().unwrap(),
        ]))
        .ok();
        assert_has(
            &shown.stdout,
            &[
                "\"/ClangTidy.cmake\"",
                "function(add_clang_tidy_custom_target)",
            ],
        );
    }
}
