//! Files and settings that could be taken for something else.

use std::path::Path;
use std::process::Command;

use crate::support::rocblas::{code_object, install};
use crate::support::scopes::{Scope, recipe};
use crate::support::{Outcome, read, temp, tool, write};

tests! {
    [] => [
        a_point_among_decimal_commas_is_ambiguous,
        check_skips_a_pipe,
        verify_names_a_gpu_with_kernels_and_no_index,
        verify_takes_one_index_for_all_gpus,
        a_stored_plan_is_the_same_on_every_machine,
        generate_refuses_a_scope_outside_the_flake,
    ],
}

fn a_point_among_decimal_commas_is_ambiguous() {
    let directory = temp();
    let plan = |seconds: &str| {
        let rows =
            format!("target;object;cpu_seconds;peak_mib\nt;a.o;9;4.233\nt;b.o;{seconds};488\n");
        write(directory.path().join("p.csv"), rows);
        Outcome::of(
            tool()
                .args(["ck", "plan", "--inventory", "p.csv", "--profile", "p.csv"])
                .current_dir(&directory),
        )
    };
    plan("26,5").fails(&["the point of `4.233` may mark thousands", "p.csv:2"]);
    plan("26.5").ok();
}

fn check_skips_a_pipe() {
    let scope = Scope::inline(&[("a", recipe("a", "7.2.3", ""))]);
    Outcome::of(Command::new("mkfifo").arg(scope.dir.join("x.nix"))).ok();
    std::os::unix::fs::symlink("x.nix", scope.dir.join("link.nix")).unwrap();
    scope.run(&["check"]).ok();

    std::fs::rename(scope.dir.join("x.nix"), scope.recipe("a")).unwrap();
    scope
        .run(&["check"])
        .exits(1)
        .prints(&["not a regular file"]);
}

fn verify(prefix: &Path, options: &[&str]) -> Outcome {
    Outcome::of(
        tool()
            .args(["shards", "verify"])
            .arg(prefix)
            .args(options)
            .current_dir("/"),
    )
}

fn verify_names_a_gpu_with_kernels_and_no_index() {
    let prefix = temp();
    let library = install(prefix.path());
    verify(prefix.path(), &[]).ok();
    std::fs::remove_file(library.join("TensileLibrary_lazy_gfx1100.dat")).unwrap();
    verify(prefix.path(), &[])
        .exits(1)
        .prints(&["gfx1100: the Tensile index"]);
}

fn verify_takes_one_index_for_all_gpus() {
    let prefix = temp();
    let library = install(prefix.path());
    std::fs::remove_dir_all(&library).unwrap();
    let index = serde_json::json!({ "solutions": [{ "sizeMapping": { "sourceKernel": false } }] });
    write(
        library.join("TensileLibrary.dat"),
        rmp_serde::to_vec(&index).unwrap(),
    );
    for name in ["TensileLibrary_gfx1100.co", "Kernels.so-000-gfx1100.hsaco"] {
        write(library.join(name), code_object("gfx1100"));
    }
    verify(prefix.path(), &[]).ok().prints(&["gfx1100"]);
    verify(prefix.path(), &["--targets", "gfx1151"])
        .exits(1)
        .prints(&["no code object for it"]);

    write(library.join("TensileLibrary.dat"), [0x81]);
    verify(prefix.path(), &[])
        .exits(1)
        .prints(&["TensileLibrary.dat: it is no whole"]);
}

fn a_stored_plan_is_the_same_on_every_machine() {
    let scope = Scope::of_small_ck();
    let settings = read(scope.dir.join("scope.toml"));
    let generate = |builder: &str| {
        write(
            scope.dir.join("scope.toml"),
            settings.replace("\"hydra-small\"", builder),
        );
        let warns = scope
            .run(&["generate"])
            .ok()
            .stderr
            .contains("state ck.cores and ck.memory");
        (read(scope.dir.join("plan.json")), warns)
    };
    let (big, _) = generate("\"hydra-big\"");
    let unmarked = big.replace("\"big_parallel\": true", "\"big_parallel\": false");
    assert_eq!(generate("\"local\""), (unmarked, true));
    let (stated, warns) = generate("\"local\"\ncores = 1\nmemory = \"8G\"");
    assert!(stated != big && !warns);
}

fn generate_refuses_a_scope_outside_the_flake() {
    let scope = Scope::of_small_ck();
    std::fs::remove_dir_all(scope.top.path().join("nix")).unwrap();
    scope
        .run(&["generate"])
        .fails(&["imports ../../nix/scope.nix, which is missing"]);
    assert!(!scope.dir.join("default.nix").exists());
}
