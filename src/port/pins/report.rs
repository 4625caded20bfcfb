//! What an update did.

use std::collections::BTreeSet;

use serde::Serialize;

use super::fetch::HashedMove;
use super::nix_check::NixCheck;
use super::renew::Renewal;
use super::{other_systems, unmoved};
use crate::model::graph::Graph;
use crate::model::{BINARIES, MinorRelease, Origin, Package, Scope, Source};
use crate::read::Locator;
use crate::release::{MovePlan, SkippedTag, version_of};
use crate::text::{Change, Diagnostic, Fault, Severity, SourceFile};
use crate::upstream::GITHUB;

pub const BINARIES_CODE: &str = "binaries-stay";
pub const MOVED_TAG_CODE: &str = "tag-moved";
pub const UNKNOWN_SOURCE_CODE: &str = "unknown-source";

#[derive(Default, Serialize)]
pub struct UpdateReport {
    /// The set's release before and after; null when only named packages were asked for.
    pub from: Option<String>,
    pub to: Option<String>,
    /// In build order.
    pub moved: Vec<Moved>,
    pub stayed: Vec<Remark>,
    #[serde(rename = "passed_over")]
    pub skipped_tags: Vec<SkippedTag>,
    pub moved_tags: Vec<TagChange>,
    #[serde(rename = "check_by_hand")]
    pub to_check: Vec<Remark>,
    /// The hashes that belong to no pin, and whose fetch the move changed.
    pub renewed: Vec<Renewed>,
    /// Null where no source moved.
    pub nix_check: Option<NixCheck>,
    pub diagnostics: Vec<Diagnostic>,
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
    pub repo: String,
    pub from: String,
    pub to: String,
    pub commit: Option<String>,
    pub hash: String,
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

pub fn remark(name: &str, reason: impl Into<String>) -> Remark {
    Remark {
        name: name.to_owned(),
        reason: reason.into(),
    }
}

impl UpdateReport {
    pub(super) fn new(
        locator: &Locator<'_>,
        plan: &MovePlan<'_>,
        moves: &[HashedMove<'_>],
        findings: &Findings,
        changes: &[Change],
    ) -> Self {
        let mut report = Self {
            from: plan.release.as_ref().map(|release| release.from.clone()),
            to: plan.release.as_ref().map(|release| release.to.clone()),
            skipped_tags: plan.skipped_tags.clone(),
            ..Self::default()
        };
        for hashed in moves {
            if hashed.changes_nothing() {
                let pin = hashed.step.pin;
                report.stayed.push(remark(
                    &pin.name,
                    format!(
                        "it is already there, and its hash is right ({})",
                        pin.rev.text
                    ),
                ));
            } else {
                report.add_move(locator, plan, hashed, findings);
            }
        }
        report.order_moves(locator.scope);
        report.add_stays(plan);
        if plan.release.is_some() {
            for package in locator.scope.without_aliases() {
                report.add_if_without_pin(locator, package, findings);
            }
        }
        report.add_moved_tags(locator, plan);
        report.add_binaries_release(locator);
        for fault in &findings.breakage {
            let kind = (Severity::Error, "evaluation-error");
            report.add(
                &locator.tree.place(fault),
                locator.diagnostic(kind, None, &fault.location, &fault.message),
            );
        }
        for renewal in &findings.renewals {
            report.add_renewal(locator, renewal);
        }
        changes
            .iter()
            .for_each(|change| report.add_other_systems(locator, change));
        report
    }

    pub fn order_moves(&mut self, scope: &Scope) {
        let ranks = Graph::of(scope).ranks();
        self.moved.sort_by_cached_key(|step| {
            let ranks = step
                .packages
                .iter()
                .filter_map(|name| ranks.get(name.as_str()));
            ranks.copied().min().unwrap_or(usize::MAX)
        });
    }

    fn add(&mut self, name: &str, diagnostic: Diagnostic) {
        self.to_check.push(remark(name, &diagnostic.message));
        self.diagnostics.push(diagnostic);
    }

    fn add_binaries_release(&mut self, locator: &Locator<'_>) {
        let setting = locator
            .tree
            .config
            .as_ref()
            .and_then(|config| config.binaries_release().ok()?);
        let sources = self
            .to
            .as_deref()
            .and_then(|tag| MinorRelease::of(&version_of(tag)).ok());
        if let Some(((binaries, place), sources)) = setting.zip(sources)
            && binaries < sources
        {
            let command = format!("run `rocm-scope update binaries --to {sources}`");
            let message = format!("AMD's binaries, the SDK, PyTorch and Kyojin stay on {binaries}");
            let diagnostic =
                locator.diagnostic((Severity::Warning, BINARIES_CODE), None, &place, &message);
            self.to_check.push(remark(
                BINARIES,
                format!("{message}; to move them all, {command}"),
            ));
            self.diagnostics.push(diagnostic.with_fix(command));
        }
    }

    fn add_other_systems(&mut self, locator: &Locator<'_>, change: &Change) {
        let [old, new] = [&change.old, &change.new].map(|bytes| {
            SourceFile::new(
                &change.path,
                String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()),
            )
        });
        let is_its = |package: &&Package| package.file.as_ref() == Some(&change.path);
        let package = locator
            .scope
            .without_aliases()
            .find(is_its)
            .map(|package| package.name.as_str());
        for diagnostic in other_systems::stale(&old, &new, package, locator) {
            self.add(&diagnostic.span.to_string(), diagnostic);
        }
    }

    fn add_renewal(&mut self, locator: &Locator<'_>, renewal: &Renewal) {
        let Renewal { name, place, .. } = renewal;
        let (file, line) = (
            locator
                .tree
                .relative(&place.file.path)
                .to_string_lossy()
                .into_owned(),
            place.line(),
        );
        self.renewed
            .retain(|earlier| (&earlier.file, earlier.line) != (&file, line));
        match renewal.new.clone() {
            Some(hash) => self.renewed.push(Renewed {
                name: name.clone(),
                file,
                line,
                hash,
            }),
            None => {
                let message = format!(
                    "its hash at {file}:{line} is a placeholder; the build will tell the real one"
                );
                let kind = (Severity::Error, "placeholder-hash");
                self.add(
                    name,
                    locator.diagnostic(kind, renewal.package.as_deref(), place, &message),
                );
            }
        }
    }

    fn add_move(
        &mut self,
        locator: &Locator<'_>,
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
                    let place = pin.packages.first().map_or_else(
                        || locator.pin(&pin.name),
                        |package| locator.version(package),
                    );
                    self.add(
                        &pin.name,
                        unmoved::version(locator, &pin.name, &place, Some(&old)),
                    );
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
            let name = &package.name;
            for source in &package.extra_sources {
                if !plan.moves.iter().any(|step| step.pin.holds(source))
                    && !findings.has_changed(source)
                {
                    self.add(name, unmoved::second_source(locator, name, source));
                }
            }
            if package.version.is_err() && *to != pin.rev.text {
                self.add(
                    name,
                    unmoved::version(locator, name, &locator.version(package), None),
                );
            }
            packages.push(name.clone());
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
        locator: &Locator<'_>,
        package: &Package,
        findings: &Findings,
    ) {
        let (name, scope) = (&package.name, locator.scope);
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
                let message = format!(
                    "its source is unknown, so it is not moved: {}",
                    fault.message
                );
                let diagnostic = locator.diagnostic(
                    (Severity::Unchecked, UNKNOWN_SOURCE_CODE),
                    Some(name),
                    &fault.location,
                    &message,
                );
                self.to_check
                    .push(remark(name, format!("at {}, {message}", diagnostic.span)));
                self.diagnostics.push(diagnostic.preexisting_if(true));
            }
        }
    }

    fn add_moved_tags(&mut self, locator: &Locator<'_>, plan: &MovePlan<'_>) {
        for moved in &plan.moved_tags {
            let (name, tag) = (&moved.pin.name, &moved.pin.rev.text);
            if plan.move_of(moved.pin).is_none() {
                let message = format!("upstream has moved {tag}");
                let diagnostic = locator.diagnostic(
                    (Severity::Error, MOVED_TAG_CODE),
                    Some(name),
                    &locator.pin(name),
                    &message,
                );
                self.diagnostics.push(diagnostic.with_fix(format!(
                    "review that, then run `rocm-scope update {name} --to {tag}`"
                )));
            }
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

    /// Whether a pin is left on a tag that no longer gives its source.
    pub fn has_stale_pins(&self) -> bool {
        self.moved_tags.iter().any(|tag| !tag.repinned)
    }
}
