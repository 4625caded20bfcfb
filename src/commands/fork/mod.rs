//! A second scope inside a hand-written one, for a new major release.

mod update_script;

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::model::graph::Graph;
use crate::model::{Origin, Package, Scope};
use crate::read::references::{NixFile, files_below, top_entry};
use crate::read::{ENTRY_FILE, Tree};
use crate::release::membership::packages_on_release;
use crate::text::{Change, Edit, changes_from_edits};

pub struct Fork {
    pub folder: PathBuf,
    /// Its name in nixpkgs.
    pub attribute: String,
    pub copied: Vec<String>,
    pub shared: Vec<String>,
    pub changes: Vec<Change>,
}

pub fn plan(tree: &Tree, major: u64, names: &[String]) -> Result<Fork> {
    ensure!(
        tree.config.is_none(),
        "this scope is generated from scope.toml; `fork` is for a hand-written one, such as nixpkgs' rocm-modules"
    );
    let (folder, attribute) = (
        tree.root.join(major.to_string()),
        format!("rocmPackages_{major}"),
    );
    ensure!(
        folder.symlink_metadata().is_err(),
        "{} already exists",
        folder.display()
    );
    let scope = tree.read_sound_scope()?;

    let script = tree.root.join(update_script::FILE_NAME);
    let mut units = moving_units(tree, &scope, names)?;
    units.extend(
        [tree.root.join(ENTRY_FILE), script.clone()]
            .into_iter()
            .filter(|file| file.exists()),
    );
    let is_copied = |path: &Path| units.iter().any(|unit| path.starts_with(unit));

    let mut changes = Vec::new();
    for file in units
        .iter()
        .map(|unit| files_below(unit))
        .collect::<Result<Vec<_>>>()?
        .concat()
    {
        let path = folder.join(tree.relative(&file));
        let mut edits = Vec::new();
        if file.extension().is_some_and(|extension| extension == "nix") {
            let nix = NixFile::read(&file)?;
            edits = path_edits(&nix, &path, &is_copied);
            if file == script {
                edits.extend(update_script::edits(&nix, major, &attribute));
            }
        }
        changes.push(edited_copy(&file, path, &edits)?);
    }
    let own = scope.without_aliases();
    let (copied, shared): (Vec<_>, Vec<_>) =
        own.partition(|package| package.file.as_deref().is_some_and(is_copied));
    let [copied, shared] = [copied, shared].map(|packages| {
        packages
            .iter()
            .map(|package| package.name.clone())
            .collect()
    });
    Ok(Fork {
        folder,
        attribute,
        copied,
        shared,
        changes,
    })
}

fn edited_copy(file: &Path, path: PathBuf, edits: &[Edit]) -> Result<Change> {
    let bytes = match changes_from_edits(edits)?
        .pop()
        .and_then(|change| change.new)
    {
        Some(edited) => edited,
        None => std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?,
    };
    let is_executable = file.metadata()?.permissions().mode() & 0o100 != 0;
    Ok(Change {
        path,
        old: None,
        new: Some(bytes),
        is_executable,
    })
}

/// The files and folders directly in the scope that hold the packages which move.
fn moving_units(tree: &Tree, scope: &Scope, names: &[String]) -> Result<BTreeSet<PathBuf>> {
    let (graph, on_release) = (Graph::of(scope), packages_on_release(tree, scope));
    let named = names
        .iter()
        .map(|name| scope.find_owner(name))
        .collect::<Result<Vec<_>>>()?;
    let is_moving = |name: &str| {
        named.contains(&name)
            || on_release.contains(&name)
                && (named.is_empty() || named.iter().any(|root| graph.needs(root).contains(&name)))
    };
    let mut units = BTreeSet::new();
    for package in scope
        .packages
        .iter()
        .filter(|package| is_moving(&package.name))
    {
        let files = files_of(package);
        units.extend(
            files
                .iter()
                .filter_map(|file| top_entry(&tree.root, file))
                .map(Path::to_owned),
        );
    }
    ensure!(
        !units.is_empty(),
        "no package of this scope is on a release tag, so none would move"
    );
    Ok(units)
}

/// Its recipe, and the files in which its pin is written.
fn files_of(package: &Package) -> Vec<&Path> {
    let mut files = Vec::from_iter(package.file.as_deref());
    if let Some(source) = package.known_source() {
        let revision = source.origin.as_ref().ok().and_then(Origin::revision);
        let hash = source.known_hash().and_then(|hash| hash.first_place());
        let places = revision
            .into_iter()
            .flat_map(|revision| revision.places())
            .chain(hash);
        files.extend(places.map(|place| place.file.path.as_path()));
    }
    files
}

/// `to` as a path literal in a file of `folder`.
fn relative(folder: &Path, to: &Path) -> String {
    let common = folder
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = folder.components().skip(common).map(|_| "..".into());
    let parts: Vec<_> = up
        .chain(
            to.components()
                .skip(common)
                .map(|part| part.as_os_str().to_string_lossy()),
        )
        .collect();
    match parts.join("/") {
        text if text.is_empty() || text == ".." => {
            format!("{}/.", if text.is_empty() { "." } else { ".." })
        }
        text if text.starts_with("../") => text,
        text => format!("./{text}"),
    }
}

/// Paths to what is not copied must still lead to it from the copy.
fn path_edits(nix: &NixFile, copy: &Path, is_copied: &dyn Fn(&Path) -> bool) -> Vec<Edit> {
    let shared = nix
        .places
        .paths
        .iter()
        .filter(|literal| !is_copied(&literal.target));
    shared
        .map(|literal| Edit {
            location: nix.file.at(literal.known.clone()),
            text: relative(copy.parent().unwrap_or(copy), &literal.target),
        })
        .collect()
}

impl Fork {
    /// The line that gives nixpkgs the new scope. `list` is the file that it goes into.
    pub fn registration(&self, list: &Path) -> String {
        format!(
            "{} = recurseIntoAttrs (callPackage {} {{ }});",
            self.attribute,
            relative(list.parent().unwrap_or(list), &self.folder)
        )
    }

    /// Adds that line after the one that calls the old scope.
    pub fn register(&mut self, list: &Path) -> Result<()> {
        let NixFile { file, places } = NixFile::read(list)?;
        let bindings = || places.sets.iter().flat_map(|set| &set.bindings);
        ensure!(
            bindings().all(|binding| binding.name != self.attribute),
            "{} already has {}",
            list.display(),
            self.attribute
        );
        let call = places
            .paths
            .iter()
            .find(|literal| Some(&*literal.target) == self.folder.parent());
        let Some(old) = call
            .and_then(|call| bindings().rfind(|binding| binding.span.contains(&call.span.start)))
        else {
            bail!(
                "{} does not call the old scope, so there is no place for the new one",
                list.display()
            );
        };
        let text = format!("\n  {}", self.registration(list));
        let edit = Edit {
            location: file.at(old.span.end..old.span.end),
            text: file.with_same_endings(&text),
        };
        self.changes.extend(changes_from_edits(&[edit])?);
        Ok(())
    }
}
