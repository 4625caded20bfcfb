//! What a person is asked to do or to look at, each with its place in the scope.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::commands::check::Finding;
use crate::commands::preflight::{Advice, PreflightReport, is_open};
use crate::commands::rebase::{CarriedPatch, RebaseStatus};
use crate::commands::update::UpdateReport;
use crate::model::Scope;
use crate::model::build::Patch;
use crate::model::graph::Graph;
use crate::read::references::files_below;
use crate::read::{ENTRY_FILE, Tree};
use crate::replay::{CheckedStep, StepKind};
use crate::text::{Location, SourceFile, relative_path};

#[derive(Clone, PartialEq, Serialize)]
pub struct Chore {
    pub package: Option<String>,
    /// From the scope's folder.
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

/// Finds places in the scope as it is after the bump.
pub struct Locator<'l> {
    pub tree: &'l Tree,
    pub scope: &'l Scope,
}

impl Locator<'_> {
    fn at(&self, package: Option<&str>, place: &Location, message: String) -> Chore {
        Chore {
            package: package.map(str::to_owned),
            file: relative_path(&self.tree.root, &place.file.path),
            line: place.line(),
            message,
        }
    }

    /// Its recipe, and then the other Nix files of its folder.
    fn files_of(&self, name: &str) -> Vec<PathBuf> {
        let Some(recipe) = self
            .scope
            .package(name)
            .and_then(|package| package.file.clone())
        else {
            return vec![self.tree.root.join(ENTRY_FILE)];
        };
        let folder = recipe.parent().filter(|folder| *folder != self.tree.root);
        let mut others = folder
            .and_then(|folder| files_below(folder).ok())
            .unwrap_or_default();
        others.retain(|file| file.extension().is_some_and(|extension| extension == "nix"));
        [vec![recipe], others].concat()
    }

    /// At the first of `texts` that the package's files have, or else at the start of its recipe.
    pub fn near(&self, package: &str, texts: &[&str], message: String) -> Chore {
        let files = Vec::from_iter(
            self.files_of(package)
                .iter()
                .map(|file| SourceFile::read(file).unwrap_or_else(|_| SourceFile::new(file, ""))),
        );
        let pieces = texts.iter().filter_map(|text| {
            text.split(['\n', '…'])
                .map(str::trim)
                .find(|piece| !piece.is_empty())
        });
        let mut found = pieces.flat_map(|piece| {
            files
                .iter()
                .filter_map(move |file| file.text.find(piece).map(|start| file.at(start..start)))
        });
        self.at(
            Some(package),
            &found.next().unwrap_or_else(|| files[0].first_line()),
            message,
        )
    }

    pub fn of_update(&self, report: &UpdateReport) -> Vec<Chore> {
        let remarks = report.check_by_hand.iter().map(|remark| {
            let place = remark.name.split(':').next().zip(
                remark
                    .name
                    .split(':')
                    .nth(1)
                    .and_then(|line| line.parse().ok()),
            );
            match place {
                Some((file, line)) => Chore {
                    package: None,
                    file: file.into(),
                    line,
                    message: remark.reason.clone(),
                },
                None => self.near(
                    &remark.name,
                    &[
                        remark
                            .reason
                            .rsplit(' ')
                            .next()
                            .filter(|_| remark.reason.contains(": "))
                            .unwrap_or(""),
                        "version =",
                    ],
                    remark.reason.clone(),
                ),
            }
        });
        let stale = report.moved_tags.iter().filter(|tag| !tag.repinned).map(|tag| {
            let message = format!("upstream has moved {0}; review that, then run `rocm-scope update {1} --to {0}`", tag.tag, tag.name);
            self.near(&tag.name, &[], message)
        });
        remarks.chain(stale).collect()
    }

    pub fn of_patch(&self, patch: &CarriedPatch) -> Option<Chore> {
        let mut files = Vec::from_iter(
            patch
                .conflicts
                .iter()
                .map(|clash| clash.file.display().to_string()),
        );
        files.dedup();
        let task = match (&patch.by_hand, patch.status) {
            (Some(task), _) => task.clone(),
            (None, RebaseStatus::Conflict) if files.is_empty() => patch.detail.clone(),
            (None, RebaseStatus::Conflict) => {
                format!("it conflicts with upstream in {}", files.join(", "))
            }
            _ => return None,
        };
        Some(self.near(
            &patch.package,
            &[&patch.item, "patches"],
            format!("{}: {task}", patch.item),
        ))
    }

    pub fn of_step(&self, step: &CheckedStep) -> Chore {
        let message = format!("{}: {}", step.subject(str::to_owned), step.judgement.detail);
        let file = step.file.as_deref().unwrap_or("");
        let texts = match (step.kind, &step.patch) {
            (_, Some(Patch::Remote(remote))) => [
                &*step.item,
                remote.hash.as_ref().map_or("", |hash| &hash.text),
            ],
            (StepKind::SourceRoot, _) => ["sourceRoot", ""],
            (StepKind::Command, _) => [file, &step.item],
            _ => [&*step.item, file],
        };
        self.near(&step.package, &texts, message)
    }

    /// `carried` has its own chores.
    pub fn of_preflight(&self, report: &PreflightReport, carried: &[CarriedPatch]) -> Vec<Chore> {
        let is_told = |step: &CheckedStep| {
            let mut same = carried
                .iter()
                .filter(|patch| (&patch.package, &patch.item) == (&step.package, &step.item));
            same.any(|patch| patch.status == RebaseStatus::Conflict || patch.by_hand.is_some())
        };
        let open = report
            .results
            .iter()
            .filter(|step| is_open(step, &[]) && !is_told(step));
        open.map(|step| self.of_step(step)).collect()
    }

    pub fn of_advice(&self, advice: &Advice) -> Chore {
        let name = advice
            .item
            .trim_start_matches("-D")
            .split(" in ")
            .next()
            .unwrap_or("");
        let setting = if advice.message.contains("sparse checkout") {
            "sparseCheckout"
        } else {
            // Of `buildInputs` and `nativeBuildInputs`, the first.
            "uildInputs"
        };
        self.near(
            &advice.package,
            &[name, setting],
            format!("{}: {}", advice.item, advice.message),
        )
    }

    pub fn of_finding(&self, finding: &Finding) -> Chore {
        let message = format!(
            "{} ({}); {}",
            finding.fault.message,
            finding.code.name(),
            finding.mend
        );
        self.at(finding.package.as_deref(), &finding.fault.location, message)
    }

    pub fn of_scope(&self, message: String) -> Chore {
        Chore {
            package: None,
            file: Path::new(ENTRY_FILE).to_owned(),
            line: 1,
            message,
        }
    }

    /// In build order. Those of no package come last.
    pub fn sorted(&self, mut chores: Vec<Chore>) -> Vec<Chore> {
        let order = Graph::of(self.scope).build_order();
        chores.sort_by_cached_key(|chore| {
            let rank = order
                .iter()
                .position(|name| Some(*name) == chore.package.as_deref());
            (rank.unwrap_or(usize::MAX), chore.file.clone(), chore.line)
        });
        chores.dedup();
        chores
    }
}
