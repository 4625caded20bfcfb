//! Digests as words.

use sha2::{Digest, Sha256};

/// Enough to tell file names apart.
pub fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}
