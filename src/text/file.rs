//! A text file held in memory, and a place in it.

use std::fmt;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

pub(super) const BOM: &str = "\u{feff}";
const MAX_FILE_MIB: u64 = 32;

/// Offsets count from after the byte order mark, which is taken off here and put back on saving.
#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    pub has_bom: bool,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        let mut text = text.into();
        let has_bom = text.starts_with(BOM);
        if has_bom {
            text.drain(..BOM.len());
        }
        Arc::new(Self {
            path: path.into(),
            text,
            has_bom,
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

    /// The bytes of this file if it held `text`.
    pub fn saved_with(&self, text: &str) -> Vec<u8> {
        [if self.has_bom { BOM } else { "" }, text]
            .concat()
            .into_bytes()
    }

    pub fn with_same_endings(&self, text: &str) -> String {
        if self.text.contains("\r\n") {
            text.replace('\n', "\r\n")
        } else {
            text.to_owned()
        }
    }

    pub fn line_before(&self, offset: usize) -> &str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    pub fn first_line(self: &Arc<Self>) -> Location {
        self.at(0..self.text.find('\n').unwrap_or(self.text.len()))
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
    pub fn overlaps(&self, other: &Self) -> bool {
        self.file.path == other.file.path
            && self.range.start < other.range.end
            && other.range.start < self.range.end
    }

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
