//! Help, colour, pipes, and the pages and completions that packages ship.

use std::process::{Command, Stdio};

use crate::support::{Outcome, PROJECT, assert_has, read, temp, tool};

tests! {
    [] => [
        every_command_has_an_example_and_a_page,
        completions_complete,
        no_color_is_honoured,
        a_closed_pipe_is_no_error,
    ],
}

/// Each command below `words`, with its help.
fn helps(words: &[String]) -> Vec<(Vec<String>, String)> {
    let help = Outcome::of(tool().args(words).arg("--help")).ok().stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below = Vec::from_iter(names.flat_map(|name| helps(&[words, &[name.to_owned()]].concat())));
    [vec![(words.to_vec(), help)], below].concat()
}

fn every_command_has_an_example_and_a_page() {
    let (pages, helps) = (temp(), helps(&[]));
    Outcome::of(tool().args(["man", "--out"]).arg(pages.path())).ok();
    assert!(helps.len() > 20);
    for (words, help) in helps {
        let name = [vec!["rocm-scope".to_owned()], words].concat();
        let examples = help
            .split_once("\nExample")
            .unwrap_or_else(|| panic!("{name:?} has no example"))
            .1;
        assert_has(examples, &[&name.join(" ")]);
        assert_has(
            &read(pages.path().join(format!("{}.1", name.join("-")))),
            &[".SH SYNOPSIS"],
        );
    }
    Outcome::of(tool().arg("man"))
        .ok()
        .prints(&[".TH rocm-scope 1", "preflight"]);
}

fn completions_complete() {
    let script = Outcome::of(tool().args(["completions", "bash"]))
        .ok()
        .stdout;
    let ask = "COMP_WORDS=(rocm-scope update --dry); COMP_CWORD=2; $(complete -p rocm-scope | grep -o '_rocm[^ ]*') rocm-scope --dry update";
    Outcome::of(
        Command::new("bash")
            .arg("-c")
            .arg(format!("{script}\n{ask}; echo $COMPREPLY")),
    )
    .ok()
    .prints(&["--dry-run"]);
    for shell in ["fish", "zsh"] {
        Outcome::of(tool().args(["completions", shell]))
            .ok()
            .prints(&["dry-run"]);
    }
}

fn no_color_is_honoured() {
    let has_colour = |no_color: &str, argument: &str| {
        let outcome = Outcome::of(
            tool()
                .arg(argument)
                .env("CLICOLOR_FORCE", "1")
                .env("NO_COLOR", no_color),
        );
        (outcome.stdout + &outcome.stderr).contains('\x1b')
    };
    for argument in ["--help", "--no-such-option"] {
        assert_eq!(
            [has_colour("", argument), has_colour("1", argument)],
            [true, false],
            "{argument}"
        );
    }
}

fn a_closed_pipe_is_no_error() {
    for arguments in [
        "list",
        "list --json",
        "graph --format dot",
        "shards",
        "ck plan",
        "man",
        "completions zsh",
        "--help",
    ] {
        let writer = std::io::pipe().unwrap().1;
        let outcome = Outcome::of(
            tool()
                .args(arguments.split(' '))
                .current_dir(PROJECT)
                .stdout(Stdio::from(writer)),
        )
        .ok();
        assert!(
            !outcome.stderr.contains("pipe"),
            "{arguments}: {}",
            outcome.stderr
        );
    }
}
