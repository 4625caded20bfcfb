//! Real Nix reads the scope before and after the edit, since our own evaluator may have missed something.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::NixOptions;
use crate::model::{Scope, is_placeholder};
use crate::nix_cli::instantiate::{FixedOutput, Instance, Instantiated, fixed_outputs};
use crate::nix_cli::nix::Nix;
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::read::Tree;
use crate::text::{Change, Fault};
use crate::upstream::Upstream;

const WAY_OUT: &str = "To write it all the same, add: --no-nix-check";

#[derive(Default, Serialize)]
pub struct NixCheck {
    /// The packages that Nix evaluated both before and after.
    pub checked: usize,
    /// Those that it could not evaluate before the edit.
    pub unchecked: Vec<String>,
    /// Why Nix checked nothing.
    pub off: Option<String>,
}

impl NixCheck {
    fn off(reason: impl Into<String>) -> Self {
        Self {
            off: Some(reason.into()),
            ..Self::default()
        }
    }
}

/// What the check needs to know of a move.
pub struct CheckInputs {
    pub packages: Vec<String>,
    /// Computed in this run, so that one may be right though it is what it was.
    pub fresh_hashes: Vec<String>,
    /// What our own evaluator finds spoilt. Nix often gives no place, or names a mere dependent.
    pub breakage: Vec<Fault>,
}

impl CheckInputs {
    pub fn of(scope: &Scope) -> Self {
        Self {
            packages: scope
                .without_aliases()
                .map(|package| package.name.clone())
                .collect(),
            fresh_hashes: Vec::new(),
            breakage: Vec::new(),
        }
    }
}

/// `changes` are all that is about to be written. The error is a refusal.
pub fn run(
    tree: &Tree,
    upstream: &Upstream<'_>,
    options: &NixOptions,
    changes: &[Change],
    check_inputs: &CheckInputs,
) -> Result<NixCheck> {
    if !options.checks_with_nix {
        return Ok(NixCheck::off("--no-nix-check is given"));
    }
    let packages = Vec::from_iter(check_inputs.packages.iter().map(String::as_str));
    let nix = match Nix::find(&tree.root, options.nixpkgs.as_ref()) {
        Ok(nix) if nix.lacks_nixpkgs()? => {
            return Ok(NixCheck::off(
                "the nixpkgs of flake.lock is not in the store; run `nix flake archive`, or name one with --nixpkgs DIR",
            ));
        }
        Ok(nix) => nix,
        Err(error) => return Ok(NixCheck::off(error.to_string())),
    };
    let _task = upstream
        .progress
        .start("checking the edited scope with Nix");
    let scope_copy = ScopeCopy::of(&tree.root)?;
    let before = match nix
        .instantiate(&scope_copy, &packages, &[])
        .map(|all| all.instances)
    {
        Ok(instances) if instances.is_empty() => {
            return Ok(NixCheck::off(
                "Nix evaluates none of the packages as they are",
            ));
        }
        Ok(instances) => instances,
        Err(error) => {
            return Ok(NixCheck::off(format!(
                "Nix cannot read the scope as it is: {error}"
            )));
        }
    };
    scope_copy.apply(changes)?;
    let Instantiated {
        instances: after,
        untried,
    } = nix
        .instantiate(&scope_copy, &packages, &before)
        .unwrap_or_default();

    let lost = Vec::from_iter(before.iter().filter(|old| {
        !untried.contains(&old.path[0]) && !after.iter().any(|new| new.path == old.path)
    }));
    if let Some(first) = lost.first() {
        let names = Vec::from_iter(lost.iter().map(|instance| instance.path.join(".")));
        let cause = nix.error_of(&scope_copy, &first.path)?;
        let places: String = check_inputs
            .breakage
            .iter()
            .map(|fault| format!("\n  {}: {}", tree.place(fault), fault.message))
            .collect();
        let rest = if untried.is_empty() {
            String::new()
        } else {
            format!("; it was not asked for the other {}", untried.len())
        };
        bail!(
            "nothing was written, because Nix would no longer evaluate {}{rest}\n  {}: {cause}{places}\n{WAY_OUT}",
            names.join(", "),
            names[0]
        );
    }
    let stale = stale_fetches(
        &fixed_outputs(&before)?,
        &fixed_outputs(&after)?,
        &check_inputs.fresh_hashes,
    );
    ensure!(
        stale.is_empty(),
        "nothing was written, because Nix finds that these fetches change and keep their hash:\n  {}\n{WAY_OUT}",
        stale.join("\n  ")
    );
    Ok(tally(&packages, &before))
}

fn stale_fetches(
    before: &[FixedOutput],
    after: &[FixedOutput],
    fresh_hashes: &[String],
) -> Vec<String> {
    // A new input may bring a later stage of nixpkgs' bootstrap, which downloads the same files with another curl.
    let is_another_way_to_old = |new: &FixedOutput| {
        let mut same = before
            .iter()
            .filter(|old| old.hash == new.hash && old.subject() == new.subject());
        same.any(|old| after.iter().any(|kept| kept.derivation == old.derivation))
    };
    // A placeholder cannot make Nix serve an old source.
    let is_stale = |new: &&FixedOutput| {
        let mut with_its_hash = before.iter().filter(|old| old.hash == new.hash).peekable();
        with_its_hash.peek().is_some()
            && with_its_hash.all(|old| old.arguments != new.arguments)
            && !is_another_way_to_old(new)
            && !is_placeholder(&new.hash)
            && !fresh_hashes.iter().any(|hash| new.has_hash(hash))
    };
    after
        .iter()
        .filter(is_stale)
        .map(|fetch| fetch.label().to_owned())
        .collect()
}

fn tally(packages: &[&str], instances: &[Instance]) -> NixCheck {
    let has_instance = |name: &&str| instances.iter().any(|instance| instance.path[0] == *name);
    let (checked, unchecked): (Vec<&str>, Vec<&str>) =
        packages.iter().copied().partition(has_instance);
    NixCheck {
        checked: checked.len(),
        unchecked: unchecked.into_iter().map(str::to_owned).collect(),
        off: None,
    }
}
