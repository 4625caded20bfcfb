//! Moving pins to a new release.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod fetch;
mod homes;
mod llvm;
mod pins;
mod plan;
mod release;
mod report;
mod rewrite;
mod tag;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

pub use report::Report;

use crate::eval::Unsaved;
use crate::scope::Tree;
use crate::text::Change;
use crate::upstream::Upstream;
use plan::{Plan, Planner};

pub struct Request {
    /// Empty for the whole set.
    pub names: Vec<String>,
    pub to: Option<String>,
    pub tag_prefixes: Vec<String>,
    pub max_major: Option<u64>,
    pub hold: Vec<String>,
    pub nixpkgs: Option<PathBuf>,
}

/// Why one pin cannot move.
struct Refusal {
    name: String,
    reason: String,
}

/// Fails with every refusal at once.
fn refuse(refusals: &[Refusal], request: &Request) -> Result<()> {
    if refusals.is_empty() {
        return Ok(());
    }
    let lines: String = refusals.iter().map(|Refusal { name, reason }| format!("\n  {name}: {reason}")).collect();
    let mut holds: Vec<String> = refusals.iter().map(|refusal| format!("--hold {}", refusal.name)).collect();
    holds.dedup();
    let way_out = if request.names.is_empty() {
        format!("\nTo move the rest without them, add: {}", holds.join(" "))
    } else {
        String::new()
    };
    bail!("nothing was written, because these cannot move:{lines}{way_out}");
}

/// Works out the new text of every file, and writes none.
pub fn prepare(tree: &Tree, upstream: &Upstream<'_>, request: &Request) -> Result<(Report, Vec<Change>)> {
    let scope = tree.read_sound_scope(&Unsaved::new())?;
    let pins = pins::collect(tree, &scope);
    let planner = Planner::new(tree, &scope, &pins, request)?;

    let mut listings = BTreeMap::new();
    let task = upstream.progress.start("listing tags");
    // One at a time, as GitHub asks.
    for repo in planner.repos() {
        task.status(&repo.to_string());
        listings.insert(repo.clone(), upstream.tags(repo)?);
    }
    drop(task);
    let plan: Plan<'_> = planner.plan(&listings)?;

    let mut refusals = homes::explain_missing_tags(upstream, &plan);
    refusals.extend(rewrite::obstacles(tree, &plan.moves));
    let nix = fetch::nix_for(tree, &plan.moves, request.nixpkgs.as_ref(), &mut refusals);
    refuse(&refusals, request)?;
    refuse(&fetch::missing_paths(upstream, &plan)?, request)?;

    let fetched = fetch::hash_all(upstream, nix.as_ref(), &plan.moves)?;
    let changes = rewrite::changes(&plan.moves, &fetched)?;
    let breakage = verify::edited_scope(tree, &scope, &plan.moves, &fetched, &changes)?;
    let mut report = Report::new(tree, &scope, plan, &fetched);
    report.add_breakage(tree, &breakage);
    Ok((report, changes))
}
