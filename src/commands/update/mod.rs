//! Moving pins to a new release.
//!
//! Pins and tags become a plan; fetching gives each move its hash; the moves become edits, which
//! are checked by reading the edited scope before anything is written.

mod amd;
mod fetch;
pub mod foresight;
mod left_behind;
mod llvm;
pub mod nix_check;
pub mod pytorch;
mod relocate;
mod renew;
pub mod report;
mod rewrite;
mod sdk;
pub mod tarballs;
mod verify;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

pub use report::UpdateReport;

use crate::model::Channel;
use crate::read::Tree;
use crate::release::{Planner, Refusal, Request, membership, pins};
use crate::text::{Change, changes_from_edits};
use crate::upstream::nix::Nix;
use crate::upstream::{Upstream, homes};
use nix_check::NixCheck;
use renew::{Edited, Renewer};
use report::Findings;

pub struct UpdateOptions {
    /// For what only Nix can hash, and for its check.
    pub nixpkgs: Option<PathBuf>,
    pub checks_with_nix: bool,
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
        && membership::is_on_release(tree, &tree.read_sound_hashes()?, &name)?;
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
    let (mut report, changes) = if names_only_sdks {
        Default::default()
    } else {
        move_tags(tree, upstream, tagged, options)?
    };
    let sdk_edits = sdk::edits(
        &tree.after(&changes)?,
        upstream,
        request,
        options,
        &mut report,
    )?;
    Ok(Update {
        report,
        changes: Change::chain(changes, changes_from_edits(&sdk_edits)?),
    })
}

fn move_tags(
    tree: &Tree,
    upstream: &Upstream<'_>,
    mut request: Request,
    options: &UpdateOptions,
) -> Result<(UpdateReport, Vec<Change>)> {
    let scope = tree.read_sound_hashes()?;
    let pins = pins::collect(tree, &scope);
    let held = Vec::from_iter(
        request
            .hold
            .iter()
            .map(|name| scope.owner_of(name).unwrap_or(name).clone()),
    );
    // A package may be held though it has no pin.
    request.hold.retain(|name| {
        scope.package(name).is_none() || pins::find(tree, &scope, &pins, name).is_ok()
    });
    let request = &request;
    let planner = Planner::new(tree, &scope, &pins, request)?;
    let plan = planner.plan(&upstream.listings(planner.repos())?)?;

    let nix = Nix::find(&tree.root, options.nixpkgs.as_ref());
    let mut refusals = homes::explain_missing_tags(upstream, &plan);
    refusals.extend(rewrite::obstacles(tree, &plan.moves));
    refusals.extend(fetch::lacking_nix(&plan.moves, &nix));
    refuse(&refusals, request)?;
    refuse(&fetch::missing_paths(upstream, &plan)?, request)?;

    let hashed = fetch::hash_all(upstream, nix.as_ref().ok(), &plan.moves)?;
    let changes = changes_from_edits(&rewrite::edits(&hashed)?)?;
    let mut findings = Findings {
        held,
        ..Findings::default()
    };
    if changes.is_empty() {
        return Ok((
            UpdateReport::new(tree, &scope, &plan, &hashed, findings),
            changes,
        ));
    }

    let after = tree
        .after(&changes)?
        .read_sound_hashes()
        .context("nothing was written, because the edited scope would not evaluate")?;
    findings.breakage = verify::edited_scope(&scope, &hashed, &after)?;
    refuse(
        &left_behind::refusals(&plan, &after, &findings.held),
        request,
    )?;
    let mut edited = Edited {
        changes,
        scope: after,
    };
    let renewer = Renewer {
        tree,
        upstream,
        nix: &nix,
        held: &findings.held,
    };
    findings.renewals = renewer.renew_all(&scope, &hashed, &mut edited)?;

    let renewed = findings
        .renewals
        .iter()
        .filter_map(|renewal| renewal.new.as_deref());
    let proposal = nix_check::Proposal {
        tree,
        packages: scope
            .without_aliases()
            .map(|package| package.name.as_str())
            .collect(),
        changes: &edited.changes,
        fresh_hashes: hashed
            .iter()
            .map(|hashed| hashed.hash.as_str())
            .chain(renewed)
            .collect(),
        breakage: &findings.breakage,
    };
    findings.nix_check = Some(if options.checks_with_nix {
        nix_check::run(&nix, upstream, &proposal)?
    } else {
        NixCheck::off("--no-nix-check is given")
    });
    Ok((
        UpdateReport::new(tree, &scope, &plan, &hashed, findings),
        edited.changes,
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
