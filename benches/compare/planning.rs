//! `ck plan`: how long planning takes, and how long the planned build would.

use std::time::Duration;

use crate::SCALES;
use crate::measure::{Run, measure};
use crate::report::{Report, Table, shown};
use crate::support::ck::{
    HYDRA, figures, longest, longest_by_hand, plan_command, real_inventory, write_inventory,
};
use crate::support::{Outcome, PROJECT, read, temp, tool};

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

fn plan_with(options: &[&str]) -> serde_json::Value {
    let mut command = tool();
    Outcome::of(
        command
            .args(["ck", "plan", "--json", "--max-time", "100h"])
            .args(options)
            .current_dir("/"),
    )
    .json()
}

/// What the bundled figures predict, and how far off they are for the objects that were measured.
pub fn ck_predictions(report: &mut Report) {
    for (instances, build) in [("those that MIOpen links", "default"), ("all", "full")] {
        for error in plan_with(&["--build", build])["held_out_errors"]
            .as_array()
            .unwrap()
        {
            let [time, memory, too_low] = ["median_time", "median_memory", "most_memory_too_low"]
                .map(|share| format!("{:.0}%", error[share].as_f64().unwrap() * 100.0));
            let total = format!("{:+.0}%", error["total_time"].as_f64().unwrap() * 100.0);
            report.row(
                Table::HeldOut,
                &[
                    instances,
                    error["pass"].as_str().unwrap(),
                    &error["objects"].to_string(),
                    &time,
                    &total,
                    &memory,
                    &too_low,
                ],
            );
        }
    }

    // Upstream's own choice for MIOpen: every convolution in the layouts that it uses.
    let known = read(format!("{PROJECT}/src/ck/data/objects.csv"));
    let is_of_layout = |target: &str| {
        !["gnwc", "nwgc", "gnhwc", "ngchw", "gndhwc", "ngcdhw"]
            .iter()
            .any(|layout| target.contains(&format!("_{layout}_")))
    };
    let rows = known
        .lines()
        .map(|line| Vec::from_iter(line.split(',')))
        .filter(|cells| {
            cells[0].contains("conv") && is_of_layout(cells[0]) && ["", "gfx1"].contains(&cells[3])
        });
    let (directory, rows) = (
        temp(),
        Vec::from_iter(rows.map(|cells| (cells[0].to_owned(), cells[1].to_owned()))),
    );
    let upstreams = write_inventory(directory.path(), &rows);
    for (title, options) in [
        ("gfx1151", &["--targets=gfx1151"][..]),
        (
            "gfx1151, with the families that MIOpen does not use",
            &[
                "--targets=gfx1151",
                "--inventory",
                upstreams.to_str().unwrap(),
            ],
        ),
        ("gfx942", &["--targets=gfx942"]),
    ] {
        let [small, large] = [
            ["--cores=8", "--memory=16G"],
            ["--cores=16", "--memory=64G"],
        ]
        .map(|machine| plan_with(&[options, &machine, &["--builder=local"]].concat()));
        let hours = |plan: &serde_json::Value, field| {
            format!("{:.1} h", figures(plan, field).iter().sum::<f64>() / 3600.0)
        };
        let time = |plan: &serde_json::Value| {
            let too_large = match plan["unfit"].as_array().unwrap().len() {
                0 => String::new(),
                unfit => format!(", with {unfit} too large"),
            };
            hours(plan, "seconds") + &too_large
        };
        let objects: f64 = ["measured", "lower_bound", "estimated"]
            .iter()
            .flat_map(|basis| figures(&large, basis))
            .sum();
        report.row(
            Table::Plans,
            &[
                title,
                &objects.to_string(),
                &hours(&large, "cpu_seconds"),
                &time(&small),
                &time(&large),
            ],
        );
    }
}
