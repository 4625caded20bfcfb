//! Extracts tar and zip files into one directory, and nothing outside it.
//!
//! Symbolic links are made last, so that no file can be written through one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tar::EntryType;

use crate::progress::Task;
use crate::text::is_plain_path;

/// As Linux allows.
const MAX_LINKS_FOLLOWED: usize = 40;
const BUFFER_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// For a tree that is used in place: no link may lead out of it.
    SelfContained,
    /// As nixpkgs' `fetchzip`: a link may name anything, and an entry's leading `/` is dropped.
    AsFetchzip,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    Zip,
    Gzip,
    Zstd,
    Xz,
    Tar,
}

impl Packing {
    pub(super) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            _ => (start.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }
    }

    /// What is inside the compression, if there is one around the whole file.
    pub(super) fn decoder(self, file: BufReader<File>) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(file)?),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(file, true)),
            Self::Zip | Self::Tar => Box::new(file),
        })
    }

    fn of_file(path: &Path) -> io::Result<Option<Self>> {
        Ok(Self::of(BufReader::new(File::open(path)?).fill_buf()?))
    }
}

/// Whether the file starts as something that can be extracted, and not as an error page.
pub fn is_archive(path: &Path) -> io::Result<bool> {
    Ok(Packing::of_file(path)?.is_some())
}

/// Whether `test` holds for the path and the content of any entry.
pub fn any_file_in_tar(
    archive: &Path,
    mut test: impl FnMut(&Path, &mut dyn Read) -> bool,
) -> io::Result<bool> {
    let packing = Packing::of_file(archive)?.unwrap_or(Packing::Tar);
    let source = packing.decoder(BufReader::new(File::open(archive)?))?;
    for entry in tar::Archive::new(source).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if test(&path, &mut entry) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The text of a wheel's `METADATA`, if it has one.
pub fn wheel_metadata(wheel: &Path) -> Result<Option<String>> {
    const MAX_BYTES: u64 = 4 << 20;
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if String::from_utf8_lossy(entry.name_raw())
            .split_once('/')
            .is_some_and(|(top, rest)| top.ends_with(".dist-info") && rest == "METADATA")
        {
            return Ok(Some(io::read_to_string(entry.take(MAX_BYTES))?));
        }
    }
    Ok(None)
}

pub struct Extractor<'e> {
    directory: &'e Path,
    strictness: Strictness,
    links: BTreeMap<PathBuf, PathBuf>,
    task: &'e dyn Task,
}

impl<'e> Extractor<'e> {
    pub fn new(directory: &'e Path, strictness: Strictness, task: &'e dyn Task) -> Self {
        Self {
            directory,
            strictness,
            links: BTreeMap::new(),
            task,
        }
    }

    /// Writes all but the archive's symbolic links, which wait for `finish`.
    pub fn add(&mut self, archive: &Path) -> Result<()> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(archive)?);
        match Packing::of(file.fill_buf()?) {
            Some(Packing::Zip) => self.zip(file),
            Some(packing) => self.tar(packing.decoder(file)?),
            // The oldest tar files have no mark.
            None => self.tar(file),
        }
    }

    /// A link that no archive has. It is left out where a link above it already leads elsewhere.
    pub fn add_link(&mut self, path: &Path, target: PathBuf) -> Result<()> {
        let path = self.inside(path)?;
        if !path.ancestors().any(|above| self.links.contains_key(above)) {
            self.links.insert(path, target);
        }
        Ok(())
    }

    fn inside(&self, entry: &Path) -> Result<PathBuf> {
        let is_dropped = |part: &Component<'_>| match part {
            Component::CurDir => true,
            Component::RootDir => self.strictness == Strictness::AsFetchzip,
            _ => false,
        };
        let path: PathBuf = entry
            .components()
            .filter(|part| !is_dropped(part))
            .collect();
        ensure!(
            is_plain_path(&path),
            "its entry {} would escape the destination",
            entry.display()
        );
        Ok(path)
    }

    fn tar(&mut self, mut source: impl Read) -> Result<()> {
        for entry in tar::Archive::new(&mut source).entries()? {
            let mut entry = entry.context("it is no sound tar file or wheel")?;
            let path = self.inside(&entry.path()?)?;
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                EntryType::Directory => fs::create_dir_all(self.directory.join(path))?,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    self.file(&path, entry.header().mode()?, &mut entry)?
                }
                EntryType::Symlink => drop(self.links.insert(path, target)),
                EntryType::Link => self.hard_link(&path, &self.inside(&target)?)?,
                EntryType::XGlobalHeader => {}
                _ => bail!(
                    "its entry {} is neither a file, a directory nor a link",
                    path.display()
                ),
            }
        }
        // Only reading to the end checks the compression's checksum.
        io::copy(&mut source, &mut io::sink())?;
        Ok(())
    }

    fn zip(&mut self, source: BufReader<File>) -> Result<()> {
        let mut archive = zip::ZipArchive::new(source)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = self.inside(Path::new(&*String::from_utf8_lossy(entry.name_raw())))?;
            if entry.is_dir() {
                fs::create_dir_all(self.directory.join(path))?;
            } else if entry.is_symlink() {
                self.links
                    .insert(path, io::read_to_string(entry.take(4096))?.into());
            } else {
                self.file(&path, entry.unix_mode().unwrap_or(0), &mut entry)?;
            }
        }
        Ok(())
    }

    /// A free place for `path`. Of two entries with one name the later counts.
    fn make_room(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.links.remove(path);
        let place = self.directory.join(path);
        fs::create_dir_all(place.parent().unwrap_or(self.directory))?;
        if place.is_file() {
            fs::remove_file(&place)?;
        }
        Ok(place)
    }

    fn file(&mut self, path: &Path, mode: u32, content: &mut dyn Read) -> Result<()> {
        self.task.status(&path.to_string_lossy());
        let mode = if mode & 0o100 == 0 { 0o644 } else { 0o755 };
        let mut write = || {
            io::copy(
                content,
                &mut File::options()
                    .write(true)
                    .create_new(true)
                    .mode(mode)
                    .open(self.make_room(path)?)?,
            )
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(())
    }

    fn hard_link(&mut self, path: &Path, original: &Path) -> Result<()> {
        match self.links.get(original).cloned() {
            Some(target) => drop(self.links.insert(path.to_owned(), target)),
            None if path == original => {}
            None => fs::hard_link(self.directory.join(original), self.make_room(path)?)
                .with_context(|| format!("cannot link {}", path.display()))?,
        }
        Ok(())
    }

    /// Follows `path` through the links as the kernel would. `None` if that leaves the directory, or never ends.
    fn resolve(&self, mut at: PathBuf, path: &Path, followed: &mut usize) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => at.pop().then_some(())?,
                Component::Normal(name) => match self.links.get(&at.join(name)) {
                    Some(_) if *followed >= MAX_LINKS_FOLLOWED => return None,
                    Some(target) => {
                        *followed += 1;
                        at = self.resolve(at, target, followed)?;
                    }
                    None => at.push(name),
                },
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(at)
    }

    pub fn finish(self) -> Result<()> {
        for (path, target) in &self.links {
            let (shown, place) = (path.display(), self.directory.join(path));
            ensure!(
                self.strictness == Strictness::AsFetchzip
                    || self.resolve(PathBuf::new(), path, &mut 0).is_some(),
                "its link {shown} to {} would escape the destination, or loops",
                target.display()
            );
            let below_link = path
                .ancestors()
                .skip(1)
                .any(|directory| self.links.contains_key(directory));
            ensure!(
                !below_link && !place.is_dir(),
                "it has entries that would be written through the link {shown}"
            );
            fs::create_dir_all(place.parent().unwrap_or(self.directory))?;
            if place.is_file() {
                fs::remove_file(&place)?;
            }
            symlink(target, place).with_context(|| format!("cannot link {shown}"))?;
        }
        Ok(())
    }
}
