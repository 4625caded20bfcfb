//! Turns moves into edits of the literals that the pins' values came from.

use std::ops::Range;

use anyhow::{Context, Result};

use super::Refusal;
use super::fetch::Fetched;
use super::pins::Store;
use super::plan::Move;
use super::tag::Tag;
use crate::apply::place_inside;
use crate::scope::Tree;
use crate::scope::model::{Source, Traced};
use crate::text::{Edit, Location, nix_string};
use crate::upstream::is_commit;

/// What a `version` that now reads `old` becomes. `None` where neither the tag nor the source tells.
pub fn new_version(step: &Move<'_>, old: &str, llvm_version: Option<&str>) -> Option<String> {
    let stated = Tag::parse(old);
    let follows_tag = old.is_empty()
        || stated
            .as_ref()
            .zip(step.pin.tag.as_ref())
            .is_some_and(|(stated, tag)| stated.version == tag.version);
    if follows_tag {
        return Tag::parse(&step.to.rev).map(|tag| tag.number().to_owned());
    }
    Some(format!("{}{}", llvm_version?, stated?.suffix()))
}

/// Edits that make the bytes `range` of `value` read `new`, if literals hold them.
fn replace(value: &Traced, range: Range<usize>, new: &str) -> Option<Vec<Edit>> {
    let old = &value.text[range.clone()];
    if old == new {
        return Some(Vec::new());
    }
    if let Some(location) = value.locate(range.clone()) {
        return Some(vec![Edit {
            text: escaped(new, &location)?,
            location,
        }]);
    }
    // Several literals, as in "${major}.${minor}" or "${prefix}-": go word by word.
    let words = |text| {
        str::split_inclusive(text, ['.', '-'])
            .map(|word| word.split_at(word.trim_end_matches(['.', '-']).len()))
    };
    let (old_words, new_words): (Vec<_>, Vec<_>) = (words(old).collect(), words(new).collect());
    if old_words.is_empty()
        || !old_words
            .iter()
            .map(|word| word.1)
            .eq(new_words.iter().map(|word| word.1))
    {
        return None;
    }
    let (mut edits, mut start) = (Vec::new(), range.start);
    for ((old, separator), (new, _)) in old_words.into_iter().zip(new_words) {
        if old != new {
            let location = value.locate(start..start + old.len())?;
            edits.push(Edit {
                text: escaped(new, &location)?,
                location,
            });
        }
        start += old.len() + separator.len();
    }
    Some(edits)
}

/// `text` as it must be written at `location`. An interpolation is right in both of Nix's kinds of string.
fn escaped(text: &str, location: &Location) -> Option<String> {
    if !text.contains(['"', '\'', '\\', '$']) {
        return Some(text.to_owned());
    }
    let is_nix = location
        .file
        .path
        .extension()
        .is_some_and(|extension| extension == "nix");
    is_nix.then(|| format!("${{{}}}", nix_string(text)))
}

fn rev_edits(step: &Move<'_>) -> Option<Vec<Edit>> {
    let rev = step.pin.rev;
    match step.pin.tag.as_ref().zip(Tag::parse(&step.to.rev)) {
        // Separately, since the number is usually the package's `version`.
        Some((old, new)) => {
            let parts = replace(rev, old.prefix_range(), &new.text[new.prefix_range()])
                .zip(replace(rev, old.number_range(), new.number()));
            parts
                .filter(|_| !old.prefix_range().is_empty() || new.prefix_range().is_empty())
                .map(|(prefix, number)| [prefix, number].concat())
        }
        None if step.method.full_ref && is_commit(&step.to.rev) => None,
        None => replace(rev, 0..rev.text.len(), &step.to.rev),
    }
}

fn hash_location(source: &Source) -> Option<Location> {
    source.hash.as_ref().ok()?.locate_all()
}

/// Moves that could not be written, found before anything is fetched.
pub fn obstacles(tree: &Tree, moves: &[Move<'_>]) -> Vec<Refusal> {
    let obstacle = |step: &Move<'_>| {
        let files = match step.pin.store {
            Store::Json(_) => tree
                .pins
                .iter()
                .map(|pins| pins.file.path.clone())
                .collect(),
            Store::Inline(source) => {
                let Some(edits) = rev_edits(step) else {
                    let place = step
                        .pin
                        .rev
                        .literals
                        .first()
                        .map_or_else(String::new, |(_, literal)| format!(" at {literal}"));
                    return Some(format!(
                        "its revision{place} is put together in a way that cannot spell `{}`; edit it by hand",
                        step.to.rev
                    ));
                };
                let Some(hash) = hash_location(source) else {
                    return Some(
                        "its hash is not one string literal; write `hash = \"\";` there".to_owned(),
                    );
                };
                edits
                    .into_iter()
                    .map(|edit| edit.location)
                    .chain([hash])
                    .map(|location| location.file.path.clone())
                    .collect::<Vec<_>>()
            }
        };
        let outside = files
            .iter()
            .find(|file| place_inside(&tree.root, file).is_none());
        outside.map(|file| {
            format!(
                "it is pinned in {}, which is outside the scope",
                file.display()
            )
        })
    };
    moves
        .iter()
        .filter_map(|step| {
            Some(Refusal {
                name: step.pin.name.clone(),
                reason: obstacle(step)?,
            })
        })
        .collect()
}

pub fn edits(moves: &[Move<'_>], fetched: &[Fetched]) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for (
        step,
        Fetched {
            hash,
            commit,
            llvm_version,
        },
    ) in moves.iter().zip(fetched)
    {
        let version_after = |old: &str| new_version(step, old, llvm_version.as_deref());
        match step.pin.store {
            Store::Json(stored) => {
                let version = version_after(stored.version.as_deref().unwrap_or(""))
                    .or(stored.version.clone());
                let tag = Some(step.to.rev.as_str()).filter(|rev| !is_commit(rev));
                edits.extend(stored.set(&[
                    ("version", version.as_deref()),
                    ("tag", tag),
                    ("commit", commit.as_deref()),
                    ("hash", Some(hash)),
                ])?);
            }
            Store::Inline(source) => {
                let written = rev_edits(step).zip(hash_location(source));
                let (rev, location) = written
                    .with_context(|| format!("the pin of {} cannot be edited", step.pin.name))?;
                let overlaps_rev = |edit: &Edit| {
                    let Location { file, range } = &edit.location;
                    step.pin.rev.literals.iter().any(|(_, part)| {
                        part.file.path == file.path
                            && part.range.start < range.end
                            && range.start < part.range.end
                    })
                };
                for version in step.pin.versions() {
                    let version_edits = version_after(&version.text)
                        .and_then(|new| replace(&version, 0..version.text.len(), &new));
                    edits.extend(
                        version_edits
                            .into_iter()
                            .flatten()
                            .filter(|edit| !overlaps_rev(edit)),
                    );
                }
                edits.extend(rev.into_iter().chain([Edit {
                    location,
                    text: hash.clone(),
                }]));
            }
        }
    }
    Ok(edits)
}
