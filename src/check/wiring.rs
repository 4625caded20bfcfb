//! How the members reach each other.

use super::{Finding, Subject};
use crate::scope::graph::Graph;

/// `rocmPackages`, `rocmPackages_6` and so on.
fn is_top_level_scope(name: &str) -> bool {
    name.strip_prefix("rocmPackages")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}

pub fn outside_members(subject: &Subject<'_>) -> Vec<Finding> {
    const EFFECT: &str = "so per-GPU scopes and overrides do not reach it";
    let mut findings = Vec::new();
    for package in subject.packages() {
        let Some(nix) = subject.recipe(package) else {
            continue;
        };
        for formal in nix
            .places
            .formals
            .iter()
            .filter(|formal| package.arguments.contains(&(formal.name.clone(), true)))
        {
            // A member that is itself unknown cannot be told from nixpkgs' package of that name.
            let is_member = subject
                .scope
                .package(&formal.name)
                .is_some_and(|member| member.version.is_ok() && member.name != package.name);
            let mend = match (is_top_level_scope(&formal.name), is_member) {
                (true, _) => "take the members that it needs as arguments, by their own names",
                (_, true) => "call the recipe with the scope's callPackage, or pass the member in",
                _ => continue,
            };
            let message = format!(
                "`{}` comes from nixpkgs and not from this scope, {EFFECT}",
                formal.name
            );
            findings.push(Finding::new(
                "outside-member",
                Some(package),
                nix.file.at(formal.span.clone()),
                message,
                mend,
            ));
        }
    }
    for (path, nix) in &subject.files {
        for span in &nix.places.selections {
            let mut names = nix.file.text[span.clone()].split('.').map(str::trim);
            if names.next() == Some("pkgs") && names.next().is_some_and(is_top_level_scope) {
                let message =
                    format!("this takes a member from nixpkgs and not from this scope, {EFFECT}");
                findings.push(Finding::new(
                    "outside-member",
                    subject.owner_of(path),
                    nix.file.at(span.clone()),
                    message,
                    "take the member as an argument, by its own name",
                ));
            }
        }
    }
    findings
}

pub fn cycles(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |cycle: Vec<&str>| {
        let package = subject.scope.package(cycle[0])?;
        let takes_next = subject.recipe(package).and_then(|nix| {
            Some(
                nix.file.at(nix
                    .places
                    .formals
                    .iter()
                    .find(|formal| formal.name == cycle[1])?
                    .span
                    .clone()),
            )
        });
        let message = format!("these packages need each other: {}", cycle.join(" -> "));
        Some(Finding::new(
            "cycle",
            Some(package),
            takes_next.unwrap_or_else(|| subject.start_of(package)),
            message,
            "drop one dependency, or take only that package's `src`",
        ))
    };
    Graph::of(subject.scope)
        .cycles()
        .into_iter()
        .filter_map(finding)
        .collect()
}
