//! What a derivation does to its source: read only for the commands that ask.

use std::collections::BTreeMap;

use super::source::traced;
use crate::model::Traced;
use crate::model::build::{Build, HOLE, Patch, PatchFetcher, RemotePatch, file_mark};
use crate::nix::eval::{Attrs, Lazy, Machine, Outcome, Piece, Unknown, Value};

/// The derivation's build. Before it comes that of its source, if `applyPatches` makes that.
pub fn with_source_builds<'a>(
    machine: &Machine<'a>,
    derivation: Attrs<'a>,
    member: Option<&str>,
) -> Vec<Build> {
    let source = derivation
        .known("src")
        .and_then(|source| machine.attrs(source).ok());
    let patched = source.filter(|source| source.known("__appliesPatches").is_some());
    match [patched, Some(derivation)].map(|attrs| read(machine, attrs?, member)) {
        // Then the later patches and edits are tried on what the earlier ones leave.
        [Some(mut first), Some(mut second)]
            if first.scripts.is_empty()
                && (first.root(), &first.patch_flags) == (second.root(), &second.patch_flags) =>
        {
            first.patches.append(&mut second.patches);
            vec![Build {
                patches: first.patches,
                ..second
            }]
        }
        builds => builds.into_iter().flatten().collect(),
    }
}

/// The patches of those derivations in its `passthru`, or in a set there, whose source is another.
pub fn patches_in_passthru<'a>(machine: &Machine<'a>, derivation: Attrs<'a>) -> Vec<Patch> {
    let members = |set: Attrs<'a>| {
        set.entries
            .iter()
            .filter_map(|(_, lazy)| machine.attrs(lazy).ok())
    };
    let has_patches = |attrs: Attrs<'a>| {
        attrs
            .known("patches")
            .is_some_and(|list| !leaves(machine, list).is_empty())
    };
    let passthru = derivation
        .known("passthru")
        .filter(|_| has_patches(derivation));
    let Some(passthru) = passthru.and_then(|lazy| machine.attrs(lazy).ok()) else {
        return Vec::new();
    };
    let hash_of = |attrs: Attrs<'a>| {
        let source = machine.attrs(attrs.known("src")?).ok()?;
        machine
            .str(source.known("hash").or(source.known("sha256"))?)
            .ok()
    };
    let nested = members(passthru)
        .filter(|attrs| attrs.known("__inputs").is_none())
        .flat_map(members);
    let others = members(passthru)
        .chain(nested)
        .filter(|other| has_patches(*other) && hash_of(*other) != hash_of(derivation));
    let builds = others.filter_map(|other| read(machine, other, None));
    builds.flat_map(|build| build.patches).flatten().collect()
}

fn read<'a>(machine: &Machine<'a>, derivation: Attrs<'a>, member: Option<&str>) -> Option<Build> {
    let inputs = machine.attrs(derivation.known("__inputs")?).ok()?;
    let given = |name| unless_null(machine, inputs, name);
    let fault = |unknown: &Unknown<'_>| unknown.to_fault();

    let mut named_files = Vec::new();
    let mut scripts = BTreeMap::new();
    for (name, lazy) in inputs.entries.iter().filter(|entry| is_script(entry.0)) {
        let lines = leaves(machine, lazy)
            .into_iter()
            .map(|line| script(machine, line, &mut named_files));
        scripts.insert((*name).to_owned(), Vec::from_iter(lines).join("\n"));
    }
    let env = given("env")
        .and_then(|env| machine.attrs(env).ok())
        .map_or(&[][..], |env| env.entries);
    let flags = ["cmakeFlags", "configureFlags", "gpuTargetList", "makeFlags"]
        .into_iter()
        .filter_map(given);
    let settings = flags
        .chain(env.iter().map(|entry| entry.1))
        .flat_map(|lazy| leaves(machine, lazy));
    Some(Build {
        source_root: given("sourceRoot")
            .map(|root| machine.text(root).map(|_| with_holes(machine, root)))
            .transpose()
            .map_err(fault),
        patches: given("patches")
            .into_iter()
            .flat_map(|list| leaves(machine, list))
            .map(|item| patch(machine, item).map_err(fault))
            .collect(),
        patch_flags: given("patchFlags")
            .map_or(Ok(Vec::new()), |flags| strings(machine, flags))
            .map_err(fault),
        member: member.map(str::to_owned),
        scripts,
        named_files,
        settings: settings.map(|lazy| with_holes(machine, lazy)).collect(),
    })
}

/// `installPhase`, `postPatch` and the like.
fn is_script(name: &str) -> bool {
    let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
    name.ends_with("Phase") || hooked.is_some_and(|phase| phase.starts_with(char::is_uppercase))
}

fn unless_null<'a>(machine: &Machine<'a>, attrs: Attrs<'a>, name: &str) -> Option<Lazy<'a>> {
    attrs
        .known(name)
        .filter(|lazy| !matches!(machine.force(lazy), Ok(Value::Null)))
}

/// The items of a list and of the lists in it, or else the value itself.
fn leaves<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Vec<Lazy<'a>> {
    let items = |lazy: Lazy<'a>| match machine.force(lazy) {
        Ok(Value::List(items)) => items.to_vec(),
        Ok(Value::Null) => Vec::new(),
        _ => vec![lazy],
    };
    items(lazy).into_iter().flat_map(items).collect()
}

fn strings<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Outcome<'a, Vec<String>> {
    leaves(machine, lazy)
        .into_iter()
        .map(|item| machine.str(item).map(str::to_owned))
        .collect()
}

fn script<'a>(machine: &Machine<'a>, lazy: Lazy<'a>, named_files: &mut Vec<Patch>) -> String {
    let Ok(Value::Str(text)) = machine.force(lazy) else {
        return HOLE.to_string();
    };
    let mut script = String::new();
    for piece in text.0 {
        match *piece {
            Piece::Known { text, .. } => script.push_str(text),
            Piece::Hole(unknown) => match file_behind(machine, unknown) {
                Some(file) => {
                    script += &file_mark(named_files.len());
                    named_files.push(file);
                }
                None => script.push(HOLE),
            },
        }
    }
    script
}

fn file_behind<'a>(machine: &Machine<'a>, hole: &Unknown<'a>) -> Option<Patch> {
    let mut inputs = hole
        .inputs
        .iter()
        .filter(|_| hole.reason == "this is a store path");
    inputs.find_map(|input| patch(machine, input).ok())
}

fn with_holes<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Traced {
    let Ok(Value::Str(text)) = machine.force(lazy) else {
        return Traced::untraced(&HOLE.to_string());
    };
    let mut traced = Traced::default();
    for piece in text.0 {
        match *piece {
            Piece::Hole(_) => traced.text.push(HOLE),
            Piece::Known { text, origin } => {
                traced.literals.extend(
                    origin.map(|(file, at)| (traced.text.len(), file.at(at..at + text.len()))),
                );
                traced.text.push_str(text);
            }
        }
    }
    traced
}

fn patch<'a>(machine: &Machine<'a>, item: Lazy<'a>) -> Outcome<'a, Patch> {
    let call = match machine.force(item)? {
        Value::Path(path) => return Ok(Patch::Local(path.into())),
        Value::Attrs(attrs)
            if ["__patch", "__fetcher"]
                .iter()
                .any(|mark| attrs.known(mark).is_some()) =>
        {
            attrs
        }
        Value::Str(text) => {
            return Err(machine
                .flatten(text)
                .err()
                .unwrap_or_else(|| machine.outside("the patch is named by a string")));
        }
        _ => return Err(machine.outside("the patch is the result of a build")),
    };
    let arguments = machine.attrs(machine.require(call, "__inputs")?)?;
    let given = |name| unless_null(machine, arguments, name);
    if let Some(name) = ["decode", "hunks", "postFetch"]
        .into_iter()
        .find(|name| given(name).is_some())
    {
        return Err(machine.outside(format_args!(
            "its fetcher has `{name}`, which only Nix can act on"
        )));
    }
    let text = |name| {
        given(name)
            .map(|lazy| machine.str(lazy).map(str::to_owned))
            .transpose()
    };
    let list = |name| given(name).map_or(Ok(Vec::new()), |lazy| strings(machine, lazy));
    Ok(Patch::Remote(Box::new(RemotePatch {
        fetcher: match call
            .known("__patch")
            .map(|version| machine.int(version))
            .transpose()?
        {
            None => PatchFetcher::Plain,
            Some(1) => PatchFetcher::Fetchpatch,
            Some(_) => PatchFetcher::Fetchpatch2,
        },
        name: text("name")?.filter(|name| name != "source"),
        url: traced(machine, machine.require(arguments, "url")?)?,
        hash: given("hash")
            .or(given("sha256"))
            .and_then(|hash| traced(machine, hash).ok()),
        relative: text("relative")?,
        strip: given("stripLen")
            .map_or(Ok(0), |number| machine.int(number))?
            .try_into()
            .unwrap_or(0),
        prefix: text("extraPrefix")?,
        includes: list("includes")?,
        excludes: list("excludes")?,
        revert: given("revert").map_or(Ok(false), |lazy| machine.as_bool(machine.force(lazy)?))?,
    })))
}
