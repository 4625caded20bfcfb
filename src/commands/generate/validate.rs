//! Faults in `scope.toml` that only show beside the recipes.

use std::collections::BTreeSet;
use std::path::Path;

use crate::model::builder::Preset;
use crate::model::config::{CkSettings, Config, Settings, SpannedText};
use crate::model::gpu::TABLE;
use crate::text::{Fault, did_you_mean, is_plain_path};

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
    let recipes: Names<'_> = recipes.iter().map(String::as_str).collect();
    [
        unknown_names(config, &recipes),
        taken_names(config, &recipes),
        empty_families(config),
        alias_loops(config),
        odd_files(config),
    ]
    .concat()
}

type Names<'n> = BTreeSet<&'n str>;

fn text(name: &SpannedText) -> &str {
    name.get_ref()
}

fn unknown_names(config: &Config, recipes: &Names<'_>) -> Vec<Fault> {
    let settings = &config.settings;
    let mut faults = Vec::new();
    let mut require = |name: &SpannedText, word: &str, known: &Names<'_>, problem: &str| {
        if !known.contains(word) {
            let hint = did_you_mean(word, known.iter().copied());
            faults.push(config.fault(name, format!("`{word}` {problem}{hint}")));
        }
    };
    for name in settings.packages.keys() {
        require(
            name,
            text(name),
            recipes,
            "has no directory with a default.nix",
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
    let mut members = recipes.clone();
    members.extend(
        settings
            .reused
            .keys()
            .chain(settings.aliases.keys())
            .map(text),
    );
    for target in settings.aliases.values() {
        require(target, head(text(target)), &members, "is not in the scope");
    }
    faults
}

fn taken_names(config: &Config, recipes: &Names<'_>) -> Vec<Fault> {
    let Settings {
        reused,
        aliases,
        gpus,
        ..
    } = &config.settings;
    let mut faults = Vec::new();
    let mut taken: Names<'_> = recipes.iter().copied().chain(RESERVED).collect();
    for name in reused
        .keys()
        .chain(aliases.keys())
        .chain(&gpus.targets)
        .chain(gpus.families.keys())
    {
        if !taken.insert(text(name)) {
            faults.push(config.fault(
                name,
                format!("the scope has another attribute named `{}`", text(name)),
            ));
        }
    }
    for name in recipes.iter().filter(|name| RESERVED.contains(name)) {
        let message =
            format!("the recipe directory `{name}` has a name that every scope uses itself");
        faults.push(Fault::new(config.file.at(0..0), message));
    }
    faults
}

fn empty_families(config: &Config) -> Vec<Fault> {
    let empty = config
        .settings
        .gpus
        .families
        .iter()
        .filter(|(_, targets)| targets.is_empty());
    empty
        .map(|(name, _)| config.fault(name, "a family needs at least one target"))
        .collect()
}

fn alias_loops(config: &Config) -> Vec<Fault> {
    let aliases = &config.settings.aliases;
    let mut faults = Vec::new();
    for (name, first) in aliases {
        let chain = std::iter::successors(Some(first), |target| aliases.get(head(text(target))));
        if chain
            .take(aliases.len())
            .any(|target| head(text(target)) == text(name))
        {
            faults.push(config.fault(name, "this alias leads back to itself"));
        }
    }
    faults
}

fn odd_files(config: &Config) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, reused) in &config.settings.reused {
        if !is_plain_path(Path::new(reused.file.as_deref().unwrap_or(text(name)))) {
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
    let warn = |name: &SpannedText| {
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

/// A stored plan takes nothing from the machine that generates it.
pub fn unstated_machine(config: &Config) -> Vec<Fault> {
    let is_unstated = |ck: &&CkSettings| {
        ck.builder == Preset::Local && (ck.cores.is_none() || ck.memory.is_none())
    };
    let message = "for the stored plan, the builder `local` has the cores and the memory of `hydra-big`; \
        state ck.cores and ck.memory";
    let unstated = config.settings.ck.iter().filter(is_unstated);
    unstated
        .map(|_| Fault::new(config.file.first_line(), message))
        .collect()
}

fn names_in_table<'t>() -> impl Iterator<Item = &'t str> {
    TABLE.processors().map(|processor| processor.name.as_str())
}

/// `llvm` in `llvm.openmp`.
fn head(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}
