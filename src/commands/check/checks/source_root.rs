//! Source roots that a sparse checkout leaves out.

use super::{Code, Finding, Subject};
use crate::model::build::Build;
use crate::model::{FetchOption, Package};

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in subject.packages() {
        findings.extend(
            package
                .builds
                .iter()
                .filter_map(|build| finding(subject, package, build)),
        );
    }
    findings
}

fn finding(subject: &Subject<'_>, package: &Package, build: &Build) -> Option<Finding> {
    let method = package.known_source()?.method()?;
    let written = build.source_root.as_ref().ok()?.as_ref()?;
    let root = build.root().ok()?;
    // With either option, the sparse paths do not tell which directories there are.
    if method.has(FetchOption::NonConeMode)
        || method.has(FetchOption::RootDir)
        || method.cone().has_files_of(&root)
    {
        return None;
    }
    Some(Finding::new(
        Code::SourceRoot,
        Some(package),
        written
            .places()
            .last()
            .cloned()
            .unwrap_or_else(|| subject.start_of(package)),
        format!(
            "its sourceRoot, {}, is outside its sparse paths: {}",
            root.display(),
            method.sparse_checkout().join(", ")
        ),
        "correct it, or add it to the sparse paths and pin the source again",
    ))
}
