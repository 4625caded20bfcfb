//! `update` among signals, and with a user's umask, git and certificates.

use crate::support::scopes::small_set;
use crate::support::{Outcome, read, temp, write};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

tests! {
    [] => [
        what_git_started_ends_with_the_tool,
    ],
}

const NEXT: &[&str] = &["rocm-7.3.0"];

/// Puts a `git` first on the `PATH` that runs `script`, and then the real one.
fn with_git_script(command: &mut Command, folder: &Path, script: &str) {
    let (path, git) = (std::env::var("PATH").unwrap(), folder.join("git"));
    write(
        &git,
        format!("#!/bin/sh\nPATH='{path}'\n{script}\nexec git \"$@\"\n"),
    );
    fs::set_permissions(git, PermissionsExt::from_mode(0o755)).unwrap();
    command.env("PATH", format!("{}:{path}", folder.display()));
}

fn what_git_started_ends_with_the_tool() {
    for signal in ["INT", "TERM", "KILL"] {
        let ((github, scope), folder) = (small_set(NEXT), temp());
        let pipe = folder.path().join("pipe");
        Outcome::of(Command::new("mkfifo").arg(&pipe)).ok();
        // A grandchild that is deaf to SIGTERM, and tells through the pipe if it lives on.
        let script = format!(
            r#"case "$*" in *" fetch "*)
                (trap '' TERM; kill -s {signal} $PPID; sleep 20; echo alive) >'{}' & wait; exit 1
            esac"#,
            pipe.display()
        );
        let mut update = github.command("update", &scope.dir, &[]);
        with_git_script(&mut update, folder.path(), &script);
        let last_words = std::thread::spawn(move || read(pipe));
        assert_eq!(Outcome::of(&mut update).code, None);

        github.update(&scope.dir, &[]).ok();
        assert_eq!(scope.source("clr", "rev"), "rocm-7.3.0");
        assert_eq!(last_words.join().unwrap(), "", "{signal}");
    }
}
