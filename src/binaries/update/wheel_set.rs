//! Reads the wheel indexes, and pins the set that is chosen from them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use reqwest::Url;

use super::pytorch::PYTORCH;
use super::query::DownloadQuery;
use crate::binaries::manifest::{Manifests, Publisher, ReleaseFile, WheelSet};
use crate::binaries::wheels::{
    self, CACHED_PYTHONS, COMPANIONS, Candidate, IndexPage, Requirements, SetRequest, TORCH,
    WheelFile,
};
use crate::binaries::{Channel, SdkStore};
use crate::disk::wheel_metadata;
use crate::http::client::Absent;
use crate::model::MinorRelease;
use crate::port::pins::UpdateReport;
use crate::upstream::Upstream;

const PYTORCH_ORG: &str = "https://download.pytorch.org/whl";

#[derive(Default)]
pub struct WheelChoice {
    pub gpus: Vec<String>,
    /// As in `3.12`.
    pub python: Option<String>,
    pub torch: Option<pep440_rs::Version>,
    /// In place of PyTorch's own index.
    pub torch_url: Option<Url>,
    /// Projects to pin too, if the index has them.
    pub further_projects: BTreeSet<String>,
}

/// The successor of `old`. The GPUs that it served move along, or their wheels would no longer fit.
pub(super) fn pin_set(
    upstream: &Upstream<'_>,
    query: &DownloadQuery,
    asked: &WheelChoice,
    old: WheelSet,
    report: &mut UpdateReport,
) -> Result<WheelSet> {
    let gpus = BTreeSet::from_iter(asked.gpus.iter().cloned().chain(wheels::served_by(&old)));
    let request = SetRequest {
        gpus: Vec::from_iter(gpus),
        rocm: query.version.clone().unwrap_or_else(|| old.version.clone()),
        pythons: pythons_to_try(asked, &old),
        torch: asked.torch.clone(),
    };
    let further = BTreeSet::from_iter(old.files.keys().chain(&asked.further_projects).cloned());
    let bundled = Manifests::bundled()?;
    let mut pinning = Pinning {
        upstream,
        report,
        old: &old,
        known: bundled
            .all()
            .filter_map(|it| it.pytorch.as_ref())
            .chain([&old])
            .collect(),
        files: BTreeMap::new(),
        requirements: BTreeMap::new(),
    };
    let listings = pinning.read_indexes(query, asked, &request, &further)?;
    let (chosen, passed_over) =
        wheels::choose(&listings, &request).context("nothing was written")?;
    pinning.pin_all(&chosen, &request, &further)?;
    let files = pinning.files;

    for reason in passed_over {
        report.add_remark(PYTORCH, Some(reason));
    }
    if asked.python.is_none() && !CACHED_PYTHONS.contains(&chosen.python.as_str()) {
        let (own, cached) = (&chosen.python, CACHED_PYTHONS.join(" or "));
        let remark = format!(
            "it is for Python {own}, whose packages nixpkgs does not cache; there is no set as whole for {cached}"
        );
        report.add_remark(PYTORCH, Some(remark));
    }
    report.warn_of_expiry(PYTORCH, &request.rocm);

    let version_of_torch =
        |files: &BTreeMap<String, ReleaseFile>| Some(files.get(TORCH)?.version.clone());
    let keeps_torch = version_of_torch(&files) == version_of_torch(&old.files);
    let mut set = old;
    set.unpinned
        .retain(|project, _| keeps_torch && !files.contains_key(project));
    (set.version, set.python) = (request.rocm, chosen.python);
    (set.index, set.files) = (chosen.listing.publisher, files);
    Ok(set)
}

fn pythons_to_try(asked: &WheelChoice, old: &WheelSet) -> Vec<String> {
    if let Some(python) = &asked.python {
        return vec![python.clone()];
    }
    let others = CACHED_PYTHONS.iter().filter(|it| **it != old.python);
    let mut pythons = vec![old.python.clone()];
    pythons.extend(others.map(ToString::to_string));
    pythons
}

struct Pinning<'p> {
    upstream: &'p Upstream<'p>,
    report: &'p mut UpdateReport,
    old: &'p WheelSet,
    /// That set, and those that this program was built with.
    known: Vec<&'p WheelSet>,
    /// By project.
    files: BTreeMap<String, ReleaseFile>,
    /// By project, of the wheels whose metadata was read.
    requirements: BTreeMap<String, Requirements>,
}

impl Pinning<'_> {
    fn read_indexes(
        &self,
        query: &DownloadQuery,
        asked: &WheelChoice,
        request: &SetRequest,
        further: &BTreeSet<String>,
    ) -> Result<Vec<IndexPage>> {
        let amd = format!("{}/whl-next", query.base_url(Channel::of(&request.rocm)));
        let mut listings = vec![self.read_index(Publisher::Amd, amd, request, further)?];
        let own_index = match &asked.torch_url {
            Some(url) => url.as_str().trim_end_matches('/'),
            // Whoever names a mirror does not want the original asked.
            None if query.mirror.is_some() => return Ok(listings),
            None => PYTORCH_ORG,
        };
        let base = format!("{own_index}/rocm{}", MinorRelease::of(&request.rocm)?);
        listings.push(self.read_index(Publisher::PytorchOrg, base, request, further)?);
        Ok(listings)
    }

    /// What is pinned already, here or in this program, counts as listed, and needs no download.
    fn read_index(
        &self,
        publisher: Publisher,
        base: String,
        request: &SetRequest,
        further: &BTreeSet<String>,
    ) -> Result<IndexPage> {
        let sets = Vec::from_iter(self.known.iter().filter(|set| set.index == publisher));
        let upstream = self.upstream;
        let files_of = |project: String| {
            let index = upstream.index_if_present(&format!("{base}/{project}"))?;
            let mut files = index.map_or(Ok(Vec::new()), |index| index.wheels())?;
            let pins = sets.iter().filter_map(|set| set.files.get(&project));
            files.extend(pins.filter_map(WheelFile::of_pin));
            Ok((project, files))
        };
        let mut projects = publisher.all_projects(&request.gpus);
        projects.extend(further.iter().cloned());
        Ok(IndexPage {
            publisher,
            files: projects
                .into_par_iter()
                .map(files_of)
                .collect::<Result<_>>()?,
            base,
        })
    }

    fn pin_all(
        &mut self,
        chosen: &Candidate<'_>,
        request: &SetRequest,
        further: &BTreeSet<String>,
    ) -> Result<()> {
        // torch first: what it asks for can rule the set out before the other downloads.
        self.pin(TORCH, &chosen.torch)?;
        self.pin_triton(chosen)?;
        for (project, file) in chosen.files.iter().filter(|(it, _)| *it != TORCH) {
            self.pin(project, file)?;
        }
        for (project, gap) in &chosen.gaps {
            self.remark(
                project,
                format!("it is left out, so Nix compiles it: {gap}"),
            );
        }
        let own = chosen.listing.publisher.all_projects(&request.gpus);
        for project in further.difference(&own) {
            self.pin_further(chosen, project)?;
        }
        self.check_requirements()
    }

    /// One that no served GPU needs, such as for `extraProjects`.
    fn pin_further(&mut self, chosen: &Candidate<'_>, project: &str) -> Result<()> {
        let host = [TORCH]
            .into_iter()
            .chain(COMPANIONS)
            .find(|host| project.starts_with(&format!("amd-{host}-device-")));
        let fits = |file: &WheelFile| {
            host.is_none_or(|host| {
                chosen
                    .files
                    .get(host)
                    .is_some_and(|it| it.version == file.version)
            })
        };
        match chosen.best(project, fits) {
            Some(file) => self.pin(project, file),
            None => {
                let lack = chosen.lack_of(project);
                self.remark(project, format!("it is no longer pinned: {lack}"));
                Ok(())
            }
        }
    }

    fn pin_triton(&mut self, chosen: &Candidate<'_>) -> Result<()> {
        let project = chosen.listing.publisher.triton();
        let has_torch = |set: &&&WheelSet| {
            set.files
                .get(TORCH)
                .is_some_and(|it| it.url == chosen.torch.url)
        };
        let known = self
            .known
            .iter()
            .rfind(has_torch)
            .and_then(|set| set.files.get(project));
        let triton = match (self.requirements.get(TORCH), known) {
            (Some(wanted), _) => chosen.best(project, |it| {
                wanted.unmet_by(project, &it.version).is_none()
            }),
            (None, Some(pin)) => chosen.best(project, |it| it.url == pin.url),
            (None, None) => {
                let remark =
                    "it is the newest one, since the index does not say which torch asks for";
                self.remark(project, remark.to_owned());
                chosen.best(project, |_| true)
            }
        };
        let lack = || format!("nothing was written: {}", chosen.lack_of(project));
        self.pin(project, triton.with_context(lack)?)
    }

    fn pin(&mut self, project: &str, file: &WheelFile) -> Result<()> {
        let old = self.old.files.get(project);
        if let Some(old) = old.filter(|old| old.url == file.url) {
            self.files.insert(project.to_owned(), old.clone());
            return Ok(());
        }
        let is_known =
            |set: &&WheelSet| set.files.get(project).is_some_and(|it| it.url == file.url);
        let (hash, metadata) = match &file.hash {
            Some(hash) if self.known.iter().any(is_known) => (hash.clone(), None),
            Some(hash) => (hash.clone(), self.published_metadata(&file.url)?),
            None => self.download(&file.url)?,
        };
        let requirements = metadata.map(|text| (project.to_owned(), Requirements::parse(&text)));
        self.requirements.extend(requirements);
        let new = ReleaseFile::new(file.spelling.clone(), file.url.clone(), hash);
        let from = old.map(|old| old.version.as_str());
        self.report
            .add_download(&format!("{PYTORCH}.{project}"), from, &new);
        self.files.insert(project.to_owned(), new);
        Ok(())
    }

    /// An index may serve it beside the wheel (PEP 658).
    fn published_metadata(&self, url: &str) -> Result<Option<String>> {
        match self.upstream.page(&Url::parse(&format!("{url}.metadata"))?) {
            Err(error) if error.is::<Absent>() => Ok(None),
            page => Ok(Some(page?.1)),
        }
    }

    /// Returns its hash and its metadata.
    fn download(&self, url: &str) -> Result<(String, Option<String>)> {
        let store = SdkStore(self.upstream.sdk_directory());
        let hash = store.first_download(url, self.upstream)?;
        let metadata = if url.ends_with(".whl") {
            wheel_metadata(&store.download_path(url))
                .with_context(|| format!("{url} is no sound wheel"))?
        } else {
            None
        };
        store.discard_download(url)?;
        Ok((hash, metadata))
    }

    fn check_requirements(&self) -> Result<()> {
        for (project, requirements) in &self.requirements {
            for (name, pin) in &self.files {
                let version = pin.version.parse().ok();
                if let Some(wanted) = version.and_then(|it| requirements.unmet_by(name, &it)) {
                    bail!(
                        "nothing was written, because {project} needs {name}{wanted}, and the set has {}; --torch chooses another torch",
                        pin.version
                    );
                }
            }
        }
        Ok(())
    }

    fn remark(&mut self, project: &str, text: String) {
        self.report
            .add_remark(&format!("{PYTORCH}.{project}"), Some(text));
    }
}
