//! The tables. In each, a column means one thing.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::measure::Measured;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    SpeedUps,
    Costs,
    Caches,
    Growth,
    Derivations,
    PythonBuilds,
    HeldOut,
    Plans,
    Predictions,
}

impl Table {
    fn columns(self) -> &'static str {
        match self {
            Self::SpeedUps => "Command | It takes | In place of | That takes | Times as fast",
            Self::Costs => "Command | It takes | Beside | That takes | Times as long",
            Self::Caches => "Command | With an empty cache | Again",
            Self::Growth => "Command | It takes | With ten times the input | Times as long",
            Self::Derivations => {
                "Program for gfx1151 | ROCm | Downloads | Builds | Of those, with a compiler"
            }
            Self::PythonBuilds => "GPUs | No package | timm | transformers, peft, trl and datasets",
            Self::HeldOut => {
                "Instances | Pass | Objects | Median error of time | Error of their total time | Median error of memory | Memory too low by at most"
            }
            Self::Plans => {
                "composable_kernel, predicted | Objects | CPU time | On 8 cores with 16 GiB | On 16 cores with 64 GiB"
            }
            Self::Predictions => "Split of composable_kernel | Its longest part, predicted",
        }
    }
}

#[derive(Default)]
pub struct Report {
    rows: BTreeMap<Table, Vec<String>>,
}

pub fn shown(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 0.1 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds if seconds < 600.0 => format!("{seconds:.2} s"),
        seconds => format!("{:.0} min", seconds / 60.0),
    }
}

fn cell(measured: Measured) -> String {
    match measured.peak_mib {
        Some(mib) => format!("{}, {mib} MiB", shown(measured.time)),
        None => shown(measured.time),
    }
}

fn ratio(above: Measured, below: Measured, decimals: usize) -> String {
    format!("{:.decimals$}", above.time.div_duration_f64(below.time))
}

impl Report {
    pub fn row(&mut self, table: Table, cells: &[&str]) {
        let row = format!("| {} |", cells.join(" | "));
        eprintln!("{row}");
        self.rows.entry(table).or_default().push(row);
    }

    pub fn speed_up(&mut self, title: &str, ours: Measured, other: &str, theirs: Measured) {
        let ratio = ratio(theirs, ours, 1);
        self.row(
            Table::SpeedUps,
            &[title, &cell(ours), other, &cell(theirs), &ratio],
        );
    }

    pub fn cost(&mut self, title: &str, ours: Measured, other: &str, theirs: Measured) {
        let ratio = ratio(ours, theirs, 2);
        self.row(
            Table::Costs,
            &[title, &cell(ours), other, &cell(theirs), &ratio],
        );
    }

    pub fn cache(&mut self, title: &str, empty: Measured, again: Measured) {
        self.row(Table::Caches, &[title, &cell(empty), &cell(again)]);
    }

    pub fn growth(&mut self, title: &str, [usual, large]: [Measured; 2]) {
        let ratio = ratio(large, usual, 1);
        self.row(Table::Growth, &[title, &cell(usual), &cell(large), &ratio]);
    }

    pub fn print(&self) {
        for (table, rows) in &self.rows {
            let columns = table.columns();
            let rule = "|---".repeat(columns.split('|').count());
            println!("\n| {columns} |\n{rule}|\n{}", rows.join("\n"));
        }
    }
}
