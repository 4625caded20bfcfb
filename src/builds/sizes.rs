//! The sizes of outputs, closures and logs: beside Hydra's limits, and beside an earlier build.

use std::collections::{BTreeMap, HashMap, VecDeque};

use indicatif::HumanBytes;

use super::report::{EarlierSizes, LimitWarning, PackageResult};
use crate::model::builder::{HYDRA_LOG_LIMIT, HYDRA_OUTPUT_LIMIT};
use crate::nix_cli::jobs::Derivation;
use crate::nix_cli::store::{PathInfos, name_of};

/// The share of a limit from which there is a warning.
const WARN_FROM_PERCENT: u64 = 80;

/// The outputs of a derivation that a store has, and all that they refer to.
pub struct Closure<'c> {
    pub outputs: BTreeMap<String, u64>,
    /// Nearest first. Each has its size, and the position of the path by which it is first reached.
    paths: Vec<(&'c str, u64, Option<usize>)>,
}

/// Without its version, and with its output's name: `llvm-lib` for `llvm-22.1-lib`.
fn lasting_name(path: &str) -> String {
    let words = name_of(path)
        .split('-')
        .filter(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
    Vec::from_iter(words).join("-")
}

impl<'c> Closure<'c> {
    /// `None` unless `infos` has the outputs that are wanted.
    pub fn of(derivation: &Derivation, infos: &'c PathInfos) -> Option<Self> {
        derivation
            .wanted_paths()
            .all(|path| infos.contains_key(path))
            .then_some(())?;
        let own = || {
            derivation
                .outputs
                .iter()
                .filter_map(|(name, path)| Some((name, infos.get_key_value(path)?)))
        };
        let mut open = VecDeque::from_iter(own().map(|(_, (path, _))| (path, None)));
        let (mut paths, mut seen) = (Vec::new(), std::collections::HashSet::new());
        while let Some((path, user)) = open.pop_front() {
            if let Some(info) = infos.get(path).filter(|_| seen.insert(path)) {
                open.extend(
                    info.references
                        .iter()
                        .map(|reference| (reference, Some(paths.len()))),
                );
                paths.push((path.as_str(), info.nar_size, user));
            }
        }
        Some(Self {
            outputs: own()
                .map(|(name, (_, info))| (name.clone(), info.nar_size))
                .collect(),
            paths,
        })
    }

    pub fn output_bytes(&self) -> u64 {
        self.outputs.values().sum()
    }

    pub fn bytes(&self) -> u64 {
        self.paths.iter().map(|(_, bytes, _)| bytes).sum()
    }

    fn bytes_by_name(&self) -> HashMap<String, u64> {
        let mut sizes = HashMap::new();
        for (path, bytes, _) in &self.paths {
            *sizes.entry(lasting_name(path)).or_default() += bytes;
        }
        sizes
    }

    /// A new path is charged with the new paths that it brings.
    fn grown_by(&self, earlier: &Self) -> Vec<String> {
        let (before, now) = (earlier.bytes_by_name(), self.bytes_by_name());
        let names = Vec::from_iter(self.paths.iter().map(|(path, ..)| lasting_name(path)));
        let mut growth =
            Vec::from_iter(names.iter().zip(&self.paths).map(|(name, (_, bytes, _))| {
                now[name]
                    .saturating_sub(before.get(name).copied().unwrap_or(0))
                    .min(*bytes)
            }));
        let is_new = |index: usize| !before.contains_key(&names[index]);
        for (index, (.., user)) in self.paths.iter().enumerate().rev() {
            if let Some(user) =
                user.filter(|user| is_new(index) && is_new(*user) && self.paths[*user].2.is_some())
            {
                growth[user] += std::mem::take(&mut growth[index]);
            }
        }
        let largest = (0..growth.len()).max_by_key(|index| growth[*index]);
        let mut chain = Vec::from_iter(
            std::iter::successors(largest, |index| self.paths[*index].2)
                .map(|index| self.paths[index].0.to_owned()),
        );
        chain.reverse();
        chain
    }

    pub fn beside(&self, earlier: &Self) -> EarlierSizes {
        EarlierSizes {
            output_bytes: earlier.output_bytes(),
            closure_bytes: earlier.bytes(),
            grown_by: if self.bytes() > earlier.bytes() {
                self.grown_by(earlier)
            } else {
                Vec::new()
            },
        }
    }
}

/// Hydra adds up a derivation's outputs. It has no limit for a closure.
pub fn limit_warnings(result: &PackageResult) -> Vec<LimitWarning> {
    let limits = [
        (
            "hydra-output-limit",
            "its outputs have",
            result.output_bytes,
            HYDRA_OUTPUT_LIMIT,
            "Split it by GPU, or compile with `--offload-compress`.",
        ),
        (
            "hydra-log-limit",
            "its log has",
            result.log_bytes,
            HYDRA_LOG_LIMIT,
            "Make it print less, as by turning off the warning that it repeats.",
        ),
    ];
    let warning = |(code, subject, bytes, limit, fix): (_, &str, Option<u64>, u64, _)| {
        let bytes = bytes.filter(|bytes| *bytes >= limit / 100 * WARN_FROM_PERCENT)?;
        let message = format!(
            "{subject} {}, {}% of Hydra's limit of {}",
            HumanBytes(bytes),
            bytes.saturating_mul(100) / limit,
            HumanBytes(limit)
        );
        Some(LimitWarning {
            package: result.package.clone(),
            code,
            exceeded: bytes > limit,
            message,
            fix,
        })
    };
    limits.into_iter().filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_is_named_near_the_limit_and_is_a_finding_beyond_it() {
        let exceeded = |bytes| {
            let result = PackageResult {
                output_bytes: Some(bytes),
                ..PackageResult::default()
            };
            limit_warnings(&result)
                .first()
                .map(|warning| warning.exceeded)
        };
        assert_eq!(
            [3 << 30, HYDRA_OUTPUT_LIMIT, 4 << 30].map(exceeded),
            [None, Some(false), Some(true)]
        );
    }
}
