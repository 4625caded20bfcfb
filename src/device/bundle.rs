//! Clang's offload bundles, plain and compressed. No size in a header is trusted with an allocation.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, bail, ensure};

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const MAX_ENTRIES: u64 = 1024;
const MAX_ID_BYTES: u64 = 1024;
/// zstd may keep this much of a bundle, as a power of two. Only what is decoded is ever touched.
const MAX_WINDOW_LOG: u32 = 30;
/// Enough of an entry to tell what it is.
const HEAD_BYTES: u64 = 64;

pub struct BundleEntry {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`.
    pub id: String,
    pub size: u64,
    offset: u64,
    /// Its first bytes, with `BundleDepth::Contents`.
    pub head: Vec<u8>,
}

pub struct Bundle {
    pub entries: Vec<BundleEntry>,
    /// How many bytes of the input it takes.
    pub length: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BundleDepth {
    /// The list of entries only, which spares decompressing the rest.
    Listing,
    Contents,
}

pub fn starts_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(COMPRESSED_MAGIC) || bytes.starts_with(&PLAIN_MAGIC[..4])
}

fn number<const BYTES: usize>(input: &mut dyn Read) -> Result<u64> {
    let mut bytes = [0; 8];
    input
        .read_exact(&mut bytes[..BYTES])
        .context("a bundle's header is cut short")?;
    Ok(u64::from_le_bytes(bytes))
}

fn bytes(input: &mut dyn Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(length)
        .read_to_end(&mut bytes)
        .context("a bundle cannot be decoded")?;
    ensure!(bytes.len() as u64 == length, "a bundle is cut short");
    Ok(bytes)
}

/// Reads the bundle that `input` starts with. `available` bytes of input are left.
pub fn read(input: &mut dyn BufRead, available: u64, depth: BundleDepth) -> Result<Bundle> {
    let mut input = input.take(available);
    let magic = bytes(&mut input, 4)?;
    if magic != COMPRESSED_MAGIC {
        return read_plain(&mut magic.chain(input), available, depth);
    }
    let (version, method) = (number::<2>(&mut input)?, number::<2>(&mut input)?);
    let (length, plain_size) = match version {
        1 => (None, number::<4>(&mut input)?),
        2 => (Some(number::<4>(&mut input)?), number::<4>(&mut input)?),
        3 => (Some(number::<8>(&mut input)?), number::<8>(&mut input)?),
        _ => bail!("a compressed bundle has the unknown version {version}"),
    };
    let _digest = number::<8>(&mut input)?;
    if let Some(length) = length {
        let header = available - input.limit();
        ensure!(
            (header..=available).contains(&length),
            "a compressed bundle claims {length} bytes, and {available} are there"
        );
        input.set_limit(length - header);
    }
    // Version 1 states no length, so only decoding finds its end.
    let depth = if length.is_none() {
        BundleDepth::Contents
    } else {
        depth
    };
    let entries = read_compressed(&mut input, method, plain_size, depth)?;
    Ok(Bundle {
        entries,
        length: length.unwrap_or(available - input.limit()),
    })
}

fn read_compressed(
    input: &mut dyn BufRead,
    method: u64,
    plain_size: u64,
    depth: BundleDepth,
) -> Result<Vec<BundleEntry>> {
    let wrong_size =
        || format!("a compressed bundle does not hold the {plain_size} bytes that it claims");
    let decoder: Box<dyn Read + '_> = match method {
        0 => Box::new(flate2::bufread::ZlibDecoder::new(input)),
        1 => {
            let stated = zstd::zstd_safe::get_frame_content_size(input.fill_buf()?)
                .ok()
                .flatten();
            ensure!(
                stated.is_none_or(|stated| stated == plain_size),
                wrong_size()
            );
            let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => bail!("a bundle is compressed with the unknown method {method}"),
    };
    let mut decoder = decoder.take(plain_size.saturating_add(1));
    let bundle = read_plain(&mut decoder, plain_size, depth)?;
    if depth == BundleDepth::Contents {
        io::copy(&mut decoder, &mut io::sink()).context("a bundle cannot be decoded")?;
        ensure!(decoder.limit() == 1, wrong_size());
    }
    Ok(bundle.entries)
}

fn read_plain(input: &mut dyn Read, available: u64, depth: BundleDepth) -> Result<Bundle> {
    let mut input = input.take(available);
    ensure!(
        bytes(&mut input, PLAIN_MAGIC.len() as u64)? == PLAIN_MAGIC,
        "this is no offload bundle"
    );
    let count = number::<8>(&mut input)?;
    ensure!(count <= MAX_ENTRIES, "a bundle claims {count} entries");
    let mut entries = Vec::new();
    for _ in 0..count {
        let (offset, size, id_length) = (
            number::<8>(&mut input)?,
            number::<8>(&mut input)?,
            number::<8>(&mut input)?,
        );
        ensure!(
            id_length <= MAX_ID_BYTES,
            "a bundle claims an entry name of {id_length} bytes"
        );
        let id = String::from_utf8_lossy(&bytes(&mut input, id_length)?).into_owned();
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= available),
            "the bundle entry {id:?} reaches past the end"
        );
        entries.push(BundleEntry {
            id,
            size,
            offset,
            head: Vec::new(),
        });
    }
    let length = entries
        .iter()
        .map(|entry| entry.offset + entry.size)
        .fold(available - input.limit(), u64::max);
    entries.retain(|entry| entry.size > 0);
    entries.sort_by_key(|entry| entry.offset);
    for entry in entries
        .iter_mut()
        .filter(|_| depth == BundleDepth::Contents)
    {
        let gap = entry
            .offset
            .checked_sub(available - input.limit())
            .context("a bundle's entries overlap")?;
        io::copy(&mut (&mut input).take(gap), &mut io::sink())
            .context("a bundle cannot be decoded")?;
        entry.head = bytes(&mut input, entry.size.min(HEAD_BYTES))?;
    }
    Ok(Bundle { entries, length })
}
