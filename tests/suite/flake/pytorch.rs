//! The Python with AMD's wheels, as derivations. `scripts/host-builds` runs its recipes.

use serde_json::json;

use crate::support::{Outcome, PROJECT, assert_has, nix, snapshot, temp, write};

tests! {
    [Nixpkgs] => [
        a_gpu_gets_its_own_wheels,
        every_gpu_that_amd_ships_for_has_a_python,
        nothing_of_python_3_12_is_built_from_source,
        what_is_not_pinned_names_the_command,
        a_manifest_of_ones_own_is_taken,
        further_packages_use_this_torch,
        further_packages_take_few_builds,
        what_cannot_be_borrowed_is_built_with_a_warning,
        extensions_are_compiled_with_torchs_own_rocm,
        the_users_nixpkgs_reaches_it,
        it_has_the_passthru_of_nixpkgs_torch,
    ],
    [Python] => [packages_are_borrowed_only_if_they_run_on_this_python],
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
    let is_amds =
        |name: &&String| name.contains("10.1.0") || name.contains("10.0") && name.contains("rocm");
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
    // The second runs gfx1030's code, since PyTorch compiles for no other of its family.
    assert_eq!(
        projects_of(r#"(ours.forGpuTargets [ "gfx1201" "gfx1032" ]).pytorch"#),
        "rocm rocm_sdk_core rocm_sdk_device_gfx1030 rocm_sdk_device_gfx1201 rocm_sdk_libraries torch"
    );
}

fn every_gpu_that_amd_ships_for_has_a_python() {
    let outcome = evaluate(
        r#"lib.genAttrs table.shippedGpus (gpu: with ours.${gpu}.pytorch;
          builtins.seq wheels.drvPath "${torch.version} ${gpuTargetString}")"#,
    );
    assert_has(
        &outcome.stderr,
        &["does not list gfx1010", "--target gfx1012"],
    );
    assert_eq!(outcome.stderr.matches("does not list").count(), 3);
    let torches = outcome.ok().json();
    assert_eq!(torches.as_object().unwrap().len(), 25);
    for (gpu, torch) in [
        ("gfx1151", "2.14.0+rocm10.1.0 gfx1151"),
        ("gfx1031", "2.14.0+rocm10.1.0 gfx1031"),
        ("gfx1201", "2.15.0+rocm10.0 gfx1201"),
        ("gfx1035", "2.15.0+rocm10.0 gfx1030"),
        ("gfx1153", "2.15.0+rocm10.0 gfx1150"),
    ] {
        assert_eq!(torches[gpu], torch);
    }
    assert_throws("ours.gfx906.pytorch", &["AMD ships no binaries"]);
}

fn nothing_of_python_3_12_is_built_from_source() {
    for gpu in ["gfx1151", "gfx1031"] {
        let mut names = closure(&format!(r#"pytorchFor "{gpu}""#));
        assert!(!names.iter().any(|name| name.starts_with("rocm-sdk-")));
        names.retain(|name| name.starts_with("python3.12-"));
        assert_eq!(names, ["python3.12-torch-2.14.0+rocm10.1.0"]);
    }
}

fn what_is_not_pinned_names_the_command() {
    assert_throws(
        r#"((pytorchFor "gfx1201").override { manifest = manifestWith { }; }).drvPath"#,
        &[
            "has no hash for amd-torch-device-gfx1201, amd-torch-device-gfx12-0.",
            "rocm-scope update pytorch --target gfx1201 --manifest rocm-release.json\n",
            "pytorch.override { manifest = ./rocm-release.json; }",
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

fn further_packages_take_few_builds() {
    let cached = nix::cached_derivations();
    // AMD's wheels with and without a torchvision, and PyTorch's own.
    for gpu in ["gfx1151", "gfx1031", "gfx1201"] {
        for (packages, limit) in [("timm", 15), ("transformers peft trl datasets", 25)] {
            let python = format!("ours.{gpu}.pytorch.withPackages (p: with p; [ {packages} ])");
            let path = evaluate(&format!("({python}).drvPath")).ok().json();
            let builds = nix::builds_beyond(&cached, path.as_str().unwrap());
            assert!((5..=limit).contains(&builds.len()), "{python}: {builds:#?}");
        }
    }
    // `update pytorch` has this list.
    let pythons = r#"lib.filter (v: pkgs."python3${v}Packages".recurseForDerivations or false) [ "12" "13" "14" "15" ]"#;
    assert_eq!(evaluate(pythons).ok().json(), json!(["13", "14"]));
}

fn what_cannot_be_borrowed_is_built_with_a_warning() {
    let changed = "(p.einops.overridePythonAttrs { postInstall = \"true\"; })";
    for (package, name) in [("p.lxml", "lxml"), (changed, "einops")] {
        let python = format!("(pytorch.withPackages (p: [ {package} ]))");
        let outcome = evaluate(&format!("map lib.getName {python}.paths"));
        assert_has(
            &outcome.stderr,
            &["cannot be borrowed", name, "update pytorch"],
        );
        assert_has(&outcome.ok().stdout, &[name, "\"numpy\""]);
    }
}

fn extensions_are_compiled_with_torchs_own_rocm() {
    let all = "bitsandbytes amd-aiter causal-conv1d vllm torchvision amdsmi";
    for (python, packages, sdk, gpu) in [
        (
            "permitting.gfx1151.pytorch",
            all,
            "rocm-sdk-gfx1151-10.1.0",
            "gfx1151",
        ),
        (
            "(underRocmSupport.gfx1151.pytorch)",
            all,
            "rocm-sdk-gfx1151-10.1.0",
            "gfx1151",
        ),
        (
            "ours.gfx942.pytorch",
            "bitsandbytes causal-conv1d torchvision",
            "rocm-sdk-multiarch-10.0.0",
            "gfx942",
        ),
    ] {
        let names = closure(&format!(
            r#"pkgs.writeText "all" (toString (with {python}.pkgs; [ {packages} ]))"#
        ));
        let of_rocm = |name: &&String| {
            ["rocm-sdk-", "rocm-runtime-", "clr-", "hipblas-"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let release = sdk.rsplit('-').next().unwrap();
        let found = Vec::from_iter(names.iter().filter(of_rocm));
        assert!(found.contains(&&sdk.to_owned()), "{found:?}");
        assert!(
            found.iter().all(|name| name.ends_with(release)),
            "{found:?}"
        );
        let gpus = evaluate(&format!(
            r#"with {python}.pkgs; [ causal-conv1d.HIP_ARCHITECTURES
              (lib.last (lib.splitString "=" (lib.findFirst (lib.hasInfix "HIP_ARCHITECTURES") "" bitsandbytes.cmakeFlags))) ]"#
        ));
        assert_eq!(gpus.ok().json(), json!([gpu, gpu]));
    }
    assert_throws(
        "ours.gfx942.pytorch.pkgs.amd-aiter.drvPath",
        &["The source of composable_kernel 10.0.0 is not pinned"],
    );
    let unpinned = r#"builtins.toFile "own.json" (builtins.toJSON { format = 1; pytorch = release.pytorch // { version = "10.9.0"; }; })"#;
    assert_throws(
        &format!("(pytorch.override {{ manifest = {unpinned}; }}).pkgs.bitsandbytes.drvPath"),
        &["no archive of ROCm 10.9 is pinned", "--to 10.9.0"],
    );
}

fn the_users_nixpkgs_reaches_it() {
    let view = evaluate(
        r#"let theirs = pkgs.extend (_: prev: { pythonPackagesExtensions = prev.pythonPackagesExtensions ++ [ (_: _: { mine = 1; }) ]; });
        in [ theirs.rocmPrograms.gfx1201.pytorch.pkgs.mine underRocmSupport.gfx1201.pytorch.pkgs.pkgs.config.rocmSupport ]"#,
    );
    assert_eq!(view.ok().json(), json!([1, true]));
}

fn packages_are_borrowed_only_if_they_run_on_this_python() {
    let top = temp();
    let put = |path: &str, text: &str| write(top.path().join(path), text);
    put("pure/pure.py", "");
    put("pure/__pycache__/pure.cpython-399.pyc", "");
    put("pure/pure-1.dist-info/METADATA", "Requires-Python: >=3.8\n");
    put(
        "pure/pure-1.dist-info/entry_points.txt",
        "[console_scripts]\npure = pure:main\n",
    );
    put("fast/fast/__init__.py", "");
    put("fast/fast/_speedups.cpython-399-x86_64-linux-gnu.so", "");
    put("new/new-1.dist-info/METADATA", "Requires-Python: >=3.99\n");
    put("abi/abi-1.dist-info/METADATA", "Name: abi\n");
    put(
        "abi/abi-1.dist-info/WHEEL",
        "Tag: cp399-abi3-linux_x86_64\n",
    );
    std::fs::create_dir_all(top.path().join("out/bin")).unwrap();
    let copy = |options: &str| {
        let directory = format!("{PROJECT}/pkgs/programs/pytorch");
        let mut command = std::process::Command::new("python3");
        command.args([
            "-B",
            &format!("{directory}/borrow/copy_packages.py"),
            "out",
            "out/site",
        ]);
        Outcome::of(
            command
                .args(options.split(' '))
                .env("PYTHONPATH", directory)
                .current_dir(top.path()),
        )
    };
    copy("--pure=pure --pure=fast --pure=new --portable=abi").fails(&[
        "fast is compiled for another Python",
        "new needs a newer Python",
        "abi needs a newer Python",
        "borrowPackages = false",
    ]);
    copy("--pure=pure --portable=fast").ok();
    let copied = Vec::from_iter(snapshot(&top.path().join("out")).into_keys());
    assert_eq!(
        copied,
        [
            "bin/pure",
            "site/fast/__init__.py",
            "site/pure-1.dist-info/METADATA",
            "site/pure-1.dist-info/entry_points.txt",
            "site/pure.py"
        ]
        .map(std::path::PathBuf::from)
    );
}

fn it_has_the_passthru_of_nixpkgs_torch() {
    let view = evaluate(
        r#"let python = pytorch; in with python.pkgs.torch; [
          python.meta.mainProgram rocmSupport cudaSupport cudaCapabilities gpuTargetString stdenv.cc.isGNU (cudaPackages ? cudatoolkit)
          (rocmtoolkit_joined == pkgs.rocmPackages_10-bin.gfx1151.sdk)
          (lib.hasInfix (builtins.unsafeDiscardStringContext rocmPackages.sdk) cxxdev.buildCommand)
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
