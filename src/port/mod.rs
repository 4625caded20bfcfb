//! Carrying recipes from one release to another.

pub mod bump;
pub mod failed_fetch;
pub mod fork;
pub mod jobs;
pub mod old_pins;
pub mod patch_files;
pub mod pins;
pub mod preflight;
pub mod rebase;
