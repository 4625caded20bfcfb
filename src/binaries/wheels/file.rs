//! One file of a wheel index, and what its name says.

use pep440_rs::Version;

use crate::binaries::manifest::{Publisher, ReleaseFile};

#[derive(Clone, Debug)]
pub struct WheelFile {
    pub url: String,
    /// Where the index states it, or a manifest has it.
    pub hash: Option<String>,
    /// As the name spells it.
    pub spelling: String,
    pub version: Version,
    /// `None` for an sdist.
    tags: Option<WheelTags>,
}

#[derive(Clone, Debug)]
struct WheelTags {
    python: String,
    abi: String,
    platform: String,
}

impl WheelFile {
    pub fn new(url: &str, hash: Option<String>) -> Option<Self> {
        let name = url.rsplit('/').next()?;
        let name = name.replace("%2B", "+").replace("%2b", "+");
        let (spelling, tags) = match name.strip_suffix(".tar.gz") {
            Some(stem) => (stem.rsplit_once('-')?.1, None),
            None => {
                let fields = Vec::from_iter(name.strip_suffix(".whl")?.split('-'));
                let [_, version, .., python, abi, platform] = fields[..] else {
                    return None;
                };
                let [python, abi, platform] = [python, abi, platform].map(str::to_owned);
                let tags = WheelTags {
                    python,
                    abi,
                    platform,
                };
                (version, Some(tags))
            }
        };
        Some(Self {
            url: url.to_owned(),
            hash,
            version: spelling.parse().ok()?,
            spelling: spelling.to_owned(),
            tags,
        })
    }

    pub fn of_pin(pin: &ReleaseFile) -> Option<Self> {
        Self::new(&pin.url, Some(pin.hash.clone()))
    }

    /// The first three numbers of its version.
    pub fn numbers(&self) -> [u64; 3] {
        [0, 1, 2].map(|place| self.version.release().get(place).copied().unwrap_or(0))
    }

    /// `python` is as in `3.12`.
    pub fn runs_on(&self, python: &str) -> bool {
        let Some(tags) = &self.tags else { return true };
        let is_for_linux = tags.platform == "any"
            || tags.platform.contains("linux")
                && !tags.platform.contains("musl")
                && tags.platform.contains("x86_64");
        let minor_after = |text: &str, prefix| text.strip_prefix(prefix)?.parse::<u32>().ok();
        let (oldest, own) = (minor_after(&tags.python, "cp3"), minor_after(python, "3."));
        is_for_linux
            && match tags.abi.as_str() {
                "none" if oldest.is_none() => tags.python.split('.').any(|tag| tag == "py3"),
                "abi3" => oldest.is_some() && oldest <= own,
                // Not `cp314t`, which is for the Python without a global lock.
                abi => oldest == own && (abi == tags.python || abi == "none"),
            }
    }

    /// Whether this file of `project` belongs to a release of ROCm.
    pub fn is_of_release(&self, project: &str, rocm: &str, publisher: Publisher) -> bool {
        let has_version = match publisher {
            _ if project.starts_with("rocm") => self.spelling == rocm,
            // A version has one `+`, so that of a bkc release is spelled otherwise here.
            Publisher::Amd => {
                let suffix = format!("rocm{}", rocm.replace('+', "."));
                self.spelling.replace('-', ".").ends_with(&suffix)
            }
            // Its index is of one release, and it has one Triton for all.
            Publisher::PytorchOrg => self.spelling.split_once('+').is_none_or(|(_, local)| {
                let release = local.strip_prefix("rocm");
                release.is_none_or(|release| format!("{rocm}.").starts_with(&format!("{release}.")))
                    && (release.is_some() || project.starts_with("triton"))
            }),
        };
        has_version && self.tags.is_none() == (project == "rocm")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_for_this_python_on_linux_run() {
        let runs = |tags| {
            let file = WheelFile::new(&format!("a/torch-2.15.0-{tags}.whl"), None);
            file.unwrap().runs_on("3.14")
        };
        let sound = [
            "cp314-cp314-linux_x86_64",
            "cp312-abi3-manylinux_2_28_x86_64",
            "py3-none-linux_x86_64",
            "py2.py3-none-any",
        ];
        assert_eq!(sound.map(runs), [true; 4]);
        let others = [
            "cp314-cp314t-linux_x86_64",
            "cp313-cp313-linux_x86_64",
            "cp315-abi3-linux_x86_64",
            "cp314-cp314-win_amd64",
            "cp314-cp314-manylinux_2_28_aarch64",
            "cp314-cp314-musllinux_1_2_x86_64",
        ];
        assert_eq!(others.map(runs), [false; 6]);
    }

    #[test]
    fn each_publisher_spells_the_release_in_its_own_way() {
        let is_of_10_1 = |local, publisher| {
            let file = WheelFile::new(&format!("torch-2.15.0%2B{local}-py3-none-any.whl"), None);
            file.unwrap().is_of_release("torch", "10.1.0", publisher)
        };
        let locals = [
            "rocm10.1.0",
            "rocm10.1",
            "rocm10.1.0rc1",
            "rocm10.10",
            "cpu",
        ];
        assert_eq!(
            locals.map(|local| is_of_10_1(local, Publisher::Amd)),
            [true, false, false, false, false]
        );
        assert_eq!(
            locals.map(|local| is_of_10_1(local, Publisher::PytorchOrg)),
            [true, true, false, false, false]
        );
    }
}
