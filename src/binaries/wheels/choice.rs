//! Chooses, among all that the indexes list, one torch with the files that go with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, bail};
use pep440_rs::Version;

use super::WheelFile;
use super::projects::{COMPANIONS, TORCH, goes_with};
use crate::binaries::manifest::Publisher;

/// Those whose packages nixpkgs' build farm caches, the newest first.
pub const CACHED_PYTHONS: [&str; 2] = ["3.14", "3.13"];

/// One index.
pub struct IndexPage {
    pub publisher: Publisher,
    /// A project's page is this, followed by its name.
    pub base: String,
    /// By project.
    pub files: BTreeMap<String, Vec<WheelFile>>,
}

pub struct SetRequest {
    pub gpus: Vec<String>,
    pub rocm: String,
    /// The most welcome first.
    pub pythons: Vec<String>,
    /// `2.14` is any 2.14.
    pub torch: Option<Version>,
}

/// One torch for one Python, with what the index has for it.
pub struct Candidate<'l> {
    pub listing: &'l IndexPage,
    pub python: String,
    pub rocm: String,
    pub torch: WheelFile,
    /// By project. Triton is not among them: only torch's own requirement tells which one it takes.
    pub files: BTreeMap<String, WheelFile>,
    /// Why it cannot be used, if so.
    obstacles: Vec<String>,
    /// Why a companion is absent, or has no kernels for some GPU, by project.
    pub gaps: BTreeMap<String, String>,
    has_own_code: bool,
}

impl<'l> Candidate<'l> {
    fn new(listing: &'l IndexPage, request: &SetRequest, python: &str, torch: &WheelFile) -> Self {
        let (publisher, gpus) = (listing.publisher, &request.gpus);
        let mut set = Self {
            listing,
            python: python.to_owned(),
            rocm: request.rocm.clone(),
            torch: torch.clone(),
            files: BTreeMap::from([(TORCH.to_owned(), torch.clone())]),
            obstacles: Vec::new(),
            gaps: BTreeMap::new(),
            has_own_code: gpus.iter().all(|gpu| publisher.code_for(gpu) == Some(gpu)),
        };
        for gpu in gpus.iter().filter(|gpu| publisher.code_for(gpu).is_none()) {
            let why = format!("the torch of {} has no code for {gpu}", listing.base);
            set.obstacles.push(why);
        }
        if set.best(publisher.triton(), |_| true).is_none() {
            set.obstacles.push(set.lack_of(publisher.triton()));
        }
        for project in publisher.sdk_projects(gpus) {
            let lack = set.add(&project, |_| true).err();
            set.obstacles.extend(lack);
        }
        for project in publisher.device_projects(TORCH, gpus) {
            let lack = set
                .add(&project, |file| file.version == torch.version)
                .err();
            set.obstacles.extend(lack);
        }
        for companion in COMPANIONS {
            set.add_companion(companion, gpus);
        }
        set
    }

    fn add_companion(&mut self, companion: &str, gpus: &[String]) {
        let devices = self.listing.publisher.device_projects(companion, gpus);
        let with_kernels = |host: &WheelFile| {
            let has_kernels = |project: &&String| {
                self.best(project, |file| file.version == host.version)
                    .is_some()
            };
            devices.iter().filter(has_kernels).count()
        };
        let fitting = self.files_of(companion);
        let host = fitting
            .filter(|file| goes_with(companion, file, &self.torch))
            .max_by_key(|file| (with_kernels(file), preference(file)));
        let Some(host) = host else {
            let lack = self.lack_of(companion);
            self.gaps.insert(companion.to_owned(), lack);
            return;
        };
        self.files.insert(companion.to_owned(), host.clone());
        for project in devices {
            if let Err(lack) = self.add(&project, |file| file.version == host.version) {
                self.gaps.insert(project, lack);
            }
        }
    }

    fn files_of(&self, project: &str) -> impl Iterator<Item = &'l WheelFile> {
        let listed = self.listing.files.get(project).into_iter().flatten();
        listed.filter(move |file| {
            file.runs_on(&self.python)
                && file.is_of_release(project, &self.rocm, self.listing.publisher)
        })
    }

    /// The newest file of `project` for this Python and ROCm that `fits`.
    pub fn best(&self, project: &str, fits: impl Fn(&WheelFile) -> bool) -> Option<&'l WheelFile> {
        let fitting = self.files_of(project).filter(|file| fits(file));
        fitting.max_by_key(|file| preference(file))
    }

    fn add(&mut self, project: &str, fits: impl Fn(&WheelFile) -> bool) -> Result<(), String> {
        let file = self
            .best(project, fits)
            .ok_or_else(|| self.lack_of(project))?;
        self.files.insert(project.to_owned(), file.clone());
        Ok(())
    }

    pub fn lack_of(&self, project: &str) -> String {
        format!(
            "{}/{project}/ has no file for ROCm {} and Python {} on Linux that goes with torch {}",
            self.listing.base, self.rocm, self.python, self.torch.spelling
        )
    }

    /// The greatest is the best.
    fn rank(&self, request: &SetRequest) -> impl Ord + use<> {
        let has = |companion: &str| !self.gaps.keys().any(|gap| gap.contains(companion));
        (
            Reverse(self.obstacles.len()),
            !self.torch.version.any_prerelease(),
            self.has_own_code,
            COMPANIONS.map(has),
            CACHED_PYTHONS.contains(&self.python.as_str()),
            self.torch.version.clone().without_local(),
            self.listing.publisher == Publisher::Amd,
            self.files.len(),
            Reverse(request.pythons.iter().position(|it| *it == self.python)),
            preference(&self.torch),
        )
    }

    /// Why `chosen` was preferred, though it has an older torch.
    fn drawback(&self, chosen: &Self) -> String {
        let further_gap = self
            .gaps
            .iter()
            .find(|(project, _)| !chosen.gaps.contains_key(*project));
        if let Some(obstacle) = self.obstacles.first() {
            obstacle.clone()
        } else if self.torch.version.any_prerelease() {
            "it is a pre-release".to_owned()
        } else if !self.has_own_code && chosen.has_own_code {
            "it would run the code of a related GPU".to_owned()
        } else if let Some((_, gap)) = further_gap {
            gap.clone()
        } else {
            format!(
                "it is for Python {}, whose packages nixpkgs does not cache",
                self.python
            )
        }
    }
}

/// A release before a pre-release. Of one file that is listed and pinned, the one whose hash is known.
fn preference(file: &WheelFile) -> impl Ord + use<> {
    (
        !file.version.any_prerelease(),
        file.version.clone(),
        file.hash.is_some(),
    )
}

fn is_wanted(torch: &WheelFile, wanted: &Version) -> bool {
    if wanted.is_local() {
        torch.version == *wanted
    } else if wanted.any_prerelease() {
        torch.version.clone().without_local() == *wanted
    } else {
        torch.version.release().starts_with(wanted.release())
    }
}

/// The best whole set, and for each newer torch why it was passed over.
pub fn choose<'l>(
    listings: &'l [IndexPage],
    request: &SetRequest,
) -> Result<(Candidate<'l>, Vec<String>)> {
    let mut candidates = Vec::new();
    for listing in listings {
        let torches = listing.files.get(TORCH).into_iter().flatten();
        for torch in torches.filter(|it| it.is_of_release(TORCH, &request.rocm, listing.publisher))
        {
            let pythons = request.pythons.iter().filter(|it| torch.runs_on(it));
            candidates
                .extend(pythons.map(|python| Candidate::new(listing, request, python, torch)));
        }
    }
    let mut offered = Vec::from_iter(candidates.iter().map(|set| set.torch.spelling.clone()));
    offered.sort();
    offered.dedup();
    if let Some(wanted) = &request.torch {
        candidates.retain(|set| is_wanted(&set.torch, wanted));
    }
    candidates.sort_by_cached_key(|set| set.rank(request));

    let Some(chosen) = candidates.pop() else {
        let pages = Vec::from_iter(listings.iter().map(|it| format!("{}/{TORCH}/", it.base)));
        bail!(
            "no torch{} for ROCm {} and Python {} on Linux is listed at {}{}",
            request
                .torch
                .as_ref()
                .map_or(String::new(), |it| format!(" {it}")),
            request.rocm,
            request.pythons.join(" or "),
            pages.join(" or "),
            if offered.is_empty() {
                String::new()
            } else {
                format!("; these are: {}", offered.join(", "))
            }
        );
    };
    if !chosen.obstacles.is_empty() {
        bail!("{}", chosen.obstacles.join(", and "));
    }
    // The best of each version comes last, and so stays.
    let public = |set: &Candidate<'_>| set.torch.version.clone().without_local();
    let newer = candidates
        .iter()
        .filter(|set| public(set) > public(&chosen));
    let reasons = BTreeMap::from_iter(newer.map(|set| (public(set), set.drawback(&chosen))));
    let passed_over = reasons
        .into_iter()
        .map(|(version, why)| format!("torch {version} was passed over: {why}"));
    Ok((chosen, passed_over.collect()))
}
