//! Something wrong in a user's file, shown with its place and an excerpt.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{Location, SourceFile};

/// Bytes of a long line that an excerpt keeps on each side of the fault.
const EXCERPT_REACH: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub location: Location,
    pub message: String,
    /// Set where the cause is that this file does not exist.
    pub missing_file: Option<PathBuf>,
    /// Whether the cause is a limit of this program, which Nix may not have.
    pub is_past_limit: bool,
}

impl Fault {
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Self {
            location,
            message: message.into(),
            missing_file: None,
            is_past_limit: false,
        }
    }

    pub fn from_json(file: &Arc<SourceFile>, error: &serde_json::Error) -> Self {
        let earlier_lines = file
            .text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let message = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        Self::new(file.at(offset..offset + 1), message)
    }

    pub fn from_toml(file: &Arc<SourceFile>, error: &toml::de::Error) -> Self {
        Self::new(file.at(error.span().unwrap_or(0..0)), error.message())
    }

    pub fn as_warning(&self) -> String {
        self.render(Level::WARNING, None)
    }

    pub fn with_code(&self, code: &str) -> String {
        self.render(Level::ERROR, Some(code))
    }

    fn render(&self, level: Level<'_>, code: Option<&str>) -> String {
        let Location { file, range } = &self.location;
        let line_start = file.text[..range.start]
            .rfind('\n')
            .map_or(0, |index| index + 1);
        let line_end = file.text[range.start..]
            .find(['\r', '\n'])
            .map_or(file.text.len(), |n| range.start + n);
        let from = line_start.max(range.start.saturating_sub(EXCERPT_REACH));
        let shown = file
            .at(from..line_end.min(range.start + EXCERPT_REACH))
            .range;
        let marked = range.start - shown.start..range.end.min(shown.end) - shown.start;
        let path = file.path.to_string_lossy();
        let snippet = Snippet::source(&file.text[shown])
            .path(&*path)
            .line_start(self.location.line())
            .annotation(AnnotationKind::Primary.span(marked));
        let title = code
            .into_iter()
            .fold(level.primary_title(&self.message), |title, code| {
                title.id(code)
            });
        Renderer::plain().render(&[title.element(snippet)])
    }
}

/// Faults that end a command, shown together.
#[derive(Debug)]
pub struct Faults(pub Vec<Fault>);

impl From<Fault> for anyhow::Error {
    fn from(fault: Fault) -> Self {
        Faults(vec![fault]).into()
    }
}

impl Faults {
    pub fn check(faults: &[Fault]) -> anyhow::Result<()> {
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Self(faults.to_vec()).into())
        }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> = self
            .0
            .iter()
            .map(|fault| fault.render(Level::ERROR, None))
            .collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Faults {}
