//! rocBLAS's and hipBLASLt's shards as derivations, and the Nix that `shards` prints.

use serde_json::json;

use crate::support::scopes::rocm_modules;
use crate::support::{Outcome, PROJECT, nix, read, temp, tool, write};

tests! {
    [Nixpkgs] => [
        the_printed_join_is_the_overridden_package,
        a_shard_is_the_same_in_every_scope,
        adding_a_gpu_builds_one_shard_the_host_and_the_join,
        where_sharding_cannot_work_the_plain_build_is_used,
        overrides_reach_the_base,
        a_patch_reaches_all_that_compiles,
        dependents_do_not_wait_for_the_clients,
        the_join_forbids_its_parts,
        hydra_builds_the_shards_and_not_the_base,
        nixpkgs_own_set_is_refused,
        hipblaslts_printed_join_and_shards_are_the_flakes,
        rocblas_host_waits_only_for_hipblaslts_host,
        llama_cpp_waits_for_no_library_that_it_does_not_call,
    ],
}

fn shards(arguments: &[&str]) -> Outcome {
    Outcome::of(tool().arg("shards").args(arguments).current_dir(PROJECT))
}

/// Whether the Nix expressions are all one derivation.
fn same(packages: &[&str]) -> bool {
    let paths = nix::eval_flake(&format!(
        "with pkgs; with rocm; map (package: package.drvPath) [ ({}) ]",
        packages.join(") (")
    ));
    paths
        .as_array()
        .unwrap()
        .iter()
        .all(|path| *path == paths[0])
}

fn the_printed_join_is_the_overridden_package() {
    for (list, in_nix) in [
        ("", "clr.gpuTargets"),
        ("gfx1151", r#"[ "gfx1151" ]"#),
        (
            "gfx1151 gfx90a:xnack+ gfx1152",
            r#"[ "gfx1152" "gfx1151" "gfx90a:xnack+" ]"#,
        ),
        ("gfx11", "gpuFamilies.gfx11"),
    ] {
        let printed = if list.is_empty() {
            shards(&[])
        } else {
            shards(&["--targets", list])
        }
        .ok()
        .stdout;
        assert_eq!(nixfmt_rs::format(&printed).unwrap(), printed);
        let directory = temp();
        write(directory.path().join("join.nix"), printed);
        let called = format!("callPackage {}/join.nix {{ }}", directory.path().display());
        assert!(
            same(&[
                &called,
                &format!("rocblas.override {{ gpuTargets = {in_nix}; }}")
            ]),
            "{list}"
        );
    }
}

fn a_shard_is_the_same_in_every_scope() {
    let attribute = shards(&["--json", "--targets", "gfx1151,gfx942"])
        .ok()
        .json()["shards"][1]["attribute"]
        .take();
    let without_tests = "(rocblas.override { buildTests = false; }).shards.gfx1151";
    assert!(same(&[
        attribute.as_str().unwrap(),
        "rocblas.tensileShards.gfx1151",
        "gfx11.rocblas.tensileShards.gfx1151",
        without_tests
    ]));
    assert!(!same(&["rocblas.shards.gfx1151", "rocblas.shards.gfx1150"]));
}

/// The names of the derivations that building `package` would need.
pub fn closure(package: &str) -> Vec<String> {
    let path = nix::eval_flake(&format!("({package}).drvPath"));
    nix::requisites(path.as_str())
        .iter()
        .map(|path| path.rsplit('/').next().unwrap().to_owned())
        .collect()
}

fn adding_a_gpu_builds_one_shard_the_host_and_the_join() {
    let before = closure(r#"(rocm.forGpuTargets [ "gfx1100" "gfx1151" ]).rocblas"#);
    let after = closure(r#"(rocm.forGpuTargets [ "gfx1100" "gfx1151" "gfx942" ]).rocblas"#);
    let names = after
        .iter()
        .filter(|path| !before.contains(path))
        .map(|path| path[33..].rsplit_once('-').unwrap().0);
    let mut new: Vec<&str> = names.filter(|name| name.contains("blas")).collect();
    new.sort_unstable();
    let pieces = [
        "gfx942-gfx1100-gfx1151",
        "gfx942-gfx1100-gfx1151-host",
        "tensile-gfx942",
    ];
    let expected =
        ["hipblaslt", "rocblas"].map(|library| pieces.map(|piece| format!("{library}-{piece}")));
    assert_eq!(new, expected.concat());
}

fn where_sharding_cannot_work_the_plain_build_is_used() {
    let plain = |change| {
        format!("rocblas_base.override {{ buildTests = false; buildBenchmarks = false; {change} }}")
    };
    assert!(same(&[
        "gfx1151.rocblas",
        &format!("gfx1151.{}", plain(""))
    ]));
    for change in [
        "buildTensile = false;",
        "tensileSepArch = false;",
        "tensileLazyLib = false;",
        r#"gpuTargets = [ "gfx90a:xnack+" "gfx90a:xnack-" ];"#,
    ] {
        assert!(
            same(&[&format!("rocblas.override {{ {change} }}"), &plain(change)]),
            "{change}"
        );
    }
    assert!(!same(&["rocblas", &plain("")]));
}

fn overrides_reach_the_base() {
    let view = nix::eval_file("shards/overrides");
    let targets = ["gfx1200", "gfx1201"];
    let flags = ["-DBUILD_CLIENTS_TESTS=OFF", "-DGPU_TARGETS=gfx1200;gfx1201"];
    assert_eq!(
        view,
        json!({ "outputs": ["out", "benchmark"], "gpuTargets": targets, "amdgpu_targets": "gfx1200;gfx1201", "shards": targets, "flags": flags })
    );
}

fn a_patch_reaches_all_that_compiles() {
    let patches = nix::eval_file("shards/patches");
    assert_eq!(patches, json!(vec![["mine"]; 5]));
}

fn dependents_do_not_wait_for_the_clients() {
    let has_clients = |package: &str| {
        let path = nix::eval_flake(&format!("({package}).drvPath"));
        let mut rocblas = nix::requisites(path.as_str())
            .into_iter()
            .filter(|path| path.contains("-rocblas-"));
        rocblas.any(|path| {
            ["BENCHMARKS", "SAMPLES", "TESTS"]
                .iter()
                .any(|kind| read(&path).contains(&format!("CLIENTS_{kind}=ON")))
        })
    };
    for scope in ["rocm", "rocm.gfx1151"] {
        assert!(!has_clients(&format!("{scope}.hipblas")), "{scope}");
        assert!(has_clients(&format!("{scope}.rocblas.test")), "{scope}");
    }
    let outputs =
        nix::eval_flake("with rocm.gfx12.rocblas; [ test.outputName benchmark.outputName ]");
    assert_eq!(outputs, json!(["test", "benchmark"]));
    assert!(same(&[
        "gfx12.rocblas.test.tensileShards.gfx1201",
        "gfx12.rocblas.tensileShards.gfx1201"
    ]));
}

fn the_join_forbids_its_parts() {
    let allowed = nix::eval_flake(
        "with rocm.gfx12.rocblas; lib.subtractLists (map toString disallowedReferences) (map toString (host.all ++ lib.attrValues tensileShards))",
    );
    assert_eq!(allowed, json!([]));
    let mismatched = "with rocm.gfx12.rocblas; (join { inherit host; shards = { inherit (shards) gfx1200; }; }).drvPath";
    nix::ask(mismatched).fails(&["the shards are for gfx1200."]);
}

fn hydra_builds_the_shards_and_not_the_base() {
    let jobs = nix::eval_flake(
        r#"lib.catAttrs "drvPath" (lib.filter (job: lib.hasInfix "rocblas" job.name) (lib.collect lib.isDerivation flake.hydraJobs))"#,
    );
    let parts = nix::eval_flake(
        "with rocm.rocblas; map (part: part.drvPath) ([ base host rocm.rocblas ] ++ lib.attrValues tensileShards)",
    );
    let is_job: Vec<bool> = parts
        .as_array()
        .unwrap()
        .iter()
        .map(|part| jobs.as_array().unwrap().contains(part))
        .collect();
    assert_eq!(is_job, [vec![false], vec![true; 18]].concat());
}

fn nixpkgs_own_set_is_refused() {
    Outcome::of(tool().args(["shards", "--scope"]).arg(rocm_modules()))
        .fails(&["is a hand-written scope", "gpuTargets"]);
}

fn hipblaslts_printed_join_and_shards_are_the_flakes() {
    // It has no kernels for gfx1030.
    let options = ["--library", "hipblaslt", "--targets", "gfx1030,gfx1151"];
    let plan = shards(&[&options[..], &["--json"]].concat()).ok().json();
    assert_eq!(
        plan["shards"],
        json!([{ "target": "gfx1151", "attribute": "rocmPackages_10.hipblaslt.shards.gfx1151" }])
    );
    assert!(same(&[
        "hipblaslt.shards.gfx1151",
        "gfx11.hipblaslt.tensileShards.gfx1151",
        "hipblaslt.benchmark.tensileShards.gfx1151"
    ]));

    let directory = temp();
    write(
        directory.path().join("join.nix"),
        shards(&options).ok().stdout,
    );
    let called = format!("callPackage {}/join.nix {{ }}", directory.path().display());
    assert!(same(&[
        &called,
        r#"hipblaslt.override { gpuTargets = [ "gfx1030" "gfx1151" ]; }"#
    ]));
}

fn names_with(package: &str, words: &[&str]) -> Vec<String> {
    let derivations = closure(package)
        .into_iter()
        .filter(|path| path.ends_with(".drv"));
    let names = derivations.map(|path| path[33..].to_owned());
    let mut found =
        Vec::from_iter(names.filter(|name| words.iter().any(|word| name.starts_with(word))));
    found.sort();
    found
}

fn rocblas_host_waits_only_for_hipblaslts_host() {
    assert_eq!(
        names_with("rocm.gfx12.rocblas.host", &["hipblaslt"]),
        ["hipblaslt-gfx1200-gfx1201-host-10.1.drv"]
    );
    assert_eq!(
        names_with("rocm.gfx12.rocblas", &["hipblaslt-tensile"]).len(),
        2
    );
}

fn llama_cpp_waits_for_no_library_that_it_does_not_call() {
    let uncalled = [
        "amdsmi",
        "blis",
        "amd-blis",
        "rocprim",
        "rocsolver",
        "rocsparse",
    ];
    let program = "flake.legacyPackages.x86_64-linux.gfx1151.llama-cpp-from-source";
    assert_eq!(names_with(program, &uncalled), [""; 0]);
    assert_eq!(names_with("rocm.gfx1151.hipblas", &["rocsolver"]).len(), 1);
    assert_eq!(
        names_with("rocm.gfx1151.hipblaslt.benchmark", &["amdsmi"]).len(),
        1
    );
}
