//! The lists of GPUs that the flake has plans for, and which of them it takes for any other.

use anyhow::Result;

use super::Instances;
use super::plan::all_fit;
use super::workload::Workload;
use crate::model::config::{CkSettings, Config};
use crate::model::gpu::{self, Generics, GpuScopes, TABLE};

/// Those of `targets` that get instances, sorted. Only they cost anything.
pub fn with_instances(
    targets: &[String],
    instances: Instances,
    settings: Option<&CkSettings>,
) -> Vec<String> {
    let prefixes = settings.map_or(&[][..], |settings| &settings.instance_targets);
    let has_instances = |gpu: &&String| match prefixes {
        [] => TABLE.supports(instances.project(), gpu),
        _ => prefixes.iter().any(|prefix| gpu.starts_with(prefix)),
    };
    let mut kept: Vec<String> = targets.iter().filter(has_instances).cloned().collect();
    kept.sort();
    kept.dedup();
    kept
}

pub struct PlannedScopes {
    /// The general scope's targets, with or without instances.
    pub general: Vec<String>,
    /// For each scope the targets that get instances; the shortest list first, which is empty.
    pub planned: Vec<Vec<String>>,
}

impl PlannedScopes {
    pub fn new(
        config: &Config,
        settings: &CkSettings,
        gpus: &GpuScopes,
        workload: &Workload,
        instances: Instances,
    ) -> Result<Self> {
        let mut general = Vec::new();
        for name in &settings.general_targets {
            let targets = gpu::parse_list(name.get_ref(), Some(gpus), Generics::Allowed)
                .map_err(|error| config.fault(name, error.to_string()))?;
            general.extend(targets.into_iter().map(|target| target.processor));
        }
        if general.is_empty() {
            general.clone_from(&gpus.targets);
        }
        // Limits that were chosen for some GPUs need not suit those that only the GPU table names.
        let own = &config.settings.gpus;
        let is_own = |name: &String| {
            own.targets
                .iter()
                .chain(own.families.keys())
                .any(|own| own.get_ref() == name)
        };
        let narrower = gpus
            .scopes()
            .filter(|(name, targets)| {
                is_own(name)
                    || all_fit(
                        workload,
                        instances,
                        &with_instances(targets, instances, Some(settings)),
                    )
            })
            .map(|(_, targets)| targets);
        let mut planned: Vec<Vec<String>> = [&[][..], &general]
            .into_iter()
            .chain(narrower)
            .map(|targets| with_instances(targets, instances, Some(settings)))
            .collect();
        planned.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        planned.dedup();
        Ok(Self { general, planned })
    }

    /// The list whose plan `pkgs/rocm/composable_kernel` builds `list` with: itself, or the next larger one.
    pub fn planned_for<'s>(&'s self, list: &'s [String]) -> &'s [String] {
        let count = list.len().min(self.planned.last().map_or(0, Vec::len));
        let own = self.planned.iter().find(|planned| *planned == list);
        own.or_else(|| self.planned.iter().find(|planned| planned.len() >= count))
            .map_or(list, Vec::as_slice)
    }
}
