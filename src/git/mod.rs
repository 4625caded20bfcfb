//! Running git: in repositories of our own, and in the user's.

pub mod branches;
pub mod chain;
pub mod command;
pub mod commits;
mod restack;
pub mod scratch;
mod stderr;
pub mod work_tree;
