//! The plans that Nix builds from: one for each scope and each kind of build.
//!
//! They give each part a share of each cmake target, and name no object as belonging anywhere, so
//! that they still hold when the source has changed. `nix/build-support/parts/assign.py` reads them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::costs::{Cost, Costs};
use super::inventory::Inventory;
use super::scopes::PlannedScopes;
use super::settings::Workload;
use super::{Instances, PartsPlan, PlanSettings};
use crate::model::builder::Preset;
use crate::model::config::{CkSettings, Config};
use crate::model::gpu::GpuScopes;
use crate::text::GENERATED_MARK;

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct PlanFile<'f> {
    comment: String,
    format: u32,
    general_targets: &'f [String],
    instance_targets: &'f [String],
    /// Of any object, by `target`, and by `target/file` where measured.
    costs: BTreeMap<String, StoredCost>,
    plans: Vec<StoredPlan>,
}

/// Seconds for one GPU, and MiB.
#[derive(Serialize)]
struct StoredCost(u64, u64);

#[derive(Serialize)]
struct StoredPlan {
    build: Instances,
    gpu_count: usize,
    /// Each list of GPUs that it is made for.
    #[serde(rename = "for")]
    users: Vec<String>,
    parts: Vec<StoredPart>,
    /// For each cmake target, the seconds of it in each part.
    shares: BTreeMap<String, Vec<u64>>,
}

#[derive(PartialEq, Serialize)]
struct StoredPart {
    name: String,
    jobs: usize,
    memory_mib: u64,
    seconds: u64,
    big_parallel: bool,
}

/// The text of the plan file.
pub fn stored_plans(
    root: &Path,
    config: &Config,
    ck: &CkSettings,
    gpus: &GpuScopes,
) -> Result<String> {
    let mut settings = PlanSettings::of_scope(root, config, ck)?;
    // The file is committed, so it may not depend on who generates it.
    settings.preset.take_if(|preset| *preset == Preset::Local);
    let workload = settings.read()?;
    let scopes = PlannedScopes::new(config, ck, gpus, &workload)?;
    let Workload {
        builder,
        inventory,
        costs,
    } = workload;

    let mut plans: Vec<StoredPlan> = Vec::new();
    for instances in [Instances::Default, Instances::Full] {
        let mut objects = inventory.clone();
        objects.keep(instances);
        for list in &scopes.planned {
            let plan = PartsPlan::new(&objects, &costs, Some(list), builder);
            if let Some(unfit) = plan.unfit.first() {
                bail!(
                    "for {}, {} {}; change [ck] in scope.toml",
                    list.join(" "),
                    unfit.object,
                    unfit.reason
                );
            }
            let stored = StoredPlan::new(&plan, instances, list);
            match plans.iter_mut().find(|other| other.builds_like(&stored)) {
                Some(other) => other.users.extend(stored.users),
                None => plans.push(stored),
            }
        }
    }
    let file = PlanFile {
        comment: format!("{GENERATED_MARK} from scope.toml. Do not edit."),
        format: FORMAT,
        general_targets: &scopes.general,
        instance_targets: &ck.instance_targets,
        costs: cost_table(&inventory, &costs),
        plans,
    };
    Ok(layout(&serde_json::to_value(file)?, 0) + "\n")
}

impl StoredPlan {
    fn new(plan: &PartsPlan<'_>, build: Instances, gpus: &[String]) -> Self {
        let mut shares: BTreeMap<String, Vec<u64>> = BTreeMap::new();
        let mut parts = Vec::new();
        for (index, part) in plan.parts.iter().enumerate() {
            parts.push(StoredPart {
                name: part.name.clone(),
                jobs: part.jobs,
                memory_mib: part.memory_mib,
                seconds: part.seconds.ceil() as u64,
                big_parallel: part.big_parallel,
            });
            for (object, cost) in &part.members {
                let share = shares
                    .entry(object.target.clone())
                    .or_insert_with(|| vec![0; plan.parts.len()]);
                share[index] += whole_seconds(cost);
            }
        }
        Self {
            build,
            gpu_count: gpus.len(),
            users: vec![gpus.join(" ")],
            parts,
            shares,
        }
    }

    fn builds_like(&self, other: &Self) -> bool {
        self.build == other.build
            && self.gpu_count == other.gpu_count
            && self.parts == other.parts
            && self.shares == other.shares
    }
}

fn whole_seconds(cost: &Cost) -> u64 {
    cost.seconds.ceil().max(1.0) as u64
}

fn cost_table(inventory: &Inventory, costs: &Costs) -> BTreeMap<String, StoredCost> {
    let stored = |cost: Cost| StoredCost(whole_seconds(&cost), cost.mib);
    let mut table = BTreeMap::from([(String::new(), stored(costs.of_target("")))]);
    for target in inventory.0.iter().map(|object| &object.target) {
        if !table.contains_key(target) {
            table.insert(target.clone(), stored(costs.of_target(target)));
            table.extend(
                costs
                    .measured_in(target)
                    .map(|(file, cost)| (format!("{target}/{file}"), stored(cost))),
            );
        }
    }
    table
}

/// JSON in which the innermost lists and objects take one line each.
fn layout(value: &Value, depth: usize) -> String {
    let (items, [open, close]): (Vec<(String, &Value)>, _) = match value {
        Value::Array(items) => (
            items.iter().map(|item| (String::new(), item)).collect(),
            ['[', ']'],
        ),
        Value::Object(fields) => (
            fields
                .iter()
                .map(|(key, item)| (format!("{}: ", Value::from(key.as_str())), item))
                .collect(),
            ['{', '}'],
        ),
        plain => return plain.to_string(),
    };
    let lines: Vec<String> = items
        .iter()
        .map(|(key, item)| format!("{key}{}", layout(item, depth + 1)))
        .collect();
    if items
        .iter()
        .any(|(_, item)| item.is_array() || item.is_object())
    {
        let indent = "  ".repeat(depth);
        format!(
            "{open}\n{indent}  {}\n{indent}{close}",
            lines.join(&format!(",\n{indent}  "))
        )
    } else {
        format!("{open}{}{close}", lines.join(", "))
    }
}
