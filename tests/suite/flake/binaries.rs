//! The scopes of AMD's binaries and the programs on them, instantiated. `scripts/host-builds` builds them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, nix, read, write};

tests! {
    [Nixpkgs] => [
        each_gpu_gets_the_archive_of_its_family,
        the_sdk_package_is_the_same_tree,
        a_manifest_is_all_that_a_release_takes,
        without_the_setting_the_short_name_is_the_oldest_release,
        each_name_is_there_or_says_what_to_use,
        consumers_find_what_they_read,
        a_program_is_one_download_and_one_compile,
        a_new_component_rebuilds_no_program,
        the_overlay_gives_the_same_programs_and_leaves_the_rest,
    ],
}

/// `body` with the flake's `legacyPackages` as `ours`, and with `pkgs` under `overlays.rocm10-bin-gfx1201`.
/// Its `plain` has only the overlay that replaces nothing, since the other tests have evaluated that.
fn with_flake(body: &str) -> Outcome {
    nix::ask(&format!(
        "let plain = pkgs; in let ours = flake.legacyPackages.x86_64-linux; pkgs = onBinaries; in {body}"
    ))
}

/// A copy of the flake whose only manifests are these, each with an archive for gfx120X-all alone.
fn flake_with_releases(releases: &[(&str, &str)]) -> Scope {
    let flake = Scope::flake();
    let directory = flake.top.path().join("pkgs/rocm/releases");
    std::fs::remove_dir_all(&directory).unwrap();
    for (release, version) in releases {
        let url = format!(
            "https://example.org/sdk-{}.tar.gz",
            version.replace('+', "%2B")
        );
        let hash = nix::hash("file", &flake.top.path().join("nix/overlay.nix"));
        let tarball = json!({"version": version, "url": url, "hash": hash});
        let manifest = json!({"format": 1, "tarballs": {"gfx120X-all": tarball}});
        write(
            directory.join(format!("{release}.json")),
            manifest.to_string(),
        );
    }
    flake
}

fn eval_in(flake: &Scope, body: &str) -> Outcome {
    nix::ask_in(flake.top.path(), body)
}

fn each_gpu_gets_the_archive_of_its_family() {
    for (name, release) in [("10", "10.1"), ("10_2", "10.2")] {
        let problems = nix::eval_flake(&format!(
            "import {PROJECT}/tests/suite/expressions/binaries/walk.nix {{ inherit pkgs;
               scopes = pkgs.rocmPackages_{name}-bin; manifest = lib.importJSON {PROJECT}/pkgs/rocm/releases/{release}.json; }}"
        ));
        assert_eq!(problems, json!([]), "{release}");
    }
    for attribute in ["rocmPackages_10_2-bin.gfx906", "gfx906.llama-cpp.drvPath"] {
        with_flake(&format!("ours.{attribute}"))
            .fails(&["no binaries", "`rocmPackages_10.gfx906`"]);
    }
}

fn the_sdk_package_is_the_same_tree() {
    let paths = nix::eval_flake(
        "map (sdk: sdk.drvPath) [ pkgs.rocm-sdk pkgs.rocmPackages_10-bin.gfx1151.sdk ]",
    );
    assert_eq!(paths[0], paths[1]);
}

fn a_manifest_is_all_that_a_release_takes() {
    let flake = flake_with_releases(&[
        ("10.3", "10.3.0rc2"),
        ("10.4", "10.4.0a20261201+bkc.20261203"),
    ]);
    let versions = eval_in(
        &flake,
        "map (scopes: with scopes.gfx1201; builtins.seq clr.drvPath [ sdk.version clr.version ])
           [ pkgs.rocmPackages_10_3-bin pkgs.rocmPackages_10_4-bin ]",
    );
    assert_eq!(
        versions.ok().json(),
        json!([
            ["10.3.0rc2", "10.3.0"],
            ["10.4.0a20261201+bkc.20261203", "10.4.0"]
        ])
    );
    eval_in(&flake, "pkgs.rocmPackages_10_3-bin.gfx1101.clr")
        .fails(&["rocm-scope update binaries --target gfx1101 --to 10.3.0rc2"]);
    eval_in(&flake, "pkgs.rocmPackages_10-bin")
        .fails(&["rocm-scope update binaries", "--to 10.1.0"]);
}

fn without_the_setting_the_short_name_is_the_oldest_release() {
    let flake = flake_with_releases(&[("10.9", "10.9.1"), ("10.10", "10.10.0")]);
    let settings = flake.dir.join("scope.toml");
    crate::support::replace_in(settings, "[binaries]\nrelease = \"10.1\"\n", "");
    let version = eval_in(&flake, "pkgs.rocmPackages_10-bin.gfx1200.clr.version");
    assert_eq!(version.ok().json(), "10.9.1");
}

fn each_name_is_there_or_says_what_to_use() {
    let view = with_flake(
        "let works = set: name: (builtins.tryEval (set ? ${name} && builtins.seq (set.${name}.drvPath or null) true)).value;
           isPackage = set: name: (builtins.tryEval (lib.isDerivation set.${name})).value;
           names = lib.unique (lib.concatMap (set: lib.filter (isPackage set) (lib.attrNames set)) [ plain.rocmPackages pkgs.rocmPackages_10 ]);
           rocm = pkgs.rocmPackages;
         in { absent = lib.filter (name: !rocm ? ${name}) names; refused = lib.filter (name: !works rocm name) names; }",
    );
    let view = view.ok().json();
    assert_eq!(view["absent"], json!([]));
    let refused = view["refused"].as_array().unwrap();
    for shipped in [
        "clr",
        "hipblas",
        "miopen-hip",
        "rccl",
        "stdenv",
        "rocm-smi",
        "migraphx",
    ] {
        assert!(!refused.contains(&json!(shipped)), "{shipped}");
    }
    with_flake("pkgs.rocmPackages.rocmlir").fails(&["Use `rocmlir-triton`"]);
}

fn consumers_find_what_they_read() {
    let view = with_flake(&format!(
        "import {PROJECT}/tests/suite/expressions/binaries/consumers.nix pkgs"
    ));
    let packages = [
        "clr-icd",
        "llvm",
        "openmp",
        "rocm-clang-wrapper",
        "rocprofiler-sdk",
        "rocm-core",
        "amdsmi",
    ];
    assert_eq!(
        view.ok().json(),
        json!({
            "version": "10.1.0",
            "localGpuTargets": ["gfx1201"],
            "anyMfmaTarget": false,
            "hipClangPath": "/llvm/bin",
            "ckSource": "composable_kernel",
            "packages": packages.map(|name| format!("{name}-10.1.0")),
            "programs": [true, true],
        })
    );
}

fn closure(paths: &Value) -> BTreeSet<String> {
    let paths = paths.as_array().unwrap().iter();
    BTreeSet::from_iter(nix::requisites(paths.map(|path| path.as_str().unwrap())))
}

/// A public cache has what nixpkgs' own attributes need. Of the rest, a derivation can compile if its stdenv has a compiler.
fn a_program_is_one_download_and_one_compile() {
    let view = with_flake(
        r#"let paths = map (package: package.drvPath); in {
          cached = with plain; paths [ llama-cpp-rocm ollama-rocm patchelfUnstable libxcrypt-legacy makeWrapper unzip perl python3 ];
          llama-cpp = paths [ ours.gfx1201.llama-cpp ]; ollama = paths [ ours.gfx1201.ollama ]; compiling = "${plain.stdenv}";
          sameModules = ours.gfx1201.ollama.goModules.outPath == plain.ollama-rocm.goModules.outPath; }"#,
    );
    let view = view.ok().json();
    assert_eq!(view["sameModules"], true);
    let cached = closure(&view["cached"]);
    for program in ["llama-cpp", "ollama"] {
        let (mut downloads, mut compiles) = (Vec::new(), Vec::new());
        for path in closure(&view[program]).difference(&cached) {
            let name = path.rsplit_once('/').unwrap().1[33..].to_owned();
            let text = read(path);
            let outputs = text.split_once(")]").unwrap().0;
            if !outputs.ends_with(r#","","""#) {
                downloads.extend((!name.contains("-go-modules")).then_some(name));
            } else if text.contains(view["compiling"].as_str().unwrap()) {
                compiles.push(name);
            } else {
                let is_view = text.contains("-check_component.py");
                assert!(
                    is_view || name == "rocm-path.drv",
                    "{name} is not known to make only links"
                );
            }
        }
        compiles.sort();
        assert_eq!(
            downloads,
            ["therock-dist-linux-gfx120X-all-10.1.0.tar.gz.drv"]
        );
        assert!(
            matches!(&compiles[..], [first, sdk] if first.starts_with(program) && sdk.starts_with("rocm-sdk-")),
            "{compiles:?}"
        );
    }
}

fn a_new_component_rebuilds_no_program() {
    let flake = Scope::flake();
    crate::support::replace_in(
        flake.top.path().join("pkgs/rocm-bin/components.nix"),
        "  hipcub =",
        "  hiptensor = library \"hiptensor\";\n  hipcub =",
    );
    let body = |root: &str| {
        format!(
            r#"[ (import {root}/pkgs/programs pkgs [ "gfx1151" ]).llama-cpp.drvPath (pkgs.rocmPackages_10-bin.gfx1151 ? hiptensor) ]"#
        )
    };
    let before = nix::eval_flake(&body(PROJECT));
    let after = eval_in(&flake, &body(flake.top.path().to_str().unwrap()))
        .ok()
        .json();
    assert_eq!(before[1], false);
    assert_eq!(after, json!([before[0], true]));
}

fn the_overlay_gives_the_same_programs_and_leaves_the_rest() {
    let pairs = with_flake(
        r#"map (map (package: package.drvPath)) [
          [ pkgs.llama-cpp-rocm (ours.gfx1201.llama-cpp.overrideAttrs { inherit (plain.llama-cpp) meta; }) ]
          [ pkgs.ollama-rocm ours.gfx1201.ollama ]
          [ (pkgs.ollama.override { acceleration = "rocm"; }) ours.gfx1201.ollama ]
          [ pkgs.ollama plain.ollama ]
          [ pkgs.python3Packages.torch plain.python3Packages.torch ] ]"#,
    );
    for pair in pairs.ok().json().as_array().unwrap() {
        assert_eq!(pair[0], pair[1]);
    }
}
