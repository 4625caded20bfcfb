//! References to files that do not exist.

use super::{Code, Finding, Subject};

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, nix) in &subject.files {
        for literal in nix.broken_references() {
            findings.push(Finding::new(
                Code::MissingFile,
                subject.owner_of(path),
                nix.file.at(literal.span.clone()),
                format!(
                    "{} does not exist",
                    subject.tree.relative(&literal.target).display()
                ),
                "restore the file, or remove the reference",
            ));
        }
    }
    findings
}
