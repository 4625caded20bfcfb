//! What a project's CMake code asks for, with a recipe's options.
//!
//! The code is walked from its top file. A condition that cannot be decided counts with all its branches.

mod commands;
mod condition;
mod facts;
mod syntax;
mod variables;
mod walk;

pub use facts::{CmakeFacts, Need, NeedKind, words_below};
pub use syntax::ParsedFiles;
pub use walk::{Configuration, configure};

#[cfg(test)]
mod tests;
