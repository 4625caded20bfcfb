//! Costs from a user's profile: measured where it has the object, and else estimated from its relatives.

use std::collections::BTreeMap;

use super::cost::{Basis, ClangPass, Cost, Passes};
use super::profile::{Record, file_of};
use super::relatives::Relatives;

/// For a compile that was cut short later than any other finished.
const TIME_BEYOND_BOUND: f64 = 2.0;
const MEMORY_BEYOND_BOUND: f64 = 1.25;

/// One compile as it was measured, and shared out among its passes.
#[derive(Clone)]
pub struct Profiled {
    pub whole: Cost,
    pub passes: Passes,
    gpu_count: f64,
    gpus: Vec<String>,
}

pub struct Profile {
    /// By target and file. For each list of GPUs one, the dearest last.
    objects: BTreeMap<String, BTreeMap<String, Vec<Profiled>>>,
    relatives: Relatives<Profiled>,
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

impl Profiled {
    /// `predicted` gives the proportions of the passes. Without it, the GPUs share all of the cost alike.
    fn new(record: &Record, whole: Cost, predicted: Option<Passes>) -> Self {
        let unit = Cost {
            seconds: 1.0,
            mib: 1,
            bytes: 1.0,
            basis: whole.basis,
        };
        let mut shape = predicted.unwrap_or(Passes([Cost::NONE, unit, unit]));
        let expected = if record.gpus.is_empty() {
            let [host, rdna, cdna] = shape.0;
            let any = Cost::typical([rdna, cdna].into_iter());
            shape = Passes([host, any, any]);
            Cost {
                seconds: host.seconds + any.seconds * record.gpu_count,
                bytes: host.bytes + any.bytes * record.gpu_count,
                mib: host.mib.max(any.mib),
                ..any
            }
        } else {
            shape.whole(record.gpus.iter().map(String::as_str))
        };
        let share = |pass: Cost| Cost {
            seconds: whole.seconds * pass.seconds / expected.seconds,
            mib: whole.mib.saturating_mul(pass.mib).div_ceil(expected.mib),
            bytes: whole.bytes * pass.bytes / expected.bytes,
            basis: whole.basis,
        };
        Self {
            whole,
            passes: Passes(shape.0.map(share)),
            gpu_count: record.gpu_count,
            gpus: record.gpus.clone(),
        }
    }

    fn typical(group: &[&Self]) -> Self {
        Self {
            whole: Cost::typical(group.iter().map(|own| own.whole)),
            passes: Passes::typical(&Vec::from_iter(group.iter().map(|own| &own.passes))),
            gpu_count: 0.0,
            gpus: Vec::new(),
        }
    }

    /// `gpus` is sorted.
    pub fn was_measured_for(&self, gpus: &[&str]) -> bool {
        self.gpu_count == gpus.len() as f64 && (self.gpus.is_empty() || self.gpus == gpus)
    }

    pub fn has_pass(&self, pass: ClangPass) -> bool {
        self.gpus.iter().any(|gpu| ClangPass::for_gpu(gpu) == pass)
    }
}

impl Profile {
    /// `predict` takes a target and a file, and knows some of them.
    pub fn new(mut records: Vec<Record>, predict: impl Fn(&str, &str) -> Option<Passes>) -> Self {
        // Of several records of one object the last counts: a finished one, and of those the dearest.
        let rank = |record: &Record| {
            (
                record.complete,
                record.mib,
                record.seconds,
                record.gpu_count,
                record.bytes,
            )
        };
        records.sort_by(|a, b| {
            rank(a)
                .partial_cmp(&rank(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let finished = || records.iter().filter(|record| record.complete);
        let times = Finished::new(finished().map(|record| record.seconds / record.gpu_count));
        let peaks = Finished::new(finished().map(|record| record.mib));
        let usual_bytes =
            Finished::new(finished().filter_map(|record| Some(record.bytes? / record.gpu_count)))
                .mean_above(0.0)
                .unwrap_or(0.0);

        let mut objects: BTreeMap<String, BTreeMap<String, Vec<Profiled>>> = BTreeMap::new();
        for record in &records {
            let (mut seconds, mut mib, mut basis) = (record.seconds, record.mib, Basis::Measured);
            if !record.complete {
                seconds = times
                    .mean_above(seconds / record.gpu_count)
                    .map_or(seconds * TIME_BEYOND_BOUND, |mean| mean * record.gpu_count);
                mib = peaks.mean_above(mib).unwrap_or(mib * MEMORY_BEYOND_BOUND);
                basis = Basis::LowerBound;
            }
            let bytes = record.bytes.unwrap_or(usual_bytes * record.gpu_count);
            let whole = Cost {
                seconds,
                mib: mib.ceil() as u64,
                bytes,
                basis,
            };
            let own = objects
                .entry(record.target.clone())
                .or_default()
                .entry(record.file.clone())
                .or_default();
            own.retain(|earlier| earlier.gpus != record.gpus);
            own.push(Profiled::new(
                record,
                whole,
                predict(&record.target, &record.file),
            ));
        }

        let of_targets = Vec::from_iter(objects.iter().map(|(target, files)| {
            (
                target.as_str(),
                Profiled::typical(&Vec::from_iter(files.values().filter_map(|own| own.last()))),
            )
        }));
        let relatives = Relatives::new(&of_targets, Profiled::typical);
        Self { objects, relatives }
    }

    /// Empty if it was not measured.
    pub fn measurements(&self, target: &str, object: &str) -> &[Profiled] {
        let own = self
            .objects
            .get(target)
            .and_then(|files| files.get(file_of(object)));
        own.map_or(&[], Vec::as_slice)
    }

    /// For an object of `target` that was not measured.
    pub fn estimate(&self, target: &str) -> Profiled {
        self.relatives.nearest(target).clone()
    }
}
