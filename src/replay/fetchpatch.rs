//! What nixpkgs' `fetchpatch` makes of a download.

use super::diff::{FileDiff, stripped};
use super::files::glob_matches;
use crate::model::build::{PatchFetcher, RemotePatch};

/// The error is why its script fails.
pub fn filtered(
    mut files: Vec<FileDiff>,
    options: &RemotePatch,
) -> Result<Vec<FileDiff>, &'static str> {
    if options.fetcher == PatchFetcher::Plain {
        return Ok(files);
    }
    if !options.includes.is_empty() && !options.excludes.is_empty() {
        return Err("fetchpatch refuses `includes` beside `excludes`");
    }
    if options.fetcher == PatchFetcher::Fetchpatch {
        files = files.into_iter().filter_map(without_git_header).collect();
    }
    files.retain(|file| !file.is_binary);
    if let Some(directory) = &options.relative {
        files.retain(|file| {
            glob_matches(
                &format!("{directory}/*"),
                without_directories(main_name(file), 1),
            )
        });
    }
    files.sort_by_cached_key(|file| main_name(file).to_owned());

    for file in &mut files {
        file.old = file.old.take().map(|name| new_name(&name, "a/", options));
        file.new = file.new.take().map(|name| new_name(&name, "b/", options));
    }
    files.retain(|file| {
        let is_in = |patterns: &[String]| {
            patterns
                .iter()
                .any(|pattern| glob_matches(pattern, without_directories(main_name(file), 1)))
        };
        (options.includes.is_empty() || is_in(&options.includes)) && !is_in(&options.excludes)
    });
    if files.is_empty() {
        return Err("fetchpatch's filters leave nothing of it");
    }
    Ok(if options.revert {
        files.iter().rev().map(FileDiff::reversed).collect()
    } else {
        files
    })
}

fn without_git_header(file: FileDiff) -> Option<FileDiff> {
    (!file.hunks.is_empty()).then(|| FileDiff {
        old: file.old,
        new: file.new,
        hunks: file.hunks,
        lines: file.lines,
        ..FileDiff::default()
    })
}

/// The one of its two names that patchutils goes by.
fn main_name(file: &FileDiff) -> &str {
    let names = [&file.old, &file.new].into_iter().flatten();
    names
        .min_by_key(|name| (name.matches('/').count(), name.len()))
        .map_or("", String::as_str)
}

/// Unlike GNU patch, patchutils always keeps the file's own name.
fn without_directories(name: &str, count: usize) -> &str {
    stripped(name, count)
        .or(name.rsplit('/').next())
        .unwrap_or(name)
}

/// `stripLen` counts the `a/`, which comes back only with a prefix or with `relative`.
fn new_name(name: &str, side: &str, options: &RemotePatch) -> String {
    let depth = options
        .relative
        .as_ref()
        .map_or(0, |directory| 1 + directory.split('/').count());
    let below = without_directories(name, depth.saturating_add(options.strip));
    match (&options.relative, &options.prefix) {
        (None, None) => below.to_owned(),
        (_, prefix) => format!("{side}{}{below}", prefix.as_deref().unwrap_or("")),
    }
}
