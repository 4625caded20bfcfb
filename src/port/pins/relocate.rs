//! `--move`: points a source at its new home in a monorepo, and empties its hash so that it is pinned again.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::model::{Repo, Scope, Source};
use crate::nix::syntax::places::{BindingPlace, Places, Set};
use crate::read::Tree;
use crate::release::pins::{self, find};
use crate::release::{Pin, PinHome, Relocation};
use crate::text::{Edit, SourceFile, nix_list, nix_string};

struct NewHome<'h> {
    repo: Repo,
    directory: &'h str,
    sparse_checkout: Vec<&'h str>,
    had_own_repository: bool,
}

impl<'h> NewHome<'h> {
    fn of(relocation: &'h Relocation, pin: &Pin<'_>, pins: &[Pin<'h>]) -> Self {
        let repo = Repo {
            owner: relocation
                .owner
                .clone()
                .unwrap_or_else(|| pin.repo.owner.clone()),
            name: relocation.repo.clone(),
        };
        let directory = relocation.path.as_str();
        Self {
            sparse_checkout: [vec![directory], shared_directories(pins, &repo)].concat(),
            repo,
            directory,
            had_own_repository: pin.method.sparse_checkout().is_empty(),
        }
    }

    /// A project that had its own repository keeps its layout below the new directory.
    fn root(&self, old: &str) -> String {
        if self.had_own_repository && !old.is_empty() {
            format!("{}/{old}", self.directory)
        } else {
            self.directory.to_owned()
        }
    }
}

#[derive(Serialize)]
struct RelocatedFields<'f> {
    owner: &'f str,
    repo: &'f str,
    commit: Option<&'f str>,
    sparse_checkout: &'f [&'f str],
    root: String,
    hash: Option<&'f str>,
}

pub fn edits(tree: &Tree, scope: &Scope, relocations: &[Relocation]) -> Result<Vec<Edit>> {
    let pins = pins::collect(tree, scope);
    let mut edits = Vec::new();
    for relocation in relocations {
        let pin = find(tree, scope, &pins, &relocation.name)?;
        ensure!(
            pin.method.is_tree_of_repository(),
            "`{}` is a packed file, and not a tree of a repository",
            pin.name
        );
        let home = NewHome::of(relocation, pin, &pins);
        edits.extend(match pin.home {
            PinHome::Json(stored) => stored.set(&RelocatedFields {
                owner: &home.repo.owner,
                repo: &home.repo.name,
                commit: None,
                sparse_checkout: &home.sparse_checkout,
                root: home.root(stored.root.as_deref().unwrap_or("")),
                hash: None,
            })?,
            PinHome::Inline(source) => inline(source, &home).with_context(|| {
                format!(
                    "cannot rewrite the source of `{}`; edit it by hand",
                    pin.name
                )
            })?,
        });
    }
    Ok(edits)
}

/// The directories that all of a monorepo's several packages take, such as `shared`.
fn shared_directories<'s>(pins: &[Pin<'s>], repo: &Repo) -> Vec<&'s str> {
    let lists: Vec<&[String]> = pins
        .iter()
        .filter(|pin| pin.repo == repo)
        .map(|pin| pin.method.sparse_checkout())
        .filter(|list| !list.is_empty())
        .collect();
    let is_common = |directory: &&String| {
        2 * lists.iter().filter(|list| list.contains(directory)).count() > lists.len().max(2)
    };
    let common: std::collections::BTreeSet<&str> = lists
        .iter()
        .copied()
        .flatten()
        .filter(is_common)
        .map(String::as_str)
        .collect();
    common.into_iter().collect()
}

fn inline(source: &Source, home: &NewHome<'_>) -> Result<Vec<Edit>> {
    const FORM: &str = "it is not of the form `src = fetchFromGitHub { repo = …; }`";
    let hash = source
        .known_hash()
        .and_then(|hash| hash.locate_all())
        .context("its hash is not one string literal")?;
    let (file, places) = (&hash.file, Places::of(&hash.file)?);
    let mut sets = places.sets_around(hash.range.start);
    let (fetcher, recipe) = sets
        .next()
        .zip(sets.next())
        .context("it is not written inside its recipe")?;
    let src = recipe
        .binding("src")
        .filter(|src| src.span.contains(&hash.range.start))
        .context(FORM)?;
    let repo = fetcher.binding("repo").context(FORM)?;

    let sparse_checkout = list_beside(file, repo, &home.sparse_checkout);
    let mut edits = vec![
        Edit {
            location: hash.clone(),
            text: String::new(),
        },
        replace(file, repo, nix_string(&home.repo.name)),
        assign(file, fetcher, "sparseCheckout", sparse_checkout, repo),
        assign(
            file,
            recipe,
            "sourceRoot",
            source_root(file, recipe, home),
            src,
        ),
    ];
    if source.outline.owner.as_ref() != Some(&home.repo.owner) {
        let owner = fetcher
            .binding("owner")
            .context("its owner is not written there")?;
        edits.push(replace(file, owner, nix_string(&home.repo.owner)));
    }
    Ok(edits)
}

/// As nixfmt writes it in the set of `neighbour`: several items each get a line.
fn list_beside(file: &SourceFile, neighbour: &BindingPlace, items: &[&str]) -> String {
    let line = file.line_before(neighbour.span.start);
    if items.len() < 2 || !line.trim().is_empty() {
        return nix_list(items.iter().copied());
    }
    let lines = String::from_iter(
        items
            .iter()
            .map(|item| format!("{line}  {}\n", nix_string(item))),
    );
    file.with_same_endings(&format!("[\n{lines}{line}]"))
}

/// As a Nix string, whose first directory stays as the recipe spells it.
fn source_root(file: &SourceFile, recipe: &Set, home: &NewHome<'_>) -> String {
    let written = recipe
        .binding("sourceRoot")
        .map(|old| file.text[old.value.clone()].trim_matches('"'));
    let has_final_attrs = file.text[..recipe.span.start]
        .trim_end()
        .ends_with("finalAttrs:");
    let (top, below) = match written {
        Some(written) => written.split_once('/').unwrap_or((written, "")),
        None if has_final_attrs => ("${finalAttrs.src.name}", ""),
        None => ("source", ""),
    };
    format!("\"{top}/{}", &nix_string(&home.root(below))[1..])
}

fn replace(file: &Arc<SourceFile>, binding: &BindingPlace, text: String) -> Edit {
    Edit {
        location: file.at(binding.value.clone()),
        text,
    }
}

/// If `set` lacks the name, it goes after `neighbour`, and is laid out like that.
fn assign(
    file: &Arc<SourceFile>,
    set: &Set,
    name: &str,
    value: String,
    neighbour: &BindingPlace,
) -> Edit {
    if let Some(old) = set.binding(name) {
        return replace(file, old, value);
    }
    let before = &file.text[..neighbour.span.start];
    let space = match before[before.trim_end().len()..].rsplit_once('\n') {
        Some((_, indent)) => file.with_same_endings(&format!("\n{indent}")),
        None => " ".to_owned(),
    };
    Edit {
        location: file.at(neighbour.span.end..neighbour.span.end),
        text: format!("{space}{name} = {value};"),
    }
}
