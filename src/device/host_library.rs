//! Finding `librocblas.so`, and listing the device code in it.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::DeviceCode;
use super::bundle::{self, BundleDepth};
use super::elf::ElfFile;
use crate::model::gpu::Target;

const SECTION: &str = ".hip_fatbin";

/// The real file, since rocBLAS looks for its kernels beside that.
pub fn find(prefix: &Path) -> Result<PathBuf> {
    ensure!(prefix.is_dir(), "{} is not a directory", prefix.display());
    let may_lead_there =
        |name: &str| name.starts_with("lib") || name == "usr" || name.contains("-linux-");
    let walk = WalkDir::new(prefix)
        .max_depth(4)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let found = walk
        .filter_entry(|entry| {
            entry.depth() == 0 || may_lead_there(&entry.file_name().to_string_lossy())
        })
        .flatten();
    let libraries = found.filter(|entry| {
        entry.file_type().is_file()
            && entry
                .file_name()
                .to_string_lossy()
                .starts_with("librocblas.so")
    });
    let nearest = libraries
        .min_by_key(walkdir::DirEntry::depth)
        .with_context(|| format!("there is no librocblas.so under {}", prefix.display()))?;
    Ok(nearest.path().canonicalize()?)
}

/// The Tensile library directory: where rocBLAS looks, or below a version as Debian has it.
pub fn kernels_beside(library: &Path) -> Option<PathBuf> {
    let beside = library.parent()?;
    let mut versions: Vec<PathBuf> = beside
        .join("rocblas")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path().join("library"))
        .collect();
    versions.sort();
    let usual = ["rocblas/library", "library", "../rocblas/library"]
        .map(|directory| beside.join(directory));
    usual
        .into_iter()
        .chain(versions.into_iter().rev())
        .find(|directory| directory.is_dir())
}

/// The code in each bundle.
pub fn bundles(file: &ElfFile) -> Result<Vec<Vec<DeviceCode>>> {
    let library = &file.path;
    let (start, size) = file
        .section_range(SECTION)?
        .with_context(|| format!("it has no {SECTION} section, and so no GPU code"))?;
    let end = start
        .checked_add(size)
        .filter(|end| library.metadata().is_ok_and(|file| *end <= file.len()));
    let end =
        end.with_context(|| format!("its {SECTION} section reaches past the end of the file"))?;
    let (mut file, mut position, mut bundles) =
        (BufReader::new(File::open(library)?), start, Vec::new());
    while position < end {
        file.seek(SeekFrom::Start(position))?;
        let buffered = file.fill_buf()?;
        ensure!(!buffered.is_empty(), "it shrank while it was read");
        // Zeros pad each bundle to its alignment.
        let padding = buffered.iter().take_while(|byte| **byte == 0).count() as u64;
        position += padding;
        if padding == 0 {
            let bundle = bundle::read(&mut file, end - position, BundleDepth::Listing)
                .with_context(|| format!("at byte {position}"))?;
            position += bundle.length;
            bundles.push(
                bundle
                    .entries
                    .iter()
                    .filter_map(|entry| {
                        Some(DeviceCode {
                            target: Target::named_in(&entry.id)?,
                            bytes: entry.size,
                        })
                    })
                    .collect(),
            );
        }
    }
    ensure!(!bundles.is_empty(), "its {SECTION} section is empty");
    Ok(bundles)
}
