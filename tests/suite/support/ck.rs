//! composable_kernel's real object list, and the split by hand that plans are compared with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Outcome, tool, write};

/// A machine like Hydra's, and what a sample of [`real_inventory`] cost without upstream's inlining flags.
pub const HYDRA: [&str; 8] = [
    "--profile",
    PROFILE,
    "--cores",
    "24",
    "--memory",
    "64GiB",
    "--max-time",
    "30m",
];
const PROFILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/suite/cases/ck/profile.csv"
);

/// Target and object, as cmake listed them for ROCm/composable_kernel at 8e22e1ae.
pub fn real_inventory() -> Vec<(String, String)> {
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(
        &include_bytes!("../cases/ck/inventory.csv.gz")[..],
    ))
    .unwrap();
    pairs(&text)
}

fn pairs(csv: &str) -> Vec<(String, String)> {
    csv.lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap())
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .collect()
}

pub fn write_inventory<'r>(
    directory: &Path,
    rows: impl IntoIterator<Item = &'r (String, String)>,
) -> PathBuf {
    let lines: String = rows
        .into_iter()
        .map(|(target, object)| format!("{target},{object}\n"))
        .collect();
    write(
        directory.join("inventory.csv"),
        format!("target,object\n{lines}"),
    );
    directory.join("inventory.csv")
}

/// With the profile that the tool bundles, unless `arguments` name another.
pub fn plan_command(inventory: &Path, arguments: &[&str]) -> std::process::Command {
    let mut command = tool();
    command
        .args(["ck", "plan", "--json", "--inventory"])
        .arg(inventory)
        .args(arguments);
    command
}

pub fn figures(plan: &Value, field: &str) -> Vec<f64> {
    plan["parts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| part[field].as_f64().unwrap())
        .collect()
}

pub fn longest(plan: &Value) -> f64 {
    figures(plan, "seconds").into_iter().fold(0.0, f64::max)
}

/// The longest part of nixpkgs' table, with the same costs and on the same builder.
pub fn longest_by_hand(directory: &Path) -> f64 {
    let part_of: BTreeMap<String, String> = pairs(include_str!("../cases/ck/hand-split.csv"))
        .into_iter()
        .collect();
    let mut parts: BTreeMap<&str, Vec<(String, String)>> = BTreeMap::new();
    real_inventory()
        .into_iter()
        .for_each(|row| parts.entry(&part_of[&row.0]).or_default().push(row));
    let unsplit = [&HYDRA[..6], &["--max-time", "100h"]].concat();
    let time = |rows: Vec<_>| {
        longest(
            &Outcome::of(&mut plan_command(
                &write_inventory(directory, &rows),
                &unsplit,
            ))
            .ok()
            .json(),
        )
    };
    parts.into_values().map(time).fold(0.0, f64::max)
}
