//! The hash that Nix gives a tree: SHA-256 of its NAR form, streamed.
//!
//! The `nix-nar` crate cannot leave parts of a tree out, which sharing a checkout needs.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::sri;

#[derive(Clone, Copy, PartialEq)]
pub enum Take {
    Yes,
    No,
    /// A folder, without what it holds.
    Empty,
}

/// Asked for each entry, with its path below the root and whether it is a folder.
pub type Filter<'f> = &'f dyn Fn(&Path, bool) -> Take;

pub fn hash_tree(root: &Path) -> Result<String> {
    hash_part(root, &|_, _| Take::Yes)
}

pub fn hash_part(root: &Path, filter: Filter<'_>) -> Result<String> {
    let mut archive = NarWriter {
        root,
        filter,
        digest: Sha256::new(),
        buffer: vec![0; 128 << 10],
    };
    archive.words(&["nix-archive-1"]);
    let mut write = || archive.node(Path::new(""), root.metadata()?.file_type(), Take::Yes);
    write().with_context(|| format!("cannot hash {}", root.display()))?;
    Ok(sri(&archive.digest.finalize()))
}

struct NarWriter<'f> {
    root: &'f Path,
    filter: Filter<'f>,
    digest: Sha256,
    buffer: Vec<u8>,
}

impl NarWriter<'_> {
    fn pad(&mut self, length: u64) {
        self.digest
            .update(&[0; 8][..(length.wrapping_neg() % 8) as usize]);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.digest.update((bytes.len() as u64).to_le_bytes());
        self.digest.update(bytes);
        self.pad(bytes.len() as u64);
    }

    fn words(&mut self, words: &[&str]) {
        words.iter().for_each(|word| self.bytes(word.as_bytes()));
    }

    fn node(&mut self, relative: &Path, kind: fs::FileType, take: Take) -> Result<()> {
        let path = if relative.as_os_str().is_empty() {
            self.root.to_owned()
        } else {
            self.root.join(relative)
        };
        self.words(&["(", "type"]);
        if kind.is_symlink() {
            self.words(&["symlink", "target"]);
            self.bytes(fs::read_link(&path)?.as_os_str().as_encoded_bytes());
        } else if kind.is_dir() {
            self.words(&["directory"]);
            if take == Take::Yes {
                self.entries(&path, relative)?;
            }
        } else {
            ensure!(
                kind.is_file(),
                "{} is neither a file, a folder nor a link",
                relative.display()
            );
            self.file(&path)
                .with_context(|| relative.display().to_string())?;
        }
        self.words(&[")"]);
        Ok(())
    }

    fn entries(&mut self, folder: &Path, relative: &Path) -> Result<()> {
        let listed = fs::read_dir(folder)?
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
        let mut entries = listed.collect::<std::io::Result<Vec<_>>>()?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, kind) in entries {
            let path = relative.join(&name);
            let take = (self.filter)(&path, kind.is_dir());
            if take != Take::No {
                self.words(&["entry", "(", "name"]);
                self.bytes(name.as_encoded_bytes());
                self.words(&["node"]);
                self.node(&path, kind, take)?;
                self.words(&[")"]);
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<()> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        self.words(&["regular"]);
        if metadata.permissions().mode() & 0o100 != 0 {
            self.words(&["executable", ""]);
        }
        self.words(&["contents"]);
        self.digest.update(metadata.len().to_le_bytes());
        let mut left = metadata.len();
        while left > 0 {
            let size = left.min(self.buffer.len() as u64);
            let chunk = &mut self.buffer[..size as usize];
            file.read_exact(chunk)?;
            self.digest.update(chunk);
            left -= size;
        }
        self.pad(metadata.len());
        Ok(())
    }
}
