//! The other sources that builds copy into their own.

use crate::model::Revision;
use crate::model::build::{Build, NamedTree};
use crate::port::jobs::Job;
use crate::replay::{Files, TreeFiles, copied_trees};
use crate::upstream::Upstream;

/// They are read before any job's source is opened, since one may be another part of the same checkout.
pub struct CopiedTrees<'j>(Vec<(&'j NamedTree, Option<TreeFiles>)>);

impl<'j> CopiedTrees<'j> {
    pub fn fetch(upstream: &Upstream<'_>, jobs: &'j [Job<'_>]) -> Self {
        let mut trees = Vec::<(&NamedTree, _)>::new();
        for build in jobs
            .iter()
            .flat_map(|job| job.former_build().into_iter().chain([job.build]))
        {
            for tree in copied_trees(build)
                .into_iter()
                .map(|index| &build.named_trees[index])
            {
                if trees.iter().all(|(known, _)| *known != tree) {
                    trees.push((tree, read(upstream, tree)));
                }
            }
        }
        Self(trees)
    }

    /// For each of the build's `named_trees`.
    pub fn of(&self, build: &Build) -> Vec<Option<&TreeFiles>> {
        let files = |tree| self.0.iter().find(|(known, _)| *known == tree)?.1.as_ref();
        build.named_trees.iter().map(files).collect()
    }
}

/// Without it, what the build does to those files is unchecked.
fn read(upstream: &Upstream<'_>, NamedTree { repo, rev, method }: &NamedTree) -> Option<TreeFiles> {
    let revision = Revision::listed(repo, rev, &upstream.tags(repo).unwrap_or_default());
    let source = upstream.open(&revision, &[method]).inspect_err(|error| {
        upstream.progress.note(&format!(
            "warning: a second source is not looked at: {error:#}"
        ));
    });
    let (source, cone) = (source.ok()?, method.cone());
    TreeFiles::read(&Files::new(&source.top, &cone))
}
