//! `sources.json`: the pins of this flake. `nix/sources.nix` is its loader in Nix.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::config::unreadable_format;
use super::model::{Method, Origin, Repo, Traced, Transport};
use crate::text::{Edit, Fault, Location, SourceFile};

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
    pub extra_files: Vec<Download>,
    /// The pin's object.
    location: Location,
    /// The JSON text of each field's value.
    fields: BTreeMap<String, Range<usize>>,
}

#[derive(Clone, Deserialize)]
pub struct Download {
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

/// Other fields are the loader's business or a later release's, and survive every edit.
#[derive(Deserialize)]
struct Fields {
    kind: Kind,
    version: Option<String>,
    owner: Option<String>,
    repo: Option<String>,
    tag: Option<String>,
    commit: Option<String>,
    asset: Option<String>,
    url: Option<String>,
    #[serde(default)]
    sparse_checkout: Vec<String>,
    #[serde(default)]
    submodules: bool,
    #[serde(default)]
    leave_dot_git: bool,
    post_fetch: Option<PostFetch>,
    root: Option<String>,
    target: Option<String>,
    #[serde(default)]
    extra_files: Vec<Download>,
    hash: Option<String>,
}

#[derive(Deserialize)]
struct PostFetch {
    script: String,
    #[serde(default, rename = "tools")]
    _tools: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Github,
    GithubArchive,
    GithubAsset,
    Url,
}

impl Fields {
    fn origin(&self) -> Result<Origin, String> {
        let need = |value: &Option<String>, name: &str| {
            value.clone().ok_or_else(|| format!("has no `{name}`"))
        };
        let uses_git = !self.sparse_checkout.is_empty() || self.submodules || self.leave_dot_git;
        if self.kind != Kind::Github && (uses_git || self.post_fetch.is_some()) {
            return Err("has fetch options that only a pin of kind `github` can have".to_owned());
        }
        let transport = match self.kind {
            Kind::Url => return Ok(Origin::Url(need(&self.url, "url")?)),
            Kind::Github if uses_git => Transport::Git {
                sparse_checkout: self.sparse_checkout.clone(),
                submodules: self.submodules,
            },
            Kind::Github => Transport::Archive { unpack: true },
            Kind::GithubArchive => Transport::Archive { unpack: false },
            Kind::GithubAsset => Transport::Asset {
                name: need(&self.asset, "asset")?,
                unpack: false,
            },
        };
        let leave_dot_git = self
            .leave_dot_git
            .then(|| ("leaveDotGit".to_owned(), String::new()));
        let post_fetch = self
            .post_fetch
            .as_ref()
            .map(|step| ("postFetch".to_owned(), step.script.clone()));
        Ok(Origin::GitHub {
            repo: Repo {
                owner: need(&self.owner, "owner")?,
                name: need(&self.repo, "repo")?,
            },
            // A pin that has neither is waiting for its first `update`.
            rev: Traced::untraced(
                self.tag
                    .as_ref()
                    .or(self.commit.as_ref())
                    .map_or("", String::as_str),
            ),
            method: Method {
                transport,
                full_ref: self.tag.is_some(),
                nix_only: leave_dot_git.into_iter().chain(post_fetch).collect(),
            },
        })
    }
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
            include_str!("../../pkgs/rocm/sources.json"),
        ))?)
    }

    /// Like `read`, but passes over a file that has no `format` and `pins`.
    pub fn read_if_ours(root: &Path) -> Result<Option<Self>> {
        let is_ours = |file: &Arc<SourceFile>| {
            ["\"format\"", "\"pins\""]
                .iter()
                .all(|key| file.text.contains(key))
        };
        let file = SourceFile::read_if_present(&root.join(FILE_NAME))?;
        Ok(file.filter(is_ours).map(Self::parse).transpose()?)
    }

    pub fn parse(file: Arc<SourceFile>) -> Result<Self, Fault> {
        let (body, malformed) = (file.body().0, |error| Fault::from_json(&file, &error));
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

impl StoredPin {
    pub fn place_of(&self, field: &str) -> Option<Location> {
        Some(self.location.file.at(self.fields.get(field)?.clone()))
    }

    /// Edits that give each of `extra_files` the new values at its position.
    pub fn set_extra_files(&self, files: &[Download]) -> Result<Vec<Edit>> {
        let file = &self.location.file;
        let Some(list) = self.fields.get("extra_files") else {
            return Ok(Vec::new());
        };
        let entries: Vec<BTreeMap<String, &RawValue>> =
            serde_json::from_str(&file.text[list.clone()])?;
        let mut edits = Vec::new();
        for (entry, Download { url, hash }) in entries.iter().zip(files) {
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

    /// Edits that set these fields, and leave every other byte as it is.
    pub fn set(&self, values: &[(&str, Option<&str>)]) -> Result<Vec<Edit>> {
        self.set_values(
            &values
                .iter()
                .map(|(key, value)| (*key, serde_json::json!(value)))
                .collect::<Vec<_>>(),
        )
    }

    pub fn set_values(&self, values: &[(&str, serde_json::Value)]) -> Result<Vec<Edit>> {
        let file = &self.location.file;
        let opening = &file.text[self.location.range.clone()][1..];
        let separator = &opening[..opening.len() - opening.trim_start().len()];
        let (mut edits, mut added) = (Vec::new(), String::new());
        for (key, value) in values {
            let text = serde_json::to_string(value)?;
            match self.fields.get(*key) {
                Some(range) => edits.push(Edit {
                    location: file.at(range.clone()),
                    text,
                }),
                None if !value.is_null() => added += &format!(",{separator}\"{key}\": {text}"),
                None => {}
            }
        }
        let after = self
            .fields
            .get("tag")
            .or(self.fields.get("repo"))
            .or(self.fields.get("kind"))
            .context("the pin has no fields")?
            .end;
        edits.extend((!added.is_empty()).then(|| Edit {
            location: file.at(after..after),
            text: added,
        }));
        Ok(edits)
    }
}
