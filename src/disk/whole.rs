//! Whether a download is all there, and is what its name says.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use zip::result::ZipError;

use super::archive::Packing;

const TAR_ENDINGS: [&str; 6] = [".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.zst"];
const OTHER_ARCHIVE_ENDINGS: [&str; 6] = [".zip", ".whl", ".jar", ".gz", ".xz", ".zst"];
const PAGE_STARTS: [&[u8]; 4] = [b"<!doctype html", b"<html", b"<head", b"<body"];

/// Reads all of the file at `path`, which was served under `name`.
pub fn check_whole(path: &Path, name: &str) -> Result<()> {
    let name = name.to_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let mut file = BufReader::new(File::open(path)?);
    let start = file.fill_buf()?;
    ensure!(!start.is_empty(), "it is empty");
    ensure!(
        !is_page(start) || ends_in(&[".html", ".htm"]),
        "it is an HTML page"
    );
    match Packing::of(start) {
        Some(Packing::Zip) => read_zip(file),
        None if ends_in(&TAR_ENDINGS) || ends_in(&OTHER_ARCHIVE_ENDINGS) => {
            bail!("it is no archive")
        }
        None => Ok(()),
        Some(packing) if packing == Packing::Tar || ends_in(&TAR_ENDINGS) => {
            read_tar(packing.decoder(file)?)
        }
        Some(packing) => read_to_end(packing.decoder(file)?),
    }
    .context("it is cut off or damaged")
}

fn is_page(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let text = text.trim_ascii_start().to_ascii_lowercase();
    PAGE_STARTS.iter().any(|mark| text.starts_with(mark))
}

/// That checks a compression's checksum.
fn read_to_end(mut source: impl Read) -> Result<()> {
    io::copy(&mut source, &mut io::sink())?;
    Ok(())
}

fn read_tar(mut source: impl Read) -> Result<()> {
    // The tar crate takes a file that stops between two entries as whole. Only then does it read this byte.
    let mut beyond_end: &[u8] = &[1];
    for entry in tar::Archive::new((&mut source).chain(&mut beyond_end)).entries()? {
        entry?;
    }
    ensure!(!beyond_end.is_empty(), "its end mark is missing");
    read_to_end(source)
}

fn read_zip(source: BufReader<File>) -> Result<()> {
    let mut archive = zip::ZipArchive::new(source)?;
    for index in 0..archive.len() {
        match archive.by_index(index) {
            // The list of entries is at the end, so the file is not cut off.
            Err(ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_)) => {}
            entry => read_to_end(entry?)?,
        }
    }
    Ok(())
}
