//! What `build` tells.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::FileSpan;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BuildStatus {
    Failed,
    Blocked,
    /// The run was to end before that.
    #[default]
    NotBuilt,
    Built,
    Cached,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    New,
    /// It failed before too.
    Old,
    Fixed,
}

#[derive(Default, Serialize)]
pub struct Explanation {
    /// The code of a signature.
    pub cause: Option<String>,
    pub phase: Option<String>,
    pub excerpt: Option<String>,
    /// If not, the excerpt is only the end of the log.
    #[serde(skip)]
    pub has_error_line: bool,
    pub fix: Option<String>,
    pub place: Option<FileSpan>,
    pub log_command: Option<String>,
    /// Of the package's derivations, such as its source or its shards. The first is the one that is explained.
    pub failed_derivations: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct PackageResult {
    pub package: String,
    pub status: BuildStatus,
    /// Whether it uses the set, and is no part of it.
    pub dependent: bool,
    pub blocked_by: Vec<String>,
    /// How many of the results it blocks.
    pub blocks: usize,
    #[serde(flatten)]
    pub failure: Explanation,
    /// `None` where there is nothing to compare with, or nothing has changed.
    pub change: Option<Trend>,
    pub derivation: Option<String>,
    /// Of the builds in this run.
    pub seconds: Option<f64>,
    /// Of all outputs that the store has.
    pub output_bytes: Option<u64>,
    pub outputs: BTreeMap<String, u64>,
    pub closure_bytes: Option<u64>,
    /// `None` unless this command has seen it built.
    pub log_bytes: Option<u64>,
    /// `None` without `--since`, or if neither the store nor a cache has that build.
    pub since: Option<EarlierSizes>,
}

#[derive(Serialize)]
pub struct EarlierSizes {
    pub output_bytes: u64,
    pub closure_bytes: u64,
    /// If the closure has grown: the references from an output to the path that brought most of that.
    pub grown_by: Vec<String>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub package: String,
    pub reason: &'static str,
}

#[derive(Serialize)]
pub struct LimitWarning {
    pub package: String,
    pub code: &'static str,
    pub exceeded: bool,
    pub message: String,
    pub fix: &'static str,
}

#[derive(Default, Serialize)]
pub struct BuildReport {
    /// Failures first, those that block most at the top.
    pub results: Vec<PackageResult>,
    pub limits: Vec<LimitWarning>,
    pub skipped: Vec<Skipped>,
    /// How many packages and dependents `--since` left out.
    pub unchanged: usize,
    /// Those of them that evaluate at neither revision.
    pub failing_before: Vec<String>,
    pub gpu: Option<String>,
    pub commit: Option<String>,
    pub dirty: bool,
    pub since: Option<String>,
    pub has_earlier_run: bool,
}

impl BuildStatus {
    pub fn is_good(self) -> bool {
        matches!(self, Self::Built | Self::Cached)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::NotBuilt => "not built",
            Self::Built => "built",
            Self::Cached => "cached",
        }
    }
}

impl BuildReport {
    pub fn with_status(&self, status: BuildStatus) -> impl Iterator<Item = &PackageResult> {
        self.results
            .iter()
            .filter(move |result| result.status == status)
    }

    pub fn is_clean(&self) -> bool {
        self.results
            .iter()
            .all(|result| result.status > BuildStatus::Blocked)
            && !self.limits.iter().any(|limit| limit.exceeded)
    }

    pub fn rank(&mut self) {
        let blockers = Vec::from_iter(
            self.results
                .iter()
                .flat_map(|result| result.blocked_by.clone()),
        );
        for result in &mut self.results {
            result.blocks = blockers
                .iter()
                .filter(|name| **name == result.package)
                .count();
        }
        self.results.sort_by_cached_key(|result| {
            (
                result.status,
                std::cmp::Reverse(result.blocks),
                result.dependent,
                result.package.clone(),
            )
        });
    }
}
