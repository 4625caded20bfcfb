//! Digests as words.

use sha2::{Digest, Sha256};

pub fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Enough to tell file names apart.
pub fn short_digest(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}
