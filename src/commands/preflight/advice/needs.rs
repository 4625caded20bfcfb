//! Packages, programs and downloads that upstream newly asks for, and that the recipe does not bring.

use super::inputs::{attributes_for, stem};
use super::{Adviser, Remark, Step};
use crate::replay::cmake::{Need, NeedKind};

fn call(kind: NeedKind, name: &str, need: &Need) -> String {
    let required = if need.is_required { " REQUIRED" } else { "" };
    match kind {
        NeedKind::Package => format!("find_package({name}{required})"),
        NeedKind::PkgConfig => format!("pkg_check_modules({name}{required})"),
        NeedKind::Program => format!("find_program({name}{required})"),
        NeedKind::FetchContent => format!("FetchContent_Declare({name})"),
        NeedKind::ExternalProject => format!("ExternalProject_Add({name})"),
        NeedKind::Python => format!("Python's {name}"),
    }
}

/// Of programs such as `python3.12-config` and `python3.13-config`, a project takes whichever it finds.
fn is_same(kind: NeedKind, a: &str, b: &str) -> bool {
    let plain = |name: &str| {
        stem(name).replace(
            |letter: char| kind == NeedKind::Program && letter.is_ascii_digit(),
            "",
        )
    };
    plain(a) == plain(b)
}

fn is_download(kind: NeedKind) -> bool {
    matches!(kind, NeedKind::FetchContent | NeedKind::ExternalProject)
}

impl Adviser<'_> {
    pub(super) fn new_needs(&self, step: &Step<'_>) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for ((kind, name), need) in &step.new.facts.needs {
            // The same under another spelling, or by another call, was met at the old release.
            let was_needed = step.old.facts.needs.iter().any(|((old_kind, _), old)| {
                is_download(*old_kind) == is_download(*kind)
                    && old.is_required >= need.is_required
                    && old
                        .names
                        .iter()
                        .any(|old| need.names.iter().any(|new| is_same(*kind, old, new)))
            });
            // An input does not stop a download.
            if was_needed
                || (!is_download(*kind) && need.names.iter().any(|name| step.inputs.has(name)))
            {
                continue;
            }
            let condition = if need.is_conditional {
                ", under a condition"
            } else {
                ""
            };
            let effect = if is_download(*kind) {
                "a build cannot download it"
            } else {
                "the recipe does not have it"
            };
            let message = format!(
                "new at {}{condition}, and {effect}{}",
                need.place,
                self.suggestion(*kind, need)
            );
            remarks.push((call(*kind, name, need), message));
        }
        remarks
    }

    fn suggestion(&self, kind: NeedKind, need: &Need) -> String {
        let in_scope = |name: &String| {
            let is_it = |attribute: &str| {
                self.scope
                    .packages
                    .iter()
                    .find(|package| stem(&package.name) == stem(attribute))
            };
            attributes_for(name)
                .into_iter()
                .find_map(is_it)
                .map(|package| format!("; the scope has `{}`", package.name))
        };
        let in_nixpkgs = |name: &String| {
            Some(format!(
                "; nixpkgs has `{}`",
                self.nixpkgs().attribute(name, kind == NeedKind::Python)?
            ))
        };
        need.names
            .iter()
            .find_map(|name| in_scope(name).or_else(|| in_nixpkgs(name)))
            .unwrap_or_default()
    }
}
