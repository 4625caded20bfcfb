//! Times are medians. Memory is the peak of the largest single process, git included, from GNU time.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Outcome, read, temp};

#[derive(Clone, Copy)]
pub struct Measured {
    pub time: Duration,
    pub peak_mib: Option<u64>,
}

pub trait Work {
    fn time(&mut self) -> Duration;

    fn peak_mib(&mut self) -> Option<u64> {
        None
    }
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// What needs preparing times itself.
impl<F: FnMut() -> Duration> Work for F {
    fn time(&mut self) -> Duration {
        self()
    }
}

pub struct Run {
    pub command: Command,
    pub exit_code: i32,
    pub empties_cache: bool,
}

impl Run {
    pub fn of(command: Command) -> Self {
        Self {
            command,
            exit_code: 0,
            empties_cache: false,
        }
    }

    pub fn with_empty_cache(command: Command) -> Self {
        Self {
            empties_cache: true,
            ..Self::of(command)
        }
    }

    fn prepare(&mut self) -> Option<tempfile::TempDir> {
        let cache = self.empties_cache.then(temp)?;
        self.command.env("XDG_CACHE_HOME", cache.path());
        Some(cache)
    }
}

impl Work for Run {
    fn time(&mut self) -> Duration {
        let _cache = self.prepare();
        timed(|| drop(Outcome::of(&mut self.command).exits(self.exit_code)))
    }

    /// `None` without GNU time.
    fn peak_mib(&mut self) -> Option<u64> {
        let (_cache, directory) = (self.prepare(), temp());
        let mut watched = Command::new("time");
        watched
            .args(["--quiet", "--format=%M", "--output"])
            .arg(directory.path().join("kib"))
            .arg(self.command.get_program())
            .args(self.command.get_args());
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => watched.env(name, value),
                None => watched.env_remove(name),
            };
        }
        assert_eq!(watched.output().ok()?.status.code(), Some(self.exit_code));
        Some(
            read(directory.path().join("kib"))
                .trim()
                .parse::<u64>()
                .unwrap()
                / 1024,
        )
    }
}

/// In turns, so that a change in the machine's speed meets all.
pub fn measure<const COUNT: usize>(
    runs: usize,
    mut works: [&mut dyn Work; COUNT],
) -> [Measured; COUNT] {
    let peaks = works.each_mut().map(|work| work.peak_mib());
    let rounds = Vec::from_iter((0..runs).map(|_| works.each_mut().map(|work| work.time())));
    std::array::from_fn(|index| {
        let mut times = Vec::from_iter(rounds.iter().map(|round| round[index]));
        Measured {
            time: *times.select_nth_unstable(runs / 2).1,
            peak_mib: peaks[index],
        }
    })
}
