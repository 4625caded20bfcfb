//! The section by which a library names its kernel packs, and the search that the runtime makes for them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::DeviceCode;
use super::elf::ElfFile;
use super::kpack::{Pack, UnknownFormat, from_message_pack};
use crate::model::gpu::{TABLE, Target};
use crate::text::normalized;

const MARKER_SECTION: &str = ".rocm_kpack_ref";
const PLACEHOLDER: &str = "@GFXARCH@";
/// It has one entry for each bundle: a magic number, the marker's address, and the bundle's number.
const WRAPPER_SECTION: &str = ".hipFatBinSegment";
const WRAPPER_BYTES: usize = 24;
const WRAPPER_MAGIC: &[u8] = b"HIPK";

pub struct Marker {
    /// From the directory of the real file, since the runtime resolves links.
    patterns: Vec<PathBuf>,
    name: String,
    /// The bundles that the library asks for. Empty if it does not say.
    pub bundle_numbers: BTreeSet<u64>,
}

#[derive(Deserialize)]
struct Stored {
    kpack_search_paths: Vec<String>,
    kernel_name: String,
}

/// Several libraries share a pack, which is read once.
#[derive(Default)]
pub struct Packs(HashMap<PathBuf, Result<Pack>>);

impl Packs {
    fn get(&mut self, path: &Path) -> Result<&Pack> {
        let read = || Pack::read(&mut File::open(path)?);
        let pack = self.0.entry(path.to_owned()).or_insert_with(read).as_ref();
        pack.map_err(|error| {
            let message = format!("cannot read {}: {error:#}", path.display());
            if error.is::<UnknownFormat>() {
                anyhow!(UnknownFormat(message))
            } else {
                anyhow!(message)
            }
        })
    }

    /// Of those that were read.
    pub fn bytes(&self) -> u64 {
        self.0
            .keys()
            .filter_map(|path| path.metadata().ok())
            .map(|file| file.len())
            .sum()
    }
}

impl Marker {
    /// `None` for a file that holds its GPU code itself, or has none.
    pub fn of(file: &ElfFile) -> Result<Option<Self>> {
        let Some(section) = file.section(MARKER_SECTION)? else {
            return Ok(None);
        };
        let unreadable = || format!("its {MARKER_SECTION} section cannot be read");
        let fields: BTreeMap<String, IgnoredAny> =
            from_message_pack(section).with_context(unreadable)?;
        ensure!(
            fields.contains_key("kernel_name") && fields.contains_key("kpack_search_paths"),
            UnknownFormat("it refers to its kernel packs in an unknown way".to_owned())
        );
        let stored: Stored = from_message_pack(section).with_context(unreadable)?;
        ensure!(
            !stored.kpack_search_paths.is_empty(),
            "its {MARKER_SECTION} section lists no kernel pack"
        );
        let (wrappers, _) = file
            .section(WRAPPER_SECTION)?
            .unwrap_or_default()
            .as_chunks::<WRAPPER_BYTES>();
        let split = wrappers
            .iter()
            .filter(|wrapper| wrapper.starts_with(WRAPPER_MAGIC));
        Ok(Some(Self {
            patterns: stored
                .kpack_search_paths
                .iter()
                .map(|path| normalized(&file.directory().join(path)))
                .collect(),
            name: stored.kernel_name,
            bundle_numbers: split
                .filter_map(|wrapper| wrapper.last_chunk())
                .map(|number| u64::from_le_bytes(*number))
                .collect(),
        }))
    }

    fn places(&self, gpu: &Target) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = Vec::new();
        for pattern in &self.patterns {
            for name in pack_names(gpu) {
                let place = pattern.to_string_lossy().replace(PLACEHOLDER, &name).into();
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }
        places
    }

    /// The library's code that runs on `gpu`, by the number of its bundle. The error says why there is none.
    pub fn code_for(
        &self,
        gpu: &Target,
        packs: &mut Packs,
    ) -> Result<BTreeMap<u64, Vec<DeviceCode>>> {
        let places = self.places(gpu);
        let present = Vec::from_iter(places.iter().filter(|place| place.is_file()));
        ensure!(
            !present.is_empty(),
            "its kernel pack for {gpu} is missing: {}",
            places[0].display()
        );
        let mut bundles: BTreeMap<u64, Vec<DeviceCode>> = BTreeMap::new();
        for place in &present {
            for (number, code) in packs.get(place)?.bundles_of(&self.name) {
                for fitting in code.iter().filter(|code| code.target.runs_on(gpu)) {
                    bundles.entry(number).or_default().push(fitting.clone());
                }
            }
        }
        ensure!(
            !bundles.is_empty(),
            "{} has none of its code for {gpu}",
            present[0].display()
        );
        Ok(bundles)
    }

    /// The GPUs for which there is a file where a pack would be.
    pub fn gpus_with_packs(&self) -> Vec<Target> {
        let all = TABLE.scope_gpus().map(|gpu| Target::plain(gpu));
        all.filter(|gpu| {
            self.patterns
                .iter()
                .any(|pattern| has_own_pack(pattern, gpu))
        })
        .collect()
    }
}

/// Every archive has all libraries, also those that AMD does not build for its GPUs.
pub fn needs_kernels(file_name: &str, gpu: &Target) -> bool {
    let name = file_name.to_lowercase();
    let name = name.strip_prefix("lib").unwrap_or(&name);
    let library = name.split('.').next().unwrap_or_default();
    TABLE.supports(TABLE.kernels_from(library), &gpu.processor)
}

fn has_own_pack(pattern: &Path, gpu: &Target) -> bool {
    let pattern = pattern.to_string_lossy();
    pattern.contains(PLACEHOLDER)
        && Path::new(&pattern.replace(PLACEHOLDER, &gpu.processor)).is_file()
}

/// What the runtime may put in place of the placeholder, the plain name first.
fn pack_names(gpu: &Target) -> Vec<String> {
    let mut names = Vec::new();
    for sramecc in ["", ":sramecc+", ":sramecc-"] {
        for xnack in ["", ":xnack+", ":xnack-"] {
            names.push(format!("{}{sramecc}{xnack}", gpu.processor));
        }
    }
    names.extend(
        TABLE
            .processor(&gpu.processor)
            .and_then(|processor| processor.generic.clone()),
    );
    names
}
