//! A scope's packages, as `list --json` gives them.

use std::borrow::Cow;

use serde::Serialize;

use crate::model::{Method, Origin, Package, Scope, Source};
use crate::read::Tree;
use crate::text::Fault;

#[derive(Serialize)]
pub struct Listing<'s> {
    packages: Vec<ListedPackage<'s>>,
}

#[derive(Serialize)]
struct ListedPackage<'s> {
    name: &'s str,
    file: Option<Cow<'s, str>>,
    version: Option<&'s str>,
    deps: &'s [String],
    source: Option<ListedSource<'s>>,
    extra_sources: Vec<ListedSource<'s>>,
    alias_of: Option<&'s str>,
    unknown: Vec<ListedUnknown<'s>>,
}

#[derive(Serialize)]
struct ListedSource<'s> {
    owner: Option<&'s str>,
    repo: Option<&'s str>,
    rev: Option<&'s str>,
    hash: Option<&'s str>,
    sparse_checkout: Option<&'s [String]>,
    submodules: bool,
    asset: Option<&'s str>,
    url: Option<&'s str>,
    pin: Option<&'s str>,
}

#[derive(Serialize)]
struct ListedUnknown<'s> {
    field: &'static str,
    file: Cow<'s, str>,
    line: usize,
    reason: &'s str,
}

/// Each field that is unknown, with the reason.
pub fn unknowns(package: &Package) -> impl Iterator<Item = (&'static str, &Fault)> {
    let source = package.known_source();
    let fields = [
        (
            "source",
            package
                .source
                .as_ref()
                .err()
                .or(source.and_then(|source| source.origin.as_ref().err())),
        ),
        ("hash", source.and_then(|source| source.hash.as_ref().err())),
        ("version", package.version.as_ref().err()),
    ];
    fields
        .into_iter()
        .filter_map(|(field, fault)| Some((field, fault?)))
}

impl<'s> Listing<'s> {
    pub fn of(tree: &Tree, scope: &'s Scope) -> Self {
        Self {
            packages: scope
                .packages
                .iter()
                .map(|package| ListedPackage::of(tree, package))
                .collect(),
        }
    }
}

impl<'s> ListedPackage<'s> {
    fn of(tree: &Tree, package: &'s Package) -> Self {
        let unknown = unknowns(package).map(|(field, fault)| ListedUnknown {
            field,
            file: tree.relative(&fault.location.file.path).to_string_lossy(),
            line: fault.location.line(),
            reason: &fault.message,
        });
        Self {
            name: &package.name,
            file: package
                .file
                .as_deref()
                .map(|file| tree.relative(file).to_string_lossy()),
            version: package.known_version().map(|version| version.text.as_str()),
            deps: &package.deps,
            source: package.known_source().map(ListedSource::of),
            extra_sources: package.extra_sources.iter().map(ListedSource::of).collect(),
            alias_of: package.alias_of.as_deref(),
            unknown: unknown.collect(),
        }
    }
}

impl<'s> ListedSource<'s> {
    fn of(source: &'s Source) -> Self {
        Self {
            owner: source.outline.owner.as_deref(),
            repo: source.outline.repo.as_deref(),
            rev: source.outline.rev.as_deref(),
            hash: source.known_hash().map(|hash| hash.text.as_str()),
            sparse_checkout: source.outline.sparse_checkout.as_deref(),
            submodules: source.outline.submodules,
            asset: source.method().and_then(Method::asset),
            url: match &source.origin {
                Ok(Origin::Url(url)) => Some(url),
                _ => None,
            },
            pin: source.pin.as_deref(),
        }
    }
}
