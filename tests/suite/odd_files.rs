//! Files and settings that could be taken for something else.

use crate::support::scopes::{Scope, recipe};
use crate::support::{Outcome, temp, tool, write};
use std::process::Command;

tests! {
    [] => [
        a_point_among_decimal_commas_is_ambiguous,
        check_passes_over_a_pipe,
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

fn check_passes_over_a_pipe() {
    let scope = Scope::inline(&[("a", recipe("a", "7.2.3", ""))]);
    Outcome::of(Command::new("mkfifo").arg(scope.dir.join("x.nix"))).ok();
    std::os::unix::fs::symlink("x.nix", scope.dir.join("link.nix")).unwrap();
    scope.run(&["check"]).ok();

    std::fs::rename(scope.dir.join("x.nix"), scope.recipe("a")).unwrap();
    scope
        .run(&["check"])
        .exits(1)
        .prints(&["not a regular file"]);
}
