//! The one place that changes a scope's files: all of them, or none.
//!
//! Old and new texts go to a journal directory first. While its manifest exists the change is
//! unfinished, and whoever finds it puts the old texts back. That takes only renames, so it also
//! works on a full disk. A file that is younger than the manifest is someone else's, and stays.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{lock_directory, place_inside};
use crate::progress::Progress;
use crate::text::{Change, is_plain_path};

const JOURNAL: &str = ".rocm-scope-journal";
const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Relative to the scope.
    path: PathBuf,
    existed: bool,
    /// `None` for a file that is removed.
    new_sha256: Option<Vec<u8>>,
    /// Directories that are made for it, the outermost first.
    #[serde(default)]
    new_directories: Vec<PathBuf>,
}

/// What a file of an unfinished change holds now.
#[derive(PartialEq)]
enum Found {
    /// The new text, as the run left it.
    Ours,
    /// The new text, written since by someone else, as by a `git pull` of the same change.
    Rewritten,
    /// It was not replaced yet, or has been edited since.
    Other,
}

/// The journal in `root`, if a change there is under way or was interrupted.
pub fn unfinished_change(root: &Path) -> Option<PathBuf> {
    Some(root.join(JOURNAL)).filter(|journal| journal.join(MANIFEST).exists())
}

/// The sole right to change a tree.
pub struct Writer {
    root: PathBuf,
    journal: PathBuf,
    _lock: File,
}

impl Writer {
    /// Waits for other runs, and undoes what a killed one left half done.
    pub fn acquire(root: &Path, progress: &dyn Progress) -> Result<Self> {
        let writer = Self {
            root: root.to_owned(),
            journal: root.join(JOURNAL),
            _lock: lock_directory(root, progress)?,
        };
        if unfinished_change(root).is_some() {
            progress.note("undoing the unfinished change of an interrupted run");
        }
        for path in writer.roll_back()? {
            progress.note(&format!("{} was written since, and stays", path.display()));
        }
        Ok(writer)
    }

    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let outcome = self
            .stage(changes)
            .and_then(|entries| self.commit(&entries));
        // After a commit only the directory is left to remove.
        self.roll_back()?;
        outcome.context("nothing was written")
    }

    fn staged(&self, index: usize, side: &str) -> PathBuf {
        self.journal.join(format!("{index}.{side}"))
    }

    fn stage(&self, changes: &[Change]) -> Result<Vec<Entry>> {
        fs::create_dir(&self.journal)
            .with_context(|| format!("cannot write in {}", self.root.display()))?;
        let mut entries: Vec<Entry> = Vec::new();
        for (index, change) in changes.iter().enumerate() {
            let shown = change.path.display();
            let path = place_inside(&self.root, &change.path)
                .with_context(|| format!("{shown} is outside the scope"))?;
            ensure!(
                entries.iter().all(|entry| entry.path != path),
                "{shown} is reached under two names"
            );
            let executable = change
                .is_executable
                .then(|| fs::Permissions::from_mode(0o755));
            let mode = fs::metadata(&change.path)
                .map(|old| old.permissions())
                .ok()
                .or(executable);
            for (side, bytes) in [("new", &change.new), ("old", &change.old)] {
                bytes.iter().try_for_each(|bytes| {
                    write_synced(&self.staged(index, side), bytes, mode.clone())
                })?;
            }
            let mut new_directories: Vec<PathBuf> = path
                .ancestors()
                .skip(1)
                .take_while(|directory| !self.root.join(directory).exists())
                .map(Path::to_owned)
                .collect();
            new_directories.reverse();
            entries.push(Entry {
                path,
                existed: change.old.is_some(),
                new_sha256: change.new.as_ref().map(|new| Sha256::digest(new).to_vec()),
                new_directories,
            });
        }
        let pending = self.journal.join("manifest.pending");
        write_synced(&pending, &serde_json::to_vec(&entries)?, None)?;
        for change in changes {
            if fs::read(&change.path).ok() != change.old {
                bail!(
                    "{} was changed while rocm-scope was running; run it again",
                    change.path.display()
                );
            }
        }
        fs::rename(&pending, self.journal.join(MANIFEST))?;
        File::open(&self.journal)?.sync_all()?;
        Ok(entries)
    }

    fn commit(&self, entries: &[Entry]) -> Result<()> {
        for (index, entry) in entries.iter().enumerate() {
            let target = self.root.join(&entry.path);
            let put = || {
                entry
                    .new_directories
                    .iter()
                    .try_for_each(|directory| fs::create_dir_all(self.root.join(directory)))?;
                if entry.new_sha256.is_some() {
                    fs::rename(self.staged(index, "new"), &target)
                } else {
                    fs::remove_file(&target)
                }
            };
            put().with_context(|| format!("cannot replace {}", target.display()))?;
        }
        Ok(fs::remove_file(self.journal.join(MANIFEST))?)
    }

    /// Returns the files that keep their new text.
    fn roll_back(&self) -> Result<Vec<PathBuf>> {
        self.undo().with_context(|| {
            format!(
                "cannot undo the unfinished change recorded in {}",
                self.journal.display()
            )
        })
    }

    fn undo(&self) -> Result<Vec<PathBuf>> {
        let (manifest, mut kept) = (self.journal.join(MANIFEST), Vec::new());
        if let Ok(bytes) = fs::read(&manifest) {
            let entries: Vec<Entry> = serde_json::from_slice(&bytes)?;
            let begun = manifest.metadata()?.modified()?;
            let found = Vec::from_iter(entries.iter().map(|entry| self.find(entry, begun)));
            // A missing file has no age, so the others tell whose removal it is.
            let removals_are_ours = !found.contains(&Found::Rewritten);
            for (index, (entry, found)) in entries.iter().zip(found).enumerate().rev() {
                let is_ours =
                    found == Found::Ours && (entry.new_sha256.is_some() || removals_are_ours);
                self.restore(index, entry, is_ours)?;
                kept.extend((found == Found::Rewritten).then(|| entry.path.clone()));
            }
            fs::remove_file(manifest)?;
        }
        if self.journal.exists() {
            fs::remove_dir_all(&self.journal)?;
        }
        kept.sort();
        Ok(kept)
    }

    fn find(&self, entry: &Entry, begun: SystemTime) -> Found {
        let target = self.root.join(&entry.path);
        let digest = fs::read(&target)
            .ok()
            .map(|bytes| Sha256::digest(bytes).to_vec());
        // New texts are written before the manifest, and a rename keeps their time.
        let modified = target.metadata().and_then(|metadata| metadata.modified());
        if digest != entry.new_sha256 {
            Found::Other
        } else if modified.is_ok_and(|modified| modified > begun) {
            Found::Rewritten
        } else {
            Found::Ours
        }
    }

    fn restore(&self, index: usize, entry: &Entry, is_ours: bool) -> Result<()> {
        let target = self.root.join(&entry.path);
        let plain = is_plain_path(&entry.path);
        if plain && is_ours && place_inside(&self.root, &target).is_some() {
            if entry.existed {
                fs::rename(self.staged(index, "old"), target)?
            } else {
                fs::remove_file(target)?
            }
        }
        for directory in entry
            .new_directories
            .iter()
            .rev()
            .filter(|directory| plain && entry.path.starts_with(directory))
        {
            // One that still holds something stays.
            let _ = fs::remove_dir(self.root.join(directory));
        }
        Ok(())
    }
}

fn write_synced(path: &Path, bytes: &[u8], mode: Option<fs::Permissions>) -> Result<()> {
    let write = || {
        let mut file = File::create_new(path)?;
        file.write_all(bytes)?;
        if let Some(mode) = mode {
            file.set_permissions(mode)?;
        }
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::SourceFile;

    fn setup() -> (tempfile::TempDir, Writer, Vec<Change>) {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let changes = ["a", "b", "c"].map(|name| {
            let path = root.join(name);
            fs::write(&path, "old").unwrap();
            Change::between(&path, Some(SourceFile::read(&path).unwrap()), "new".into()).unwrap()
        });
        let writer = Writer {
            journal: root.join(JOURNAL),
            _lock: File::open(&root).unwrap(),
            root,
        };
        (directory, writer, changes.into())
    }

    fn texts(changes: &[Change]) -> Vec<String> {
        changes
            .iter()
            .map(|change| fs::read_to_string(&change.path).unwrap())
            .collect()
    }

    #[test]
    fn a_half_done_change_is_undone_but_later_edits_stay() {
        let (_directory, writer, changes) = setup();
        writer.stage(&changes).unwrap();
        for (index, change) in changes[..2].iter().enumerate() {
            fs::rename(writer.staged(index, "new"), &change.path).unwrap();
        }
        fs::write(&changes[1].path, "by hand").unwrap();
        writer.roll_back().unwrap();
        assert_eq!(texts(&changes), ["old", "by hand", "old"]);
        assert!(!writer.journal.exists());
    }

    #[test]
    fn a_file_edited_meanwhile_stops_the_whole_change() {
        let (_directory, writer, changes) = setup();
        fs::write(&changes[2].path, "by hand").unwrap();
        let error = writer.apply(&changes).unwrap_err();
        assert!(
            format!("{error:#}").contains("was changed while"),
            "{error:#}"
        );
        assert_eq!(texts(&changes), ["old", "old", "by hand"]);
        assert!(!writer.journal.exists());
    }
}
