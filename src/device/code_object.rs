//! Whether a `.co` or `.hsaco` file holds code for the GPU that its name says.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use object::LittleEndian as LE;
use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::FileHeader;

use super::bundle::{self, BundleDepth};
use crate::model::gpu::Target;

pub fn check(path: &Path, named: &Target) -> Result<()> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let mut file = BufReader::new(File::open(path)?);
    let size = path.metadata()?.len();
    if !bundle::starts_bundle(file.fill_buf()?) {
        return check_elf(file.fill_buf()?, size, named);
    }
    let entries = bundle::read(&mut file, size, BundleDepth::Contents)?.entries;
    let is_ours = |entry: &&bundle::BundleEntry| {
        Target::named_in(&entry.id).is_some_and(|target| target.runs_on(named))
    };
    let mut ours = entries.iter().filter(is_ours).peekable();
    if ours.peek().is_none() {
        let held: Vec<String> = entries
            .iter()
            .filter_map(|entry| Target::named_in(&entry.id))
            .map(|target| target.to_string())
            .collect();
        bail!(
            "it holds code for {}, not for {named}",
            if held.is_empty() {
                "no GPU".to_owned()
            } else {
                held.join(" and ")
            }
        );
    }
    ours.try_for_each(|entry| check_elf(&entry.head, entry.size, named))
}

/// `head` is the start of an object of `size` bytes.
fn check_elf(head: &[u8], size: u64, named: &Target) -> Result<()> {
    let header = FileHeader64::<LE>::parse(head)
        .ok()
        .context("it is neither an ELF file nor a bundle, or it is cut short")?;
    ensure!(
        header.e_machine(LE) == EM_AMDGPU,
        "it is no code for an AMD GPU"
    );
    // The section table is the last thing in the file.
    let table_bytes = u64::from(header.e_shnum(LE)) * u64::from(header.e_shentsize(LE));
    ensure!(
        header.e_shoff(LE).saturating_add(table_bytes) <= size,
        "it is cut short"
    );
    let flags = header.e_flags(LE).0;
    match Target::of_elf_flags(flags) {
        Some(built) if !built.runs_on(named) => bail!("it holds code for {built}, not for {named}"),
        None if named.has_elf_number() => bail!(
            "it holds code for GPU number {:#x}, not for {named}",
            flags & 0xff
        ),
        _ => Ok(()),
    }
}
