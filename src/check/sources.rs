//! Tags, hashes and source roots.

use super::{Finding, Subject};
use crate::preflight::root_of;
use crate::scope::build::Patch;
use crate::scope::model::{Origin, Package, Source, Traced};
use crate::text::Location;
use crate::update::{is_placeholder, stragglers};
use crate::upstream::Cone;

/// One fetch, with all that decides its bytes in `what`.
struct Fetch<'s> {
    package: &'s Package,
    what: String,
    shown: String,
    hash: &'s Traced,
}

pub fn all(subject: &Subject<'_>) -> Vec<Finding> {
    let place = |package: &Package, text: &Traced| {
        text.first_place()
            .cloned()
            .unwrap_or_else(|| subject.start_of(package))
    };
    let mut findings = hashes(subject, &place);

    for straggler in stragglers(subject.tree, subject.scope) {
        let package = subject
            .scope
            .package(&straggler.name)
            .or_else(|| subject.scope.package(straggler.package));
        let message = format!(
            "it is on {}, but the set is on {}",
            straggler.rev.text, straggler.release
        );
        let location = straggler
            .place
            .clone()
            .or(package.map(|package| place(package, straggler.rev)));
        findings.extend(location.map(|location| {
            Finding::new(
                "off-release",
                package,
                location,
                message,
                format!(
                    "run `rocm-scope update {} --to {}`",
                    straggler.name, straggler.release
                ),
            )
        }));
    }

    for package in subject.packages() {
        let Some(Ok(Origin::GitHub { method, .. })) =
            package.known_source().map(|source| &source.origin)
        else {
            continue;
        };
        let cone = Cone::new(method.sparse_checkout());
        let is_exact = method
            .nix_only
            .iter()
            .all(|(name, _)| !["nonConeMode", "rootDir"].contains(&&**name));
        for build in package.builds.iter().filter(|_| is_exact) {
            if let (Ok(root), Ok(Some(written))) = (root_of(build), &build.source_root)
                && !cone.has_files_of(&root)
            {
                let message = format!(
                    "its sourceRoot, {}, is outside its sparse paths: {}",
                    root.display(),
                    method.sparse_checkout().join(", ")
                );
                let location = written
                    .literals
                    .last()
                    .map_or_else(|| subject.start_of(package), |(_, place)| place.clone());
                findings.push(Finding::new(
                    "source-root",
                    Some(package),
                    location,
                    message,
                    "correct it, or add it to the sparse paths and pin the source again",
                ));
            }
        }
    }
    findings
}

fn fetches(package: &Package) -> Vec<Fetch<'_>> {
    let of_source = |source| {
        let Source { origin, hash, .. }: &Source = source;
        let (what, shown) = match origin.as_ref().ok()? {
            Origin::Url(url) => (url.clone(), url.clone()),
            Origin::GitHub { repo, rev, method } => {
                let mut folders = Cone::new(method.sparse_checkout()).folders().to_vec();
                folders.sort();
                let asset =
                    if let crate::scope::model::Transport::Asset { name, .. } = &method.transport {
                        name
                    } else {
                        ""
                    };
                let shown = format!(
                    "{repo} {} {}{asset}",
                    rev.text,
                    method.sparse_checkout().join(" ")
                );
                (
                    format!(
                        "{} {} {folders:?} {asset}",
                        repo.to_string().to_lowercase(),
                        rev.text
                    ),
                    shown.trim_end().to_owned(),
                )
            }
        };
        Some(Fetch {
            package,
            what,
            shown,
            hash: hash.as_ref().ok()?,
        })
    };
    let patches = package
        .builds
        .iter()
        .flat_map(|build| &build.patches)
        .filter_map(|patch| match patch {
            Ok(Patch::Fetched(patch)) => Some(Fetch {
                package,
                what: patch.url.text.clone(),
                shown: patch.url.text.clone(),
                hash: patch.hash.as_ref()?,
            }),
            _ => None,
        });
    package
        .known_source()
        .into_iter()
        .chain(&package.extra_sources)
        .filter_map(of_source)
        .chain(patches)
        .collect()
}

fn hashes(subject: &Subject<'_>, place: &dyn Fn(&Package, &Traced) -> Location) -> Vec<Finding> {
    let all: Vec<Fetch<'_>> = subject.packages().flat_map(fetches).collect();
    let (mut findings, mut seen) = (Vec::new(), Vec::new());
    for Fetch {
        package,
        what,
        shown,
        hash,
    } in &all
    {
        if seen.contains(&(what, &hash.text)) {
            continue;
        }
        seen.push((what, &hash.text));
        let mend = format!(
            "pin it again; for a package's source, `rocm-scope update {} --to TAG` does",
            package.name
        );
        let twin = all
            .iter()
            .find(|other| other.hash.text == hash.text && other.what != *what);
        if is_placeholder(&hash.text) {
            findings.push(Finding::new(
                "placeholder-hash",
                Some(package),
                place(package, hash),
                format!("the hash of {shown} is a placeholder"),
                mend,
            ));
        } else if let Some(twin) = twin {
            let message = format!(
                "{shown} has the same hash as {} of {}, so Nix may serve one for the other",
                twin.shown, twin.package.name
            );
            findings.push(Finding::new(
                "shared-hash",
                Some(package),
                place(package, hash),
                message,
                mend,
            ));
        }
    }
    findings
}
