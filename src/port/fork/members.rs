//! Which packages a fork copies, which it leaves to the old recipes, and which it cannot offer yet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::model::graph::Graph;
use crate::model::{Origin, Package, Scope};
use crate::nix::syntax::pruning::ForkMembers;
use crate::read::references::top_entry;
use crate::read::{ENTRY_FILE, Tree};
use crate::release::membership::{off_release_pins, packages_on_release};

/// Files and directories directly in the scope.
pub type Units = BTreeSet<PathBuf>;

pub struct OldSet<'s> {
    root: &'s Path,
    pub scope: &'s Scope,
    /// Here packages that share a file need each other, and a package needs those whose sources it reads.
    graph: Graph<'s>,
    on_release: Vec<&'s str>,
    off_release_pins: Vec<&'s str>,
}

/// Those of its recipe, and of the files in which its pin is written.
fn units_of(root: &Path, package: &Package) -> Units {
    let mut files = Vec::from_iter(package.file.as_deref());
    if let Some(source) = package.known_source() {
        let revision = source.origin.as_ref().ok().and_then(Origin::revision);
        let hash = source.known_hash().and_then(|hash| hash.first_place());
        let places = revision
            .into_iter()
            .flat_map(|revision| revision.places())
            .chain(hash);
        files.extend(places.map(|place| place.file.path.as_path()));
    }
    files
        .into_iter()
        .filter_map(|file| top_entry(root, file))
        .map(Path::to_owned)
        .collect()
}

fn readers_of_sources(scope: &Scope) -> Vec<(&str, &str)> {
    let mut edges = Vec::new();
    for reader in scope.without_aliases() {
        let is_read = |owner: &&Package| {
            owner.known_source().is_some_and(|own| {
                reader
                    .extra_sources
                    .iter()
                    .any(|source| source.is_same(own))
            })
        };
        edges.extend(
            scope
                .without_aliases()
                .filter(is_read)
                .map(|owner| (reader.name.as_str(), owner.name.as_str())),
        );
    }
    edges
}

impl<'s> OldSet<'s> {
    pub fn new(tree: &'s Tree, scope: &'s Scope) -> Self {
        let mut users: BTreeMap<PathBuf, Vec<&str>> = BTreeMap::new();
        for package in scope.without_aliases() {
            for unit in units_of(&tree.root, package) {
                users.entry(unit).or_default().push(&package.name);
            }
        }
        users.remove(&tree.root.join(ENTRY_FILE));
        let pairs = users.values().flat_map(|group| group.windows(2));
        let sharing = pairs.flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]);
        Self {
            root: &tree.root,
            scope,
            graph: Graph::of(scope).with_edges(sharing.chain(readers_of_sources(scope))),
            on_release: packages_on_release(tree, scope),
            off_release_pins: off_release_pins(tree, scope)
                .iter()
                .map(|pin| pin.package)
                .collect(),
        }
    }

    /// `names` and what they need of the set's release. Without names, all that is on it.
    fn moving(&self, names: &[String]) -> Result<BTreeSet<&'s str>> {
        let named = names
            .iter()
            .map(|name| self.scope.find_owner(name))
            .collect::<Result<Vec<_>>>()?;
        let needed = BTreeSet::from_iter(named.iter().flat_map(|name| self.graph.needs(name)));
        let members = self
            .on_release
            .iter()
            .filter(|name| named.is_empty() || needed.contains(*name));
        let moving = BTreeSet::from_iter(members.chain(&named).copied());
        ensure!(
            !moving.is_empty(),
            "no package of this scope is on a release tag, so none would move"
        );
        Ok(moving)
    }

    pub fn units_for(&self, names: &[String]) -> Result<Units> {
        let packages = self
            .moving(names)?
            .into_iter()
            .filter_map(|name| self.scope.package(name));
        Ok(packages
            .flat_map(|package| units_of(self.root, package))
            .collect())
    }

    /// The packages that would move for `names`. Each tier needs only earlier ones.
    pub fn tiers(&self, names: &[String]) -> Result<Vec<Vec<&'s str>>> {
        let (moving, mut tiers) = (self.moving(names)?, self.graph.tiers());
        tiers
            .iter_mut()
            .for_each(|tier| tier.retain(|name| moving.contains(name)));
        tiers.retain(|tier| !tier.is_empty());
        Ok(tiers)
    }

    pub fn is_copied(&self, package: &Package, units: &Units) -> bool {
        let own = Vec::from_iter(
            units_of(self.root, package)
                .into_iter()
                .filter(|unit| !unit.ends_with(ENTRY_FILE)),
        );
        // One that is written in the scope's own file comes with that.
        let is_inline = own.is_empty() && self.on_release.contains(&package.name.as_str());
        is_inline || (!own.is_empty() && own.iter().all(|unit| units.contains(unit)))
    }

    /// What a fork with `units` would have to take from the old release is absent, and so is all that needs it.
    pub fn members_with(&self, units: &Units) -> ForkMembers<'s> {
        let is_copied = |name: &str| {
            self.scope
                .package(name)
                .is_some_and(|package| self.is_copied(package, units))
        };
        let mut lacking = BTreeSet::from_iter(
            self.on_release
                .iter()
                .copied()
                .filter(|name| !is_copied(name)),
        );
        if !lacking.is_empty() {
            let copied = self
                .scope
                .without_aliases()
                .filter(|package| is_copied(&package.name));
            let needed =
                BTreeSet::from_iter(copied.flat_map(|package| self.graph.needs(&package.name)));
            // What a recipe from outside the scope needs is not known.
            let is_outside = |package: &&Package| {
                package
                    .file
                    .as_ref()
                    .is_none_or(|file| !file.starts_with(self.root))
            };
            let outside = self
                .scope
                .without_aliases()
                .filter(is_outside)
                .map(|package| package.name.as_str());
            lacking.extend(
                outside
                    .chain(self.off_release_pins.iter().copied())
                    .filter(|name| !is_copied(name) && !needed.contains(name)),
            );
        }
        let (absent, kept): (Vec<&Package>, Vec<_>) =
            self.scope.packages.iter().partition(|package| {
                let owner = package.alias_of.as_ref().unwrap_or(&package.name);
                lacking.contains(owner.as_str())
                    || self
                        .graph
                        .needs(owner)
                        .iter()
                        .any(|need| lacking.contains(need))
            });
        let names = |packages: &[&'s Package]| {
            packages
                .iter()
                .map(|package| package.name.as_str())
                .collect()
        };
        let arguments = kept
            .iter()
            .flat_map(|package| &package.arguments)
            .filter(|argument| !argument.is_from_nixpkgs);
        ForkMembers {
            arguments: arguments.map(|argument| argument.name.as_str()).collect(),
            kept: names(&kept),
            absent: names(&absent),
        }
    }
}
