//! Packages that bring another release of ROCm into the builds of a fork.

use super::outside_member::is_top_level_scope;
use super::{Code, Finding, Subject};
use crate::model::graph::Graph;
use crate::model::{Origin, Package};
use crate::read::references::NixFile;
use crate::release::Tag;
use crate::release::membership::{AMDS_PREFIXES, packages_on_release};
use crate::text::Location;

const USERS_NAMED: usize = 3;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let Some((name, release)) = subject.moved_fork() else {
        return Vec::new();
    };
    let (graph, members) = (
        Graph::of(&subject.scope),
        packages_on_release(subject.tree, &subject.scope),
    );
    let mut findings = Vec::new();
    for package in subject.scope.without_aliases() {
        let Some((place, cause, fix)) = old_set_in(subject, package, &name)
            .or_else(|| other_tag_of(subject, package, &release))
        else {
            continue;
        };
        let is_user = |member: &&str| {
            subject
                .scope
                .owner_of(member)
                .is_some_and(|owner| owner == member)
                && graph.needs(member).contains(&package.name.as_str())
        };
        let users = Vec::from_iter(members.iter().copied().filter(is_user));
        if users.is_empty() {
            continue;
        }
        let more = if users.len() > USERS_NAMED {
            format!(" and {} more", users.len() - USERS_NAMED)
        } else {
            String::new()
        };
        let users = users[..users.len().min(USERS_NAMED)].join(", ");
        let is_own = package
            .file
            .as_ref()
            .is_none_or(|file| file.starts_with(&subject.tree.root));
        let fix = if is_own {
            fix
        } else {
            format!(
                "copy it with `rocm-scope fork {}` on the old scope; then {fix}",
                package.name
            )
        };
        let message = format!(
            "{cause}, so the build of {users}{more} has two releases, beside {}",
            release.text
        );
        findings.push(Finding::new(
            Code::TwoReleases,
            Some(package),
            place,
            message,
            fix,
        ));
    }
    findings
}

/// A place, what is wrong there, and its fix.
type Cause = (Location, String, String);

fn old_set_in(subject: &Subject<'_>, package: &Package, own_name: &str) -> Option<Cause> {
    let mut outside = package
        .arguments
        .iter()
        .filter(|argument| argument.is_from_nixpkgs);
    let set = &outside
        .find(|argument| is_top_level_scope(&argument.name) && argument.name != own_name)?
        .name;
    let recipe = package
        .file
        .as_ref()
        .and_then(|file| NixFile::read(file).ok());
    let place = recipe.and_then(|nix| Some(nix.file.at(nix.formal(set)?.span.clone())));
    Some((
        place.unwrap_or_else(|| subject.start_of(package)),
        format!("it takes packages from `{set}`"),
        "take the members that it needs as arguments, by their own names".to_owned(),
    ))
}

fn other_tag_of(subject: &Subject<'_>, package: &Package, release: &Tag) -> Option<Cause> {
    let rev = package
        .known_source()?
        .origin
        .as_ref()
        .ok()
        .and_then(Origin::revision)?;
    Tag::parse(&rev.text)
        .filter(|tag| AMDS_PREFIXES.contains(&tag.prefix()) && tag.version != release.version)?;
    let fix = format!(
        "run `rocm-scope bump {} --to {}`",
        package.name, release.text
    );
    Some((
        subject.place_of(package, rev),
        format!("it is on {}", rev.text),
        fix,
    ))
}
