//! Running git the way nixpkgs' fetcher does: with no user or system configuration.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::Url;

use super::stderr::GitStderr;
use crate::process::Watcher;
use crate::progress::Task;
use crate::retry::{Failure, retry};

const SETTINGS: [&str; 11] = [
    "core.attributesFile=/dev/null",
    "core.hooksPath=/dev/null",
    "advice.detachedHead=false",
    "maintenance.auto=false",
    "gc.auto=0",
    "http.lowSpeedLimit=1",
    // These keep git's memory flat however large the repository is.
    "core.bigFileThreshold=8m",
    "core.deltaBaseCacheLimit=16m",
    "core.packedGitLimit=32m",
    "core.packedGitWindowSize=8m",
    "pack.threads=2",
];
/// Variables that only say how to reach a server, or where git's own programs are.
const KEPT_VARIABLES: [&str; 4] = ["GIT_SSL", "GIT_SSH", "GIT_PROXY", "GIT_EXEC_PATH"];
/// Git asks it only for the origin that it is set for, also after a redirect. No command line has the token.
const CREDENTIAL_HELPER: &str =
    r#"!login() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; login"#;
/// From git 2.46 on, this logs in without being asked to.
const LOGIN_AT_ONCE: [(&str, &str); 3] = [
    ("GIT_CONFIG_COUNT", "1"),
    ("GIT_CONFIG_KEY_0", "http.proactiveAuth"),
    ("GIT_CONFIG_VALUE_0", "basic"),
];
/// How many times the timeout a server gets that has shown itself to be preparing a pack.
const PATIENCE_WITH_BUSY_SERVER: u32 = 60;

/// How git reaches the server that has the repositories.
pub struct GitRunner {
    pub server: Url,
    /// The address for which `server` stands in, if it is a mirror.
    pub mirror_of: Option<&'static str>,
    /// Only `server` gets it.
    pub token: Option<String>,
    pub timeout: Duration,
    pub certificates: Option<PathBuf>,
}

pub struct Git<'t> {
    command: Command,
    name: String,
    input: Vec<u8>,
    task: Option<&'t dyn Task>,
    lock: Option<&'t File>,
    timeout: Duration,
    server_is_busy: bool,
    has_token: bool,
}

impl GitRunner {
    /// An older git may lack what a partial clone needs, or read the user's settings after all.
    pub fn require_recent_version(&self) -> Result<()> {
        const LEAST: (u32, u32) = (2, 35);
        let answer = self.git(None).args(["version"]).output()?;
        let found = answer.trim().trim_start_matches("git version ");
        let mut numbers = found.split('.').map_while(|number| number.parse().ok());
        ensure!(
            numbers
                .next()
                .zip(numbers.next())
                .is_none_or(|version| version >= LEAST),
            "this needs git {}.{} or later, and the one on the PATH is {found}",
            LEAST.0,
            LEAST.1
        );
        Ok(())
    }

    /// `folder` is a checkout's top. Git never looks above it for a repository.
    pub fn git<'t>(&self, directory: Option<&Path>) -> Git<'t> {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !KEPT_VARIABLES.iter().any(|kept| text.starts_with(kept))
            {
                command.env_remove(&name);
            }
        }
        let directory = directory.unwrap_or(Path::new("/"));
        command
            .current_dir(directory)
            .env(
                "GIT_CEILING_DIRECTORIES",
                directory.parent().unwrap_or(directory),
            )
            .env_remove("GITHUB_TOKEN")
            .envs([
                ("GIT_CONFIG_GLOBAL", "/dev/null"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("GIT_ATTR_NOSYSTEM", "1"),
            ])
            .envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_LITERAL_PATHSPECS", "1"),
                ("LC_ALL", "C"),
                // Only the trace shows keepalives.
                ("GIT_TRACE_PACKET", "1"),
                ("GIT_TRACE_BARE", "1"),
            ]);

        if let Some(file) = &self.certificates {
            command.env("GIT_SSL_CAINFO", file);
        }
        if std::env::var_os("GIT_SSH")
            .or(std::env::var_os("GIT_SSH_COMMAND"))
            .is_none()
        {
            // Outside the terminal's process group, a prompt would wait for ever.
            command.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
        }

        let mut settings = SETTINGS.map(str::to_owned).to_vec();
        if let Some(original) = self.mirror_of {
            // Submodules name the original server in full.
            let base = self.server.as_str().trim_end_matches('/');
            settings.push(format!("url.{base}/.insteadOf={original}/"));
        }
        if self.server.scheme() == "file" {
            settings.push("protocol.file.allow=always".to_owned());
        }
        if let Some(token) = &self.token {
            let origin = self.server.origin().ascii_serialization();
            settings.push(format!("credential.{origin}.helper={CREDENTIAL_HELPER}"));
            command.env("GITHUB_TOKEN", token);
        }
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        Git {
            command,
            name: String::new(),
            input: Vec::new(),
            task: None,
            lock: None,
            timeout: self.timeout,
            server_is_busy: false,
            has_token: self.token.is_some(),
        }
    }
}

impl<'t> Git<'t> {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for argument in arguments {
            if self.name.is_empty() {
                self.name = argument.as_ref().to_string_lossy().into_owned();
            }
            self.command.arg(argument);
        }
        self
    }

    /// Before any `args`.
    pub fn setting(mut self, (name, value): (&str, &str)) -> Self {
        self.command.args(["-c", &format!("{name}={value}")]);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    /// With a damaged pack, git's fetch for a missing commit would start itself over and over.
    pub fn without_lazy_fetch(mut self) -> Self {
        self.command.env("GIT_NO_LAZY_FETCH", "1");
        self
    }

    /// With another work tree and index than the repository's own.
    pub fn writing_to(mut self, work_tree: &Path, index: &Path) -> Self {
        self.command
            .env("GIT_WORK_TREE", work_tree)
            .env("GIT_INDEX_FILE", index);
        self
    }

    /// Keeps the next run out of the directory that `lock` guards for as long as this git lives.
    pub fn holding(self, lock: &'t File) -> Self {
        Self {
            lock: Some(lock),
            ..self
        }
    }

    /// Shows what git writes to stderr as the status of `task`.
    pub fn reporting_to(self, task: &'t dyn Task) -> Self {
        Self {
            task: Some(task),
            ..self
        }
    }

    /// Tries again if the network fails. With files fetched on demand, most commands may use it.
    pub fn output(mut self) -> Result<String> {
        // To learn that the server is busy is progress.
        let knows_server_is_busy = Cell::new(false);
        retry(&|| knows_server_is_busy.get().into(), || {
            let outcome = self.attempt(read_text);
            knows_server_is_busy.set(self.server_is_busy);
            outcome
        })
    }

    /// Hands over each NUL-ended record of the output, without holding them all.
    pub fn records(self, mut take: impl FnMut(&[u8])) -> Result<()> {
        self.stream(|stdout| {
            for record in BufReader::new(stdout).split(0) {
                take(&record?);
            }
            Ok(())
        })
    }

    pub fn stream<T>(mut self, read: impl FnOnce(ChildStdout) -> Result<T>) -> Result<T> {
        self.attempt(read).map_err(Failure::into_error)
    }

    fn attempt<T>(&mut self, read: impl FnOnce(ChildStdout) -> Result<T>) -> Result<T, Failure> {
        let Ending {
            value,
            status,
            messages,
        } = self.run(read).map_err(Failure::Permanent)?;
        // Without an exit code git was killed, most likely because `read` gave up.
        if status.success() || (value.is_err() && status.code().is_none()) {
            return value.map_err(Failure::Permanent);
        }
        self.server_is_busy |= messages.gave_up_on_busy_server();
        let mut message = format!("git {} failed ({status}): {messages}", self.name);
        if let Some(login) = messages.login {
            message = format!("{} ({message})", login.explained(self.has_token));
            self.command
                .envs(LOGIN_AT_ONCE.into_iter().filter(|_| self.has_token));
        }
        Err(
            match self.command.get_current_dir().and_then(lack_of_space) {
                Some(cause) => Failure::Permanent(anyhow!("{message}{cause}")),
                None if messages.is_transient() => Failure::transient(anyhow!(message)),
                None => Failure::Permanent(anyhow!(message)),
            },
        )
    }

    fn run<T>(&mut self, read: impl FnOnce(ChildStdout) -> Result<T>) -> Result<Ending<T>> {
        let patience = if self.server_is_busy {
            self.timeout * PATIENCE_WITH_BUSY_SERVER
        } else {
            self.timeout
        };
        let piped = self
            .command
            .env("GIT_HTTP_LOW_SPEED_TIME", patience.as_secs().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let _watcher = Watcher::over(piped, self.lock).context("cannot run /bin/sh")?;
        let mut child = piped.spawn().context("cannot run git; is it installed?")?;
        let ((mut stdin, stdout), stderr) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .zip(child.stderr.take())
            .context("git has no pipes")?;
        let (input, task) = (&self.input, self.task);
        let (value, messages) = std::thread::scope(|threads| {
            // If git stops reading, its exit status says why.
            threads.spawn(move || stdin.write_all(input));
            let messages = threads.spawn(move || GitStderr::read(stderr, task));
            (read(stdout), messages.join().unwrap_or_default())
        });
        Ok(Ending {
            value,
            status: child.wait()?,
            messages,
        })
    }
}

struct Ending<T> {
    value: Result<T>,
    status: ExitStatus,
    messages: GitStderr,
}

fn read_text(mut stdout: ChildStdout) -> Result<String> {
    let mut bytes = Vec::new();
    stdout.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Git often says only that it could not write.
fn lack_of_space(directory: &Path) -> Option<String> {
    let error = tempfile::tempfile_in(directory)
        .and_then(|mut file| file.write_all(&[0; 64 << 10]))
        .err()?;
    let is_full = matches!(
        error.kind(),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded
    );
    is_full.then(|| format!("; in {}: {error}", directory.display()))
}
