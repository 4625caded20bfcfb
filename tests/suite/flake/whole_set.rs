//! Properties of the whole set, in real Nix: closures and consumers.

use serde_json::Value;

use crate::support::nix;

tests! {
    [Nixpkgs] => [
        no_older_rocm_is_in_any_closure,
        consumers_get_one_rocm,
        an_unpinned_package_names_the_command,
    ],
}

/// The derivations of a scope that have a source.
pub const PINNED: &str = r#"(lib.filterAttrs (name: member: lib.isDerivation member && !lib.hasPrefix "mivisionx" name))"#;

pub fn paths(scope: &str) -> serde_json::Map<String, Value> {
    serde_json::from_value(nix::eval_flake(&format!(
        "lib.mapAttrs (_: package: package.drvPath) ({PINNED} ({scope}))"
    )))
    .unwrap()
}

/// The derivations of nixpkgs' own ROCm, by name.
pub fn older_rocm() -> serde_json::Map<String, Value> {
    serde_json::from_value(nix::eval_file("whole-set/older-rocm")).unwrap()
}

#[track_caller]
fn assert_one_rocm(closure: &[String]) {
    let older = older_rocm();
    assert!(older.len() > 50);
    let found: Vec<_> = older
        .iter()
        .filter(|(_, path)| closure.iter().any(|own| *path == own))
        .map(|(name, _)| name)
        .collect();
    assert!(found.is_empty(), "{found:?}");
    assert_eq!(
        closure
            .iter()
            .filter(|path| path.rsplit('/').next().unwrap()[33..].starts_with("clr-1"))
            .count(),
        1
    );
}

fn no_older_rocm_is_in_any_closure() {
    let (general, narrow) = (paths("rocm"), paths("rocm.gfx1151"));
    assert_one_rocm(&nix::requisites(
        general
            .values()
            .chain(narrow.values())
            .map(|path| path.as_str().unwrap()),
    ));
}

fn consumers_get_one_rocm() {
    let consumers = nix::eval_flake(&nix::call("whole-set/consumers", "inherit onSource;"));
    assert_eq!(consumers[0], consumers[3]);
    let closure = nix::requisites(
        consumers
            .as_array()
            .unwrap()
            .iter()
            .map(|path| path.as_str().unwrap()),
    );
    assert_one_rocm(&closure);
    assert!(closure.iter().any(|path| path.contains("-miopen-gfx1151-")));
}

fn an_unpinned_package_names_the_command() {
    nix::ask("flake.legacyPackages.x86_64-linux.mivisionx.drvPath")
        .fails(&["rocm-scope update mivisionx --to TAG"]);
    // All that it lacks is the source.
    let with_source = "(rocm.overrideScope (_: prev: { sources = prev.sources // { mivisionx = prev.sources.half; }; }))";
    nix::ask(&format!(
        "with {with_source}; [ mivisionx-hip.drvPath mivisionx-cpu.drvPath ]"
    ))
    .ok();
}
