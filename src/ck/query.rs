//! From the options of `ck plan`, and the scope if there is one, to what is planned.

use anyhow::Result;

use super::scopes::{PlannedScopes, with_instances};
use super::workload::{USUAL_GPU, Workload};
use super::{HeldOutError, Instances, PartsPlan, PlanSettings};
use crate::read::Tree;

pub struct PlanQuery {
    workload: Workload,
    instances: Instances,
    /// What the costs are scaled to. `None` takes them as measured.
    gpus: Option<Vec<String>>,
    /// Whether those are another scope's, because no scope has the GPUs that were asked for.
    is_widened: bool,
}

impl PlanQuery {
    pub fn new(
        tree: Option<&Tree>,
        options: PlanSettings,
        instances: Option<Instances>,
        asked: Option<Vec<String>>,
    ) -> Result<Self> {
        let usual = if options.inventory.is_some() {
            Instances::Full
        } else {
            Instances::Default
        };
        let instances = instances.unwrap_or(usual);
        match tree {
            Some(tree) => Self::in_scope(tree, options, instances, asked),
            None => Self::of_options(&options, instances, asked),
        }
    }

    fn of_options(
        options: &PlanSettings,
        instances: Instances,
        asked: Option<Vec<String>>,
    ) -> Result<Self> {
        Ok(Self {
            workload: options.read()?,
            instances,
            gpus: asked.map(|targets| with_instances(&targets, instances, None)),
            is_widened: false,
        })
    }

    fn in_scope(
        tree: &Tree,
        options: PlanSettings,
        instances: Instances,
        asked: Option<Vec<String>>,
    ) -> Result<Self> {
        let Some((config, ck)) = tree.ck_settings() else {
            return Self::of_options(&options, instances, asked);
        };
        let of_scope = PlanSettings::of_scope(&tree.root, config, ck)?;
        let stored = of_scope.read()?;
        let scopes = PlannedScopes::new(config, ck, &tree.gpus()?, &stored, instances)?;
        let has_own_figures = options.inventory.is_some() || !options.profiles.is_empty();
        let targets = asked.or_else(|| (!has_own_figures).then(|| scopes.general.clone()));
        let wanted = targets.map(|targets| with_instances(&targets, instances, Some(ck)));
        // Without options, the plan is the one that Nix builds.
        let (workload, gpus) = if options == PlanSettings::default() {
            (
                stored,
                wanted
                    .as_ref()
                    .map(|list| scopes.planned_for(list).to_vec()),
            )
        } else {
            (options.over(of_scope).read()?, wanted.clone())
        };
        Ok(Self {
            workload,
            instances,
            is_widened: gpus != wanted,
            gpus,
        })
    }

    /// The GPUs whose parts Nix takes, where they are not those that were asked for.
    pub fn widened_to(&self) -> Option<&[String]> {
        self.gpus.as_deref().filter(|_| self.is_widened)
    }

    /// The GPU that the costs are for, where nothing names one.
    pub fn assumed_gpu(&self) -> Option<&'static str> {
        (self.gpus.is_none() && self.workload.names_no_gpu()).then_some(USUAL_GPU)
    }

    pub fn held_out_errors(&self) -> Vec<HeldOutError> {
        self.workload.held_out_errors(self.instances)
    }

    pub fn plan(&self) -> PartsPlan<'_> {
        PartsPlan::new(&self.workload, self.instances, self.gpus.as_deref())
    }
}
