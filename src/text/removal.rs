//! Taking items out of Nix code, so that the rest stays laid out as nixfmt has it.

use std::ops::Range;
use std::sync::Arc;

use super::{Edit, SourceFile};

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

fn rest_of_line(text: &str, offset: usize) -> &str {
    text[offset..].split_inclusive('\n').next().unwrap_or("")
}

/// An item that has its lines to itself takes them along, with the comments beside it and directly above.
pub fn removal_of(file: &Arc<SourceFile>, item: Range<usize>) -> Edit {
    let text = &file.text;
    let (mut start, after) = (line_start(text, item.start), rest_of_line(text, item.end));
    let range = if !text[start..item.start].trim().is_empty()
        || !(after.trim().is_empty() || after.trim().starts_with('#'))
    {
        let is_last = after.starts_with(';') && text[..item.start].ends_with(' ');
        item.start - usize::from(is_last)..item.end + usize::from(after.starts_with(' '))
    } else {
        while start > 0
            && text[line_start(text, start - 1)..start]
                .trim_start()
                .starts_with('#')
        {
            start = line_start(text, start - 1);
        }
        start..item.end + after.len()
    };
    Edit {
        location: file.at(range),
        text: String::new(),
    }
}

/// Neighbours become one removal, and none leaves two blank lines, or one at an end of its brackets.
pub fn joined_removals(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.location.file.path.clone(), edit.location.range.start));
    edits.dedup_by(|later, earlier| {
        let (file, end) = (&earlier.location.file, earlier.location.range.end);
        let touches = later.location.file.path == file.path
            && file
                .text
                .get(end..later.location.range.start)
                .is_none_or(|gap| gap.trim().is_empty());
        if touches {
            earlier.location.range.end = end.max(later.location.range.end);
        }
        touches
    });
    for edit in &mut edits {
        let (text, range) = (&edit.location.file.text, &mut edit.location.range);
        if range.start == 0 || line_start(text, range.start) != range.start {
            continue;
        }
        let above = line_start(text, range.start - 1);
        let (before, after) = (
            text[above..range.start].trim(),
            rest_of_line(text, range.end),
        );
        if after.trim().is_empty() && (before.is_empty() || before.ends_with(['{', '['])) {
            range.end += after.len();
        } else if before.is_empty() && after.trim_start().starts_with(['}', ']']) {
            range.start = above;
        }
    }
    edits
}
