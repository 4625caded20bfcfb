//! One `nix build`, and what happens in it.

use std::collections::HashMap;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::process::Stdio;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::store::Store;
use crate::process::Watcher;
use crate::text::for_each_line;

const LONGEST_LINE: u64 = 1 << 20;
/// The numbers of Nix's `internal-json` log.
const ERROR_LEVEL: u8 = 0;
const COPYING_PATH: u32 = 100;
const BUILDING: u32 = 105;
const LOG_LINE: u32 = 101;
const SET_PHASE: u32 = 104;

pub enum Event<'e> {
    Started {
        derivation: &'e str,
    },
    Phase {
        derivation: &'e str,
        phase: &'e str,
    },
    /// `text` is only the start of a very long line.
    Line {
        derivation: &'e str,
        text: &'e str,
        bytes: u64,
    },
    Stopped {
        derivation: &'e str,
    },
    Copying {
        path: &'e str,
    },
    Error(&'e str),
    /// Something else that Nix has to say, such as that a cache or a builder does not answer.
    Warning(&'e str),
}

#[derive(Deserialize)]
struct Entry {
    action: String,
    #[serde(default)]
    id: u64,
    #[serde(default, rename = "type")]
    kind: u32,
    #[serde(default)]
    fields: Vec<Value>,
    #[serde(default)]
    level: u8,
    #[serde(default)]
    msg: String,
}

#[derive(Default)]
struct Activities {
    /// A remote build has two: the machine's own, and that of the Nix which waits for it.
    building: HashMap<u64, String>,
    last_to_write: u64,
}

impl Activities {
    fn read(&mut self, line: &str, length: u64, take: &mut dyn FnMut(Event<'_>)) {
        let Some(json) = line.strip_prefix("@nix ") else {
            // Such as the complaint about an option, from before the log's format is set.
            return take(if line.starts_with("error:") {
                Event::Error(line)
            } else {
                Event::Warning(line)
            });
        };
        let Ok(entry) = serde_json::from_str::<Entry>(json) else {
            // It was cut before the number of its activity.
            if let Some(derivation) = self.building.get(&self.last_to_write) {
                take(Event::Line {
                    derivation,
                    text: "",
                    bytes: length,
                });
            }
            return;
        };
        let first = entry
            .fields
            .first()
            .and_then(Value::as_str)
            .unwrap_or_default();
        match (
            entry.action.as_str(),
            entry.kind,
            self.building.get(&entry.id),
        ) {
            ("result", LOG_LINE, Some(derivation)) => {
                self.last_to_write = entry.id;
                take(Event::Line {
                    derivation,
                    text: first,
                    bytes: first.len() as u64 + 1,
                });
            }
            ("result", SET_PHASE, Some(derivation)) => take(Event::Phase {
                derivation,
                phase: first,
            }),
            ("start", BUILDING, _) => {
                self.last_to_write = entry.id;
                self.building.insert(entry.id, first.to_owned());
                take(Event::Started { derivation: first });
            }
            ("start", COPYING_PATH, _) => take(Event::Copying { path: first }),
            ("stop", _, Some(derivation)) => {
                take(Event::Stopped { derivation });
                self.building.remove(&entry.id);
            }
            ("msg", ..) => match console::strip_ansi_codes(&entry.msg).as_ref() {
                text if text.starts_with("warning:") => take(Event::Warning(text)),
                text if entry.level == ERROR_LEVEL => take(Event::Error(text)),
                _ => {}
            },
            _ => {}
        }
    }
}

impl Store {
    /// Builds as much of these as Nix will. The result is whether that was all.
    pub fn realise(
        &self,
        installables: &[String],
        take: &mut dyn FnMut(Event<'_>),
    ) -> Result<bool> {
        let mut nix = self.nix("build");
        nix.args(["--no-link", "--keep-going", "--log-format", "internal-json"])
            .args(installables);
        let _watcher = Watcher::over(&mut nix, None)?;
        let mut child = nix
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot run nix")?;
        let (stderr, mut activities) = (
            child.stderr.take().context("Nix has no stderr")?,
            Activities::default(),
        );
        for_each_line(BufReader::new(stderr), LONGEST_LINE, |line, length| {
            activities.read(line, length, take);
            ControlFlow::Continue(())
        })?;
        let status = child.wait()?;
        if status.code().is_none() {
            take(Event::Error(&format!("nix ended with {status}")));
        }
        Ok(status.success())
    }
}
