//! Reading, parsing and importing files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use typed_arena::Arena;

use super::value::{Site, State};
use super::{Cause, Lazy, Machine, Outcome, Unknown};
use crate::syntax::ast::{Expr, Span};
use crate::syntax::parse;
use crate::text::{Fault, SourceFile};
use crate::threads::reader_pool;

/// Texts to read in place of what is on disk.
pub type Unsaved = HashMap<PathBuf, String>;

const PRELUDE_ENTRY: &str = "/<prelude>/nixpkgs.nix";
const PRELUDE: [(&str, &str); 3] = [
    (PRELUDE_ENTRY, include_str!("prelude/nixpkgs.nix")),
    ("/<prelude>/lib.nix", include_str!("prelude/lib.nix")),
    ("/<prelude>/builders.nix", include_str!("prelude/builders.nix")),
];
/// Parsing ahead is only for speed, so it stops early in a folder that is no ordinary scope.
const MAX_FILES_AHEAD: usize = 2000;
const MAX_FOLDER_DEPTH_AHEAD: usize = 2;

pub struct Module {
    pub file: Arc<SourceFile>,
    pub is_prelude: bool,
    root: Result<Expr, Fault>,
}

impl Module {
    fn new(file: Arc<SourceFile>, is_prelude: bool) -> Self {
        Self { root: parse(&file), file, is_prelude }
    }
}

#[derive(Default)]
pub struct Storage {
    modules: Arena<Module>,
    files: Arena<Arc<SourceFile>>,
}

pub struct Modules<'a> {
    storage: &'a Storage,
    unsaved: &'a Unsaved,
    parsed_ahead: HashMap<&'a Path, &'a Module>,
    imported: RefCell<HashMap<PathBuf, Lazy<'a>>>,
}

impl<'a> Modules<'a> {
    /// Parses the prelude and the Nix files near `entry`, in parallel.
    pub fn parse_around(entry: &Path, storage: &'a Storage, unsaved: &'a Unsaved) -> Self {
        let mut paths: Vec<PathBuf> = PRELUDE.iter().map(|(path, _)| path.into()).collect();
        nix_files_in(entry.parent().unwrap_or(entry), MAX_FOLDER_DEPTH_AHEAD, &mut paths);
        let parse_one = |path: &PathBuf| load(path, unsaved).ok();
        let modules: Vec<Module> = reader_pool()
            .map(|pool| pool.install(|| paths.par_iter().filter_map(parse_one).collect()))
            .unwrap_or_default();
        let modules: &'a [Module] = storage.modules.alloc_extend(modules);
        let parsed_ahead = modules.iter().map(|module| (module.file.path.as_path(), module)).collect();
        Self { storage, unsaved, parsed_ahead, imported: RefCell::default() }
    }
}

fn nix_files_in(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if found.len() >= MAX_FILES_AHEAD {
            return;
        }
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if depth > 0 && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                nix_files_in(&path, depth - 1, found);
            }
        } else if path.extension().is_some_and(|extension| extension == "nix") {
            found.push(path);
        }
    }
}

fn read(path: &Path, unsaved: &Unsaved) -> anyhow::Result<Arc<SourceFile>> {
    unsaved.get(path).map_or_else(|| SourceFile::read(path), |text| Ok(SourceFile::new(path, text)))
}

fn load(path: &Path, unsaved: &Unsaved) -> anyhow::Result<Module> {
    Ok(match PRELUDE.iter().find(|(name, _)| path.as_os_str() == *name) {
        Some((_, text)) => Module::new(SourceFile::new(path, *text), true),
        None => Module::new(read(path, unsaved)?, false),
    })
}

impl<'a> Machine<'a> {
    pub(super) fn import_prelude(&self) -> Outcome<'a> {
        self.import(Path::new(PRELUDE_ENTRY))
    }

    /// The file that importing `path` reads.
    pub(super) fn resolve_import(&self, path: &Path) -> PathBuf {
        let parsed = |path: &Path| self.modules.parsed_ahead.contains_key(path);
        let inside = path.join("default.nix");
        if !parsed(path) && (parsed(&inside) || path.is_dir()) { inside } else { path.to_owned() }
    }

    pub(super) fn import(&self, path: &Path) -> Outcome<'a> {
        let path = self.resolve_import(path);
        let cached = self.modules.imported.borrow().get(&path).copied();
        if let Some(lazy) = cached {
            return self.force(lazy);
        }
        let module = match self.modules.parsed_ahead.get(path.as_path()) {
            Some(module) => module,
            None => {
                let module =
                    load(&path, self.modules.unsaved).map_err(|error| self.error(format_args!("{error:#}")))?;
                &*self.modules.storage.modules.alloc(module)
            }
        };
        let lazy = match &module.root {
            Ok(root) => self.thunk(State::Expr(root, self.root_env(module))),
            Err(fault) => self.settled(Err(self.error_from(fault))),
        };
        self.modules.imported.borrow_mut().insert(path, lazy);
        self.force(lazy)
    }

    pub(super) fn read_file(&self, path: &Path) -> Outcome<'a, &'a Arc<SourceFile>> {
        let file = read(path, self.modules.unsaved).map_err(|error| self.error(format_args!("{error:#}")))?;
        self.reserve::<u8>(file.text.len())?;
        Ok(self.modules.storage.files.alloc(file))
    }

    pub(super) fn error_from(&self, fault: &Fault) -> &'a Unknown<'a> {
        let range = &fault.location.range;
        let file = self.modules.storage.files.alloc(Arc::clone(&fault.location.file));
        let site = Site { file, span: Span::new(range.start, range.end) };
        self.arena.alloc(Unknown { site, ..*self.unknown(Cause::Error, &fault.message) })
    }
}
