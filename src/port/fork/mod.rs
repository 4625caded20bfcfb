//! A second scope inside a hand-written one, for a new major release. It may grow step by step.

mod copies;
mod members;
mod update_script;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

pub use members::OldSet;

use crate::git::commits::{PlannedCommit, titled};
use crate::git::work_tree::WorkTree;
use crate::model::{Package, Scope};
use crate::read::references::{NixFile, files_below};
use crate::read::{ENTRY_FILE, Tree};
use crate::text::{Change, Edit, changes_from_edits};
use copies::{Copier, relative};
use members::Units;

/// In a nixpkgs.
pub const PACKAGE_LIST: &str = "pkgs/top-level/all-packages.nix";

pub struct Fork {
    pub directory: PathBuf,
    /// Its name in nixpkgs.
    pub attribute: String,
    /// By this run.
    pub copied: Vec<String>,
    /// They call their old recipes.
    pub shared: Vec<String>,
    /// They are of the old release, or need a package that is.
    pub absent: Vec<String>,
    pub changes: Vec<Change>,
}

pub fn read_old_scope(tree: &Tree) -> Result<Scope> {
    ensure!(
        tree.config.is_none(),
        "this scope is generated from scope.toml; `fork` is for a hand-written one, such as nixpkgs' rocm-modules"
    );
    tree.read_sound_builds()
}

/// What git ignores in the scope, from its directory. Such a file may hold a secret, and is no part of a recipe.
pub fn ignored_files(tree: &Tree) -> Result<Vec<PathBuf>> {
    let Some(work_tree) = WorkTree::around(&tree.root) else {
        return Ok(Vec::new());
    };
    let mut ignored = work_tree.ignored_below(&tree.root)?;
    // A scope that is ignored as a whole is not in that repository.
    ignored.retain(|path| !tree.root.starts_with(path));
    Ok(ignored
        .iter()
        .map(|path| tree.relative(path).to_owned())
        .collect())
}

pub fn plan(tree: &Tree, major: u64, names: &[String], ignored: &[PathBuf]) -> Result<Fork> {
    let scope = read_old_scope(tree)?;
    let (directory, attribute) = (
        tree.root.join(major.to_string()),
        format!("rocmPackages_{major}"),
    );
    ensure!(
        directory.symlink_metadata().is_err() || directory.join(ENTRY_FILE).is_file(),
        "{} already exists, and is no scope",
        directory.display()
    );
    let (set, copier) = (
        OldSet::new(tree, &scope),
        Copier {
            tree,
            directory: &directory,
            major,
            attribute: &attribute,
        },
    );

    let entries = tree.root.read_dir()?.flatten().map(|entry| entry.path());
    let earlier = Units::from_iter(entries.filter(|unit| copier.place_of(unit).exists()));
    let mut units = set.units_for(names)?;
    units.extend(
        [ENTRY_FILE, update_script::FILE_NAME]
            .map(|name| tree.root.join(name))
            .into_iter()
            .filter(|file| file.exists()),
    );
    units.extend(earlier.iter().cloned());

    let mut changes = Vec::new();
    for unit in units
        .difference(&earlier)
        .filter(|unit| **unit != tree.root.join(ENTRY_FILE))
    {
        for file in files_below(unit)? {
            if !ignored
                .iter()
                .any(|path| tree.relative(&file).starts_with(path))
            {
                changes.push(copier.copy(&file, &units)?);
            }
        }
    }
    changes.extend(copier.grow_entry(&set, &earlier, &units)?);

    let absent = set.members_with(&units).absent;
    let names_of = |test: &dyn Fn(&Package) -> bool| {
        scope
            .without_aliases()
            .filter(|package| test(package))
            .map(|package| package.name.clone())
            .collect()
    };
    let is_absent = |package: &Package| absent.contains(package.name.as_str());
    Ok(Fork {
        copied: names_of(&|package| {
            set.is_copied(package, &units)
                && (earlier.is_empty() || !set.is_copied(package, &earlier))
        }),
        shared: names_of(&|package| !set.is_copied(package, &units) && !is_absent(package)),
        absent: names_of(&is_absent),
        directory,
        attribute,
        changes,
    })
}

impl Fork {
    pub fn commit(&self) -> PlannedCommit {
        let title = match &self.copied[..] {
            [] => format!("{}: register", self.attribute),
            [_] | [_, _] | [_, _, _] => format!(
                "{}: copy from rocmPackages",
                titled(&self.attribute, &self.copied)
            ),
            many => format!(
                "{}: copy {} packages from rocmPackages",
                self.attribute,
                many.len()
            ),
        };
        let list = String::from_iter(self.copied.iter().map(|name| format!("- {name}\n")));
        PlannedCommit {
            message: format!(
                "{title}\n\nThe recipes are the old ones, but for relative paths and the set's name.\n\n{list}"
            ),
            changes: self.changes.clone(),
        }
    }

    /// The line that gives nixpkgs the new scope, without having Hydra build it. `list` is the file that it goes into.
    pub fn registration(&self, list: &Path) -> String {
        format!(
            "{} = callPackage {} {{ }};",
            self.attribute,
            relative(list.parent().unwrap_or(list), &self.directory)
        )
    }

    /// Adds that line after the one that calls the old scope.
    pub fn register(&mut self, list: &Path) -> Result<()> {
        let NixFile { file, places } = NixFile::read(list)?;
        if places
            .paths
            .iter()
            .any(|literal| literal.target == self.directory)
        {
            return Ok(());
        }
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
            .find(|literal| Some(&*literal.target) == self.directory.parent());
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
