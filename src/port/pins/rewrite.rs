//! Turns moves into edits of the literals that the pins' values came from.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::fetch::HashedMove;
use crate::disk::place_inside;
use crate::model::pins_file::StoredPin;
use crate::model::{Source, Traced, is_commit};
use crate::read::Tree;
use crate::release::{Move, PinHome, Refusal, Tag};
use crate::text::{Edit, Location, nix_string};

impl HashedMove<'_> {
    /// Whether a `version` that now reads `old` says what the pin's tag says.
    pub fn tag_gives(&self, old: &str) -> bool {
        let stated = Tag::parse(old);
        old.is_empty()
            || stated
                .zip(self.step.pin.tag.as_ref())
                .is_some_and(|(stated, tag)| stated.version == tag.version)
    }

    /// What a `version` that now reads `old` becomes. `None` where neither the tag nor the source tells.
    pub fn new_version(&self, old: &str) -> Option<String> {
        if self.tag_gives(old) {
            return Tag::parse(&self.step.to.rev).map(|tag| tag.number().to_owned());
        }
        Some(format!(
            "{}{}",
            self.llvm_version.as_ref()?,
            Tag::parse(old)?.suffix()
        ))
    }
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
    let (Some(old), Some(new)) = (&step.pin.tag, Tag::parse(&step.to.rev)) else {
        let is_commit_as_tag = step.method.full_ref && is_commit(&step.to.rev);
        return if is_commit_as_tag {
            None
        } else {
            replace(rev, 0..rev.text.len(), &step.to.rev)
        };
    };
    if old.prefix_range().is_empty() && !new.prefix_range().is_empty() {
        return None;
    }
    // Separately, since the number is usually the package's `version`.
    let prefix = replace(rev, old.prefix_range(), &new.text[new.prefix_range()])?;
    let number = replace(rev, old.number_range(), new.number())?;
    Some([prefix, number].concat())
}

fn hash_location(source: &Source) -> Option<Location> {
    source.known_hash()?.locate_all()
}

/// Moves that could not be written, found before anything is fetched.
pub fn obstacles(tree: &Tree, moves: &[Move<'_>]) -> Vec<Refusal> {
    moves
        .iter()
        .filter_map(|step| Some(Refusal::new(step.pin, obstacle(tree, step)?)))
        .collect()
}

fn obstacle(tree: &Tree, step: &Move<'_>) -> Option<String> {
    let files = match files_to_edit(tree, step) {
        Ok(files) => files,
        Err(reason) => return Some(reason),
    };
    let outside = files
        .iter()
        .find(|file| place_inside(&tree.root, file).is_none())?;
    Some(format!(
        "it is pinned in {}, which is outside the scope",
        outside.display()
    ))
}

/// The error says why no edit would do.
fn files_to_edit(tree: &Tree, step: &Move<'_>) -> Result<Vec<PathBuf>, String> {
    let PinHome::Inline(source) = step.pin.home else {
        return Ok(tree
            .pins
            .iter()
            .map(|pins| pins.file.path.clone())
            .collect());
    };
    let Some(edits) = rev_edits(step) else {
        let place = step
            .pin
            .rev
            .first_place()
            .map_or_else(String::new, |literal| format!(" at {literal}"));
        return Err(format!(
            "its revision{place} is put together in a way that cannot spell `{}`; edit it by hand",
            step.to.rev
        ));
    };
    let hash = hash_location(source)
        .ok_or("its hash is not one string literal; write `hash = \"\";` there")?;
    let places = edits.iter().map(|edit| &edit.location).chain([&hash]);
    Ok(places.map(|place| place.file.path.clone()).collect())
}

pub fn edits(moves: &[HashedMove<'_>]) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for hashed in moves {
        edits.extend(match hashed.step.pin.home {
            PinHome::Json(stored) => json_edits(hashed, stored)?,
            PinHome::Inline(source) => inline_edits(hashed, source)?,
        });
    }
    Ok(edits)
}

#[derive(Serialize)]
struct PinnedFields<'f> {
    version: Option<&'f str>,
    tag: Option<&'f str>,
    commit: Option<&'f str>,
    hash: &'f str,
}

fn json_edits(hashed: &HashedMove<'_>, stored: &StoredPin) -> Result<Vec<Edit>> {
    let version = hashed.new_version(stored.version.as_deref().unwrap_or(""));
    stored.set(&PinnedFields {
        version: version.as_deref().or(stored.version.as_deref()),
        tag: Some(hashed.step.to.rev.as_str()).filter(|rev| !is_commit(rev)),
        commit: hashed.commit.as_deref(),
        hash: &hashed.hash,
    })
}

fn inline_edits(hashed: &HashedMove<'_>, source: &Source) -> Result<Vec<Edit>> {
    let pin = hashed.step.pin;
    let written = rev_edits(hashed.step).zip(hash_location(source));
    let (rev, location) =
        written.with_context(|| format!("the pin of {} cannot be edited", pin.name))?;
    let mut edits = Vec::new();
    for version in pin.versions() {
        let new = hashed.new_version(&version.text);
        edits.extend(
            new.and_then(|new| replace(&version, 0..version.text.len(), &new))
                .unwrap_or_default(),
        );
    }
    // A version that is a part of the revision changes with that.
    edits.retain(|edit| !pin.rev.places().any(|part| part.overlaps(&edit.location)));
    edits.extend(rev);
    edits.push(Edit {
        location,
        text: hashed.hash.clone(),
    });
    Ok(edits)
}
