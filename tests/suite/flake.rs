//! The flake against real nixpkgs. These tests instantiate; `scripts/host-builds` builds.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::scopes::{Scope, packages_in};
use crate::support::{Outcome, PROJECT, assert_has, nix, temp, write};
use crate::update_pins::with_pin;

tests! {
    [] => [workers_fit_the_cores_and_the_memory],
    [Nixpkgs] => [
        every_package_instantiates,
        the_flake_has_its_outputs,
        each_package_has_its_stdenv,
        clr_tells_consumers_the_targets,
        the_scope_can_replace_rocm_packages,
        the_toolchain_is_on_the_newest_base,
        every_kind_of_pin_loads,
        an_unpinned_source_names_the_command,
        no_package_depends_on_the_tool,
        update_scripts_call_the_tool,
    ],
    [Nixpkgs, Shellcheck] => [every_phase_is_sound_shell],
}

const DERIVATIONS: &str = "scope: lib.mapAttrs (_: package: package.drvPath) (lib.filterAttrs (_: member: lib.isDerivation member && (builtins.tryEval member.src.outputHash or null).success) scope)";

fn every_package_instantiates() {
    let scopes = nix::eval_flake(&format!("map ({DERIVATIONS}) [ rocm rocm.gfx1151 rocm.llvm ]"));
    for name in packages_in(&Path::new(PROJECT).join("pkgs/rocm"))
        .keys()
        .filter(|name| *name != "llvm" && !name.starts_with("mivisionx"))
    {
        assert!(scopes[0][name].is_string() && scopes[1][name].is_string(), "{name}");
    }
    for shared in ["rocm-toolchain", "clr", "tensile"] {
        assert_eq!(scopes[0][shared], scopes[1][shared], "{shared}");
    }
    assert_has(scopes[1]["rocblas"].as_str().unwrap(), &["rocblas-gfx1151-"]);
    let llvm = [
        "bintools",
        "clang",
        "clang-unwrapped",
        "compiler-rt",
        "compiler-rt-libc",
        "libcxx",
        "lld",
        "llvm",
        "openmp",
        "rocm-toolchain",
        "rocmClangStdenv",
    ];
    assert_eq!(scopes[2].as_object().unwrap().keys().collect::<Vec<_>>(), llvm);
}

fn the_flake_has_its_outputs() {
    let outputs = nix::eval(&format!(
        r#"let flake = {};
          of = kind: flake.${{kind}}.x86_64-linux;
          paths = builtins.mapAttrs (_: package: package.drvPath);
        in {{
          packages = paths (of "packages"); checks = paths (of "checks"); shells = paths (of "devShells");
          formatter = (of "formatter").drvPath; app = (of "apps").default.program;
          apps = builtins.mapAttrs (_: app: app.program) (of "apps"); template = builtins.readDir flake.templates.default.path;
          legacy = (of "legacyPackages").rocmPackages_10.gfx11.clr.drvPath; overlay = builtins.isFunction flake.overlays.default;
        }}"#,
        nix::flake_outputs()
    ));
    assert_eq!(outputs["legacy"], outputs["packages"]["clr"]);
    assert_eq!(outputs["packages"]["default"], outputs["checks"]["rocm-scope"]);
    assert_has(outputs["app"].as_str().unwrap(), &["/bin/rocm-scope"]);

    for server in ["glm", "mimo", "qwen"].map(|model| format!("kyojin-serve-{model}")) {
        assert!(outputs["apps"][&server].as_str().unwrap().ends_with(&format!("/bin/{server}")));
    }
    assert_eq!(outputs["template"]["flake.nix"], "regular");

    // Nix accepts the lock file as it is, without fetching anything.
    let copy = temp();
    for file in ["flake.nix", "flake.lock"] {
        crate::support::copy(Path::new(PROJECT).join(file), copy.path().join(file));
    }
    let flake = format!("path:{}", copy.path().canonicalize().unwrap().display());
    Outcome::of(nix::command("nix").args(["flake", "metadata", "--offline", "--no-update-lock-file", &flake])).ok();
}

fn each_package_has_its_stdenv() {
    let compilers = nix::eval_flake(
        "map (name: rocm.${name}.stdenv.cc.pname) [ \"half\" \"clr\" \"rocm-core\" \"amdsmi\" \"tensile\" ]",
    );
    assert_eq!(compilers, json!(["rocm-toolchain", "rocm-toolchain", "gcc-wrapper", "gcc-wrapper", "gcc-wrapper"]));
    assert_eq!(
        nix::eval_flake(
            "with rocm.rocm-core.overrideAttrs { version = \"10.1\"; }; [ ROCM_VERSION ROCM_LIBPATCH_VERSION ]"
        ),
        json!(["10.1.0", "100100"])
    );
}

fn clr_tells_consumers_the_targets() {
    let views = nix::eval_flake(
        r#"map ({ clr, ... }: with clr; [
          (lib.length gpuTargets) (clr.localGpuTargets or "absent") gpuArchSuffix
          (selectGpuTargets { supported = [ "gfx942" "gfx1201" ]; }) (selectGpuTargets { supported = [ ]; })
        ]) [ rocm rocm.gfx1151 rocm.gfx12 { clr = rocm.clr.override { localGpuTargets = [ "GFX90A:xnack+" "gfx90a" ]; }; } ]"#,
    );
    assert_eq!(
        views,
        json!([
            [16, "absent", "", ["gfx942", "gfx1201"], []],
            [16, ["gfx1151"], "-gfx1151", [], ["gfx1151"]],
            [16, ["gfx1200", "gfx1201"], "-gfx1200-gfx1201", ["gfx1201"], ["gfx1200", "gfx1201"]],
            [16, ["gfx90a"], "-gfx90a", [], ["gfx90a"]],
        ])
    );
    let hook = nix::eval_flake("rocm.clr.setupHook.text");
    let names = [
        "HIP_PATH=",
        "HIP_PLATFORM=amd",
        "HIP_DEVICE_LIB_PATH=",
        "HIP_CLANG_PATH=",
        "HSA_PATH=",
        "ROCM_LIBPATCH_VERSION=",
        "NIX_CC_USE_RESPONSE_FILE=0",
    ];
    assert_has(hook.as_str().unwrap(), &names);
    assert!(!hook.as_str().unwrap().contains("ROCM_PATH"));
}

fn the_scope_can_replace_rocm_packages() {
    let same = nix::eval_flake(&format!(
        "let replaced = pkgs.extend (final: _: {{ rocmPackages = final.rocmPackages_10; }}); paths = {DERIVATIONS};
         in paths replaced.rocmPackages == paths rocm"
    ));
    assert_eq!(same, true);
}

fn the_toolchain_is_on_the_newest_base() {
    let compilers = nix::eval_flake(
        "map (set: set.rocmPackages_10.llvm.llvm.stdenv.cc.version) [ pkgs (pkgs.extend (_: prev: { llvmPackages_23 = prev.llvmPackages_21; })) ]
         == [ (pkgs.llvmPackages_23 or pkgs.llvmPackages_22).clang.version pkgs.llvmPackages_21.clang.version ]",
    );
    assert_eq!(compilers, true);
}

fn every_kind_of_pin_loads() {
    let urls = nix::eval_flake(
        "lib.mapAttrs (_: source: builtins.seq source.drvPath source.url) (removeAttrs rocm.sources [ \"mivisionx\" ])",
    );
    assert_has(urls["clr"].as_str().unwrap(), &["rocm-systems.git"]);
    assert_has(urls["half"].as_str().unwrap(), &["/archive/refs/tags/"]);
    assert_has(
        urls["kyojin"].as_str().unwrap(),
        &[&format!("/archive/{}.tar.gz", Scope::flake().pins()["kyojin"]["commit"].as_str().unwrap())],
    );
}

fn an_unpinned_source_names_the_command() {
    let scope = with_pin(
        "half",
        json!({ "kind": "github", "owner": "ROCm", "repo": "half", "tag": "rocm-10.1", "hash": null }),
    );
    nix::try_eval(&nix::with_overlay(scope.top.path(), "rocm.half.drvPath"))
        .fails(&["Pin it with: rocm-scope update half"]);
}

/// The copy has no `src` and no `Cargo.toml`, and is elsewhere.
fn no_package_depends_on_the_tool() {
    let (copy, body) = (Scope::flake(), format!("({DERIVATIONS}) rocm"));
    assert_eq!(nix::eval(&nix::with_overlay(copy.top.path(), &body)), nix::eval_flake(&body));
}

fn update_scripts_call_the_tool() {
    let found = nix::eval_flake(
        "{ tool = lib.getExe pkgs.rocm-scope; install = pkgs.rocm-scope.postInstall; scripts = map (package: package.updateScript)
           [ rocm.clr rocm.half rocm.rocblas rocm.composable_kernel rocm.hiprt pkgs.kyojin pkgs.rocm-sdk ]; }",
    );
    let named = ["", "", "", "", "hiprt", "kyojin", "rocm-sdk"];
    let expected = named.map(|name| {
        Vec::from_iter([found["tool"].as_str().unwrap(), "update"].into_iter().chain(name.split_whitespace()))
    });
    assert_eq!(found["scripts"], json!(expected));
    assert_has(found["install"].as_str().unwrap(), &["installManPage", "installShellCompletion"]);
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

fn workers_fit_the_cores_and_the_memory() {
    let folder = temp();
    for (cores, available_gib, limit, expected) in
        [(8, 64, "max", "8"), (64, 7, "max", "3"), (64, 64, "4294967296", "2"), (8, 1, "", "1")]
    {
        write(
            folder.path().join("meminfo"),
            format!("MemTotal: 999999999 kB\nMemAvailable: {} kB\n", available_gib << 20),
        );
        write(folder.path().join("limit"), limit);
        let script = format!("set -eu; source {PROJECT}/nix/worker-count.sh; workerCount 2048 meminfo limit");
        let outcome = Outcome::of(
            Command::new("bash")
                .args(["-c", &script])
                .env("NIX_BUILD_CORES", cores.to_string())
                .current_dir(folder.path()),
        );
        assert_eq!(outcome.ok().stdout.trim(), expected);
    }
}
