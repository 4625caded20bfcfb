//! `forGpuTargets` on AMD's binaries, and what follows the GPUs that were named.

use serde_json::json;

use crate::support::{Outcome, PROJECT, nix, read, temp, write};

tests! {
    [Nixpkgs] => [
        a_list_takes_the_smallest_archive_that_serves_it,
        every_program_is_there_for_a_list,
        a_program_is_refused_gpus_that_its_rocm_lacks,
        the_overlay_changes_only_programs_that_are_built_on_rocm,
        the_sdk_is_for_the_gpu_of_the_overlay,
        the_template_asks_for_a_gpu,
    ],
}

fn ask(body: &str) -> Outcome {
    nix::ask(&format!("with flake.legacyPackages.x86_64-linux; {body}"))
}

fn a_list_takes_the_smallest_archive_that_serves_it() {
    let scope = |list: &str| {
        let words = json!(Vec::from_iter(list.split(' ')))
            .to_string()
            .replace(',', " ");
        ask(&format!(
            "with rocmPackages_10-bin.forGpuTargets {words}; builtins.seq rocblas.drvPath [ sdk.target (toString clr.localGpuTargets) ]"
        ))
    };
    for (list, archive, gpus) in [
        ("gfx1201", "gfx120X-all", "gfx1201"),
        ("GFX1201 gfx1200", "gfx120X-all", "gfx1200 gfx1201"),
        ("gfx1201 gfx1151", "multiarch", "gfx1151 gfx1201"),
        ("gfx1036 gfx1100", "gfx110X-all", "gfx1100"),
        ("gfx90c gfx1100", "gfx110X-all", "gfx1100"),
        ("gfx1036 gfx1030", "gfx103X-all", "gfx1030 gfx1036"),
        ("gfx1036 gfx1100 gfx1201", "multiarch", "gfx1100 gfx1201"),
        ("gfx1036", "gfx103X-all", "gfx1036"),
    ] {
        assert_eq!(scope(list).ok().json(), json!([archive, gpus]), "{list}");
    }
    scope("gfx906 gfx1100").fails(&["no binaries", "gfx906"]);
    scope("gfx1115").fails(&["did you mean `gfx1151`"]);
    ask(r#"(rocmPackages_10_2-bin.forGpuTargets [ "gfx942" "gfx1201" ]).source.url"#)
        .ok()
        .prints(&["multiarch-10.2.0"]);
}

fn every_program_is_there_for_a_list() {
    ask(r#"with forGpuTargets [ "gfx1151" "gfx1201" ]; map (program: program.drvPath) [
        llama-cpp llama-cpp.image llama-cpp-from-source ollama ollama.image whisper-cpp stable-diffusion-cpp
        selftest shell kyojin kyojin.image ]"#)
    .ok();
    let same = ask(r#"(forGpuTargets [ "gfx1036" "gfx1201" ]).llama-cpp == gfx1201.llama-cpp"#);
    assert_eq!(same.ok().json(), true);
}

fn a_program_is_refused_gpus_that_its_rocm_lacks() {
    let with_gpus = |program: &str, second: &str| {
        ask(&format!(
            r#"(gfx1100.{program}.override {{ rocmGpuTargets = [ "gfx1100" "{second}" ]; }}).ownGpusCheck"#
        ))
    };
    for program in [
        "llama-cpp",
        "llama-cpp-from-source",
        "ollama",
        "stable-diffusion-cpp",
    ] {
        with_gpus(program, "gfx1201").fails(&[r#"(forGpuTargets [ "gfx1100" "gfx1201" ])"#]);
    }
    // The archive has its whole family.
    with_gpus("llama-cpp", "gfx1101")
        .ok()
        .prints(&["own-gpus.sh gfx1100 gfx1101)"]);
}

fn the_overlay_changes_only_programs_that_are_built_on_rocm() {
    let paths = ask("map (program: program.drvPath) [ gfx1201.whisper-cpp (onBinaries.whisper-cpp.override { rocmSupport = true; })
        onBinaries.whisper-cpp plain.whisper-cpp onBinaries.llama-cpp plain.llama-cpp ]");
    for pair in paths.ok().json().as_array().unwrap().chunks(2) {
        assert_eq!(pair[0], pair[1]);
    }
}

fn the_sdk_is_for_the_gpu_of_the_overlay() {
    let sdks = ask(
        "map (set: with set.rocm-sdk; [ target gpuTargets ]) [ onBinaries (plain.extend flake.overlays.rocm10-gfx1100) ]",
    );
    assert_eq!(
        sdks.ok().json(),
        json!([["gfx120X-all", ["gfx1201"]], ["gfx110X-all", ["gfx1100"]]])
    );
}

fn the_template_asks_for_a_gpu() {
    let with_gpus = |gpus: &str| {
        let directory = temp();
        let copy = directory.path().join("hip");
        crate::support::copy(format!("{PROJECT}/templates/hip"), &copy);
        let file = copy.join("flake.nix");
        write(
            &file,
            read(&file).replace("gpus = [ ];", &format!("gpus = [ {gpus} ];")),
        );
        ask(&format!(
            "with (import {}).outputs {{ rocm-scope = flake; nixpkgs = plain.path; }};
             [ packages.x86_64-linux.default.cmakeFlags devShells.x86_64-linux.default.name packages.x86_64-linux.default.drvPath ]",
            file.display()
        ))
    };
    with_gpus("").fails(&["Name your GPUs in flake.nix"]);
    with_gpus(r#""gfx1201""#)
        .ok()
        .prints(&["ARCHITECTURES:STRING=gfx1201\"", "rocm-shell-gfx1201"]);
}
