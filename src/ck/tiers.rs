//! Keeps hungry objects apart from light ones, where that saves more time than the further parts cost.

use std::ops::Range;

use super::cost::Cost;
use super::pack::{Members, pack, time_of};
use crate::model::builder::Builder;

/// What a part is assumed to spend on unpacking and configuring.
const SECONDS_TO_START: f64 = 120.0;
/// Parts of equal time suit a build farm, so they are given up only for a clear gain.
const WORTHWHILE_SHARE_ON_FARM: f64 = 0.95;

/// `costs` is in order of falling memory, and each one fits the builder by itself.
pub fn pack_by_memory(costs: &[Cost], builder: &Builder) -> Vec<Members> {
    let (even, tiers) = (pack(costs, builder), tiers(costs, builder));
    if tiers.len() < 2 {
        return even;
    }
    let parts_of = |tier: Range<usize>| {
        let mut parts = pack(&costs[tier.clone()], builder);
        parts
            .iter_mut()
            .flatten()
            .for_each(|index| *index += tier.start);
        parts
    };
    let tiered: Vec<Members> = tiers.into_iter().flat_map(parts_of).collect();
    let in_turn = |parts: &[Members]| -> f64 {
        parts
            .iter()
            .map(|part| SECONDS_TO_START + time_of(part, costs, builder))
            .sum()
    };
    let worthwhile_share = if builder.is_local {
        1.0
    } else {
        WORTHWHILE_SHARE_ON_FARM
    };
    if in_turn(&tiered) < worthwhile_share * in_turn(&even) {
        tiered
    } else {
        even
    }
}

/// Objects that allow the same number of jobs.
struct Class {
    members: Range<usize>,
    jobs: usize,
    seconds: f64,
    longest: f64,
}

fn classes(costs: &[Cost], builder: &Builder) -> Vec<Class> {
    let mut start = 0;
    let class = |own: &[Cost]| {
        start += own.len();
        Class {
            members: start - own.len()..start,
            jobs: builder.jobs_for(own[0].mib),
            seconds: own.iter().map(|cost| cost.seconds).sum(),
            longest: own.iter().map(|cost| cost.seconds).fold(0.0, f64::max),
        }
    };
    costs
        .chunk_by(|a, b| builder.jobs_for(a.mib) == builder.jobs_for(b.mib))
        .map(class)
        .collect()
}

/// The runs of classes that take the least time one after another, each with the jobs of its first.
fn tiers(costs: &[Cost], builder: &Builder) -> Vec<Range<usize>> {
    let classes = classes(costs, builder);
    // For the classes from each one on: the least time, and the class after the first tier.
    let mut best = vec![(0.0, classes.len()); classes.len() + 1];
    for (first, class) in classes.iter().enumerate().rev() {
        let (mut seconds, mut longest) = (0.0, 0.0_f64);
        best[first].0 = f64::INFINITY;
        for (last, added) in classes.iter().enumerate().skip(first) {
            seconds += added.seconds;
            longest = longest.max(added.longest);
            let time =
                SECONDS_TO_START + longest.max(seconds / class.jobs as f64) + best[last + 1].0;
            if time <= best[first].0 {
                best[first] = (time, last + 1);
            }
        }
    }
    let (mut tiers, mut first) = (Vec::new(), 0);
    while first < classes.len() {
        let next = best[first].1;
        tiers.push(classes[first].members.start..classes[next - 1].members.end);
        first = next;
    }
    tiers
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use proptest::prelude::*;

    use super::*;
    use crate::ck::Basis;
    use crate::ck::pack::duration;

    const BUILDER: Builder = Builder {
        cores: 8,
        memory_mib: 16_000,
        max_seconds: 1000.0,
        max_output_bytes: 5000,
        is_local: false,
    };

    fn cost(seconds: f64, mib: u64, bytes: f64) -> Cost {
        Cost {
            seconds,
            mib,
            bytes,
            basis: Basis::Measured,
        }
    }

    #[test]
    fn hungry_objects_get_a_part_of_their_own_although_one_part_would_fit() {
        let builder = Builder {
            max_seconds: 1e6,
            ..BUILDER
        };
        let mut costs = vec![cost(600.0, 7000, 1.0); 2];
        costs.extend([cost(60.0, 1000, 1.0); 800]);
        assert_eq!(pack(&costs, &builder).len(), 1);
        assert_eq!(
            pack_by_memory(&costs, &builder),
            [vec![0, 1], Vec::from_iter(2..802)]
        );
    }

    #[test]
    fn a_part_is_not_added_for_less_than_it_takes_to_configure() {
        let mut costs = vec![cost(60.0, 7000, 1.0)];
        costs.extend([cost(10.0, 1000, 1.0); 8]);
        assert_eq!(pack_by_memory(&costs, &BUILDER).len(), 1);
    }

    #[test]
    fn a_hungry_object_does_not_slow_the_small_ones() {
        let mut costs = vec![cost(900.0, 14_000, 1.0)];
        costs.extend([cost(900.0, 1000, 1.0); 8]);
        assert_eq!(
            pack_by_memory(&costs, &BUILDER),
            [vec![0], Vec::from_iter(1..9)]
        );
    }

    proptest! {
        #[test]
        fn each_object_is_in_one_part_and_each_part_fits(
            figures in proptest::collection::vec((0.0..1000.0, 1..16_000_u64, 0.0..5000.0), 0..60),
        ) {
            let mut costs = Vec::from_iter(figures.into_iter().map(|(seconds, mib, bytes)| cost(seconds, mib, bytes)));
            costs.sort_by_key(|cost| Reverse(cost.mib));
            let parts = pack_by_memory(&costs, &BUILDER);
            let mut members = parts.concat();
            members.sort_unstable();
            prop_assert_eq!(members, Vec::from_iter(0..costs.len()));
            for part in parts {
                let own = || part.iter().map(|&index| costs[index]);
                let jobs = BUILDER.jobs_for(own().map(|cost| cost.mib).max().unwrap());
                prop_assert!(duration(own().map(|cost| cost.seconds), jobs) <= BUILDER.max_seconds);
                prop_assert!(own().map(|cost| cost.bytes).sum::<f64>() <= BUILDER.max_output_bytes as f64);
            }
        }
    }
}
