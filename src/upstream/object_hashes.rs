//! What nixpkgs' `fetchgit` gives for each of several cones, from one pass over their files.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::objects::{Blobs, Entry, Mode, StoredTree};
use crate::disk::nar::{self, Nar};
use crate::model::Cone;
use crate::threads::reader_count;

/// Entries that follow each other in one directory, which a cone takes all or none of.
struct Stretch<'t> {
    entries: &'t [Entry],
    /// For each cone.
    is_taken: Vec<bool>,
}

fn is_read_from_git(entry: &Entry) -> bool {
    entry.mode != Mode::Submodule && !entry.is_on_disk
}

/// The cones' indexes, in one share for each thread, of about equal bytes.
fn shares(stretches: &[Stretch<'_>], cones: usize) -> Vec<Vec<usize>> {
    let bytes_of = |cone: usize| {
        let taken = stretches.iter().filter(|stretch| stretch.is_taken[cone]);
        let entries = taken.flat_map(|stretch| stretch.entries);
        entries.map(|entry| entry.size).sum::<u64>()
    };
    let mut largest_first = Vec::from_iter((0..cones).map(|cone| (Reverse(bytes_of(cone)), cone)));
    largest_first.sort();
    let mut shares = vec![(0, Vec::new()); reader_count().min(cones)];
    for (Reverse(bytes), cone) in largest_first {
        if let Some((load, share)) = shares.iter_mut().min() {
            *load += bytes;
            share.push(cone);
        }
    }
    shares.into_iter().map(|(_, share)| share).collect()
}

impl StoredTree<'_> {
    /// Each of `cones` lies within the fetched one. Submodules are empty directories, unless
    /// `with_submodules`, which needs a tree that was populated with them.
    pub fn hashes(&self, cones: &[Cone], with_submodules: bool) -> Result<Vec<String>> {
        let is_in_all = |entry: &Entry| entry.comes_with_any_cone(with_submodules);
        let takes =
            |cone: &Cone, entry: &Entry| is_in_all(entry) || cone.has_files_of(entry.directory());
        let go_together =
            |a: &Entry, b: &Entry| a.directory() == b.directory() && is_in_all(a) == is_in_all(b);
        let stretches = Vec::from_iter(self.entries.chunk_by(go_together).map(|entries| Stretch {
            entries,
            is_taken: Vec::from_iter(cones.iter().map(|cone| takes(cone, &entries[0]))),
        }));
        let hashed: Result<Vec<_>> = shares(&stretches, cones.len())
            .par_iter()
            .map(|share| self.hash_share(&stretches, share, with_submodules))
            .collect();
        let mut hashed = hashed?.concat();
        hashed.sort();
        Ok(hashed.into_iter().map(|(_, hash)| hash).collect())
    }

    /// A file is unpacked once, however many of the cones in `share` take it.
    fn hash_share(
        &self,
        stretches: &[Stretch<'_>],
        share: &[usize],
        with_submodules: bool,
    ) -> Result<Vec<(usize, String)>> {
        let is_wanted = |stretch: &&Stretch<'_>| share.iter().any(|&cone| stretch.is_taken[cone]);
        let wanted = Vec::from_iter(stretches.iter().filter(is_wanted));
        let entries = wanted.iter().flat_map(|stretch| stretch.entries);
        let mut archives = Vec::from_iter(share.iter().map(|&cone| (cone, Nar::new())));
        self.read_blobs(entries.filter(|entry| is_read_from_git(entry)), |blobs| {
            for stretch in &wanted {
                let takers = archives.iter_mut().filter(|it| stretch.is_taken[it.0]);
                let mut takers = Vec::from_iter(takers.map(|(_, nar)| nar));
                for entry in stretch.entries {
                    self.add(entry, blobs, &mut takers)?;
                    if with_submodules && entry.mode == Mode::Submodule {
                        nar::add_directory_from_disk(
                            &mut takers,
                            &self.on_disk,
                            &entry.path,
                            Some(".git"),
                        )?;
                    }
                }
            }
            Ok(())
        })?;
        let hashes = archives.into_iter().map(|(cone, nar)| (cone, nar.finish()));
        Ok(hashes.collect())
    }

    fn add(&self, entry: &Entry, blobs: &mut Blobs<'_>, takers: &mut [&mut Nar]) -> Result<()> {
        if entry.is_on_disk && entry.mode != Mode::Submodule {
            return nar::add_from_disk(takers, &self.on_disk, &entry.path).with_context(|| {
                format!("cannot hash {}", self.on_disk.join(&entry.path).display())
            });
        }
        for nar in takers.iter_mut() {
            match entry.mode {
                Mode::Submodule => nar.directory(&entry.path),
                Mode::Link => nar.link(&entry.path, entry.size),
                mode => nar.file(&entry.path, mode == Mode::Executable, entry.size),
            }
        }
        if is_read_from_git(entry) {
            blobs.next(entry, |content| nar::fill(takers, content, entry.size))?;
        }
        Ok(())
    }
}
