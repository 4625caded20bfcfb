//! The plans that Nix builds from: one for each scope and each kind of build.
//!
//! They give each part a share of each cmake target, and name no object as belonging anywhere, so
//! that they still hold when the source has changed. `nix/build-support/parts/assign.py` reads them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::cost::{Basis, ClangPass, Cost, Passes};
use super::instances::UNUSED_FAMILIES;
use super::known::file_name;
use super::scopes::PlannedScopes;
use super::workload::Workload;
use super::{Instances, PartsPlan, PlanSettings};
use crate::model::builder::Preset;
use crate::model::config::{CkSettings, Config};
use crate::model::gpu::GpuScopes;
use crate::text::GENERATED_MARK;

const FORMAT: u32 = 2;

#[derive(Serialize)]
struct PlanFile<'f> {
    comment: String,
    format: u32,
    general_targets: Vec<String>,
    instance_targets: &'f [String],
    unused_families: &'f [&'f str],
    /// Of any object, by `target`, and by `target/file` where it has figures of its own.
    costs: BTreeMap<String, StoredCost>,
    plans: Vec<StoredPlan>,
}

/// The host's seconds; then seconds and MiB for one RDNA GPU, and for one CDNA GPU.
type StoredCost = [u64; 5];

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

pub struct StoredPlans {
    /// Of the plan file.
    pub text: String,
    /// Names the first object that is predicted to exceed a limit.
    pub warning: Option<String>,
}

pub fn stored_plans(
    root: &Path,
    config: &Config,
    ck: &CkSettings,
    gpus: &GpuScopes,
) -> Result<StoredPlans> {
    let mut settings = PlanSettings::of_scope(root, config, ck)?;
    // The file is committed, so it may not depend on who generates it.
    let is_local = settings
        .preset
        .take_if(|preset| *preset == Preset::Local)
        .is_some();
    let mut workload = settings.read()?;
    workload.builder.is_local = is_local;

    let (mut plans, mut general_targets) = (Vec::<StoredPlan>::new(), Vec::new());
    let mut warning = None;
    for instances in [Instances::Default, Instances::Full] {
        let scopes = PlannedScopes::new(config, ck, gpus, &workload, instances)?;
        general_targets = scopes.general;
        for list in &scopes.planned {
            let plan = PartsPlan::new(&workload, instances, Some(list));
            if let Some(unfit) = plan.unfit.first() {
                let excess = format!("for {}, {} {}", list.join(" "), unfit.object, unfit.reason);
                ensure!(workload.is_bundled(), "{excess}; change [ck] in scope.toml");
                warning.get_or_insert_with(|| {
                    format!("by the bundled figures, {excess}; it is planned all the same")
                });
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
        general_targets,
        unused_families: &UNUSED_FAMILIES,
        instance_targets: &ck.instance_targets,
        costs: cost_table(&workload),
        plans,
    };
    Ok(StoredPlans {
        text: layout(&serde_json::to_value(file)?, 0) + "\n",
        warning,
    })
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

fn stored_cost(passes: &Passes) -> StoredCost {
    let [host, rdna, cdna] = passes.0;
    let seconds = |cost: Cost| cost.seconds.round() as u64;
    [
        seconds(host),
        seconds(rdna),
        rdna.mib.max(host.mib),
        seconds(cdna),
        cdna.mib.max(host.mib),
    ]
}

/// Objects that only a full build has get their target's figures, unless they were measured. That keeps the file small.
fn cost_table(workload: &Workload) -> BTreeMap<String, StoredCost> {
    let (mut table, mut targets) = (BTreeMap::new(), BTreeMap::<&str, Vec<&Passes>>::new());
    for priced in workload.objects() {
        let (target, name, passes) = (
            &priced.object().target,
            &priced.object().name,
            &priced.passes,
        );
        targets.entry(target).or_default().push(passes);
        let is_measured = ClangPass::ALL
            .iter()
            .any(|pass| passes.of(*pass).basis != Basis::Estimated);
        if (is_measured || Instances::Default.has_target(target)) && !name.contains('#') {
            table.insert(format!("{target}/{}", file_name(name)), stored_cost(passes));
        }
    }
    let typical = Vec::from_iter(targets.values().map(|group| Passes::typical(group)));
    table.extend(
        targets
            .keys()
            .zip(&typical)
            .map(|(target, passes)| ((*target).to_owned(), stored_cost(passes))),
    );
    table.insert(
        String::new(),
        stored_cost(&Passes::typical(&Vec::from_iter(&typical))),
    );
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
