//! Faults in `scope.toml` that only show beside the recipes.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use crate::gpu::TABLE;
use crate::scope::config::{Config, Name};
use crate::text::{Fault, did_you_mean};

/// Attributes that `nix/scope.nix` and `lib.makeScope` put in every scope.
const RESERVED: [&str; 15] = [
    "allGpuTargets",
    "callPackage",
    "forGpuTargets",
    "gpuFamilies",
    "gpuScopeNames",
    "lib",
    "localGpuTargets",
    "mkGpuPackage",
    "mkRocmPackage",
    "newScope",
    "override",
    "overrideDerivation",
    "overrideScope",
    "packages",
    "sources",
];

pub fn settings(config: &Config, recipes: &[String]) -> Vec<Fault> {
    let settings = &config.settings;
    let mut faults = Vec::new();
    let mut require = |name: &Name, word: &str, known: &BTreeSet<&str>, complaint: &str| {
        if !known.contains(word) {
            faults.push(config.fault(
                name,
                format!(
                    "`{word}` {complaint}{}",
                    did_you_mean(word, known.iter().copied())
                ),
            ));
        }
    };
    fn text(name: &Name) -> &str {
        name.get_ref()
    }
    let recipe_names: BTreeSet<&str> = recipes.iter().map(String::as_str).collect();
    for name in settings.packages.keys() {
        require(
            name,
            text(name),
            &recipe_names,
            "has no folder with a default.nix",
        );
    }
    let targets = settings
        .gpus
        .targets
        .iter()
        .map(text)
        .chain(names_in_table())
        .collect();
    for target in settings.gpus.families.values().flatten() {
        require(
            target,
            text(target),
            &targets,
            "is not among gpus.targets, or in the GPU table",
        );
    }
    let members = recipe_names
        .iter()
        .copied()
        .chain(
            settings
                .reused
                .keys()
                .chain(settings.aliases.keys())
                .map(text),
        )
        .collect();
    for target in settings.aliases.values() {
        require(target, head(text(target)), &members, "is not in the scope");
    }

    let mut taken: BTreeSet<&str> = recipe_names.iter().copied().chain(RESERVED).collect();
    let declared = settings
        .reused
        .keys()
        .chain(settings.aliases.keys())
        .chain(&settings.gpus.targets)
        .chain(settings.gpus.families.keys());
    for name in declared.filter(|name| !taken.insert(text(name))) {
        faults.push(config.fault(
            name,
            format!("the scope has another attribute named `{}`", text(name)),
        ));
    }
    for name in recipe_names.iter().filter(|name| RESERVED.contains(name)) {
        faults.push(Fault::new(
            config.file.at(0..0),
            format!("the recipe folder `{name}` has a name that every scope uses itself"),
        ));
    }
    for (name, _) in settings
        .gpus
        .families
        .iter()
        .filter(|(_, targets)| targets.is_empty())
    {
        faults.push(config.fault(name, "a family needs at least one target"));
    }
    for name in settings.aliases.keys() {
        let next = |current: &&Name| settings.aliases.get(head(text(current)));
        let mut chain = std::iter::successors(settings.aliases.get(text(name)), next)
            .take(settings.aliases.len());
        if chain.any(|target| head(text(target)) == text(name)) {
            faults.push(config.fault(name, "this alias leads back to itself"));
        }
    }
    for (name, reused) in &settings.reused {
        if !Path::new(reused.file.as_deref().unwrap_or(text(name)))
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            faults.push(config.fault(
                name,
                "its file must be a plain path below nixpkgs' rocm-modules",
            ));
        }
    }
    faults
}

/// No fault, since a GPU may be newer than the table; but more often it is mistyped.
pub fn targets_beyond_table(config: &Config) -> Vec<Fault> {
    let warn = |name: &Name| {
        let hint = did_you_mean(name.get_ref(), names_in_table());
        config.fault(
            name,
            format!("`{}` is not in the GPU table{hint}", name.get_ref()),
        )
    };
    config
        .settings
        .gpus
        .targets
        .iter()
        .filter(|name| TABLE.processor(name.get_ref()).is_none())
        .map(warn)
        .collect()
}

fn names_in_table<'t>() -> impl Iterator<Item = &'t str> {
    TABLE.processors().map(|processor| processor.name.as_str())
}

/// `llvm` in `llvm.openmp`.
fn head(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}
