//! What preflight says about one item.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Applies,
    Offset,
    Upstream,
    Fails,
    Unchecked,
}

impl Status {
    pub const ALL: [Self; 5] = [
        Self::Applies,
        Self::Offset,
        Self::Upstream,
        Self::Fails,
        Self::Unchecked,
    ];

    pub fn name(self) -> &'static str {
        ["applies", "offset", "upstream", "fails", "unchecked"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Source,
    SourceRoot,
    Patch,
    Replacement,
    Shebangs,
}

#[derive(Clone, Serialize)]
pub struct Finding {
    pub status: Status,
    pub detail: String,
    /// The hunk that fails, or the line that is nearest to a missing text.
    pub excerpt: Option<String>,
}

impl Finding {
    pub fn new(status: Status, detail: impl Into<String>) -> Self {
        Self {
            status,
            detail: detail.into(),
            excerpt: None,
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Checked {
    pub package: String,
    pub kind: Kind,
    /// A patch's file name, a replaced text, or a path.
    pub item: String,
    /// The file in which the text is replaced.
    pub file: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(skip)]
    pub patch: Option<crate::scope::build::Patch>,
}

#[derive(Serialize)]
pub struct Advice {
    pub package: String,
    pub item: String,
    pub message: String,
}
