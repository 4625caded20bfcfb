//! Progress on stderr: live lines on a terminal, and an occasional plain line in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::output;
use crate::progress::{Progress, Task};

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Terminal(Option<MultiProgress>);

impl Terminal {
    pub fn new() -> Self {
        Self(std::io::stderr().is_terminal().then(MultiProgress::new))
    }
}

impl Progress for Terminal {
    fn note(&self, text: &str) {
        match &self.0 {
            Some(bars) => bars.suspend(|| output::message(text)),
            None => output::message(text),
        }
    }

    fn start(&self, title: &str) -> Box<dyn Task> {
        let Some(bars) = &self.0 else {
            output::message(title);
            return Box::new(Logged {
                title: title.to_owned(),
                last_line: Mutex::new(Instant::now()),
            });
        };
        let style = ProgressStyle::with_template("{spinner} {prefix} [{elapsed}] {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = bars.add(
            ProgressBar::new_spinner()
                .with_style(style)
                .with_prefix(title.to_owned())
                .with_finish(ProgressFinish::AndClear),
        );
        bar.enable_steady_tick(Duration::from_millis(120));
        Box::new(bar)
    }
}

impl Task for ProgressBar {
    fn status(&self, text: &str) {
        self.set_message(text.to_owned());
    }
}

struct Logged {
    title: String,
    last_line: Mutex<Instant>,
}

impl Task for Logged {
    fn status(&self, text: &str) {
        if let Ok(mut last_line) = self.last_line.lock()
            && last_line.elapsed() >= LOG_INTERVAL
        {
            *last_line = Instant::now();
            output::message(format_args!("{}: {text}", self.title));
        }
    }
}
