//! What is special about the large libraries.

use std::process::Command;

use serde_json::json;

use crate::shards_nix::closure;
use crate::support::{Outcome, PROJECT, nix, temp, write};
use crate::whole_set::PINNED;

tests! {
    [] => [workers_fit_the_cores_and_the_memory],
    [Nixpkgs] => [an_unsupported_gpu_gets_the_host_part_and_dependents_do_without],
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
    assert_eq!(uses("rocm.gfx1030.migraphx", optional), [false, false, true]);
    assert_eq!(uses("rocm.gfx1010.migraphx", optional), [false, false, false]);
}
