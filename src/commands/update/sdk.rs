//! Moving the SDK's pin, which follows AMD's download pages and no tag.

use anyhow::Result;
use serde::Serialize;

use super::UpdateOptions;
use crate::model::SdkPin;
use crate::model::pins_file::PinnedFile;
use crate::read::Tree;
use crate::release::Request;
use crate::text::Edit;
use crate::upstream::Upstream;
use crate::upstream::sdk::{SdkStore, Wish, next_pin};

pub struct SdkMove {
    pub from: SdkPin,
    pub to: SdkPin,
    pub edits: Vec<Edit>,
}

#[derive(Serialize)]
struct SdkFields<'f> {
    version: &'f str,
    #[serde(flatten)]
    file: &'f PinnedFile,
}

/// For each pin that was named, and is not up to date.
pub fn moves(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
    options: &UpdateOptions,
) -> Result<Vec<SdkMove>> {
    let wish = Wish {
        version: request.to.as_deref(),
        channel: options.sdk_channel,
        max_major: request.max_major,
        base_url: options.sdk_url.as_ref(),
    };
    let store = SdkStore(upstream.sdk_folder());
    let mut moves = Vec::new();
    for (name, stored) in tree.pins.iter().flat_map(|file| &file.pins) {
        if request.names.contains(name)
            && !request.hold.contains(name)
            && let Some(from) = SdkPin::of(name, stored)
            && let Some(to) = next_pin(&from, &wish, &store, upstream)?
        {
            let mut edits = stored.set(&SdkFields {
                version: &to.version,
                file: &to.files[0],
            })?;
            edits.extend(stored.set_extra_files(&to.files[1..])?);
            moves.push(SdkMove { from, to, edits });
        }
    }
    Ok(moves)
}

pub fn is_sdk(tree: &Tree, name: &str) -> bool {
    tree.stored_pin(name)
        .is_some_and(|stored| SdkPin::of(name, stored).is_some())
}
