//! A build's patches and source edits, followed in memory.

mod actions;
pub mod cmake;
pub mod diff;
mod fetchpatch;
mod file_commands;
mod file_moves;
mod files;
pub mod hunks;
mod patches;
mod patterns;
mod result;
mod second_sources;
mod sed;
pub mod shell;
mod steps;
mod substitution;
mod text_edits;
mod trial;
mod unknown_effects;
mod words;

pub use actions::{Action, actions_of};
pub use files::{FileEntry, Files};
pub use patches::Application;
pub use result::{CheckedStep, Judgement, Status, StepKind};
pub use second_sources::{TreeFiles, copied_trees};
pub use steps::{PatchBytes, Replay, Unpacked};
pub use substitution::replacement_texts;
pub use trial::{Verdicts, compare};
