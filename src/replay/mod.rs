//! A build's patches and source edits, followed in memory.

pub mod diff;
mod fetchpatch;
mod files;
pub mod hunks;
mod patches;
mod result;
pub mod shell;
mod steps;
mod substitution;

pub use files::Files;
pub use result::{CheckedStep, Judgement, Status, StepKind};
pub use steps::Steps;
pub use substitution::replacement_texts;
