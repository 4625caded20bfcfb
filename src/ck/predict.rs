//! Costs from the bundled figures: measured for a sample of the objects, and predicted for the rest.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::Instances;
use super::cost::{Basis, ClangPass, Cost, Passes};
use super::features::{Described, features_of};
use super::known::KnownObjects;
use super::regression::{Figures, Regression, Residuals};
use super::relatives::Relatives;
use super::sample::{MeasuredPass, bundled_sample};

/// Clang takes this much for any object. Only the rest grows with the instances.
const LEAST_MIB: f64 = 250.0;
/// By how much the logarithm of a cost differs between objects that look alike, or between two runs.
const NOISE: f64 = 0.15;
/// Too little memory costs more than too much.
const MEMORY_MARGIN: f64 = 1.15;

pub struct Predictor {
    pub known: KnownObjects,
    /// For each known object.
    passes: Vec<Passes>,
    relatives: Relatives<Passes>,
    fits: Vec<Fit>,
}

/// Of one kind of pass.
struct Fit {
    pass: ClangPass,
    /// The objects that were measured to the end, by their positions among the known ones.
    measured: Vec<(usize, Cost)>,
    residuals: Residuals,
}

/// How far off the predictions are for measured objects, each predicted from the others. The figures are shares of the measured value.
#[derive(Serialize)]
pub struct HeldOutError {
    pass: ClangPass,
    objects: usize,
    median_time: f64,
    /// Of all those objects together; negative where it is predicted too low.
    total_time: f64,
    median_memory: f64,
    most_memory_too_low: f64,
}

fn logarithms_of(cost: Cost) -> Figures {
    [cost.seconds, cost.mib as f64 - LEAST_MIB, cost.bytes].map(|figure| figure.max(1.0).ln())
}

fn cost_of(logarithms: Figures) -> Cost {
    let [seconds, mib, bytes] = logarithms.map(f64::exp);
    Cost {
        seconds: seconds.round().max(1.0),
        mib: ((mib + LEAST_MIB) * MEMORY_MARGIN) as u64,
        bytes: bytes.round(),
        basis: Basis::Estimated,
    }
}

fn median_size(errors: impl Iterator<Item = f64>) -> f64 {
    let mut sizes = Vec::from_iter(errors.map(f64::abs));
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
}

impl Fit {
    /// With the cost of that pass for each known object.
    fn new(
        pass: ClangPass,
        known: &KnownObjects,
        described: &[Described<'_>],
        sample: &[MeasuredPass],
    ) -> Result<(Self, Vec<Cost>)> {
        let sample = || sample.iter().filter(|own| own.pass == pass);
        let (measured, cut_short): (Vec<_>, Vec<_>) = sample()
            .filter_map(|own| Some((known.position(&own.target, &own.file)?, own.cost)))
            .partition(|(_, cost)| cost.basis == Basis::Measured);
        let observe = |&(position, cost): &(usize, Cost)| {
            (features_of(&described[position], pass), logarithms_of(cost))
        };
        let Regression { weights, residuals } =
            Regression::fit(&Vec::from_iter(measured.iter().map(observe)), NOISE)?;

        let predict = |described: &Described<'_>| {
            let object = described.object;
            // Nothing is known of generated objects but that some of them were measured.
            let alike = || {
                sample()
                    .filter(|own| own.target == object.target)
                    .map(|own| own.cost)
            };
            if object.copies > 1 && alike().next().is_some() {
                Cost::typical(alike())
            } else {
                cost_of(weights.predict(&features_of(described, pass)))
            }
        };
        let mut costs = Vec::from_iter(described.iter().map(predict));
        for &(position, cost) in &measured {
            costs[position] = cost;
        }
        for (position, bound) in cut_short {
            let predicted = costs[position];
            costs[position] = Cost {
                seconds: predicted.seconds.max(bound.seconds),
                mib: predicted.mib.max((bound.mib as f64 * MEMORY_MARGIN) as u64),
                bytes: predicted.bytes,
                basis: Basis::LowerBound,
            };
        }
        Ok((
            Self {
                pass,
                measured,
                residuals,
            },
            costs,
        ))
    }

    fn held_out_error(&self, counts: impl Fn(usize) -> bool) -> HeldOutError {
        let held_out = self.measured.iter().zip(self.residuals.held_out());
        let pairs: Vec<(Cost, Cost)> = held_out
            .filter(|((position, _), _)| counts(*position))
            .map(|(&(_, measured), residuals)| {
                let own = logarithms_of(measured);
                (
                    cost_of(std::array::from_fn(|figure| {
                        own[figure] - residuals[figure]
                    })),
                    measured,
                )
            })
            .collect();
        let times = pairs
            .iter()
            .map(|(predicted, measured)| predicted.seconds / measured.seconds - 1.0);
        let memories = pairs
            .iter()
            .map(|(predicted, measured)| predicted.mib as f64 / measured.mib as f64 - 1.0);
        let predicted_total: f64 = pairs.iter().map(|(predicted, _)| predicted.seconds).sum();
        let measured_total: f64 = pairs.iter().map(|(_, measured)| measured.seconds).sum();
        HeldOutError {
            pass: self.pass,
            objects: pairs.len(),
            median_time: median_size(times),
            total_time: predicted_total / measured_total - 1.0,
            median_memory: median_size(memories.clone()),
            most_memory_too_low: memories.fold(0.0, |most, error| f64::max(most, -error)),
        }
    }
}

impl Predictor {
    pub fn bundled() -> Result<Self> {
        let (known, sample) = (KnownObjects::bundled()?, bundled_sample()?);
        let described = Vec::from_iter(known.all.iter().map(Described::new));
        let fitted: Result<(Vec<Fit>, Vec<Vec<Cost>>)> = ClangPass::ALL
            .into_iter()
            .map(|pass| Fit::new(pass, &known, &described, &sample))
            .collect();
        let (fits, costs) = fitted?;
        let passes = Vec::from_iter(
            (0..known.all.len())
                .map(|position| Passes(ClangPass::ALL.map(|pass| costs[pass as usize][position]))),
        );

        let mut by_target: BTreeMap<&str, Vec<&Passes>> = BTreeMap::new();
        for (object, own) in known.all.iter().zip(&passes) {
            by_target.entry(&object.target).or_default().push(own);
        }
        let of_targets = Vec::from_iter(
            by_target
                .into_iter()
                .map(|(target, group)| (target, Passes::typical(&group))),
        );
        let relatives = Relatives::new(&of_targets, Passes::typical);
        Ok(Self {
            known,
            passes,
            relatives,
            fits,
        })
    }

    pub fn of_known(&self, target: &str, object: &str) -> Option<Passes> {
        Some(self.passes[self.known.position(target, object)?])
    }

    pub fn of_any(&self, target: &str, object: &str) -> Passes {
        self.of_known(target, object)
            .unwrap_or_else(|| *self.relatives.nearest(target))
    }

    /// Over the measured objects of `instances`.
    pub fn held_out_errors(&self, instances: Instances) -> Vec<HeldOutError> {
        let counts = |position: usize| instances.has_target(&self.known.all[position].target);
        self.fits
            .iter()
            .map(|fit| fit.held_out_error(counts))
            .collect()
    }
}
