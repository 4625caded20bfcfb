//! What an update did.

use std::collections::BTreeSet;

use serde::Serialize;

use super::fetch::HashedMove;
use crate::model::graph::Graph;
use crate::model::manifest::ReleaseFile;
use crate::model::{Origin, Package, Scope, expiry_warning};
use crate::read::Tree;
use crate::release::{MovePlan, PassedOver};
use crate::text::Fault;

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
        breakage: &[Fault],
    ) -> Self {
        let mut report = Self {
            from: plan.release.as_ref().map(|release| release.from.clone()),
            to: plan.release.as_ref().map(|release| release.to.clone()),
            passed_over: plan.passed_over.clone(),
            ..Self::default()
        };
        for hashed in moves {
            report.add_move(tree, plan, hashed);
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
                report.add_if_without_pin(tree, package);
            }
        }
        report.add_moved_tags(plan);
        for fault in breakage {
            report
                .check_by_hand
                .push(remark(&tree.place(fault), &fault.message));
        }
        report
    }

    fn add_move(&mut self, tree: &Tree, plan: &MovePlan<'_>, hashed: &HashedMove<'_>) {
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
            self.add_second_sources(tree, plan, package);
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

    fn add_second_sources(&mut self, tree: &Tree, plan: &MovePlan<'_>, package: &Package) {
        for source in &package.extra_sources {
            if plan.moves.iter().any(|step| step.pin.holds(source)) {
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

    fn add_if_without_pin(&mut self, tree: &Tree, package: &Package) {
        let name = &package.name;
        match package.known_source().map(|source| &source.origin) {
            Some(Ok(Origin::Url(_))) => self.stayed.push(remark(name, "it is not on GitHub")),
            Some(Err(fault)) => {
                let reason = format!(
                    "its source is unknown at {}: {}",
                    tree.place(fault),
                    fault.message
                );
                self.check_by_hand.push(remark(name, reason));
            }
            None if package.source.is_err() => self
                .stayed
                .push(remark(name, "its source comes from outside the scope")),
            _ => {}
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
