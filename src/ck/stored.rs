//! The plans that Nix builds from: one for each scope and each kind of build.
//!
//! They give each part a share of each cmake target, and name no object as belonging anywhere, so
//! that they still hold when the source has changed. `nix/parts/assign.py` reads them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::costs::Cost;
use super::{Build, Costs, Inventory, Plan, Scopes, Settings, Workload};
use crate::generate::MARK;
use crate::gpu::Gpus;
use crate::scope::config::{Ck, Config};

const FORMAT: u32 = 1;

/// The text of the plan file.
pub fn stored_plans(root: &Path, config: &Config, ck: &Ck, gpus: &Gpus) -> Result<String> {
    let workload = Settings::of_scope(root, config, ck)?.read()?;
    let scopes = Scopes::new(config, ck, gpus, &workload)?;
    let Workload {
        builder,
        inventory,
        costs,
    } = workload;

    let mut plans: Vec<(Value, Vec<String>)> = Vec::new();
    for build in [Build::Default, Build::Full] {
        let objects = inventory.clone().of(build);
        for list in &scopes.planned {
            let plan = Plan::new(&objects, &costs, Some(list), builder);
            if let Some(unfit) = plan.unfit.first() {
                bail!(
                    "for {}, {} {}; change [ck] in scope.toml",
                    list.join(" "),
                    unfit.object,
                    unfit.reason
                );
            }
            let body = plan_body(&plan, build, list.len());
            match plans.iter_mut().find(|(other, _)| *other == body) {
                Some((_, users)) => users.push(list.join(" ")),
                None => plans.push((body, vec![list.join(" ")])),
            }
        }
    }
    plans
        .iter_mut()
        .for_each(|(body, users)| body["for"] = json!(users));
    let document = json!({
        "comment": format!("{MARK} from scope.toml. Do not edit."),
        "format": FORMAT,
        "general_targets": scopes.general,
        "instance_targets": ck.instance_targets,
        "costs": cost_table(&inventory, &costs),
        "plans": plans.into_iter().map(|(body, _)| body).collect::<Vec<_>>(),
    });
    Ok(layout(&document, 0) + "\n")
}

fn plan_body(plan: &Plan<'_>, build: Build, gpu_count: usize) -> Value {
    let mut shares: BTreeMap<&str, Vec<u64>> = BTreeMap::new();
    let mut parts = Vec::new();
    for (index, part) in plan.parts.iter().enumerate() {
        parts.push(json!({ "name": part.name, "jobs": part.jobs, "memory_mib": part.memory_mib, "seconds": part.seconds.ceil() as u64, "big_parallel": part.big_parallel }));
        for (object, cost) in &part.members {
            shares
                .entry(&object.target)
                .or_insert_with(|| vec![0; plan.parts.len()])[index] +=
                cost.seconds.ceil().max(1.0) as u64;
        }
    }
    json!({ "build": build, "gpu_count": gpu_count, "for": [], "parts": parts, "shares": shares })
}

/// Seconds for one GPU and MiB: of any object, by `target`, and by `target/file` where measured.
fn cost_table(inventory: &Inventory, costs: &Costs) -> Value {
    let pair = |cost: Cost| json!([cost.seconds.ceil().max(1.0) as u64, cost.mib]);
    let mut table = BTreeMap::from([(String::new(), pair(costs.of_target("")))]);
    for target in inventory.0.iter().map(|object| &object.target) {
        if !table.contains_key(target) {
            table.insert(target.clone(), pair(costs.of_target(target)));
            table.extend(
                costs
                    .measured_in(target)
                    .map(|(file, cost)| (format!("{target}/{file}"), pair(cost))),
            );
        }
    }
    Value::Object(table.into_iter().collect::<Map<_, _>>())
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
                .map(|(key, item)| (format!("{}: ", json!(key)), item))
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
