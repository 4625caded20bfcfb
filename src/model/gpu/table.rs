//! `pkgs/gpus.json`, as it was when the tool was built. `nix/lib/gpu-table.nix` reads the same file.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLE: LazyLock<GpuTable> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../pkgs/gpus.json"))
        .expect("the unit tests read the bundled GPU table")
});

#[derive(Deserialize)]
pub struct GpuTable {
    gpus: Vec<Processor>,
    generic_targets: Vec<Processor>,
    family_scopes: Vec<String>,
    #[serde(default)]
    kernels_from: BTreeMap<String, String>,
    #[serde(default)]
    small_integrated: Vec<String>,
    #[serde(default)]
    runs_code_of: BTreeMap<String, String>,
    #[serde(default)]
    pytorch_org_targets: Vec<String>,
    projects: BTreeMap<String, Support>,
}

/// A GPU or a generic target.
#[derive(Deserialize)]
pub struct Processor {
    pub name: String,
    /// Its `EF_AMDGPU_MACH` value, where that is known.
    pub elf: Option<u8>,
    /// The generic target whose code runs on it.
    pub generic: Option<String>,
    /// The family whose tarball of AMD's serves it.
    pub tarball: Option<String>,
    /// The group of GPUs that shares a further wheel of torch.
    pub torch_group: Option<String>,
    #[serde(default)]
    scope: bool,
    #[serde(default)]
    families: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Support {
    Only(Vec<String>),
    Except(Vec<String>),
}

impl GpuTable {
    pub fn processors(&self) -> impl Iterator<Item = &Processor> {
        self.gpus.iter().chain(&self.generic_targets)
    }

    pub fn processor(&self, name: &str) -> Option<&Processor> {
        self.processors().find(|processor| processor.name == name)
    }

    pub fn is_generic(&self, name: &str) -> bool {
        self.generic_targets
            .iter()
            .any(|target| target.name == name)
    }

    /// The GPUs that have a scope of their own.
    pub fn scope_gpus(&self) -> impl Iterator<Item = &String> {
        self.gpus
            .iter()
            .filter(|gpu| gpu.scope)
            .map(|gpu| &gpu.name)
    }

    pub fn families(&self) -> BTreeMap<String, Vec<String>> {
        let mut families: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for gpu in &self.gpus {
            for family in &gpu.families {
                families
                    .entry(family.clone())
                    .or_default()
                    .push(gpu.name.clone());
            }
        }
        families
    }

    /// The families that have a scope of their own.
    pub fn scope_families(&self) -> BTreeMap<String, Vec<String>> {
        self.families()
            .into_iter()
            .filter(|(name, _)| self.family_scopes.contains(name))
            .collect()
    }

    pub fn served_by(&self, tarball: &str) -> Vec<String> {
        let served = self
            .gpus
            .iter()
            .filter(|gpu| gpu.tarball.as_deref() == Some(tarball));
        served.map(|gpu| gpu.name.clone()).collect()
    }

    /// The error says that AMD ships none.
    pub fn tarball_of(&self, gpu: &str) -> anyhow::Result<&str> {
        let tarball = self.processor(gpu).and_then(|gpu| gpu.tarball.as_deref());
        tarball.ok_or_else(|| {
            anyhow::anyhow!("AMD has no tarball for {gpu}; build rocmPackages_10.{gpu} from source")
        })
    }

    /// Beside a larger GPU, such a one only drives a display.
    pub fn is_small_integrated(&self, gpu: &str) -> bool {
        self.small_integrated.iter().any(|small| small == gpu)
    }

    /// The GPU of the same instruction set whose code this one runs unchanged.
    pub fn relative_of(&self, gpu: &str) -> Option<&str> {
        self.runs_code_of.get(gpu).map(String::as_str)
    }

    /// Whether PyTorch's own wheels are compiled for it.
    pub fn is_pytorch_org_target(&self, gpu: &str) -> bool {
        self.pytorch_org_targets.iter().any(|target| target == gpu)
    }

    /// The project whose kernels a library keeps in packs: its own, unless the table has another.
    pub fn kernels_from<'a>(&'a self, library: &'a str) -> &'a str {
        self.kernels_from
            .get(library)
            .map_or(library, String::as_str)
    }

    /// A project that the table does not list supports every target.
    pub fn supports(&self, project: &str, target: &str) -> bool {
        match self.projects.get(project) {
            Some(Support::Only(targets)) => targets.iter().any(|listed| listed == target),
            Some(Support::Except(targets)) => targets.iter().all(|listed| listed != target),
            None => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_and_numbers_are_unique() {
        let families = TABLE.families();
        let mut names = BTreeSet::new();
        for name in TABLE
            .processors()
            .map(|processor| &processor.name)
            .chain(families.keys())
        {
            assert!(names.insert(name.to_lowercase()), "{name}");
        }
        let mut numbers = BTreeSet::new();
        for number in TABLE.processors().filter_map(|processor| processor.elf) {
            assert!(numbers.insert(number), "{number}");
        }
    }

    #[test]
    fn every_reference_leads_somewhere() {
        for generic in TABLE.gpus.iter().filter_map(|gpu| gpu.generic.as_ref()) {
            assert!(TABLE.is_generic(generic), "{generic}");
        }
        for (gpu, relative) in &TABLE.runs_code_of {
            let [own, theirs] = [gpu, relative].map(|name| &TABLE.processor(name).unwrap().generic);
            assert!(own.is_some() && own == theirs, "{gpu}");
        }
        for target in &TABLE.pytorch_org_targets {
            assert!(TABLE.tarball_of(target).is_ok(), "{target}");
        }
        assert_eq!(TABLE.scope_families().len(), TABLE.family_scopes.len());
        let sources: serde_json::Value =
            serde_json::from_str(include_str!("../../../pkgs/rocm/sources.json")).unwrap();
        for (project, Support::Only(targets) | Support::Except(targets)) in &TABLE.projects {
            // One is only among AMD's binaries, and the other is a part of MIOpen.
            let has_no_pin = ["hiptensor", "miopen-ck-plugin"].contains(&project.as_str());
            assert_ne!(
                sources["pins"][project].is_object(),
                has_no_pin,
                "{project}"
            );
            for target in targets {
                assert!(TABLE.processor(target).is_some(), "{target} of {project}");
            }
        }
    }
}
