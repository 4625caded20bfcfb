//! The Python with AMD's wheels, as derivations. `scripts/host-builds` runs its recipes.

use serde_json::json;

use crate::support::{Outcome, PROJECT, assert_has, nix};

tests! {
    [Nixpkgs] => [
        a_gpu_gets_its_own_wheels,
        nothing_of_python_3_12_is_built_from_source,
        what_is_not_pinned_names_the_command,
        a_manifest_of_ones_own_is_taken,
        further_packages_use_this_torch,
        it_has_the_passthru_of_nixpkgs_torch,
    ],
}

fn evaluate(body: &str) -> Outcome {
    let body =
        format!("with import {PROJECT}/tests/suite/expressions/pytorch/prelude.nix pkgs; {body}");
    nix::ask(&body)
}

/// The names of the derivations that building `package` needs, in order.
fn closure(package: &str) -> Vec<String> {
    let path = evaluate(&format!("({package}).drvPath")).ok().json();
    let name = |path: &String| path.rsplit('/').next().unwrap()[33..].replace(".drv", "");
    let mut names: Vec<String> = nix::requisites(path.as_str()).iter().map(name).collect();
    names.sort_unstable();
    names
}

fn projects_of(package: &str) -> String {
    let names = closure(&format!("({package}).wheels"));
    let is_amds = |name: &&String| name.contains("10.1.0");
    let projects = names
        .iter()
        .filter(is_amds)
        .map(|name| name.split('-').next().unwrap());
    projects.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_throws(body: &str, words: &[&str]) {
    let outcome = evaluate(body);
    assert_eq!(outcome.code, Some(1));
    assert_has(&outcome.stderr, words);
}

fn a_gpu_gets_its_own_wheels() {
    assert_eq!(
        projects_of("pytorch"),
        "amd_torch_device_gfx1151 amd_torch_device_gfx115x amd_torchvision_device_gfx1151 \
         rocm rocm_sdk_core rocm_sdk_device_gfx1151 rocm_sdk_libraries torch torchvision triton"
    );
    assert_eq!(
        projects_of(r#"pytorchFor "gfx1031""#),
        "amd_torch_device_gfx1031 rocm rocm_sdk_core rocm_sdk_device_gfx1031 rocm_sdk_libraries torch triton"
    );
}

fn nothing_of_python_3_12_is_built_from_source() {
    for gpu in ["gfx1151", "gfx1031"] {
        let mut names = closure(&format!(r#"pytorchFor "{gpu}""#));
        names.retain(|name| name.starts_with("python3.12-"));
        assert_eq!(names, ["python3.12-torch-2.14.0+rocm10.1.0"]);
    }
}

fn what_is_not_pinned_names_the_command() {
    assert_throws(
        r#"(pytorchFor "gfx1201").drvPath"#,
        &[
            "has no hash for amd-torch-device-gfx1201, amd-torch-device-gfx12-0.",
            "rocm-scope update pytorch --target gfx1201 --manifest rocm-release.json\n",
            "pytorch.override { manifest = ./rocm-release.json; }",
        ],
    );
    assert_throws(
        r#"((pytorchFor "gfx1031").withPackages (python: [ python.torchvision ])).drvPath"#,
        &[
            "torchvision for gfx1031 is not pinned",
            "update pytorch --target gfx1031",
        ],
    );
    assert_throws(
        &format!(
            "(pytorch.override {{ manifest = {PROJECT}/pkgs/rocm/releases/10.2.json; }}).drvPath"
        ),
        &[
            "10.2.json has no hash for rocm, ",
            "update pytorch --target gfx1151",
        ],
    );
}

fn a_manifest_of_ones_own_is_taken() {
    let own = r#"((pytorchFor "gfx1201").override { manifest = gfx1201Manifest; })"#;
    assert!(
        closure(own)
            .iter()
            .any(|name| name.starts_with("rocm_sdk_device_gfx1201"))
    );

    for (changes, message) in [
        ("format = 2;", "is not a manifest of format 1"),
        (
            r#"pytorch.python = "3.13";"#,
            "is for Python 3.13, but its torch is not",
        ),
        (
            r#"pytorch.python = "3.99";"#,
            "which this nixpkgs does not have",
        ),
    ] {
        assert_throws(
            &format!("(pytorch.override {{ manifest = manifestWith {{ {changes} }}; }}).drvPath"),
            &[message],
        );
    }
}

fn further_packages_use_this_torch() {
    let mut names =
        closure("pytorch.withPackages (python: with python; [ timm torchWithRocm triton ])");
    let builds = ["torch-2", "torchvision-", "triton-"].map(|name| format!("python3.12-{name}"));
    names.retain(|name| builds.iter().any(|build| name.starts_with(build)));
    assert_eq!(
        names,
        [
            "python3.12-torch-2.14.0+rocm10.1.0",
            "python3.12-torchvision-0.29.0a0+rocm10.1.0",
            "python3.12-triton-3.8.0+git669b31ac.rocm10.1.0",
        ]
    );
}

fn it_has_the_passthru_of_nixpkgs_torch() {
    let view = evaluate(
        r#"let python = pytorch.override { rocmPackages.sdk = pkgs.hello; }; in with python.pkgs.torch; [
          python.meta.mainProgram rocmSupport cudaSupport cudaCapabilities gpuTargetString stdenv.cc.isGNU (cudaPackages ? cudatoolkit)
          (rocmtoolkit_joined == rocmPackages.sdk) (lib.hasInfix (builtins.unsafeDiscardStringContext pkgs.hello) cxxdev.buildCommand)
          (python.pkgs.numpy.drvPath == pkgs.python312.pkgs.numpy.drvPath) ]"#,
    );
    assert_eq!(
        view.ok().json(),
        json!([
            "python",
            true,
            false,
            [],
            "gfx1151",
            true,
            true,
            true,
            true,
            true
        ])
    );
}
