//! Members that are taken from nixpkgs, and not from the scope.

use super::{Code, Finding, Subject};
use crate::model::Package;

const EFFECT: &str = "so per-GPU scopes and overrides do not reach it";

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in subject.packages() {
        let Some(nix) = subject.recipe(package) else {
            continue;
        };
        findings.extend(
            nix.places
                .formals
                .iter()
                .filter_map(|formal| of_argument(subject, package, &formal.name)),
        );
    }
    for (path, nix) in &subject.files {
        for span in &nix.places.selections {
            if selects_top_level_scope(&nix.file.text[span.clone()]) {
                findings.push(Finding::new(
                    Code::OutsideMember,
                    subject.owner_of(path),
                    nix.file.at(span.clone()),
                    format!("this takes a member from nixpkgs and not from this scope, {EFFECT}"),
                    "take the member as an argument, by its own name",
                ));
            }
        }
    }
    findings
}

fn of_argument(subject: &Subject<'_>, package: &Package, name: &str) -> Option<Finding> {
    if !package.argument(name)?.is_from_nixpkgs {
        return None;
    }
    // A member that is itself unknown cannot be told from nixpkgs' package of that name.
    let is_member = name != package.name
        && subject
            .scope
            .package(name)
            .is_some_and(|member| member.version.is_ok());
    let fix = if is_top_level_scope(name) {
        "take the members that it needs as arguments, by their own names"
    } else if is_member {
        "call the recipe with the scope's callPackage, or pass the member in"
    } else {
        return None;
    };
    Some(Finding::new(
        Code::OutsideMember,
        Some(package),
        subject.place_of_argument(package, name),
        format!("`{name}` comes from nixpkgs and not from this scope, {EFFECT}"),
        fix,
    ))
}

fn selects_top_level_scope(selection: &str) -> bool {
    let mut names = selection.split('.').map(str::trim);
    names.next() == Some("pkgs") && names.next().is_some_and(is_top_level_scope)
}

/// `rocmPackages`, `rocmPackages_6` and so on.
pub fn is_top_level_scope(name: &str) -> bool {
    name.strip_prefix("rocmPackages")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}
