//! The builds to follow, the two releases of each, and the trees that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::failed_fetch::FailedFetch;
use super::old_pins::{OldPackage, OldPins};
use crate::model::build::Build;
use crate::model::{Cone, Container, Method, Package, Revision, Scope};
use crate::read::Tree;
use crate::release::{Request, Tag};
use crate::replay::{Files, Unpacked};
use crate::upstream::{Destination, OpenSource, Upstream, destinations};

const EDITING_SCRIPTS: [&str; 5] = [
    "postUnpack",
    "prePatch",
    "patchPhase",
    "postPatch",
    "preConfigure",
];

/// The packages, and the two releases to compare.
#[derive(Clone, Default)]
pub struct Comparison {
    /// Empty for all.
    pub names: Vec<String>,
    /// Whether the names, if there are any, stand for all.
    pub is_whole_set: bool,
    pub from: Option<String>,
    pub to: Option<String>,
    pub nixpkgs: Option<PathBuf>,
    /// Computed in this run, so that their sources need not be hashed again.
    pub fresh_hashes: BTreeSet<String>,
}

/// A build's source at one release.
#[derive(Clone)]
pub struct Side {
    pub revision: Revision,
    pub method: Method,
    pub cone: Cone,
    pub root: Result<PathBuf, String>,
}

pub struct Job<'s> {
    pub package: &'s Package,
    pub build: &'s Build,
    pub pin: Option<&'s Destination<'s>>,
    /// `None` without a pin, or if that cannot go to the new release.
    pub new: Option<Side>,
    /// `None` if the package has no source at the old release.
    pub old: Option<Side>,
    /// The package at the old release, if it is known from before its pin moved.
    pub former: Option<(&'s OldPins, &'s OldPackage)>,
}

impl Side {
    fn new(revision: &Revision, method: &Method, build: &Build) -> Self {
        Self {
            revision: revision.clone(),
            method: method.clone(),
            cone: method.cone(),
            root: build.root(),
        }
    }

    fn tree(&self) -> (&Revision, Container<'_>) {
        (&self.revision, self.method.container())
    }

    /// The cache has one place for a tag, even one that has moved.
    pub fn is_at(&self, revision: &Revision) -> bool {
        (&self.revision.repo, &self.revision.rev) == (&revision.repo, &revision.rev)
    }

    pub fn unpacked<'s>(&'s self, source: &'s OpenSource<'_>) -> Unpacked<'s> {
        Unpacked {
            files: Files::new(&source.top, &self.cone),
            method: &self.method,
            root: self.root.clone(),
        }
    }
}

impl Job<'_> {
    /// Variants of one recipe do the same to the same source.
    fn repeats(&self, other: &Self) -> bool {
        let (a, b) = (self.build, other.build);
        self.package.shares_source_with(other.package)
            && (a.root(), &a.patches, &a.named_files) == (b.root(), &b.patches, &b.named_files)
            && EDITING_SCRIPTS
                .iter()
                .all(|name| a.script(name) == b.script(name))
            && a.settings.is_empty() == b.settings.is_empty()
    }

    pub fn former_build(&self) -> Option<&Build> {
        self.former?.1.build_like(self.build)
    }

    pub fn has_patches(&self) -> bool {
        !self.build.patches.is_empty() || !self.build.named_files.is_empty()
    }

    /// The old release, if it is another than the new one.
    pub fn moved_from(&self) -> Option<&Side> {
        self.old.as_ref().filter(|old| {
            self.new
                .as_ref()
                .is_some_and(|new| !new.is_at(&old.revision))
        })
    }
}

/// Where each pin is and was, and where it is asked to go.
pub struct Route<'s> {
    scope: &'s Scope,
    comparison: &'s Comparison,
    pub to: Vec<Destination<'s>>,
    from: Vec<Destination<'s>>,
    old_pins: &'s OldPins,
}

fn of_package<'d>(
    destinations: &'d [Destination<'d>],
    package: &Package,
) -> Option<&'d Destination<'d>> {
    destinations
        .iter()
        .find(|destination| destination.packages.contains(&package.name.as_str()))
}

impl<'s> Route<'s> {
    pub fn find(
        tree: &'s Tree,
        scope: &'s Scope,
        upstream: &Upstream<'_>,
        comparison: &'s Comparison,
        old_pins: &'s OldPins,
    ) -> Result<Self> {
        let at = |rev: &Option<String>| {
            destinations(
                tree,
                scope,
                upstream,
                &Request {
                    names: comparison.names.clone(),
                    to: rev.clone(),
                    ..Request::default()
                },
            )
        };
        Ok(Self {
            scope,
            comparison,
            to: at(&comparison.to)?,
            from: if comparison.from.is_some() {
                at(&comparison.from)?
            } else {
                Vec::new()
            },
            old_pins,
        })
    }

    pub fn jobs(&'s self, upstream: &Upstream<'_>) -> Vec<Job<'s>> {
        let names = &self.comparison.names;
        let owners = BTreeSet::from_iter(names.iter().filter_map(|name| self.scope.owner_of(name)));
        let is_wanted = |package: &&Package| names.is_empty() || owners.contains(&package.name);
        let mut jobs: Vec<Job<'s>> = Vec::new();
        for package in self.scope.without_aliases().filter(is_wanted) {
            let pin = of_package(&self.to, package);
            for build in &package.builds {
                let former_side = self.former_side(upstream, package, build);
                let old =
                    pin.and_then(|pin| self.old_side(package, build, pin, former_side.clone()));
                let is_former = old
                    .as_ref()
                    .zip(former_side)
                    .is_some_and(|(old, former)| old.is_at(&former.revision));
                let job = Job {
                    former: self
                        .old_pins
                        .of(package)
                        .filter(|_| is_former)
                        .map(|former| (self.old_pins, former)),
                    package,
                    build,
                    pin,
                    new: pin
                        .and_then(|pin| Some(Side::new(pin.to.as_ref().ok()?, &pin.method, build))),
                    old,
                };
                if !jobs.iter().any(|earlier| job.repeats(earlier)) {
                    jobs.push(job);
                }
            }
        }
        jobs
    }

    fn old_side(
        &self,
        package: &Package,
        build: &Build,
        pin: &Destination<'_>,
        former: Option<Side>,
    ) -> Option<Side> {
        let pinned = Side::new(&pin.pinned, &pin.method, build);
        let former = former.filter(|side| !side.is_at(&pin.pinned));
        let Some(from) = &self.comparison.from else {
            let stays = pin.to.as_ref().is_ok_and(|to| pinned.is_at(to));
            return former.filter(|_| stays).or(Some(pinned));
        };
        let version = |rev: &str| Tag::parse(rev).map(|tag| tag.version);
        // The history also knows where a project was before it moved into a monorepo.
        let is_asked_for = |side: &Side| {
            side.revision.rev == *from
                || (version(from).is_some() && version(&side.revision.rev) == version(from))
        };
        match &of_package(&self.from, package)?.to {
            _ if former.as_ref().is_some_and(is_asked_for) => former,
            Ok(revision) if pinned.is_at(revision) && !is_asked_for(&pinned) => {
                former.or(Some(pinned))
            }
            Ok(revision) => Some(Side::new(revision, &pin.method, build)),
            Err(_) => None,
        }
    }

    fn former_side(
        &self,
        upstream: &Upstream<'_>,
        package: &Package,
        build: &Build,
    ) -> Option<Side> {
        let former = self.old_pins.of(package)?;
        let crate::model::Origin::GitHub { repo, rev, method } =
            former.source.origin.as_ref().ok()?
        else {
            return None;
        };
        let build = former.build_like(build).unwrap_or(build);
        // If the tags cannot be listed, the fetch will fail too, and say why.
        let revision = Revision::listed(repo, &rev.text, &upstream.tags(repo).unwrap_or_default());
        Some(Side::new(&revision, method, build)).filter(|_| !rev.text.is_empty())
    }
}

/// Jobs that look at the same one or two trees.
pub struct Batch<'j, 's> {
    pub jobs: Vec<&'j Job<'s>>,
}

/// Of the jobs that have a source.
pub fn batches<'j, 's>(jobs: &'j [Job<'s>]) -> Vec<Batch<'j, 's>> {
    let mut groups: BTreeMap<_, Vec<&Job<'s>>> = BTreeMap::new();
    for job in jobs {
        if let Some(new) = &job.new {
            // A submodule that cannot be fetched then stops only the packages that need it.
            groups
                .entry((
                    new.tree(),
                    job.moved_from().map(Side::tree),
                    new.method.has_submodules(),
                ))
                .or_default()
                .push(job);
        }
    }
    groups.into_values().map(|jobs| Batch { jobs }).collect()
}

impl<'j> Batch<'j, '_> {
    fn open<'u>(upstream: &'u Upstream<'_>, sides: &[&Side]) -> Option<Result<OpenSource<'u>>> {
        Some(upstream.open(
            &sides.first()?.revision,
            &Vec::from_iter(sides.iter().map(|side| &side.method)),
        ))
    }

    pub fn failure(&self, message: String) -> FailedFetch {
        FailedFetch::of_source(
            self.jobs.first().map_or("", |job| &job.package.name),
            message,
        )
    }

    pub fn open_new<'u>(&self, upstream: &'u Upstream<'_>) -> Result<OpenSource<'u>> {
        let sides = Vec::from_iter(self.jobs.iter().filter_map(|job| job.new.as_ref()));
        Self::open(upstream, &sides)
            .unwrap_or_else(|| Err(anyhow::anyhow!("there is no source to look at")))
    }

    /// `None` if the jobs do not move.
    pub fn open_old<'u>(&self, upstream: &'u Upstream<'_>) -> Result<Option<OpenSource<'u>>> {
        Self::open(
            upstream,
            &Vec::from_iter(self.jobs.iter().filter_map(|job| job.moved_from())),
        )
        .transpose()
    }
}
