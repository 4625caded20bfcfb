//! What nixpkgs' `fetchpatch` makes of a download.

use super::diff::{FileDiff, stripped};
use super::files::glob_matches;
use crate::model::build::RemotePatch;

pub fn filtered(files: Vec<FileDiff>, options: &RemotePatch) -> Vec<FileDiff> {
    let renamed = files.into_iter().map(|file| FileDiff {
        old: file.old.as_ref().and_then(|name| new_name(name, options)),
        new: file.new.as_ref().and_then(|name| new_name(name, options)),
        ..file
    });
    let kept = renamed.filter(|file| (file.old.is_some() || file.new.is_some()) && !file.is_binary);
    if options.revert {
        kept.rev().map(|file| file.reversed()).collect()
    } else {
        kept.collect()
    }
}

/// `None` for a file that is left out.
fn new_name(name: &str, options: &RemotePatch) -> Option<String> {
    let name = stripped(name, 1)?;
    let below = match &options.relative {
        Some(folder) => name.strip_prefix(&format!("{}/", folder.trim_end_matches('/')))?,
        None => stripped(name, options.strip)?,
    };
    let name = format!("{}{below}", options.prefix.as_deref().unwrap_or(""));
    let is_in = |patterns: &[String]| patterns.iter().any(|pattern| glob_matches(pattern, &name));
    let is_included = options.includes.is_empty() || is_in(&options.includes);
    (is_included && !is_in(&options.excludes)).then(|| format!("a/{name}"))
}
