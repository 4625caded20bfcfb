//! Files and settings that could be taken for something else.

use crate::support::{Outcome, temp, tool, write};

tests! {
    [] => [
        a_point_among_decimal_commas_is_ambiguous,
    ],
}

fn a_point_among_decimal_commas_is_ambiguous() {
    let folder = temp();
    let plan = |seconds: &str| {
        let rows =
            format!("target;object;cpu_seconds;peak_mib\nt;a.o;9;4.233\nt;b.o;{seconds};488\n");
        write(folder.path().join("p.csv"), rows);
        Outcome::of(
            tool()
                .args(["ck", "plan", "--inventory", "p.csv", "--profile", "p.csv"])
                .current_dir(&folder),
        )
    };
    plan("26,5").fails(&["the point of `4.233` may mark thousands", "p.csv:2"]);
    plan("26.5").ok();
}
