//! Reads unified diffs, plain or from git, with any prose around them.

const GIT_HEADERS: [&str; 9] = [
    "old mode ",
    "new mode ",
    "new file ",
    "deleted file ",
    "rename ",
    "copy ",
    "similarity ",
    "dissimilarity ",
    "index ",
];

#[derive(Clone, Debug, Default)]
pub struct FileDiff {
    /// `None` for a file that is created, or deleted.
    pub old: Option<String>,
    pub new: Option<String>,
    pub is_rename: bool,
    pub is_copy: bool,
    pub is_binary: bool,
    pub is_of_link: bool,
    /// As git writes them, if the diff sets one.
    pub old_mode: Option<u32>,
    pub new_mode: Option<u32>,
    /// The start of git's name for the bytes that it was made against.
    pub old_blob: Option<String>,
    pub hunks: Vec<Hunk>,
    /// Its lines in the patch, counted from 0.
    pub lines: std::ops::Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Hunk {
    /// Counted from 1: the first line of each side, or for an empty side the line after it.
    pub old_start: usize,
    pub new_start: usize,
    pub lines: Vec<HunkLine>,
}

#[derive(Clone, Debug)]
pub struct HunkLine {
    pub mark: Mark,
    /// With its line ending.
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Mark {
    #[strum(to_string = " ")]
    Context,
    #[strum(to_string = "-")]
    Removed,
    #[strum(to_string = "+")]
    Added,
}

impl FileDiff {
    /// `names` is what follows `diff --git`.
    fn of_git_header(names: &str) -> Self {
        let space = names.find(" b/").or(names.find(' '));
        let (old, new) = space.map_or(("", ""), |space| (&names[..space], &names[space + 1..]));
        Self {
            old: file_name(&format!("{old}\t")),
            new: file_name(&format!("{new}\t")),
            ..Self::default()
        }
    }

    pub fn reversed(&self) -> Self {
        Self {
            old: self.new.clone(),
            new: self.old.clone(),
            hunks: self.hunks.iter().map(Hunk::reversed).collect(),
            old_mode: self.new_mode,
            new_mode: self.old_mode,
            lines: self.lines.clone(),
            old_blob: None,
            ..*self
        }
    }
}

impl Hunk {
    fn reversed(&self) -> Self {
        let mut lines = self.lines.clone();
        for line in &mut lines {
            line.mark = match line.mark {
                Mark::Context => Mark::Context,
                Mark::Removed => Mark::Added,
                Mark::Added => Mark::Removed,
            };
        }
        Self {
            old_start: self.new_start,
            new_start: self.old_start,
            lines,
        }
    }

    pub fn old_lines(&self) -> Vec<&[u8]> {
        self.lines_without(Mark::Added)
    }

    pub fn new_lines(&self) -> Vec<&[u8]> {
        self.lines_without(Mark::Removed)
    }

    fn lines_without(&self, mark: Mark) -> Vec<&[u8]> {
        self.lines
            .iter()
            .filter(|line| line.mark != mark)
            .map(|line| line.text.as_slice())
            .collect()
    }
}

impl std::fmt::Display for Hunk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "@@ -{},{} +{},{} @@",
            self.old_start,
            self.old_lines().len(),
            self.new_start,
            self.new_lines().len()
        )?;
        self.lines.iter().try_for_each(|HunkLine { mark, text }| {
            write!(
                f,
                "\n{mark}{}",
                String::from_utf8_lossy(text).trim_end_matches(['\r', '\n'])
            )
        })
    }
}

/// `name` without its first `count` directories, as `patch -p` takes it.
pub fn stripped(name: &str, count: usize) -> Option<&str> {
    (0..count).try_fold(name, |rest, _| {
        Some(rest.split_once('/')?.1.trim_start_matches('/'))
    })
}

/// The name in a `---` or `+++` line. `diff -N` marks an absent file with the date 1970-01-01.
fn file_name(field: &str) -> Option<String> {
    let (name, date) = match field
        .strip_prefix('"')
        .and_then(|rest| rest.rsplit_once('"'))
    {
        Some((quoted, date)) => (unquoted(quoted), date),
        None => field
            .split_once('\t')
            .or_else(|| field.split_once(' '))
            .map_or((field.to_owned(), ""), |(name, date)| {
                (name.to_owned(), date)
            }),
    };
    (name != "/dev/null" && !date.trim_start().starts_with("1970-01-01 00:00:00")).then_some(name)
}

/// Undoes git's C-style escapes.
fn unquoted(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', other, ..] => (*other, 2),
            [plain, ..] => (*plain, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The start and the length in `12,3`.
fn range(text: &str) -> Option<(usize, usize)> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let (start, length): (u32, u32) = (start.parse().ok()?, length.parse().ok()?);
    Some((start as usize + usize::from(length == 0), length as usize))
}

pub fn parse(patch: &[u8]) -> Result<Vec<FileDiff>, String> {
    let lines: Vec<&[u8]> = patch.split_inclusive(|byte| *byte == b'\n').collect();
    let text_at = |index: usize| {
        lines.get(index).map_or_else(String::new, |line| {
            String::from_utf8_lossy(line)
                .trim_end_matches(['\r', '\n'])
                .to_owned()
        })
    };
    let (mut files, mut index) = (Vec::<FileDiff>::new(), 0);
    let (mut in_git_header, mut is_crlf) = (false, false);
    while index < lines.len() {
        let line = text_at(index);
        index += 1;
        if let Some(names) = line.strip_prefix("diff --git ") {
            files.push(FileDiff {
                lines: index - 1..index,
                ..FileDiff::of_git_header(names)
            });
            in_git_header = true;
        } else if let Some((old, new)) = line
            .strip_prefix("--- ")
            .zip(text_at(index).strip_prefix("+++ "))
            .filter(|_| text_at(index + 1).starts_with("@@ -"))
        {
            let header = files.pop_if(|_| in_git_header);
            let start = header
                .as_ref()
                .map_or(index - 1, |header| header.lines.start);
            files.push(FileDiff {
                lines: start..index + 1,
                old: file_name(old),
                new: file_name(new),
                ..header.unwrap_or_default()
            });
            // A patch that was saved with CRLF as a whole means the lines without it.
            (in_git_header, is_crlf) = (false, lines[index].ends_with(b"\r\n"));
            index += 1;
        } else if let Some(ranges) = line.strip_prefix("@@ -") {
            let Some(file) = files.last_mut() else {
                continue;
            };
            file.hunks.push(
                hunk(ranges, &lines, &mut index, is_crlf)
                    .ok_or_else(|| format!("malformed patch at line {index}"))?,
            );
            file.lines.end = index.min(lines.len());
        } else if let Some(file) = files.last_mut().filter(|_| in_git_header) {
            file.old.take_if(|_| line.starts_with("new file mode"));
            file.new.take_if(|_| line.starts_with("deleted file mode"));
            file.is_rename |= line.starts_with("rename from ");
            file.is_copy |= line.starts_with("copy from ");
            file.is_binary |= line == "GIT binary patch";
            file.is_of_link |= line.ends_with(" 120000");
            if let Some((old, _)) = line
                .strip_prefix("index ")
                .and_then(|blobs| blobs.split_once(".."))
            {
                file.old_blob = Some(old.to_owned());
            }
            let mode_after = |starts: [&str; 2]| {
                let digits = starts
                    .into_iter()
                    .find_map(|start| line.strip_prefix(start))?;
                u32::from_str_radix(digits, 8).ok()
            };
            file.old_mode = file
                .old_mode
                .or(mode_after(["old mode ", "deleted file mode "]));
            file.new_mode = file
                .new_mode
                .or(mode_after(["new mode ", "new file mode "]));
            if file.lines.end + 1 == index
                && GIT_HEADERS.iter().any(|start| line.starts_with(start))
            {
                file.lines.end = index;
            }
        }
    }
    Ok(files)
}

/// Whether two patches differ at most in the prose around their diffs.
pub fn have_same_diffs(a: &[u8], b: &[u8]) -> bool {
    let diffs_of = |patch: &[u8]| {
        let lines = Vec::from_iter(patch.split_inclusive(|byte| *byte == b'\n'));
        let diffs = parse(patch).ok()?.into_iter();
        Some(Vec::from_iter(diffs.map(|diff| lines[diff.lines].concat())))
    };
    a == b || diffs_of(a).is_some_and(|diffs| Some(diffs) == diffs_of(b))
}

fn hunk(ranges: &str, lines: &[&[u8]], index: &mut usize, is_crlf: bool) -> Option<Hunk> {
    /// Editors drop blank lines at the end of a file, and GNU patch puts back this many.
    const CHOPPED_LINES: usize = 3;
    let (old, new) = ranges.split_once(" @")?.0.split_once(" +")?;
    let ((old_start, mut old_left), (new_start, mut new_left)) = (range(old)?, range(new)?);
    let mut hunk = Hunk {
        old_start,
        new_start,
        lines: Vec::new(),
    };
    while old_left + new_left > 0 {
        let line = lines
            .get(*index)
            .copied()
            // GNU patch does not read a last line that has no end.
            .filter(|line| line.ends_with(b"\n"))
            .or((new_left <= CHOPPED_LINES).then_some(b" \n"))?;
        *index += 1;
        let mut line = line
            .strip_suffix(b"\r\n")
            .filter(|_| is_crlf)
            .map_or_else(|| line.to_vec(), |bare| [bare, b"\n"].concat());
        let (mark, mark_length) = match line.first()? {
            b' ' => (Mark::Context, 1),
            b'-' => (Mark::Removed, 1),
            b'+' => (Mark::Added, 1),
            // The space of a context line was eaten.
            b'\n' | b'\t' => (Mark::Context, 0),
            _ => return None,
        };
        line.drain(..mark_length);
        old_left = old_left.checked_sub(usize::from(mark != Mark::Added))?;
        new_left = new_left.checked_sub(usize::from(mark != Mark::Removed))?;
        if lines
            .get(*index)
            .is_some_and(|next| next.starts_with(b"\\"))
        {
            line.pop();
            *index += 1;
        }
        hunk.lines.push(HunkLine { mark, text: line });
    }
    hunk.lines
        .iter()
        .any(|line| line.mark != Mark::Context)
        .then_some(hunk)
}
