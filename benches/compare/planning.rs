//! `ck plan`: how long planning takes, and how long the planned build would.

use std::time::Duration;

use crate::SCALES;
use crate::measure::{peak_memory, report, time};
use crate::support::ck::{
    HYDRA, longest, longest_by_hand, plan_command, real_inventory, write_inventory,
};
use crate::support::{Outcome, temp};

pub fn ck_plan() {
    let (folder, real) = (temp(), real_inventory());
    let [(usual, usual_memory, plan), (large, large_memory, _)] = SCALES.map(|scale| {
        let copy = |index| {
            real.iter().map(move |(target, object)| {
                (target.clone(), format!("{}{object}", "x".repeat(index)))
            })
        };
        let inventory = write_inventory(folder.path(), &Vec::from_iter((0..scale).flat_map(copy)));
        let mut command = plan_command(&inventory, &HYDRA);
        (
            time(11, &mut command),
            peak_memory(&command),
            Outcome::of(&mut command).ok().json(),
        )
    });
    let baseline = format!("ten times the objects ({large_memory})");
    report(
        &format!("`ck plan`, {} objects", real.len()),
        usual,
        &usual_memory,
        &baseline,
        large,
    );

    let title = format!(
        "the longest of its {} parts, predicted",
        plan["parts"].as_array().unwrap().len()
    );
    let [ours, theirs] =
        [longest(&plan), longest_by_hand(folder.path())].map(Duration::from_secs_f64);
    report(
        &title,
        ours,
        "",
        "the longest of nixpkgs' parts, predicted",
        theirs,
    );
}
