//! The host library's own GPU code, be it in the file or in kernel packs.

use std::path::Path;

use anyhow::Result;

use super::Blas;
use crate::device::elf::ElfFile;
use crate::device::marker::{Marker, Packs};
use crate::device::{DeviceCode, host_library};
use crate::model::gpu::Target;

pub enum LibraryCode {
    Embedded(Vec<Vec<DeviceCode>>),
    Packed(Marker, Packs),
}

/// What the library has for one GPU.
pub struct Coverage {
    /// How many the library has in all.
    pub bundles: usize,
    /// Of the code in each bundle that has some.
    pub sizes: Vec<u64>,
    /// Why no pack serves the GPU.
    pub problem: Option<String>,
}

fn size_for(target: &Target, bundle: &[DeviceCode]) -> Option<u64> {
    bundle
        .iter()
        .filter(|code| code.target.runs_on(target))
        .map(|code| code.bytes)
        .max()
}

impl LibraryCode {
    pub fn read(library: &Path, blas: Blas) -> Result<Self> {
        let file = ElfFile::open(library)?;
        Ok(match Marker::of(&file)? {
            Some(marker) => Self::Packed(marker, Packs::default()),
            // All of hipBLASLt's kernels can be in its directory.
            None if blas == Blas::Hipblaslt
                && file.section_range(host_library::SECTION)?.is_none() =>
            {
                Self::Embedded(Vec::new())
            }
            None => Self::Embedded(host_library::bundles(&file)?),
        })
    }

    pub fn coverage(&mut self, target: &Target) -> Coverage {
        let (marker, packs) = match self {
            Self::Packed(marker, packs) => (marker, packs),
            Self::Embedded(bundles) => {
                let sizes = bundles
                    .iter()
                    .filter_map(|bundle| size_for(target, bundle))
                    .collect();
                return Coverage {
                    bundles: bundles.len(),
                    sizes,
                    problem: None,
                };
            }
        };
        let wanted = &marker.bundle_numbers;
        match marker.code_for(target, packs) {
            Ok(mut found) => {
                found.retain(|number, _| wanted.is_empty() || wanted.contains(number));
                let sizes = found
                    .values()
                    .filter_map(|bundle| size_for(target, bundle))
                    .collect();
                Coverage {
                    bundles: wanted.len().max(found.len()),
                    sizes,
                    problem: None,
                }
            }
            Err(error) => Coverage {
                bundles: wanted.len(),
                sizes: Vec::new(),
                problem: Some(format!("{error:#}")),
            },
        }
    }

    pub fn pack_bytes(&self) -> u64 {
        match self {
            Self::Embedded(_) => 0,
            Self::Packed(_, packs) => packs.bytes(),
        }
    }
}
