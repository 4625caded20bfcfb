//! Checks each library of an SDK, and each program that has kernel packs. None is loaded.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::loader::Loader;
use super::{Item, Sdk};
use crate::device::elf::ElfFile;
use crate::device::kpack::UnknownFormat;
use crate::device::marker::{Marker, Packs, needs_kernels};
use crate::model::gpu::Target;

#[derive(Default)]
pub struct LibraryReport {
    /// One for each file that has a problem or a warning.
    pub items: Vec<Item>,
    pub checked: usize,
    pub with_packs: usize,
    /// The GPUs whose packs were looked for.
    pub targets: Vec<Target>,
}

/// A file, with all that is wrong with it so far.
struct Binary {
    path: PathBuf,
    marker: Option<Marker>,
    problems: Vec<String>,
    warnings: Vec<String>,
}

/// Without `targets`, the GPUs count that any library has a pack for.
pub fn check(sdk: &Sdk, targets: Option<Vec<Target>>) -> Result<LibraryReport> {
    let loader = Loader::of_this_machine();
    let binaries = Vec::from_iter(
        candidates(sdk)?
            .iter()
            .filter_map(|path| Binary::read(path, &loader)),
    );
    let markers = || binaries.iter().filter_map(|binary| binary.marker.as_ref());
    let targets = targets.unwrap_or_else(|| {
        Vec::from_iter(BTreeSet::from_iter(
            markers().flat_map(Marker::gpus_with_packs),
        ))
    });
    let mut report = LibraryReport {
        checked: binaries.len(),
        with_packs: markers().count(),
        ..LibraryReport::default()
    };

    let mut packs = Packs::default();
    for mut binary in binaries {
        binary.check_packs(&targets, &mut packs);
        report.items.extend(binary.into_item());
    }
    Ok(LibraryReport { targets, ..report })
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn is_named_as_library(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".so") || name.contains(".so.")
}

fn is_candidate(entry: &DirEntry) -> bool {
    let is_executable =
        || std::fs::metadata(entry.path()).is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
    entry.file_type().is_file() && (is_named_as_library(entry.path()) || is_executable())
}

/// Each real file once. A tree that only links to the SDK's directories leads to them through `lib`.
fn candidates(sdk: &Sdk) -> Result<BTreeSet<PathBuf>> {
    let real_root = sdk
        .root
        .join("lib")
        .canonicalize()
        .ok()
        .and_then(|lib| Some(lib.parent()?.to_owned()));
    let tree = sdk.tree.canonicalize()?;
    let elsewhere = real_root.filter(|root| !root.starts_with(&tree));
    let mut files = BTreeSet::new();
    for entry in [tree].into_iter().chain(elsewhere).flat_map(WalkDir::new) {
        let entry = entry?;
        if is_candidate(&entry) {
            files.insert(entry.into_path());
        }
    }
    Ok(files)
}

impl Binary {
    /// `None` for a file that is neither a host's library nor a program with packs.
    fn read(path: &Path, loader: &Loader) -> Option<Self> {
        let mut binary = Self {
            path: path.to_owned(),
            marker: None,
            problems: Vec::new(),
            warnings: Vec::new(),
        };
        match ElfFile::open(path) {
            Ok(file) if file.is_blank() => binary
                .problems
                .push("it is empty, or starts with zeros".to_owned()),
            Ok(file) if !file.has_magic() || file.is_for_another_machine() => return None,
            Ok(file) => binary.inspect(&file, loader),
            Err(error) => binary.problems.push(format!("{error:#}")),
        }
        (binary.marker.is_some() || is_named_as_library(path)).then_some(binary)
    }

    fn inspect(&mut self, file: &ElfFile, loader: &Loader) {
        match file.check_program_headers().and_then(|()| file.links()) {
            Ok(links) => {
                let lacking = loader.unresolved(&links);
                self.problems.extend(
                    lacking
                        .iter()
                        .map(|name| format!("it needs {name}, which is not found")),
                );
            }
            Err(error) => self.problems.push(format!("{error:#}")),
        }
        match Marker::of(file) {
            Ok(marker) => self.marker = marker,
            Err(error) => self.note(&error),
        }
    }

    fn check_packs(&mut self, targets: &[Target], packs: &mut Packs) {
        let Some(marker) = &self.marker else { return };
        if targets.is_empty() {
            self.problems
                .push("its code is in kernel packs, and the SDK has none".to_owned());
        }
        let name = file_name(&self.path);
        let needed = targets.iter().filter(|gpu| needs_kernels(&name, gpu));
        let errors = Vec::from_iter(needed.filter_map(|gpu| marker.code_for(gpu, packs).err()));
        errors.iter().for_each(|error| self.note(error));
    }

    fn note(&mut self, error: &anyhow::Error) {
        let list = if error.is::<UnknownFormat>() {
            &mut self.warnings
        } else {
            &mut self.problems
        };
        list.push(format!("{error:#}"));
    }

    /// `None` if there is nothing to tell.
    fn into_item(self) -> Option<Item> {
        let joined = |list: &[String]| (!list.is_empty()).then(|| list.join("; "));
        let (problem, warning) = (joined(&self.problems), joined(&self.warnings));
        (problem.is_some() || warning.is_some()).then(|| Item {
            name: file_name(&self.path),
            path: self.path.display().to_string(),
            sha256: None,
            problem,
            warning,
        })
    }
}
