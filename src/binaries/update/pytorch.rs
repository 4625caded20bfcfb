//! `update pytorch`: pins the wheels that some GPUs need, in a scope's manifest or in a file of the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::query::{DownloadQuery, DownloadSite};
use crate::binaries::manifest::{ManifestFile, Manifests, ReleaseFile, WheelSet};
use crate::binaries::wheels::{self, WheelName};
use crate::binaries::{Channel, SdkStore};
use crate::disk::wheel_metadata;
use crate::model::MinorRelease;
use crate::model::config::Config;
use crate::model::gpu::Target;
use crate::port::pins::{Update, UpdateReport};
use crate::release::Request;
use crate::upstream::Upstream;

pub const PYTORCH: &str = "pytorch";

pub struct WheelRequest {
    pub gpus: Vec<Target>,
    /// As in `3.12`.
    pub python: Option<String>,
    pub home: WheelHome,
}

pub enum WheelHome {
    /// The manifest of the release, in this scope.
    Scope(PathBuf),
    /// It starts from the pins that this program was built with.
    OwnFile(PathBuf),
}

pub fn prepare(
    upstream: &Upstream<'_>,
    request: &Request,
    site: &DownloadSite,
    asked: &WheelRequest,
) -> Result<Update> {
    let query = DownloadQuery::new(None, request, site)?;
    let projects: Vec<String> = asked
        .gpus
        .iter()
        .flat_map(|gpu| wheels::needed_by(&gpu.processor))
        .collect();
    let (mut file, mut set) = match &asked.home {
        WheelHome::Scope(root) => in_scope(root, &query)?,
        WheelHome::OwnFile(path) => in_own_file(path, &query, &projects)?,
    };
    set.version = query.version.clone().unwrap_or(set.version);
    set.python = asked.python.clone().unwrap_or(set.python);
    let mut report = UpdateReport::default();
    pin_all(upstream, &query, projects, &mut set, &mut report)?;
    file.manifest.pytorch = Some(set);
    Ok(Update::new(report, Vec::from_iter(file.into_change()?)))
}

pub(super) fn pin_all(
    upstream: &Upstream<'_>,
    query: &DownloadQuery,
    mut projects: Vec<String>,
    set: &mut WheelSet,
    report: &mut UpdateReport,
) -> Result<()> {
    // Other GPUs' wheels move along, or they would no longer fit.
    projects.extend(set.files.keys().cloned());
    projects.sort_by_key(|project| (wheels::host_of(project).is_some(), project.clone()));
    projects.dedup();

    let mut pinning = Pinning {
        upstream,
        base: query.base_url(Channel::of(&set.version)),
        report,
        metadata: Vec::new(),
    };
    for project in projects {
        pinning.pin(project, set)?;
    }
    for (project, metadata) in &pinning.metadata {
        wheels::check_requirements(project, metadata, set)?;
    }
    report.warn_of_expiry(PYTORCH, &set.version);
    Ok(())
}

/// That of the release that is asked for, else that of the binaries' release, which the flake's programs use.
fn starting_set(
    manifests: &Manifests,
    config: Option<&Config>,
    query: &DownloadQuery,
) -> Result<WheelSet> {
    let current = manifests.current_release(config)?;
    let first = current
        .and_then(|minor| manifests.get(minor))
        .into_iter()
        .chain(manifests.all())
        .find_map(|manifest| manifest.pytorch.clone())
        .context("no manifest has PyTorch; name a file of your own with --manifest")?;
    let Some(version) = &query.version else {
        return Ok(first);
    };
    let own = manifests
        .get(MinorRelease::of(version)?)
        .and_then(|manifest| manifest.pytorch.clone());
    Ok(own.unwrap_or_else(|| WheelSet::empty(version, &first.python)))
}

fn in_scope(root: &Path, query: &DownloadQuery) -> Result<(ManifestFile, WheelSet)> {
    let set = starting_set(&Manifests::read(root)?, Config::read(root)?.as_ref(), query)?;
    Ok((
        ManifestFile::open(MinorRelease::of(&set.version)?.path_in(root))?,
        set,
    ))
}

fn in_own_file(
    path: &Path,
    query: &DownloadQuery,
    projects: &[String],
) -> Result<(ManifestFile, WheelSet)> {
    let file = ManifestFile::open(path.to_owned())?;
    let mut known = starting_set(&Manifests::bundled()?, Some(&Config::bundled()?), query)?;
    known.files.retain(|project, _| projects.contains(project));
    let Some(mut set) = file.manifest.pytorch.clone() else {
        return Ok((file, known));
    };
    // Any that does not suit the file's set is pinned again.
    for (project, pinned) in known.files {
        set.files.entry(project).or_insert(pinned);
    }
    Ok((file, set))
}

struct Pinning<'p> {
    upstream: &'p Upstream<'p>,
    base: String,
    report: &'p mut UpdateReport,
    /// Of each wheel that was downloaded, by its project.
    metadata: Vec<(String, String)>,
}

impl Pinning<'_> {
    fn pin(&mut self, project: String, set: &mut WheelSet) -> Result<()> {
        let is_pinned = |file: &ReleaseFile| {
            WheelName::of_url(&file.url).is_some_and(|name| name.suits(&project, set))
        };
        if set.files.get(&project).is_some_and(is_pinned) {
            return Ok(());
        }
        let old = set.files.remove(&project);
        let directory = format!("{}/whl-next/{project}", self.base);
        let links = match self.upstream.index_if_present(&directory)? {
            Some(index) => index.links()?,
            None => Vec::new(),
        };
        let name = format!("{PYTORCH}.{project}");
        let Some((wheel, url)) =
            wheels::choose(&project, set, links.iter().map(reqwest::Url::as_str))
        else {
            let lack = format!(
                "{directory}/ has no file for ROCm {} and Python {} on Linux",
                set.version, set.python
            );
            if !wheels::is_optional(&project) {
                bail!("nothing was written, because {lack}");
            }
            self.report
                .add_remark(&name, Some(format!("it is left out: {lack}")));
            return Ok(());
        };
        let new = ReleaseFile::new(wheel.version, url.to_owned(), self.download(&project, url)?);
        self.report
            .add_download(&name, old.as_ref().map(|old| old.version.as_str()), &new);
        set.files.insert(project, new);
        Ok(())
    }

    /// Returns its hash, which AMD's index does not give.
    fn download(&mut self, project: &str, url: &str) -> Result<String> {
        let store = SdkStore(self.upstream.sdk_directory());
        let hash = store.first_download(url, self.upstream)?;
        if url.ends_with(".whl") {
            let metadata = wheel_metadata(&store.download_path(url))
                .with_context(|| format!("{url} is no sound wheel"))?;
            self.metadata
                .extend(metadata.map(|text| (project.to_owned(), text)));
        }
        store.discard_download(url)?;
        Ok(hash)
    }
}
