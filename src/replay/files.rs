//! A package's source as its build would see it. Changes stay in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::Cone;
use crate::text::normalized;

/// Paths are relative to the top of the source.
#[derive(Clone)]
pub struct Files<'t> {
    /// Canonical. It may be a checkout that also holds other packages' folders.
    top: &'t Path,
    cone: &'t Cone,
    changed: HashMap<PathBuf, Option<Rc<[u8]>>>,
}

impl<'t> Files<'t> {
    pub fn new(top: &'t Path, cone: &'t Cone) -> Self {
        Self {
            top,
            cone,
            changed: HashMap::new(),
        }
    }

    /// Where `path` is on disk, if the package has it.
    pub fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        let real = self.top.join(normalized(path)).canonicalize().ok()?;
        let inside = real.strip_prefix(self.top).ok()?;
        let folder = if real.is_dir() {
            inside
        } else {
            inside.parent()?
        };
        (self.cone.has_files_of(folder) && !inside.starts_with(".git")).then_some(real)
    }

    pub fn read(&self, path: &Path) -> Option<Rc<[u8]>> {
        match self.changed.get(&normalized(path)) {
            Some(changed) => changed.clone(),
            None => std::fs::read(self.on_disk(path)?).ok().map(Rc::from),
        }
    }

    /// `None` deletes the file.
    pub fn write(&mut self, path: &Path, bytes: Option<Vec<u8>>) {
        self.changed.insert(normalized(path), bytes.map(Rc::from));
    }

    pub fn exists(&self, path: &Path) -> bool {
        let path = normalized(path);
        let holds_new_file = || {
            self.changed
                .iter()
                .any(|(changed, bytes)| bytes.is_some() && changed.starts_with(&path))
        };
        self.changed.get(&path).map_or_else(
            || self.on_disk(&path).is_some() || holds_new_file(),
            Option::is_some,
        )
    }

    /// What `pattern` matches, as paths from `cwd`.
    pub fn glob(&self, cwd: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut found = vec![PathBuf::new()];
        for part in pattern.split('/') {
            found = found
                .iter()
                .flat_map(|folder| self.matches_in(cwd, folder, part))
                .collect();
            found.retain(|path| self.exists(&cwd.join(path)));
            found.sort();
        }
        found
    }

    fn matches_in(&self, cwd: &Path, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        if !pattern.contains(['*', '?']) {
            return vec![folder.join(pattern)];
        }
        let Some(entries) = self
            .on_disk(&cwd.join(folder))
            .and_then(|real| real.read_dir().ok())
        else {
            return Vec::new();
        };
        entries
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .filter(|name| {
                glob_matches(pattern, name) && name.starts_with('.') == pattern.starts_with('.')
            })
            .map(|name| folder.join(name))
            .collect()
    }
}

/// `*` and `?` only, and `*` also matches `/`.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let expression = regex_lite::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".");
    regex_lite::Regex::new(&format!("^{expression}$"))
        .is_ok_and(|expression| expression.is_match(text))
}
