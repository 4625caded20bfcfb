//! Reads, generates and updates ROCm package sets for Nix.
//!
//! The interface is the command line, which [`run`] also offers to other programs.

mod cli;
mod commands;
mod device;
mod disk;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg(test)]
mod layers;
mod model;
mod nix;
mod progress;
mod read;
mod release;
mod replay;
mod text;
mod threads;
mod upstream;

pub use cli::run;
