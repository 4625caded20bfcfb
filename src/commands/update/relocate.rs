//! `--move`: points a source at its new home in a monorepo, and empties its hash so that it is pinned again.

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::model::{Repo, Scope, Source};
use crate::nix::syntax::places::{BindingPlace, Places};
use crate::read::Tree;
use crate::release::pins::{self, find};
use crate::release::{Pin, PinHome, Relocation};
use crate::text::{Edit, nix_list, nix_string};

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
        let repo = Repo {
            owner: relocation
                .owner
                .clone()
                .unwrap_or_else(|| pin.repo.owner.clone()),
            name: relocation.repo.clone(),
        };
        let sparse: Vec<&str> = [&*relocation.path]
            .into_iter()
            .chain(shared_folders(&pins, &repo))
            .collect();
        // A project that had its own repository keeps its layout below the new folder.
        let root = |old: &str| {
            if pin.method.sparse_checkout().is_empty() && !old.is_empty() {
                format!("{}/{old}", relocation.path)
            } else {
                relocation.path.clone()
            }
        };
        edits.extend(match pin.home {
            PinHome::Json(stored) => stored.set_values(&[
                ("owner", json!(repo.owner)),
                ("repo", json!(repo.name)),
                ("commit", json!(null)),
                ("sparse_checkout", json!(sparse)),
                ("root", json!(root(stored.root.as_deref().unwrap_or("")))),
                ("hash", json!(null)),
            ])?,
            PinHome::Inline(source) => {
                inline(source, &repo, &sparse, &root).with_context(|| {
                    format!(
                        "cannot rewrite the source of `{}`; edit it by hand",
                        pin.name
                    )
                })?
            }
        });
    }
    Ok(edits)
}

/// The folders that all of a monorepo's several packages take, such as `shared`.
fn shared_folders<'s>(pins: &[Pin<'s>], repo: &Repo) -> Vec<&'s str> {
    let lists: Vec<&[String]> = pins
        .iter()
        .filter(|pin| pin.repo == repo)
        .map(|pin| pin.method.sparse_checkout())
        .filter(|list| !list.is_empty())
        .collect();
    let is_common = |folder: &&String| {
        2 * lists.iter().filter(|list| list.contains(folder)).count() > lists.len().max(2)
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

fn inline(
    source: &Source,
    repo: &Repo,
    sparse: &[&str],
    root: &dyn Fn(&str) -> String,
) -> Result<Vec<Edit>> {
    let hash = source
        .hash
        .as_ref()
        .ok()
        .and_then(|hash| hash.locate_all())
        .context("its hash is not one string literal")?;
    let (file, places) = (&hash.file, Places::of(&hash.file)?);
    let mut sets = places.sets_around(hash.range.start);
    let (fetcher, recipe) = sets
        .next()
        .zip(sets.next())
        .context("it is not written inside its recipe")?;
    let (Some(src), Some(name)) = (
        recipe
            .binding("src")
            .filter(|src| src.span.contains(&hash.range.start)),
        fetcher.binding("repo"),
    ) else {
        bail!("it is not of the form `src = fetchFromGitHub {{ repo = …; }}`");
    };
    let replace = |binding: &BindingPlace, text: String| Edit {
        location: file.at(binding.value.clone()),
        text,
    };
    let add_after = |binding: &BindingPlace, line: String| {
        let before = &file.text[..binding.span.start];
        let space = before[before.trim_end().len()..]
            .rsplit_once('\n')
            .map_or_else(|| " ".to_owned(), |(_, indent)| format!("\n{indent}"));
        Edit {
            location: file.at(binding.span.end..binding.span.end),
            text: file.with_same_endings(&space) + &line,
        }
    };

    let mut edits = vec![
        replace(name, nix_string(&repo.name)),
        Edit {
            location: hash.clone(),
            text: String::new(),
        },
    ];
    if source.outline.owner.as_ref() != Some(&repo.owner) {
        edits.push(replace(
            fetcher
                .binding("owner")
                .context("its owner is not written there")?,
            nix_string(&repo.owner),
        ));
    }
    let list = nix_list(sparse.iter().copied());
    edits.push(fetcher.binding("sparseCheckout").map_or_else(
        || add_after(name, format!("sparseCheckout = {list};")),
        |old| replace(old, list.clone()),
    ));

    let old_root = recipe.binding("sourceRoot");
    let written = old_root.map(|old| file.text[old.value.clone()].trim_matches('"'));
    let (top, below) = match written {
        Some(written) => written.split_once('/').unwrap_or((written, "")),
        None if file.text[..recipe.span.start]
            .trim_end()
            .ends_with("finalAttrs:") =>
        {
            ("${finalAttrs.src.name}", "")
        }
        None => ("source", ""),
    };
    let new_root = format!("\"{top}/{}", &nix_string(&root(below))[1..]);
    edits.push(old_root.map_or_else(
        || add_after(src, format!("sourceRoot = {new_root};")),
        |old| replace(old, new_root.clone()),
    ));
    Ok(edits)
}
