//! Tells a scope's packages from its aliases, helpers and per-GPU copies.

use std::collections::HashMap;
use std::path::PathBuf;

use super::inputs::{Identity, Walker, address, identity};
use super::model::{Known, Package, Scope, Source};
use super::source::{read_source, traced};
use crate::eval::{Attrs, Cause, Lazy, Machine, Outcome, Unknown, Value};
use crate::text::Fault;

enum Member<'a> {
    Derivation(Attrs<'a>),
    /// Derivations that are built from one source and count as one package, as `llvm`'s do.
    Group {
        set: Attrs<'a>,
        derivations: Vec<(&'a str, Attrs<'a>)>,
    },
    Unknown(&'a Unknown<'a>),
}

/// Turns evaluator outcomes into model values, and keeps the faults among them.
pub struct Reader<'m, 'a> {
    pub machine: &'m Machine<'a>,
    faults: Vec<Fault>,
    warnings: Vec<Fault>,
}

fn record(unknown: &Unknown<'_>, list: &mut Vec<Fault>) {
    if unknown.cause == Cause::Error && !list.contains(&unknown.to_fault()) {
        list.push(unknown.to_fault());
    }
}

impl<'a> Reader<'_, 'a> {
    pub fn note(&mut self, unknown: &Unknown<'a>) {
        record(unknown, &mut self.faults);
    }

    pub fn warn(&mut self, unknown: &Unknown<'a>) {
        record(unknown, &mut self.warnings);
    }

    pub fn known<T>(&mut self, outcome: Outcome<'a, T>) -> Known<T> {
        outcome.map_err(|unknown| {
            self.note(unknown);
            unknown.to_fault()
        })
    }
}

pub fn read<'a>(
    machine: &Machine<'a>,
    scope: Outcome<'a>,
    with_builds: bool,
) -> Result<Scope, Fault> {
    let scope = scope
        .and_then(|scope| machine.as_attrs(scope))
        .and_then(|scope| match scope.rest {
            Some(rest) if scope.entries.is_empty() => Err(rest),
            _ => Ok(scope),
        });
    let scope = scope.map_err(|unknown| unknown.to_fault())?;
    // Asked before anything is forced, after which an alias looks like what it names.
    let references: Vec<bool> = scope
        .entries
        .iter()
        .map(|entry| entry.1.is_reference())
        .collect();
    let members: Vec<(&str, bool, Member<'a>)> = (scope.entries.iter().zip(references))
        .filter_map(|(&(name, lazy), is_reference)| {
            Some((name, is_reference, classify(machine, lazy)?))
        })
        .collect();
    let owners = owners(machine, &members);

    let mut reader = Reader {
        machine,
        faults: Vec::new(),
        warnings: Vec::new(),
    };
    let mut packages: Vec<Package> = members
        .iter()
        .map(|(name, _, member)| package(&mut reader, name, member, &owners))
        .collect();
    if with_builds {
        packages
            .iter_mut()
            .zip(&members)
            .for_each(|(package, (.., member))| add_builds(machine, package, member));
    }
    // A set that is merged with an unknown one may have lost members.
    reader.faults.extend(scope.rest.map(|rest| {
        Fault::new(
            rest.site.location(),
            format!("not every member of the scope is known: {}", rest.reason),
        )
    }));
    let Reader {
        faults,
        mut warnings,
        ..
    } = reader;
    warnings.retain(|warning| !faults.contains(warning));
    Ok(Scope {
        packages,
        faults,
        warnings,
    })
}

fn classify<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Option<Member<'a>> {
    let set = match machine.force(lazy) {
        Ok(Value::Attrs(set)) => set,
        Err(unknown) if unknown.cause != Cause::Thrown => return Some(Member::Unknown(unknown)),
        _ => return None,
    };
    if identity(set).is_some() {
        return Some(Member::Derivation(set));
    }
    if set.known("recurseForDerivations").is_none() && recipe_file(machine, set).is_none() {
        return None;
    }
    let built = |&(name, lazy): &(&'a str, Lazy<'a>)| {
        let attrs = machine.attrs(lazy).ok()?;
        (identity(attrs).is_some() && attrs.known("__fetcher").is_none()).then_some((name, attrs))
    };
    let derivations: Vec<_> = set.entries.iter().filter_map(built).collect();
    (!derivations.is_empty()).then_some(Member::Group { set, derivations })
}

/// For each derivation, the one name that stands for it in the dependency graph.
fn owners<'a>(
    machine: &Machine<'a>,
    members: &[(&'a str, bool, Member<'a>)],
) -> HashMap<Identity, &'a str> {
    let mut claims = Vec::new();
    for (name, is_reference, member) in members {
        match member {
            Member::Derivation(attrs) => {
                let pname = attrs
                    .known("pname")
                    .and_then(|pname| machine.str(pname).ok());
                claims.push((
                    (*is_reference, true, pname != Some(name), *name),
                    identity(*attrs),
                ));
            }
            Member::Group { derivations, .. } => {
                claims.extend(
                    derivations
                        .iter()
                        .map(|(_, attrs)| ((*is_reference, false, false, *name), identity(*attrs))),
                );
            }
            // One that is made from nothing is just a name of nixpkgs', which any other may share.
            Member::Unknown(unknown) if !unknown.inputs.is_empty() => {
                claims.push(((*is_reference, true, false, *name), Some(address(*unknown))))
            }
            Member::Unknown(_) => {}
        }
    }
    // The best claim is inserted last.
    claims.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    claims
        .into_iter()
        .filter_map(|((.., name), identity)| Some((identity?, name)))
        .collect()
}

fn recipe_file<'a>(machine: &Machine<'a>, attrs: Attrs<'a>) -> Option<PathBuf> {
    match machine.force(
        machine
            .attrs(attrs.known("override")?)
            .ok()?
            .known("file")?,
    ) {
        Ok(Value::Path(path)) => Some(path.into()),
        _ => None,
    }
}

fn package<'a>(
    reader: &mut Reader<'_, 'a>,
    name: &str,
    member: &Member<'a>,
    owners: &HashMap<Identity, &'a str>,
) -> Package {
    let machine = reader.machine;
    let mut package = Package {
        name: name.to_owned(),
        alias_of: None,
        file: None,
        version: Ok(None),
        source: Ok(None),
        extra_sources: Vec::new(),
        deps: Vec::new(),
        builds: Vec::new(),
        arguments: Vec::new(),
    };
    let mut walker = Walker::new(owners, name);
    let (called, path, main) = match member {
        Member::Unknown(unknown) => {
            reader.note(unknown);
            let owner = owners.get(&address(*unknown)).copied().unwrap_or(name);
            package.alias_of = (owner != name).then(|| owner.to_owned());
            walker = Walker::new(owners, owner);
            walker.unknown(reader, unknown);
            let fault = unknown.to_fault();
            return Package {
                version: Err(fault.clone()),
                source: Err(fault),
                deps: walker.deps(),
                ..package
            };
        }
        Member::Derivation(attrs) => (*attrs, Vec::new(), *attrs),
        Member::Group { set, derivations } => {
            let has = |key: &'static str| {
                derivations
                    .iter()
                    .find(|(_, attrs)| attrs.known(key).is_some())
            };
            let (key, main) = has("monorepoSrc")
                .or_else(|| has("src"))
                .unwrap_or(&derivations[0]);
            (*set, vec![(*key).to_owned()], *main)
        }
    };
    package.file = recipe_file(machine, called);
    package.alias_of = identity(main)
        .and_then(|id| owners.get(&id))
        .filter(|owner| **owner != name)
        .map(|owner| (*owner).to_owned());
    let version = machine
        .lookup(main, "version")
        .and_then(|found| found.map(|lazy| traced(machine, lazy)).transpose());
    package.version = reader.known(version);

    let source_key = if !path.is_empty() && main.known("monorepoSrc").is_some() {
        "monorepoSrc"
    } else {
        "src"
    };
    let source = machine
        .lookup(main, source_key)
        .and_then(|found| found.map(|lazy| machine.force(lazy)).transpose());
    let source = reader.known(source).map(|value| match value {
        Some(Value::Attrs(attrs)) if attrs.known("__fetcher").is_some() => Some(attrs),
        _ => None,
    });
    let main_source = source.as_ref().ok().copied().flatten().and_then(identity);
    let attr_path = |key: &str| Some([path.as_slice(), &[key.to_owned()]].concat());
    package.source = source.map(|found| {
        found.map(|attrs| Source {
            attr_path: attr_path(source_key),
            ..read_source(reader, attrs)
        })
    });

    if let Some(owner) = &package.alias_of {
        walker = Walker::new(owners, owner);
    }
    match member {
        Member::Group { derivations, .. } => derivations
            .iter()
            .for_each(|(_, attrs)| walker.build_inputs(reader, *attrs)),
        _ => walker.build_inputs(reader, main),
    }
    for attrs in walker
        .sources
        .iter()
        .copied()
        .filter(|attrs| identity(*attrs) != main_source)
    {
        let holds_it = |lazy: Lazy<'a>| {
            machine
                .attrs(lazy)
                .is_ok_and(|held| identity(held) == identity(attrs))
        };
        let inputs = main
            .known("__inputs")
            .and_then(|inputs| machine.attrs(inputs).ok());
        let key = inputs.and_then(|inputs| inputs.entries.iter().find(|entry| holds_it(entry.1)));
        let source = Source {
            attr_path: key.and_then(|entry| attr_path(entry.0)),
            ..read_source(reader, attrs)
        };
        // Each override of a package calls its fetchers again.
        if !package
            .known_source()
            .into_iter()
            .chain(&package.extra_sources)
            .any(|seen| seen.is_same(&source))
        {
            package.extra_sources.push(source);
        }
    }
    package.deps = walker.deps();
    package
}

fn add_builds<'a>(machine: &Machine<'a>, package: &mut Package, member: &Member<'a>) {
    let (called, derivations) = match member {
        Member::Unknown(_) => return,
        Member::Derivation(attrs) => (*attrs, vec![*attrs]),
        Member::Group { set, derivations } => {
            let has_source =
                |attrs: &Attrs<'a>| attrs.known("monorepoSrc").or(attrs.known("src")).is_some();
            (
                *set,
                derivations
                    .iter()
                    .map(|(_, attrs)| *attrs)
                    .filter(has_source)
                    .collect(),
            )
        }
    };
    package.builds = derivations
        .into_iter()
        .filter_map(|attrs| super::build::read(machine, attrs))
        .collect();
    let arguments = called.known("override").and_then(|call| {
        machine
            .attrs(machine.attrs(call).ok()?.known("arguments")?)
            .ok()
    });
    let is_from_nixpkgs = |lazy| {
        machine
            .force(lazy)
            .is_err_and(|unknown| unknown.cause == Cause::Outside)
    };
    package.arguments = arguments
        .iter()
        .flat_map(|all| all.entries)
        .map(|(name, lazy)| ((*name).to_owned(), is_from_nixpkgs(lazy)))
        .collect();
}
