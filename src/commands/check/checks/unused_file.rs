//! Files that nothing refers to.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Code, Finding, Subject};
use crate::binaries::manifest::Manifests;
use crate::model::{accepted, config, pins_file};
use crate::nix::syntax::places::PathLiteral;
use crate::read::references::{NixFile, own_files_below, top_entry};
use crate::read::{ENTRY_FILE, start_of_file};

pub fn find(subject: &Subject<'_>) -> Result<Vec<Finding>> {
    if may_hide_references(subject) {
        return Ok(Vec::new());
    }
    let root = &subject.tree.root;
    let (mut used, mut rest): (Vec<_>, Vec<_>) = own_files_below(root, root)?
        .into_iter()
        .partition(|file| is_referred_to(subject, file));
    while let Some(file) = used.pop() {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        used.extend(rest.extract_if(.., |file| is_mentioned(file, &text)));
    }
    let manifests = Manifests::files_in(root)?;
    rest.retain(|file| !manifests.values().any(|manifest| manifest == file));
    rest.retain(|file| !needs_no_reference(file) && !is_in_new_recipe(subject, file));
    Ok(rest.iter().map(|file| finding(subject, file)).collect())
}

fn finding(subject: &Subject<'_>, file: &Path) -> Finding {
    Finding::new(
        Code::UnusedFile,
        subject.owner_of(file),
        start_of_file(file),
        "nothing in the scope refers to this file",
        "delete it, or use it",
    )
}

/// Behind a file that does not parse, references go unseen. A missing file hides none.
fn may_hide_references(subject: &Subject<'_>) -> bool {
    let is_otherwise_sound =
        subject.errors.is_empty() && subject.stale_files.as_ref().is_ok_and(Vec::is_empty);
    !subject.scope.faults.is_empty() && !is_otherwise_sound
}

fn is_referred_to(subject: &Subject<'_>, file: &Path) -> bool {
    let root = &subject.tree.root;
    let refers = |(referrer, nix): (&PathBuf, &NixFile)| {
        nix.places
            .paths
            .iter()
            .any(|literal| literal.target.starts_with(root) && takes_in(referrer, literal, file))
    };
    subject.files.contains_key(file)
        || file == root.join(config::FILE_NAME)
        || subject.files.iter().any(refers)
}

/// A directory with a default.nix is imported. Any other is taken whole.
fn takes_in(referrer: &Path, literal: &PathLiteral, file: &Path) -> bool {
    let target = &literal.target;
    file.starts_with(target)
        && (file == target
            || literal.is_prefix
            || referrer.starts_with(target)
            || !target.join(ENTRY_FILE).exists())
}

/// Scripts and data are also named in commands, settings and comments. A patch that only a comment names is not applied.
fn is_mentioned(file: &Path, text: &str) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    !name.ends_with(".patch")
        && !name.ends_with(".diff")
        && name != ENTRY_FILE
        && text.contains(&*name)
}

fn needs_no_reference(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".md")
        || name.starts_with("README")
        || name.starts_with("LICENSE")
        || name == pins_file::FILE_NAME
        || name == accepted::FILE_NAME
}

/// Until it is generated again, the wiring lacks a new recipe.
fn is_in_new_recipe(subject: &Subject<'_>, file: &Path) -> bool {
    let recipe = top_entry(&subject.tree.root, file).map(|directory| directory.join(ENTRY_FILE));
    subject.tree.config.is_some()
        && recipe.is_some_and(|recipe| recipe.exists() && !subject.files.contains_key(&recipe))
}
