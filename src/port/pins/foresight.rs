//! What a move is sure to need beside its pins: new homes in a monorepo, and padding for short versions.

use anyhow::Result;

use crate::binaries::update::sdk::is_sdk;
use crate::model::{Repo, Revision, Scope};
use crate::read::Tree;
use crate::read::references::NixFile;
use crate::release::{Pin, Planner, Relocation, Request, Tag, pins};
use crate::text::Edit;
use crate::upstream::Upstream;
use crate::upstream::moved_projects::ProjectFolders;

#[derive(Default)]
pub struct Foresight {
    /// The tag that the whole set goes to.
    pub release: Option<String>,
    pub relocations: Vec<Relocation>,
    /// Each with its package.
    pub paddings: Vec<(String, Edit)>,
}

pub fn foresee(
    tree: &Tree,
    scope: &Scope,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<Foresight> {
    let (pins, mut tagged) = (pins::collect(tree, scope), request.clone());
    tagged.names.retain(|name| !is_sdk(tree, name));
    tagged
        .hold
        .retain(|name| pins::find(tree, scope, &pins, name).is_ok());
    if tagged.names.is_empty() && !request.names.is_empty() {
        return Ok(Foresight::default());
    }
    let planner = Planner::new(tree, scope, &pins, &tagged)?;
    let plan = planner.plan(&upstream.listings(planner.repos())?)?;

    let mut foresight = Foresight {
        release: plan.release.map(|release| release.to),
        ..Foresight::default()
    };
    let is_named = |pin: &Pin<'_>| {
        request
            .relocations
            .iter()
            .any(|relocation| pin.answers_to(&relocation.name))
    };
    for lack in plan
        .untagged
        .iter()
        .filter(|lack| lack.pin.method.sparse_checkout().is_empty() && !is_named(lack.pin))
    {
        foresight.relocations.extend(certain_home(
            upstream,
            planner.anchors(),
            &pins,
            lack.pin,
            &lack.tag,
        )?);
    }
    let targets = plan
        .moves
        .iter()
        .map(|step| (step.pin, &step.to.rev))
        .chain(plan.untagged.iter().map(|lack| (lack.pin, &lack.tag)));
    for (pin, _) in targets
        .filter(|(_, tag)| Tag::parse(tag).is_some_and(|tag| tag.number().split('.').count() < 3))
    {
        for package in pin
            .packages
            .iter()
            .filter(|package| package.alias_of.is_none())
        {
            let recipe = package
                .file
                .as_ref()
                .filter(|file| file.starts_with(&tree.root))
                .and_then(|file| NixFile::read(file).ok());
            foresight.paddings.extend(
                recipe
                    .iter()
                    .flat_map(paddings)
                    .map(|edit| (package.name.clone(), edit)),
            );
        }
    }
    Ok(foresight)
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
    let homes = ProjectFolders::among(upstream, &revisions);
    let is_free = |(repo, folder): &(&Repo, &str)| {
        !pins.iter().any(|other| {
            other.repo == *repo
                && other
                    .method
                    .sparse_checkout()
                    .iter()
                    .any(|taken| taken == folder)
        })
    };
    let home = homes
        .only_project_called(&[&pin.name, &pin.repo.name])
        .filter(|_| pin.method.is_tree_of_repository() && !pin.packages.is_empty());
    Ok(home.filter(is_free).map(|(repo, folder)| Relocation {
        name: pin.name.clone(),
        owner: Some(repo.owner.clone()),
        repo: repo.name.clone(),
        path: folder.to_owned(),
    }))
}

/// `lib.versions.patch` fails on a version of two numbers.
fn paddings(recipe: &NixFile) -> Vec<Edit> {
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
