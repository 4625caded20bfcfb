//! Programs that end with the tool, however it ends.
//!
//! No handler sees SIGKILL, and Linux's parent-death signal reaches no grandchild. So a program joins the
//! process group of a shell, which waits for the tool's end of a pipe to close and then kills the group.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};

/// SIGTERM comes first, so that git and Nix remove their lock files.
const WATCH: &str = "trap '' HUP TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// Watches over a command until it is dropped.
pub struct Watcher(Child);

impl Watcher {
    /// If the tool dies, `lock` stays held until all that `command` started has ended.
    pub fn over(command: &mut Command, lock: Option<&File>) -> io::Result<Self> {
        let held = lock.map(File::try_clone).transpose()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", WATCH])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(held.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id().cast_signed());
        Ok(Self(shell))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Like `Command::output`.
pub fn output(command: &mut Command) -> io::Result<Output> {
    let _watcher = Watcher::over(command, None)?;
    command.output()
}
