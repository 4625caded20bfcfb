//! Reads the edited scope back before it is written. A literal may feed more than its own pin, and
//! a new revision with an old hash would make Nix serve the old source without a word.

use anyhow::{Context, Result, bail};

use super::fetch::Fetched;
use super::plan::Move;
use super::rewrite::new_version;
use crate::scope::Tree;
use crate::scope::model::{Method, Origin, Package, Scope, Source, Transport};
use crate::text::{Change, Fault};

/// What a source fetches and the hash that it expects, without where those are written.
#[derive(Debug, PartialEq)]
struct Identity<'s> {
    place: Option<String>,
    transport: Option<&'s Transport>,
    nix_only: &'s [(String, String)],
    hash: Option<&'s str>,
}

fn identity(source: &Source) -> Identity<'_> {
    let hash = source.hash.as_ref().ok().map(|hash| hash.text.as_str());
    match &source.origin {
        Ok(Origin::GitHub { repo, rev, method }) => Identity {
            place: Some(format!("{repo} {}", rev.text)),
            transport: Some(&method.transport),
            nix_only: &method.nix_only,
            hash,
        },
        Ok(Origin::Url(url)) => Identity {
            place: Some(url.clone()),
            transport: None,
            nix_only: &[],
            hash,
        },
        Err(_) => Identity {
            place: None,
            transport: None,
            nix_only: &[],
            hash,
        },
    }
}

fn sources(package: &Package) -> impl Iterator<Item = &Source> {
    package
        .known_source()
        .into_iter()
        .chain(&package.extra_sources)
}

/// Returns what the edit spoils in packages apart from their sources.
pub fn edited_scope(
    tree: &Tree,
    before: &Scope,
    moves: &[Move<'_>],
    fetched: &[Fetched],
    changes: &[Change],
) -> Result<Vec<Fault>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let after = tree
        .after(changes)?
        .read_sound_scope()
        .context("nothing was written, because the edited scope would not evaluate")?;
    let mut problems = Vec::new();
    for old in before
        .packages
        .iter()
        .filter(|package| package.alias_of.is_none())
    {
        let mut new_sources = after.package(&old.name).into_iter().flat_map(sources);
        for source in sources(old) {
            let mut expected = identity(source);
            if let Some((step, fetched)) = moves
                .iter()
                .zip(fetched)
                .find(|(step, _)| step.pin.holds(source))
            {
                let (
                    place,
                    Method {
                        transport,
                        nix_only,
                        ..
                    },
                ) = (step.as_fetched()?.to_string(), &step.method);
                expected = Identity {
                    place: Some(place),
                    transport: Some(transport),
                    nix_only,
                    hash: Some(&fetched.hash),
                };
            }
            let found = new_sources.next().map(identity);
            if found.as_ref() != Some(&expected) {
                let describe = |place: Option<&String>| {
                    place.map_or("an unknown place", String::as_str).to_owned()
                };
                let (wanted, got) = (
                    describe(expected.place.as_ref()),
                    describe(found.as_ref().and_then(|found| found.place.as_ref())),
                );
                let what = if wanted == got {
                    format!("its fetch of {got} would not match its hash")
                } else {
                    format!("it would fetch {got} with the hash of {wanted}")
                };
                problems.push(format!("\n  {}: {what}", old.name));
            }
        }
    }
    if !problems.is_empty() {
        bail!(
            "nothing was written, because a value that must change is also used elsewhere; give these sources their own, or hold the packages that share it:{}",
            problems.concat()
        );
    }
    let is_old = |new: &Fault| {
        before.warnings.iter().any(|old| {
            (&old.message, &old.location.file.path) == (&new.message, &new.location.file.path)
        })
    };
    let broken = after.warnings.iter().filter(|warning| !is_old(warning));
    let mut surprises: Vec<Fault> = broken
        .map(|fault| {
            Fault::new(
                fault.location.clone(),
                format!("it no longer evaluates: {}", fault.message),
            )
        })
        .collect();
    for (step, fetched) in moves.iter().zip(fetched) {
        surprises.extend(
            step.pin
                .packages
                .iter()
                .filter_map(|package| odd_version(step, fetched, package, &after)),
        );
    }
    Ok(surprises)
}

/// A version that is computed from the tag may not survive the tag's new spelling.
fn odd_version(step: &Move<'_>, fetched: &Fetched, old: &Package, after: &Scope) -> Option<Fault> {
    let expected = new_version(
        step,
        &old.known_version()?.text,
        fetched.llvm_version.as_deref(),
    )?;
    let found = after
        .package(&old.name)?
        .known_version()
        .filter(|found| found.text != expected && old.alias_of.is_none())?;
    let message = format!(
        "the version of {} reads {}, and not {expected}",
        old.name, found.text
    );
    Some(Fault::new(found.literals.first()?.1.clone(), message))
}
