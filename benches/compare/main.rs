//! Measures the tool beside what it replaces, in one run: `cargo bench [-- NAME]`.

mod building;
mod bumping;
mod fetching;
mod measure;
mod monorepo;
mod planning;
mod programs;
mod reading;
mod report;
#[allow(
    dead_code,
    reason = "the benchmarks use only a part of the tests' support code"
)]
#[path = "../../tests/suite/support/mod.rs"]
mod support;
mod updating;

use report::Report;
use support::needs::Need;

/// The usual size, and ten times that.
const SCALES: [usize; 2] = [1, 10];

type Benchmark = (&'static str, Option<Need>, fn(&mut Report));

fn main() {
    let benchmarks: [Benchmark; 14] = [
        ("list", Some(Need::Nixpkgs), reading::list),
        ("sum", None, reading::long_sum),
        ("update", Some(Need::Nix), updating::update),
        ("bump", None, bumping::bump),
        ("verify", Some(Need::DebianRocblas), reading::verify),
        ("ck", None, planning::ck_plan),
        ("predictions", None, planning::ck_predictions),
        ("build", Some(Need::Nixpkgs), building::built_set),
        ("log", Some(Need::Nixpkgs), building::long_log),
        ("preflight", None, fetching::preflight),
        ("sdk", None, fetching::sdk_fetch),
        ("evaluation", Some(Need::Nixpkgs), programs::evaluation),
        ("derivations", Some(Need::Nixpkgs), programs::derivations),
        ("python", Some(Need::Nixpkgs), programs::python_builds),
    ];
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let mut report = Report::default();
    for (name, need, run) in benchmarks {
        match need.filter(|need| !need.is_met()) {
            _ if !wanted.is_empty() && !wanted.iter().any(|word| word == name) => {}
            Some(need) => println!("{name} is skipped: no {need:?}"),
            None => run(&mut report),
        }
    }
    report.print();
}
