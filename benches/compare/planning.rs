//! `ck plan`: how long planning takes, and how long the planned build would.

use std::time::Duration;

use crate::SCALES;
use crate::measure::{Run, measure};
use crate::report::{Report, Table, shown};
use crate::support::ck::{
    HYDRA, longest, longest_by_hand, plan_command, real_inventory, write_inventory,
};
use crate::support::{Outcome, temp};

pub fn ck_plan(report: &mut Report) {
    let (directories, real) = (SCALES.map(|scale| (scale, temp())), real_inventory());
    let [mut usual, mut large] = directories.each_ref().map(|(scale, directory)| {
        let copy = |index| {
            real.iter().map(move |(target, object)| {
                (target.clone(), format!("{}{object}", "x".repeat(index)))
            })
        };
        let inventory = write_inventory(
            directory.path(),
            &Vec::from_iter((0..*scale).flat_map(copy)),
        );
        Run::of(plan_command(&inventory, &HYDRA))
    });
    let times = measure(11, [&mut usual, &mut large]);
    report.growth(&format!("`ck plan`, {} objects", real.len()), times);

    let plan = Outcome::of(&mut usual.command).ok().json();
    for (split, seconds) in [
        ("`ck plan`'s", longest(&plan)),
        ("nixpkgs'", longest_by_hand(temp().path())),
    ] {
        report.row(
            Table::Predictions,
            &[split, &shown(Duration::from_secs_f64(seconds))],
        );
    }
}
