//! Edits of byte ranges, and the whole-file changes that they add up to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Location, SourceFile};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub location: Location,
    pub text: String,
}

/// A file's new text, with the text that it was planned from.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<Arc<SourceFile>>,
    pub new: String,
}

impl Change {
    /// `None` when the file already holds `new`.
    pub fn between(path: &Path, old: Option<Arc<SourceFile>>, new: String) -> Option<Self> {
        let same = old.as_ref().is_some_and(|old| old.text == new);
        (!same).then(|| Self { path: path.to_owned(), old, new })
    }

    pub fn diff(&self, root: &Path) -> String {
        let name = self.path.strip_prefix(root).unwrap_or(&self.path).display();
        let old = self.old.as_ref().map_or("", |file| &file.text);
        similar::TextDiff::from_lines(old, &self.new)
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string()
    }
}

/// Applies edits in memory. Equal edits count once; edits that disagree are an error.
pub fn changes_from_edits(edits: &[Edit]) -> Result<Vec<Change>> {
    let mut by_file: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    for edit in edits {
        by_file.entry(&edit.location.file.path).or_default().push(edit);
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
    use super::*;

    fn edit(file: &Arc<SourceFile>, range: std::ops::Range<usize>, text: &str) -> Edit {
        Edit { location: file.at(range), text: text.into() }
    }

    #[test]
    fn only_the_ranges_change_and_equal_edits_count_once() {
        let file = SourceFile::new("a.nix", "\u{feff}é = \"1\";\r\nb = \"2\";\r\n");
        let edits = [edit(&file, 19..20, "20"), edit(&file, 9..10, "10"), edit(&file, 9..10, "10")];
        let changes = changes_from_edits(&edits).unwrap();
        assert_eq!(changes[0].new, "\u{feff}é = \"10\";\r\nb = \"20\";\r\n");
    }

    #[test]
    fn edits_that_disagree_are_refused() {
        let file = SourceFile::new("a.nix", "\n7.2.3");
        let error = changes_from_edits(&[edit(&file, 1..6, "10.1"), edit(&file, 1..6, "10.1.0")]).unwrap_err();
        assert!(error.to_string().contains("a.nix:2 is shared"), "{error}");
    }
}
