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
const CONVERTED_DIRECTORY: &str = "converted";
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
    /// Such a file is read from below `StoredTree::on_disk`, and any other from git.
    pub is_on_disk: bool,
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
            is_on_disk: false,
        })
    }

    /// Git clones every submodule, also those outside the cone.
    pub fn comes_with_any_cone(&self, with_submodules: bool) -> bool {
        with_submodules && self.mode == Mode::Submodule
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// As input for `update-index -z --index-info`.
pub(super) fn index_records(entries: &[Entry]) -> Vec<u8> {
    let record = |entry: &Entry| {
        let mode = match entry.mode {
            Mode::Plain => 100644,
            Mode::Executable => 100755,
            Mode::Link => 120000,
            Mode::Submodule => 160000,
        };
        let head = format!("{mode} {}\t", entry.object);
        [head.as_bytes(), entry.path.as_os_str().as_bytes(), b"\0"].concat()
    };
    entries.iter().flat_map(record).collect()
}

/// The files of a cone, all fetched.
pub struct StoredTree<'c> {
    pub(super) checkout: &'c Checkout<'c>,
    /// In the order of their paths.
    pub(super) entries: &'c [Entry],
    pub(super) on_disk: PathBuf,
}

impl Checkout<'_> {
    /// Fetches the files of `cone`, and hands them to `read`.
    pub fn read_stored<T>(
        &mut self,
        cone: &Cone,
        read: impl Fn(&StoredTree<'_>) -> Result<T>,
    ) -> Result<T> {
        self.refetching_on_error(|this| {
            let mut entries = this.entries_in(cone, false)?;
            let converted = this.slot.fresh(CONVERTED_DIRECTORY)?;
            this.fetch_files(&mut entries, &*this.start("getting the files of"))?;
            this.write_converted(&mut entries, &converted)?;
            let outcome = read(&StoredTree {
                checkout: this,
                entries: &entries,
                on_disk: converted.clone(),
            });
            remove_if_present(&converted)
                .with_context(|| format!("cannot remove {}", converted.display()))?;
            outcome
        })
    }

    pub(super) fn entries_in(&self, cone: &Cone, with_submodules: bool) -> Result<Vec<Entry>> {
        let listing = self.git(["ls-tree", "-r", "-z", FETCHED_REF]);
        let mut entries = listing.without_lazy_fetch().stream(|stdout| {
            let (mut entries, mut last) = (Vec::new(), (PathBuf::new(), true));
            for record in BufReader::new(stdout).split(0) {
                let entry = Entry::parse(&record?).context("git lists a file in an unknown way")?;
                // Neighbours mostly share their directory.
                if entry.directory().as_os_str() != last.0.as_os_str() {
                    last = (
                        entry.directory().into(),
                        cone.has_files_of(entry.directory()),
                    );
                }
                let is_taken = last.1 || entry.comes_with_any_cone(with_submodules);
                entries.extend(is_taken.then_some(entry));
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

    /// Fetches those that are not here yet, and fills in their sizes.
    pub(super) fn fetch_files(&self, entries: &mut [Entry], task: &dyn Task) -> Result<()> {
        let mut sizes = self.object_sizes()?;
        let blobs = entries.iter().filter(|entry| entry.mode != Mode::Submodule);
        let (objects, mut asked) = (blobs.map(|entry| &*entry.object), HashSet::new());
        let lacking =
            objects.filter(|object| !sizes.contains_key(*object) && asked.insert(*object));
        let lacking = Vec::from_iter(lacking);
        if !lacking.is_empty() {
            self.point_at_upstream()?;
            // Git indexes a pack on one core, so two halves come sooner than the whole.
            let per_request = lacking.len().div_ceil(2).max(FEWEST_WORTH_A_REQUEST);
            (lacking.par_chunks(per_request)).try_for_each(|some| self.request(some, task))?;
            sizes = self.object_sizes()?;
        }
        for entry in entries {
            entry.size = sizes.get(&entry.object).copied().unwrap_or(0);
        }
        Ok(())
    }

    /// As git asks for the files of a checkout.
    fn request(&self, objects: &[&str], task: &dyn Task) -> Result<()> {
        self.git([])
            .setting(("fetch.negotiationAlgorithm", "noop"))
            .args(["fetch", "--progress", "--no-tags", "--no-write-fetch-head"])
            .args(["--recurse-submodules=no", "--filter=blob:none"])
            .args(["--stdin", "origin"])
            .input(objects.join("\n"))
            .reporting_to(task)
            .output()
            .map(drop)
    }

    /// Has git write the files that an attribute converts into `folder`, with an index of its own.
    fn write_converted(&self, entries: &mut [Entry], directory: &Path) -> Result<()> {
        let is_file = |entry: &&Entry| matches!(entry.mode, Mode::Plain | Mode::Executable);
        let files = || entries.iter().filter(is_file).map(|entry| &*entry.path);
        if !files().any(|path| path.ends_with(".gitattributes")) {
            return Ok(());
        }
        let index = tempfile::tempdir_in(directory)?;
        let git = |arguments: &[&str]| {
            let git = self
                .git([])
                .writing_to(directory, &index.path().join("index"));
            git.args(arguments)
        };
        git(&["update-index", "-z", "--index-info"])
            .input(index_records(entries))
            .output()?;

        let mut answers = Vec::new();
        git(&["check-attr", "--cached", "--stdin", "-z"])
            .args(CONVERTING_ATTRIBUTES)
            .input(path_records(files()))
            .records(|word| answers.push(word.to_vec()))?;
        let converted: BTreeSet<&Path> = answers
            .chunks_exact(3)
            .filter(|answer| !matches!(&*answer[2], b"unspecified" | b"unset" | b"lf"))
            .map(|answer| Path::new(OsStr::from_bytes(&answer[0])))
            .collect();
        git(&["checkout-index", "-z", "--stdin"])
            .input(path_records(converted.iter().copied()))
            .output()?;
        for entry in entries {
            entry.is_on_disk = converted.contains(&*entry.path);
        }
        Ok(())
    }
}

fn path_records<'p>(paths: impl Iterator<Item = &'p Path>) -> Vec<u8> {
    let records = paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]);
    records.flatten().copied().collect()
}

impl StoredTree<'_> {
    /// Hands `read` a reader of `entries`' stored bytes, which must be asked for in that order.
    pub(super) fn read_blobs<'e, T>(
        &self,
        entries: impl Iterator<Item = &'e Entry>,
        read: impl FnOnce(&mut Blobs<'_>) -> Result<T>,
    ) -> Result<T> {
        let objects = String::from_iter(entries.flat_map(|entry| [&*entry.object, "\n"]));
        if objects.is_empty() {
            return read(&mut Blobs(&mut std::io::empty()));
        }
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
        let is_it = |entry: &&Entry| entry.path == path && entry.mode != Mode::Submodule;
        self.entries.iter().find(is_it).map(read).transpose()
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
