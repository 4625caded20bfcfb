//! Which of AMD's wheels a GPU needs for PyTorch, and which file of each.

use anyhow::{Result, bail};

use super::manifest::WheelSet;
use crate::model::gpu::TABLE;
use crate::release::Tag;

pub const TORCH: &str = "torch";
pub const VISION: &str = "torchvision";

/// Each comes after the project whose version it has.
pub fn needed_by(gpu: &str) -> Vec<String> {
    let mut projects = [
        "rocm",
        "rocm-sdk-core",
        "rocm-sdk-libraries",
        TORCH,
        "triton",
    ]
    .map(str::to_owned)
    .to_vec();
    projects.extend([
        format!("rocm-sdk-device-{gpu}"),
        format!("amd-torch-device-{gpu}"),
    ]);
    let group = TABLE
        .processor(gpu)
        .and_then(|gpu| gpu.torch_group.as_ref());
    projects.extend(group.map(|group| format!("amd-torch-device-{group}")));
    projects.extend([VISION.to_owned(), format!("amd-torchvision-device-{gpu}")]);
    projects
}

/// PyTorch runs without these.
pub fn is_optional(project: &str) -> bool {
    project.contains(VISION)
}

/// A device wheel holds the kernels of one build of this project.
pub fn host_of(project: &str) -> Option<&'static str> {
    [TORCH, VISION]
        .into_iter()
        .find(|host| project.starts_with(&format!("amd-{host}-device-")))
}

/// What a file's name says.
pub struct WheelName {
    pub version: String,
    /// `None` for an sdist.
    tags: Option<WheelTags>,
}

struct WheelTags {
    python: String,
    platform: String,
}

impl WheelName {
    pub fn of_url(url: &str) -> Option<Self> {
        let name = url
            .rsplit('/')
            .next()?
            .replace("%2B", "+")
            .replace("%2b", "+");
        if let Some(stem) = name.strip_suffix(".tar.gz") {
            return Some(Self {
                version: stem.rsplit_once('-')?.1.to_owned(),
                tags: None,
            });
        }
        let fields = Vec::from_iter(name.strip_suffix(".whl")?.split('-'));
        let [_, version, .., python, _abi, platform] = fields[..] else {
            return None;
        };
        Some(Self {
            version: version.to_owned(),
            tags: Some(WheelTags {
                python: python.to_owned(),
                platform: platform.to_owned(),
            }),
        })
    }

    fn runs_on(&self, python: &str) -> bool {
        let Some(tags) = &self.tags else { return true };
        let is_for_linux = tags.platform == "any"
            || tags.platform.contains("linux") && tags.platform.contains("x86_64");
        is_for_linux
            && (tags.python == "py3" || tags.python == format!("cp{}", python.replace('.', "")))
    }

    /// Whether this file of `project` goes with the set's release, its Python, and the host wheel in it.
    pub fn suits(&self, project: &str, set: &WheelSet) -> bool {
        let has_version = match host_of(project) {
            Some(host) => set
                .files
                .get(host)
                .is_some_and(|host| host.version == self.version),
            None if project.starts_with("rocm") => self.version == set.version,
            // A version has one `+`, so that of a bkc release is spelled otherwise here.
            None => self
                .version
                .replace('-', ".")
                .ends_with(&format!("rocm{}", set.version.replace('+', "."))),
        };
        has_version && self.runs_on(&set.python) && self.tags.is_none() == (project == "rocm")
    }
}

/// The address of the highest version that suits.
pub fn choose<'u>(
    project: &str,
    set: &WheelSet,
    urls: impl Iterator<Item = &'u str>,
) -> Option<(WheelName, &'u str)> {
    let named = urls.filter_map(|url| Some((WheelName::of_url(url)?, url)));
    named
        .filter(|(name, _)| name.suits(project, set))
        .max_by_key(|(name, _)| public_version(&name.version))
}

fn public_version(version: &str) -> Option<semver::Version> {
    Some(Tag::parse(version.split('+').next()?)?.version)
}

/// Fails if the `METADATA` of `project` asks for another version of something in the set.
pub fn check_requirements(project: &str, metadata: &str, set: &WheelSet) -> Result<()> {
    let requirements = metadata
        .lines()
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("Requires-Dist:"));
    // Those with a marker are for other GPUs or systems.
    for requirement in requirements.filter(|requirement| !requirement.contains("extra ==")) {
        let Some((name, wanted)) = requirement
            .split(';')
            .next()
            .and_then(|plain| plain.split_once("=="))
        else {
            continue;
        };
        let name = name
            .split(['[', '('])
            .next()
            .unwrap_or(name)
            .trim()
            .replace('_', "-");
        let wanted = wanted.trim().trim_end_matches(')');
        let Some(pinned) = set.files.get(&name).map(|file| file.version.as_str()) else {
            continue;
        };
        if pinned != wanted
            && pinned.split('+').next() != Some(wanted)
            && !wanted.contains(['*', ','])
        {
            bail!(
                "nothing was written, because {project} needs {name} {wanted}, and the one for ROCm {} is {pinned}",
                set.version
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binaries::manifest::Manifests;
    use crate::model::MinorRelease;

    fn bundled() -> WheelSet {
        let manifests = Manifests::bundled().unwrap();
        manifests
            .get(MinorRelease::of("10.1").unwrap())
            .unwrap()
            .pytorch
            .clone()
            .unwrap()
    }

    #[test]
    fn amds_real_files_suit_their_set_and_serve_gfx1151() {
        let set = bundled();
        for (project, file) in &set.files {
            let name = WheelName::of_url(&file.url).unwrap();
            assert!(
                name.version == file.version && name.suits(project, &set),
                "{project}"
            );
        }
        assert!(
            needed_by("gfx1151")
                .iter()
                .all(|project| set.files.contains_key(project))
        );
    }

    #[test]
    fn other_systems_pythons_and_releases_are_skipped() {
        let urls = [
            "torch-2.9.0%2Brocm10.1.0-cp312-cp312-linux_x86_64.whl",
            "torch-2.14.0%2Brocm10.1.0-cp312-cp312-linux_x86_64.whl",
            "torch-2.15.0%2Brocm10.1.0-cp312-cp312-win_amd64.whl",
            "torch-2.15.0%2Brocm10.1.0-cp313-cp313-linux_x86_64.whl",
            "torch-2.15.0%2Brocm10.1.0rc1-cp312-cp312-linux_x86_64.whl",
            "torch-2.15.0%2Brocm10.2.0-cp312-cp312-linux_x86_64.whl",
        ];
        assert_eq!(
            choose(TORCH, &bundled(), urls.into_iter()).unwrap().1,
            urls[1]
        );
    }

    #[test]
    fn a_wheel_that_needs_another_version_is_refused() {
        let check = |requirement| {
            check_requirements(
                VISION,
                &format!("Name: x\nRequires-Dist: {requirement}\n"),
                &bundled(),
            )
            .is_ok()
        };
        let sound = [
            "torch==2.14.0",
            "torch (==2.14.0+rocm10.1.0)",
            "rocm[libraries] == 10.1.0",
            "numpy==1",
            "torch>=2",
        ];
        assert_eq!(sound.map(check), [true; 5]);
        assert_eq!(
            [
                "torch==2.13.0",
                "rocm[libraries]==10.0.0; os_name == 'posix'"
            ]
            .map(check),
            [false; 2]
        );
    }
}
