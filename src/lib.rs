//! Reads, generates and updates ROCm package sets for Nix.
//!
//! The interface is the command line, which [`run`] also offers to other programs.

mod apply;
mod check;
mod ck;
mod cli;
mod eval;
mod fork;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod generate;
mod gpu;
mod preflight;
mod progress;
mod scope;
mod sdk;
mod shards;
mod syntax;
mod text;
mod threads;
mod update;
mod upstream;

pub use cli::run;
