//! What an update did, as data and as a commit message.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::fetch::Fetched;
use super::plan::Plan;
use super::release::PassedOver;
use super::rewrite::new_version;
use crate::scope::Tree;
use crate::scope::graph::Graph;
use crate::scope::model::{Origin, Scope};
use crate::sdk;
use crate::text::{Fault, count};

/// The text form names at most this many passed-over tags for one reason.
const TAGS_PER_REASON: usize = 8;

#[derive(Default, Serialize)]
pub struct Report {
    /// The set's release before and after; null when only named packages were asked for.
    from: Option<String>,
    to: Option<String>,
    /// In build order.
    moved: Vec<Moved>,
    stayed: Vec<Remark>,
    passed_over: Vec<PassedOver>,
    moved_tags: Vec<MovedTag>,
    check_by_hand: Vec<Remark>,
}

#[derive(Serialize)]
struct Moved {
    name: String,
    packages: Vec<String>,
    repo: String,
    from: String,
    to: String,
    commit: Option<String>,
    hash: String,
    /// Set where the version is not the tag's, as LLVM's.
    own_version: Option<String>,
}

#[derive(Serialize)]
struct Remark {
    name: String,
    reason: String,
}

#[derive(Serialize)]
struct MovedTag {
    name: String,
    repo: String,
    tag: String,
    recorded: Option<String>,
    now: Option<String>,
    repinned: bool,
}

fn remark(name: &str, reason: String) -> Remark {
    Remark {
        name: name.to_owned(),
        reason,
    }
}

impl Report {
    pub(super) fn new(tree: &Tree, scope: &Scope, plan: Plan<'_>, fetched: &[Fetched]) -> Self {
        let is_moving = |name: &str| plan.moves.iter().any(|step| step.pin.name == name);
        let (mut moved, mut check_by_hand) = (Vec::new(), Vec::new());
        for (step, fetched) in plan.moves.iter().zip(fetched) {
            let pin = step.pin;
            let mut own_version = None;
            for old in pin
                .versions()
                .iter()
                .map(|version| &version.text)
                .collect::<BTreeSet<_>>()
            {
                match new_version(step, old, fetched.llvm_version.as_deref()) {
                    Some(new) if new_version(step, old, None).is_none() => own_version = Some(new),
                    None if step.to.rev != pin.rev.text => check_by_hand.push(remark(
                        &pin.name,
                        format!("its version, {old}, does not follow the tag"),
                    )),
                    _ => {}
                }
            }
            let packages = || {
                pin.packages
                    .iter()
                    .filter(|package| package.alias_of.is_none())
            };
            for (package, source) in packages().flat_map(|package| {
                package
                    .extra_sources
                    .iter()
                    .map(move |source| (package, source))
            }) {
                let what = match &source.origin {
                    _ if plan.moves.iter().any(|other| other.pin.holds(source)) => continue,
                    Ok(Origin::GitHub { repo, rev, .. }) => format!("{repo} {}", rev.text),
                    Ok(Origin::Url(url)) => url.clone(),
                    Err(fault) => format!("at {}", tree.place(fault)),
                };
                check_by_hand.push(remark(
                    &package.name,
                    format!("its second source stays: {what}"),
                ));
            }
            moved.push(Moved {
                name: pin.name.clone(),
                packages: packages().map(|package| package.name.clone()).collect(),
                repo: pin.repo.to_string(),
                from: pin.rev.text.clone(),
                to: step.to.rev.clone(),
                commit: fetched.commit.clone(),
                hash: fetched.hash.clone(),
                own_version,
            });
        }
        let order = Graph::of(scope).build_order();
        moved.sort_by_key(|step| {
            order
                .iter()
                .position(|name| step.packages.iter().any(|package| package == name))
                .unwrap_or(usize::MAX)
        });

        let stays = plan.stays.iter().filter(|(pin, _)| !pin.is_second_source());
        let mut stayed: Vec<Remark> = stays
            .map(|(pin, why)| {
                remark(
                    &pin.name,
                    format!(
                        "{why} ({})",
                        if pin.rev.text.is_empty() {
                            "unpinned"
                        } else {
                            &pin.rev.text
                        }
                    ),
                )
            })
            .collect();
        for package in scope
            .packages
            .iter()
            .filter(|package| package.alias_of.is_none() && plan.release.is_some())
        {
            match package.known_source().map(|source| &source.origin) {
                Some(Ok(Origin::Url(_))) => {
                    stayed.push(remark(&package.name, "it is not on GitHub".to_owned()))
                }
                Some(Err(fault)) => check_by_hand.push(remark(
                    &package.name,
                    format!(
                        "its source is unknown at {}: {}",
                        tree.place(fault),
                        fault.message
                    ),
                )),
                None if package.source.is_err() => stayed.push(remark(
                    &package.name,
                    "its source comes from outside the scope".to_owned(),
                )),
                _ => {}
            }
        }
        let moved_tags = plan.moved_tags.iter().map(|(pin, now)| MovedTag {
            name: pin.name.clone(),
            repo: pin.repo.to_string(),
            tag: pin.rev.text.clone(),
            recorded: pin.recorded_commit().map(str::to_owned),
            now: now.clone(),
            repinned: is_moving(&pin.name),
        });
        let moved_tags = moved_tags.collect();
        let (from, to) = plan.release.unzip();
        Self {
            from,
            to,
            moved,
            stayed,
            passed_over: plan.passed_over,
            moved_tags,
            check_by_hand,
        }
    }

    pub(super) fn add_sdks(&mut self, moves: &[(sdk::Pin, sdk::Pin)]) {
        for (old, new) in moves {
            self.check_by_hand.extend(
                new.expiry_warning()
                    .map(|warning| remark(&new.name, warning)),
            );
            self.moved.push(Moved {
                name: new.name.clone(),
                packages: Vec::new(),
                repo: new.files[0].url.clone(),
                from: old.version.clone(),
                to: new.version.clone(),
                commit: None,
                hash: new.files[0].hash.clone().unwrap_or_default(),
                own_version: None,
            });
        }
    }

    pub(super) fn add_breakage(&mut self, tree: &Tree, faults: &[Fault]) {
        let broken = |fault: &Fault| remark(&tree.place(fault), fault.message.clone());
        self.check_by_hand.extend(faults.iter().map(broken));
    }

    /// Whether a pin is left on a tag that no longer gives its source.
    pub fn has_stale_pins(&self) -> bool {
        self.moved_tags.iter().any(|tag| !tag.repinned)
    }

    fn subject(&self) -> String {
        match (
            self.moved.as_slice(),
            self.from.as_ref().zip(self.to.as_ref()),
        ) {
            ([], Some((release, _))) => {
                format!("Nothing to move: the set is up to date at {release}")
            }
            ([], None) => "Nothing to move: up to date".to_owned(),
            (_, Some((from, to))) if from != to => format!("rocmPackages: {from} -> {to}"),
            ([only], _) if only.from != only.to => {
                format!("rocmPackages.{}: {} -> {}", only.name, only.from, only.to)
            }
            (moved, _) => format!("rocmPackages: repin {}", count(moved.len(), "source")),
        }
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl Iterator<Item = String>,
) -> fmt::Result {
    let body: String = lines.map(|line| format!("- {line}\n")).collect();
    if body.is_empty() {
        Ok(())
    } else {
        write!(f, "\n{title}:\n{body}")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.subject())?;
        let moved = |step: &Moved| {
            let others: Vec<&str> = step
                .packages
                .iter()
                .map(String::as_str)
                .filter(|package| *package != step.name)
                .collect();
            let shared = if others.is_empty() {
                String::new()
            } else {
                format!(" (with {})", others.join(", "))
            };
            let version = step
                .own_version
                .as_ref()
                .map_or_else(String::new, |version| format!(", version {version}"));
            format!(
                "{}{shared}: {} -> {}{version}",
                step.name, step.from, step.to
            )
        };
        let remarks = |remarks: &[Remark]| {
            remarks
                .iter()
                .map(|Remark { name, reason }| format!("{name}: {reason}"))
                .collect::<Vec<_>>()
                .into_iter()
        };
        let passed_over = self
            .passed_over
            .chunk_by(|a, b| a.reason == b.reason)
            .map(|group| {
                let tags: Vec<&str> = group
                    .iter()
                    .take(TAGS_PER_REASON)
                    .map(|passed| passed.tag.as_str())
                    .collect();
                let more = if group.len() > tags.len() {
                    format!(" and {} more", group.len() - tags.len())
                } else {
                    String::new()
                };
                format!("{}{more}: {}", tags.join(", "), group[0].reason)
            });
        let moved_tags = self.moved_tags.iter().map(
            |MovedTag {
                 name,
                 repo,
                 tag,
                 recorded,
                 now,
                 repinned,
             }| {
                let now = now
                    .as_ref()
                    .map_or_else(|| "is gone".to_owned(), |now| format!("has moved to {now}"));
                let mend = if *repinned {
                    String::new()
                } else {
                    format!("; review it, then run `rocm-scope update {name} --to {tag}`")
                };
                format!(
                    "{name}: {repo} {tag} was {} and {now}{mend}",
                    recorded.as_deref().unwrap_or("unrecorded")
                )
            },
        );
        section(f, "Moved", self.moved.iter().map(moved))?;
        section(f, "Left as they are", remarks(&self.stayed))?;
        section(f, "Passed over", passed_over)?;
        section(f, "Tags that upstream moved", moved_tags)?;
        section(f, "Check by hand", remarks(&self.check_by_hand))
    }
}
