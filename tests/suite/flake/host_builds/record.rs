//! The recorded outcomes of the sandboxed checks, set against what each check is made from now.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::support::{PROJECT, read};

const STALE_MARK: &str = " (stale)";
const STALE_LINE: &str = "Stale: ";

/// `tests/host/results.json`.
#[derive(Deserialize)]
pub struct Record {
    tools: BTreeMap<String, String>,
    pub nixpkgs: String,
    pub checks: BTreeMap<String, Check>,
}

#[derive(Deserialize)]
pub struct Check {
    date: String,
    outcome: String,
    made_from: String,
    reaches: String,
    /// What passing shows, by package: words for a build, and else a list of GPUs.
    shows: BTreeMap<String, String>,
}

/// `tests/host/made-from.nix`.
#[derive(Deserialize)]
pub struct Inputs {
    pub nixpkgs: String,
    pub checks: BTreeMap<String, Entry>,
    pub scenarios: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub made_from: String,
    pub derivations: Vec<String>,
}

impl Inputs {
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.checks.iter().chain(&self.scenarios)
    }

    fn outdate(&self, name: &str, check: &Check) -> bool {
        !self
            .entries()
            .any(|(own, entry)| own == name && entry.made_from == check.made_from)
    }
}

impl Record {
    pub fn last() -> Self {
        serde_json::from_str(&read(format!("{PROJECT}/tests/host/results.json"))).unwrap()
    }

    pub fn shown(&self) -> BTreeSet<&String> {
        self.checks
            .values()
            .flat_map(|check| check.shows.keys())
            .collect()
    }

    /// The columns Built, Dispatched and Right values.
    pub fn cells(&self, package: &str, now: &Inputs) -> String {
        [
            ("built", "; "),
            ("dispatched", ", "),
            ("right values", ", "),
        ]
        .map(|(stage, separator)| self.cell(package, stage, separator, now))
        .join(" | ")
    }

    fn cell(&self, package: &str, stage: &str, separator: &str, now: &Inputs) -> String {
        // An item is stale if any check that shows it is.
        let mut items = BTreeMap::<String, bool>::new();
        for (name, check) in self
            .checks
            .iter()
            .filter(|(_, check)| check.reaches == stage)
        {
            let Some(shown) = check.shows.get(package) else {
                continue;
            };
            if check.outcome == "passed" {
                for item in shown.split(separator) {
                    *items.entry(item.to_owned()).or_default() |= now.outdate(name, check);
                }
            } else {
                items.insert(format!("`{name}` {}", check.outcome), false);
            }
        }
        let words = items
            .into_iter()
            .map(|(item, is_stale)| item + if is_stale { STALE_MARK } else { "" });
        Some(Vec::from_iter(words).join(separator))
            .filter(|cell| !cell.is_empty())
            .unwrap_or("no".to_owned())
    }

    pub fn summary(&self, now: &Inputs) -> String {
        let tools = Vec::from_iter(
            self.tools
                .iter()
                .map(|(name, version)| format!("{name} `{version}`")),
        );
        let (passed, others): (Vec<_>, Vec<_>) = self
            .checks
            .iter()
            .partition(|(_, check)| check.outcome == "passed");
        let others = String::from_iter(
            others
                .iter()
                .map(|(name, check)| format!(" `{name}` {}.", check.outcome)),
        );
        let stale = passed
            .iter()
            .filter(|(name, check)| now.outdate(name, check));
        let stale = Vec::from_iter(stale.map(|(name, _)| format!("`{name}`")));
        let dates = BTreeSet::from_iter(self.checks.values().map(|check| check.date.as_str()));
        format!(
            "When each last ran, on {}, {} of {} checks passed.{others}\n{STALE_LINE}{}.\nThe last run used {}.",
            Vec::from_iter(dates).join(" or "),
            passed.len(),
            self.checks.len(),
            if stale.is_empty() {
                "none".to_owned()
            } else {
                stale.join(", ")
            },
            tools.join(", ")
        )
    }
}

pub fn without_stale_marks(page: &str) -> Vec<String> {
    let lines = page.lines().filter(|line| !line.starts_with(STALE_LINE));
    lines.map(|line| line.replace(STALE_MARK, "")).collect()
}
