//! Carrying recipes from one release to another.

pub mod bump;
pub mod failed_fetch;
pub mod fork;
pub mod jobs;
pub mod past;
pub mod patch_files;
pub mod pins;
pub mod preflight;
pub mod rebase;
