//! Packages that build for other GPUs than their scope's.

use std::collections::BTreeSet;

use super::{Finding, Subject};
use crate::gpu::Target;
use crate::preflight::replacement_texts;
use crate::scope::model::Package;

fn gpus_named_by(package: &Package) -> BTreeSet<String> {
    let texts = package.builds.iter().flat_map(|build| {
        build
            .settings
            .iter()
            .map(|setting| setting.text.clone())
            .chain(replacement_texts(build))
    });
    let in_text = |text: String| {
        Vec::from_iter(
            text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
                .filter_map(Target::named_in)
                .map(|gpu| gpu.processor),
        )
    };
    texts.flat_map(in_text).collect()
}

/// Looks at each package in the scope of one GPU.
pub fn fixed(subject: &Subject<'_>) -> Vec<Finding> {
    let probe = subject
        .tree
        .gpus()
        .ok()
        .and_then(|gpus| gpus.targets.last().cloned());
    let Some((inner, gpu)) =
        probe.and_then(|gpu| Some((subject.tree.read_inner_builds(&gpu).ok()?, gpu)))
    else {
        return Vec::new();
    };
    let finding = |outer: &Package| {
        let package = inner.package(&outer.name)?;
        let named = gpus_named_by(package);
        let formal = subject.recipe(outer).and_then(|nix| {
            Some((
                nix,
                nix.places
                    .formals
                    .iter()
                    .find(|formal| formal.name == "gpuTargets")?,
            ))
        });
        let default = formal.and_then(|(nix, formal)| {
            Some(nix.file.text[formal.default.clone()?].replace(char::is_whitespace, ""))
        });
        // One other GPU is a stand-in for a scope that the package does not support.
        let message = match named.iter().filter(|other| **other != gpu).count() {
            2.. => format!(
                "in the {gpu} scope it builds for {}",
                Vec::from_iter(named).join(", ")
            ),
            _ if named.is_empty()
                && default.is_some_and(|default| default == "[]")
                && !package
                    .arguments
                    .iter()
                    .any(|(name, _)| name == "gpuTargets") =>
            {
                format!(
                    "its `gpuTargets` is empty in every scope, so in the {gpu} scope it gets upstream's default GPUs"
                )
            }
            _ => return None,
        };
        let place = formal.map_or_else(
            || subject.start_of(outer),
            |(nix, formal)| nix.file.at(formal.span.clone()),
        );
        Some(Finding::new(
            "fixed-targets",
            Some(outer),
            place,
            message,
            "take the list from `clr.localGpuTargets or clr.gpuTargets`",
        ))
    };
    subject.packages().filter_map(finding).collect()
}
