//! The builds to follow, and the trees that they share.

use std::path::Path;

use anyhow::Result;

use crate::model::build::Build;
use crate::model::{Cone, Container, Package, Revision, Scope};
use crate::release::Request;
use crate::upstream::{Destination, Upstream};

const EDITING_SCRIPTS: [&str; 3] = ["prePatch", "patchPhase", "postPatch"];

pub struct Job<'s> {
    pub package: &'s Package,
    pub build: &'s Build,
    pub destination: Option<&'s Destination<'s>>,
    pub cone: Cone,
}

impl Job<'_> {
    /// Variants of one recipe do the same to the same source.
    fn repeats(&self, other: &Self) -> bool {
        let (a, b) = (self.build, other.build);
        self.package.shares_source_with(other.package)
            && a.root() == b.root()
            && a.patches == b.patches
            && EDITING_SCRIPTS
                .iter()
                .all(|name| a.script(name) == b.script(name))
            && a.settings.is_empty() == b.settings.is_empty()
    }
}

pub fn of_scope<'s>(
    scope: &'s Scope,
    request: &Request,
    destinations: &'s [Destination<'s>],
) -> Vec<Job<'s>> {
    let mut jobs: Vec<Job<'s>> = Vec::new();
    for package in scope.without_aliases() {
        let is_named = request
            .names
            .iter()
            .any(|name| scope.owner_of(name) == Some(&package.name));
        if !is_named && !request.is_for_whole_set() {
            continue;
        }
        let destination = destinations
            .iter()
            .find(|destination| destination.packages.contains(&package.name.as_str()));
        for build in &package.builds {
            let cone =
                destination.map_or_else(Cone::default, |destination| destination.method.cone());
            let job = Job {
                package,
                build,
                destination,
                cone,
            };
            if !jobs.iter().any(|earlier| job.repeats(earlier)) {
                jobs.push(job);
            }
        }
    }
    jobs
}

/// Jobs that look at one tree.
pub struct Batch<'s> {
    pub key: BatchKey<'s>,
    pub jobs: Vec<Job<'s>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchKey<'s> {
    pub to: &'s Revision,
    pub pinned: &'s Revision,
    pub container: Container<'s>,
}

impl Batch<'_> {
    /// Hands `read` the top of a tree that has what each job takes of `revision`.
    pub fn with_source<T>(
        &self,
        upstream: &Upstream<'_>,
        revision: &Revision,
        read: impl FnOnce(&Path) -> T,
    ) -> Result<T> {
        let methods = Vec::from_iter(
            self.jobs
                .iter()
                .filter_map(|job| Some(&job.destination?.method)),
        );
        if let Some(method) = methods.iter().find(|method| !method.uses_git()) {
            let download = upstream.download(revision, method)?;
            return Ok(read(&download.kept_tree()?.canonicalize()?));
        }
        let cones: Vec<Cone> = methods.iter().map(|method| method.cone()).collect();
        let mut checkout = upstream.checkout(revision)?;
        checkout.populate(
            &Cone::union(&cones),
            methods.iter().any(|method| method.has_submodules()),
        )?;
        Ok(read(&checkout.root().canonicalize()?))
    }
}
