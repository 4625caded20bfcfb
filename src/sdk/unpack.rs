//! Unpacks tarballs and wheels into one folder, and nothing outside it.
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

/// The devel wheel keeps its links in a tar file, since wheels can hold none.
const DEVEL_ARCHIVES: [&str; 2] = ["rocm_sdk_devel/_devel.tar", "rocm_sdk_devel/_devel.tar.xz"];
/// As Linux allows.
const MAX_LINKS_FOLLOWED: usize = 40;

struct Unpacker<'u> {
    folder: &'u Path,
    links: BTreeMap<PathBuf, PathBuf>,
    task: &'u dyn Task,
}

pub fn unpack(archives: &[PathBuf], folder: &Path, task: &dyn Task) -> Result<()> {
    let mut unpacker = Unpacker {
        folder,
        links: BTreeMap::new(),
        task,
    };
    archives
        .iter()
        .try_for_each(|archive| unpacker.archive(archive))?;
    for inner in DEVEL_ARCHIVES
        .iter()
        .map(|name| folder.join(name))
        .filter(|inner| inner.is_file())
    {
        unpacker.archive(&inner)?;
        fs::remove_file(inner)?;
    }
    unpacker.make_links()
}

fn inside(entry: &Path) -> Result<PathBuf> {
    let parts = || entry.components().filter(|part| *part != Component::CurDir);
    ensure!(
        parts().all(|part| matches!(part, Component::Normal(_))),
        "its entry {} would escape the destination",
        entry.display()
    );
    Ok(parts().collect())
}

impl Unpacker<'_> {
    fn archive(&mut self, path: &Path) -> Result<()> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
        match file.fill_buf()? {
            [b'P', b'K', 3, 4, ..] => self.zip(file),
            [0x1f, 0x8b, ..] => self.tar(flate2::bufread::MultiGzDecoder::new(file)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => self.tar(zstd::Decoder::with_buffer(file)?),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => self.tar(lzma_rust2::XzReader::new(file, true)),
            _ => self.tar(file),
        }
    }

    fn tar(&mut self, source: impl Read) -> Result<()> {
        for entry in tar::Archive::new(source).entries()? {
            let mut entry = entry.context("it is no sound tar file or wheel")?;
            let path = inside(&entry.path()?)?;
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                EntryType::Directory => fs::create_dir_all(self.folder.join(path))?,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    self.file(&path, entry.header().mode()?, &mut entry)?
                }
                EntryType::Symlink => drop(self.links.insert(path, target)),
                EntryType::Link => self.hard_link(&path, &inside(&target)?)?,
                EntryType::XGlobalHeader => {}
                _ => bail!(
                    "its entry {} is neither a file, a folder nor a link",
                    path.display()
                ),
            }
        }
        Ok(())
    }

    fn zip(&mut self, source: BufReader<File>) -> Result<()> {
        let mut archive = zip::ZipArchive::new(source)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = inside(Path::new(&*String::from_utf8_lossy(entry.name_raw())))?;
            if entry.is_dir() {
                fs::create_dir_all(self.folder.join(path))?;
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
        let place = self.folder.join(path);
        fs::create_dir_all(place.parent().unwrap_or(self.folder))?;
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
            None => fs::hard_link(self.folder.join(original), self.make_room(path)?)
                .with_context(|| format!("cannot link {}", path.display()))?,
        }
        Ok(())
    }

    /// Follows `path` through the links as the kernel would. `None` if that leaves the folder, or never ends.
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

    fn make_links(&self) -> Result<()> {
        for (path, target) in &self.links {
            let (shown, place) = (path.display(), self.folder.join(path));
            ensure!(
                self.resolve(PathBuf::new(), path, &mut 0).is_some(),
                "its link {shown} to {} would escape the destination, or loops",
                target.display()
            );
            let below_link = path
                .ancestors()
                .skip(1)
                .any(|folder| self.links.contains_key(folder));
            ensure!(
                !below_link && !place.is_dir(),
                "it has entries that would be written through the link {shown}"
            );
            fs::create_dir_all(place.parent().unwrap_or(self.folder))?;
            if place.is_file() {
                fs::remove_file(&place)?;
            }
            symlink(target, place).with_context(|| format!("cannot link {shown}"))?;
        }
        Ok(())
    }
}

/// Whether the file starts as something that `unpack` reads, and not as an error page.
pub fn is_archive(path: &Path) -> Result<bool> {
    let mut file = BufReader::new(File::open(path)?);
    let start = file.fill_buf()?;
    let magics: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ"];
    Ok(
        magics.iter().any(|magic| start.starts_with(magic))
            || start.get(257..262) == Some(b"ustar"),
    )
}
