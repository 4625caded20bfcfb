//! Reads, generates and updates ROCm package sets for Nix.
//!
//! The interface is the command line, which [`run`] also offers to other programs.

mod binaries;
mod builds;
mod ck;
mod cli;
mod commands;
mod device;
mod disk;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod git;
mod http;
#[cfg(test)]
mod layers;
mod model;
mod nix;
mod nix_cli;
mod port;
mod process;
mod progress;
mod read;
mod release;
mod replay;
mod retry;
mod text;
mod threads;
mod upstream;

pub use cli::run;
