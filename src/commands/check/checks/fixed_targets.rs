//! Packages that build for other GPUs than their scope's.

use std::collections::BTreeSet;

use super::{Code, Finding, Subject};
use crate::model::Package;
use crate::model::gpu::Target;
use crate::read::references::NixFile;
use crate::replay::replacement_texts;

const ARGUMENT: &str = "gpuTargets";

/// Looks at each package in the scope of one GPU.
pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let Some(gpu) = subject
        .tree
        .gpus()
        .ok()
        .and_then(|mut gpus| gpus.targets.pop())
    else {
        return Vec::new();
    };
    let Ok(inner) = subject.tree.read_inner_builds(&gpu) else {
        return Vec::new();
    };
    let findings = subject
        .packages()
        .filter_map(|outer| finding(subject, outer, inner.package(&outer.name)?, &gpu));
    findings.collect()
}

/// `inner` is the package as the scope of `gpu` has it.
fn finding(subject: &Subject<'_>, outer: &Package, inner: &Package, gpu: &str) -> Option<Finding> {
    let named = gpus_named_by(inner);
    // One other GPU is a stand-in for a scope that the package does not support.
    let message = if named.iter().filter(|other| *other != gpu).count() > 1 {
        format!(
            "in the {gpu} scope it builds for {}",
            Vec::from_iter(named).join(", ")
        )
    } else if named.is_empty()
        && inner.argument(ARGUMENT).is_none()
        && subject.recipe(outer).is_some_and(has_empty_default)
    {
        format!(
            "its `{ARGUMENT}` is empty in every scope, so in the {gpu} scope it gets upstream's default GPUs"
        )
    } else {
        return None;
    };
    Some(Finding::new(
        Code::FixedTargets,
        Some(outer),
        subject.place_of_argument(outer, ARGUMENT),
        message,
        "take the list from `clr.localGpuTargets or clr.gpuTargets`",
    ))
}

fn has_empty_default(recipe: &NixFile) -> bool {
    let default = recipe
        .formal(ARGUMENT)
        .and_then(|formal| formal.default.clone());
    default.is_some_and(|span| recipe.file.text[span].replace(char::is_whitespace, "") == "[]")
}

fn gpus_named_by(package: &Package) -> BTreeSet<String> {
    let mut gpus = BTreeSet::new();
    for build in &package.builds {
        let settings = build.settings.iter().map(|setting| setting.text.clone());
        for text in settings.chain(replacement_texts(build)) {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            gpus.extend(words.filter_map(Target::named_in).map(|gpu| gpu.processor));
        }
    }
    gpus
}
