//! `accepted.toml`: the items of `bump`'s list that a maintainer has accepted, each with the reason.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::config::unreadable_format;
use crate::text::{Change, Diagnostic, Fault, SourceFile};

pub const FILE_NAME: &str = "accepted.toml";
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Document {
    format: toml::Spanned<u32>,
    #[serde(default)]
    accepted: Vec<Reason>,
}

/// An entry's other fields are for its readers.
#[derive(Deserialize)]
struct Reason {
    id: String,
    reason: String,
}

#[derive(Serialize)]
struct Entry<'e> {
    id: &'e str,
    code: &'e str,
    package: Option<&'e str>,
    message: &'e str,
    reason: &'e str,
}

pub struct Acceptances {
    path: PathBuf,
    file: Option<Arc<SourceFile>>,
    /// By the item's id.
    reasons: BTreeMap<String, String>,
    added: String,
}

impl Acceptances {
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        let (file, mut reasons) = (SourceFile::read_if_present(&path)?, BTreeMap::new());
        if let Some(file) = &file {
            let Document { format, accepted } =
                toml::from_str(&file.text).map_err(|error| Fault::from_toml(file, &error))?;
            if let Some(message) = unreadable_format(*format.get_ref(), FORMAT) {
                return Err(Fault::new(file.at(format.span()), message).into());
            }
            reasons.extend(accepted.into_iter().map(|entry| (entry.id, entry.reason)));
        }
        Ok(Self {
            path,
            file,
            reasons,
            added: String::new(),
        })
    }

    pub fn reason_for(&self, item: &Diagnostic) -> Option<&str> {
        self.reasons.get(&item.id).map(String::as_str)
    }

    /// One that is accepted already keeps its reason.
    pub fn add(&mut self, item: &Diagnostic, reason: &str) -> Result<()> {
        if self.reason_for(item).is_none() {
            let entry = Entry {
                id: &item.id,
                code: item.code,
                package: item.package.as_deref(),
                message: &item.message,
                reason,
            };
            self.added += &format!("\n[[accepted]]\n{}", toml::to_string(&entry)?);
            self.reasons.insert(item.id.clone(), reason.to_owned());
        }
        Ok(())
    }

    /// What was there stays as it is written.
    pub fn change(&self) -> Option<Change> {
        let text = match &self.file {
            _ if self.added.is_empty() => return None,
            Some(old) => old.text.clone() + &old.with_same_endings(&self.added),
            None => format!(
                "# Items that `rocm-scope bump` no longer asks for. Delete an entry to see its item again.\nformat = {FORMAT}\n{}",
                self.added
            ),
        };
        Change::between(&self.path, self.file.clone(), text)
    }
}
