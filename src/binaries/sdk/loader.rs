//! Whether the dynamic loader would find what a library needs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::device::elf::{ElfFile, Links};

/// Any program has these, from wherever its own loader is.
const GLIBC: [&str; 8] = [
    "ld-linux",
    "libc.so",
    "libdl.so",
    "libm.so",
    "libpthread.so",
    "libresolv.so",
    "librt.so",
    "libutil.so",
];
/// These must be the SDK's own: a distribution's ROCm would load in their place, and not fit.
const ROCM: [&str; 8] = [
    "libamd",
    "libhip",
    "libhsa",
    "libMIOpen",
    "liborigami",
    "librccl",
    "libroc",
    "libtensile",
];
const USUAL_DIRECTORIES: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// The directories in which this machine's loader looks after a library's own run path.
pub struct Loader(Vec<PathBuf>);

impl Loader {
    pub fn of_this_machine() -> Self {
        let mut directories = Vec::new();
        for variable in ["LD_LIBRARY_PATH", "NIX_LD_LIBRARY_PATH"] {
            directories.extend(
                std::env::var_os(variable)
                    .iter()
                    .flat_map(std::env::split_paths),
            );
        }
        let included = fs::read_dir("/etc/ld.so.conf.d")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for file in included.chain(["/etc/ld.so.conf".into()]) {
            directories.extend(
                fs::read_to_string(file)
                    .unwrap_or_default()
                    .lines()
                    .map(|line| PathBuf::from(line.trim())),
            );
        }
        directories.extend(USUAL_DIRECTORIES.map(PathBuf::from));
        directories.retain(|directory| directory.is_absolute());
        Self(directories)
    }

    pub fn unresolved<'l>(&self, links: &'l Links) -> Vec<&'l str> {
        links
            .needed
            .iter()
            .map(String::as_str)
            .filter(|name| !self.finds(name, links))
            .collect()
    }

    fn finds(&self, name: &str, links: &Links) -> bool {
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_in = |directories: &[PathBuf]| {
            directories
                .iter()
                .any(|directory| is_library(&directory.join(name)))
        };
        is_among(&GLIBC) || is_in(&links.run_path) || (!is_among(&ROCM) && is_in(&self.0))
    }
}

fn is_library(path: &Path) -> bool {
    path.is_file()
        && ElfFile::open(path).is_ok_and(|file| file.has_magic() && !file.is_for_another_machine())
}
