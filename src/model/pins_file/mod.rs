//! `sources.json`: the pins of this flake. `nix/sources.nix` is its loader in Nix.

mod edit;
mod kinds;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Origin;
use super::config::unreadable_format;
use crate::text::{Fault, Location, SourceFile};
use kinds::Fields;

pub const FILE_NAME: &str = "sources.json";
const FORMAT: u32 = 1;

pub struct PinsFile {
    pub file: Arc<SourceFile>,
    pub pins: BTreeMap<String, StoredPin>,
}

pub struct StoredPin {
    pub version: Option<String>,
    pub origin: Origin,
    /// What the tag pointed at when it was pinned.
    pub commit: Option<String>,
    pub hash: Option<String>,
    pub root: Option<String>,
    /// Of the SDK.
    pub target: Option<String>,
    pub extra_files: Vec<PinnedFile>,
    /// The pin's object.
    location: Location,
    /// The JSON text of each field's value.
    fields: BTreeMap<String, Range<usize>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct PinnedFile {
    pub url: String,
    pub hash: Option<String>,
}

#[derive(Deserialize)]
struct Header<'f> {
    #[serde(borrow)]
    format: &'f RawValue,
}

#[derive(Deserialize)]
struct Document<T> {
    pins: BTreeMap<String, T>,
}

fn range_of(file: &SourceFile, raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - file.text.as_ptr().addr();
    start..start + raw.get().len()
}

impl PinsFile {
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let file = SourceFile::read_if_present(&root.join(FILE_NAME))?;
        Ok(file.map(Self::parse).transpose()?)
    }

    /// This flake's, as they were when the program was built.
    pub fn bundled() -> Result<Self> {
        Ok(Self::parse(SourceFile::new(
            "<bundled>/sources.json",
            include_str!("../../../pkgs/rocm/sources.json"),
        ))?)
    }

    /// Like `read`, but ignores another tool's JSON, which has no `format` and `pins` at its top.
    pub fn read_if_ours(root: &Path) -> Result<Option<Self>> {
        let Some(file) = SourceFile::read_if_present(&root.join(FILE_NAME))? else {
            return Ok(None);
        };
        let is_foreign = match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&file.text) {
            Ok(top) => !top.contains_key("format") || !top.contains_key("pins"),
            Err(error) => error.is_data(),
        };
        Ok(if is_foreign {
            None
        } else {
            Some(Self::parse(file)?)
        })
    }

    pub fn parse(file: Arc<SourceFile>) -> Result<Self, Fault> {
        let (body, malformed) = (&file.text, |error| Fault::from_json(&file, &error));
        let Header { format } = serde_json::from_str(body).map_err(malformed)?;
        let refusal = match format.get().parse() {
            Ok(found) => unreadable_format(found, FORMAT),
            Err(_) => Some("`format` must be a whole number".to_owned()),
        };
        if let Some(message) = refusal {
            return Err(Fault::new(file.at(range_of(&file, format)), message));
        }
        let typed: Document<Fields> = serde_json::from_str(body).map_err(malformed)?;
        let raw: Document<&RawValue> = serde_json::from_str(body).map_err(malformed)?;
        let mut pins = BTreeMap::new();
        for ((name, fields), object) in typed.pins.into_iter().zip(raw.pins.into_values()) {
            let location = file.at(range_of(&file, object));
            let refused =
                |problem: String| Fault::new(location.clone(), format!("pin `{name}` {problem}"));
            let origin = fields.origin().map_err(refused)?;
            let values: BTreeMap<String, &RawValue> = serde_json::from_str(object.get())
                .map_err(|_| refused("is not an object".to_owned()))?;
            let Fields {
                version,
                commit,
                hash,
                root,
                target,
                extra_files,
                ..
            } = fields;
            let fields = values
                .into_iter()
                .map(|(key, value)| (key, range_of(&file, value)))
                .collect();
            pins.insert(
                name,
                StoredPin {
                    version,
                    origin,
                    commit,
                    hash,
                    root,
                    target,
                    extra_files,
                    location,
                    fields,
                },
            );
        }
        Ok(Self { file, pins })
    }
}
