//! A host's library or program: its sections, and what the loader reads of it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache, ReadRef};

const PAGE_BYTES: u64 = 4096;
const NOT_WHOLE: &str = "it is no whole ELF file";

/// Only the parts that are asked for are read.
pub struct ElfFile {
    /// Canonical.
    pub path: PathBuf,
    data: ReadCache<File>,
}

#[derive(Default)]
pub struct Links {
    pub needed: Vec<String>,
    /// With `$ORIGIN` filled in.
    pub run_path: Vec<PathBuf>,
}

impl ElfFile {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.canonicalize()?,
            data: ReadCache::new(File::open(path)?),
        })
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A linker script is named like a library, too.
    pub fn has_magic(&self) -> bool {
        self.data.read_bytes_at(0, 4) == Ok(&elf::ELFMAG)
    }

    /// As a full disk or a crash leaves a file: empty, or with zeros at its start.
    pub fn is_blank(&self) -> bool {
        self.data.len() == Ok(0) || self.data.read_bytes_at(0, 4) == Ok(&[0; 4])
    }

    /// Whether it is whole enough to tell that it is for a GPU, or for a 32-bit host.
    pub fn is_for_another_machine(&self) -> bool {
        const CLASS_OFFSET: u64 = 4;
        self.data.read_bytes_at(CLASS_OFFSET, 1) == Ok(&[1])
            || self
                .header()
                .is_ok_and(|header| header.e_machine(LE) == elf::EM_AMDGPU)
    }

    fn header(&self) -> Result<&FileHeader64<LE>> {
        FileHeader64::parse(&self.data).context(NOT_WHOLE)
    }

    fn section_header(&self, name: &str) -> Result<Option<&SectionHeader64<LE>>> {
        let sections = self.header()?.sections(LE, &self.data).context(NOT_WHOLE)?;
        Ok(sections
            .section_by_name(LE, name.as_bytes())
            .map(|(_, section)| section))
    }

    /// Its offset and its size, if the file has its bytes.
    pub fn section_range(&self, name: &str) -> Result<Option<(u64, u64)>> {
        Ok(self
            .section_header(name)?
            .and_then(|section| section.file_range(LE)))
    }

    pub fn section(&self, name: &str) -> Result<Option<&[u8]>> {
        let data = self
            .section_header(name)?
            .map(|section| section.data(LE, &self.data));
        data.transpose()
            .with_context(|| format!("its {name} section reaches past the end of the file"))
    }

    fn segments(&self) -> Result<&[ProgramHeader64<LE>]> {
        self.header()?
            .program_headers(LE, &self.data)
            .context("its program headers are cut short")
    }

    fn segments_of(
        &self,
        kind: elf::ProgramType,
    ) -> Result<impl Iterator<Item = &ProgramHeader64<LE>>> {
        Ok(self
            .segments()?
            .iter()
            .filter(move |segment| segment.p_type(LE) == kind))
    }

    /// Where in the file the byte at `address` comes from.
    fn offset_of(&self, address: u64) -> Option<u64> {
        self.segments_of(elf::PT_LOAD).ok()?.find_map(|load| {
            let inside = address
                .checked_sub(load.p_vaddr(LE))
                .filter(|inside| *inside < load.p_filesz(LE))?;
            load.p_offset(LE).checked_add(inside)
        })
    }

    /// Finds what an older patchelf, or strip, does to a file whose kernels were split off.
    pub fn check_program_headers(&self) -> Result<()> {
        let length = self.path.metadata()?.len();
        ensure!(
            self.segments_of(elf::PT_LOAD)?.next().is_some(),
            "it has no segment to load"
        );
        for load in self.segments_of(elf::PT_LOAD)? {
            let (address, offset) = (load.p_vaddr(LE), load.p_offset(LE));
            ensure!(
                address % PAGE_BYTES == offset % PAGE_BYTES,
                "its segment at {address:#x} is not aligned with its offset {offset:#x}, as after strip"
            );
            ensure!(
                load.p_filesz(LE) == 0 || offset.saturating_add(load.p_filesz(LE)) <= length,
                "it is cut short"
            );
        }
        for own in self.segments_of(elf::PT_PHDR)? {
            let address = own.p_vaddr(LE);
            ensure!(
                self.offset_of(address) == Some(self.header()?.e_phoff(LE)),
                "its program headers are not at the address that PT_PHDR gives, {address:#x}, as after an older patchelf"
            );
        }
        Ok(())
    }

    /// Through the segments, as the loader goes: a file need not have sections.
    pub fn links(&self) -> Result<Links> {
        const UNREADABLE: &str = "its dynamic section cannot be read";
        let Some(segment) = self.segments_of(elf::PT_DYNAMIC)?.next() else {
            return Ok(Links::default());
        };
        let entries = segment
            .dynamic(LE, &self.data)
            .context(UNREADABLE)?
            .unwrap_or_default();
        let values = |tag| {
            let listed = entries
                .iter()
                .take_while(|entry| entry.d_tag(LE) != elf::DT_NULL);
            listed
                .filter(move |entry| entry.d_tag(LE) == tag)
                .map(|entry| entry.val(LE))
        };
        let strings = values(elf::DT_STRTAB)
            .next()
            .and_then(|address| self.offset_of(address));
        let text = |index: u64| {
            self.text_at(strings.and_then(|start| start.checked_add(index)))
                .context(UNREADABLE)
        };

        let mut links = Links {
            needed: values(elf::DT_NEEDED).map(text).collect::<Result<_>>()?,
            run_path: Vec::new(),
        };
        if let Some(index) = values(elf::DT_RUNPATH).chain(values(elf::DT_RPATH)).next() {
            let origin = self.directory().to_string_lossy();
            for directory in text(index)?
                .split(':')
                .filter(|directory| !directory.is_empty())
            {
                links.run_path.push(
                    directory
                        .replace("${ORIGIN}", "$ORIGIN")
                        .replace("$ORIGIN", &origin)
                        .into(),
                );
            }
        }
        Ok(links)
    }

    fn text_at(&self, offset: Option<u64>) -> Option<String> {
        const CHUNK_BYTES: u64 = 1 << 16;
        let start = offset?;
        let bytes = self
            .data
            .read_bytes_at(
                start,
                self.data.len().ok()?.checked_sub(start)?.min(CHUNK_BYTES),
            )
            .ok()?;
        Some(
            std::ffi::CStr::from_bytes_until_nul(bytes)
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    }
}
