//! A revision's files on disk, however its packages fetch them.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Upstream;
use super::archive::Download;
use super::checkout::Checkout;
use crate::disk::nar::hash_tree;
use crate::model::{Cone, Method, Revision};
use crate::text::short_digest;

/// No other run changes it while this lives.
pub struct OpenSource<'u> {
    /// Canonical.
    pub top: PathBuf,
    origin: Origin<'u>,
}

enum Origin<'u> {
    Checkout(Checkout<'u>),
    Archive(Download),
}

impl Upstream<'_> {
    /// With what each of `methods` takes. They have one container.
    pub fn open(&self, revision: &Revision, methods: &[&Method]) -> Result<OpenSource<'_>> {
        if let Some(method) = methods.iter().find(|method| !method.uses_git()) {
            let download = self.download(revision, method)?;
            return Ok(OpenSource {
                top: download.kept_tree()?.canonicalize()?,
                origin: Origin::Archive(download),
            });
        }
        let cones = Vec::from_iter(methods.iter().map(|method| method.cone()));
        let mut checkout = self.checkout(revision)?;
        checkout.populate(
            &Cone::union(&cones),
            methods.iter().any(|method| method.has_submodules()),
        )?;
        Ok(OpenSource {
            top: checkout.root().canonicalize()?,
            origin: Origin::Checkout(checkout),
        })
    }
}

impl OpenSource<'_> {
    /// The hash of what `method` takes, if it is not `stated`. An agreement is remembered.
    pub fn other_hash(&self, method: &Method, stated: &str) -> Result<Option<String>> {
        let (directory, content) = match &self.origin {
            Origin::Checkout(checkout) => (&checkout.slot.directory, &checkout.commit),
            Origin::Archive(download) => (&download.slot.directory, &download.hash),
        };
        let claim = format!("{content} {:?} {stated}", method.transport);
        let receipt = directory.join(format!("hash-{}", short_digest(&claim)));
        if std::fs::read_to_string(&receipt).is_ok_and(|kept| kept == claim) {
            return Ok(None);
        }
        let hash = match &self.origin {
            Origin::Checkout(checkout) => {
                let tree = checkout.populated();
                tree.hashes(&[method.cone()], method.has_submodules())?
                    .concat()
            }
            Origin::Archive(download) if method.is_packed() => download.hash.clone(),
            Origin::Archive(_) => hash_tree(&self.top)?,
        };
        if hash != stated {
            return Ok(Some(hash));
        }
        std::fs::write(&receipt, claim)
            .with_context(|| format!("cannot write {}", receipt.display()))?;
        Ok(None)
    }
}
