//! A copy of a scope in which edits can be read before they are written.
//!
//! Each directory above the scope is there too, with links to its other entries, so that `../` leads where it did.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::disk::{TemporaryDirectory, place_inside};
use crate::read::references::paths_outside;
use crate::text::{COPY_TOP, Change};

pub struct ScopeCopy {
    temporary: TemporaryDirectory,
    root: PathBuf,
    /// With the paths of the copy.
    written: Vec<Change>,
}

impl ScopeCopy {
    /// `root` is canonical.
    pub fn of(root: &Path) -> Result<Self> {
        let scope_copy = Self {
            temporary: TemporaryDirectory::new()?,
            written: Vec::new(),
            root: root.to_owned(),
        };
        scope_copy
            .copy(root)
            .with_context(|| format!("cannot copy {} for Nix", root.display()))?;
        for directory in root.ancestors().skip(1) {
            scope_copy.link_entries(directory)?;
        }
        // Nix refuses to copy a file to its store through a linked directory.
        for path in paths_outside(root)? {
            for directory in Vec::from_iter(path.ancestors().skip(1)).into_iter().rev() {
                let place = scope_copy.place_of(directory);
                if directory.is_dir() && place.read_link().is_ok_and(|target| target == directory) {
                    fs::remove_file(&place)?;
                    fs::create_dir(&place)?;
                    scope_copy.link_entries(directory)?;
                }
            }
        }
        Ok(scope_copy)
    }

    fn link_entries(&self, directory: &Path) -> Result<()> {
        // A directory that cannot be listed holds nothing that the scope is likely to import.
        for entry in directory.read_dir().into_iter().flatten().flatten() {
            if !self.root.starts_with(entry.path()) {
                symlink(entry.path(), self.place_of(&entry.path()))?;
            }
        }
        Ok(())
    }

    /// From now on git takes the copy for a work tree of the repository at `top`, with this directory of its own.
    pub fn use_git_directory(&self, top: &Path, git_directory: &Path) -> Result<()> {
        let link = self.place_of(&top.join(".git"));
        crate::disk::remove_if_present(&link)?;
        Ok(symlink(git_directory, link)?)
    }

    /// What stands for `/`.
    fn top(&self) -> PathBuf {
        self.temporary.path().join(COPY_TOP)
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.top().join(path.strip_prefix("/").unwrap_or(path))
    }

    pub fn root(&self) -> PathBuf {
        self.place_of(&self.root)
    }

    /// Nix's messages, as if it had read the scope itself.
    pub fn with_real_paths(&self, text: &str) -> String {
        text.replace(&*self.top().to_string_lossy(), "")
    }

    fn copy(&self, directory: &Path) -> Result<()> {
        fs::create_dir_all(self.place_of(directory))?;
        for entry in directory.read_dir()? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if kind.is_symlink() {
                symlink(path.read_link()?, self.place_of(&path))?;
            } else if kind.is_file() {
                fs::copy(&path, self.place_of(&path))?;
            } else if kind.is_dir() && !is_hidden && !self.top().starts_with(&path) {
                self.copy(&path)?;
            }
        }
        Ok(())
    }

    /// Changes of the scope's own files, as those of their copies.
    pub fn copies_of(&self, changes: Vec<Change>) -> Vec<Change> {
        changes
            .into_iter()
            .map(|change| Change {
                path: self.place_of(&change.path),
                ..change
            })
            .collect()
    }

    /// `changes` have the paths of the copy.
    pub fn write(&mut self, changes: &[Change]) -> Result<()> {
        for change in changes {
            let shown = self.with_real_paths(&change.path.to_string_lossy());
            anyhow::ensure!(
                place_inside(&self.root(), &change.path).is_some(),
                "{shown} is outside the scope"
            );
            match &change.new {
                Some(bytes) => {
                    change.path.parent().map(fs::create_dir_all).transpose()?;
                    // The copy of a file that is read-only is that too.
                    crate::disk::remove_if_present(
                        &change
                            .path
                            .canonicalize()
                            .unwrap_or_else(|_| change.path.clone()),
                    )?;
                    fs::write(&change.path, bytes)?;
                }
                None => fs::remove_file(&change.path)?,
            }
        }
        self.written = Change::chain(std::mem::take(&mut self.written), changes.to_vec());
        Ok(())
    }

    /// All that was written since the last call, as changes of the scope's own files.
    pub fn take_written(&mut self) -> Vec<Change> {
        let top = self.top();
        let real = |path: &Path| Path::new("/").join(path.strip_prefix(&top).unwrap_or(path));
        let changes = self
            .written
            .drain(..)
            .filter(|change| change.old != change.new);
        let mut changes = Vec::from_iter(changes.map(|change| Change {
            path: real(&change.path),
            ..change
        }));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes
    }

    /// A file is replaced and never written through, since a link may lead to the real one.
    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        for change in changes {
            let place = self.place_of(&change.path);
            let directory = place.parent().unwrap_or(&place).canonicalize()?;
            anyhow::ensure!(
                directory.starts_with(self.top().canonicalize()?),
                "{} is outside the scope",
                change.path.display()
            );
            crate::disk::remove_if_present(&place)?;
            if let Some(bytes) = &change.new {
                fs::write(&place, bytes)?;
            }
        }
        Ok(())
    }
}
