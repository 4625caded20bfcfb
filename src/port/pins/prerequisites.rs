//! What a move is sure to need beside its pins: a project's new place in a monorepo, and padding for short versions.

use anyhow::Result;

use crate::model::{Repo, Revision};
use crate::read::Tree;
use crate::read::references::NixFile;
use crate::release::{MovePlan, Pin, Planner, Relocation, Request, Tag};
use crate::text::Edit;
use crate::upstream::Upstream;
use crate::upstream::moved_projects::ProjectDirectories;

/// For the projects whose own repository lacks the tag.
pub fn relocations(
    upstream: &Upstream<'_>,
    planner: &Planner<'_>,
    plan: &MovePlan<'_>,
    pins: &[Pin<'_>],
    request: &Request,
) -> Result<Vec<Relocation>> {
    let mut found = Vec::new();
    for lack in &plan.untagged {
        if lack.pin.method.sparse_checkout().is_empty() && !request.relocates(lack.pin) {
            found.extend(certain_home(
                upstream,
                planner.anchors(),
                pins,
                lack.pin,
                &lack.tag,
            )?);
        }
    }
    Ok(found)
}

/// Each with its package.
pub fn paddings(tree: &Tree, plan: &MovePlan<'_>) -> Vec<(String, Edit)> {
    let is_short = |tag: Tag| tag.number().split('.').count() < 3;
    let moves = plan
        .moves
        .iter()
        .filter(|step| Tag::parse(&step.to.rev).is_some_and(is_short));
    let mut paddings = Vec::new();
    for package in moves.flat_map(|step| &step.pin.packages) {
        let recipe = package
            .file
            .as_ref()
            .filter(|file| package.alias_of.is_none() && file.starts_with(&tree.root))
            .and_then(|file| tree.nix_file(file).ok());
        let edits = recipe.iter().flat_map(paddings_in);
        paddings.extend(edits.map(|edit| (package.name.clone(), edit)));
    }
    paddings
}

/// The one project of the monorepos that has the name of the pin or of its repository, and that no pin takes.
fn certain_home(
    upstream: &Upstream<'_>,
    anchors: &[&Repo],
    pins: &[Pin<'_>],
    pin: &Pin<'_>,
    tag: &str,
) -> Result<Option<Relocation>> {
    let mut revisions = Vec::new();
    for repo in anchors.iter().filter(|repo| **repo != pin.repo) {
        let tags = upstream.tags(repo)?;
        revisions.extend(
            tags.contains_key(tag)
                .then(|| Revision::listed(repo, tag, &tags)),
        );
    }
    let homes = ProjectDirectories::among(upstream, &revisions);
    let is_free = |(repo, directory): &(&Repo, &str)| {
        !pins.iter().any(|other| {
            other.repo == *repo
                && other
                    .method
                    .sparse_checkout()
                    .iter()
                    .any(|taken| taken == directory)
        })
    };
    let home = homes
        .only_project_called(&[&pin.name, &pin.repo.name])
        .filter(|_| pin.method.is_tree_of_repository() && !pin.packages.is_empty());
    Ok(home.filter(is_free).map(|(repo, directory)| Relocation {
        name: pin.name.clone(),
        owner: Some(repo.owner.clone()),
        repo: repo.name.clone(),
        path: directory.to_owned(),
    }))
}

/// `lib.versions.patch` fails on a version of two numbers.
fn paddings_in(recipe: &NixFile) -> Vec<Edit> {
    let text = &recipe.file.text;
    let padded = |[function, argument]: &[std::ops::Range<usize>; 2]| {
        let versions = text[function.clone()]
            .strip_suffix(".patch")
            .filter(|set| set.ends_with("versions"))?;
        let version =
            Some(&text[argument.clone()]).filter(|version| version.ends_with("version"))?;
        Some(Edit {
            location: recipe.file.at(argument.clone()),
            text: format!("({versions}.pad 3 {version})"),
        })
    };
    recipe.places.calls.iter().filter_map(padded).collect()
}
