//! nixpkgs' packages that use ROCm, under the overlay of AMD's binaries.

use std::collections::BTreeSet;

use super::whole_set::older_rocm;
use crate::support::{PROJECT, assert_has, nix, read};

tests! {
    [Nixpkgs] => [all_instantiate_and_no_browser_is_rebuilt],
}

fn all_instantiate_and_no_browser_is_rebuilt() {
    let walk = nix::eval_flake(&nix::call("consumers/walk", "inherit plain;"));
    assert_eq!(walk["browsers"][0], walk["browsers"][1]);
    assert_has(
        &walk["magmaFlags"].to_string(),
        &["-DGPU_TARGETS:STRING=gfx1201"],
    );

    let consumers = walk["derivations"].as_object().unwrap();
    assert!(consumers.len() >= 40);
    let closure = nix::requisites(consumers.values().map(|path| path.as_str().unwrap()));
    let names = BTreeSet::from_iter(
        closure
            .iter()
            .map(|path| &path.rsplit('/').next().unwrap()[33..]),
    );
    let has = |prefix: &str| names.iter().any(|name| name.starts_with(prefix));
    // What AMD lacks is built on top of what it ships, and that is not built again.
    for built in [
        "aotriton-",
        "hiprt-gfx1201-",
        "migraphx-gfx1201-",
        "rocm-smi-10.",
    ] {
        assert!(has(built), "{built}");
    }
    for shipped in ["rocblas-gfx", "miopen-gfx", "rocm-toolchain-"] {
        assert!(!has(shipped), "{shipped}");
    }
    for (name, path) in older_rocm() {
        assert!(!closure.iter().any(|own| path == *own), "{name}");
    }

    let page = read(format!("{PROJECT}/docs/consumers.md"));
    for consumer in consumers.keys() {
        let name = consumer.trim_start_matches("python3Packages.");
        assert_has(&page, &[&format!("`{name}`")]);
    }
}
