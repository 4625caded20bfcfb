//! A text file held in memory, and a place in it.

use std::fmt;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

pub const BOM: &str = "\u{feff}";
const MAX_FILE_MIB: u64 = 32;

/// The exact bytes of a file, BOM and line endings included, so that offsets are file offsets.
#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
        })
    }

    pub fn read(path: &Path) -> Result<Arc<Self>> {
        Self::read_up_to(path, MAX_FILE_MIB)
    }

    pub fn read_up_to(path: &Path, max_mib: u64) -> Result<Arc<Self>> {
        let text =
            read_text(path, max_mib).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self::new(path, text))
    }

    /// Like `read`, but a missing file is no error.
    pub fn read_if_present(path: &Path) -> Result<Option<Arc<Self>>> {
        path.symlink_metadata()
            .is_ok()
            .then(|| Self::read(path))
            .transpose()
    }

    /// The text after the BOM, and the offset at which it starts.
    pub fn body(&self) -> (&str, usize) {
        let body = self.text.strip_prefix(BOM).unwrap_or(&self.text);
        (body, self.text.len() - body.len())
    }

    /// `text`, which has no BOM and LF endings, saved the way this file is.
    pub fn in_same_style(&self, text: &str) -> String {
        self.text[..self.body().1].to_owned() + &self.with_same_endings(text)
    }

    pub fn with_same_endings(&self, text: &str) -> String {
        if self.text.contains("\r\n") {
            text.replace('\n', "\r\n")
        } else {
            text.to_owned()
        }
    }

    /// The range is clamped to the text, since parsers report positions past the end.
    pub fn at(self: &Arc<Self>, range: Range<usize>) -> Location {
        let clamp = |offset: usize| {
            (0..=offset.min(self.text.len()))
                .rfind(|&index| self.text.is_char_boundary(index))
                .unwrap_or(0)
        };
        let start = clamp(range.start);
        Location {
            file: Arc::clone(self),
            range: start..clamp(range.end).max(start),
        }
    }
}

fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(
        metadata.len() <= max_mib << 20,
        "it is larger than the limit of {max_mib} MiB"
    );
    String::from_utf8(fs::read(path)?).map_err(|error| {
        let bytes = error.as_bytes();
        if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
            return anyhow!("it is UTF-16; save it as UTF-8");
        }
        let valid = &bytes[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        anyhow!("line {line} is not valid UTF-8; save the file as UTF-8")
    })
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Location {
    pub fn line(&self) -> usize {
        1 + self.file.text[..self.range.start].matches('\n').count()
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.file.path == other.file.path
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.path.display(), self.line())
    }
}
