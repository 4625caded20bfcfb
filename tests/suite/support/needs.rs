//! What a test may need from the machine.

use std::process::Command;

use super::nix;

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Nix,
    Nixpkgs,
    /// What nixpkgs' fetchers run.
    CurlAndZstd,
    Shellcheck,
}

fn installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

impl Need {
    pub fn is_met(self) -> bool {
        match self {
            Self::Nix => nix::SEARCH_PATH.is_some(),
            Self::Nixpkgs => Self::Nix.is_met() && nix::NIXPKGS.is_some(),
            Self::CurlAndZstd => installed("curl") && installed("zstd"),
            Self::Shellcheck => installed("shellcheck"),
        }
    }
}
