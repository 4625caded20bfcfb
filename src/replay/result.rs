//! What becomes of one step of a build.

use serde::Serialize;
use strum::{Display, EnumIter};

use crate::model::build::Patch;
use crate::text::Location;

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
    /// Any other that names a file of the source.
    Command,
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
    /// A patch's file name, a replaced text, a path, or a command's name.
    pub item: String,
    /// The file in which the text is replaced, or that the command names.
    pub file: Option<String>,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Its status at the old release, if that could be looked at.
    pub before: Option<Status>,
    #[serde(skip)]
    pub patch: Option<Patch>,
    /// Where the recipe has it.
    #[serde(skip)]
    pub place: Option<Location>,
    /// Whether it did not fit the old release either.
    #[serde(skip)]
    pub is_preexisting: bool,
}

impl CheckedStep {
    /// What it is about, with each name through `quote`.
    pub fn subject(&self, quote: fn(&str) -> String) -> String {
        let item = quote(
            &self
                .item
                .escape_debug()
                .to_string()
                .replace("\\\"", "\"")
                .replace("\\'", "'"),
        );
        match (self.kind, &self.file) {
            (StepKind::Replacement, Some(file)) => {
                format!("replacing \"{item}\" in {}", quote(file))
            }
            (StepKind::Command, Some(file)) if *file != self.item => {
                format!("{item} {}", quote(file))
            }
            (StepKind::SourceRoot, _) => format!("sourceRoot {item}"),
            (StepKind::Shebangs, _) => format!("patchShebangs {item}"),
            _ => item,
        }
    }
}
