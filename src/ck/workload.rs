//! What there is to compile, what each object costs, and on which machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Instances;
use super::cost::{Basis, ClangPass, Cost, Passes};
use super::inventory::{Inventory, Object};
use super::predict::{HeldOutError, Predictor};
use super::profile;
use super::profiled::{Profile, Profiled};
use crate::model::builder::Builder;

/// The bundled figures are taken for this GPU where nothing names one.
pub const USUAL_GPU: &str = "gfx1151";

pub struct Workload {
    pub builder: Builder,
    objects: Vec<Priced>,
    /// `None` with a user's profile.
    predictor: Option<Predictor>,
}

pub struct Priced {
    /// One, or generated ones that are alike but for their numbers. There are thousands of those.
    objects: Vec<Object>,
    pub passes: Passes,
    /// From a user's profile. Empty without one.
    profiled: Vec<Profiled>,
}

impl Priced {
    pub fn object(&self) -> &Object {
        &self.objects[0]
    }

    /// For `gpus`, which are sorted, or else as measured. `None` if the object is built for none of them.
    fn cost(&self, gpus: Option<&[String]>) -> Option<Cost> {
        let listed = &self.object().listed_gpus;
        let own: Vec<&str> = match (gpus, self.profiled.last()) {
            (Some(gpus), _) => gpus
                .iter()
                .map(String::as_str)
                .filter(|gpu| self.object().is_compiled_for(gpu))
                .collect(),
            (None, Some(dearest)) => return Some(dearest.whole),
            (None, None) if !listed.is_empty() => listed.iter().map(String::as_str).collect(),
            (None, None) => [USUAL_GPU]
                .into_iter()
                .filter(|gpu| self.object().is_compiled_for(gpu))
                .collect(),
        };
        if own.is_empty() {
            return None;
        }
        if let Some(same) = self
            .profiled
            .iter()
            .rfind(|compile| compile.was_measured_for(&own))
        {
            return Some(same.whole);
        }
        let cost = self.passes.whole(own.iter().copied());
        let is_as_bundled = self.profiled.is_empty()
            && own
                .iter()
                .all(|gpu| ClangPass::for_gpu(gpu).measured_for() == *gpu);
        // A figure for other GPUs was not measured.
        Some(if cost.basis == Basis::Measured && !is_as_bundled {
            cost.estimated()
        } else {
            cost
        })
    }

    fn from_profile(object: Object, profile: &Profile) -> Self {
        let mut profiled = profile.measurements(&object.target, &object.name).to_vec();
        let dearest = profiled
            .last()
            .cloned()
            .unwrap_or_else(|| profile.estimate(&object.target));
        let best = |pass| {
            profiled
                .iter()
                .rfind(|compile| compile.has_pass(pass))
                .unwrap_or(&dearest)
                .passes
                .of(pass)
        };
        let passes = Passes(ClangPass::ALL.map(best));
        if profiled.is_empty() {
            profiled.push(dearest);
        }
        Self {
            objects: vec![object],
            passes,
            profiled,
        }
    }
}

impl Workload {
    /// Without an inventory, the known objects. Without profiles, the bundled figures.
    pub fn read(builder: Builder, inventory: Option<&Path>, profiles: &[PathBuf]) -> Result<Self> {
        let predictor = Predictor::bundled()?;
        let Inventory(objects) = inventory.map_or_else(
            || Ok(Inventory::of_known(&predictor.known)),
            Inventory::read,
        )?;
        if !profiles.is_empty() {
            let profile = Profile::new(profile::read(profiles)?, |target, file| {
                predictor.of_known(target, file)
            });
            let objects = objects
                .into_iter()
                .map(|object| Priced::from_profile(object, &profile))
                .collect();
            return Ok(Self {
                builder,
                objects,
                predictor: None,
            });
        }

        let mut priced: Vec<Priced> = Vec::new();
        for object in objects {
            let (target, name) = (&object.target, object.unnumbered_name());
            match priced.last_mut() {
                Some(last)
                    if last.object().target == *target
                        && last.object().unnumbered_name() == name =>
                {
                    last.objects.push(object)
                }
                _ => priced.push(Priced {
                    passes: predictor.of_any(target, name),
                    objects: vec![object],
                    profiled: Vec::new(),
                }),
            }
        }
        Ok(Self {
            builder,
            objects: priced,
            predictor: Some(predictor),
        })
    }

    pub fn objects(&self) -> &[Priced] {
        &self.objects
    }

    /// Those of `instances` that are built for any of `gpus`.
    pub fn costs(&self, instances: Instances, gpus: Option<&[String]>) -> Vec<(&Object, Cost)> {
        let mut wanted: HashMap<&str, bool> = HashMap::new();
        let chosen = self.objects.iter().filter(|priced| {
            let target = &priced.object().target;
            *wanted
                .entry(target)
                .or_insert_with(|| instances.has_target(target))
        });
        chosen
            .filter_map(|priced| Some((priced, priced.cost(gpus)?)))
            .flat_map(|(priced, cost)| priced.objects.iter().map(move |object| (object, cost)))
            .collect()
    }

    /// Whether the costs are the bundled figures, and not a user's profile.
    pub fn is_bundled(&self) -> bool {
        self.predictor.is_some()
    }

    /// Whether the costs are [`USUAL_GPU`]'s unless others are asked for.
    pub fn names_no_gpu(&self) -> bool {
        self.is_bundled()
            && self
                .objects
                .iter()
                .all(|priced| priced.object().listed_gpus.is_empty())
    }

    /// Empty with a user's profile.
    pub fn held_out_errors(&self, instances: Instances) -> Vec<HeldOutError> {
        self.predictor
            .as_ref()
            .map(|predictor| predictor.held_out_errors(instances))
            .unwrap_or_default()
    }
}
