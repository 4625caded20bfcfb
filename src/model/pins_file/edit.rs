//! Changes a pin's fields, and leaves every other byte of the file as it is.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{PinnedFile, StoredPin, range_of};
use crate::text::{Edit, Location};

impl StoredPin {
    pub fn place_of(&self, field: &str) -> Option<Location> {
        Some(self.location.file.at(self.fields.get(field)?.clone()))
    }

    /// Edits that give each of `extra_files` the new values at its position.
    pub fn set_extra_files(&self, files: &[PinnedFile]) -> Result<Vec<Edit>> {
        let file = &self.location.file;
        let Some(list) = self.fields.get("extra_files") else {
            return Ok(Vec::new());
        };
        let entries: Vec<BTreeMap<String, &RawValue>> =
            serde_json::from_str(&file.text[list.clone()])?;
        let mut edits = Vec::new();
        for (entry, PinnedFile { url, hash }) in entries.iter().zip(files) {
            let (url, hash) = (serde_json::to_string(url)?, serde_json::to_string(hash)?);
            let edit = |key: &str, text| {
                entry.get(key).map(|old| Edit {
                    location: file.at(range_of(file, old)),
                    text,
                })
            };
            edits.extend(edit(
                "url",
                if entry.contains_key("hash") {
                    url
                } else {
                    format!("{url}, \"hash\": {hash}")
                },
            ));
            edits.extend(edit("hash", hash));
        }
        Ok(edits)
    }

    /// `fields` is a struct. Of those that the pin lacks, a null one is not added.
    pub fn set(&self, fields: &impl Serialize) -> Result<Vec<Edit>> {
        let values: Map<String, Value> = serde_json::from_value(serde_json::to_value(fields)?)?;
        let file = &self.location.file;
        let opening = &file.text[self.location.range.clone()][1..];
        let separator = &opening[..opening.len() - opening.trim_start().len()];
        let (mut edits, mut added) = (Vec::new(), String::new());
        for (key, value) in &values {
            let text = serde_json::to_string(value)?;
            match self.fields.get(key) {
                Some(range) => edits.push(Edit {
                    location: file.at(range.clone()),
                    text,
                }),
                None if !value.is_null() => added += &format!(",{separator}\"{key}\": {text}"),
                None => {}
            }
        }
        let neighbour = ["tag", "repo", "kind"]
            .iter()
            .find_map(|key| self.fields.get(*key));
        let after = neighbour.context("the pin has no fields")?.end;
        edits.extend((!added.is_empty()).then(|| Edit {
            location: file.at(after..after),
            text: added,
        }));
        Ok(edits)
    }
}
