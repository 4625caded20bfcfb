//! Archives whose content changes though their commit does not.
//!
//! In a file marked `export-subst`, git fills in `$Format:…$` each time that it makes an archive.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use regex_lite::Regex;

use super::Upstream;
use super::archive::Download;
use super::checkout::{Checkout, FETCHED_REF};
use crate::disk::any_file_in_tar;
use crate::model::{Cone, Container, Method, Revision};

const ATTRIBUTE: &str = "export-subst";
/// Names of refs, abbreviated hashes, and dates that are relative to now.
const UNSTABLE: &str = r"\$Format:[^$]*%[-+ ]?([dDhtp]|[ac][rh]|\(describe|\(decorate)[^$]*\$";

impl Upstream<'_> {
    pub fn warn_of_drift(&self, revision: &Revision, method: &Method, archive: &Download) {
        if method.container() != Container::Archive || !declares_substitution(&archive.file) {
            return;
        }
        match self.unstable_placeholders(revision) {
            Ok(found) if found.is_empty() => {}
            Ok(found) => self.progress.note(&format!(
                "warning: the hash of the archive of {revision} will drift, since {ATTRIBUTE} fills in {}; \
                 fetch it with git, or remove that in postFetch",
                found.join(", ")
            )),
            Err(error) => self.progress.note(&format!(
                "warning: the hash of the archive of {revision} may drift, since it uses {ATTRIBUTE} ({error:#})"
            )),
        }
    }

    /// The archive has them filled in, so they are read from the repository.
    fn unstable_placeholders(&self, revision: &Revision) -> Result<Vec<String>> {
        let mut checkout = self.checkout(revision)?;
        let marked = checkout.refetching_on_error(marked_files)?;
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        let unstable = Regex::new(UNSTABLE)?;
        // A cone has the files beside each path that it names.
        checkout.read_stored(&Cone::new(&marked), |tree| {
            let mut found = Vec::new();
            for name in &marked {
                let bytes = tree.bytes(Path::new(name))?.unwrap_or_default();
                if let Some(format) = unstable.find(&String::from_utf8_lossy(&bytes)) {
                    found.push(format!("`{}` in {name}", format.as_str()));
                }
            }
            Ok(found)
        })
    }
}

fn marked_files(checkout: &Checkout<'_>) -> Result<Vec<String>> {
    checkout.point_at_upstream()?;
    let directory = tempfile::tempdir_in(&checkout.slot.directory)?;
    let git = |arguments: &[&str]| {
        let index = directory.path().join("index");
        (checkout.git([]).writing_to(directory.path(), &index)).args(arguments)
    };
    git(&["read-tree", FETCHED_REF]).output()?;
    let answers = git(&["check-attr", "--cached", "--stdin", "-z", ATTRIBUTE])
        .input(git(&["ls-files", "-z"]).output()?)
        .output()?;
    let words = Vec::from_iter(answers.split('\0'));
    let marked = words.chunks_exact(3).filter(|answer| answer[2] == "set");
    Ok(marked.map(|answer| answer[0].to_owned()).collect())
}

/// A damaged archive is reported by whoever unpacks it.
fn declares_substitution(archive: &Path) -> bool {
    let declares = |path: &Path, content: &mut dyn Read| {
        let mut lines = BufReader::new(content).split(b'\n').map_while(Result::ok);
        path.ends_with(".gitattributes")
            && lines.any(|line| String::from_utf8_lossy(&line).contains(ATTRIBUTE))
    };
    any_file_in_tar(archive, declares).unwrap_or(false)
}
