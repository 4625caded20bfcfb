//! The hash that Nix gives a tree: SHA-256 of its NAR form, streamed.
//!
//! The `nix-nar` crate can neither leave parts of a tree out nor take files that are not on disk.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::sri;

pub const CHUNK_BYTES: usize = 128 << 10;

/// A directory that is being hashed. Entries come in the order of `Path`; the directories above them are implied.
pub struct Nar {
    digest: Sha256,
    /// The entry that was begun last.
    open: PathBuf,
    padding_owed: usize,
}

impl Nar {
    pub fn new() -> Self {
        let mut nar = Self {
            digest: Sha256::new(),
            open: PathBuf::new(),
            padding_owed: 0,
        };
        nar.words(&["nix-archive-1", "(", "type", "directory"]);
        nar
    }

    fn length(&mut self, length: u64) {
        self.digest.update(&[0; 8][..self.padding_owed]);
        self.digest.update(length.to_le_bytes());
        self.padding_owed = (length.wrapping_neg() % 8) as usize;
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.length(bytes.len() as u64);
        self.digest.update(bytes);
    }

    fn words(&mut self, words: &[&str]) {
        words.iter().for_each(|word| self.bytes(word.as_bytes()));
    }

    fn close_until(&mut self, depth: usize) {
        for _ in depth..self.open.iter().count() {
            self.open.pop();
            self.words(&[")", ")"]);
        }
    }

    fn begin(&mut self, path: &Path, kind: &str) {
        let common = self.open.iter().zip(path).take_while(|(a, b)| a == b);
        let common = common.count();
        self.close_until(common);
        let mut names = path.iter().skip(common).peekable();
        while let Some(name) = names.next() {
            self.open.push(name);
            self.words(&["entry", "(", "name"]);
            self.bytes(name.as_encoded_bytes());
            let kind = names.peek().map_or(kind, |_| "directory");
            self.words(&["node", "(", "type", kind]);
        }
    }

    pub fn directory(&mut self, path: &Path) {
        self.begin(path, "directory");
    }

    /// `fill` brings the `length` bytes of its target.
    pub fn link(&mut self, path: &Path, length: u64) {
        self.begin(path, "symlink");
        self.words(&["target"]);
        self.length(length);
    }

    /// `fill` brings its `length` bytes.
    pub fn file(&mut self, path: &Path, is_executable: bool, length: u64) {
        self.begin(path, "regular");
        if is_executable {
            self.words(&["executable", ""]);
        }
        self.words(&["contents"]);
        self.length(length);
    }

    pub fn finish(mut self) -> String {
        self.close_until(0);
        self.words(&[")"]);
        self.digest.update(&[0; 8][..self.padding_owed]);
        sri(&self.digest.finalize())
    }
}

/// Gives the next `length` bytes of `content` to each of `archives`.
pub fn fill(archives: &mut [&mut Nar], content: &mut dyn BufRead, length: u64) -> io::Result<()> {
    let mut content = content.take(length);
    while content.limit() > 0 {
        let chunk = content.fill_buf()?;
        let size = chunk.len();
        if size == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for nar in archives.iter_mut() {
            nar.digest.update(chunk);
        }
        content.consume(size);
    }
    Ok(())
}

pub fn hash_tree(root: &Path) -> Result<String> {
    let mut nar = Nar::new();
    add_directory_from_disk(&mut [&mut nar], root, Path::new(""), None)
        .with_context(|| format!("cannot hash {}", root.display()))?;
    Ok(nar.finish())
}

/// Adds all that is in `folder` below `root`, but for entries with the name `skipped`.
pub fn add_directory_from_disk(
    archives: &mut [&mut Nar],
    root: &Path,
    directory: &Path,
    skipped: Option<&str>,
) -> Result<()> {
    let entries = WalkDir::new(root.join(directory))
        .min_depth(1)
        .sort_by_file_name();
    let is_taken = |entry: &DirEntry| skipped.is_none_or(|name| entry.file_name() != name);
    for entry in entries.into_iter().filter_entry(is_taken) {
        let entry = entry?;
        let path = entry.path().strip_prefix(root)?;
        if entry.file_type().is_dir() {
            archives.iter_mut().for_each(|nar| nar.directory(path));
        } else {
            add_from_disk(archives, root, path).with_context(|| path.display().to_string())?;
        }
    }
    Ok(())
}

/// Adds the file or the link at `path` below `root`.
pub fn add_from_disk(archives: &mut [&mut Nar], root: &Path, path: &Path) -> Result<()> {
    let place = root.join(path);
    let metadata = place.symlink_metadata()?;
    if metadata.is_symlink() {
        let target = fs::read_link(&place)?;
        let mut target = target.as_os_str().as_encoded_bytes();
        let length = target.len() as u64;
        archives.iter_mut().for_each(|nar| nar.link(path, length));
        return Ok(fill(archives, &mut target, length)?);
    }
    ensure!(metadata.is_file(), "it is no file, directory or link");
    let (is_executable, length) = (metadata.permissions().mode() & 0o100 != 0, metadata.len());
    for nar in archives.iter_mut() {
        nar.file(path, is_executable, length);
    }
    let mut content = BufReader::with_capacity(CHUNK_BYTES, File::open(&place)?);
    Ok(fill(archives, &mut content, length)?)
}
