//! `build`: what it adds to Nix's own time, and what a long log costs it.

use std::process::Command;

use crate::measure::{Run, measure};
use crate::report::Report;
use crate::support::builds::{BuildableScope, recipe};
use crate::support::{Outcome, PROJECT, nix, temp, tool, write};

/// This flake's set is evaluated in earnest, and an empty file stands for each output in a store of its own.
pub fn built_set(report: &mut Report) {
    let scratch = temp();
    let in_scratch = |mut command: Command| {
        nix::provide(&mut command)
            .env("NIXPKGS", nix::nixpkgs())
            .env("XDG_CACHE_HOME", scratch.path())
            .current_dir(PROJECT);
        command
            .env("NIX_STORE_DIR", scratch.path().join("store"))
            .env("NIX_STATE_DIR", scratch.path().join("var"));
        command
    };
    let ours = |arguments: &[&str]| {
        let mut command = in_scratch(tool());
        command.args(["build", "--gpu", "gfx1151"]).args(arguments);
        command
    };
    let evaluated = Outcome::of(&mut ours(&["--json", "--until", "evaluation"]))
        .ok()
        .json();
    let field = |name| {
        Vec::from_iter(
            evaluated["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|result| result[name].as_str().unwrap()),
        )
    };
    let outputs = Outcome::of(
        in_scratch(Command::new("nix-store"))
            .args(["--query", "--outputs"])
            .args(field("derivation")),
    )
    .ok()
    .stdout;
    outputs.lines().for_each(|output| write(output, ""));
    let list = scratch.path().join("valid");
    write(
        &list,
        String::from_iter(outputs.lines().map(|output| format!("{output}\n\n0\n"))),
    );
    Outcome::of(
        in_scratch(Command::new("nix-store"))
            .arg("--register-validity")
            .stdin(std::fs::File::open(list).unwrap()),
    )
    .ok();

    let scope = format!(
        "{}.legacyPackages.x86_64-linux.rocmPackages_10.gfx1151",
        nix::outputs_of(PROJECT.as_ref())
    );
    let mut plain = in_scratch(Command::new("nix"));
    plain
        .args(["build", "--no-link", "--impure", "--expr", &scope])
        .args(field("package"));
    let [ours, theirs] = measure(7, [&mut Run::of(ours(&[])), &mut Run::of(plain)]);
    report.cost(
        &format!(
            "`build`, {} packages that are all built",
            field("package").len()
        ),
        ours,
        "`nix build`",
        theirs,
    );
}

pub fn long_log(report: &mut Report) {
    let line = format!(
        "a.cpp:12:3: warning: unused variable in {}",
        "std::tuple<int> ".repeat(25)
    );
    let [usual, large] = ["100M", "1000M"].map(|size| {
        let phase = format!(r#"buildPhase = "yes '{line}' | head -c {size} || true; false";"#);
        BuildableScope::new(&[("loud", recipe("loud", &[], &phase))])
    });
    let [mut usual_run, mut large_run] = [&usual, &large].map(|set| Run {
        exit_code: 1,
        ..Run::of(set.command(&["--", "--option", "keep-build-log", "false"]))
    });
    report.growth(
        "`build`, a failure with a log of 100 MiB",
        measure(1, [&mut usual_run, &mut large_run]),
    );
}
