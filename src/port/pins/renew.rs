//! The hashes that no pin accounts for. Each whose fetch has changed is renewed by Nix, or stops the bump.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::fetch::HashedMove;
use crate::disk::{place_inside, sri};
use crate::model::{HashSite, Scope, is_placeholder};
use crate::nix_cli::instantiate::fixed_outputs;
use crate::nix_cli::nix::{Nix, hash_in_place_of};
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::read::Tree;
use crate::text::{Change, Edit, Location, changes_from_edits};
use crate::upstream::Upstream;

/// A renewed hash may change what another fetch is made from.
const MAX_RENEWALS_PER_HASH: usize = 3;

pub struct Renewal {
    pub name: String,
    pub package: Option<String>,
    pub place: Location,
    pub old: String,
    /// `None` for a placeholder, which is left to its author.
    pub new: Option<String>,
}

/// The scope with edits that are not written yet.
pub struct Edited {
    pub changes: Vec<Change>,
    pub scope: Scope,
}

/// Which hashes are known to be right, and for which inputs.
struct KnownHashes {
    fetches: BTreeSet<(String, u64)>,
    /// Computed for a pin in this run.
    of_pins: BTreeSet<String>,
}

impl KnownHashes {
    fn enter<'s>(&mut self, sites: impl Iterator<Item = &'s HashSite>) {
        self.fetches
            .extend(sites.map(|site| (site.hash.text.clone(), site.inputs)));
    }

    /// A hash that is new with the edit was written for the new release, as in a table by version.
    fn is_stale(&self, site: &HashSite) -> bool {
        let hash = &site.hash.text;
        let is_old = self.fetches.iter().any(|(known, _)| known == hash);
        is_old
            && !self.of_pins.contains(hash)
            && !self.fetches.contains(&(hash.clone(), site.inputs))
    }

    /// Those that others are made from come first, and one literal counts once.
    fn stale<'s>(&self, scope: &'s Scope) -> Vec<&'s HashSite> {
        let mut stale: Vec<&HashSite> = Vec::new();
        for site in scope.hashes.iter().filter(|site| self.is_stale(site)) {
            if !stale.iter().any(|seen| seen.hash == site.hash) {
                stale.push(site);
            }
        }
        stale.sort_by_key(|site| site.has_src);
        stale
    }
}

pub struct Renewer<'r> {
    pub tree: &'r Tree,
    pub upstream: &'r Upstream<'r>,
    /// Or why there is none.
    pub nix: &'r Result<Nix>,
    pub held: &'r [String],
}

impl Renewer<'_> {
    pub fn renew_all(
        &self,
        before: &Scope,
        moves: &[HashedMove<'_>],
        edited: &mut Edited,
    ) -> Result<Vec<Renewal>> {
        let mut known = KnownHashes {
            fetches: BTreeSet::new(),
            of_pins: moves.iter().map(|hashed| hashed.hash.clone()).collect(),
        };
        known.enter(before.hashes.iter());
        let stale = known.stale(&edited.scope);
        self.refuse(
            stale
                .iter()
                .filter_map(|site| Some((*site, self.obstacle(site)?))),
        )?;

        let (mut renewals, limit) = (
            Vec::new(),
            edited.scope.hashes.len() * MAX_RENEWALS_PER_HASH,
        );
        while let Some(&site) = known.stale(&edited.scope).first() {
            ensure!(
                renewals.len() < limit,
                "nothing was written, because the hash of {} does not settle",
                site.name()
            );
            let renewal = self
                .renew(site, edited)
                .or_else(|error| self.refuse([(site, format!("{error:#}"))]).and(Err(error)))?;
            if let Some(new) = &renewal.new {
                *edited = self.with_hash(site, new, edited)?;
            }
            let hash = renewal.new.as_ref().unwrap_or(&renewal.old);
            let is_renewed = |other: &&HashSite| {
                other.hash.text == *hash && (renewal.new.is_some() || other.name() == renewal.name)
            };
            known.enter(edited.scope.hashes.iter().filter(is_renewed));
            renewals.push(renewal);
        }
        Ok(renewals)
    }

    /// What can be seen without fetching.
    fn obstacle(&self, site: &HashSite) -> Option<String> {
        if is_placeholder(&site.hash.text) {
            return None;
        }
        if site
            .package
            .as_ref()
            .is_some_and(|package| self.held.contains(package))
        {
            return Some(
                "its package is held, but what it fetches follows another that moves".to_owned(),
            );
        }
        match (self.literal(site), self.nix) {
            (Err(error), _) => Some(error.to_string()),
            (_, Err(error)) => Some(format!("only Nix can hash it, and {error}")),
            _ => None,
        }
    }

    fn refuse<'s>(&self, sites: impl IntoIterator<Item = (&'s HashSite, String)>) -> Result<()> {
        let line = |(site, reason): (&HashSite, String)| {
            let place = site.hash.first_place().unwrap_or(&site.place);
            format!(
                "\n  {} ({}:{}): {reason}",
                site.name(),
                self.tree.relative(&place.file.path).display(),
                place.line()
            )
        };
        let lines = String::from_iter(sites.into_iter().map(line));
        ensure!(
            lines.is_empty(),
            "nothing was written, because the move changes these fetches, and their hashes cannot be renewed:{lines}\n\
             Hold the package whose version they follow, or set each hash to \"\" and let the build tell the new one."
        );
        Ok(())
    }

    fn literal(&self, site: &HashSite) -> Result<Location> {
        let location = site
            .hash
            .locate_all()
            .context("its hash is not one string literal")?;
        ensure!(
            place_inside(&self.tree.root, &location.file.path).is_some(),
            "its hash is written outside the scope"
        );
        Ok(location)
    }

    fn changes_with_hash(
        &self,
        site: &HashSite,
        hash: &str,
        edited: &Edited,
    ) -> Result<Vec<Change>> {
        let edit = Edit {
            location: self.literal(site)?,
            text: hash.to_owned(),
        };
        Ok(Change::chain(
            edited.changes.clone(),
            changes_from_edits(&[edit])?,
        ))
    }

    fn with_hash(&self, site: &HashSite, hash: &str, edited: &Edited) -> Result<Edited> {
        let changes = self.changes_with_hash(site, hash, edited)?;
        Ok(Edited {
            scope: self.tree.after(&changes)?.read_sound_hashes()?,
            changes,
        })
    }

    fn renew(&self, site: &HashSite, edited: &Edited) -> Result<Renewal> {
        let new = (!is_placeholder(&site.hash.text)).then(|| self.hash_with_nix(site, edited));
        Ok(Renewal {
            name: site.name(),
            package: site.package.clone(),
            place: site.hash.first_place().unwrap_or(&site.place).clone(),
            old: site.hash.text.clone(),
            new: new.transpose()?,
        })
    }

    /// A marker in place of the hash shows which derivation is this fetch, whatever makes it.
    fn hash_with_nix(&self, site: &HashSite, edited: &Edited) -> Result<String> {
        let nix = self
            .nix
            .as_ref()
            .map_err(|error| anyhow!("only Nix can hash it, and {error}"))?;
        let _task = self
            .upstream
            .progress
            .start(&format!("hashing {} with Nix", site.name()));
        let marker = sri(&[1; 32]);
        let scope_copy = ScopeCopy::of(&self.tree.root)?;
        scope_copy.apply(&self.tree.unsaved_changes())?;
        scope_copy.apply(&self.changes_with_hash(site, &marker, edited)?)?;

        let all = edited
            .scope
            .without_aliases()
            .map(|package| package.name.as_str());
        let packages =
            Vec::from_iter(all.filter(|name| site.package.as_ref().is_none_or(|own| own == name)));
        let mut fetches = fixed_outputs(&nix.instantiate(&scope_copy, &packages, &[])?.instances)?;
        fetches.retain(|fetch| fetch.has_hash(&marker));
        match fetches.as_slice() {
            [] => bail!("Nix reaches it from no package that evaluates with its usual options"),
            [first, others @ ..]
                if others
                    .iter()
                    .all(|other| other.arguments == first.arguments) =>
            {
                hash_in_place_of(&marker, &first.derivation)
            }
            _ => bail!("several fetches share this hash"),
        }
    }
}
