//! Adds a package to a recipe's arguments and inputs.

use std::ops::Range;

use anyhow::Result;

use super::draft::Draft;
use crate::disk::place_inside;
use crate::nix;
use crate::nix::syntax::places::Set;
use crate::read::references::NixFile;
use crate::text::{Change, Edit, changes_from_edits, nix_attr};

/// No change where the recipe has no plain place for it.
pub fn add(draft: &Draft<'_>, package: &str, attribute: &str, list: &str) -> Result<Vec<Change>> {
    let edits = own_recipe(draft, package)
        .filter(|_| nix_attr(attribute) == attribute)
        .and_then(|recipe| {
            Some([
                argument(&recipe, attribute)?,
                input(&recipe, attribute, list)?,
            ])
        });
    let Some(edits) = edits else {
        return Ok(Vec::new());
    };
    let (old, changes) = (&edits[0].location.file, changes_from_edits(&edits)?);
    if !nix::format(&old.text).is_ok_and(|formatted| formatted == old.text) {
        return Ok(changes);
    }
    let mut formatted = Vec::new();
    for change in changes {
        let new = String::from_utf8(change.new.unwrap_or_default())?;
        formatted.extend(Change::between(
            &change.path,
            Some(old.clone()),
            nix::format(&new)?,
        ));
    }
    Ok(formatted)
}

/// One in the scope that builds this source and no other.
fn own_recipe(draft: &Draft<'_>, name: &str) -> Option<NixFile> {
    let package = draft.scope.package(name)?;
    let file = package
        .file
        .as_ref()
        .filter(|file| place_inside(&draft.tree.root, file).is_some())?;
    let mut callers = draft
        .scope
        .without_aliases()
        .filter(|other| other.file == package.file);
    let is_alone = package.builds.iter().all(|build| build.member.is_none())
        && callers.all(|other| other.shares_source_with(package));
    NixFile::read(file).ok().filter(|_| is_alone)
}

fn insertion(recipe: &NixFile, offset: usize, text: String) -> Edit {
    Edit {
        location: recipe.file.at(offset..offset),
        text: recipe.file.with_same_endings(&text),
    }
}

/// What goes before a like neighbour of `span`: a new line if it starts its own, and else a space.
fn spacing(recipe: &NixFile, span: &Range<usize>) -> String {
    let indent = recipe.file.line_before(span.start);
    if indent.trim().is_empty() {
        format!("\n{indent}")
    } else {
        " ".to_owned()
    }
}

/// After the last argument that has no default.
fn argument(recipe: &NixFile, attribute: &str) -> Option<Edit> {
    let last = recipe
        .places
        .formals
        .iter()
        .rfind(|formal| formal.default.is_none())?;
    let text = match recipe.file.line_before(last.span.start) {
        lead if lead.trim() == "," => format!("\n{lead}{attribute}"),
        _ => format!(",{}{attribute}", spacing(recipe, &last.span)),
    };
    recipe
        .formal(attribute)
        .is_none()
        .then(|| insertion(recipe, last.span.end, text))
}

/// The outermost set with a `pname`, if there is just one.
fn derivation(recipe: &NixFile) -> Option<&Set> {
    let mut named = recipe
        .places
        .sets
        .iter()
        .filter(|set| set.binding("pname").is_some());
    let first = named.next()?;
    named
        .all(|other| first.span.contains(&other.span.start))
        .then_some(first)
}

fn input(recipe: &NixFile, attribute: &str, list: &str) -> Option<Edit> {
    let (set, text) = (derivation(recipe)?, &recipe.file.text);
    let Some(binding) = set.binding(list) else {
        // It may be inherited.
        let neighbour = set
            .binding("src")
            .or(set.binding("pname"))
            .filter(|_| !text[set.span.clone()].contains(list))?;
        let line = format!(
            "{}{list} = [ {attribute} ];",
            spacing(recipe, &neighbour.span)
        );
        return Some(insertion(recipe, neighbour.span.end, line));
    };
    let start = binding.value.start;
    text[start..].starts_with('[').then_some(())?;
    let first = recipe
        .places
        .list_items
        .iter()
        .find(|item| item.start > start && text[start + 1..item.start].trim().is_empty());
    let space = first.map_or(" ".to_owned(), |item| spacing(recipe, item));
    let after = if text[start + 1..].starts_with(char::is_whitespace) {
        ""
    } else {
        " "
    };
    Some(insertion(
        recipe,
        start + 1,
        format!("{space}{attribute}{after}"),
    ))
}
