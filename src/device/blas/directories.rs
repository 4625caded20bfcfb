//! Splitting a Tensile library directory by target, and joining such directories.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::device::tensile::owner;
use crate::disk::nar::hash_tree;
use crate::disk::{entries_below, lock_directory, remove_if_present};
use crate::progress::Progress;

#[derive(Serialize)]
pub struct Written {
    pub name: String,
    pub files: usize,
    pub bytes: u64,
}

/// What a directory is to hold: each relative path, with where it is copied from.
type Contents = BTreeMap<PathBuf, PathBuf>;

/// Files that name no target, such as the older fallback files, go to every shard.
pub fn split(library: &Path, out: &Path, progress: &dyn Progress) -> Result<Vec<Written>> {
    let owned: Vec<_> = entries_below(library)?
        .into_iter()
        .map(|path| (owner(&path).map(|target| target.processor), path))
        .collect();
    let targets: BTreeSet<&String> = owned
        .iter()
        .filter_map(|(target, _)| target.as_ref())
        .collect();
    ensure!(
        !targets.is_empty(),
        "no file in {} names a GPU target; is it a Tensile library directory?",
        library.display()
    );
    publish(out, &[library], progress, |staging| {
        let shard = |target: &&String| {
            let wanted = owned
                .iter()
                .filter(|(owner, _)| owner.as_ref().is_none_or(|owner| owner == *target));
            copy_all(
                &wanted
                    .map(|(_, path)| (path.clone(), library.join(path)))
                    .collect(),
                &staging.join(target),
                target,
            )
        };
        targets.iter().map(shard).collect()
    })
}

pub fn join(shards: &[PathBuf], out: &Path, progress: &dyn Progress) -> Result<Written> {
    let (mut contents, mut clashes) = (Contents::new(), Vec::new());
    for shard in shards {
        for path in entries_below(shard)? {
            let source = shard.join(&path);
            let first = contents.entry(path).or_insert_with(|| source.clone());
            if *first != source
                && !same_content(first, &source)
                    .with_context(|| format!("cannot compare {}", source.display()))?
            {
                clashes.push(format!("\n  {} and {}", first.display(), source.display()));
            }
        }
    }
    ensure!(
        clashes.is_empty(),
        "nothing was written, because these files have one name and different contents:{}",
        clashes.concat()
    );
    ensure!(!contents.is_empty(), "the shards are empty");
    let inputs: Vec<&Path> = shards.iter().map(PathBuf::as_path).collect();
    publish(out, &inputs, progress, |staging| {
        copy_all(&contents, staging, &out.to_string_lossy())
    })
}

fn same_content(a: &Path, b: &Path) -> Result<bool> {
    let (kind_a, kind_b) = (a.symlink_metadata()?, b.symlink_metadata()?);
    if kind_a.is_symlink() && kind_b.is_symlink() {
        return Ok(a.read_link()? == b.read_link()?);
    }
    if !(kind_a.is_file() && kind_b.is_file() && kind_a.len() == kind_b.len()) {
        return Ok(kind_a.is_dir() && kind_b.is_dir());
    }
    let (mut a, mut b) = (
        BufReader::new(File::open(a)?),
        BufReader::new(File::open(b)?),
    );
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let size = left.len().min(right.len());
        if size == 0 || left[..size] != right[..size] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(size);
        b.consume(size);
    }
}

fn copy_all(contents: &Contents, directory: &Path, name: &str) -> Result<Written> {
    fs::create_dir_all(directory)?;
    let mut written = Written {
        name: name.to_owned(),
        files: 0,
        bytes: 0,
    };
    for (relative, source) in contents {
        written
            .copy(source, &directory.join(relative))
            .with_context(|| format!("cannot copy {}", source.display()))?;
    }
    Ok(written)
}

impl Written {
    fn copy(&mut self, source: &Path, target: &Path) -> Result<()> {
        let kind = source.symlink_metadata()?;
        self.files += usize::from(!kind.is_dir());
        if kind.is_dir() {
            fs::create_dir(target)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(source.read_link()?, target)?;
        } else if kind.is_file() {
            self.bytes += fs::copy(source, target)?;
        } else {
            bail!("it is neither a file, a directory nor a link");
        }
        Ok(())
    }
}

/// Fills a directory beside `out` and renames it, so that `out` is whole or absent.
fn publish<T>(
    out: &Path,
    inputs: &[&Path],
    progress: &dyn Progress,
    fill: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let out = out.canonicalize().or_else(|_| std::path::absolute(out))?;
    let (parent, name) = out
        .parent()
        .zip(out.file_name())
        .with_context(|| format!("{} cannot be the output", out.display()))?;
    let nearest = out
        .ancestors()
        .find_map(|directory| directory.canonicalize().ok())
        .unwrap_or_default();
    for input in inputs {
        ensure!(
            !nearest.starts_with(input.canonicalize()?),
            "the output {} is inside the input {}",
            out.display(),
            input.display()
        );
    }
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    let _lock = lock_directory(parent, progress)?;
    // One fixed name, so that the next run clears what a killed one left.
    let staging = parent.join(format!(".{}.rocm-scope-partial", name.to_string_lossy()));
    let outcome =
        stage(&staging, &out, fill).with_context(|| format!("cannot write {}", out.display()));
    remove_if_present(&staging).with_context(|| format!("cannot remove {}", staging.display()))?;
    outcome
}

/// An `out` that already holds the same is left as it is.
fn stage<T>(staging: &Path, out: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    remove_if_present(staging)?;
    fs::create_dir(staging)?;
    let value = fill(staging)?;
    if let Err(error) = fs::rename(staging, out) {
        ensure!(out.symlink_metadata().is_ok(), error);
        ensure!(
            out.is_dir() && hash_tree(out)? == hash_tree(staging)?,
            "it exists and holds something else; name a new or empty directory"
        );
    }
    Ok(value)
}
