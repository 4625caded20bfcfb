//! A file of the old scope, as the new one has it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::members::{OldSet, Units};
use super::update_script;
use crate::nix::syntax::places::PathLiteral;
use crate::nix::syntax::pruning::ForkMembers;
use crate::read::references::{NixFile, old_set_names};
use crate::read::{ENTRY_FILE, Tree};
use crate::text::{
    Change, Edit, SourceFile, changes_from_edits, joined_removals, nix_string, relative_path,
    removal_of,
};

pub struct Copier<'c> {
    pub tree: &'c Tree,
    pub directory: &'c Path,
    pub major: u64,
    pub attribute: &'c str,
}

/// `to` as a path literal in a file of `folder`.
pub fn relative(directory: &Path, to: &Path) -> String {
    match relative_path(directory, to).display().to_string() {
        text if text.is_empty() || text == ".." => {
            format!("{}/.", if text.is_empty() { "." } else { ".." })
        }
        text if text.starts_with("../") => text,
        text => format!("./{text}"),
    }
}

fn edited(file: &Path, edits: &[Edit]) -> Result<Vec<u8>> {
    match changes_from_edits(edits)?
        .pop()
        .and_then(|change| change.new)
    {
        Some(edited) => Ok(edited),
        None => std::fs::read(file).with_context(|| format!("cannot read {}", file.display())),
    }
}

impl Copier<'_> {
    pub fn place_of(&self, file: &Path) -> PathBuf {
        self.directory.join(self.tree.relative(file))
    }

    /// Paths to what is not copied must still lead to it from the copy.
    fn path_edits(&self, nix: &NixFile, units: &Units) -> Vec<Edit> {
        let copy = self.place_of(&nix.file.path);
        let shared = nix
            .places
            .paths
            .iter()
            .filter(|literal| !units.iter().any(|unit| literal.target.starts_with(unit)));
        let edit = |literal: &PathLiteral| Edit {
            location: nix.file.at(literal.known.clone()),
            text: relative(copy.parent().unwrap_or(&copy), &literal.target),
        };
        shared.map(edit).collect()
    }

    pub fn copy(&self, file: &Path, units: &Units) -> Result<Change> {
        let mut edits = Vec::new();
        if file.extension().is_some_and(|extension| extension == "nix") {
            let nix = NixFile::read(file)?;
            edits = self.path_edits(&nix, units);
            if *file == self.tree.root.join(update_script::FILE_NAME) {
                edits.extend(update_script::edits(&nix, self.major, self.attribute));
            }
        }
        for location in old_set_names(file) {
            if !edits.iter().any(|edit| edit.location.overlaps(&location)) {
                edits.push(Edit {
                    location,
                    text: self.attribute.to_owned(),
                });
            }
        }
        Ok(Change {
            path: self.place_of(file),
            old: None,
            new: Some(edited(file, &edits)?),
            is_executable: file.metadata()?.permissions().mode() & 0o100 != 0,
        })
    }

    /// The text of the scope's own file. Without `members` it has all packages.
    fn entry(&self, units: &Units, members: Option<&ForkMembers<'_>>) -> Result<String> {
        let nix = NixFile::read(&self.tree.root.join(ENTRY_FILE))?;
        let pruning = members
            .map(|members| members.prune(&nix.file))
            .transpose()?
            .unwrap_or_default();
        let mut edits = joined_removals(
            pruning
                .items
                .into_iter()
                .map(|item| removal_of(&nix.file, item))
                .collect(),
        );
        edits.extend(pruning.operands.into_iter().map(|operand| Edit {
            location: nix.file.at(operand),
            text: String::new(),
        }));
        edits.extend(pruning.still_named.into_iter().map(|(name, value)| Edit {
            location: nix.file.at(value),
            text: format!(
                "throw {}",
                nix_string(&format!("{} has no {name} yet", self.attribute))
            ),
        }));
        let mut paths = self.path_edits(&nix, units);
        paths.retain(|path| {
            !edits
                .iter()
                .any(|edit| edit.location.overlaps(&path.location))
        });
        edits.extend(paths);
        Ok(String::from_utf8(edited(&nix.file.path, &edits)?)?)
    }

    /// From a fork with `earlier` to one with `units`. What a person has changed in that file stays.
    pub fn grow_entry(
        &self,
        set: &OldSet<'_>,
        earlier: &Units,
        units: &Units,
    ) -> Result<Option<Change>> {
        let (path, wanted) = (
            self.directory.join(ENTRY_FILE),
            self.entry(units, Some(&set.members_with(units)))?,
        );
        let Some(file) = SourceFile::read_if_present(&path)? else {
            return Ok(Change::between(&path, None, wanted));
        };
        let now = String::from_utf8(file.saved_with(&file.text))?;
        // The first release left every package in the file.
        let bases = [
            self.entry(earlier, Some(&set.members_with(earlier)))?,
            self.entry(earlier, None)?,
        ];
        let merged = bases.iter().find_map(|base| diffy::merge(base, &now, &wanted).ok()).ok_or_else(|| {
            anyhow!("{} was edited just where the new packages go; put that edit aside, and run this again", path.display())
        })?;
        Ok((merged != now).then(|| Change {
            path,
            old: Some(now.into()),
            new: Some(merged.into()),
            is_executable: false,
        }))
    }
}
