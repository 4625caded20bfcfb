//! Edits of byte ranges, and the whole-file changes that they add up to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Location, SourceFile};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub location: Location,
    pub text: String,
}

/// A file's new bytes, with those that they were planned from. `None` stands for no file.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
    /// For a new file.
    pub is_executable: bool,
}

impl Change {
    /// `None` when the file already holds `new`.
    pub fn between(path: &Path, old: Option<Arc<SourceFile>>, new: String) -> Option<Self> {
        let new = Some(
            old.as_ref()
                .map_or_else(|| new.clone().into_bytes(), |old| old.saved_with(&new)),
        );
        let old = old.map(|old| old.saved_with(&old.text));
        (old != new).then(|| Self {
            path: path.to_owned(),
            old,
            new,
            is_executable: false,
        })
    }

    pub fn removal(path: &Path) -> Result<Self> {
        let old = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            old: Some(old),
            new: None,
            is_executable: false,
        })
    }

    /// `later` was planned from the result of `earlier`.
    pub fn chain(earlier: Vec<Self>, mut later: Vec<Self>) -> Vec<Self> {
        for first in earlier {
            match later.iter_mut().find(|second| second.path == first.path) {
                Some(second) => second.old = first.old,
                None => later.push(first),
            }
        }
        later
    }

    fn diff(&self, root: &Path) -> String {
        let name = self.path.strip_prefix(root).unwrap_or(&self.path).display();
        let [old, new] = [&self.old, &self.new]
            .map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        similar::TextDiff::from_lines(&*old, &*new)
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string()
    }
}

/// The changes as one unified diff.
pub fn diff_of(changes: &[Change], root: &Path) -> String {
    changes.iter().map(|change| change.diff(root)).collect()
}

/// Applies edits in memory. Equal edits count once; edits that disagree are an error.
pub fn changes_from_edits(edits: &[Edit]) -> Result<Vec<Change>> {
    let mut by_file: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    for edit in edits {
        by_file
            .entry(&edit.location.file.path)
            .or_default()
            .push(edit);
    }
    let mut changes = Vec::new();
    for (path, mut edits) in by_file {
        edits.sort_by_key(|edit| (edit.location.range.start, edit.location.range.end));
        edits.dedup();
        for pair in edits.windows(2) {
            let (first, second) = (&pair[0].location.range, &pair[1].location.range);
            if second.start < first.end || first == second {
                bail!(
                    "the text at {} is shared, and would have to become both `{}` and `{}`; give each user its own",
                    pair[0].location,
                    pair[0].text,
                    pair[1].text
                );
            }
        }
        let file = Arc::clone(&edits[0].location.file);
        let mut text = file.text.clone();
        for edit in edits.iter().rev() {
            text.replace_range(edit.location.range.clone(), &edit.text);
        }
        changes.extend(Change::between(path, Some(file), text));
    }
    Ok(changes)
}

#[cfg(test)]
mod tests {
    use proptest::array::uniform3;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn edit(file: &Arc<SourceFile>, range: std::ops::Range<usize>, text: &str) -> Edit {
        Edit {
            location: file.at(range),
            text: text.into(),
        }
    }

    #[test]
    fn only_the_ranges_change_and_equal_edits_count_once() {
        let file = SourceFile::new("a.nix", "\u{feff}é = \"1\";\r\nb = \"2\";\r\n");
        let edits = [
            edit(&file, 16..17, "20"),
            edit(&file, 6..7, "10"),
            edit(&file, 6..7, "10"),
        ];
        let changes = changes_from_edits(&edits).unwrap();
        assert_eq!(
            changes[0].new,
            Some("\u{feff}é = \"10\";\r\nb = \"20\";\r\n".into())
        );
    }

    proptest! {
        #[test]
        fn any_edits_change_only_their_ranges(
            pieces in vec(uniform3("[aé\"\r\n😀]{1,4}"), 6),
            order in Just(Vec::from_iter(0..6_usize)).prop_shuffle(),
        ) {
            let before: String = pieces.iter().map(|[kept, old, _]| format!("{kept}{old}")).collect();
            let after: String = pieces.iter().map(|[kept, _, new]| format!("{kept}{new}")).collect();
            prop_assume!(before != after);
            let file = SourceFile::new("a.nix", before);
            let mut edits = Vec::new();
            let mut end = 0;
            for [kept, old, new] in &pieces {
                end += kept.len() + old.len();
                edits.push(edit(&file, end - old.len()..end, new));
            }
            let shuffled: Vec<Edit> = order.iter().map(|index| edits[*index].clone()).collect();
            prop_assert_eq!(&changes_from_edits(&shuffled).unwrap()[0].new, &Some(after.into()));
        }
    }

    #[test]
    fn edits_that_disagree_are_refused() {
        let file = SourceFile::new("a.nix", "\n7.2.3");
        let error = changes_from_edits(&[edit(&file, 1..6, "10.1"), edit(&file, 1..6, "10.1.0")])
            .unwrap_err();
        assert!(error.to_string().contains("a.nix:2 is shared"), "{error}");
    }
}
