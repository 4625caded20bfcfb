//! `rocm-scope list`

use anyhow::Result;

use super::{Common, Verdict, output};
use crate::commands::list::{Listing, unknowns};
use crate::model::{Origin, Package};
use crate::read::Tree;
use crate::text::{Fault, Faults};

pub fn run(common: &Common) -> Result<Verdict> {
    let tree = common.tree()?;
    let scope = tree.read_scope()?;
    if common.json {
        output::json(&Listing::of(&tree, &scope))?;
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

fn row(tree: &Tree, package: &Package) -> [String; 3] {
    let version = match &package.version {
        Ok(version) => version.as_ref().map_or("-", |version| &version.text),
        Err(_) => "?",
    };
    let source = match package.known_source().map(|source| &source.origin) {
        Some(Ok(Origin::GitHub { repo, rev, method })) => {
            format!("{repo} {} {}", rev.text, method.parts().join(" "))
        }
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
