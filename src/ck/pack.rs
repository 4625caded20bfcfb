//! Shares objects out among as few parts as fit a builder, of about equal time.
//!
//! The hungriest object sets a part's job count, so objects are taken in order of memory. Cutting
//! that order into runs of equal time gives each part's job count. Objects are then dealt to the
//! least loaded job slot that may take them, which lets small ones fill the gaps beside large ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::cost::Cost;
use crate::model::builder::Builder;

/// Positions in the list of costs.
pub type Members = Vec<usize>;

/// The time that `jobs` slots need when the longest compile starts first, as it does in a part.
pub fn duration(seconds: impl Iterator<Item = f64>, jobs: usize) -> f64 {
    let mut ticks: Vec<u64> = seconds.map(ticks).collect();
    ticks.sort_unstable_by_key(|time| Reverse(*time));
    let mut slots: BinaryHeap<Reverse<u64>> = vec![Reverse(0); jobs.min(ticks.len())].into();
    for time in ticks {
        if let Some(mut least) = slots.peek_mut() {
            least.0 = least.0.saturating_add(time);
        }
    }
    slots.into_iter().map(|slot| slot.0).max().unwrap_or(0) as f64 / 1000.0
}

/// Milliseconds, which unlike floats have an order. Never none, so that free objects spread too.
fn ticks(seconds: f64) -> u64 {
    ((seconds * 1000.0) as u64).max(1)
}

struct Packer<'c> {
    /// In order of falling memory.
    costs: &'c [Cost],
    builder: &'c Builder,
    seconds_before: Vec<f64>,
    bytes_before: Vec<f64>,
}

/// `costs` is in order of falling memory, and each one fits the builder by itself.
pub fn pack(costs: &[Cost], builder: &Builder) -> Vec<Members> {
    let sums = |part: fn(&Cost) -> f64| {
        [0.0]
            .into_iter()
            .chain(costs.iter().scan(0.0, |sum, cost| {
                *sum += part(cost);
                Some(*sum)
            }))
            .collect()
    };
    let packer = Packer {
        costs,
        builder,
        seconds_before: sums(|cost| cost.seconds.max(0.001)),
        bytes_before: sums(|cost| cost.bytes),
    };
    let mut count = packer.cut(1.0).len();
    while count < costs.len() {
        let runs = packer.cut_into(count);
        let dealt = packer.deal(&runs);
        if dealt.iter().all(|part| packer.fits(part)) {
            return dealt;
        }
        // Dealing minds only time. Where size is what limits a part, the runs do better.
        let runs: Vec<Members> = runs.into_iter().map(Iterator::collect).collect();
        if runs.iter().all(|part| packer.fits(part)) {
            return runs;
        }
        count += count.div_ceil(25);
    }
    (0..costs.len()).map(|index| vec![index]).collect()
}

impl Packer<'_> {
    fn jobs_at(&self, index: usize) -> usize {
        self.builder.jobs_for(self.costs[index].mib)
    }

    /// Runs that would each take `fill` of the builder's limits if no job slot were ever idle.
    fn cut(&self, fill: f64) -> Vec<Range<usize>> {
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < self.costs.len() {
            let reach = |before: &[f64], room: f64| {
                before.partition_point(|sum| *sum <= before[start] + room * fill) - 1
            };
            let by_time = reach(
                &self.seconds_before,
                self.builder.max_seconds * self.jobs_at(start) as f64,
            );
            let end = by_time
                .min(reach(
                    &self.bytes_before,
                    self.builder.max_output_bytes as f64,
                ))
                .max(start + 1);
            runs.push(start..end);
            start = end;
        }
        runs
    }

    /// The evenest cut into at most `count` runs.
    fn cut_into(&self, count: usize) -> Vec<Range<usize>> {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..40 {
            let middle = (low + high) / 2.0;
            if self.cut(middle).len() <= count {
                high = middle
            } else {
                low = middle
            }
        }
        self.cut(high)
    }

    fn deal(&self, runs: &[Range<usize>]) -> Vec<Members> {
        let mut order: Members = (0..self.costs.len()).collect();
        order.sort_by_key(|&index| {
            (
                self.jobs_at(index),
                Reverse(ticks(self.costs[index].seconds)),
            )
        });
        let mut parts = vec![Members::new(); runs.len()];
        let mut closed = runs.iter().enumerate().peekable();
        let mut slots = BinaryHeap::new();
        for index in order {
            // A part may take an object that allows at least as many jobs as the part runs.
            while let Some((part, run)) =
                closed.next_if(|(_, run)| self.jobs_at(run.start) <= self.jobs_at(index))
            {
                slots.extend(
                    (0..self.jobs_at(run.start).min(run.len()))
                        .map(|slot| Reverse((0u64, slot, part))),
                );
            }
            if let Some(mut least) = slots.peek_mut() {
                let (load, _, part) = &mut least.0;
                *load = load.saturating_add(ticks(self.costs[index].seconds));
                parts[*part].push(index);
            }
        }
        parts.retain(|part| !part.is_empty());
        parts
    }

    fn fits(&self, part: &Members) -> bool {
        let bytes: f64 = part.iter().map(|&index| self.costs[index].bytes).sum();
        time_of(part, self.costs, self.builder) <= self.builder.max_seconds
            && bytes <= self.builder.max_output_bytes as f64
    }
}

pub fn time_of(part: &Members, costs: &[Cost], builder: &Builder) -> f64 {
    let own = || part.iter().map(|&index| &costs[index]);
    let jobs = builder.jobs_for(own().map(|cost| cost.mib).max().unwrap_or(0));
    duration(own().map(|cost| cost.seconds), jobs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_compile_starts_first() {
        assert_eq!(duration([1.0, 1.0, 2.0].into_iter(), 2), 2.0);
    }
}
