//! The release that AMD's binaries are taken from.

use anyhow::{Context, Result};

/// What `update` calls the tarballs of the manifests.
pub const BINARIES: &str = "binaries";

/// A release without its patch number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MinorRelease {
    pub major: u64,
    pub minor: u64,
}

impl MinorRelease {
    pub fn of(version: &str) -> Result<Self> {
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        let (major, minor) = numbers
            .next()
            .flatten()
            .zip(numbers.next().flatten())
            .with_context(|| format!("`{version}` is no release such as 10.2 or 10.2.0"))?;
        Ok(Self { major, minor })
    }
}

impl std::fmt::Display for MinorRelease {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
