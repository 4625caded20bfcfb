//! Running git: in repositories of our own, and in the user's.

pub mod branches;
pub mod chain;
pub mod command;
pub mod commits;
pub mod complaint;
mod restack;
pub mod scratch;
pub mod work_tree;
