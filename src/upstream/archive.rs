//! Source archives and release assets.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Url;
use sha2::{Digest, Sha256};

use super::cache::Slot;
use super::{Upstream, below, check_name};
use crate::disk::{Algorithm, Extractor, Strictness, check_whole, file_name_for};
use crate::http::client::shown;
use crate::http::resume::PartialDownload;
use crate::model::{Container, Method, Revision};
use crate::progress::Task;

const UNPACKED: &str = "unpacked";

pub struct Download {
    pub(super) slot: Slot,
    pub(super) file: PathBuf,
    receipt: PathBuf,
    task: Box<dyn Task>,
    /// Of the file itself.
    pub hash: String,
}

impl Upstream<'_> {
    /// The URL that nixpkgs' fetcher asks for, below `--git-url`.
    pub fn fetch_url(&self, revision: &Revision, method: &Method) -> Result<Url> {
        check_name(&revision.repo)?;
        below(&self.settings.git_url, &method.url_path(revision))
    }

    pub fn download(&self, revision: &Revision, method: &Method) -> Result<Download> {
        let (url, slot) = (self.fetch_url(revision, method)?, self.slot(revision)?);
        let task = self
            .progress
            .start(&format!("getting the archive of {revision}"));
        let file = slot.directory.join(file_name_for(url.path()));
        let receipt = slot
            .directory
            .join(format!("receipt-{}", file_name_for(url.path())));
        // An asset can be replaced without its tag moving, so only an archive is reused by a later run.
        let commit = revision
            .commit
            .as_ref()
            .filter(|_| method.container() == Container::Archive);
        let receipt_for = |hash: &str| format!("{} {hash}", commit.unwrap_or(&self.run_id));

        let cached = Algorithm::Sha256.hash_file(&file, &*task).ok();
        let hash = match cached
            .filter(|hash| fs::read_to_string(&receipt).is_ok_and(|kept| kept == receipt_for(hash)))
        {
            Some(hash) => hash,
            None => {
                self.client
                    .download(&url, &PartialDownload::resume_if_versioned(&file)?, &*task)
                    .or_else(|error| {
                        self.archive_from_local_repo(revision, method, &file)
                            .unwrap_or(Err(error))
                    })?;
                Algorithm::Sha256.hash_file(&file, &*task)?
            }
        };
        // Unpacking checks an archive of the repository.
        if !method.is_tree_of_repository() {
            check_whole(&file, url.path())
                .with_context(|| format!("cannot use {}", shown(&url)))?;
        }
        fs::write(&receipt, receipt_for(&hash))
            .with_context(|| format!("cannot write {}", receipt.display()))?;
        Ok(Download {
            slot,
            file,
            receipt,
            task,
            hash,
        })
    }

    /// A directory of mirrors has no archives, but git makes the same tree. `None` where that does not apply.
    fn archive_from_local_repo(
        &self,
        revision: &Revision,
        method: &Method,
        file: &Path,
    ) -> Option<Result<()>> {
        let applies = self.settings.git_url.scheme() == "file" && method.is_tree_of_repository();
        let repo = self
            .clone_url(&revision.repo)
            .ok()?
            .to_file_path()
            .ok()
            .filter(|repo| applies && repo.is_dir())?;
        let git = self.git(Some(&repo)).args([
            "archive",
            "--format=tar",
            "--prefix=source/",
            &revision.git_ref(),
        ]);
        Some(git.stream(|mut tar| {
            io::copy(&mut tar, &mut File::create(file)?).context("cannot write to the cache")?;
            Ok(())
        }))
    }
}

/// Changes when a file does, without reading any.
fn listing_digest(tree: &Path) -> Result<Vec<u8>> {
    let mut digest = Sha256::new();
    for entry in walkdir::WalkDir::new(tree).sort_by_file_name() {
        let entry = entry?;
        let metadata = entry.metadata()?;
        digest.update(format!(
            "{:?}",
            (
                entry.file_name(),
                entry.depth(),
                metadata.len(),
                metadata.modified()?
            )
        ));
    }
    Ok(digest.finalize().to_vec())
}

impl Download {
    /// Unpacks as `fetchzip` does, and hands the tree to `read`.
    pub fn unpacked<T>(&self, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let directory = self.slot.fresh(UNPACKED)?;
        let outcome = self
            .unpack_into(&directory)
            .context("cannot unpack the archive")
            .and_then(|root| read(&root));
        if outcome.is_err() {
            // The next run downloads it again.
            fs::remove_file(&self.receipt)?;
        }
        fs::remove_dir_all(&directory)
            .with_context(|| format!("cannot remove {}", directory.display()))?;
        outcome
    }

    /// Like `unpacked`, but the tree stays in the cache, and may be read while this lives.
    pub fn kept_tree(&self) -> Result<PathBuf> {
        let name = format!("tree-{}", file_name_for(&self.hash));
        let (tree, receipt) = (
            self.slot.directory.join(&name),
            self.slot.directory.join(format!("receipt-{name}")),
        );
        if fs::read(&receipt)
            .ok()
            .zip(listing_digest(&tree).ok())
            .is_none_or(|(kept, found)| kept != found)
        {
            self.slot.fresh(&name)?;
            self.unpacked(|root| Ok(fs::rename(root, &tree)?))?;
            fs::write(&receipt, listing_digest(&tree)?)
                .with_context(|| format!("cannot write {}", receipt.display()))?;
        }
        Ok(tree)
    }

    fn unpack_into(&self, directory: &Path) -> Result<PathBuf> {
        let mut extractor = Extractor::new(directory, Strictness::AsFetchzip, &*self.task);
        extractor.add(&self.file)?;
        extractor.finish()?;
        match directory
            .read_dir()?
            .collect::<io::Result<Vec<_>>>()?
            .as_slice()
        {
            [only] if only.file_type()?.is_dir() => Ok(only.path()),
            _ => bail!("it does not hold exactly one top directory"),
        }
    }
}
