//! What a command did to a tree, as a diff.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use similar::TextDiff;

pub struct Tree(BTreeMap<PathBuf, Entry>);

#[derive(PartialEq)]
struct Entry {
    /// Such as `file 644`.
    kind: String,
    text: String,
}

impl Tree {
    pub fn read(root: &Path) -> Self {
        let mut entries = BTreeMap::new();
        let walk = walkdir::WalkDir::new(root).min_depth(1).into_iter();
        for found in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let path = found.unwrap().into_path();
            if let Some(entry) = Entry::read(&path) {
                entries.insert(path.strip_prefix(root).unwrap().to_owned(), entry);
            }
        }
        Self(entries)
    }

    pub fn diff(&self, after: &Self) -> String {
        BTreeSet::from_iter(self.0.keys().chain(after.0.keys()))
            .into_iter()
            .map(|path| describe(path, self.0.get(path), after.0.get(path)))
            .collect()
    }
}

impl Entry {
    /// `None` for a directory that its contents imply.
    fn read(path: &Path) -> Option<Self> {
        let without_text = |kind| Self {
            kind,
            text: String::new(),
        };
        if let Ok(target) = path.read_link() {
            return Some(without_text(format!("link to {}", target.display())));
        }
        if let Ok(mut contents) = path.read_dir() {
            let is_empty = contents.next().is_none();
            return is_empty.then(|| without_text("empty directory".to_owned()));
        }
        let mode = path.metadata().unwrap().permissions().mode() & 0o777;
        Some(Self {
            kind: format!("file {mode:o}"),
            text: escape_invalid(&fs::read(path).unwrap()),
        })
    }
}

fn escape_invalid(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect()
}

fn describe(path: &Path, old: Option<&Entry>, new: Option<&Entry>) -> String {
    if old == new {
        return String::new();
    }
    let [old_kind, new_kind] = [old, new].map(|side| side.map_or("nothing", |entry| &entry.kind));
    let [old_text, new_text] = [old, new].map(|side| side.map_or("", |entry| &entry.text));
    let mut heading = format!("=== {}", path.display());
    if old_kind != new_kind {
        heading += &format!(": {old_kind} -> {new_kind}");
    }
    let lines = TextDiff::from_lines(old_text, new_text);
    format!("{heading}\n{}", lines.unified_diff().context_radius(1))
}
