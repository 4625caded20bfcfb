//! What an update's report says of AMD's files.

use crate::binaries::expiry_warning;
use crate::binaries::manifest::ReleaseFile;
use crate::port::pins::report::{Moved, UpdateReport, remark};

impl UpdateReport {
    /// A file from AMD's pages, which was at the version `from`.
    pub(super) fn add_download(&mut self, name: &str, from: Option<&str>, file: &ReleaseFile) {
        self.moved.push(Moved {
            name: name.to_owned(),
            packages: Vec::new(),
            repo: file.url.clone(),
            from: from.unwrap_or("unpinned").to_owned(),
            to: file.version.clone(),
            commit: None,
            hash: file.hash.clone(),
            own_version: None,
        });
    }

    pub(super) fn add_remark(&mut self, name: &str, reason: Option<String>) {
        self.to_check
            .extend(reason.map(|reason| remark(name, reason)));
    }

    pub(super) fn warn_of_expiry(&mut self, name: &str, version: &str) {
        self.add_remark(name, expiry_warning(version));
    }
}
