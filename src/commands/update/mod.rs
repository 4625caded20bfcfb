//! Moving pins to a new release.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod amd;
mod fetch;
mod llvm;
pub mod pytorch;
mod relocate;
pub mod report;
mod rewrite;
mod sdk;
pub mod tarballs;
mod verify;

use std::path::PathBuf;

use anyhow::{Result, bail};

pub use report::UpdateReport;

use crate::model::Channel;
use crate::read::Tree;
use crate::release::{Planner, Refusal, Request, membership, pins};
use crate::text::{Change, Edit, changes_from_edits};
use crate::upstream::{Upstream, homes};

pub struct UpdateOptions {
    /// For sources that only Nix can hash.
    pub nixpkgs: Option<PathBuf>,
    pub sdk_channel: Option<Channel>,
    pub sdk_url: Option<reqwest::Url>,
}

pub struct Update {
    pub report: UpdateReport,
    pub changes: Vec<Change>,
}

/// What must be named to move `name`: nothing if it moves with the set.
pub fn names_to_move(tree: &Tree, name: String) -> Result<Vec<String>> {
    let moves_with_set = !sdk::is_sdk(tree, &name)
        && membership::is_on_release(tree, &tree.read_sound_scope()?, &name)?;
    Ok(if moves_with_set {
        Vec::new()
    } else {
        vec![name]
    })
}

/// Works out the new text of every file, and writes none.
pub fn prepare(
    tree: &Tree,
    upstream: &Upstream<'_>,
    mut request: Request,
    options: &UpdateOptions,
) -> Result<Update> {
    if request.relocations.is_empty() {
        return move_pins(tree, upstream, &request, options);
    }
    let relocated = Vec::from_iter(
        request
            .relocations
            .iter()
            .map(|relocation| relocation.name.clone()),
    );
    if let Some(name) = relocated.iter().find(|name| request.hold.contains(name)) {
        bail!("`{name}` is both moved and held");
    }
    if !request.is_for_whole_set() {
        request.names.extend(relocated);
    }
    let rewritten = changes_from_edits(&relocate::edits(
        tree,
        &tree.read_sound_scope()?,
        &request.relocations,
    )?)?;
    let pinned = move_pins(&tree.after(&rewritten)?, upstream, &request, options)?;
    Ok(Update {
        report: pinned.report,
        changes: Change::chain(rewritten, pinned.changes),
    })
}

fn move_pins(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    options: &UpdateOptions,
) -> Result<Update> {
    let mut tagged = request.clone();
    tagged.names.retain(|name| !sdk::is_sdk(tree, name));
    tagged.hold.retain(|name| !sdk::is_sdk(tree, name));
    let names_sdk = tagged.names != request.names;
    if !names_sdk && (options.sdk_channel.is_some() || options.sdk_url.is_some()) {
        bail!(
            "--channel and --sdk-url are for the SDK; name it, as in `rocm-scope update rocm-sdk`"
        );
    }
    let names_only_sdks = names_sdk && tagged.names.is_empty();
    let (mut report, mut edits) = if names_only_sdks {
        Default::default()
    } else {
        move_tags(tree, upstream, &tagged, options)?
    };
    edits.extend(sdk::edits(tree, upstream, request, options, &mut report)?);
    Ok(Update {
        report,
        changes: changes_from_edits(&edits)?,
    })
}

fn move_tags(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    options: &UpdateOptions,
) -> Result<(UpdateReport, Vec<Edit>)> {
    let scope = tree.read_sound_scope()?;
    let pins = pins::collect(tree, &scope);
    let planner = Planner::new(tree, &scope, &pins, request)?;
    let plan = planner.plan(&upstream.listings(planner.repos())?)?;

    let mut refusals = homes::explain_missing_tags(upstream, &plan);
    refusals.extend(rewrite::obstacles(tree, &plan.moves));
    let nix = fetch::nix_for(tree, &plan.moves, options.nixpkgs.as_ref(), &mut refusals);
    refuse(&refusals, request)?;
    refuse(&fetch::missing_paths(upstream, &plan)?, request)?;

    let hashed = fetch::hash_all(upstream, nix.as_ref(), &plan.moves)?;
    let edits = rewrite::edits(&hashed)?;
    let breakage = verify::edited_scope(tree, &scope, &hashed, &changes_from_edits(&edits)?)?;
    Ok((
        UpdateReport::new(tree, &scope, &plan, &hashed, &breakage),
        edits,
    ))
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
    let way_out = if request.is_for_whole_set() {
        format!("\nTo move the rest without them, add: {}", holds.join(" "))
    } else {
        String::new()
    };
    bail!("nothing was written, because these cannot move:{lines}{way_out}");
}
