//! The directory of unpacked SDKs. A tree appears there whole or not at all, under a name that only its pin gives.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use super::SdkPin;
use super::unpack::unpack;
use crate::disk::{
    Algorithm, check_whole, file_name_for, is_archive, lock_directory, remove_if_present,
};
use crate::http::resume::PartialDownload;
use crate::model::BINARIES;
use crate::progress::Progress;
use crate::text::short_digest;
use crate::upstream::Upstream;

/// Holds the tree's own name, so that a copy which the user made is not taken for ours.
const RECEIPT: &str = ".rocm-scope-sdk";
/// A directory in the tree, with a file for each project that has fetched it.
const USERS: &str = ".rocm-scope-users";
/// Starts the names of downloads, and of trees that are being unpacked or removed.
const WORK: &str = ".rocm-scope-work-";

pub struct SdkStore(pub PathBuf);

/// A scope, or this program's own pins where there is none. Several may share the directory.
pub struct Project<'p> {
    pub scope: Option<&'p Path>,
    /// All that it pins now. With `None`, no tree is given up.
    pub pins: Option<Vec<SdkPin>>,
}

impl Project<'_> {
    fn claim_on(&self, tree: &Path) -> PathBuf {
        let name = self.scope.map_or("bundled".to_owned(), |scope| {
            short_digest(&scope.to_string_lossy())
        });
        tree.join(USERS).join(name)
    }

    fn claim(&self, tree: &Path) -> Result<()> {
        let claim = self.claim_on(tree);
        if !claim.exists() {
            fs::create_dir_all(tree.join(USERS))?;
            fs::write(
                claim,
                format!("{}\n", self.scope.unwrap_or(Path::new("")).display()),
            )?;
        }
        Ok(())
    }

    fn has_left(&self, tree: &Path) -> bool {
        let is_of = |pin: &SdkPin| pin.directory_name().is_ok_and(|name| tree.ends_with(name));
        self.claim_on(tree).exists()
            && self
                .pins
                .as_ref()
                .is_some_and(|pins| !pins.iter().any(is_of))
    }
}

pub struct Installation {
    pub tree: PathBuf,
    /// False if it was there already.
    pub is_new: bool,
    pub removed: Vec<PathBuf>,
}

fn is_ours(tree: &Path) -> bool {
    let is_directory = tree
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir());
    is_directory
        && fs::read_to_string(tree.join(RECEIPT))
            .is_ok_and(|name| tree.file_name() == Some(name.trim_end().as_ref()))
}

fn remove(path: &Path) -> Result<()> {
    remove_if_present(path).with_context(|| format!("cannot remove {}", path.display()))
}

impl SdkStore {
    pub fn installed(&self, pin: &SdkPin) -> Result<PathBuf> {
        let tree = self.0.join(pin.directory_name()?);
        ensure!(
            is_ours(&tree),
            "the pinned SDK, {} for {}, is not in {}; run `rocm-scope sdk fetch{}`",
            pin.version,
            pin.target,
            self.0.display(),
            if pin.name == BINARIES {
                format!(" --target {} --release {}", pin.target, pin.version)
            } else {
                String::new()
            }
        );
        Ok(tree)
    }

    fn lock(&self, progress: &dyn Progress) -> Result<File> {
        fs::create_dir_all(&self.0).with_context(|| format!("cannot make {}", self.0.display()))?;
        lock_directory(&self.0, progress)
    }

    /// Downloads `url`, of which no hash is known, and returns its hash. The file stays at `download_path`.
    pub fn first_download(&self, url: &str, upstream: &Upstream<'_>) -> Result<String> {
        let _lock = self.lock(upstream.progress)?;
        let file = self.download_path(url);
        upstream.resume(
            &Url::parse(url)?,
            &PartialDownload::resume_if_versioned(&file)?,
        )?;
        ensure!(is_archive(&file)?, "{url} is neither a tarball nor a wheel");
        // Hashing and decompressing each keep a core busy, for minutes with a large SDK.
        let (whole, hash) = rayon::join(
            || check_whole(&file, url),
            || upstream.hash_file(&file, Algorithm::Sha256),
        );
        whole.with_context(|| format!("cannot use {url}"))?;
        hash
    }

    pub fn discard_download(&self, url: &str) -> Result<()> {
        remove(&self.download_path(url))
    }

    pub fn download_path(&self, url: &str) -> PathBuf {
        self.0.join(format!("{WORK}{}", file_name_for(url)))
    }

    /// Then removes the trees that only this project has fetched, and that it no longer pins.
    pub fn fetch(
        &self,
        pin: &SdkPin,
        upstream: &Upstream<'_>,
        project: &Project<'_>,
    ) -> Result<Installation> {
        let name = pin.directory_name()?;
        let (tree, _lock) = (self.0.join(&name), self.lock(upstream.progress)?);
        let is_new = !is_ours(&tree);
        if is_new {
            ensure!(
                tree.symlink_metadata().is_err(),
                "{} is in the way, and rocm-scope did not make it; move it away",
                tree.display()
            );
            self.install(pin, &name, upstream, project)?;
        }
        project.claim(&tree)?;
        Ok(Installation {
            removed: self.tidy(project)?,
            tree,
            is_new,
        })
    }

    fn install(
        &self,
        pin: &SdkPin,
        name: &str,
        upstream: &Upstream<'_>,
        project: &Project<'_>,
    ) -> Result<()> {
        let mut archives = Vec::new();
        for (file, hash) in pin.files.iter().zip(pin.hashes()?) {
            archives.push(self.download(&file.url, hash, upstream)?);
        }

        let staged = self.0.join(format!("{WORK}unpacking"));
        remove(&staged)?;
        let task = upstream.progress.start("unpacking the SDK");
        let build = || -> Result<()> {
            fs::create_dir(&staged)?;
            unpack(&archives, &staged, &*task)?;
            remove(&staged.join(RECEIPT))?;
            remove(&staged.join(USERS))?;
            project.claim(&staged)?;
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
        let algorithm = Algorithm::of(expected)?;
        let was_begun = file.exists();
        if was_begun && upstream.hash_file(&file, algorithm)? == expected {
            return Ok(file);
        }
        let download = || {
            upstream.resume(&parsed, &PartialDownload::resume(&file))?;
            upstream.hash_file(&file, algorithm)
        };
        let mut found = download()?;
        if found != expected && was_begun {
            upstream
                .progress
                .note("what an earlier run left does not fit the rest; starting again");
            remove(&file)?;
            found = download()?;
        }
        if found != expected {
            remove(&file)?;
            bail!("{url} has the hash {found}, but the pin says {expected}; nothing was installed");
        }
        Ok(file)
    }

    /// Returns the stale trees that were removed.
    fn tidy(&self, project: &Project<'_>) -> Result<Vec<PathBuf>> {
        let mut entries = self
            .0
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        entries.sort();
        let (work, trees): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(WORK))
        });
        work.iter().try_for_each(|path| remove(path))?;
        let mut stale = Vec::new();
        for tree in trees
            .into_iter()
            .filter(|tree| is_ours(tree) && project.has_left(tree))
        {
            if tree.join(USERS).read_dir()?.count() > 1 {
                remove(&project.claim_on(&tree))?;
                continue;
            }
            // Renamed first, so that a killed run leaves no half tree that looks whole.
            let doomed = self.0.join(format!("{WORK}removing"));
            fs::rename(&tree, &doomed)
                .with_context(|| format!("cannot remove {}", tree.display()))?;
            remove(&doomed)?;
            stale.push(tree);
        }
        Ok(stale)
    }
}
