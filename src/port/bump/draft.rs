//! The scope as the edits so far leave it, in a copy.

use anyhow::Result;

use crate::model::Scope;
use crate::model::build::is_patch_file;
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::port::jobs::Comparison;
use crate::port::patch_files::with_nixpkgs_patches;
use crate::read::{Locator, Tree};
use crate::text::Change;
use crate::upstream::Upstream;

pub struct Draft<'d> {
    pub scope_copy: &'d mut ScopeCopy,
    pub tree: Tree,
    pub scope: Scope,
    /// `None` if no package is concerned, as when only an SDK moves.
    pub comparison: Option<Comparison>,
    upstream: &'d Upstream<'d>,
}

impl<'d> Draft<'d> {
    pub fn read(
        scope_copy: &'d mut ScopeCopy,
        upstream: &'d Upstream<'d>,
        comparison_for: impl FnOnce(&Tree, &Scope) -> Option<Comparison>,
    ) -> Result<Self> {
        let tree = Tree::open(scope_copy.root())?;
        let scope = tree.read_sound_builds()?;
        let comparison = comparison_for(&tree, &scope);
        let mut draft = Self {
            scope_copy,
            tree,
            scope: Scope::default(),
            comparison,
            upstream,
        };
        draft.take(scope);
        Ok(draft)
    }

    fn take(&mut self, scope: Scope) {
        self.scope = match &self.comparison {
            Some(comparison) => with_nixpkgs_patches(scope, &self.tree, self.upstream, comparison),
            None => scope,
        };
    }

    /// The scope is evaluated again only if a file that it is made from has changed.
    pub fn write(&mut self, changes: &[Change]) -> Result<()> {
        self.scope_copy.write(changes)?;
        if changes.iter().any(|change| !is_patch_file(&change.path)) {
            self.tree = Tree::open(self.scope_copy.root())?;
            self.take(self.tree.read_sound_builds()?);
        }
        Ok(())
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator::new(&self.tree, &self.scope)
    }
}
