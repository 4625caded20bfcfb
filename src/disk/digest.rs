//! Digests, and the ways in which they are written.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use sha2::{Digest, Sha256, Sha512};

use crate::progress::Task;

#[derive(Clone, Copy)]
pub enum Algorithm {
    Sha256,
    Sha512,
}

impl Algorithm {
    /// The one that `hash`, in SRI form, was made with.
    pub fn of(hash: &str) -> Result<Self> {
        match hash.split_once('-') {
            Some(("sha256", _)) => Ok(Self::Sha256),
            Some(("sha512", _)) => Ok(Self::Sha512),
            _ => bail!("the hash `{hash}` starts with neither sha256- nor sha512-"),
        }
    }

    /// In SRI form.
    pub fn hash_file(self, path: &Path, task: &dyn Task) -> Result<String> {
        let hash = match self {
            Self::Sha256 => digest_of::<Sha256>(path, task).map(|digest| sri(&digest)),
            Self::Sha512 => {
                digest_of::<Sha512>(path, task).map(|digest| format!("sha512-{}", base64(&digest)))
            }
        };
        hash.with_context(|| format!("cannot read {}", path.display()))
    }
}

fn digest_of<D: Digest>(path: &Path, task: &dyn Task) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let total = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(128 << 10, file);
    let (mut digest, mut done) = (D::new(), 0);
    loop {
        let chunk = reader.fill_buf()?;
        let size = chunk.len();
        if size == 0 {
            return Ok(digest.finalize().to_vec());
        }
        digest.update(chunk);
        reader.consume(size);
        done += size as u64;
        task.transferred(done, Some(total));
    }
}

fn base64(digest: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(digest)
}

/// A SHA-256 digest, as Nix writes it.
pub fn sri(digest: &[u8]) -> String {
    format!("sha256-{}", base64(digest))
}

pub fn git_blob_name(bytes: &[u8]) -> String {
    let header = sha1::Sha1::new_with_prefix(format!("blob {}\0", bytes.len()));
    hex::encode(header.chain_update(bytes).finalize())
}
