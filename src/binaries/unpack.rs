//! Makes one tree of an SDK's tarball or wheels, as `rocm-sdk init` does for those.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::disk::{Extractor, Strictness};
use crate::progress::Task;

/// The devel wheel keeps its links in a tar file, since wheels can hold none.
const DEVEL_ARCHIVES: [&str; 2] = ["rocm_sdk_devel/_devel.tar", "rocm_sdk_devel/_devel.tar.xz"];
const DEVEL_ROOT: &str = "_rocm_sdk_devel";
/// Each device wheel lists there the links that give the devel root its kernels.
const LINK_LISTS: &str = "_rocm_sdk_libraries/.devel_links";

#[derive(Deserialize)]
struct LinkList {
    links: Vec<Link>,
}

#[derive(Deserialize)]
struct Link {
    relpath: PathBuf,
    target: PathBuf,
}

pub fn unpack(archives: &[PathBuf], directory: &Path, task: &dyn Task) -> Result<()> {
    let mut extractor = Extractor::new(directory, Strictness::SelfContained, task);
    for archive in archives {
        extractor.add(archive)?;
    }
    if let Some(inner) = DEVEL_ARCHIVES
        .iter()
        .map(|name| directory.join(name))
        .find(|inner| inner.is_file())
    {
        extractor.add(&inner)?;
        fs::remove_file(inner)?;
        link_kernels(directory, &mut extractor)?;
    }
    extractor.finish()
}

fn link_kernels(directory: &Path, extractor: &mut Extractor<'_>) -> Result<()> {
    for entry in directory.join(LINK_LISTS).read_dir().into_iter().flatten() {
        let entry = entry?;
        let list: LinkList = serde_json::from_slice(&fs::read(entry.path())?)
            .with_context(|| format!("cannot read {LINK_LISTS}/{}", entry.file_name().display()))?;
        for Link { relpath, target } in list.links {
            extractor.add_link(&Path::new(DEVEL_ROOT).join(relpath), target)?;
        }
    }
    Ok(())
}
