//! What an update did.

use std::collections::BTreeSet;

use serde::Serialize;

use super::fetch::HashedMove;
use super::nix_check::NixCheck;
use super::renew::Renewal;
use crate::model::graph::Graph;
use crate::model::manifest::ReleaseFile;
use crate::model::{Origin, Package, Scope, Source, expiry_warning};
use crate::read::Tree;
use crate::release::{MovePlan, PassedOver};
use crate::text::Fault;
use crate::upstream::GITHUB;

#[derive(Default, Serialize)]
pub struct UpdateReport {
    /// The set's release before and after; null when only named packages were asked for.
    pub from: Option<String>,
    pub to: Option<String>,
    /// In build order.
    pub moved: Vec<Moved>,
    pub stayed: Vec<Remark>,
    pub passed_over: Vec<PassedOver>,
    pub moved_tags: Vec<TagChange>,
    pub check_by_hand: Vec<Remark>,
    /// The hashes that belong to no pin, and whose fetch the move changed.
    pub renewed: Vec<Renewed>,
    /// Null where no source moved.
    pub nix_check: Option<NixCheck>,
}

#[derive(Serialize)]
pub struct Renewed {
    pub name: String,
    pub file: String,
    line: usize,
    hash: String,
}

/// What reading the edited scope has shown.
#[derive(Default)]
pub(super) struct Findings {
    /// Packages and pins, never aliases.
    pub held: Vec<String>,
    pub breakage: Vec<Fault>,
    pub renewals: Vec<Renewal>,
    pub nix_check: Option<NixCheck>,
}

impl Findings {
    fn has_changed(&self, source: &Source) -> bool {
        source
            .known_hash()
            .is_some_and(|hash| self.renewals.iter().any(|renewal| renewal.old == hash.text))
    }
}

#[derive(Serialize)]
pub struct Moved {
    pub name: String,
    pub packages: Vec<String>,
    repo: String,
    pub from: String,
    pub to: String,
    commit: Option<String>,
    hash: String,
    /// Set where the version is not the tag's, as LLVM's.
    pub own_version: Option<String>,
}

#[derive(Serialize)]
pub struct Remark {
    pub name: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct TagChange {
    pub name: String,
    pub repo: String,
    pub tag: String,
    pub recorded: Option<String>,
    pub now: Option<String>,
    pub repinned: bool,
}

fn remark(name: &str, reason: impl Into<String>) -> Remark {
    Remark {
        name: name.to_owned(),
        reason: reason.into(),
    }
}

impl UpdateReport {
    pub(super) fn new(
        tree: &Tree,
        scope: &Scope,
        plan: &MovePlan<'_>,
        moves: &[HashedMove<'_>],
        findings: Findings,
    ) -> Self {
        let mut report = Self {
            from: plan.release.as_ref().map(|release| release.from.clone()),
            to: plan.release.as_ref().map(|release| release.to.clone()),
            passed_over: plan.passed_over.clone(),
            ..Self::default()
        };
        for hashed in moves {
            report.add_move(tree, plan, hashed, &findings);
        }
        let order = Graph::of(scope).build_order();
        report.moved.sort_by_key(|step| {
            let first = order
                .iter()
                .position(|name| step.packages.iter().any(|package| package == name));
            first.unwrap_or(usize::MAX)
        });
        report.add_stays(plan);
        if plan.release.is_some() {
            for package in scope.without_aliases() {
                report.add_if_without_pin(tree, scope, package, &findings);
            }
        }
        report.add_moved_tags(plan);
        for fault in &findings.breakage {
            report
                .check_by_hand
                .push(remark(&tree.place(fault), &fault.message));
        }
        for renewal in findings.renewals {
            report.add_renewal(tree, renewal);
        }
        Self {
            nix_check: findings.nix_check,
            ..report
        }
    }

    fn add_renewal(
        &mut self,
        tree: &Tree,
        Renewal {
            name, place, new, ..
        }: Renewal,
    ) {
        let (file, line) = (
            tree.relative(&place.file.path)
                .to_string_lossy()
                .into_owned(),
            place.line(),
        );
        self.renewed
            .retain(|earlier| (&earlier.file, earlier.line) != (&file, line));
        match new {
            Some(hash) => self.renewed.push(Renewed {
                name,
                file,
                line,
                hash,
            }),
            None => self.check_by_hand.push(remark(
                &name,
                format!(
                    "its hash at {file}:{line} is a placeholder; the build will tell the real one"
                ),
            )),
        }
    }

    fn add_move(
        &mut self,
        tree: &Tree,
        plan: &MovePlan<'_>,
        hashed: &HashedMove<'_>,
        findings: &Findings,
    ) {
        let (pin, to) = (hashed.step.pin, &hashed.step.to.rev);
        let mut own_version = None;
        for old in BTreeSet::from_iter(pin.versions().into_iter().map(|version| version.text)) {
            match hashed.new_version(&old) {
                Some(new) if !hashed.tag_gives(&old) => own_version = Some(new),
                None if *to != pin.rev.text => {
                    self.check_by_hand.push(remark(
                        &pin.name,
                        format!("its version, {old}, does not follow the tag"),
                    ));
                }
                _ => {}
            }
        }
        let mut packages = Vec::new();
        for package in pin
            .packages
            .iter()
            .filter(|package| package.alias_of.is_none())
        {
            self.add_second_sources(tree, plan, package, findings);
            if package.version.is_err() && *to != pin.rev.text {
                self.check_by_hand.push(remark(
                    &package.name,
                    "its version is unknown, and may not follow the tag",
                ));
            }
            packages.push(package.name.clone());
        }
        self.moved.push(Moved {
            name: pin.name.clone(),
            packages,
            repo: pin.repo.to_string(),
            from: pin.rev.text.clone(),
            to: to.clone(),
            commit: hashed.commit.clone(),
            hash: hashed.hash.clone(),
            own_version,
        });
    }

    fn add_second_sources(
        &mut self,
        tree: &Tree,
        plan: &MovePlan<'_>,
        package: &Package,
        findings: &Findings,
    ) {
        for source in &package.extra_sources {
            if plan.moves.iter().any(|step| step.pin.holds(source)) || findings.has_changed(source)
            {
                continue;
            }
            let what = match &source.origin {
                Ok(Origin::GitHub { repo, rev, .. }) => format!("{repo} {}", rev.text),
                Ok(Origin::Url(url)) => url.clone(),
                Err(fault) => format!("at {}", tree.place(fault)),
            };
            self.check_by_hand.push(remark(
                &package.name,
                format!("its second source stays: {what}"),
            ));
        }
    }

    fn add_stays(&mut self, plan: &MovePlan<'_>) {
        for stay in plan
            .stays
            .iter()
            .filter(|stay| !stay.pin.is_second_source())
        {
            let rev = if stay.pin.rev.text.is_empty() {
                "unpinned"
            } else {
                &stay.pin.rev.text
            };
            self.stayed
                .push(remark(&stay.pin.name, format!("{} ({rev})", stay.reason)));
        }
    }

    fn add_if_without_pin(
        &mut self,
        tree: &Tree,
        scope: &Scope,
        package: &Package,
        findings: &Findings,
    ) {
        let name = &package.name;
        let origin = match &package.source {
            Ok(source) => source.as_ref().map(|source| source.origin.as_ref()),
            Err(fault) => Some(Err(fault)),
        };
        let is_its = |owner: &Option<String>| owner.as_ref() == Some(name);
        let mut own_sites = scope
            .hashes
            .iter()
            .filter(|site| is_its(&site.package) && site.is_of_src());
        let has_changed = match package.known_source() {
            Some(source) => findings.has_changed(source),
            None => findings
                .renewals
                .iter()
                .any(|renewal| is_its(&renewal.package)),
        };
        match origin {
            None | Some(Ok(Origin::GitHub { .. })) => {}
            _ if has_changed => {}
            _ if findings.held.contains(name) => self.stayed.push(remark(name, "held")),
            Some(Ok(Origin::Url(url))) if url.starts_with(GITHUB) => self.stayed.push(remark(
                name,
                "its address names no tag that can be followed",
            )),
            Some(Ok(Origin::Url(_))) => self.stayed.push(remark(name, "it is not on GitHub")),
            Some(Err(_)) if package.source.is_err() && own_sites.next().is_none() => self
                .stayed
                .push(remark(name, "its source comes from outside the scope")),
            Some(Err(fault)) => {
                let reason = format!(
                    "its source is unknown at {}: {}",
                    tree.place(fault),
                    fault.message
                );
                self.check_by_hand.push(remark(name, reason));
            }
        }
    }

    fn add_moved_tags(&mut self, plan: &MovePlan<'_>) {
        for moved in &plan.moved_tags {
            self.moved_tags.push(TagChange {
                name: moved.pin.name.clone(),
                repo: moved.pin.repo.to_string(),
                tag: moved.pin.rev.text.clone(),
                recorded: moved.pin.recorded_commit().map(str::to_owned),
                now: moved.now.clone(),
                repinned: plan.move_of(moved.pin).is_some(),
            });
        }
    }

    /// A file from AMD's pages, which was at the version `from`.
    pub(super) fn add_download(&mut self, name: &str, from: Option<&str>, file: &ReleaseFile) {
        self.moved.push(Moved {
            name: name.to_owned(),
            packages: Vec::new(),
            repo: file.url.clone(),
            from: from.unwrap_or("unpinned").to_owned(),
            to: file.version.clone(),
            commit: None,
            hash: file.hash.clone(),
            own_version: None,
        });
    }

    pub(super) fn add_remark(&mut self, name: &str, reason: Option<String>) {
        self.check_by_hand
            .extend(reason.map(|reason| remark(name, reason)));
    }

    pub(super) fn warn_of_expiry(&mut self, name: &str, version: &str) {
        self.add_remark(name, expiry_warning(version));
    }

    /// Whether a pin is left on a tag that no longer gives its source.
    pub fn has_stale_pins(&self) -> bool {
        self.moved_tags.iter().any(|tag| !tag.repinned)
    }
}
