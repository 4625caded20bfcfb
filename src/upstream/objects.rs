//! A revision's files as git stores them. Writing them all out would take longer than fetching them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::checkout::{Checkout, FETCHED_REF};
use crate::disk::remove_if_present;
use crate::model::Cone;
use crate::progress::Task;

const FEWEST_WORTH_A_REQUEST: usize = 500;
const CONVERTED_FOLDER: &str = "converted";
/// Without configuration, only these make git write other bytes than it stores.
const CONVERTING_ATTRIBUTES: [&str; 3] = ["eol", "ident", "working-tree-encoding"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Plain,
    Executable,
    Link,
    Submodule,
}

pub(super) struct Entry {
    pub path: PathBuf,
    pub mode: Mode,
    pub object: String,
    pub size: u64,
    /// Such a file is written out, below `StoredTree::converted`.
    pub is_converted: bool,
}

impl Entry {
    /// From a record of `ls-tree`.
    fn parse(record: &[u8]) -> Option<Self> {
        let tab = record.iter().position(|byte| *byte == b'\t')?;
        let mut words = str::from_utf8(&record[..tab]).ok()?.split(' ');
        Some(Self {
            mode: match words.next()? {
                "100755" => Mode::Executable,
                "120000" => Mode::Link,
                "160000" => Mode::Submodule,
                _ => Mode::Plain,
            },
            object: words.nth(1)?.to_owned(),
            path: OsStr::from_bytes(&record[tab + 1..]).into(),
            size: 0,
            is_converted: false,
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// The files of a cone, all fetched.
pub struct StoredTree<'c> {
    pub(super) checkout: &'c Checkout<'c>,
    /// In the order of their paths.
    pub(super) entries: Vec<Entry>,
    pub(super) converted: PathBuf,
}

impl Checkout<'_> {
    /// Fetches the files of `cone`, and hands them to `read`.
    pub fn read_stored<T>(
        &mut self,
        cone: &Cone,
        read: impl Fn(&StoredTree<'_>) -> Result<T>,
    ) -> Result<T> {
        self.refetching_on_error(|this| {
            let mut tree = StoredTree {
                checkout: this,
                entries: this.entries_in(cone)?,
                converted: this.slot.fresh(CONVERTED_FOLDER)?,
            };
            tree.fetch(&*this.start("getting the files of"))?;
            tree.write_converted()?;
            let outcome = read(&tree);
            remove_if_present(&tree.converted)
                .with_context(|| format!("cannot remove {}", tree.converted.display()))?;
            outcome
        })
    }

    fn entries_in(&self, cone: &Cone) -> Result<Vec<Entry>> {
        let listing = self.git(["ls-tree", "-r", "-z", FETCHED_REF]);
        let mut entries = listing.without_lazy_fetch().stream(|stdout| {
            let (mut entries, mut last) = (Vec::new(), (PathBuf::new(), true));
            for record in BufReader::new(stdout).split(0) {
                let entry = Entry::parse(&record?).context("git lists a file in an unknown way")?;
                // Neighbours mostly share their folder.
                if entry.folder().as_os_str() != last.0.as_os_str() {
                    last = (entry.folder().into(), cone.has_files_of(entry.folder()));
                }
                entries.extend(last.1.then_some(entry));
            }
            Ok(entries)
        })?;
        for Entry { path, .. } in &entries {
            let is_refused = |name: &OsStr| name.eq_ignore_ascii_case(".git") || name == "..";
            ensure!(
                !path.iter().any(is_refused),
                "it has {}, which git does not check out",
                path.display()
            );
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// Of all objects that are here.
    fn object_sizes(&self) -> Result<HashMap<String, u64>> {
        let format = "--batch-check=%(objectname) %(objectsize)";
        let listing = self.git(["cat-file", "--batch-all-objects", "--unordered", format]);
        let size = |line: &str| {
            let (object, size) = line.split_once(' ')?;
            Some((object.to_owned(), size.parse().ok()?))
        };
        let listing = listing.without_lazy_fetch().output()?;
        Ok(listing.lines().filter_map(size).collect())
    }
}

impl StoredTree<'_> {
    fn blobs(&self) -> impl Iterator<Item = &Entry> {
        (self.entries.iter()).filter(|entry| entry.mode != Mode::Submodule)
    }

    fn fetch(&mut self, task: &dyn Task) -> Result<()> {
        let mut sizes = self.checkout.object_sizes()?;
        let (objects, mut asked) = (self.blobs().map(|entry| &*entry.object), HashSet::new());
        let lacking =
            objects.filter(|object| !sizes.contains_key(*object) && asked.insert(*object));
        let lacking = Vec::from_iter(lacking);
        if !lacking.is_empty() {
            self.checkout.point_at_upstream()?;
            // Git indexes a pack on one core, so two halves come sooner than the whole.
            let per_request = lacking.len().div_ceil(2).max(FEWEST_WORTH_A_REQUEST);
            (lacking.par_chunks(per_request)).try_for_each(|some| self.request(some, task))?;
            sizes = self.checkout.object_sizes()?;
        }
        for entry in &mut self.entries {
            entry.size = sizes.get(&entry.object).copied().unwrap_or(0);
        }
        Ok(())
    }

    /// As git asks for the files of a checkout.
    fn request(&self, objects: &[&str], task: &dyn Task) -> Result<()> {
        (self.checkout.git([]))
            .setting(("fetch.negotiationAlgorithm", "noop"))
            .args(["fetch", "--progress", "--no-tags", "--no-write-fetch-head"])
            .args(["--recurse-submodules=no", "--filter=blob:none"])
            .args(["--stdin", "origin"])
            .input(objects.join("\n"))
            .reporting_to(task)
            .output()
            .map(drop)
    }

    /// Has git write the files that an attribute converts. The index and the work tree are apart from the checkout's.
    fn write_converted(&mut self) -> Result<()> {
        let files = || self.blobs().filter(|entry| entry.mode != Mode::Link);
        if !files().any(|entry| entry.path.ends_with(".gitattributes")) {
            return Ok(());
        }
        let index = tempfile::tempdir_in(&self.converted)?;
        let git = |arguments: &[&str]| {
            (self.checkout.git([]))
                .writing_to(&self.converted, &index.path().join("index"))
                .args(arguments)
        };
        let record = |head: &str, path: &Path| {
            [head.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
        };
        let index_records = self.blobs().flat_map(|entry| {
            let mode = match entry.mode {
                Mode::Executable => 100755,
                Mode::Link => 120000,
                _ => 100644,
            };
            record(&format!("{mode} {}\t", entry.object), &entry.path)
        });
        git(&["update-index", "-z", "--index-info"])
            .input(Vec::from_iter(index_records))
            .output()?;

        let mut answers = Vec::new();
        git(&["check-attr", "--cached", "--stdin", "-z"])
            .args(CONVERTING_ATTRIBUTES)
            .input(Vec::from_iter(files().flat_map(|it| record("", &it.path))))
            .records(|word| answers.push(word.to_vec()))?;
        let converted: BTreeSet<&Path> = answers
            .chunks_exact(3)
            .filter(|answer| !matches!(&*answer[2], b"unspecified" | b"unset" | b"lf"))
            .map(|answer| Path::new(OsStr::from_bytes(&answer[0])))
            .collect();
        git(&["checkout-index", "-z", "--stdin"])
            .input(Vec::from_iter(
                converted.iter().flat_map(|it| record("", it)),
            ))
            .output()?;
        for entry in &mut self.entries {
            entry.is_converted = converted.contains(&*entry.path);
        }
        Ok(())
    }

    /// Hands `read` a reader of `entries`' stored bytes, which must be asked for in that order.
    pub(super) fn read_blobs<'e, T>(
        &self,
        entries: impl Iterator<Item = &'e Entry>,
        read: impl FnOnce(&mut Blobs<'_>) -> Result<T>,
    ) -> Result<T> {
        let objects = String::from_iter(entries.flat_map(|entry| [&*entry.object, "\n"]));
        (self.checkout.git(["cat-file", "--batch", "--buffer"]))
            .without_lazy_fetch()
            .input(objects)
            .stream(|stdout| {
                let mut stdout = BufReader::with_capacity(crate::disk::nar::CHUNK_BYTES, stdout);
                read(&mut Blobs(&mut stdout))
            })
    }

    /// The stored bytes of the file at `path`, if the cone has one.
    pub fn bytes(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let read = |entry| {
            self.read_blobs([entry].into_iter(), |blobs| {
                blobs.next(entry, |content| {
                    let mut bytes = Vec::new();
                    content.take(entry.size).read_to_end(&mut bytes)?;
                    Ok(bytes)
                })
            })
        };
        let entry = self.blobs().find(|entry| entry.path == path);
        entry.map(read).transpose()
    }
}

/// The output of `cat-file --batch`.
pub(super) struct Blobs<'r>(&'r mut dyn BufRead);

impl Blobs<'_> {
    /// `read` must take `entry.size` bytes.
    pub fn next<T>(
        &mut self,
        entry: &Entry,
        read: impl FnOnce(&mut dyn BufRead) -> std::io::Result<T>,
    ) -> Result<T> {
        let mut header = String::new();
        self.0.read_line(&mut header)?;
        ensure!(
            header == format!("{} blob {}\n", entry.object, entry.size),
            "git does not have {}: {}",
            entry.path.display(),
            header.trim()
        );
        let value = read(self.0)?;
        self.0.read_exact(&mut [0])?;
        Ok(value)
    }
}
