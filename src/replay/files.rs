//! A package's source as its build would see it. Changes stay in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::WalkDir;

use crate::model::Cone;
use crate::text::normalized;

const PLAIN: u32 = 0o100_644;
const EXECUTABLE: u32 = 0o100_755;
const LINK: u32 = 0o120_000;

/// A file or a link, as git keeps it.
#[derive(Clone, PartialEq)]
pub struct FileEntry {
    /// For a link, where it leads.
    pub bytes: Rc<[u8]>,
    pub mode: u32,
}

impl FileEntry {
    pub fn new(bytes: Vec<u8>, mode: Option<u32>) -> Self {
        let mode = match mode {
            Some(LINK) => LINK,
            Some(mode) if mode & 0o100 != 0 => EXECUTABLE,
            _ => PLAIN,
        };
        Self {
            bytes: bytes.into(),
            mode,
        }
    }

    /// A link is not followed.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        if metadata.is_symlink() {
            Some(Self::new(
                path.read_link().ok()?.into_os_string().into_vec(),
                Some(LINK),
            ))
        } else {
            Some(Self::new(
                std::fs::read(path).ok()?,
                Some(metadata.permissions().mode()),
            ))
        }
    }
}

/// What has taken the place of a path on disk, and of all below it.
#[derive(Clone)]
enum Node {
    File(FileEntry),
    Directory,
    Gone,
}

/// Paths are relative to the top of the source.
#[derive(Clone)]
pub struct Files<'t> {
    /// Canonical. It may be a checkout that also holds other packages' directories.
    top: &'t Path,
    cone: &'t Cone,
    changed: BTreeMap<PathBuf, Node>,
}

impl<'t> Files<'t> {
    pub fn new(top: &'t Path, cone: &'t Cone) -> Self {
        Self {
            top,
            cone,
            changed: BTreeMap::new(),
        }
    }

    pub fn cone(&self) -> &'t Cone {
        self.cone
    }

    /// Where `path` is on disk, with links followed, if the package has it and nothing has replaced it.
    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        let path = normalized(path);
        if path
            .ancestors()
            .any(|above| self.changed.contains_key(above))
        {
            return None;
        }
        let real = self.top.join(path).canonicalize().ok()?;
        let inside = real.strip_prefix(self.top).ok()?;
        let directory = if real.is_dir() {
            inside
        } else {
            inside.parent()?
        };
        (self.cone.has_files_of(directory) && !inside.starts_with(".git")).then_some(real)
    }

    /// Like `on_disk`, but a link at its end stays one.
    fn entry_on_disk(&self, path: &Path) -> Option<PathBuf> {
        Some(self.on_disk(path.parent()?)?.join(path.file_name()?))
    }

    fn changed_below<'s>(
        &'s self,
        directory: &'s Path,
    ) -> impl Iterator<Item = (&'s PathBuf, &'s Node)> {
        let from_there = self.changed.range(directory.to_owned()..);
        from_there
            .take_while(move |(path, _)| path.starts_with(directory))
            .filter(|(_, node)| !matches!(node, Node::Gone))
    }

    pub fn read(&self, path: &Path) -> Option<Rc<[u8]>> {
        match self.changed.get(&normalized(path)) {
            Some(Node::File(entry)) => Some(entry.bytes.clone()),
            _ => std::fs::read(self.on_disk(path)?).ok().map(Rc::from),
        }
    }

    pub fn entry(&self, path: &Path) -> Option<FileEntry> {
        let path = normalized(path);
        match self.changed.get(&path) {
            Some(Node::File(entry)) => Some(entry.clone()),
            Some(_) => None,
            None => FileEntry::read(&self.entry_on_disk(&path)?),
        }
    }

    pub fn is_link(&self, path: &Path) -> bool {
        self.entry(path).is_some_and(|entry| entry.mode == LINK)
    }

    pub fn put(&mut self, path: &Path, entry: FileEntry) {
        self.changed.insert(normalized(path), Node::File(entry));
    }

    /// A file that is there keeps its mode.
    pub fn write(&mut self, path: &Path, bytes: Vec<u8>) {
        let mode = self
            .entry(path)
            .map(|entry| entry.mode)
            .filter(|mode| *mode != LINK);
        self.put(path, FileEntry::new(bytes, mode));
    }

    /// With all below it.
    pub fn remove(&mut self, path: &Path) {
        let path = normalized(path);
        self.changed
            .retain(|changed, _| !changed.starts_with(&path));
        self.changed.insert(path, Node::Gone);
    }

    pub fn make_directory(&mut self, path: &Path) {
        if !self.exists(path) {
            self.changed.insert(normalized(path), Node::Directory);
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.changed_below(&normalized(path)).next().is_some() || self.on_disk(path).is_some()
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        let path = normalized(path);
        match self.changed.get(&path) {
            Some(Node::File(_)) => false,
            _ => {
                self.changed_below(&path).next().is_some()
                    || self.on_disk(&path).is_some_and(|real| real.is_dir())
            }
        }
    }

    /// The files and links below `folder` with their sizes, as paths from there.
    pub fn sizes_below(&self, directory: &Path) -> BTreeMap<PathBuf, u64> {
        let directory = normalized(directory);
        let mut sizes = BTreeMap::new();
        if let Some(real) = self.on_disk(&directory) {
            let below = |entry: &walkdir::DirEntry| {
                entry
                    .path()
                    .strip_prefix(&real)
                    .unwrap_or(entry.path())
                    .to_owned()
            };
            let is_taken = |entry: &walkdir::DirEntry| {
                let path = directory.join(below(entry));
                entry.file_name() != ".git"
                    && !self.changed.contains_key(&path)
                    && (!entry.file_type().is_dir() || self.cone.has_files_of(&path))
            };
            let entries = WalkDir::new(&real)
                .min_depth(1)
                .into_iter()
                .filter_entry(is_taken)
                .flatten();
            for entry in entries.filter(|entry| !entry.file_type().is_dir()) {
                sizes.insert(
                    below(&entry),
                    entry.metadata().map_or(0, |metadata| metadata.len()),
                );
            }
        }
        for (path, node) in self.changed_below(&directory) {
            if let (Node::File(entry), Ok(below)) = (node, path.strip_prefix(&directory)) {
                sizes.insert(below.to_owned(), entry.bytes.len() as u64);
            }
        }
        sizes
    }

    /// What `pattern` matches, as paths from `cwd`.
    pub fn glob(&self, cwd: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut found = vec![PathBuf::new()];
        for part in pattern.split('/') {
            found = found
                .iter()
                .flat_map(|directory| self.matches_in(cwd, directory, part))
                .collect();
            found.retain(|path| self.exists(&cwd.join(path)));
        }
        found
    }

    fn matches_in(&self, cwd: &Path, directory: &Path, pattern: &str) -> Vec<PathBuf> {
        if !pattern.contains(['*', '?', '[']) {
            return vec![directory.join(pattern)];
        }
        let place = normalized(&cwd.join(directory));
        let entries = self.on_disk(&place).and_then(|real| real.read_dir().ok());
        let stored = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let made = self.changed_below(&place).filter_map(|(path, _)| {
            Some(path.strip_prefix(&place).ok()?.iter().next()?.to_owned())
        });
        let names = BTreeSet::from_iter(
            stored
                .chain(made)
                .map(|name| name.to_string_lossy().into_owned()),
        );
        let is_match = |name: &&String| {
            glob_matches(pattern, name) && name.starts_with('.') == pattern.starts_with('.')
        };
        names
            .iter()
            .filter(is_match)
            .map(|name| directory.join(name))
            .collect()
    }
}

/// As `fnmatch` without flags: `*` also matches `/`.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let mut letters = Vec::from_iter(pattern.replace("[^", "[!").chars());
    letters.dedup_by(|a, b| *a == '*' && *b == '*');
    glob::Pattern::new(&String::from_iter(letters))
        .map_or(pattern == text, |pattern| pattern.matches(text))
}
