//! Costs from the bundled figures: measured for a sample of the objects, and predicted for the rest.
//!
//! A pass costs what it cost for the measured objects that are nearest in name and in size, scaled by size.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde::Serialize;

use super::Instances;
use super::cost::{Basis, ClangPass, Cost, Passes};
use super::known::{KnownObject, KnownObjects, file_name};
use super::profiled::{MEMORY_BEYOND_BOUND, TIME_BEYOND_BOUND};
use crate::text::{SourceFile, read_rows};

/// A kernel that is switched off for a GPU still has this much code.
const STUB_BYTES: f64 = 256.0;
/// How much code would take as long as instantiating one kernel, and as reading the headers.
const BYTES_FOR_KERNEL: f64 = 100.0;
const BYTES_FOR_HEADERS: f64 = 4000.0;
/// How a cost grows with size: it is multiplied by the ratio of sizes to this power.
const TIME_POWER: f64 = 0.9;
const MEMORY_POWER: f64 = 0.6;
/// A measured object's weight falls by a factor of e for each unit of distance.
const DISTANCE_OF_UNLIKE_NAMES: f64 = 12.0;
const DISTANCE_OF_E_TIMES_THE_SIZE: f64 = 1.5;
const DISTANCE_OF_UNKNOWN_SIZE: f64 = 2.0;
/// A compile that was killed wrote no object. Those that came near it in cost wrote about this much.
const BYTES_IF_CUT_SHORT: f64 = 2e5;
/// Too little memory costs more than too much.
const MEMORY_MARGIN: f64 = 1.1;

/// What is known of an object without compiling it.
struct Traits {
    word_count: u32,
    /// A bit for each word of the measured objects' names.
    words: Vec<u64>,
    /// For each pass, the logarithm of its size.
    sizes: [Option<f64>; 3],
}

struct Sample {
    target: String,
    file: String,
    traits: Traits,
    cost: Cost,
}

/// The number of each word of the measured objects' names.
type Vocabulary = HashMap<String, usize>;

pub struct Predictor {
    vocabulary: Vocabulary,
    /// For each pass.
    samples: [Vec<Sample>; 3],
}

/// How far off the predictions are for measured objects, each predicted from the others. The figures are shares of the measured value.
#[derive(Serialize)]
pub struct HeldOutError {
    pass: ClangPass,
    objects: usize,
    median_time: f64,
    median_memory: f64,
    most_memory_too_low: f64,
}

/// Without the numbers of shards.
fn words_of<'n>(target: &'n str, file: &'n str) -> BTreeSet<&'n str> {
    let words = [target, file]
        .into_iter()
        .flat_map(|name| name.split(['_', '.']));
    words.filter(|word| word.parse::<u32>().is_err()).collect()
}

impl Traits {
    fn of(target: &str, file: &str, known: Option<&KnownObject>, vocabulary: &Vocabulary) -> Self {
        let (own, mut words) = (
            words_of(target, file),
            vec![0; vocabulary.len().div_ceil(64)],
        );
        for number in own.iter().filter_map(|word| vocabulary.get(*word)) {
            words[number / 64] |= 1 << (number % 64);
        }
        let size = |pass| {
            let (code, kernels) = (known?.code_bytes(pass)?, known?.kernels?);
            let stubs = if pass == ClangPass::Host {
                0.0
            } else {
                kernels * STUB_BYTES
            };
            Some(((code - stubs).max(0.0) + kernels * BYTES_FOR_KERNEL + BYTES_FOR_HEADERS).ln())
        };
        Self {
            word_count: own.len() as u32,
            words,
            sizes: ClangPass::ALL.map(size),
        }
    }

    /// The logarithm of how many times larger this is. `None` unless both sizes are known.
    fn growth_from(&self, other: &Self, pass: ClangPass) -> Option<f64> {
        Some(self.sizes[pass as usize]? - other.sizes[pass as usize]?)
    }

    fn distance(&self, other: &Self, pass: ClangPass) -> f64 {
        let shared: u32 = self
            .words
            .iter()
            .zip(&other.words)
            .map(|(own, theirs)| (own & theirs).count_ones())
            .sum();
        let unlike =
            1.0 - f64::from(shared) / f64::from(self.word_count + other.word_count - shared);
        let by_size = self
            .growth_from(other, pass)
            .map_or(DISTANCE_OF_UNKNOWN_SIZE, |growth| {
                growth.abs() * DISTANCE_OF_E_TIMES_THE_SIZE
            });
        unlike * DISTANCE_OF_UNLIKE_NAMES + by_size
    }
}

fn predict<'s>(
    traits: &Traits,
    pass: ClangPass,
    samples: impl Iterator<Item = &'s Sample>,
) -> Cost {
    let (mut weights, mut sums) = (0.0, [0.0; 3]);
    for sample in samples {
        let weight = (-traits.distance(&sample.traits, pass)).exp();
        let growth = traits.growth_from(&sample.traits, pass).unwrap_or(0.0);
        let Cost {
            seconds,
            mib,
            bytes,
            ..
        } = sample.cost;
        weights += weight;
        sums[0] += weight * (seconds.ln() + TIME_POWER * growth);
        sums[1] += weight * ((mib as f64).ln() + MEMORY_POWER * growth);
        sums[2] += weight * (bytes.max(1.0).ln() + growth);
    }
    let [seconds, mib, bytes] = sums.map(|sum| (sum / weights).exp());
    Cost {
        seconds: seconds.round().max(1.0),
        mib: (mib * MEMORY_MARGIN) as u64,
        bytes: bytes.round(),
        basis: Basis::Estimated,
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

impl Predictor {
    pub fn bundled(known: &KnownObjects) -> Result<Self> {
        let file = SourceFile::new("<bundled>/passes.csv", include_str!("data/passes.csv"));
        let mut samples: [Vec<Sample>; 3] = Default::default();
        let mut vocabulary = Vocabulary::new();
        let rows = read_rows(&file, &[], |row| {
            let (target, file, name) =
                (row.text("target")?, row.text("object")?, row.text("pass")?);
            let pass = if name == ClangPass::Host.measured_for() {
                ClangPass::Host
            } else {
                ClangPass::for_gpu(name)
            };
            let (seconds, mib) = (row.number("cpu_seconds")?, row.number("peak_mib")?);
            let bytes = row
                .optional_number("object_bytes")?
                .unwrap_or(BYTES_IF_CUT_SHORT);
            let cost = if row.flag("complete")? == Some(false) {
                Cost {
                    seconds: seconds * TIME_BEYOND_BOUND,
                    mib: (mib * MEMORY_BEYOND_BOUND) as u64,
                    bytes,
                    basis: Basis::LowerBound,
                }
            } else {
                Cost {
                    seconds,
                    mib: mib as u64,
                    bytes,
                    basis: Basis::Measured,
                }
            };
            for word in words_of(target, file) {
                let next = vocabulary.len();
                vocabulary.entry(word.to_owned()).or_insert(next);
            }
            let traits = Traits::of(target, file, known.find(target, file), &vocabulary);
            Ok((
                pass,
                Sample {
                    target: target.to_owned(),
                    file: file.to_owned(),
                    traits,
                    cost,
                },
            ))
        })?;
        rows.into_iter()
            .for_each(|(pass, sample)| samples[pass as usize].push(sample));
        Ok(Self {
            vocabulary,
            samples,
        })
    }

    pub fn passes(&self, target: &str, object: &str, known: Option<&KnownObject>) -> Passes {
        let (target, file) = (
            known.map_or(target, |known| &known.target),
            file_name(object),
        );
        let traits = Traits::of(target, file, known, &self.vocabulary);
        Passes(ClangPass::ALL.map(|pass| {
            let samples = &self.samples[pass as usize];
            let own = samples
                .iter()
                .find(|sample| sample.file == file && sample.target == target);
            own.map_or_else(
                || predict(&traits, pass, samples.iter()),
                |sample| sample.cost,
            )
        }))
    }

    /// Over the measured objects of `instances`.
    pub fn held_out_errors(&self, instances: Instances) -> Vec<HeldOutError> {
        let of_pass = |pass: ClangPass| {
            let samples = &self.samples[pass as usize];
            let held_out = samples.iter().filter(|sample| {
                sample.cost.basis == Basis::Measured && instances.has_target(&sample.target)
            });
            let (times, memories): (Vec<f64>, Vec<f64>) = held_out
                .map(|own| {
                    let cost = predict(
                        &own.traits,
                        pass,
                        samples.iter().filter(|other| !std::ptr::eq(*other, own)),
                    );
                    (
                        cost.seconds / own.cost.seconds - 1.0,
                        cost.mib as f64 / own.cost.mib as f64 - 1.0,
                    )
                })
                .unzip();
            let size = |errors: &[f64]| median(errors.iter().map(|error| error.abs()).collect());
            HeldOutError {
                pass,
                objects: times.len(),
                median_time: size(&times),
                median_memory: size(&memories),
                most_memory_too_low: memories
                    .iter()
                    .fold(0.0, |most, error| f64::max(most, -error)),
            }
        };
        ClangPass::ALL.map(of_pass).into()
    }
}
