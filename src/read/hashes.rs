//! Every hash in a scope's files, and the sources among those that no build reaches.

use std::path::Path;

use super::reader::Reader;
use super::source::{known_text, read_source, traced};
use crate::model::{HashSite, Origin, Package, Source};
use crate::nix::eval::{FetchSite, Fingerprints, Lazy, is_hash_key};

/// These change no fetcher's result.
const LABELS: [&str; 3] = ["meta", "name", "passthru"];
/// What a builder's own hash, such as `cargoHash`, is made from.
const SOURCES: [&str; 4] = ["cargoPatches", "patches", "src", "srcs"];

pub fn read(reader: &mut Reader<'_, '_>, root: &Path, packages: &mut [Package]) -> Vec<HashSite> {
    let machine = reader.machine;
    let mut fingerprints = Fingerprints::new(machine);
    let mut sites: Vec<HashSite> = Vec::new();
    for fetch in machine.fetch_sites(root) {
        for &(key, hash) in fetch
            .arguments
            .entries
            .iter()
            .filter(|(key, _)| is_hash_key(key))
        {
            let Some(mut site) = read_site(&mut fingerprints, reader, &fetch, key, hash) else {
                continue;
            };
            if sites.iter().any(|seen| {
                (&seen.place, &seen.hash, seen.inputs) == (&site.place, &site.hash, site.inputs)
            }) {
                continue;
            }
            if let Some(index) = owner(packages, root, &fetch, &site) {
                site.package = Some(packages[index].name.clone());
                let is_its_src = fetch.is_whole_value && site.attribute.as_deref() == Some("src");
                adopt(packages, index, site.source.as_ref(), is_its_src);
            }
            sites.push(site);
        }
    }
    // With the budget spent, some hashes would have gone unseen.
    machine
        .nested(|| Ok(()))
        .unwrap_or_else(|limit| reader.note(limit));
    sites
}

/// `None` unless the hash is a known string. Any other is nixpkgs', or is null.
fn read_site<'a>(
    fingerprints: &mut Fingerprints<'_, 'a>,
    reader: &Reader<'_, 'a>,
    fetch: &FetchSite<'a>,
    key: &str,
    hash: Lazy<'a>,
) -> Option<HashSite> {
    let machine = reader.machine;
    let hash = traced(machine, hash).ok()?;
    let result = fetch
        .call
        .and_then(|(_, result)| machine.attrs(result).ok());
    // What no build reaches may be wrong without harm, so its faults are dropped.
    let mut quiet = Reader::new(machine);
    let source = result
        .filter(|result| result.known("__fetcher").is_some())
        .map(|fetcher| read_source(&mut quiet, fetcher));
    let is_known_fetcher =
        source.is_some() || result.is_some_and(|result| result.known("__patch").is_some());

    let has_src = ["src", "srcs"]
        .iter()
        .any(|name| fetch.arguments.known(name).is_some());
    let counts = |name: &str| match name {
        _ if has_src && key.contains(char::is_uppercase) => SOURCES.contains(&name),
        "pname" | "version" => !is_known_fetcher,
        _ => !LABELS.contains(&name) && !is_hash_key(name),
    };
    let inputs = || {
        fetch
            .arguments
            .entries
            .iter()
            .copied()
            .filter(|(name, _)| counts(name))
    };
    Some(HashSite {
        place: fetch.site.location(),
        key: key.to_owned(),
        callee: fetch.call.map(|(name, _)| name.to_owned()),
        attribute: fetch.path.last().map(|name| (*name).to_owned()),
        package: None,
        hash,
        inputs: fingerprints.of_entries(inputs(), fetch.arguments.rest),
        texts: inputs()
            .map(|(_, lazy)| known_text(machine, lazy))
            .filter(|text| !text.is_empty())
            .collect(),
        has_src,
        source,
    })
}

/// The package that reads it; else the one whose recipe, attribute or directory it is written in.
fn owner(
    packages: &[Package],
    root: &Path,
    fetch: &FetchSite<'_>,
    site: &HashSite,
) -> Option<usize> {
    let file = &site.place.file.path;
    let reads = |package: &Package| {
        package
            .sources()
            .any(|source| source.known_hash() == Some(&site.hash))
    };
    let is_recipe = |package: &Package| package.file.as_ref() == Some(file);
    let is_attribute =
        |package: &Package| package.file.is_none() && fetch.path.contains(&package.name.as_str());
    let is_directory = |package: &Package| {
        let directory = package
            .file
            .as_deref()
            .and_then(Path::parent)
            .filter(|directory| *directory != root);
        directory.is_some_and(|directory| file.starts_with(directory))
            || file.starts_with(root.join(&package.name))
            || *file == root.join(format!("{}.nix", package.name))
    };
    let tests: [&dyn Fn(&Package) -> bool; 4] = [&is_recipe, &reads, &is_attribute, &is_directory];
    tests.into_iter().find_map(|test| {
        let fitting = packages
            .iter()
            .enumerate()
            .filter(|(_, package)| package.alias_of.is_none() && test(package));
        fitting
            .min_by_key(|(_, package)| package.name.len())
            .map(|(index, _)| index)
    })
}

/// A source on GitHub that no package has yet becomes this one's, so that it moves like any other.
fn adopt(packages: &mut [Package], index: usize, source: Option<&Source>, is_its_src: bool) {
    let Some(source) = source.filter(|source| matches!(source.origin, Ok(Origin::GitHub { .. })))
    else {
        return;
    };
    let is_same = |other: &Source| other.is_same(source);
    let package = &mut packages[index];
    if is_its_src && package.source.is_err() {
        package.extra_sources.retain(|other| !is_same(other));
        package.source = Ok(Some(source.clone()));
    } else if !packages.iter().flat_map(Package::sources).any(is_same) {
        packages[index].extra_sources.push(source.clone());
    }
}
