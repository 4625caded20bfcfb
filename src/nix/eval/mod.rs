//! A static evaluator for Nix. It needs no Nix and no nixpkgs: a prelude stands in for both.
//!
//! What lies outside the files it reads is an [`Unknown`], never a guess. Strings remember the
//! literals that they came from, so that those can be edited.

mod attrs;
mod budget;
mod builtins;
mod calls;
mod expr;
mod fetch_sites;
mod fingerprint;
mod machine;
mod modules;
mod operators;
mod stand_ins;
mod strings;
#[cfg(test)]
mod tests;
mod update;
mod value;

pub use fetch_sites::{FetchSite, is_hash_key};
pub use fingerprint::Fingerprints;
pub use machine::{Machine, evaluate};
pub use modules::Unsaved;
pub use strings::{LiteralStart, Piece, Text};
pub use value::{Attrs, Cause, Lazy, Outcome, Unknown, Value};
