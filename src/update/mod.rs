//! Moving pins to a new release.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod destinations;
mod fetch;
mod homes;
mod llvm;
mod membership;
mod pins;
mod plan;
mod release;
mod relocate;
mod report;
mod rewrite;
mod sdk;
mod tag;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

pub use destinations::{Destination, destinations};
pub use membership::{is_on_release, packages_on_release, stragglers};
pub use pins::is_placeholder;
pub use relocate::Relocation;
pub use report::Report;
pub use tag::Tag;

use crate::scope::Tree;
use crate::text::{Change, Edit, changes_from_edits};
use crate::upstream::Upstream;
use plan::{Plan, Planner};

#[derive(Clone, Default)]
pub struct Request {
    /// Empty for the whole set.
    pub names: Vec<String>,
    pub to: Option<String>,
    pub tag_prefixes: Vec<String>,
    pub max_major: Option<u64>,
    pub hold: Vec<String>,
    pub relocations: Vec<Relocation>,
    pub nixpkgs: Option<PathBuf>,
    pub channel: Option<crate::sdk::Channel>,
    pub sdk_url: Option<reqwest::Url>,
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
    let lines: String = refusals
        .iter()
        .map(|Refusal { name, reason }| format!("\n  {name}: {reason}"))
        .collect();
    let mut holds: Vec<String> = refusals
        .iter()
        .map(|refusal| format!("--hold {}", refusal.name))
        .collect();
    holds.dedup();
    let way_out = if request.names.is_empty() {
        format!("\nTo move the rest without them, add: {}", holds.join(" "))
    } else {
        String::new()
    };
    bail!("nothing was written, because these cannot move:{lines}{way_out}");
}

/// Works out the new text of every file, and writes none.
pub fn prepare(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<(Report, Vec<Change>)> {
    if request.relocations.is_empty() {
        return move_pins(tree, upstream, request);
    }
    let moved = request
        .relocations
        .iter()
        .map(|relocation| relocation.name.clone());
    if let Some(name) = moved.clone().find(|name| request.hold.contains(name)) {
        bail!("`{name}` is both moved and held");
    }
    let names = request
        .names
        .iter()
        .cloned()
        .chain(moved.filter(|_| !request.names.is_empty()))
        .collect();
    let rewritten = changes_from_edits(&relocate::edits(
        tree,
        &tree.read_sound_scope()?,
        &request.relocations,
    )?)?;
    let (report, pinned) = move_pins(
        &tree.after(&rewritten)?,
        upstream,
        &Request {
            names,
            ..request.clone()
        },
    )?;
    Ok((report, Change::chain(rewritten, pinned)))
}

fn move_pins(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<(Report, Vec<Change>)> {
    let without_sdks = |names: &[String]| {
        names
            .iter()
            .filter(|name| !sdk::is_sdk(tree, name))
            .cloned()
            .collect()
    };
    let tagged = Request {
        names: without_sdks(&request.names),
        hold: without_sdks(&request.hold),
        ..request.clone()
    };
    if tagged.names == request.names && (request.channel.is_some() || request.sdk_url.is_some()) {
        bail!(
            "--channel and --sdk-url are for the SDK; name it, as in `rocm-scope update rocm-sdk`"
        );
    }
    let only_sdks = tagged.names.is_empty() && !request.names.is_empty();
    let (mut report, mut edits) = if only_sdks {
        Default::default()
    } else {
        move_tags(tree, upstream, &tagged)?
    };
    let (sdks, sdk_edits) = sdk::moves(tree, upstream, request)?;
    report.add_sdks(&sdks);
    edits.extend(sdk_edits);
    Ok((report, changes_from_edits(&edits)?))
}

fn move_tags(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<(Report, Vec<Edit>)> {
    let scope = tree.read_sound_scope()?;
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
    let edits = rewrite::edits(&plan.moves, &fetched)?;
    let breakage = verify::edited_scope(
        tree,
        &scope,
        &plan.moves,
        &fetched,
        &changes_from_edits(&edits)?,
    )?;
    let mut report = Report::new(tree, &scope, plan, &fetched);
    report.add_breakage(tree, &breakage);
    Ok((report, edits))
}
