//! Nix processes that outlive a test, so that nixpkgs and the flake are evaluated once and not by each.
//!
//! Each is a `nix repl`. Unlike one big expression, that gives each question its own error message.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Stdio};
use std::sync::{Condvar, Mutex};

use super::{Outcome, PROJECT, nix, read, temp, write};

/// What `shared.nix` gives to each question.
const BINDINGS: &str = "pkgs lib rocm flake plain onSource onBinaries nixos smallNixos";
/// Each further process evaluates the shared values again, and keeps them in memory.
const MOST_PROCESSES: usize = 2;
/// Nix never gives memory back, so a process that has grown beyond this is replaced.
const MOST_KIB: u64 = 3 << 20;
const VALUE: &str = "trace: VALUE ";
const STRAY_BRACKET: &str = "error: syntax error, unexpected ')'";
const END: &str = "trace: END\n";

struct Evaluator {
    /// It ends when its input is closed, which is when the tests end.
    process: Child,
    output: BufReader<PipeReader>,
}

struct Pool {
    idle: Vec<Evaluator>,
    busy: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    busy: 0,
});
static FREED: Condvar = Condvar::new();

impl Evaluator {
    fn start() -> std::io::Result<Self> {
        let (output, input) = std::io::pipe()?;
        let process = nix::command("nix")
            .arg("repl")
            .env("NO_COLOR", "1")
            .env("TERM", "dumb")
            // For its history.
            .env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR"))
            // Open MPI has a switch for CUDA.
            .env("NIXPKGS_ALLOW_UNFREE", "1")
            // With nixpkgs in memory, a small heap would be collected again and again.
            .env("GC_INITIAL_HEAP_SIZE", "1G")
            .stdin(Stdio::piped())
            .stdout(input.try_clone()?)
            .stderr(input)
            .spawn()?;
        let output = BufReader::new(output);
        let mut evaluator = Self { process, output };
        let nixpkgs = nix::nixpkgs().display();
        evaluator.enter(&format!(
            "shared = import {PROJECT}/tests/suite/support/shared.nix {nixpkgs}"
        ))?;
        Ok(evaluator)
    }

    /// Gives all that Nix prints for the line.
    fn enter(&mut self, line: &str) -> std::io::Result<String> {
        let input = self.process.stdin.as_mut().unwrap();
        // After an imported file that ends too early, the prompt waits for more. The bracket ends that.
        writeln!(input, "{line}\n)\nbuiltins.trace \"END\" null")?;
        let mut printed = String::new();
        while !printed.ends_with(END) {
            if self.output.read_line(&mut printed)? == 0 {
                return Err(std::io::Error::other(format!("Nix ended:\n{printed}")));
            }
        }
        printed.truncate(printed.rfind(STRAY_BRACKET).unwrap_or(printed.len()));
        Ok(printed)
    }

    fn has_grown_too_large(&self) -> bool {
        let status = read(format!("/proc/{}/status", self.process.id()));
        let resident = status.lines().find_map(|line| {
            line.strip_prefix("VmRSS:")?
                .trim()
                .strip_suffix(" kB")?
                .parse::<u64>()
                .ok()
        });
        resident > Some(MOST_KIB)
    }

    fn ask(&mut self, body: &str) -> std::io::Result<Outcome> {
        // In a file, since the prompt takes one short line.
        let directory = temp();
        let file = directory.path().join("question.nix");
        let question = format!(
            "shared: let inherit (shared) {BINDINGS}; in builtins.trace (\"VALUE \" + builtins.toJSON ({body})) null"
        );
        write(&file, question);
        let printed = self.enter(&format!("import {} shared", file.display()))?;
        let value = printed
            .lines()
            .find_map(|line| Some(line.split_once(VALUE)?.1));
        let messages = Vec::from_iter(printed.lines().filter(|line| !line.contains(VALUE)));
        Ok(Outcome {
            code: Some(value.is_none().into()),
            stdout: value.unwrap_or_default().to_owned(),
            stderr: messages.join("\n"),
        })
    }
}

/// Like `nix-instantiate --eval --json`, with the values of `shared.nix` in scope.
///
/// Nix keeps the files that it has read, so none may change afterwards. A shared value warns only once.
pub fn ask(body: &str) -> Outcome {
    let is_full = |pool: &mut Pool| pool.busy == MOST_PROCESSES;
    let mut pool = FREED.wait_while(POOL.lock().unwrap(), is_full).unwrap();
    pool.busy += 1;
    let idle = pool.idle.pop();
    drop(pool);

    let answered = idle
        .map_or_else(Evaluator::start, Ok)
        .and_then(|mut evaluator| Ok((evaluator.ask(body)?, evaluator)));

    let mut pool = POOL.lock().unwrap();
    pool.busy -= 1;
    let outcome = answered.map(|(outcome, evaluator)| {
        if !evaluator.has_grown_too_large() {
            pool.idle.push(evaluator);
        }
        outcome
    });
    drop(pool);
    FREED.notify_one();
    outcome.unwrap_or_else(|error| panic!("{error}"))
}
