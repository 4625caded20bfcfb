//! The directories in which a person resolves conflicts: one for each patch, below that of its package.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::recipes::file_name_of;
use crate::git::scratch::Scratch;
use crate::model::Package;
use crate::model::build::{Build, Patch};
use crate::text::short_digest;
use crate::upstream::Upstream;

/// The paths are absolute.
#[derive(Default)]
pub struct WorkTrees {
    pub to_leave: Option<PathBuf>,
    pub to_take: Option<PathBuf>,
}

/// A patch, in one of its package's builds.
pub struct PatchUse<'p> {
    pub package: &'p Package,
    pub build: &'p Build,
    pub patch: &'p Patch,
    pub bytes: &'p [u8],
    /// The tag or the commit that it is carried to.
    pub release: &'p str,
}

/// A work tree whose conflicts are resolved.
pub struct Resolution<'u> {
    pub scratch: Scratch<'u>,
    /// False once the patch has been written anew, be it from this work tree or by hand.
    pub is_of_this_patch: bool,
}

impl PatchUse<'_> {
    fn digest(&self) -> String {
        short_digest(&String::from_utf8_lossy(self.bytes))
    }

    /// Refuses a directory that was not left for this release.
    fn open<'u>(&self, upstream: &'u Upstream<'_>, directory: &Path) -> Result<Resolution<'u>> {
        let (scratch, shown) = (upstream.scratch(directory), directory.display());
        let release = scratch.label("release").filter(|_| directory.join(".git").is_dir()).with_context(|| {
            format!("{shown} is not a work tree that this version of `rebase --work-tree` left; move it away")
        })?;
        ensure!(
            release == self.release,
            "{shown} is a work tree for {release}, and the pin is at {}; move it away",
            self.release
        );
        Ok(Resolution {
            is_of_this_patch: scratch.label("patch") == Some(self.digest()),
            scratch,
        })
    }

    pub fn has_changed_since(&self, work_tree: &Scratch<'_>) -> anyhow::Error {
        anyhow!(
            "{} has changed since its work tree was left, and that change would be lost; move {} away",
            self.patch.name(),
            work_tree.directory.display()
        )
    }

    fn directory_in(&self, top: &Path) -> PathBuf {
        let (directory, name) = (top.join(&self.package.name), file_name_of(self.patch));
        let of_package = self.package.builds.iter().flat_map(Build::known_patches);
        let has_namesake = of_package.filter(|it| file_name_of(it) == name).count() > 1;
        let identity = format!(
            "{}\n{}",
            self.build.member.as_deref().unwrap_or_default(),
            String::from_utf8_lossy(self.bytes)
        );
        let qualified = directory.join(format!("{}-{name}", short_digest(&identity)));
        // Its namesake may have been dropped since.
        if has_namesake || qualified.exists() {
            qualified
        } else {
            directory.join(name)
        }
    }
}

fn has_marks(file: &Path) -> bool {
    let bytes = std::fs::read(file).unwrap_or_default();
    let mut lines = bytes.split(|byte| *byte == b'\n');
    lines.any(|line| {
        [b"<<<<<<< ", b"||||||| ", b">>>>>>> "]
            .iter()
            .any(|mark| line.starts_with(*mark))
    })
}

impl WorkTrees {
    /// One that is there holds a person's work, and stays as it is.
    pub fn leave(
        &self,
        upstream: &Upstream<'_>,
        patch: &PatchUse<'_>,
        fill: impl FnOnce(&Scratch<'_>) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let Some(top) = &self.to_leave else {
            return Ok(None);
        };
        let directory = patch.directory_in(top);
        if directory.exists() {
            let earlier = patch.open(upstream, &directory)?;
            ensure!(
                earlier.is_of_this_patch,
                patch.has_changed_since(&earlier.scratch)
            );
        } else {
            let cannot = || format!("cannot make {}", directory.display());
            std::fs::create_dir_all(top.join(&patch.package.name)).with_context(cannot)?;
            // Half a work tree must never be taken for a resolution.
            let unfinished = tempfile::tempdir_in(top).with_context(cannot)?;
            let scratch = upstream.scratch(unfinished.path());
            fill(&scratch)?;
            scratch.set_label("release", patch.release)?;
            scratch.set_label("patch", &patch.digest())?;
            std::fs::rename(unfinished.path(), &directory).with_context(cannot)?;
        }
        Ok(Some(directory))
    }

    /// The patch's work tree, if there is one and git has been told that its conflicts are resolved.
    pub fn resolved<'u>(
        &self,
        upstream: &'u Upstream<'_>,
        patch: &PatchUse<'_>,
    ) -> Result<Option<Resolution<'u>>> {
        let Some(directory) = self
            .to_take
            .as_ref()
            .map(|top| patch.directory_in(top))
            .filter(|directory| directory.exists())
        else {
            return Ok(None);
        };
        let resolution = patch.open(upstream, &directory)?;
        let (scratch, shown) = (&resolution.scratch, directory.display());
        ensure!(
            scratch.holds_merge(),
            "the merge in {shown} was given up, so its files are no resolution; begin it again there with `git merge patch`, or move the directory away"
        );
        let unmerged = scratch.unmerged()?;
        if let Some(file) = scratch
            .changed()?
            .iter()
            .chain(&unmerged)
            .find(|file| has_marks(&directory.join(file)))
        {
            bail!(
                "{} still has the marks of a conflict",
                directory.join(file).display()
            );
        }
        for file in unmerged {
            // Without marks to remove, only git can tell that a choice was made.
            let is_text =
                std::fs::read(directory.join(&file)).is_ok_and(|bytes| !bytes.contains(&0));
            let had_marks = is_text && scratch.sides_of(&file)?[1..] == [true, true];
            ensure!(
                had_marks,
                "{} is still in conflict in {shown}; keep it with `git add`, or drop it with `git rm`",
                file.display()
            );
        }
        if let Some(file) = scratch.untracked()?.first() {
            bail!(
                "{} is new in {shown}; `git add` it there, or remove it",
                file.display()
            );
        }
        Ok(Some(resolution))
    }
}
