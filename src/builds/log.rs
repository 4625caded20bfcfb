//! Finds the first real error of a log as it is written, and keeps only that.

use std::collections::VecDeque;

use super::signatures::Signatures;

const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 3;
/// Of a message of several lines, as cmake's are: how many are read, and how many are shown.
const MESSAGE_LINES: usize = 60;
const MESSAGE_LINES_SHOWN: usize = 10;
const LAST_LINES: usize = 8;
const LONGEST_LINE: usize = 400;

#[derive(Default)]
pub struct LogScan {
    pub bytes: u64,
    pub phase: Option<String>,
    /// The file of the patch that was begun last.
    pub patch: Option<String>,
    recent: VecDeque<String>,
    error: Option<FirstError>,
}

struct FirstError {
    rank: usize,
    before: Vec<String>,
    /// Its first line, and the indented ones that follow it.
    message: Vec<String>,
    /// The position in it of another program's error, as where cmake quotes a compile that it tried.
    quoted_error: Option<usize>,
    after: Vec<String>,
}

/// The start and the end, since a compiler's path comes first and its reason last.
fn shortened(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let boundary = |from: usize| {
        (from..)
            .find(|&index| line.is_char_boundary(index))
            .unwrap_or(line.len())
    };
    format!(
        "{}…{}",
        &line[..boundary(LONGEST_LINE * 3 / 4)],
        &line[boundary(line.len() - LONGEST_LINE / 4)..]
    )
}

impl LogScan {
    /// An error in an earlier phase did not stop the build.
    pub fn start_phase(&mut self, phase: &str) {
        *self = Self {
            bytes: self.bytes,
            phase: Some(shortened(phase)),
            ..Self::default()
        };
    }

    pub fn read(&mut self, line: &str, bytes: u64, signatures: &Signatures) {
        self.bytes += bytes;
        if self
            .error
            .as_ref()
            .is_some_and(|error| error.rank == 0 && error.after.len() >= LINES_AFTER)
        {
            return;
        }
        let line = if line.contains('\x1b') {
            shortened(&console::strip_ansi_codes(line))
        } else {
            shortened(line)
        };
        let rank = signatures.rank_of(&line);
        match (&mut self.error, rank) {
            (earlier, Some(rank)) if earlier.as_ref().is_none_or(|earlier| rank < earlier.rank) => {
                let before = self
                    .recent
                    .iter()
                    .skip(self.recent.len().saturating_sub(LINES_BEFORE));
                *earlier = Some(FirstError {
                    rank,
                    before: before.cloned().collect(),
                    message: vec![line.clone()],
                    quoted_error: None,
                    after: Vec::new(),
                });
            }
            (Some(error), _) => error.follow(&line, signatures),
            (None, _) => {}
        }
        if let Some(patch) = line.strip_prefix("applying patch ") {
            self.patch = Some(patch.to_owned());
        }
        if self.recent.len() == LAST_LINES {
            self.recent.pop_front();
        }
        self.recent.push_back(line);
    }

    /// The error alone: the lines around it may be another job's.
    pub fn message(&self) -> Option<String> {
        Some(self.error.as_ref()?.message.join("\n"))
    }

    /// The error with the lines around it, or else the last lines.
    pub fn excerpt(&self) -> Vec<&str> {
        let lines: Vec<&String> = match &self.error {
            None => self.recent.iter().collect(),
            Some(FirstError {
                before,
                message,
                quoted_error,
                after,
                ..
            }) => {
                let lines = || {
                    message
                        .iter()
                        .enumerate()
                        .filter(|(_, line)| !line.trim().is_empty())
                };
                let quoted = lines()
                    .skip(MESSAGE_LINES_SHOWN)
                    .filter(|(index, _)| Some(*index) == *quoted_error);
                let shown = lines()
                    .take(MESSAGE_LINES_SHOWN)
                    .chain(quoted)
                    .map(|(_, line)| line);
                let after = after
                    .iter()
                    .filter(|_| message.len() <= MESSAGE_LINES_SHOWN);
                before.iter().chain(shown).chain(after).collect()
            }
        };
        lines
            .into_iter()
            .map(|line| line.trim_end())
            .filter(|line| !line.is_empty())
            .collect()
    }
}

impl FirstError {
    fn follow(&mut self, line: &str, signatures: &Signatures) {
        // A compiler quotes the source, which may hold any words.
        let is_quote = line
            .trim_start()
            .trim_start_matches(|letter: char| letter.is_ascii_digit())
            .trim_start()
            .starts_with('|');
        let continues = (line.is_empty() || line.starts_with(' ')) && !is_quote;
        if continues && self.after.is_empty() && self.message.len() < MESSAGE_LINES {
            if self.quoted_error.is_none() && signatures.rank_of(line.trim_start()) == Some(0) {
                self.quoted_error = Some(self.message.len());
            }
            self.message.push(line.to_owned());
        } else if self.after.len() < LINES_AFTER {
            self.after.push(line.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(log: &str) -> (Option<String>, String) {
        let (signatures, mut scan) = (Signatures::read(&[]).unwrap(), LogScan::default());
        for line in log.lines() {
            match line.strip_prefix("phase ") {
                Some(phase) => scan.start_phase(phase),
                None => scan.read(line, 1, &signatures),
            }
        }
        let found = scan.message().and_then(|message| signatures.find(&message));
        (
            found.map(|found| found.signature.code.clone()),
            scan.excerpt().join("\n"),
        )
    }

    #[test]
    fn the_first_error_counts_and_not_another_jobs_beside_it() {
        let log = "a.cpp:1:2: error: expected ';'\nb.cpp:3:1: fatal error: zstd.h: No such file or directory\n".to_owned() + &"[ 9%] Building\n".repeat(50);
        let (cause, excerpt) = scanned(&log);
        assert!(
            cause.is_none() && excerpt.starts_with("a.cpp:1:2"),
            "{excerpt}"
        );
    }

    #[test]
    fn what_stopped_nothing_is_no_cause() {
        for harmless in [
            "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)",
            "CMake Warning at x:1 (find_package):\n  Could not find a package configuration file provided by \"a\"",
            "a.cpp:1:2: warning: Killed [-Wunused]\n    1 | puts(\"No space left on device\");",
            "fatal: not a git repository (or any of the parent directories): .git",
            "sh: line 1: lsb_release: command not found",
            "ModuleNotFoundError: No module named 'yaml'\nphase buildPhase",
        ] {
            let (cause, excerpt) = scanned(&format!(
                "{harmless}\n1\n2\n3\nb.c:7:1: error: new\n    7 | \"Killed\"\nmake: *** [all] Error 2"
            ));
            assert_eq!(cause, None, "{harmless}");
            assert!(excerpt.starts_with("1\n2\n3\nb.c:7:1"), "{excerpt}");
        }
    }

    #[test]
    fn a_log_without_an_error_gives_its_last_lines() {
        assert_eq!(
            scanned(&format!("{}end", "é".repeat(9000))).1.len(),
            LONGEST_LINE + 2
        );
        assert_eq!(
            scanned("1\n2\n3\n4\n5\n6\n7\n8\n9"),
            (None, "2\n3\n4\n5\n6\n7\n8\n9".to_owned())
        );
    }

    #[test]
    fn failures_that_are_hard_to_provoke_are_known() {
        for (log, code) in [
            (
                "joblib.externals.loky.process_executor.TerminatedWorkerError: A worker process was terminated: {SIGKILL(-9)}",
                "out-of-memory",
            ),
            (
                "OSError: [Errno 12] Cannot allocate memory",
                "out-of-memory",
            ),
            (
                "OSError: [Errno 28] No space left on device: 'a.s'",
                "no-space",
            ),
            (
                "ld.lld: error: a.o:(.eh_frame+0x20): relocation R_X86_64_PC32 out of range: 2147483999 is not in",
                "library-too-large",
            ),
            (
                ": CommandLine Error: Option 'h' registered more than once!\nLLVM ERROR: inconsistency",
                "two-llvms",
            ),
            (
                "CMake Error in CMakeLists.txt:\n  Imported target \"roc::a\" includes non-existent path\n\n    \"/include\"",
                "absolute-install-directory",
            ),
        ] {
            assert_eq!(scanned(log).0.as_deref(), Some(code), "{log}");
        }
    }
}
