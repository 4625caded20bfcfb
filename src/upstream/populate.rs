//! Writes a cone's files into the checkout, for those who read them from disk.

use std::fs;

use anyhow::{Context, Result};

use super::checkout::Checkout;
use super::objects::{Entry, StoredTree, index_records};
use crate::disk::remove_if_present;
use crate::model::Cone;
use crate::progress::Task;

impl Checkout<'_> {
    /// Fetches and writes the files of `cone`, undoing any change to those already there.
    pub fn populate(&mut self, cone: &Cone, with_submodules: bool) -> Result<()> {
        let stamp_file = self.root().join(".git/rocm-scope-populated");
        let stamp = format!("{} {cone:?} {with_submodules}", self.upstream.run_id);
        self.written = self.refetching_on_error(|this| {
            let mut entries = this.entries_in(cone, with_submodules)?;
            // Another run may have had the checkout between two steps of this one.
            if !fs::read_to_string(&stamp_file).is_ok_and(|kept| kept == stamp) {
                let task = this.start("checking out");
                remove_if_present(&stamp_file)?;
                this.fetch_files(&mut entries, &*task)?;
                this.write_files(&entries)?;
                if with_submodules {
                    this.write_submodules(&*task)?;
                }
                fs::write(&stamp_file, &stamp)
                    .with_context(|| format!("cannot write {}", stamp_file.display()))?;
            }
            entries.iter_mut().for_each(|entry| entry.is_on_disk = true);
            Ok(entries)
        })?;
        Ok(())
    }

    /// What `populate` has written.
    pub fn populated(&self) -> StoredTree<'_> {
        StoredTree {
            checkout: self,
            entries: &self.written,
            on_disk: self.root(),
        }
    }

    /// By way of a tree object, since git then writes only the files that differ from it.
    fn write_files(&self, entries: &[Entry]) -> Result<()> {
        let (root, index) = (self.root(), tempfile::tempdir_in(self.root().join(".git"))?);
        let in_new_index = || self.git([]).writing_to(&root, &index.path().join("index"));
        (in_new_index().args(["update-index", "-z", "--index-info"]))
            .input(index_records(entries))
            .output()?;
        let tree = in_new_index().args(["write-tree"]).output()?;
        self.git(["read-tree", "--reset", "-u", tree.trim()])
            .without_lazy_fetch()
            .output()?;
        self.git(["clean", "-ffdxq"]).output().map(drop)
    }

    fn write_submodules(&self, task: &dyn Task) -> Result<()> {
        self.point_at_upstream()?;
        let update = || {
            let update = self.git(["submodule", "update", "--init", "--recursive"]);
            update
                .args(["--checkout", "--force", "--progress"])
                .reporting_to(task)
        };
        // Not every server hands out a commit that no branch ends in.
        update()
            .args(["--depth=1"])
            .output()
            .or_else(|_| update().output())?;
        let each = self.git(["submodule", "foreach", "--quiet", "--recursive"]);
        each.args(["git clean -ffdxq"]).output()?;
        Ok(())
    }
}
