//! Moving pins to a new release: those on tags, and then the SDK's.

use anyhow::{Result, bail};

use crate::binaries::update::{DownloadSite, sdk};
use crate::model::Scope;
use crate::port::pins::{Mover, NixOptions, Update, nix_check};
use crate::read::Tree;
use crate::release::{Request, membership};
use crate::text::{Change, changes_from_edits};
use crate::upstream::Upstream;

#[derive(Clone)]
pub struct UpdateOptions {
    pub nix: NixOptions,
    pub site: DownloadSite,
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
    let mover = Mover {
        upstream,
        nix: &options.nix,
        adapts_recipes: false,
    };
    let scope = if names_only_sdks(tree, &request) {
        Scope::default()
    } else {
        tree.read_sound_hashes()?
    };
    let mut update = move_pins(tree, &scope, &mover, &request, &options.site)?;
    if let Some(check_inputs) = &update.check_inputs {
        update.report.nix_check = Some(nix_check::run(
            tree,
            upstream,
            &options.nix,
            &update.changes,
            check_inputs,
        )?);
    }
    Ok(update)
}

fn names_only_sdks(tree: &Tree, request: &Request) -> bool {
    !request.is_for_whole_set()
        && request.relocations.is_empty()
        && request.names.iter().all(|name| sdk::is_sdk(tree, name))
}

/// For a caller that makes more edits before Nix's check.
pub fn move_pins(
    tree: &Tree,
    scope: &Scope,
    mover: &Mover<'_>,
    request: &Request,
    site: &DownloadSite,
) -> Result<Update> {
    let mut tagged = request.clone();
    tagged.names.retain(|name| !sdk::is_sdk(tree, name));
    tagged.hold.retain(|name| !sdk::is_sdk(tree, name));
    if tagged.names == request.names && (site.channel.is_some() || site.mirror.is_some()) {
        bail!(
            "--channel and --sdk-url are for the SDK; name it, as in `rocm-scope update rocm-sdk`"
        );
    }
    if tagged.names.is_empty() && !request.is_for_whole_set() {
        tagged.names.extend(
            request
                .relocations
                .iter()
                .map(|relocation| relocation.name.clone()),
        );
    }
    let mut update = if names_only_sdks(tree, request) {
        Update::default()
    } else {
        mover.run(tree, scope, tagged)?
    };
    let first_sdk = update.report.moved.len();
    let sdk_edits = sdk::edits(
        &tree.after(&update.changes)?,
        mover.upstream,
        request,
        site,
        &[],
        &mut update.report,
    )?;
    if let Some(check_inputs) = &mut update.check_inputs {
        check_inputs.fresh_hashes.extend(
            update.report.moved[first_sdk..]
                .iter()
                .map(|step| step.hash.clone()),
        );
    }
    update.changes = Change::chain(update.changes, changes_from_edits(&sdk_edits)?);
    Ok(update)
}
