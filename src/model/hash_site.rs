//! A hash that is written in a scope's files, with all that decides what it must be.

use super::{Source, Traced};
use crate::text::Location;

pub struct HashSite {
    /// Of the set that holds the hash.
    pub place: Location,
    /// As in `hash` and `cargoHash`.
    pub key: String,
    /// The function that the set is handed to, where that is written beside it.
    pub callee: Option<String>,
    /// The attribute that the fetch is the value of, or a part of.
    pub attribute: Option<String>,
    /// Never an alias.
    pub package: Option<String>,
    pub hash: Traced,
    /// A digest of the other arguments. While it stays the same, so does what is fetched.
    pub inputs: u64,
    /// The known text of those that are strings.
    pub texts: Vec<String>,
    /// Whether it is made from another fetch, as vendored dependencies are.
    pub has_src: bool,
    /// Where the fetcher is one that we know.
    pub source: Option<Source>,
}

impl HashSite {
    pub fn source_is_no_pin(&self) -> bool {
        self.source
            .as_ref()
            .is_none_or(|source| source.method().is_none())
    }

    /// Whether it may be its package's own source, and not a patch or vendored dependencies.
    pub fn is_of_src(&self) -> bool {
        !self.has_src
            && !self
                .callee
                .as_ref()
                .is_some_and(|callee| callee.starts_with("fetchpatch"))
    }

    /// `a.cargoDeps`.
    pub fn name(&self) -> String {
        let attribute = if self.key.ends_with("Hash") && self.key != "outputHash" {
            Some(&self.key)
        } else {
            self.attribute.as_ref()
        };
        let parts = Vec::from_iter(
            [self.package.as_ref(), attribute]
                .into_iter()
                .flatten()
                .map(String::as_str),
        );
        if parts.is_empty() {
            self.key.clone()
        } else {
            parts.join(".")
        }
    }
}
