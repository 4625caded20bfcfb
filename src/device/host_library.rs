//! The device code that is embedded in a host library.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use anyhow::{Context, Result, ensure};

use super::DeviceCode;
use super::bundle::{self, BundleDepth};
use super::elf::ElfFile;
use crate::model::gpu::Target;

pub const SECTION: &str = ".hip_fatbin";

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
