//! `graph`, with real Nix as the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::scopes::{packages_in, rocm_modules};
use crate::support::{Outcome, PROJECT, nix, read, tool};

tests! {
    [Nixpkgs] => [our_edges_are_those_of_nix, nixpkgs_edges_are_those_of_nix],
}

/// Where our edges are not those of Nix's derivations.
fn differences(directory: &Path, in_nix: &str) -> Vec<String> {
    let graph = Outcome::of(tool().args(["graph", "--json", "--scope"]).arg(directory))
        .ok()
        .json();
    let packages = packages_in(directory);
    let names: Vec<&String> = packages
        .iter()
        .filter(|(_, package)| package["alias_of"].is_null())
        .map(|(name, _)| name)
        .collect();
    let paths: BTreeMap<String, Vec<String>> = serde_json::from_value(nix::eval_flake(&nix::call(
        "graph/derivations",
        &format!(
            "scope = {in_nix}; names = builtins.fromJSON ''{}'';",
            json!(names)
        ),
    )))
    .unwrap();
    // Of two names for one derivation, such as rpp and rpp-hip, the first stands for it.
    let owners: BTreeMap<&str, &str> = paths
        .iter()
        .rev()
        .flat_map(|(name, own)| own.iter().map(move |path| (&**path, &**name)))
        .collect();
    let store = owners.keys().next().unwrap().rsplit_once('/').unwrap().0;
    let is_compared = |name: &str| !paths[name].is_empty();

    let (mut inputs, mut differences) = (BTreeMap::<String, Vec<String>>::new(), Vec::new());
    for (name, own) in paths.iter().filter(|(name, _)| {
        is_compared(name) && !graph["unknown"].as_array().unwrap().contains(&json!(name))
    }) {
        // Through other derivations, as far as the first that is a member's.
        let (mut real, mut queue, mut seen) = (BTreeSet::new(), own.clone(), BTreeSet::new());
        while let Some(path) = queue.pop() {
            match owners.get(&*path).filter(|_| !own.contains(&path)) {
                Some(owner) => real.extend(is_compared(owner).then_some(*owner)),
                None if seen.insert(path.clone()) => {
                    let listed = || {
                        read(&path)
                            .split('"')
                            .filter(|word| word.starts_with(store) && word.ends_with(".drv"))
                            .map(str::to_owned)
                            .collect()
                    };
                    queue.extend(inputs.entry(path.clone()).or_insert_with(listed).clone());
                }
                None => {}
            }
        }
        let to = |edge: &'_ Value| {
            edge["to"]
                .as_str()
                .map(str::to_owned)
                .filter(|to| edge["from"] == *name && is_compared(to))
        };
        let canonical = |dep: String| {
            paths[&dep]
                .first()
                .map_or(dep.clone(), |path| owners[&**path].to_owned())
        };
        let ours: BTreeSet<String> = graph["edges"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(to)
            .map(canonical)
            .collect();
        let real: BTreeSet<String> = real.into_iter().map(str::to_owned).collect();
        differences.extend(ours.symmetric_difference(&real).map(|dep| {
            format!(
                "{name} -> {dep}, only in {}",
                if real.contains(dep) { "Nix" } else { "ours" }
            )
        }));
    }
    assert!(inputs.len() > 500);
    differences
}

/// An override needs the recipe of what it overrides, but not its derivation.
fn overrides<const COUNT: usize>(edges: [&str; COUNT]) -> [String; COUNT] {
    edges.map(|edge| format!("{edge}, only in ours"))
}

fn our_edges_are_those_of_nix() {
    assert_eq!(
        differences(&Path::new(PROJECT).join("pkgs/rocm"), "rocm"),
        overrides([
            "composable_kernel -> composable_kernel_base",
            "hipblaslt -> hipblaslt_base",
            "rocblas -> hipblaslt_base",
            "rocblas -> rocblas_base",
            "rpp-cpu -> rpp",
        ])
    );
}

fn nixpkgs_edges_are_those_of_nix() {
    let mut found = differences(&rocm_modules(), "pkgs.rocmPackages");
    // It takes its members from the top level, which `check` reports.
    found.retain(|line| !line.starts_with("rocprof-trace-decoder -> "));
    assert_eq!(
        found,
        overrides([
            "mivisionx-cpu -> mivisionx",
            "mivisionx-hip -> mivisionx",
            "rpp-cpu -> rpp",
            "rpp-hip -> rpp",
        ])
    );
}
