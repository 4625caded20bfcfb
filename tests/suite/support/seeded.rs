//! proptest with a fixed seed, so that every run tries the same input.

use std::path::PathBuf;

use proptest::sample::subsequence;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

fn runner(cases: u32) -> TestRunner {
    let config = Config {
        cases,
        failure_persistence: None,
        // Each attempt starts the tool.
        max_shrink_iters: 200,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift))
}

/// Fails with the smallest value that it finds on which `test` panics.
#[track_caller]
pub fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let result = runner(cases).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

/// Endless values, for a test that hands many of them to one process.
pub fn samples<S: Strategy>(strategy: S) -> impl Iterator<Item = S::Value> {
    let mut runner = runner(1);
    std::iter::repeat_with(move || strategy.new_tree(&mut runner).unwrap().current())
}

pub fn sample<S: Strategy>(strategy: S) -> S::Value {
    samples(strategy).next().unwrap()
}

/// How many random cases a test tries: few, so that the suite is quick, or else `$CASES`.
pub fn case_count(usual: usize) -> usize {
    std::env::var("CASES").map_or(usual, |count| count.parse().unwrap())
}

/// `usual` of nixpkgs' files, or else `$ROCM_SCOPE_SAMPLE` of them, in their order.
pub fn sample_of_nixpkgs(files: Vec<PathBuf>, usual: usize) -> Vec<PathBuf> {
    let size = std::env::var("ROCM_SCOPE_SAMPLE").map_or(usual, |size| size.parse().unwrap());
    let size = size.min(files.len());
    sample(subsequence(files, size))
}
