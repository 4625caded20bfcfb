//! The Nix language, read without Nix.

pub mod eval;
pub mod syntax;

use anyhow::{Result, anyhow};

/// As nixfmt writes it.
pub fn format(text: &str) -> Result<String> {
    nixfmt_rs::format(text).map_err(|error| anyhow!("cannot format the generated Nix: {error}"))
}
