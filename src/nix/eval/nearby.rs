//! The Nix files near a scope's entry. Other threads find and parse them while the evaluator runs.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::modules::{Module, Unsaved, load};
use crate::threads::{READER_STACK_BYTES, reader_count};

/// Parsing ahead is only for speed, so it stops early in a folder that is no ordinary scope.
const MAX_FILES: usize = 2000;
const MAX_FOLDER_DEPTH: usize = 2;

pub struct Nearby<'u> {
    entry: &'u Path,
    pub(super) unsaved: &'u Unsaved,
    found: OnceLock<Found>,
    taken_from_queue: AtomicUsize,
}

struct Found {
    /// None of them is a link.
    modules: FxHashMap<OsString, OnceLock<Option<Module>>>,
    queue: Vec<OsString>,
}

fn nix_files_in(folder: &Path, depth: usize, found: &mut Vec<OsString>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if found.len() >= MAX_FILES {
            return;
        }
        let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else {
            continue;
        };
        let name = name.as_encoded_bytes();
        if kind.is_dir() && depth > 0 && !name.starts_with(b".") {
            nix_files_in(&entry.path(), depth - 1, found);
        } else if kind.is_file() && name.ends_with(b".nix") {
            found.push(entry.path().into());
        }
    }
}

impl<'u> Nearby<'u> {
    pub fn around(entry: &'u Path, unsaved: &'u Unsaved) -> Self {
        Self {
            entry,
            unsaved,
            found: OnceLock::new(),
            taken_from_queue: AtomicUsize::new(0),
        }
    }

    fn search(&self) -> &Found {
        self.found.get_or_init(|| {
            let (folder, mut queue) = (self.entry.parent().unwrap_or(self.entry), Vec::new());
            nix_files_in(folder, MAX_FOLDER_DEPTH, &mut queue);
            // The evaluator takes packages by name from the start, so the other threads begin at the end.
            queue.sort_by(|a, b| b.cmp(a));
            let modules = queue.iter().map(|path| (path.clone(), OnceLock::new()));
            Found {
                modules: modules.collect(),
                queue,
            }
        })
    }

    /// Without asking the disk, if `path` is one of these files or the folder of one. Like `get`, it does not wait for the search.
    pub(super) fn recipe(&self, path: &Path) -> Option<PathBuf> {
        let found = self.found.get()?;
        [path.to_owned(), path.join("default.nix")]
            .into_iter()
            .find(|file| found.modules.contains_key(file.as_os_str()))
    }

    pub(super) fn get(&self, path: &Path) -> Option<&Module> {
        let module = self.found.get()?.modules.get(path.as_os_str())?;
        module
            .get_or_init(|| load(path, self.unsaved).ok())
            .as_ref()
    }

    pub fn parse_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let parse_queued = || {
            let queue = &self.search().queue;
            while let Some(path) = queue.get(self.taken_from_queue.fetch_add(1, Relaxed)) {
                self.get(Path::new(path));
            }
        };
        std::thread::scope(|threads| {
            for _ in 1..reader_count() {
                // Without this thread, the evaluator parses more itself.
                let _ = std::thread::Builder::new()
                    .stack_size(READER_STACK_BYTES)
                    .spawn_scoped(threads, parse_queued);
            }
            let result = work();
            self.taken_from_queue.store(MAX_FILES, Relaxed);
            result
        })
    }
}

impl Drop for Nearby<'_> {
    /// Nothing needs to wait until the many small nodes are freed.
    fn drop(&mut self) {
        let found = self.found.take();
        let _ = std::thread::Builder::new()
            .stack_size(READER_STACK_BYTES)
            .spawn(move || drop(found));
    }
}
