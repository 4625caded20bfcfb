//! Makes a package of each member of a scope.

use std::path::Path;

use super::inputs::{Walker, address, derivation_id};
use super::members::{Content, Member, Owners, members, owners, recipe_file};
use super::reader::Reader;
use super::source::{read_source, traced};
use super::{hashes, parts};
use crate::model::{Argument, Package, Scope, Source};
use crate::nix::eval::{Attrs, Cause, Lazy, Machine, Outcome, Unknown, Value};
use crate::text::Fault;

const FUNCTION_IN_PLACE_OF_SET: &str = "after callPackage this is still a function, as `{ lib }: { metadata }: …` is, \
    and not a set of packages; name a directory whose default.nix calls it with its last argument";

/// What is read besides versions, sources and dependencies.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// Each package's patches, scripts and arguments.
    pub builds: bool,
    /// Every hash in the scope's files, and with those the sources that no build reaches.
    pub hashes: bool,
}

pub fn read<'a>(
    machine: &Machine<'a>,
    scope: Outcome<'a>,
    root: &Path,
    detail: Detail,
) -> Result<Scope, Fault> {
    let scope = scope
        .and_then(|scope| machine.as_attrs(scope))
        .map_err(|unknown| unknown.to_fault())?;
    if let Some(rest) = scope.rest.filter(|_| scope.entries.is_empty()) {
        return Err(rest.to_fault());
    }
    let members = members(machine, scope);
    if members.is_empty() && scope.known("__functor").is_some() {
        return Err(machine.outside(FUNCTION_IN_PLACE_OF_SET).to_fault());
    }
    let mut owners = owners(machine, &members);

    let mut reader = Reader::new(machine);
    parts::name_parts(&mut reader, &members, &mut owners);
    let mut packages: Vec<Package> = members
        .iter()
        .map(|member| package(&mut reader, member, &owners))
        .collect();
    if detail.builds {
        for (package, member) in packages.iter_mut().zip(&members) {
            add_builds(machine, root, package, &member.content);
        }
    }
    let hashes = if detail.hashes {
        hashes::read(&mut reader, root, &mut packages)
    } else {
        Vec::new()
    };
    let Reader {
        mut faults,
        mut warnings,
        ..
    } = reader;
    // A set that is merged with an unknown one may have lost members.
    if let Some(rest) = scope.rest {
        let message = format!("not every member of the scope is known: {}", rest.reason);
        faults.push(Fault::new(rest.site.location(), message));
    }
    warnings.retain(|warning| !faults.contains(warning));
    Ok(Scope {
        packages,
        faults,
        warnings,
        hashes,
    })
}

/// The derivation that gives a package its version and its source.
#[derive(Clone, Copy)]
struct Main<'a> {
    attrs: Attrs<'a>,
    name_in_group: Option<&'a str>,
}

impl<'a> Main<'a> {
    fn of_group(derivations: &[(&'a str, Attrs<'a>)]) -> Self {
        let with = |key| {
            derivations
                .iter()
                .find(|(_, attrs)| attrs.known(key).is_some())
        };
        let &(name, attrs) = with("monorepoSrc")
            .or_else(|| with("src"))
            .unwrap_or(&derivations[0]);
        Self {
            attrs,
            name_in_group: Some(name),
        }
    }

    fn source_key(self) -> &'static str {
        let has_monorepo =
            self.name_in_group.is_some() && self.attrs.known("monorepoSrc").is_some();
        if has_monorepo { "monorepoSrc" } else { "src" }
    }

    /// What a builder adds to the result is no version and no source.
    fn stated(self, machine: &Machine<'a>, name: &str) -> Outcome<'a, Option<Lazy<'a>>> {
        if let Some(found) = self.attrs.known(name) {
            return Ok(Some(found));
        }
        let inputs = machine.attrs(machine.require(self.attrs, "__inputs")?)?;
        inputs
            .rest
            .filter(|rest| rest.may_hold(name))
            .map_or(Ok(None), Err)
    }

    /// `None` unless the source is the call of a fetcher.
    fn fetcher(self, machine: &Machine<'a>) -> Outcome<'a, Option<Attrs<'a>>> {
        let Some(source) = self.stated(machine, self.source_key())? else {
            return Ok(None);
        };
        let mut source = machine.force(source)?;
        if let Value::Attrs(patched) = source
            && patched.known("__appliesPatches").is_some()
        {
            source = machine.force(machine.require(patched, "src")?)?;
        }
        Ok(match source {
            Value::Attrs(attrs) if attrs.known("__fetcher").is_some() => Some(attrs),
            _ => None,
        })
    }

    /// From the package to its fetcher.
    fn path_of_source(self, machine: &Machine<'a>) -> Vec<&'a str> {
        let source = self
            .attrs
            .known(self.source_key())
            .and_then(|source| machine.attrs(source).ok());
        let is_patched = source.is_some_and(|source| source.known("__appliesPatches").is_some());
        [self.source_key()]
            .into_iter()
            .chain(is_patched.then_some("src"))
            .collect()
    }

    /// The attribute whose value is `fetcher`.
    fn key_of(self, machine: &Machine<'a>, fetcher: Attrs<'a>) -> Option<&'a str> {
        let inputs = machine.attrs(self.attrs.known("__inputs")?).ok()?;
        let is_it = |attrs| derivation_id(attrs) == derivation_id(fetcher);
        let entry = inputs
            .entries
            .iter()
            .find(|(_, lazy)| machine.attrs(lazy).is_ok_and(is_it));
        entry.map(|(key, _)| *key)
    }

    fn source(
        self,
        reader: &mut Reader<'_, 'a>,
        fetcher: Attrs<'a>,
        keys: Option<Vec<&str>>,
    ) -> Source {
        let path_to = |keys: Vec<&str>| {
            self.name_in_group
                .into_iter()
                .chain(keys)
                .map(str::to_owned)
                .collect()
        };
        Source {
            attr_path: keys.map(path_to),
            ..read_source(reader, fetcher)
        }
    }
}

fn package<'a>(reader: &mut Reader<'_, 'a>, member: &Member<'a>, owners: &Owners<'a>) -> Package {
    let machine = reader.machine;
    let (called, main) = match &member.content {
        Content::Unknown(unknown) => return unknown_package(reader, member.name, unknown, owners),
        Content::Derivation(attrs) => (
            *attrs,
            Main {
                attrs: *attrs,
                name_in_group: None,
            },
        ),
        Content::Group { set, derivations } => (*set, Main::of_group(derivations)),
    };
    let owner = derivation_id(main.attrs)
        .and_then(|id| owners.packages.get(&id).copied())
        .unwrap_or(member.name);
    let mut package = Package::named(member.name);
    package.file = recipe_file(machine, called);
    package.alias_of = (owner != member.name).then(|| owner.to_owned());

    let version = main.stated(machine, "version");
    package.version =
        reader.known(version.and_then(|found| found.map(|lazy| traced(machine, lazy)).transpose()));
    let fetcher = reader.known(main.fetcher(machine));
    let own_id = fetcher
        .as_ref()
        .ok()
        .and_then(|fetcher| derivation_id((*fetcher)?));
    package.source = fetcher.map(|found| {
        found.map(|fetcher| main.source(reader, fetcher, Some(main.path_of_source(machine))))
    });

    let mut walker = Walker::new(owners, owner);
    for derivation in derivations_of(&member.content) {
        walker.build_inputs(reader, derivation);
    }
    for &fetcher in walker
        .sources
        .iter()
        .filter(|fetcher| derivation_id(**fetcher) != own_id)
    {
        let source = main.source(
            reader,
            fetcher,
            main.key_of(machine, fetcher).map(|key| vec![key]),
        );
        // Each override of a package calls its fetchers again.
        if !package.sources().any(|seen| seen.is_same(&source)) {
            package.extra_sources.push(source);
        }
    }
    package.deps = walker.deps();
    package.nodes = match &member.content {
        Content::Group { derivations, .. } => {
            parts::nodes(reader, owners, member.name, derivations)
        }
        _ => vec![walker.node(member.name)],
    };
    package
}

fn unknown_package<'a>(
    reader: &mut Reader<'_, 'a>,
    name: &'a str,
    unknown: &'a Unknown<'a>,
    owners: &Owners<'a>,
) -> Package {
    reader.note(unknown);
    let owner = owners
        .packages
        .get(&address(unknown))
        .copied()
        .unwrap_or(name);
    let mut walker = Walker::new(owners, owner);
    walker.unknown(reader, unknown);
    Package {
        alias_of: (owner != name).then(|| owner.to_owned()),
        version: Err(unknown.to_fault()),
        source: Err(unknown.to_fault()),
        deps: walker.deps(),
        nodes: vec![walker.node(name)],
        ..Package::named(name)
    }
}

fn derivations_of<'a>(content: &Content<'a>) -> Vec<Attrs<'a>> {
    match content {
        Content::Unknown(_) => Vec::new(),
        Content::Derivation(attrs) => vec![*attrs],
        Content::Group { derivations, .. } => derivations.iter().map(|(_, attrs)| *attrs).collect(),
    }
}

fn add_builds<'a>(
    machine: &Machine<'a>,
    root: &Path,
    package: &mut Package,
    content: &Content<'a>,
) {
    let (called, derivations) = match content {
        Content::Unknown(_) => return,
        Content::Derivation(attrs) => (*attrs, vec![(None, *attrs)]),
        Content::Group { set, derivations } => {
            let with_source = derivations
                .iter()
                .filter(|(_, attrs)| attrs.known("monorepoSrc").or(attrs.known("src")).is_some());
            (
                *set,
                with_source
                    .map(|(name, attrs)| (Some(*name), *attrs))
                    .collect(),
            )
        }
    };
    for (member, attrs) in derivations {
        package
            .builds
            .extend(super::build::with_source_builds(machine, attrs, member));
        package
            .passthru_patches
            .extend(super::build::patches_in_passthru(machine, attrs));
    }
    for build in &mut package.builds {
        root.clone_into(&mut build.scope_root);
    }
    package.arguments = arguments(machine, called).unwrap_or_default();
}

fn arguments<'a>(machine: &Machine<'a>, called: Attrs<'a>) -> Option<Vec<Argument>> {
    let call = machine.attrs(called.known("override")?).ok()?;
    let given = machine.attrs(call.known("arguments")?).ok()?;
    let arguments = given.entries.iter().map(|&(name, lazy)| Argument {
        name: name.to_owned(),
        is_from_nixpkgs: machine
            .force(lazy)
            .is_err_and(|unknown| unknown.cause == Cause::Outside),
    });
    Some(arguments.collect())
}
