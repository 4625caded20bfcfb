//! Reading, parsing and importing files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::value::{Site, State};
use super::{Cause, Lazy, Machine, Outcome, Unknown};
use crate::nix::syntax::ast::{Expr, Span};
use crate::nix::syntax::parse;
use crate::text::{Fault, SourceFile, normalized};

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

pub struct Modules<'a> {
    storage: &'a Storage,
    unsaved: &'a Unsaved,
    imported: RefCell<FxHashMap<OsString, Lazy<'a>>>,
    files: RefCell<FxHashMap<OsString, &'a Arc<SourceFile>>>,
}

impl<'a> Modules<'a> {
    pub fn new(unsaved: &'a Unsaved, storage: &'a Storage) -> Self {
        Self {
            storage,
            unsaved,
            imported: RefCell::default(),
            files: RefCell::default(),
        }
    }
}

/// As in Nix, a link among the directories on the way stays.
fn behind_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(normalized(&link.parent()?.join(link.read_link().ok()?)));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

fn read(path: &Path, unsaved: &Unsaved) -> anyhow::Result<Arc<SourceFile>> {
    unsaved.get(path).map_or_else(
        || SourceFile::read(path),
        |text| Ok(SourceFile::new(path, text)),
    )
}

fn prelude_module(path: &Path) -> Option<&'static Module> {
    static MODULES: LazyLock<[Module; 3]> = LazyLock::new(|| {
        PRELUDE.map(|(path, text)| Module::new(SourceFile::new(path, text), true))
    });
    MODULES
        .iter()
        .find(|module| module.file.path.as_os_str() == path)
}

impl<'a> Machine<'a> {
    pub(super) fn prelude(&self, name: &str) -> Outcome<'a> {
        self.select(self.import(Path::new(PRELUDE_ENTRY))?, name)
    }

    /// The file that `path` stands for, by the name that the scope knows it by, though it be a link.
    pub(super) fn recipe_path(&self, path: &Path) -> PathBuf {
        if path.is_dir() {
            path.join("default.nix")
        } else {
            path.to_owned()
        }
    }

    /// The file that importing `path` reads. Its relative paths start beside that, and not beside a link to it.
    fn resolve_import(&self, path: &Path) -> PathBuf {
        if prelude_module(path).is_some() {
            return path.to_owned();
        }
        let file = behind_links(&self.recipe_path(&behind_links(path)));
        file.components().collect()
    }

    pub(super) fn is_unread_nix_file(&self, path: &str) -> bool {
        let file = self.resolve_import(Path::new(path));
        file.extension().is_some_and(|extension| extension == "nix")
            && !self
                .modules
                .imported
                .borrow()
                .contains_key(file.as_os_str())
    }

    pub(super) fn import(&self, path: &Path) -> Outcome<'a> {
        let path = self.resolve_import(path);
        let cached = self
            .modules
            .imported
            .borrow()
            .get(path.as_os_str())
            .copied();
        if let Some(lazy) = cached {
            return self.force(lazy);
        }
        let module = match prelude_module(&path) {
            Some(module) => module,
            None => {
                let file = read(&path, self.modules.unsaved)
                    .map_err(|error| self.unreadable(&path, &error))?;
                &*self.modules.storage.modules.alloc(Module::new(file, false))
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
        self.modules.imported.borrow_mut().insert(path.into(), lazy);
        self.force(lazy)
    }

    pub(super) fn read_file(&self, path: &Path) -> Outcome<'a, &'a Arc<SourceFile>> {
        if let Some(file) = self.modules.files.borrow().get(path.as_os_str()) {
            return Ok(file);
        }
        let file =
            read(path, self.modules.unsaved).map_err(|error| self.unreadable(path, &error))?;
        self.reserve::<u8>(file.text.len())?;
        let file = &*self.modules.storage.files.alloc(file);
        self.modules.files.borrow_mut().insert(path.into(), file);
        Ok(file)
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
