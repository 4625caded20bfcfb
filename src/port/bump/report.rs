//! What a bump did, and the ranked list of what is left.

use std::path::PathBuf;

use serde::Serialize;

use crate::model::Scope;
use crate::model::accepted::Acceptances;
use crate::model::graph::Graph;
use crate::port::pins::UpdateReport;
use crate::port::rebase::CarriedPatch;
use crate::read::Tree;
use crate::release::Relocation;
use crate::text::{Diagnostic, Severity};

#[derive(Default, Serialize)]
pub struct BumpReport {
    /// Its attribute in nixpkgs.
    pub set: String,
    /// Its `diagnostics` are those of the five lists below.
    #[serde(flatten)]
    pub update: UpdateReport,
    pub followed: Vec<Followed>,
    pub patches: Vec<CarriedPatch>,
    pub generated: Vec<PathBuf>,
    /// How many patches and edits were found to fit.
    pub fitting: usize,
    #[serde(rename = "by_hand")]
    pub to_fix: Vec<Diagnostic>,
    pub advice: Vec<Diagnostic>,
    pub unchecked: Vec<Diagnostic>,
    pub preexisting: Vec<Diagnostic>,
    /// Edits of recipes that the new version needs.
    #[serde(rename = "mended")]
    pub edits_made: Vec<Diagnostic>,
    pub accepted: Vec<Accepted>,
}

/// A project that went into a monorepo.
#[derive(Serialize)]
pub struct Followed {
    pub name: String,
    pub repo: String,
    #[serde(rename = "folder")]
    pub directory: String,
}

#[derive(Serialize)]
pub struct Accepted {
    #[serde(flatten)]
    pub item: Diagnostic,
    pub reason: String,
}

/// What will stop a build does so though it was there before.
fn is_apart(item: &Diagnostic) -> bool {
    item.preexisting && item.severity != Severity::Error
}

impl Followed {
    pub fn of(relocation: &Relocation) -> Self {
        let owner = relocation
            .owner
            .as_ref()
            .map(|owner| format!("{owner}/"))
            .unwrap_or_default();
        Self {
            name: relocation.name.clone(),
            repo: owner + &relocation.repo,
            directory: relocation.path.clone(),
        }
    }
}

impl BumpReport {
    pub fn of(tree: &Tree) -> Self {
        Self {
            set: tree.set_name().unwrap_or("rocmPackages".to_owned()),
            ..Self::default()
        }
    }

    /// The gravest come first, and among those it is the build order. Items of no package are last.
    pub fn rank(&mut self, mut items: Vec<Diagnostic>, scope: &Scope, acceptances: &Acceptances) {
        let ranks = Graph::of(scope).ranks();
        items.sort_by_cached_key(|item| {
            let rank = item
                .package
                .as_deref()
                .and_then(|name| ranks.get(name))
                .copied();
            (
                is_apart(item),
                item.severity,
                item.preexisting,
                rank.unwrap_or(usize::MAX),
                item.span.clone(),
                item.message.clone(),
            )
        });
        items.dedup();
        self.update.diagnostics.clear();
        for item in items {
            match acceptances.reason_for(&item).map(str::to_owned) {
                Some(reason) => self.accepted.push(Accepted { item, reason }),
                None => self.update.diagnostics.push(item),
            }
        }
        self.keep_items(|_| true);
    }

    pub fn keep_items(&mut self, is_kept: impl Fn(&Diagnostic) -> bool) {
        self.update.diagnostics.retain(is_kept);
        let list = |is_in: &dyn Fn(&Diagnostic) -> bool| {
            Vec::from_iter(
                self.update
                    .diagnostics
                    .iter()
                    .filter(|item| is_in(item))
                    .cloned(),
            )
        };
        let new = |severity| list(&|item| item.severity == severity && !is_apart(item));
        let lists = [
            Severity::Error,
            Severity::Warning,
            Severity::Unchecked,
            Severity::Note,
        ]
        .map(new);
        self.preexisting = list(&is_apart);
        [self.to_fix, self.advice, self.unchecked, self.edits_made] = lists;
    }
}
