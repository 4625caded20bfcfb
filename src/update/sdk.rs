//! Moving the SDK's pin, which follows AMD's download pages and no tag.

use anyhow::Result;

use super::Request;
use crate::scope::Tree;
use crate::sdk::{Pin, Store, Wish, next_pin};
use crate::text::Edit;
use crate::upstream::Upstream;

type FromTo = (Pin, Pin);

/// Each pin that was named and moves, before and after, and the edits for them.
pub fn moves(
    tree: &Tree,
    upstream: &Upstream<'_>,
    request: &Request,
) -> Result<(Vec<FromTo>, Vec<Edit>)> {
    let wish = Wish {
        version: request.to.as_deref(),
        channel: request.channel,
        max_major: request.max_major,
        base_url: request.sdk_url.as_ref(),
    };
    let (mut moved, mut edits) = (Vec::new(), Vec::new());
    for (name, stored) in tree.pins.iter().flat_map(|file| &file.pins) {
        let Some(old) = Pin::of(name, stored)
            .filter(|_| request.names.contains(name) && !request.hold.contains(name))
        else {
            continue;
        };
        if let Some(new) = next_pin(&old, &wish, &Store(upstream.sdk_folder()), upstream)? {
            edits.extend(stored.set(&[
                ("version", Some(&new.version)),
                ("url", Some(&new.files[0].url)),
                ("hash", new.files[0].hash.as_deref()),
            ])?);
            edits.extend(stored.set_extra_files(&new.files[1..])?);
            moved.push((old, new));
        }
    }
    Ok((moved, edits))
}

pub fn is_sdk(tree: &Tree, name: &str) -> bool {
    tree.pins
        .as_ref()
        .and_then(|file| Pin::of(name, file.pins.get(name)?))
        .is_some()
}
