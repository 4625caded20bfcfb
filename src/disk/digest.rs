//! The ways in which a SHA-256 digest is written.

use base64::Engine;
use sha2::{Digest, Sha256};

/// As Nix writes it.
pub fn sri(digest: &[u8]) -> String {
    format!(
        "sha256-{}",
        base64::engine::general_purpose::STANDARD.encode(digest)
    )
}

pub fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Enough to tell file names apart.
pub fn short_digest(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}
