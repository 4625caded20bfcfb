//! The changes to patch files and recipes that the patches' outcomes ask for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::disk::place_inside;
use crate::model::Package;
use crate::model::build::Patch;
use crate::nix::syntax::comments;
use crate::port::preflight::fix::removal;
use crate::read::Tree;
use crate::read::mentions::Mentions;
use crate::read::references::{NixFile, nix_files};
use crate::text::{Change, Edit, changes_from_edits, joined_removals, relative_path};

/// One that Nix takes as a path, and in the store.
pub fn file_name_of(patch: &Patch) -> String {
    let name = patch.name();
    let without_query = name.split(['?', '#']).next().unwrap_or_default();
    let plain = without_query.replace(
        |letter: char| !letter.is_ascii_alphanumeric() && !"+-._".contains(letter),
        "-",
    );
    let plain = plain.trim_start_matches('.');
    if plain.ends_with(".patch") || plain.ends_with(".diff") {
        plain.to_owned()
    } else {
        format!("{plain}.patch")
    }
}

pub struct Recipes<'t> {
    root: &'t Path,
    nix_files: BTreeMap<PathBuf, NixFile>,
    removals: Vec<Edit>,
    replacements: Vec<Edit>,
    patch_files: Vec<Change>,
}

/// Where a rebased patch now is.
pub struct Stored {
    pub file: PathBuf,
    pub is_named_by_recipe: bool,
}

impl<'t> Recipes<'t> {
    pub fn new(tree: &'t Tree) -> Result<Self> {
        Ok(Self {
            root: &tree.root,
            nix_files: nix_files(&tree.root)?,
            removals: Vec::new(),
            replacements: Vec::new(),
            patch_files: Vec::new(),
        })
    }

    /// The inner error is why it must be done by hand.
    pub fn remove(
        &mut self,
        patch: &Patch,
        users: &[&Package],
    ) -> Result<Result<(), &'static str>> {
        Ok(
            removal(self.root, &self.nix_files, patch, users)?.map(|removal| {
                self.removals.extend(removal.edits);
                self.patch_files.extend(removal.file);
            }),
        )
    }

    /// A place that names the patch, and that no build of `users` is known to reach.
    pub fn other_mention(&self, patch: &Patch, users: &[&Package]) -> Option<String> {
        let others = Mentions::find(&self.nix_files, patch, users).others;
        let place = &others.last()?.place;
        Some(format!(
            "{}:{}",
            relative_path(self.root, &place.file.path).display(),
            place.line()
        ))
    }

    pub fn store(&mut self, package: &Package, patch: &Patch, bytes: &[u8]) -> Result<Stored> {
        if let Patch::Local(path) = patch
            && place_inside(self.root, path).is_some()
        {
            self.patch_files.push(Change {
                new: Some(bytes.to_vec()),
                ..Change::removal(path)?
            });
            return Ok(Stored {
                file: path.clone(),
                is_named_by_recipe: true,
            });
        }
        let mentions = Mentions::find(&self.nix_files, patch, &[package]);
        let item = match (&mentions.of_users[..], &mentions.others[..]) {
            ([only], []) if place_inside(self.root, &only.place.file.path).is_some() => {
                only.item.clone().map(|span| only.nix.file.at(span))
            }
            _ => None,
        };
        let recipe = item
            .as_ref()
            .map(|item| &item.file.path)
            .or(package.file.as_ref());
        let directory = recipe
            .and_then(|recipe| recipe.parent())
            .filter(|directory| place_inside(self.root, directory).is_some());
        let name = self.free_name(directory.unwrap_or(self.root), &file_name_of(patch), bytes);
        let file = directory.unwrap_or(self.root).join(&name);
        if !file.exists() {
            self.patch_files.push(Change {
                path: file.clone(),
                old: None,
                new: Some(bytes.to_vec()),
                is_executable: false,
            });
        }
        let is_named_by_recipe = item.is_some();
        if let Some(location) = item {
            let text = &location.file.text;
            let line = location.file.line_before(location.range.start);
            let indent = &line[..line.len() - line.trim_start().len()];
            let line_end = location.file.with_same_endings("\n");
            let kept = comments(&text[location.range.clone()])
                .into_iter()
                .map(|comment| format!("{}{line_end}{indent}", comment.trim_end()));
            let text = format!("{}./{name}", String::from_iter(kept));
            self.replacements.push(Edit { location, text });
        }
        Ok(Stored {
            file,
            is_named_by_recipe,
        })
    }

    /// A file that already has these bytes is from an earlier run.
    fn free_name(&self, directory: &Path, name: &str, bytes: &[u8]) -> String {
        let is_taken = |path: &Path| {
            self.patch_files.iter().any(|change| change.path == path)
                || (path.symlink_metadata().is_ok()
                    && std::fs::read(path).ok().as_deref() != Some(bytes))
        };
        let mut name = name.to_owned();
        while is_taken(&directory.join(&name)) {
            name.insert_str(0, "rebased-");
        }
        name
    }

    pub fn into_changes(self) -> Result<Vec<Change>> {
        let mut changes =
            changes_from_edits(&[joined_removals(self.removals), self.replacements].concat())?;
        changes.extend(self.patch_files);
        Ok(changes)
    }
}
