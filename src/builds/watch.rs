//! Follows Nix's builds: their progress, their times and their logs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::Result;

use super::log::LogScan;
use super::signatures::Signatures;
use crate::nix_cli::realise::Event;
use crate::nix_cli::store::{Store, name_of};
use crate::progress::{Progress, Task};

const NAMES_SHOWN: usize = 4;
/// Nix's messages about one failure can quote much of its log.
const LONGEST_MESSAGE: usize = 4000;

pub struct Attempt {
    started: Instant,
    pub seconds: f64,
    pub log: LogScan,
}

pub struct Watch<'w> {
    pub signatures: &'w Signatures,
    progress: &'w dyn Progress,
    /// By derivation.
    pub attempts: BTreeMap<String, Attempt>,
    warned: BTreeSet<String>,
}

/// Without the lines of the log that Nix quotes.
fn own_words(error: &str) -> String {
    let is_own = |line: &&str| {
        let line = line.trim_start().to_lowercase();
        !(line.starts_with('>')
            || line.starts_with("last ")
            || line.starts_with("for full logs")
            || line.starts_with("nix log ")
            || line.starts_with("nix-store -l "))
    };
    let lines = Vec::from_iter(error.lines().filter(is_own).map(str::trim));
    lines
        .join("\n")
        .trim_end_matches(';')
        .chars()
        .take(LONGEST_MESSAGE)
        .collect()
}

impl<'w> Watch<'w> {
    pub fn new(signatures: &'w Signatures, progress: &'w dyn Progress) -> Self {
        Self {
            signatures,
            progress,
            attempts: BTreeMap::new(),
            warned: BTreeSet::new(),
        }
    }

    /// Returns Nix's errors, of which there is at least one unless all was built. `total` is the number of builds expected.
    pub fn build(
        &mut self,
        store: &Store,
        installables: &[String],
        title: &str,
        total: usize,
    ) -> Result<Vec<String>> {
        let task = self.progress.start(title);
        let (mut running, mut ended, mut errors) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let is_whole = store.realise(installables, &mut |event| {
            match event {
                Event::Line {
                    derivation,
                    text,
                    bytes,
                } => {
                    if let Some(attempt) = self.attempts.get_mut(derivation) {
                        attempt.log.read(text, bytes, self.signatures);
                    }
                    return;
                }
                Event::Started { derivation } => {
                    if running.insert(derivation.to_owned()) {
                        let attempt = Attempt {
                            started: Instant::now(),
                            seconds: 0.0,
                            log: LogScan::default(),
                        };
                        self.attempts.insert(derivation.to_owned(), attempt);
                    }
                }
                Event::Phase { derivation, phase } => {
                    if let Some(attempt) = self.attempts.get_mut(derivation) {
                        attempt.log.start_phase(phase);
                    }
                }
                Event::Stopped { derivation } => {
                    if let Some(attempt) = self.attempts.get_mut(derivation) {
                        attempt.seconds = attempt.started.elapsed().as_secs_f64();
                    }
                    running.remove(derivation);
                    ended.insert(derivation.to_owned());
                }
                Event::Copying { path } => {
                    return task.status(&format!("copying {}", name_of(path)));
                }
                Event::Error(error) => {
                    self.announce_failure(error, &running);
                    errors.push(own_words(error));
                }
                Event::Warning(text) => {
                    if self.warned.insert(text.to_owned()) {
                        self.progress.note(&crate::text::printable(text));
                    }
                }
            }
            self.show(&*task, &running, ended.len(), total);
        })?;
        if is_whole {
            errors.clear();
        } else if errors.is_empty() {
            errors.push("Nix failed, and gave no reason".to_owned());
        }
        Ok(errors)
    }

    /// The report may be days away.
    fn announce_failure(&mut self, error: &str, running: &BTreeSet<String>) {
        let first_line = error.lines().next().unwrap_or_default();
        for derivation in running
            .iter()
            .filter(|derivation| first_line.contains(*derivation))
        {
            if self.warned.insert(derivation.clone()) {
                self.progress.note(&format!(
                    "{} failed; its log: nix log {derivation}",
                    name_of(derivation)
                ));
            }
        }
    }

    fn show(&self, task: &dyn Task, running: &BTreeSet<String>, ended: usize, total: usize) {
        let shown = |derivation: &String| match self
            .attempts
            .get(derivation)
            .and_then(|attempt| attempt.log.phase.as_ref())
        {
            Some(phase) => format!(
                "; {} ({})",
                name_of(derivation),
                crate::text::printable(phase)
            ),
            None => format!("; {}", name_of(derivation)),
        };
        let names = String::from_iter(running.iter().take(NAMES_SHOWN).map(shown));
        task.status(&format!(
            "{ended} of {} builds have ended{names}",
            total.max(ended)
        ));
    }
}
