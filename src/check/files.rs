//! Files that are referred to but missing, or present but unused.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::finding::start_of;
use super::{Finding, Subject};
use crate::scope::references::files_below;
use crate::scope::{ENTRY_FILE, config, pins_file};

pub fn missing(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, nix) in &subject.files {
        // A literal that is added to may be only the start of a name.
        for literal in nix
            .places
            .paths
            .iter()
            .filter(|literal| !literal.target.exists() && !literal.is_prefix)
        {
            let message = format!(
                "{} does not exist",
                subject.tree.relative(&literal.target).display()
            );
            findings.push(Finding::new(
                "missing-file",
                subject.owner_of(path),
                nix.file.at(literal.span.clone()),
                message,
                "restore the file, or remove the reference",
            ));
        }
    }
    findings
}

pub fn unused(subject: &Subject<'_>) -> Result<Vec<Finding>> {
    let root = &subject.tree.root;
    let literals = || {
        subject
            .files
            .iter()
            .flat_map(|(path, nix)| nix.places.paths.iter().map(move |literal| (path, literal)))
    };
    let is_referred_to = |file: &Path| {
        literals().any(|(referrer, literal)| {
            // A folder with a default.nix is imported. Any other is taken whole.
            let is_whole = literal.is_prefix
                || referrer.starts_with(&literal.target)
                || !literal.target.join(ENTRY_FILE).exists();
            file.starts_with(&literal.target)
                && literal.target.starts_with(root)
                && (is_whole || literal.target == file)
        })
    };
    let (mut used, mut rest): (Vec<_>, Vec<_>) = files_below(root)?.into_iter().partition(|file| {
        subject.files.contains_key(file)
            || is_referred_to(file)
            || *file == root.join(config::FILE_NAME)
    });
    // Scripts and data are also named in commands, settings and comments. A patch that only a comment names is not applied.
    while let Some(file) = used.pop() {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let is_mentioned = |file: &mut PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            !name.ends_with(".patch")
                && !name.ends_with(".diff")
                && name != ENTRY_FILE
                && text.contains(&*name)
        };
        used.extend(rest.extract_if(.., is_mentioned));
    }

    let is_unused = |file: &&PathBuf| {
        let (name, extension) = (
            file.file_name().unwrap_or_default().to_string_lossy(),
            file.extension().unwrap_or_default(),
        );
        // Until it is generated again, the wiring lacks a new recipe.
        let is_new_recipe = subject.tree.config.is_some()
            && file
                .ancestors()
                .find(|folder| folder.parent() == Some(root))
                .is_some_and(|top| {
                    top.join(ENTRY_FILE).exists()
                        && !subject.files.contains_key(&top.join(ENTRY_FILE))
                });
        !(is_new_recipe
            || extension == "md"
            || name.starts_with("README")
            || name.starts_with("LICENSE")
            || name == pins_file::FILE_NAME)
    };
    let finding = |file: &PathBuf| {
        Finding::new(
            "unused-file",
            subject.owner_of(file),
            start_of(file),
            "nothing in the scope refers to this file",
            "delete it, or use it",
        )
    };
    Ok(rest.iter().filter(is_unused).map(finding).collect())
}
