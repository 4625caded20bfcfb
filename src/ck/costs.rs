//! What each object costs: measured where the profile has it, and else estimated from its relatives.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::inventory::Object;
use super::profile::{self, Record, file_of};

/// For a compile that was cut short later than any other finished.
const TIME_BEYOND_BOUND: f64 = 2.0;
const MEMORY_BEYOND_BOUND: f64 = 1.25;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Measured,
    /// Measured, but cut short.
    LowerBound,
    Estimated,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mib: u64,
    pub bytes: f64,
    pub basis: Basis,
}

/// A cost as it was measured, and for one GPU target.
#[derive(Clone, Copy)]
struct Scalable {
    whole: Cost,
    per_gpu: Cost,
}

pub struct Costs {
    objects: BTreeMap<String, BTreeMap<String, Scalable>>,
    /// For a whole target name, and for each run of words that starts one; the empty run too.
    relatives: HashMap<String, Scalable>,
}

/// Answers: of the finished compiles that went past this bound, what was the mean?
struct Finished {
    sorted: Vec<f64>,
    sums_from: Vec<f64>,
}

impl Finished {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_by(f64::total_cmp);
        let mut sums_from: Vec<f64> = sorted
            .iter()
            .rev()
            .scan(0.0, |sum, value| {
                *sum += value;
                Some(*sum)
            })
            .collect();
        sums_from.reverse();
        Self { sorted, sums_from }
    }

    fn mean_above(&self, bound: f64) -> Option<f64> {
        let first = self.sorted.partition_point(|value| *value <= bound);
        Some(self.sums_from.get(first)? / (self.sorted.len() - first) as f64)
    }
}

/// The mean time and size, and the highest memory: too little memory costs more than too much.
fn typical(group: &[Scalable]) -> Scalable {
    let of = |side: fn(&Scalable) -> Cost| {
        let mean = |part: fn(Cost) -> f64| {
            group.iter().map(side).map(part).sum::<f64>() / group.len().max(1) as f64
        };
        let mib = group.iter().map(|cost| cost.whole.mib).max().unwrap_or(0);
        Cost {
            seconds: mean(|cost| cost.seconds),
            bytes: mean(|cost| cost.bytes),
            mib,
            basis: Basis::Estimated,
        }
    };
    Scalable {
        whole: of(|cost| cost.whole),
        per_gpu: of(|cost| cost.per_gpu),
    }
}

/// `a_b_c`, `a_b`, `a` and the empty name.
fn name_and_stems(target: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(target), |name| {
        name.rsplit_once('_').map(|(stem, _)| stem)
    })
    .chain([""])
}

impl Costs {
    pub fn read(profiles: &[PathBuf]) -> Result<Self> {
        Ok(Self::new(profile::read(profiles)?))
    }

    fn new(mut records: Vec<Record>) -> Self {
        // Of several records of one object the last counts: a finished one, and of those the dearest.
        let rank = |record: &Record| {
            (
                record.complete,
                record.mib,
                record.seconds,
                record.gpus,
                record.bytes,
            )
        };
        records.sort_by(|a, b| {
            rank(a)
                .partial_cmp(&rank(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let finished = || records.iter().filter(|record| record.complete);
        let times = Finished::new(finished().map(|record| record.seconds / record.gpus));
        let peaks = Finished::new(finished().map(|record| record.mib));
        let usual_bytes =
            Finished::new(finished().filter_map(|record| Some(record.bytes? / record.gpus)))
                .mean_above(0.0)
                .unwrap_or(0.0);

        let mut objects: BTreeMap<String, BTreeMap<String, Scalable>> = BTreeMap::new();
        for record in &records {
            let (mut seconds, mut mib, mut basis) =
                (record.seconds / record.gpus, record.mib, Basis::Measured);
            if !record.complete {
                seconds = times
                    .mean_above(seconds)
                    .unwrap_or(seconds * TIME_BEYOND_BOUND);
                mib = peaks.mean_above(mib).unwrap_or(mib * MEMORY_BEYOND_BOUND);
                basis = Basis::LowerBound;
            }
            let per_gpu = Cost {
                seconds,
                mib: mib.ceil() as u64,
                bytes: record
                    .bytes
                    .map_or(usual_bytes, |bytes| bytes / record.gpus),
                basis,
            };
            let cost = Scalable {
                whole: per_gpu.times(record.gpus),
                per_gpu,
            };
            objects
                .entry(record.target.clone())
                .or_default()
                .insert(record.file.clone(), cost);
        }

        // Each target counts once, or mha's thousands of small objects would set every estimate.
        let mut groups: HashMap<&str, Vec<Scalable>> = HashMap::new();
        for (target, measured) in &objects {
            let own = typical(&measured.values().copied().collect::<Vec<_>>());
            name_and_stems(target).for_each(|stem| groups.entry(stem).or_default().push(own));
        }
        let relatives = groups
            .into_iter()
            .map(|(stem, group)| (stem.to_owned(), typical(&group)))
            .collect();
        Self { objects, relatives }
    }

    fn estimate(&self, target: &str) -> Scalable {
        // `device_x_nhwgc_instance` is nearest to `device_x_instance`, and then to all of `device_x_…`.
        let nearest = |stem: &str| {
            self.relatives
                .get(&format!("{stem}_instance"))
                .or_else(|| self.relatives.get(stem))
        };
        name_and_stems(target)
            .find_map(nearest)
            .copied()
            .unwrap_or_else(|| typical(&[]))
    }

    /// For `gpus`, or else as measured. `None` if the object is built for none of them.
    pub fn of(&self, object: &Object, gpus: Option<&[String]>) -> Option<Cost> {
        let measured = self
            .objects
            .get(&object.target)
            .and_then(|files| files.get(file_of(&object.name)));
        let cost = measured
            .copied()
            .unwrap_or_else(|| self.estimate(&object.target));
        let Some(gpus) = gpus else {
            return Some(cost.whole);
        };
        let count = gpus
            .iter()
            .filter(|gpu| object.only_for.is_empty() || object.only_for.contains(gpu))
            .count();
        let scaled = cost.per_gpu.times(count as f64);
        // A figure for another number of GPUs was not measured.
        let is_scaled = scaled.basis == Basis::Measured && scaled.seconds != cost.whole.seconds;
        (count > 0).then_some(if is_scaled {
            Cost {
                basis: Basis::Estimated,
                ..scaled
            }
        } else {
            scaled
        })
    }

    /// For one GPU: an unmeasured object of `target`.
    pub fn of_target(&self, target: &str) -> Cost {
        self.estimate(target).per_gpu
    }

    /// For one GPU: the measured objects of `target`, by their path below its directory.
    pub fn measured_in(&self, target: &str) -> impl Iterator<Item = (&str, Cost)> {
        self.objects
            .get(target)
            .into_iter()
            .flatten()
            .map(|(file, cost)| (file.as_str(), cost.per_gpu))
    }
}

impl Cost {
    /// Clang compiles for one GPU after another, so the peak of memory stays.
    fn times(self, gpus: f64) -> Self {
        Self {
            seconds: self.seconds * gpus,
            bytes: self.bytes * gpus,
            ..self
        }
    }
}
