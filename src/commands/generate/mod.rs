//! The generated files of a scope, made from `scope.toml` and the recipes.

mod validate;
mod wiring;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use crate::ck;
use crate::model::config;
use crate::nix::{self, syntax};
use crate::read::{ENTRY_FILE, Tree};
use crate::text::{Change, Fault, Faults, GENERATED_MARK, SourceFile};

#[derive(Default)]
pub struct Generated {
    /// They bring every generated file up to date.
    pub changes: Vec<Change>,
    /// What is allowed in the settings, but probably a mistake.
    pub warnings: Vec<Fault>,
}

pub fn files(tree: &Tree) -> Result<Generated> {
    let Some(config) = &tree.config else {
        // A hand-written scope has no generated files, so none is stale.
        SourceFile::read(&tree.root.join(ENTRY_FILE))
            .with_context(|| format!("there is no {} here, and no scope", config::FILE_NAME))?;
        return Ok(Generated::default());
    };
    let recipes = recipes(&tree.root)?;
    let mut faults = validate::settings(config, &recipes);
    if !tree.root.join(wiring::SCOPE_LIBRARY).is_file() {
        let message = format!(
            "a generated scope imports {}, which is missing; keep the scope in pkgs/ of a copy of the rocm-scope flake",
            wiring::SCOPE_LIBRARY
        );
        faults.push(Fault::new(config.file.first_line(), message));
    }
    for name in &recipes {
        faults.extend(syntax::check(&SourceFile::read(
            &tree.root.join(name).join(ENTRY_FILE),
        )?)?);
    }
    Faults::check(&faults)?;
    let entry = nix::format(&format!(
        "# {GENERATED_MARK} from scope.toml and the recipes. Do not edit.\n{}",
        wiring::render(&config.settings, &recipes)
    ))?;
    let mut changes = Vec::from_iter(replace_generated(&tree.root.join(ENTRY_FILE), &entry)?);
    let mut warnings = [
        validate::targets_beyond_table(config),
        validate::unstated_machine(config),
    ]
    .concat();
    if let Some(settings) = &config.settings.ck {
        let plans = ck::stored_plans(&tree.root, config, settings, &tree.gpus()?)?;
        changes.extend(replace_generated(
            &tree.root.join(&settings.plan),
            &plans.text,
        )?);
        warnings.extend(
            plans
                .warning
                .map(|message| Fault::new(config.file.first_line(), message)),
        );
    }
    Ok(Generated { changes, warnings })
}

/// Each directory that holds a `default.nix` is a recipe.
fn recipes(root: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in root
        .read_dir()
        .with_context(|| format!("cannot read {}", root.display()))?
    {
        let entry = entry?;
        if entry.path().join(ENTRY_FILE).is_file()
            && !entry.file_name().as_encoded_bytes().starts_with(b".")
        {
            names.push(
                entry
                    .file_name()
                    .into_string()
                    .map_err(|name| anyhow!("the directory name {name:?} is not UTF-8"))?,
            );
        }
    }
    names.sort();
    Ok(names)
}

fn replace_generated(path: &Path, text: &str) -> Result<Option<Change>> {
    let old = SourceFile::read_if_present(path)?;
    if old
        .as_ref()
        .is_some_and(|old| !old.text.contains(GENERATED_MARK) && !old.text.trim().is_empty())
    {
        bail!(
            "{} is not marked as generated, so it may be hand-written; remove it to have it generated",
            path.display()
        );
    }
    let new = old
        .as_ref()
        .map_or_else(|| text.to_owned(), |old| old.with_same_endings(text));
    Ok(Change::between(path, old, new))
}
