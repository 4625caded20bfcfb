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
use crate::support::{Outcome, PROJECT, nix, temp, write};

tests! {
    [] => [workers_fit_the_cores_and_the_memory],
    [Nixpkgs] => [
        an_unsupported_gpu_gets_the_host_part_and_dependents_do_without,
        rccl_never_gets_a_gpu_on_which_its_link_fails,
        miopen_does_not_wait_for_a_second_llvm,
        migraphx_sees_abseil_for_its_own_standard_first,
        hipblaslt_takes_its_gpus_from_the_clr_it_is_given,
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
    let directory = temp();
    for (cores, available_gib, limit, expected) in [
        (8, 64, "max", "8"),
        (64, 7, "max", "3"),
        (64, 64, "4294967296", "2"),
        (8, 1, "", "1"),
    ] {
        write(
            directory.path().join("meminfo"),
            format!(
                "MemTotal: 999999999 kB\nMemAvailable: {} kB\n",
                available_gib << 20
            ),
        );
        write(directory.path().join("limit"), limit);
        let script = format!(
            "set -eu; source {PROJECT}/nix/build-support/worker-count.sh; workerCount 2048 meminfo limit"
        );
        let outcome = Outcome::of(
            Command::new("bash")
                .args(["-c", &script])
                .env("NIX_BUILD_CORES", cores.to_string())
                .current_dir(directory.path()),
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

fn hipblaslt_takes_its_gpus_from_the_clr_it_is_given() {
    let package = r#"(rocm.hipblaslt.override { clr = rocm.clr.override { localGpuTargets = [ "gfx1201" ]; }; })"#;
    assert_eq!(
        nix::eval_flake(&cmake_option(package, "GPU_TARGETS")),
        "gfx1201"
    );
}
