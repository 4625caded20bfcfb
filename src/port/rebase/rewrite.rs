//! A patch's file with new diffs, and everything else as it was.

use anyhow::{Result, anyhow};

use crate::model::build::Patch;
use crate::replay::Application;
use crate::replay::diff::{self, FileDiff, stripped};

/// What other programs than git write above a file's diff.
const DIFF_HEADINGS: [&[u8]; 3] = [b"diff ", b"Index: ", b"======="];

/// What stands before the old and the new names, for `-p` to strip.
pub fn prefixes(application: &Application) -> [String; 2] {
    let strip = application.flags.strip;
    let prefix = |side: fn(&FileDiff) -> Option<&String>, usual: &str| {
        let mut names = application.diffs.iter().filter_map(side);
        let own = names.find_map(|name| name.strip_suffix(stripped(name, strip)?));
        own.map_or_else(|| usual.repeat(strip), str::to_owned)
    };
    [
        prefix(|diff| diff.old.as_ref(), "a/"),
        prefix(|diff| diff.new.as_ref(), "b/"),
    ]
}

fn lines_of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

fn name_of(diff: &FileDiff, strip: usize) -> Option<&str> {
    stripped(diff.new.as_ref().or(diff.old.as_ref())?, strip)
}

/// `original` with `diffs` in the place of its own. Each takes the place of the diff of the same file.
pub fn rewritten(
    patch: &Patch,
    original: &[u8],
    application: &Application,
    diffs: &[u8],
) -> Result<Vec<u8>> {
    let parse = |bytes| diff::parse(bytes).map_err(|problem| anyhow!(problem));
    let (old_lines, new_lines, strip) =
        (lines_of(original), lines_of(diffs), application.flags.strip);
    let (mut unplaced, mut lines, mut end) = (parse(diffs)?, Vec::new(), 0);
    for own in parse(original)? {
        let mut prose = &old_lines[end.min(own.lines.start)..own.lines.start];
        while let [earlier @ .., last] = prose
            && DIFF_HEADINGS.iter().any(|start| last.starts_with(start))
        {
            prose = earlier;
        }
        lines.extend(prose);
        end = own.lines.end;
        // fetchpatch may have given it other names.
        let applied = application
            .diffs
            .iter()
            .find(|diff| diff.lines == own.lines);
        let name = applied.and_then(|diff| name_of(diff, strip));
        for diff in unplaced.extract_if(.., |diff| name.is_some() && name_of(diff, strip) == name) {
            lines.extend(&new_lines[diff.lines]);
        }
    }
    for diff in unplaced {
        lines.extend(&new_lines[diff.lines]);
    }
    lines.extend(&old_lines[end..]);

    let Patch::Remote(remote) = patch else {
        return Ok(lines.concat());
    };
    // A mail's first line must stay its first.
    let is_mail = original.starts_with(b"From ");
    let end_of_message = lines
        .iter()
        .position(|line: &&[u8]| is_mail && *line == b"---\n");
    let origin = format!("Origin: {}\n", remote.url.text);
    let (above, below) = lines.split_at(end_of_message.unwrap_or(0));
    let gap = if above.last().is_some_and(|line| *line != b"\n") {
        "\n"
    } else {
        ""
    };
    Ok([
        above.concat(),
        gap.into(),
        origin.into_bytes(),
        below.concat(),
    ]
    .concat())
}
