//! What becomes of one step of a build.

use serde::Serialize;
use strum::{Display, EnumIter};

use crate::model::build::Patch;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Applies,
    Offset,
    Upstream,
    Fails,
    Unchecked,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Source,
    SourceRoot,
    Patch,
    Replacement,
    Shebangs,
}

#[derive(Clone, Serialize)]
pub struct Judgement {
    pub status: Status,
    pub detail: String,
    /// The hunk that fails, or the line that is nearest to a missing text.
    pub excerpt: Option<String>,
}

impl Judgement {
    pub fn new(status: Status, detail: impl Into<String>) -> Self {
        Self {
            status,
            detail: detail.into(),
            excerpt: None,
        }
    }
}

#[derive(Clone, Serialize)]
pub struct CheckedStep {
    pub package: String,
    pub kind: StepKind,
    /// A patch's file name, a replaced text, or a path.
    pub item: String,
    /// The file in which the text is replaced.
    pub file: Option<String>,
    #[serde(flatten)]
    pub judgement: Judgement,
    #[serde(skip)]
    pub patch: Option<Patch>,
}
