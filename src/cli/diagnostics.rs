//! Diagnostics for a terminal and for a pull request.

use std::collections::BTreeMap;

use super::Common;
use crate::text::{Diagnostic, markdown_code, shell_word};

fn said(item: &Diagnostic) -> String {
    let package = item.package.as_ref().map(|package| format!("{package}: "));
    package.unwrap_or_default() + &item.message.replace('\n', " ")
}

pub fn place_and_message(item: &Diagnostic) -> String {
    format!("{}: {}", item.span, said(item))
}

pub fn text(item: &Diagnostic) -> String {
    let fix = item.fix.as_ref().map(|fix| format!("\n  fix: {fix}"));
    format!(
        "{} [{} {}]{}",
        place_and_message(item),
        item.code,
        item.id,
        fix.unwrap_or_default()
    )
}

/// Names and upstream's words are code, so that none is markup or a mention.
pub fn markdown(item: &Diagnostic) -> String {
    let fix = item
        .fix
        .as_ref()
        .map(|fix| format!(". Fix: {}", markdown_code(&fix.replace('`', ""))));
    format!(
        "{}: {}{}",
        markdown_code(&item.span.to_string()),
        markdown_code(&said(item)),
        fix.unwrap_or_default()
    )
}

/// One line for each code, with its packages.
pub fn by_code(items: &[Diagnostic]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for item in items {
        groups
            .entry((item.severity, item.code))
            .or_default()
            .push(item.package.as_deref().unwrap_or("the scope"));
    }
    let line = |((_, code), packages): ((_, &str), Vec<&str>)| {
        let counted = packages
            .chunk_by(|a, b| a == b)
            .map(|same| match same.len() {
                1 => same[0].to_owned(),
                count => format!("{} ({count})", same[0]),
            });
        format!("{code}: {}", Vec::from_iter(counted).join(", "))
    };
    groups.into_iter().map(line).collect()
}

impl Common {
    /// ` --scope DIR`, if that was given.
    pub(super) fn scope_option(&self) -> String {
        let option = |scope: &std::path::PathBuf| {
            format!(" --scope {}", shell_word(&scope.to_string_lossy()))
        };
        self.scope.as_ref().map(option).unwrap_or_default()
    }

    /// The commands that `text` suggests then work on the same scope.
    pub(super) fn with_scope_in_commands(&self, text: &str) -> String {
        const START: &str = "`rocm-scope ";
        let mut pieces = text.split(START);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            // `fork` is run on the old scope.
            let option = if piece.starts_with("fork") {
                String::new()
            } else {
                self.scope_option()
            };
            text + START + &piece.replacen('`', &format!("{option}`"), 1)
        })
    }
}
