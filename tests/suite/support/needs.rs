//! What a test may need from the machine.

use std::path::PathBuf;
use std::process::Command;

use super::nix;

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Nix,
    Nixpkgs,
    /// What nixpkgs' fetchers run.
    CurlAndZstd,
    Shellcheck,
    Nixfmt,
    Openssl,
    SystemdAnalyze,
    /// 3.11 or later.
    Python,
    DebianRocblas,
    DebianSources,
    /// That of `scripts/get-hip`, with Python and compilers for C and C++.
    Hip,
    /// GNU's.
    Patch,
    /// 0.4 or later, as `fetchpatch2` has it.
    Patchutils,
    /// Linux with glibc, and a C compiler.
    Preloading,
}

/// A prefix with a real rocBLAS: `$ROCBLAS_PREFIX`, or the one that `scripts/host-builds` installs.
pub fn debian_rocblas() -> Option<PathBuf> {
    let installed = || {
        Some(nix::cache().join("host-root/usr"))
            .filter(|usr| usr.join("lib/x86_64-linux-gnu/rocblas").is_dir())
    };
    std::env::var_os("ROCBLAS_PREFIX")
        .map(PathBuf::from)
        .or_else(installed)
}

/// The directory of release tarballs that `scripts/host-builds` downloads.
pub fn debian_sources() -> Option<PathBuf> {
    Some(nix::cache().join("host-root/sources"))
        .filter(|directory| directory.join("rocm-hipamd_5.7.1.orig.tar.gz").exists())
}

/// The `usr` that `scripts/get-hip` unpacks.
pub fn debian_hip() -> PathBuf {
    nix::cache().join("hip/usr")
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
            Self::DebianRocblas => debian_rocblas().is_some(),
            Self::Python => Command::new("python3")
                .args(["-c", "from contextlib import chdir"])
                .output()
                .is_ok_and(|output| output.status.success()),
            Self::DebianSources => debian_sources().is_some(),
            Self::Hip => debian_hip().is_dir() && Self::Python.is_met() && installed("c++"),
            Self::Patch => Command::new("patch")
                .arg("--version")
                .output()
                .is_ok_and(|output| output.stdout.starts_with(b"GNU")),
            Self::Preloading => {
                cfg!(all(target_os = "linux", target_env = "gnu")) && installed("cc")
            }
            Self::Patchutils => installed("filterdiff"),
            Self::Nixfmt => installed("nixfmt"),
            Self::Openssl => installed("openssl"),
            Self::SystemdAnalyze => installed("systemd-analyze"),
            Self::Shellcheck => installed("shellcheck"),
        }
    }
}
