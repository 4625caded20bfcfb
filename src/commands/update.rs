//! Moving pins to a new release: those on tags, and then the SDK's.

use anyhow::{Result, bail};

use crate::binaries::update::{Site, sdk};
use crate::port::pins::{self, NixOptions, Update, nix_check};
use crate::read::Tree;
use crate::release::{Request, membership};
use crate::text::{Change, changes_from_edits};
use crate::upstream::Upstream;

#[derive(Clone)]
pub struct UpdateOptions {
    pub nix: NixOptions,
    pub site: Site,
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

/// Works out the new text of every file, has Nix check it, and writes none.
pub fn prepare(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: Request,
    options: &UpdateOptions,
) -> Result<Update> {
    let mut update = prepare_unchecked(tree, upstream, request, options)?;
    if let Some(evidence) = &update.evidence {
        update.report.nix_check = Some(nix_check::run(
            tree,
            upstream,
            &options.nix,
            &update.changes,
            evidence,
        )?);
    }
    Ok(update)
}

/// For a caller that makes more edits before Nix's check.
pub fn prepare_unchecked(
    tree: &Tree,
    upstream: &Upstream<'_>,
    mut request: Request,
    options: &UpdateOptions,
) -> Result<Update> {
    let rewritten = pins::relocated(tree, &mut request)?;
    let mut update = move_pins(&tree.after(&rewritten)?, upstream, &request, options)?;
    update.changes = Change::chain(rewritten, update.changes);
    Ok(update)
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
    if !names_sdk && (options.site.channel.is_some() || options.site.mirror.is_some()) {
        bail!(
            "--channel and --sdk-url are for the SDK; name it, as in `rocm-scope update rocm-sdk`"
        );
    }
    let names_only_sdks = names_sdk && tagged.names.is_empty();
    let mut update = if names_only_sdks {
        Update::default()
    } else {
        pins::move_tags(tree, upstream, tagged, &options.nix)?
    };
    let first_sdk = update.report.moved.len();
    let sdk_edits = sdk::edits(
        &tree.after(&update.changes)?,
        upstream,
        request,
        &options.site,
        &[],
        &mut update.report,
    )?;
    if let Some(evidence) = &mut update.evidence {
        evidence.fresh_hashes.extend(
            update.report.moved[first_sdk..]
                .iter()
                .map(|step| step.hash.clone()),
        );
    }
    update.changes = Change::chain(update.changes, changes_from_edits(&sdk_edits)?);
    Ok(update)
}
