//! Manifests of AMD's binaries that cannot be read, and a setting that names none.

use anyhow::Result;

use super::{Code, Finding, Subject};
use crate::binaries::manifest::{Manifest, Manifests};
use crate::read::start_of_file;
use crate::text::{Fault, SourceFile};

pub fn find(subject: &Subject<'_>) -> Result<Vec<Finding>> {
    // In another kind of tree, `releases` may be anything.
    let Some(config) = &subject.tree.config else {
        return Ok(Vec::new());
    };
    let files = Manifests::files_in(&subject.tree.root)?;
    let finding = |fault: Fault, fix: &str| {
        Finding::new(Code::Manifest, None, fault.location, fault.message, fix)
    };
    let mut findings = Vec::new();
    for path in files.values() {
        let fault = match SourceFile::read(path) {
            Ok(file) => Manifest::parse(&file).err(),
            Err(error) => Some(Fault::new(start_of_file(path), format!("{error:#}"))),
        };
        findings.extend(fault.map(|fault| {
            finding(
                fault,
                "take it back from git, or delete it and run `rocm-scope update binaries`",
            )
        }));
    }
    let fix = "name a release that has a file in `releases`";
    match config.binaries_release() {
        Ok(Some((minor, place))) if !files.contains_key(&minor) => findings.push(finding(
            Fault::new(place, format!("the binaries of {minor} have no manifest")),
            fix,
        )),
        Ok(_) => {}
        Err(fault) => findings.push(finding(fault, fix)),
    }
    Ok(findings)
}
