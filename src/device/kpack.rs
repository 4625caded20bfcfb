//! Kernel packs, which hold the GPU code that AMD takes out of its libraries.
//!
//! `pkgs/rocm-bin/kernel-packs` has the same rules for the builds, and both are run on
//! `tests/suite/cases/kernel-packs.toml`.
//!
//! Only the table and the frames' headers are read. No size in them is trusted with an allocation.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::DeviceCode;
use crate::model::gpu::Target;

const MAGIC: &[u8] = b"KPAK";
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 16;
const MAX_TABLE_BYTES: u64 = 64 << 20;
/// As the runtime allows.
const MAX_FRAMES: u32 = 1 << 20;
const MAX_KERNEL_BYTES: u64 = 4 << 30;
const LONGEST_ZSTD_HEADER: u64 = 18;
/// A real table nests four deep.
const MAX_NESTING: usize = 32;

/// A later ROCm may have a new format, and brings the runtime that reads it. So this is only a warning.
#[derive(Debug)]
pub struct UnknownFormat(pub String);

impl std::fmt::Display for UnknownFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UnknownFormat {}

pub struct Pack {
    /// By the name that a library's marker has, and then by the number of the bundle in that library.
    binaries: BTreeMap<String, BTreeMap<u64, Vec<DeviceCode>>>,
}

#[derive(Deserialize)]
struct Table {
    compression_scheme: Option<String>,
    /// By `NAME#N`, and then by target.
    toc: BTreeMap<String, BTreeMap<String, Kernel>>,
    zstd_offset: Option<u64>,
    zstd_size: Option<u64>,
    #[serde(default)]
    blobs: Vec<Span>,
}

#[derive(Deserialize)]
struct Kernel {
    ordinal: usize,
    original_size: u64,
}

#[derive(Deserialize)]
struct Span {
    offset: u64,
    size: u64,
}

impl Span {
    /// The error is for one that is not between the header and the table.
    fn end_before(&self, table_offset: u64) -> Result<u64> {
        let end = self
            .offset
            .checked_add(self.size)
            .filter(|end| self.offset >= HEADER_BYTES && *end <= table_offset);
        end.with_context(|| {
            format!(
                "it claims {} bytes of kernels at {}, and has them up to {table_offset}",
                self.size, self.offset
            )
        })
    }
}

pub(super) fn from_message_pack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_NESTING);
    Ok(T::deserialize(&mut reader)?)
}

fn array<const BYTES: usize>(input: &mut impl Read) -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    input.read_exact(&mut bytes).context("it is cut short")?;
    Ok(bytes)
}

impl Pack {
    pub fn read(input: &mut (impl Read + Seek)) -> Result<Self> {
        ensure!(array::<4>(input)? == MAGIC, "it is not a kernel pack");
        let version = u32::from_le_bytes(array(input)?);
        ensure!(
            version == VERSION,
            UnknownFormat(format!("it has the unknown version {version}"))
        );
        let table_offset = u64::from_le_bytes(array(input)?);
        let table = Table::read(input, table_offset)?;
        let sizes = table.kernel_sizes(input, table_offset)?;

        let mut pack = Self {
            binaries: BTreeMap::new(),
        };
        for (key, kernels) in &table.toc {
            let (name, bundle) = split_key(key);
            let code = pack
                .binaries
                .entry(name.to_owned())
                .or_default()
                .entry(bundle)
                .or_default();
            for (target, kernel) in kernels {
                kernel
                    .check(&sizes)
                    .with_context(|| format!("its kernel {key} for {target}"))?;
                code.extend(Target::named_in(target).map(|target| DeviceCode {
                    target,
                    bytes: kernel.original_size,
                }));
            }
        }
        Ok(pack)
    }

    /// Each bundle of the binary `name`, by its number.
    pub fn bundles_of(&self, name: &str) -> impl Iterator<Item = (u64, &[DeviceCode])> {
        self.binaries
            .get(name)
            .into_iter()
            .flatten()
            .map(|(number, code)| (*number, code.as_slice()))
    }
}

/// A key without a number is that of a binary's only bundle.
fn split_key(key: &str) -> (&str, u64) {
    let numbered = key
        .rsplit_once('#')
        .and_then(|(name, number)| Some((name, number.parse().ok()?)));
    numbered.unwrap_or((key, 0))
}

impl Kernel {
    fn check(&self, sizes: &[Option<u64>]) -> Result<()> {
        let Self {
            ordinal,
            original_size,
        } = *self;
        let stored = sizes
            .get(ordinal)
            .with_context(|| format!("is number {ordinal} of {}", sizes.len()))?;
        ensure!(
            (1..=MAX_KERNEL_BYTES).contains(&original_size),
            "claims {original_size} bytes"
        );
        match stored {
            Some(stored) if *stored != original_size => {
                bail!("claims {original_size} bytes, and has {stored}")
            }
            _ => Ok(()),
        }
    }
}

impl Table {
    fn read(input: &mut (impl Read + Seek), offset: u64) -> Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        ensure!(
            (HEADER_BYTES..length).contains(&offset),
            "it claims a table at {offset}, and has {length} bytes"
        );
        ensure!(
            length - offset <= MAX_TABLE_BYTES,
            "its table would have {} bytes",
            length - offset
        );
        let mut bytes = Vec::new();
        input.seek(SeekFrom::Start(offset))?;
        input.take(length - offset).read_to_end(&mut bytes)?;
        from_message_pack(&bytes).context("its table cannot be read")
    }

    /// Unpacked, by ordinal. `None` for a frame that does not state its size.
    fn kernel_sizes(
        &self,
        input: &mut (impl Read + Seek),
        table_offset: u64,
    ) -> Result<Vec<Option<u64>>> {
        match self.compression_scheme.as_deref() {
            None | Some("none") => self
                .blobs
                .iter()
                .map(|blob| blob.end_before(table_offset).map(|_| Some(blob.size)))
                .collect(),
            Some("zstd-per-kernel") => {
                let (offset, size) = self
                    .zstd_offset
                    .zip(self.zstd_size)
                    .context("its table does not say where the kernels are")?;
                frame_sizes(
                    input,
                    offset,
                    Span { offset, size }.end_before(table_offset)?,
                )
            }
            Some(other) => bail!(UnknownFormat(format!(
                "it is compressed with the unknown scheme `{other}`"
            ))),
        }
    }
}

/// Between `start` and `end` there is a count, and then each frame after its length.
fn frame_sizes(input: &mut (impl Read + Seek), start: u64, end: u64) -> Result<Vec<Option<u64>>> {
    input.seek(SeekFrom::Start(start))?;
    let count = u32::from_le_bytes(array(input)?);
    ensure!(count <= MAX_FRAMES, "it claims {count} kernels");
    let mut sizes = Vec::new();
    let mut position = start + 4;
    for ordinal in 0..count {
        input.seek(SeekFrom::Start(position))?;
        let length = u64::from(u32::from_le_bytes(array(input)?));
        position += 4 + length;
        ensure!(
            position <= end,
            "its kernel number {ordinal} reaches past the end of the kernels"
        );
        let mut header = Vec::new();
        input
            .take(length.min(LONGEST_ZSTD_HEADER))
            .read_to_end(&mut header)?;
        let size = zstd::zstd_safe::get_frame_content_size(&header).ok();
        sizes.push(size.with_context(|| format!("its kernel number {ordinal} is no zstd frame"))?);
    }
    Ok(sizes)
}
