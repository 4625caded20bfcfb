//! Times are medians. Memory is the peak of the largest single process, git included, from GNU time.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Outcome, read, temp};

pub fn median(runs: usize, mut work: impl FnMut()) -> Duration {
    let mut time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(&mut time).collect();
    times.sort();
    times[runs / 2]
}

pub fn time(runs: usize, command: &mut Command) -> Duration {
    median(runs, || drop(Outcome::of(command).ok()))
}

/// In turns, so that a change in the machine's speed meets both.
pub fn time_both(runs: usize, mut commands: [&mut Command; 2]) -> [Duration; 2] {
    let pairs =
        Vec::from_iter((0..runs).map(|_| commands.each_mut().map(|command| time(1, command))));
    [0, 1].map(|side| {
        let mut times = Vec::from_iter(pairs.iter().map(|pair| pair[side]));
        *times.select_nth_unstable(runs / 2).1
    })
}

pub fn peak_memory(command: &Command) -> String {
    let folder = temp();
    let mut timed = Command::new("time");
    timed
        .args(["--format=%M", "--output"])
        .arg(folder.path().join("kib"));
    timed.arg(command.get_program()).args(command.get_args());
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    match timed.output() {
        Ok(output) if output.status.success() => {
            format!(
                "{} MiB",
                read(folder.path().join("kib"))
                    .trim()
                    .parse::<u64>()
                    .unwrap()
                    / 1024
            )
        }
        Ok(output) => panic!("{}", String::from_utf8_lossy(&output.stderr)),
        Err(_) => "not measured: no GNU time".to_owned(),
    }
}

fn shown(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 600.0 => format!("{seconds:.1} s"),
        seconds => format!("{:.0} min", seconds / 60.0),
    }
}

pub fn report(title: &str, ours: Duration, memory: &str, baseline: &str, theirs: Duration) {
    let ratio = theirs.as_secs_f64() / ours.as_secs_f64();
    println!(
        "| {title} | {} | {memory} | {baseline} | {} | {ratio:.1} |",
        shown(ours),
        shown(theirs)
    );
}
