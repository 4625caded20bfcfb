//! Measures the tool beside what it replaces, in one run: `cargo bench [-- NAME]`.

mod fetching;
mod measure;
mod planning;
mod reading;
#[allow(
    dead_code,
    reason = "the benchmarks use only a part of the tests' support code"
)]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use support::needs::Need;

/// The usual size, and ten times that.
const SCALES: [usize; 2] = [1, 10];

fn main() {
    let benchmarks: [(_, _, fn()); 6] = [
        ("list", Some(Need::Nixpkgs), reading::list),
        ("verify", Some(Need::DebianRocblas), reading::verify),
        ("ck", None, planning::ck_plan),
        ("sdk", None, fetching::sdk_fetch),
        ("preflight", None, fetching::preflight),
        ("update", Some(Need::Nix), fetching::update),
    ];
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    println!("| Command | Time | Memory | Against | Its time | Ratio |\n|---|---|---|---|---|---|");
    for (name, need, run) in benchmarks {
        match need.filter(|need| !need.is_met()) {
            _ if !wanted.is_empty() && !wanted.iter().any(|word| word == name) => {}
            Some(need) => println!("| {name} | skipped: no {need:?} | | | | |"),
            None => run(),
        }
    }
}
