//! What a derivation does to its source: read only for the commands that ask.

use std::collections::BTreeMap;

use super::literals::push_stretches;
use super::reader::Reader;
use super::source::{read_source, traced};
use crate::model::build::{
    Build, HOLE, NamedTree, Patch, PatchFetcher, RemotePatch, file_mark, tree_mark,
};
use crate::model::{Origin, Traced};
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

    let (mut named, mut scripts) = (Named::default(), BTreeMap::new());
    for (name, lazy) in inputs.entries.iter().filter(|entry| is_script(entry.0)) {
        let mut script = Traced::default();
        for (index, line) in leaves(machine, lazy).into_iter().enumerate() {
            script.text.extend((index > 0).then_some('\n'));
            append(machine, line, &mut script, |hole| {
                named.mark_for(machine, hole)
            });
        }
        scripts.insert((*name).to_owned(), script);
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
        scope_root: std::path::PathBuf::new(),
        scripts,
        named_files: named.files,
        named_trees: named.trees,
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

/// What the store paths in a build's scripts are of.
#[derive(Default)]
struct Named {
    files: Vec<Patch>,
    trees: Vec<NamedTree>,
}

impl Named {
    fn mark_for<'a>(&mut self, machine: &Machine<'a>, hole: &Unknown<'a>) -> String {
        let inputs = || {
            hole.inputs
                .iter()
                .filter(|_| hole.reason == "this is a store path")
        };
        if let Some(tree) = inputs().find_map(|input| tree(machine, input)) {
            self.trees.push(tree);
            tree_mark(self.trees.len() - 1)
        } else if let Some(file) = inputs().find_map(|input| patch(machine, input).ok()) {
            self.files.push(file);
            file_mark(self.files.len() - 1)
        } else {
            HOLE.to_string()
        }
    }
}

fn tree<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Option<NamedTree> {
    let fetcher = machine
        .attrs(lazy)
        .ok()
        .filter(|attrs| attrs.known("__fetcher").is_some())?;
    match read_source(&mut Reader::new(machine), fetcher)
        .origin
        .ok()?
    {
        Origin::GitHub { repo, rev, method } if !method.is_packed() => Some(NamedTree {
            repo,
            rev: rev.text,
            method,
        }),
        _ => None,
    }
}

fn append<'a>(
    machine: &Machine<'a>,
    lazy: Lazy<'a>,
    traced: &mut Traced,
    mut mark_for: impl FnMut(&Unknown<'a>) -> String,
) {
    let Ok(Value::Str(text)) = machine.force(lazy) else {
        return traced.text.push(HOLE);
    };
    for piece in text.0 {
        match *piece {
            Piece::Hole(unknown) => traced.text += &mark_for(unknown),
            Piece::Known { text, origin } => push_stretches(traced, text, origin),
        }
    }
}

fn with_holes<'a>(machine: &Machine<'a>, lazy: Lazy<'a>) -> Traced {
    let mut traced = Traced::default();
    append(machine, lazy, &mut traced, |_| HOLE.to_string());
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
