//! What a fork's files still have of the old set: its name, its tags' prefix, and its LLVM.

use std::path::Path;

use anyhow::Result;

use super::{Code, Finding, Subject};
use crate::model::{Origin, Package};
use crate::read::references::{found_in_code, old_set_names, own_files_below};
use crate::release::Tag;

pub fn find(subject: &Subject<'_>) -> Result<Vec<Finding>> {
    let (Some((name, _)), root) = (subject.moved_fork(), &subject.tree.root) else {
        return Ok(Vec::new());
    };
    let mut findings = Vec::new();
    for file in own_files_below(root, root)? {
        let owner = subject.owner_of(&file);
        let finding = |place| {
            Finding::new(
                Code::OldName,
                owner,
                place,
                "this names a package of the old set",
                format!("write {name}"),
            )
        };
        findings.extend(old_set_names(&file).into_iter().map(finding));
        findings.extend(
            owner
                .and_then(|owner| of_package(owner, &file))
                .unwrap_or_default(),
        );
    }
    Ok(findings)
}

fn of_package(package: &Package, file: &Path) -> Option<Vec<Finding>> {
    let Ok(Origin::GitHub { repo, rev, .. }) = &package.known_source()?.origin else {
        return None;
    };
    let mut findings = Vec::new();
    if let Some(tag) =
        Tag::parse(&rev.text).filter(|tag| tag.has_named_prefix() && tag.prefix() != "rocm")
    {
        for place in found_in_code(file, r#"["/=](rocm-\$\{[\w.]*version\})"#) {
            let message = format!(
                "this tag starts with `rocm-`, but the source is now on {}",
                tag.text
            );
            findings.push(Finding::new(
                Code::OldName,
                Some(package),
                place,
                message,
                format!("write `{}-`", tag.prefix()),
            ));
        }
    }
    let major = package
        .known_version()
        .and_then(|version| version.text.split('.').next())
        .filter(|_| repo.name == "llvm-project");
    if let Some(major) = major {
        let wanted = format!("llvmPackages_{major}");
        let other = found_in_code(file, r"\b(llvmPackages_\d+)\b")
            .into_iter()
            .find(|place| place.file.text[place.range.clone()] != wanted);
        findings.extend(other.map(|place| {
            Finding::new(
                Code::OldName,
                Some(package),
                place,
                format!("it builds the source of LLVM {major} with nixpkgs' recipes and patches for another version"),
                format!("take {wanted}, if nixpkgs has it"),
            )
        }));
    }
    Some(findings)
}
