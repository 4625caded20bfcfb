//! What git says on stderr, and whether that is worth another attempt.

use std::collections::VecDeque;
use std::io::{BufReader, Read};

use crate::progress::Task;
use crate::retry::is_transient;

const LINES_KEPT: usize = 6;
/// Git's words for a connection that could not be made, or broke. Its exit status is the same for all failures.
const BROKEN_CONNECTION: [&str; 8] = [
    "unable to access",
    "RPC failed",
    "early EOF",
    "unexpected disconnect",
    "hung up unexpectedly",
    "expected flush after",
    "bytes of body are still expected",
    "bytes of length header were received",
];
/// Starts the lines of `GIT_TRACE_PACKET`.
const TRACE: &str = "packet:";
/// An empty packet on the pack's band, as the trace shows it.
const KEEPALIVE: &str = r"< \1";

#[derive(Clone, Copy, PartialEq)]
pub enum Login {
    /// By HTTP 401, which GitHub also answers for a repository that it does not have.
    Asked,
    /// By a message in git's own protocol.
    Throttled,
    Refused,
}

impl Login {
    fn named_in(line: &str) -> Option<Self> {
        let signs = [
            ("could not read Username", Self::Asked),
            ("limiting some unauthenticated downloads", Self::Throttled),
            ("Authentication failed", Self::Refused),
        ];
        let found = signs.into_iter().find(|(words, _)| line.contains(words));
        found.map(|(_, login)| login)
    }

    pub fn explained(self, has_token: bool) -> &'static str {
        match (self, has_token) {
            (Self::Refused, true) => "the server refuses GITHUB_TOKEN",
            (Self::Refused, false) => "the server refuses the login",
            (Self::Asked, true) => "another host than GITHUB_TOKEN's asks for a login",
            (Self::Asked, false) => {
                "the server asks for a login: it limits anonymous downloads, or has no such repository; set GITHUB_TOKEN, or try later"
            }
            (Self::Throttled, true) => {
                "the server limits anonymous downloads, and only git 2.46 or later sends GITHUB_TOKEN unasked"
            }
            (Self::Throttled, false) => {
                "the server limits anonymous downloads; set GITHUB_TOKEN, or try later"
            }
        }
    }
}

#[derive(Default)]
pub struct GitStderr {
    pub login: Option<Login>,
    /// Without progress meters.
    last_lines: VecDeque<String>,
    status: Option<u16>,
    connection_broke: bool,
    got_keepalive: bool,
    timed_out: bool,
}

impl GitStderr {
    /// Shows each line as the status of `task`.
    pub fn read(stderr: impl Read, task: Option<&dyn Task>) -> Self {
        let (mut messages, mut line) = (Self::default(), Vec::new());
        let bytes = BufReader::new(stderr).bytes().map_while(Result::ok);
        for byte in bytes.chain([b'\n']) {
            if !matches!(byte, b'\r' | b'\n') {
                line.push(byte);
                continue;
            }
            let text = String::from_utf8_lossy(&line).trim().to_owned();
            line.clear();
            if text.starts_with(TRACE) {
                messages.got_keepalive |= text.ends_with(KEEPALIVE);
                continue;
            }
            if text.is_empty() {
                continue;
            }
            if let Some(task) = task {
                task.status(&text);
            }
            if byte == b'\n' && !text.ends_with("done.") {
                messages.add(text);
            }
        }
        messages
    }

    fn add(&mut self, line: String) {
        self.status = status_in(&line).or(self.status);
        self.connection_broke |= BROKEN_CONNECTION.iter().any(|words| line.contains(words));
        self.login = self.login.or(Login::named_in(&line));
        self.timed_out |= line.contains("Operation too slow");
        if self.last_lines.len() == LINES_KEPT {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line);
    }

    /// Keepalives come slower than the least speed that curl can be told to accept.
    pub fn gave_up_on_busy_server(&self) -> bool {
        self.got_keepalive && self.timed_out
    }

    pub fn is_transient(&self) -> bool {
        match self.login {
            Some(login) => login != Login::Refused,
            None => self.status.map_or(self.connection_broke, is_transient),
        }
    }
}

fn status_in(line: &str) -> Option<u16> {
    line.split_once("returned error: ")?
        .1
        .get(..3)?
        .parse()
        .ok()
}

impl std::fmt::Display for GitStderr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Vec::from(self.last_lines.clone()).join("; "))
    }
}
