//! The folder of unpacked SDKs. A tree appears there whole or not at all, under a name that only its pin gives.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use super::unpack::unpack;
use super::{Pin, Sdk};
use crate::progress::{Progress, lock_folder};
use crate::upstream::{Upstream, file_name_for, remove_if_present};

/// Holds the tree's own name, so that a copy which the user made is not taken for ours.
const RECEIPT: &str = ".rocm-scope-sdk";
/// Starts the names of downloads, and of trees that are being unpacked or removed.
const WORK: &str = ".rocm-scope-work-";

pub struct Store(pub PathBuf);

pub struct Fetched {
    pub sdk: Sdk,
    pub installed: bool,
    pub removed: Vec<PathBuf>,
}

fn is_ours(tree: &Path) -> bool {
    let is_folder = tree
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir());
    is_folder
        && fs::read_to_string(tree.join(RECEIPT))
            .is_ok_and(|name| tree.file_name() == Some(name.trim_end().as_ref()))
}

fn remove(path: &Path) -> Result<()> {
    remove_if_present(path).with_context(|| format!("cannot remove {}", path.display()))
}

impl Store {
    pub fn installed(&self, pin: &Pin) -> Result<Sdk> {
        let tree = self.0.join(pin.folder_name()?);
        ensure!(
            is_ours(&tree),
            "the pinned SDK, {} for {}, is not in {}; run `rocm-scope sdk fetch`",
            pin.version,
            pin.target,
            self.0.display()
        );
        Ok(Sdk::in_tree(&tree))
    }

    pub fn lock(&self, progress: &dyn Progress) -> Result<File> {
        fs::create_dir_all(&self.0).with_context(|| format!("cannot make {}", self.0.display()))?;
        lock_folder(&self.0, progress)
    }

    pub fn download_path(&self, url: &str) -> PathBuf {
        self.0.join(format!("{WORK}{}", file_name_for(url)))
    }

    pub fn fetch(&self, pin: &Pin, upstream: &Upstream<'_>, keep_stale: bool) -> Result<Fetched> {
        let name = pin.folder_name()?;
        let (tree, _lock) = (self.0.join(&name), self.lock(upstream.progress)?);
        let installed = !is_ours(&tree);
        if installed {
            ensure!(
                tree.symlink_metadata().is_err(),
                "{} is in the way, and rocm-scope did not make it; move it away",
                tree.display()
            );
            self.install(pin, &name, upstream)?;
        }
        Ok(Fetched {
            sdk: Sdk::in_tree(&tree),
            installed,
            removed: self.tidy(&tree, keep_stale)?,
        })
    }

    fn install(&self, pin: &Pin, name: &str, upstream: &Upstream<'_>) -> Result<()> {
        let download = |(file, hash): (&crate::scope::pins_file::Download, &str)| {
            self.download(&file.url, hash, upstream)
        };
        let archives = pin
            .files
            .iter()
            .zip(pin.hashes()?)
            .map(download)
            .collect::<Result<Vec<_>>>()?;

        let staged = self.0.join(format!("{WORK}unpacking"));
        remove(&staged)?;
        let task = upstream.progress.start("unpacking the SDK");
        let build = || -> Result<()> {
            fs::create_dir(&staged)?;
            unpack(&archives, &staged, &*task)?;
            remove(&staged.join(RECEIPT))?;
            fs::write(staged.join(RECEIPT), format!("{name}\n"))?;
            Ok(fs::rename(&staged, self.0.join(name))?)
        };
        let outcome = build().context("cannot unpack the SDK, so nothing was installed");
        remove(&staged)?;
        outcome
    }

    fn download(&self, url: &str, expected: &str, upstream: &Upstream<'_>) -> Result<PathBuf> {
        let (file, parsed) = (
            self.download_path(url),
            Url::parse(url).with_context(|| format!("`{url}` is no URL"))?,
        );
        let was_begun = file.exists();
        if was_begun && upstream.hash_file(&file)? == expected {
            return Ok(file);
        }
        let mut found = upstream.resume(&parsed, &file)?;
        if found != expected && was_begun {
            upstream
                .progress
                .note("what an earlier run left does not fit the rest; starting again");
            remove(&file)?;
            found = upstream.resume(&parsed, &file)?;
        }
        if found != expected {
            remove(&file)?;
            bail!("{url} has the hash {found}, but the pin says {expected}; nothing was installed");
        }
        Ok(file)
    }

    /// Returns the stale trees that were removed.
    fn tidy(&self, current: &Path, keep_stale: bool) -> Result<Vec<PathBuf>> {
        let mut entries = self
            .0
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        entries.sort();
        let (work, mut stale): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(WORK))
        });
        work.iter().try_for_each(|path| remove(path))?;
        stale.retain(|tree| !keep_stale && tree != current && is_ours(tree));
        for tree in &stale {
            // Renamed first, so that a killed run leaves no half tree that looks whole.
            let doomed = self.0.join(format!("{WORK}removing"));
            fs::rename(tree, &doomed)
                .with_context(|| format!("cannot remove {}", tree.display()))?;
            remove(&doomed)?;
        }
        Ok(stale)
    }
}
