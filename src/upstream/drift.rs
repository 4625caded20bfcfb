//! Archives whose content changes though their commit does not.
//!
//! In a file marked `export-subst`, git fills in `$Format:…$` each time that it makes an archive.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use regex_lite::Regex;

use super::Upstream;
use super::archive::Download;
use super::checkout::FETCHED_REF;
use crate::disk::{any_file_in_tar, remove_if_present};
use crate::model::{Container, Method, Revision};

const ATTRIBUTE: &str = "export-subst";
const FOLDER: &str = "attributes";
/// Names of refs, abbreviated hashes, and dates that are relative to now.
const UNSTABLE: &str = r"\$Format:[^$]*%[-+ ]?([dDhtp]|[ac][rh]|\(describe|\(decorate)[^$]*\$";

impl Upstream<'_> {
    pub fn warn_of_drift(&self, revision: &Revision, method: &Method, archive: &Download) {
        if method.container() != Container::Archive || !declares_substitution(&archive.file) {
            return;
        }
        match self.unstable_placeholders(revision, archive) {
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
    fn unstable_placeholders(
        &self,
        revision: &Revision,
        archive: &Download,
    ) -> Result<Vec<String>> {
        let (slot, folder) = (&archive.slot, archive.slot.fresh(FOLDER)?);
        self.fetch_listings(revision, slot, FOLDER, &*archive.task)?;
        let git = |arguments: &[&str]| self.git(Some(&folder)).holding(&slot.lock).args(arguments);
        git(&["read-tree", FETCHED_REF]).output()?;
        let answers = git(&["check-attr", "--cached", "--stdin", "-z", ATTRIBUTE])
            .input(git(&["ls-files", "-z"]).output()?)
            .output()?;
        let words = Vec::from_iter(answers.split('\0'));
        let marked = words.chunks_exact(3).filter(|answer| answer[2] == "set");
        let marked = Vec::from_iter(marked.map(|answer| answer[0]));

        // A checkout gets all of its files in one request.
        git(&["read-tree", "--empty"]).output()?;
        git(&["sparse-checkout", "set", "--cone", "--stdin"])
            .input(marked.join("\n"))
            .output()?;
        git(&["checkout", "--force", "--detach", FETCHED_REF]).output()?;
        let unstable = Regex::new(UNSTABLE)?;
        let mut found = Vec::new();
        for name in marked {
            let path = folder.join(name);
            if path.symlink_metadata()?.is_file() {
                let bytes = fs::read(path)?;
                let text = String::from_utf8_lossy(&bytes);
                found.extend(
                    unstable
                        .find(&text)
                        .map(|format| format!("`{}` in {name}", format.as_str())),
                );
            }
        }
        remove_if_present(&folder)?;
        Ok(found)
    }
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
