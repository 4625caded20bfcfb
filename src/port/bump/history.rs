//! What `update` says of a move, worked out from the package before it. So a later run says it too.

use crate::model::{Origin, Package, Source};
use crate::port::old_pins::{OldPackage, OldPins};
use crate::port::pins::report::{BINARIES_CODE, MOVED_TAG_CODE, UNKNOWN_SOURCE_CODE};
use crate::port::pins::{UpdateReport, other_systems, unmoved};
use crate::read::Locator;
use crate::release::version_of;
use crate::text::{Diagnostic, FileSpan, Severity};

/// `others` are the items so far.
pub fn diagnostics(
    old_pins: &OldPins,
    update: &UpdateReport,
    others: &[Diagnostic],
    locator: &Locator<'_>,
) -> Vec<Diagnostic> {
    let mut items = Vec::new();
    for package in locator.scope.without_aliases() {
        if let Some(former) = old_pins.of(package) {
            items.extend(version(package, former, locator));
            items.extend(second_sources(package, former, others, locator));
            items.extend(hashes_of_other_systems(package, former, locator));
        }
    }
    for item in &update.diagnostics {
        let is_told = items.iter().any(|told| told.id == item.id);
        items.extend(from_update(item, locator).filter(|_| !is_told));
    }
    items
}

/// Those that only `update` knows of, at their places after the edits. `check` and the history give the others.
fn from_update(item: &Diagnostic, locator: &Locator<'_>) -> Option<Diagnostic> {
    let name = item.package.as_deref().unwrap_or_default();
    let place = match item.code {
        BINARIES_CODE | other_systems::CODE => return Some(item.clone()),
        MOVED_TAG_CODE => locator.pin(name),
        UNKNOWN_SOURCE_CODE => match &locator.scope.package(name)?.source {
            Ok(Some(Source {
                origin: Err(fault), ..
            }))
            | Err(fault) => fault.location.clone(),
            Ok(_) => return None,
        },
        _ => return None,
    };
    Some(Diagnostic {
        span: FileSpan::new(&locator.tree.root, &place),
        ..item.clone()
    })
}

/// The number in the source's tag, if `version` is not made of it.
fn unfollowed_tag(source: &Source, version: &str) -> Option<String> {
    let number = version_of(&source.origin.as_ref().ok()?.revision()?.text);
    let rest = version.strip_prefix(&number);
    rest.is_none_or(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
        .then_some(number)
}

fn version(package: &Package, former: &OldPackage, locator: &Locator<'_>) -> Option<Diagnostic> {
    let (name, place) = (&package.name, || locator.version(package));
    let Ok(now) = &package.version else {
        return Some(unmoved::version(locator, name, &place(), None));
    };
    let (now, before) = (&now.as_ref()?.text, former.version.as_ref()?);
    let expected = unfollowed_tag(package.known_source()?, now)?;
    if unfollowed_tag(&former.source, before).is_none() && expected.contains('.') {
        let message = format!("its version reads {now}, and not {expected} as its tag does");
        return Some(locator.diagnostic(
            (Severity::Error, "wrong-version"),
            Some(name),
            &place(),
            &message,
        ));
    }
    (now == before).then(|| unmoved::version(locator, name, &place(), Some(now)))
}

fn is_same_fetch(a: &Source, b: &Source) -> bool {
    match (&a.origin, &b.origin) {
        (Ok(Origin::Url(a)), Ok(Origin::Url(b))) => a == b,
        (Ok(Origin::GitHub { .. }), Ok(Origin::GitHub { .. })) => {
            (&a.outline.repo, &a.outline.rev) == (&b.outline.repo, &b.outline.rev)
        }
        (Err(_), Err(_)) => {
            a.known_hash().map(|hash| &hash.text) == b.known_hash().map(|hash| &hash.text)
        }
        _ => false,
    }
}

/// Those that stay, but for the ones of which another item says that upstream has changed them.
fn second_sources(
    package: &Package,
    former: &OldPackage,
    others: &[Diagnostic],
    locator: &Locator<'_>,
) -> Vec<Diagnostic> {
    let staying = package.extra_sources.iter().filter(|source| {
        former
            .extra_sources
            .iter()
            .any(|old| is_same_fetch(old, source))
    });
    staying
        .map(|source| unmoved::second_source(locator, &package.name, source))
        .filter(|item| others.iter().all(|other| other.span != item.span))
        .collect()
}

fn hashes_of_other_systems(
    package: &Package,
    former: &OldPackage,
    locator: &Locator<'_>,
) -> Vec<Diagnostic> {
    let file_of = |source: &Source| Some(source.known_hash()?.first_place()?.file.clone());
    let files = file_of(&former.source).zip(package.known_source().and_then(file_of));
    files.map_or_else(Vec::new, |(old, new)| {
        other_systems::stale(&old, &new, Some(&package.name), locator)
    })
}
