//! `rocm-scope list`

use anyhow::Result;
use serde_json::{Value, json};

use super::{Common, Verdict, output};
use crate::scope::Tree;
use crate::scope::model::{Origin, Package, Source, Transport};
use crate::text::{Fault, Faults};

pub fn run(common: &Common) -> Result<Verdict> {
    let tree = common.tree()?;
    let scope = tree.read_scope()?;
    if common.json {
        let packages: Vec<Value> = scope
            .packages
            .iter()
            .map(|package| package_json(&tree, package))
            .collect();
        output::json(&json!({ "packages": packages }))?;
    } else {
        let header = ["NAME", "VERSION", "SOURCE"].map(str::to_owned);
        let rows: Vec<_> = [header]
            .into_iter()
            .chain(scope.packages.iter().map(|package| row(&tree, package)))
            .collect();
        output::result(&output::table(&rows))?;
    }
    scope
        .warnings
        .iter()
        .map(Fault::as_warning)
        .for_each(output::message);
    Faults::check(&scope.faults)?;
    Ok(Verdict::Clean)
}

/// Each field that is unknown, with the reason.
fn unknowns(package: &Package) -> impl Iterator<Item = (&'static str, &Fault)> {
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

fn package_json(tree: &Tree, package: &Package) -> Value {
    let unknown = |(field, fault): (&str, &Fault)| {
        let file = tree.relative(&fault.location.file.path).to_string_lossy();
        json!({ "field": field, "file": file, "line": fault.location.line(), "reason": fault.message })
    };
    json!({
        "name": package.name,
        "file": package.file.as_deref().map(|file| tree.relative(file).to_string_lossy()),
        "version": package.known_version().map(|version| &version.text),
        "deps": package.deps,
        "source": package.known_source().map(source_json),
        "extra_sources": package.extra_sources.iter().map(source_json).collect::<Vec<_>>(),
        "alias_of": package.alias_of,
        "unknown": unknowns(package).map(unknown).collect::<Vec<_>>(),
    })
}

fn source_json(source: &Source) -> Value {
    let (transport, url) = match &source.origin {
        Ok(Origin::GitHub { method, .. }) => (Some(&method.transport), None),
        Ok(Origin::Url(url)) => (None, Some(url)),
        Err(_) => (None, None),
    };
    json!({
        "owner": source.outline.owner,
        "repo": source.outline.repo,
        "rev": source.outline.rev,
        "hash": source.hash.as_ref().ok().map(|hash| &hash.text),
        "sparse_checkout": source.outline.sparse_checkout,
        "submodules": matches!(transport, Some(Transport::Git { submodules: true, .. })),
        "asset": if let Some(Transport::Asset { name, .. }) = transport { Some(name) } else { None },
        "url": url,
        "pin": source.pin,
    })
}

fn row(tree: &Tree, package: &Package) -> [String; 3] {
    let version = match &package.version {
        Ok(version) => version.as_ref().map_or("-", |version| &version.text),
        Err(_) => "?",
    };
    let source = match package.known_source().map(|source| &source.origin) {
        Some(Ok(Origin::GitHub { repo, rev, method })) => match &method.transport {
            Transport::Asset { name, .. } => format!("{repo} {} {name}", rev.text),
            _ => format!("{repo} {} {}", rev.text, method.sparse_checkout().join(" ")),
        },
        Some(Ok(Origin::Url(url))) => url.clone(),
        Some(Err(_)) | None => "-".to_owned(),
    };
    let source = match (&package.alias_of, unknowns(package).next()) {
        (Some(owner), _) => format!("see {owner}"),
        (None, Some((field, fault))) => {
            let (place, message) = (tree.place(fault), &fault.message);
            let known = source.strip_prefix('-').unwrap_or(&source).trim_end();
            format!(
                "{known} ({field} unknown at {place}: {})",
                message.lines().next().unwrap_or("")
            )
            .trim_start()
            .to_owned()
        }
        (None, None) => source,
    };
    [package.name.clone(), version.to_owned(), source]
}
