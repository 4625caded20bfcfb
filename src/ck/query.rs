//! From the options of `ck plan`, and the scope if there is one, to what is planned.

use anyhow::Result;

use super::scopes::{PlannedScopes, with_instances};
use super::settings::Workload;
use super::{Instances, PartsPlan, PlanSettings};
use crate::read::Tree;

pub struct PlanQuery {
    workload: Workload,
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
        let has_inventory = options.inventory.is_some();
        let mut query = match tree {
            Some(tree) => Self::in_scope(tree, options, asked)?,
            None => Self::of_options(&options, asked)?,
        };
        query
            .workload
            .inventory
            .keep(instances.unwrap_or(if has_inventory {
                Instances::Full
            } else {
                Instances::Default
            }));
        Ok(query)
    }

    fn of_options(options: &PlanSettings, asked: Option<Vec<String>>) -> Result<Self> {
        Ok(Self {
            workload: options.read()?,
            gpus: asked.map(|targets| with_instances(&targets, None)),
            is_widened: false,
        })
    }

    fn in_scope(tree: &Tree, options: PlanSettings, asked: Option<Vec<String>>) -> Result<Self> {
        let Some((config, ck)) = tree.ck_settings() else {
            return Self::of_options(&options, asked);
        };
        let of_scope = PlanSettings::of_scope(&tree.root, config, ck)?;
        let scopes = PlannedScopes::new(config, ck, &tree.gpus()?, &of_scope.read()?)?;
        let has_own_figures = options.inventory.is_some() || !options.profiles.is_empty();
        let targets = asked.or_else(|| (!has_own_figures).then(|| scopes.general.clone()));
        let wanted = targets.map(|targets| with_instances(&targets, Some(ck)));
        // Without options, the plan is the one that Nix builds.
        let gpus = match &wanted {
            Some(list) if options == PlanSettings::default() => {
                Some(scopes.planned_for(list).to_vec())
            }
            _ => wanted.clone(),
        };
        Ok(Self {
            workload: options.over(of_scope).read()?,
            is_widened: gpus != wanted,
            gpus,
        })
    }

    /// The GPUs whose parts Nix takes, where they are not those that were asked for.
    pub fn widened_to(&self) -> Option<&[String]> {
        self.gpus.as_deref().filter(|_| self.is_widened)
    }

    pub fn plan(&self) -> PartsPlan<'_> {
        let Workload {
            builder,
            inventory,
            costs,
        } = &self.workload;
        PartsPlan::new(inventory, costs, self.gpus.as_deref(), *builder)
    }
}
