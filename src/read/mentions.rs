//! The places of a scope that name a patch, whether or not a build reaches them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::references::{NixFile, found_in_code};
use crate::model::Package;
use crate::model::build::{Patch, is_patch_file};
use crate::text::Location;

pub struct Mention<'n> {
    pub nix: &'n NixFile,
    pub place: Location,
    /// If it is a whole item of a list.
    pub item: Option<Range<usize>>,
}

pub struct Mentions<'n> {
    /// Those by which the users have it.
    pub of_users: Vec<Mention<'n>>,
    /// They may be behind an option that is off, or in a path that is put together.
    pub others: Vec<Mention<'n>>,
}

impl<'n> Mentions<'n> {
    pub fn find(files: &'n BTreeMap<PathBuf, NixFile>, patch: &Patch, users: &[&Package]) -> Self {
        let all = Vec::from_iter(files.values().flat_map(|nix| mentions_in(nix, patch)));
        let count_in = |file: &Path| {
            all.iter()
                .filter(|mention| mention.place.file.path == file)
                .count()
        };
        let recipes = Vec::from_iter(users.iter().filter_map(|user| user.file.as_deref()));
        // Of two in one recipe, either may be the one that its build reaches.
        let is_clear = recipes.iter().all(|recipe| count_in(recipe) == 1);
        let is_only = all.len() == 1;
        let (of_users, others) = all.into_iter().partition(|mention| {
            is_only || (is_clear && recipes.contains(&mention.place.file.path.as_path()))
        });
        Self { of_users, others }
    }
}

pub(super) fn mentions_in<'n>(nix: &'n NixFile, patch: &Patch) -> Vec<Mention<'n>> {
    let item_around = |offset: usize| {
        let mut items = nix.places.list_items.iter();
        items.rfind(|item| item.contains(&offset)).cloned()
    };
    match patch {
        Patch::Local(path) => {
            let literals = nix
                .places
                .paths
                .iter()
                .filter(|literal| literal.target == *path);
            let whole = literals.map(|literal| Mention {
                nix,
                place: nix.file.at(literal.span.clone()),
                item: item_around(literal.span.start).filter(|item| *item == literal.span),
            });
            let pieces = names_in_strings(nix, path).into_iter();
            whole
                .chain(pieces.map(|place| Mention {
                    nix,
                    place,
                    item: None,
                }))
                .collect()
        }
        Patch::Remote(remote) => {
            // The hash is the one value that each call has for itself.
            let hash = remote.hash.as_ref().and_then(|hash| hash.first_place());
            let is_call = |item: &Range<usize>| {
                nix.file.text[item.clone()]
                    .trim_start_matches(['(', ' '])
                    .starts_with("fetch")
            };
            let here = hash.filter(|place| place.file.path == nix.file.path);
            Vec::from_iter(here.map(|place| Mention {
                nix,
                place: place.clone(),
                item: item_around(place.range.start).filter(is_call),
            }))
        }
    }
}

/// Where the file's name may be appended to a path, as in `../other + "/fix.patch"`.
fn names_in_strings(nix: &NixFile, path: &Path) -> Vec<Location> {
    let may_lead_there = nix
        .places
        .paths
        .iter()
        .any(|literal| literal.target != path && path.starts_with(&literal.target));
    let Some(name) = path.file_name().filter(|_| may_lead_there) else {
        return Vec::new();
    };
    let pattern = format!(
        r#"["/]({})(?:[^\w.-]|$)"#,
        regex_lite::escape(&name.to_string_lossy())
    );
    let mut places = found_in_code(&nix.file.path, &pattern);
    places.retain(|place| {
        !nix.places
            .paths
            .iter()
            .any(|literal| literal.known.contains(&place.range.start))
    });
    places
}

/// The patches that a recipe names, and that none of `used` is.
pub fn unused_in(recipe: &NixFile, used: &[&Patch]) -> Vec<Location> {
    let files = recipe
        .places
        .paths
        .iter()
        .filter(|literal| is_patch_file(&literal.target));
    let fetches = recipe.places.calls.iter().filter(|[function, _]| {
        let name = recipe.file.text[function.clone()].rsplit('.').next();
        matches!(name, Some("fetchpatch" | "fetchpatch2"))
    });
    let reached = Vec::from_iter(used.iter().flat_map(|patch| mentions_in(recipe, patch)));
    let spans = files
        .map(|literal| literal.span.clone())
        .chain(fetches.map(|[function, argument]| function.start..argument.end));
    let is_in = |span: &Range<usize>, place: &Location| {
        place.file.path == recipe.file.path && span.contains(&place.range.start)
    };
    let has_url_in = |span: &Range<usize>, patch: &Patch| matches!(patch, Patch::Remote(remote) if remote.url.places().any(|place| is_in(span, place)));
    spans
        .filter(|span| {
            !reached.iter().any(|mention| is_in(span, &mention.place))
                && !used.iter().any(|patch| has_url_in(span, patch))
        })
        .map(|span| recipe.file.at(span))
        .collect()
}
