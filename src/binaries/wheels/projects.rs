//! The projects that make up a PyTorch for some GPUs. `pkgs/programs/pytorch/pins.nix` installs the same.

use std::collections::BTreeSet;

use super::WheelFile;
use crate::binaries::manifest::{Publisher, WheelSet};
use crate::model::gpu::TABLE;

pub const TORCH: &str = "torch";
const VISION: &str = "torchvision";
/// torch runs without these.
pub const COMPANIONS: [&str; 2] = [VISION, "torchaudio"];

impl Publisher {
    pub fn triton(self) -> &'static str {
        match self {
            Self::Amd => "triton",
            Self::PytorchOrg => "triton-rocm",
        }
    }

    /// The GPU whose code this publisher's torch runs on `gpu`: its own, or a relative's.
    pub fn code_for(self, gpu: &str) -> Option<&str> {
        [Some(gpu), TABLE.relative_of(gpu)]
            .into_iter()
            .flatten()
            .find(|gpu| self == Self::Amd || TABLE.is_pytorch_org_target(gpu))
    }

    pub fn sdk_projects(self, gpus: &[String]) -> BTreeSet<String> {
        let targets = gpus.iter().map(|gpu| self.code_for(gpu).unwrap_or(gpu));
        let mut projects = BTreeSet::from_iter(targets.map(|gpu| format!("rocm-sdk-device-{gpu}")));
        projects.extend(["rocm", "rocm-sdk-core", "rocm-sdk-libraries"].map(str::to_owned));
        projects
    }

    /// The wheels with the kernels of `host`. They have its version.
    pub fn device_projects(self, host: &str, gpus: &[String]) -> BTreeSet<String> {
        let groups = gpus
            .iter()
            .filter_map(|gpu| TABLE.processor(gpu)?.torch_group.as_ref());
        let names = match (self, host) {
            (Self::Amd, TORCH) => gpus.iter().chain(groups).collect(),
            (Self::Amd, VISION) => gpus.iter().collect(),
            _ => Vec::new(),
        };
        BTreeSet::from_iter(names.iter().map(|name| format!("amd-{host}-device-{name}")))
    }

    /// Without the companions.
    pub fn needed_projects(self, gpus: &[String]) -> BTreeSet<String> {
        let mut projects = self.sdk_projects(gpus);
        projects.extend([TORCH, self.triton()].map(str::to_owned));
        projects.extend(self.device_projects(TORCH, gpus));
        projects
    }

    pub fn all_projects(self, gpus: &[String]) -> BTreeSet<String> {
        let mut projects = self.needed_projects(gpus);
        for companion in COMPANIONS {
            projects.insert(companion.to_owned());
            projects.extend(self.device_projects(companion, gpus));
        }
        projects
    }
}

/// The GPUs whose own code a set has.
pub fn served_by(set: &WheelSet) -> Vec<String> {
    let is_served = |gpu: &String| {
        let projects = set.index.needed_projects(std::slice::from_ref(gpu));
        set.index.code_for(gpu) == Some(gpu)
            && projects
                .iter()
                .all(|project| set.files.contains_key(project))
    };
    TABLE
        .scope_gpus()
        .filter(|gpu| is_served(gpu))
        .cloned()
        .collect()
}

/// Wheels cannot tell: AMD's ask for a torch of any version.
pub fn goes_with(companion: &str, file: &WheelFile, torch: &WheelFile) -> bool {
    let ([major, minor, patch], [_, torch_minor, _]) = (file.numbers(), torch.numbers());
    // From these versions on they use torch's stable ABI, and so go with every later torch too.
    let (made_for, is_stable) = if companion == VISION {
        (
            minor.saturating_sub(15),
            (major, minor, patch) >= (0, 29, 1),
        )
    } else {
        (minor, (major, minor) >= (2, 11))
    };
    made_for == torch_minor || is_stable && made_for < torch_minor
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binaries::manifest::Manifests;
    use crate::model::MinorRelease;

    #[test]
    fn the_bundled_files_are_of_their_release_and_serve_two_gpus() {
        let manifests = Manifests::bundled().unwrap();
        let manifest = manifests.get(MinorRelease::of("10.1").unwrap()).unwrap();
        let set = manifest.pytorch.as_ref().unwrap();
        for (project, pin) in &set.files {
            let file = WheelFile::of_pin(pin).unwrap();
            assert_eq!(file.spelling, pin.version);
            assert!(file.runs_on(&set.python), "{project}");
            assert!(file.is_of_release(project, &set.version, set.index));
        }
        assert_eq!(served_by(set), ["gfx1031", "gfx1151"]);
    }

    #[test]
    fn a_companion_goes_with_its_own_torch_and_with_later_ones_once_its_abi_is_stable() {
        let file = |version: &str| WheelFile::new(&format!("a-{version}.tar.gz"), None).unwrap();
        let torches = |companion, version| {
            ["2.10.0", "2.14.0", "2.15.0"]
                .map(|torch| goes_with(companion, &file(version), &file(torch)))
        };
        assert_eq!(torches(VISION, "0.29.0a0"), [false, true, false]);
        assert_eq!(torches(VISION, "0.29.2"), [false, true, true]);
        assert_eq!(torches("torchaudio", "2.10.0"), [true, false, false]);
        assert_eq!(torches("torchaudio", "2.11.0.3"), [false, true, true]);
    }
}
