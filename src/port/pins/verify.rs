//! Reads the edited scope back before it is written. A literal may feed more than its own pin, and
//! a new revision with an old hash would make Nix serve the old source without a word.

use anyhow::{Result, bail};

use super::fetch::HashedMove;
use crate::model::{FetchArgument, Origin, Package, Scope, Source, Transport};
use crate::text::Fault;

/// What a source fetches and the hash that it expects, without where those are written.
#[derive(Default, PartialEq)]
struct Fetch<'s> {
    place: Option<String>,
    transport: Option<&'s Transport>,
    nix_only: &'s [FetchArgument],
    hash: Option<&'s str>,
}

impl<'s> Fetch<'s> {
    fn of_source(source: &'s Source) -> Self {
        let hash = source.known_hash().map(|hash| hash.text.as_str());
        match &source.origin {
            Ok(Origin::GitHub { repo, rev, method }) => Self {
                place: Some(format!("{repo} {}", rev.text)),
                transport: Some(&method.transport),
                nix_only: &method.nix_only,
                hash,
            },
            Ok(Origin::Url(url)) => Self {
                place: Some(url.clone()),
                hash,
                ..Self::default()
            },
            Err(_) => Self {
                hash,
                ..Self::default()
            },
        }
    }

    fn of_move(hashed: &'s HashedMove<'_>) -> Result<Self> {
        Ok(Self {
            place: Some(hashed.step.as_fetched()?.to_string()),
            transport: Some(&hashed.step.method.transport),
            nix_only: &hashed.step.method.nix_only,
            hash: Some(&hashed.hash),
        })
    }
}

/// Returns what the edit spoils in packages apart from their sources.
pub fn edited_scope(before: &Scope, moves: &[HashedMove<'_>], after: &Scope) -> Result<Vec<Fault>> {
    let mut problems = Vec::new();
    for old in before.without_aliases() {
        problems.extend(unplanned_fetches(old, [before, after], moves)?);
    }
    if !problems.is_empty() {
        bail!(
            "nothing was written, because a value that must change is also used elsewhere; \
             give these sources their own, or hold the packages that share it:\n  {}",
            problems.join("\n  ")
        );
    }
    let mut surprises = new_errors(before, after);
    for hashed in moves {
        surprises.extend(
            hashed
                .step
                .pin
                .packages
                .iter()
                .filter_map(|package| odd_version(hashed, package, after)),
        );
    }
    Ok(surprises)
}

fn unplanned_fetches(
    old: &Package,
    [before, after]: [&Scope; 2],
    moves: &[HashedMove<'_>],
) -> Result<Vec<String>> {
    let mut new_sources = after
        .package(&old.name)
        .into_iter()
        .flat_map(Package::sources);
    let mut problems = Vec::new();
    for source in old.sources() {
        let expected = match moves.iter().find(|hashed| hashed.step.pin.holds(source)) {
            Some(hashed) => Fetch::of_move(hashed)?,
            None => Fetch::of_source(source),
        };
        let found = new_sources.next().map(Fetch::of_source);
        let is_left_to_renew = source.method().is_none()
            && before
                .hashes
                .iter()
                .any(|site| Some(&site.hash) == source.known_hash());
        if is_left_to_renew || found.as_ref() == Some(&expected) {
            continue;
        }
        let [wanted, got] = [expected.place, found.and_then(|found| found.place)]
            .map(|place| place.unwrap_or_else(|| "an unknown place".to_owned()));
        problems.push(if wanted == got {
            format!("{}: its fetch of {got} would not match its hash", old.name)
        } else {
            format!(
                "{}: it would fetch {got} with the hash of {wanted}",
                old.name
            )
        });
    }
    Ok(problems)
}

fn new_errors(before: &Scope, after: &Scope) -> Vec<Fault> {
    let is_same = |a: &Fault, b: &Fault| {
        a.message == b.message && a.location.file.path == b.location.file.path
    };
    let new = after
        .warnings
        .iter()
        .filter(|new| !before.warnings.iter().any(|old| is_same(old, new)));
    new.map(|fault| {
        Fault::new(
            fault.location.clone(),
            format!("it no longer evaluates: {}", fault.message),
        )
    })
    .collect()
}

/// A version that is computed from the tag may not survive the tag's new spelling.
fn odd_version(hashed: &HashedMove<'_>, old: &Package, after: &Scope) -> Option<Fault> {
    let expected = hashed.new_version(&old.known_version()?.text)?;
    let found = after.package(&old.name)?.known_version()?;
    if found.text == expected || old.alias_of.is_some() {
        return None;
    }
    let message = format!(
        "the version of {} reads {}, and not {expected}",
        old.name, found.text
    );
    Some(Fault::new(found.first_place()?.clone(), message))
}
