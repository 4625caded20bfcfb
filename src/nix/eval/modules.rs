//! Reading, parsing and importing files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::value::{Site, State};
use super::{Cause, Lazy, Machine, Outcome, Unknown};
use crate::nix::syntax::ast::{Expr, Span};
use crate::nix::syntax::parse;
use crate::text::{Fault, SourceFile, normalized};
use crate::threads::{READER_STACK_BYTES, reader_count};

/// Texts to read in place of what is on disk.
pub type Unsaved = HashMap<PathBuf, String>;

const PRELUDE_ENTRY: &str = "/<prelude>/nixpkgs.nix";
const PRELUDE: [(&str, &str); 3] = [
    (PRELUDE_ENTRY, include_str!("prelude/nixpkgs.nix")),
    ("/<prelude>/lib.nix", include_str!("prelude/lib.nix")),
    (
        "/<prelude>/builders.nix",
        include_str!("prelude/builders.nix"),
    ),
];
/// Parsing ahead is only for speed, so it stops early in a folder that is no ordinary scope.
const MAX_FILES_AHEAD: usize = 2000;
const MAX_FOLDER_DEPTH_AHEAD: usize = 2;
/// Reading a link that is left after these fails, as with any loop.
const MAX_LINKS: usize = 64;

pub struct Module {
    pub file: Arc<SourceFile>,
    pub is_prelude: bool,
    root: Result<Expr, Fault>,
}

impl Module {
    fn new(file: Arc<SourceFile>, is_prelude: bool) -> Self {
        Self {
            root: parse(&file),
            file,
            is_prelude,
        }
    }
}

#[derive(Default)]
pub struct Storage {
    modules: Arena<Module>,
    files: Arena<Arc<SourceFile>>,
}

/// The prelude and the Nix files near a scope's entry. Other threads parse them while the evaluator runs.
pub struct Nearby<'u> {
    unsaved: &'u Unsaved,
    /// None of them is a link.
    modules: FxHashMap<PathBuf, OnceLock<Option<Module>>>,
    /// The next one is the last.
    queue: Mutex<Vec<PathBuf>>,
}

impl<'u> Nearby<'u> {
    pub fn around(entry: &Path, unsaved: &'u Unsaved) -> Self {
        let mut paths = Vec::new();
        nix_files_in(
            entry.parent().unwrap_or(entry),
            MAX_FOLDER_DEPTH_AHEAD,
            &mut paths,
        );
        // The evaluator takes packages by name from the start, so these threads begin at the end.
        paths.sort();
        paths.extend(PRELUDE.iter().map(|(path, _)| PathBuf::from(path)).skip(1));
        // The entry is needed first.
        paths.sort_by_key(|path| path == entry);
        Self {
            unsaved,
            modules: paths
                .iter()
                .map(|path| (path.clone(), OnceLock::new()))
                .collect(),
            queue: paths.into(),
        }
    }

    fn get(&self, path: &Path) -> Option<&Module> {
        self.modules
            .get(path)?
            .get_or_init(|| load(path, self.unsaved).ok())
            .as_ref()
    }

    pub fn parse_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let parse_queued = || {
            while let Some(path) = self.queue.lock().ok().and_then(|mut queue| queue.pop()) {
                self.get(&path);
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
            self.queue.lock().iter_mut().for_each(|queue| queue.clear());
            result
        })
    }
}

impl Drop for Nearby<'_> {
    /// Nothing needs to wait until the many small nodes are freed.
    fn drop(&mut self) {
        let modules = std::mem::take(&mut self.modules);
        let _ = std::thread::Builder::new()
            .stack_size(READER_STACK_BYTES)
            .spawn(move || drop(modules));
    }
}

pub struct Modules<'a> {
    storage: &'a Storage,
    nearby: &'a Nearby<'a>,
    imported: RefCell<FxHashMap<PathBuf, Lazy<'a>>>,
}

impl<'a> Modules<'a> {
    pub fn new(nearby: &'a Nearby<'a>, storage: &'a Storage) -> Self {
        Self {
            storage,
            nearby,
            imported: RefCell::default(),
        }
    }
}

/// As in Nix, a link among the folders on the way stays.
fn behind_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(normalized(&link.parent()?.join(link.read_link().ok()?)));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

fn nix_files_in(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if found.len() >= MAX_FILES_AHEAD {
            return;
        }
        let path = entry.path();
        let Ok(kind) = entry.file_type() else {
            continue;
        };
        if kind.is_dir() {
            if depth > 0 && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                nix_files_in(&path, depth - 1, found);
            }
        } else if kind.is_file() && path.extension().is_some_and(|extension| extension == "nix") {
            found.push(path);
        }
    }
}

fn read(path: &Path, unsaved: &Unsaved) -> anyhow::Result<Arc<SourceFile>> {
    unsaved.get(path).map_or_else(
        || SourceFile::read(path),
        |text| Ok(SourceFile::new(path, text)),
    )
}

fn load(path: &Path, unsaved: &Unsaved) -> anyhow::Result<Module> {
    Ok(
        match PRELUDE.iter().find(|(name, _)| path.as_os_str() == *name) {
            Some((_, text)) => Module::new(SourceFile::new(path, *text), true),
            None => Module::new(read(path, unsaved)?, false),
        },
    )
}

impl<'a> Machine<'a> {
    pub(super) fn prelude(&self, name: &str) -> Outcome<'a> {
        self.select(self.import(Path::new(PRELUDE_ENTRY))?, name)
    }

    /// Without asking the disk, if `path` is a nearby file or the folder of one.
    fn nearby_recipe(&self, path: &Path) -> Option<PathBuf> {
        [path.to_owned(), path.join("default.nix")]
            .into_iter()
            .find(|file| self.modules.nearby.modules.contains_key(file))
    }

    /// The file that `path` stands for, by the name that the scope knows it by, though it be a link.
    pub(super) fn recipe_path(&self, path: &Path) -> PathBuf {
        match self.nearby_recipe(path) {
            Some(file) => file,
            None if path.is_dir() => path.join("default.nix"),
            None => path.to_owned(),
        }
    }

    /// The file that importing `path` reads. Its relative paths start beside that, and not beside a link to it.
    fn resolve_import(&self, path: &Path) -> PathBuf {
        self.nearby_recipe(path)
            .unwrap_or_else(|| behind_links(&self.recipe_path(&behind_links(path))))
    }

    pub(super) fn is_unread_nix_file(&self, path: &str) -> bool {
        let file = self.resolve_import(Path::new(path));
        file.extension().is_some_and(|extension| extension == "nix")
            && !self.modules.imported.borrow().contains_key(&file)
    }

    pub(super) fn import(&self, path: &Path) -> Outcome<'a> {
        let path = self.resolve_import(path);
        let cached = self.modules.imported.borrow().get(&path).copied();
        if let Some(lazy) = cached {
            return self.force(lazy);
        }
        let module = match self.modules.nearby.get(&path) {
            Some(module) => module,
            None => {
                let module = load(&path, self.modules.nearby.unsaved)
                    .map_err(|error| self.unreadable(&path, &error))?;
                &*self.modules.storage.modules.alloc(module)
            }
        };
        let lazy = match &module.root {
            Ok(root) => {
                let env = self.root_env(module);
                self.imports.borrow_mut().push((root, env));
                self.thunk(State::Expr(root, env))
            }
            Err(fault) => self.settled(Err(self.error_from(fault))),
        };
        self.modules.imported.borrow_mut().insert(path, lazy);
        self.force(lazy)
    }

    pub(super) fn read_file(&self, path: &Path) -> Outcome<'a, &'a Arc<SourceFile>> {
        let file = read(path, self.modules.nearby.unsaved)
            .map_err(|error| self.unreadable(path, &error))?;
        self.reserve::<u8>(file.text.len())?;
        Ok(self.modules.storage.files.alloc(file))
    }

    pub(super) fn unreadable(&self, path: &Path, error: &anyhow::Error) -> &'a Unknown<'a> {
        let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
        let missing_file = (kind == Some(io::ErrorKind::NotFound))
            .then(|| &*self.arena.alloc_str(&path.to_string_lossy()));
        self.arena.alloc(Unknown {
            missing_file,
            ..*self.error(format_args!("{error:#}"))
        })
    }

    pub(super) fn error_from(&self, fault: &Fault) -> &'a Unknown<'a> {
        let range = &fault.location.range;
        let file = self
            .modules
            .storage
            .files
            .alloc(Arc::clone(&fault.location.file));
        let site = Site {
            file,
            span: Span::new(range.start, range.end),
        };
        self.arena.alloc(Unknown {
            site,
            is_past_limit: fault.is_past_limit,
            ..*self.unknown(Cause::Error, &fault.message)
        })
    }
}
