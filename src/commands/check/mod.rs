//! The ways in which a scope goes wrong, all found at once.

mod checks;
mod fetches;
mod finding;
mod subject;

use anyhow::Result;
use strum::IntoEnumIterator;

pub use checks::Code;
pub use finding::{ALLOW_MARK, Finding};

use crate::model::config;
use crate::read::{ENTRY_FILE, Tree};
use crate::text::SourceFile;
use subject::Subject;

pub struct CheckReport {
    /// In order of file and line.
    pub findings: Vec<Finding>,
    /// How many more there are.
    pub allowed: usize,
}

/// `allowances` are those of the command line.
pub fn run(tree: &Tree, allowances: &[String]) -> Result<CheckReport> {
    let subject = Subject::read(tree)?;
    let mut findings = Vec::new();
    for code in Code::iter() {
        findings.extend(code.find(&subject)?);
    }
    findings.sort_by_cached_key(|finding| {
        let place = &finding.fault.location;
        (place.file.path.clone(), place.line(), finding.code)
    });
    findings.dedup_by(|a, b| (a.code, &a.fault) == (b.code, &b.fault));

    let count = findings.len();
    findings.retain(|finding| {
        !allowances.iter().any(|rule| finding.is_allowed_by(rule))
            && !is_allowed_by_comment(&subject, finding)
    });
    Ok(CheckReport {
        allowed: count - findings.len(),
        findings,
    })
}

fn is_allowed_by_comment(subject: &Subject<'_>, finding: &Finding) -> bool {
    let root = &subject.tree.root;
    let mut files = vec![
        finding.fault.location.file.path.clone(),
        root.join(ENTRY_FILE),
        root.join(config::FILE_NAME),
    ];
    files.extend(
        finding
            .package
            .as_ref()
            .and_then(|name| subject.scope.package(name)?.file.clone()),
    );
    files
        .iter()
        .filter_map(|file| SourceFile::read(file).ok())
        .any(|file| finding.is_allowed_in(&file.text))
}
