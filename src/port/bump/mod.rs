//! The steps of a bump that follow the move of the pins, and its report and commits.

pub mod commits;
pub mod draft;
pub mod history;
pub mod inputs;
pub mod report;

pub use report::{Accepted, BumpReport};
