//! The derivations of a scope's attributes, each evaluated by itself, in bounded memory.

use std::collections::{BTreeMap, VecDeque};
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::nix::{Nix, command, nix_path};
use super::store::Store;
use crate::process::{self, Watcher};
use crate::progress::Task;
use crate::text::{for_each_line, nix_string};

const LONGEST_LINE: u64 = 1 << 20;
/// Of what Nix writes before it stops.
const LINES_KEPT: usize = 60;

#[derive(Clone, Default, Serialize)]
pub struct JobQuery {
    /// A scope inside the scope.
    pub gpu: Option<String>,
    /// Paths of attributes; all if empty.
    pub names: Vec<String>,
    /// To evaluate these in place of the scope: nixpkgs' list in JSON, or a function from nixpkgs and the scope.
    pub dependents: Option<PathBuf>,
    pub patch_trials: bool,
}

#[derive(Serialize)]
struct Run<'r> {
    #[serde(flatten)]
    request: &'r JobQuery,
    done: usize,
    explain: Option<&'r str>,
}

#[derive(Deserialize)]
pub struct Attribute {
    pub name: String,
    pub outcome: Evaluated,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evaluated {
    Found(Derivation),
    /// With Nix's error, if it was one that Nix cannot catch.
    Failed(Option<String>),
    /// It is marked as broken or unfree, or is for another platform.
    Unavailable,
    NoPackage,
}

#[derive(Clone, Deserialize)]
pub struct Derivation {
    #[serde(rename = "derivation")]
    pub path: String,
    pub outputs: BTreeMap<String, String>,
    pub wanted: Vec<String>,
    /// `file:line`
    pub position: Option<String>,
    /// A derivation that only unpacks and patches it.
    pub patch_trial: Option<String>,
}

pub struct Evaluator<'e> {
    pub nix: Nix,
    pub store: &'e Store,
    /// Nix frees little of what it has evaluated, so it is started anew once it holds this many bytes.
    pub max_memory: u64,
}

impl Derivation {
    /// As `nix build` takes it.
    pub fn installable(&self) -> String {
        format!("{}^{}", self.path, self.wanted.join(","))
    }

    pub fn wanted_paths(&self) -> impl Iterator<Item = &String> {
        self.wanted.iter().filter_map(|name| self.outputs.get(name))
    }
}

fn resident_bytes(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: u64 = status
        .split_once("VmRSS:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kib << 10)
}

/// The last error is the cause; those before it are its trace.
fn cause_in(log: &str) -> String {
    let start = log
        .rmatch_indices("error:")
        .map(|(index, _)| index)
        .find(|&index| {
            log[..index]
                .rsplit('\n')
                .next()
                .is_none_or(|before| before.trim().is_empty())
        });
    let cause = console::strip_ansi_codes(&log[start.unwrap_or(0)..]);
    let lines = cause
        .lines()
        .map(|line| line.strip_prefix("       ").unwrap_or(line));
    Vec::from_iter(lines.filter(|line| !line.trim().is_empty())).join("\n")
}

impl Evaluator<'_> {
    pub fn scope(&self) -> &Path {
        &self.nix.scope
    }

    fn command(&self, run: &Run<'_>) -> Result<Command> {
        let expression = format!(
            "({}) {{ nixpkgs = {}; directory = {}; scopeIn = ({}); patchOnly = ({}); request = builtins.fromJSON {}; }}",
            include_str!("jobs.nix"),
            self.nix.nixpkgs_expression(),
            nix_path(&self.nix.scope)?,
            include_str!("scope.nix"),
            include_str!("../../nix/build-support/patch-only.nix"),
            nix_string(&serde_json::to_string(run)?),
        );
        let mut command = command("nix-instantiate");
        command.args(&self.store.options).args([
            "--eval",
            "--read-write-mode",
            "--expr",
            &expression,
        ]);
        Ok(command)
    }

    /// The error is Nix's, if the scope as a whole does not evaluate.
    pub fn jobs(&self, request: &JobQuery, task: &dyn Task) -> Result<Vec<Attribute>> {
        let (mut jobs, mut done) = (Vec::new(), 0);
        loop {
            let mut command = self.command(&Run {
                request,
                done,
                explain: None,
            })?;
            let _watcher = Watcher::over(&mut command, None)?;
            let mut child = command
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .context("cannot run nix-instantiate")?;
            let (stderr, id) = (
                child.stderr.take().context("Nix has no stderr")?,
                child.id(),
            );
            let (mut started, mut log, mut answers, mut is_full) =
                (None, VecDeque::new(), Vec::new(), false);
            for_each_line(BufReader::new(stderr), LONGEST_LINE, |line, _| {
                if let Some(name) = line.strip_prefix("trace: rocm-scope start ") {
                    task.status(name);
                    started = Some(name.to_owned());
                    log.clear();
                } else if let Some(found) = line.strip_prefix("trace: rocm-scope found ") {
                    answers.push(serde_json::from_str::<Vec<Attribute>>(found));
                    started = None;
                    is_full = resident_bytes(id).is_some_and(|bytes| bytes > self.max_memory);
                } else {
                    log.push_back(line.to_owned());
                    log.drain(..log.len().saturating_sub(LINES_KEPT));
                }
                if is_full {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            if is_full {
                child.kill()?;
            }
            let status = child.wait()?;
            done += answers.len();
            for answer in answers {
                jobs.extend(answer.context("Nix describes a package in an unknown form")?);
            }
            if is_full {
                continue;
            }
            if status.success() {
                return Ok(jobs);
            }
            let mut error = cause_in(&Vec::from(log).join("\n"));
            if error.is_empty() {
                error = format!("nix-instantiate ended with {status}");
            }
            ensure!(
                started.is_some(),
                "Nix cannot evaluate {}:\n{error}",
                request
                    .dependents
                    .as_deref()
                    .unwrap_or(self.scope())
                    .display()
            );
            jobs.extend(started.map(|name| Attribute {
                name,
                outcome: Evaluated::Failed(Some(error)),
            }));
            done += 1;
        }
    }

    /// Why the attribute `name` does not evaluate.
    pub fn error_of(&self, request: &JobQuery, name: &str) -> Result<String> {
        let output = process::output(&mut self.command(&Run {
            request,
            done: 0,
            explain: Some(name),
        })?)?;
        Ok(cause_in(&String::from_utf8_lossy(&output.stderr)))
    }
}
