//! A plan: the parts, and the objects that exceed a limit by themselves.

use std::cmp::Reverse;

use serde::Serialize;

use super::Instances;
use super::cost::{Basis, Cost};
use super::inventory::Object;
use super::pack::duration;
use super::tiers::pack_by_memory;
use super::workload::Workload;
use crate::model::builder::Builder;
use crate::text::units::{MIB, show_mib, show_time};

#[derive(Serialize)]
pub struct PartsPlan<'i> {
    pub builder: Builder,
    pub parts: Vec<PlannedPart<'i>>,
    pub unfit: Vec<Unfit<'i>>,
}

#[derive(Serialize)]
pub struct PlannedPart<'i> {
    pub name: String,
    pub jobs: usize,
    pub memory_mib: u64,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub output_bytes: u64,
    pub big_parallel: bool,
    /// How many of the objects' costs have each basis.
    pub measured: usize,
    pub lower_bound: usize,
    pub estimated: usize,
    pub objects: Vec<&'i str>,
    #[serde(skip)]
    pub members: Vec<(&'i Object, Cost)>,
}

#[derive(Serialize)]
pub struct Unfit<'i> {
    pub object: &'i str,
    pub memory_mib: u64,
    pub seconds: f64,
    pub output_bytes: u64,
    pub basis: Basis,
    pub reason: String,
}

impl<'i> PartsPlan<'i> {
    /// Costs are scaled to `gpus`, or else taken as measured.
    pub fn new(workload: &'i Workload, instances: Instances, gpus: Option<&[String]>) -> Self {
        let (builder, mut planned, mut unfit) = (workload.builder, Vec::new(), Vec::new());
        for (object, cost) in workload.costs(instances, gpus) {
            let reason = why_unfit(&cost, &builder);
            // The bundled figures are of another machine and compiler, so such an object may well build.
            if reason.is_none() || workload.is_bundled() {
                planned.push((object, cost));
            }
            unfit.extend(reason.map(|reason| Unfit {
                object: &object.name,
                memory_mib: cost.mib,
                seconds: cost.seconds,
                output_bytes: cost.bytes as u64,
                basis: cost.basis,
                reason,
            }));
        }
        unfit.sort_by_key(|unfit| (Reverse(unfit.memory_mib), unfit.basis == Basis::Estimated));
        planned.sort_by_key(|(_, cost)| Reverse(cost.mib));
        let groups = pack_by_memory(
            &planned
                .iter()
                .map(|(_, cost)| cut_to_limits(*cost, &builder))
                .collect::<Vec<_>>(),
            &builder,
        );
        let width = groups.len().to_string().len().max(2);
        let part = |(index, group): (usize, &Vec<usize>)| {
            PlannedPart::new(
                format!("part-{:0width$}", index + 1),
                group.iter().map(|&member| planned[member]).collect(),
                &builder,
            )
        };
        let mut parts: Vec<PlannedPart<'i>> = groups.iter().enumerate().map(part).collect();
        if parts.is_empty() && unfit.is_empty() && gpus.is_some() {
            parts.push(PlannedPart::for_host_code());
        }
        Self {
            builder,
            parts,
            unfit,
        }
    }

    pub fn output_bytes(&self) -> u64 {
        self.parts
            .iter()
            .fold(0, |sum, part| sum.saturating_add(part.output_bytes))
    }
}

/// Whether each object is within the limits when it is compiled for `gpus`.
pub fn all_fit(workload: &Workload, instances: Instances, gpus: &[String]) -> bool {
    let costs = workload.costs(instances, Some(gpus));
    costs
        .iter()
        .all(|(_, cost)| why_unfit(cost, &workload.builder).is_none())
}

fn cut_to_limits(cost: Cost, builder: &Builder) -> Cost {
    Cost {
        seconds: cost.seconds.min(builder.max_seconds),
        mib: cost.mib.min(builder.memory_mib),
        bytes: cost.bytes.min(builder.max_output_bytes as f64),
        ..cost
    }
}

fn why_unfit(cost: &Cost, builder: &Builder) -> Option<String> {
    let size = |bytes: u64| show_mib(bytes.div_ceil(MIB));
    if cost.mib > builder.memory_mib {
        Some(format!(
            "needs {} MiB of memory, and the builder has {} MiB",
            cost.mib, builder.memory_mib
        ))
    } else if cost.seconds > builder.max_seconds {
        Some(format!(
            "needs {}, and the limit is {}",
            show_time(cost.seconds),
            show_time(builder.max_seconds)
        ))
    } else if cost.bytes > builder.max_output_bytes as f64 {
        Some(format!(
            "needs {} of output, and the limit is {}",
            size(cost.bytes as u64),
            size(builder.max_output_bytes)
        ))
    } else {
        None
    }
}

impl<'i> PlannedPart<'i> {
    /// Even with no instance to build there is host code, which must land somewhere.
    fn for_host_code() -> Self {
        let Builder {
            cores, memory_mib, ..
        } = Builder::ORDINARY;
        let empty = Self::new("part-01".to_owned(), Vec::new(), &Builder::ORDINARY);
        Self {
            jobs: cores as usize,
            memory_mib,
            seconds: 0.0,
            ..empty
        }
    }

    fn new(name: String, members: Vec<(&'i Object, Cost)>, builder: &Builder) -> Self {
        let costs = || members.iter().map(|(_, cost)| cost);
        let peak = costs().map(|cost| cost.mib).max().unwrap_or(0);
        let time_on =
            |machine: &Builder| duration(costs().map(|cost| cost.seconds), machine.jobs_for(peak));
        let with = |basis| costs().filter(|cost| cost.basis == basis).count();
        let jobs = builder.jobs_for(peak).min(members.len());
        let mut objects: Vec<&str> = members
            .iter()
            .map(|(object, _)| object.name.as_str())
            .collect();
        objects.sort_unstable();
        Self {
            name,
            jobs,
            memory_mib: builder.budget_for(jobs, peak),
            seconds: time_on(builder),
            cpu_seconds: costs().fold(0.0, |sum, cost| sum + cost.seconds),
            output_bytes: costs().map(|cost| cost.bytes).sum::<f64>() as u64,
            big_parallel: !builder.is_local
                && (peak > Builder::ORDINARY.memory_mib
                    || time_on(&Builder::ORDINARY) > builder.max_seconds),
            measured: with(Basis::Measured),
            lower_bound: with(Basis::LowerBound),
            estimated: with(Basis::Estimated),
            objects,
            members,
        }
    }
}
