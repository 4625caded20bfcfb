//! `update` among signals, and with a user's umask, git and certificates.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::github::{Answer, GitHub};
use crate::support::scopes::small_set;
use crate::support::{Outcome, read, temp, write};

tests! {
    [Python, Openssl] => [
        nixs_certificates_serve_http_and_git,
    ],
    [] => [
        what_git_started_ends_with_the_tool,
        an_old_git_is_named_with_the_least_version,
        the_umask_does_not_change_a_hash,
    ],
}

const NEXT: &[&str] = &["rocm-7.3.0"];

/// Puts a `git` first on the `PATH` that runs `script`, and then the real one.
fn with_git_script(command: &mut Command, directory: &Path, script: &str) {
    let (path, git) = (std::env::var("PATH").unwrap(), directory.join("git"));
    write(
        &git,
        format!("#!/bin/sh\nPATH='{path}'\n{script}\nexec git \"$@\"\n"),
    );
    fs::set_permissions(git, PermissionsExt::from_mode(0o755)).unwrap();
    command.env("PATH", format!("{}:{path}", directory.display()));
}

/// A shell has its background jobs ignore SIGINT, and their children inherit that.
fn with_default_sigint(command: &Command) -> Command {
    let mut wrapped = Command::new("env");
    wrapped
        .arg("--default-signal=INT")
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    wrapped
}

fn what_git_started_ends_with_the_tool() {
    for signal in ["INT", "TERM", "KILL"] {
        let ((github, scope), directory) = (small_set(NEXT), temp());
        let pipe = directory.path().join("pipe");
        Outcome::of(Command::new("mkfifo").arg(&pipe)).ok();
        // A grandchild that is deaf to SIGTERM, and tells through the pipe if it lives on.
        let script = format!(
            r#"case "$*" in *" fetch "*)
                (trap '' TERM; kill -s {signal} $PPID; sleep 20; echo alive) >'{}' & wait; exit 1
            esac"#,
            pipe.display()
        );
        let mut update = github.command("update", &scope.dir, &[]);
        with_git_script(&mut update, directory.path(), &script);
        let last_words = std::thread::spawn(move || read(pipe));
        assert_eq!(Outcome::of(&mut with_default_sigint(&update)).code, None);

        github.update(&scope.dir, &[]).ok();
        assert_eq!(scope.source("clr", "rev"), "rocm-7.3.0");
        assert_eq!(last_words.join().unwrap(), "", "{signal}");
    }
}

fn nixs_certificates_serve_http_and_git() {
    let ((github, scope), directory) = (small_set(NEXT), temp());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out trusted.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Outcome::of(
        Command::new("openssl")
            .args(request.split(' '))
            .current_dir(&directory),
    )
    .ok();
    let mut front = Command::new("python3")
        .args([
            "-c",
            include_str!("../support/tls_front.py"),
            "trusted.pem",
            "key.pem",
        ])
        .arg(github.url.rsplit(':').next().unwrap())
        .current_dir(&directory)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let port = BufReader::new(front.stdout.take().unwrap()).lines().next();
    let url = format!("https://127.0.0.1:{}", port.unwrap().unwrap());
    let update = |file: &str| {
        let mut update = github.command("update", &scope.dir, &["--git-url", &url, "--dry-run"]);
        Outcome::of(
            update
                .env("NIX_SSL_CERT_FILE", file)
                .current_dir(&directory),
        )
    };
    update("").fails(&["certificate"]);
    update("trusted.pem").ok().prints(&["clr", "half"]);
    fs::remove_dir_all(github.cache().join("rocm-scope/sources/ROCm/half")).unwrap();
    update("key.pem").fails(&["NIX_SSL_CERT_FILE", "holds no certificate"]);

    // A download is followed from HTTP to HTTPS, and not back.
    let redirect_archives = |server: &GitHub, base: String| {
        server.intercept(move |path| {
            let moved = Answer::new(302, &[("Location", &format!("{base}{path}"))], "");
            path.contains("/archive/").then_some(moved)
        });
    };
    let plain = GitHub::start();
    redirect_archives(&plain, url.clone());
    let through_plain = || {
        let arguments = ["half", "--git-url", &plain.url, "--dry-run"];
        let mut update = github.command("update", &scope.dir, &arguments);
        Outcome::of(update.env("NIX_SSL_CERT_FILE", directory.path().join("trusted.pem")))
    };
    through_plain().ok().prints(&["half"]);
    fs::remove_dir_all(github.cache().join("rocm-scope/sources/ROCm/half")).unwrap();
    redirect_archives(&github, github.url.clone());
    through_plain().fails(&["redirects from HTTPS to"]);
    front.wait().unwrap();
}

fn an_old_git_is_named_with_the_least_version() {
    let ((github, scope), directory) = (small_set(NEXT), temp());
    let update = |version: &str| {
        let mut update = github.command("update", &scope.dir, &[]);
        let script = format!(r#"case "$*" in *version) echo 'git version {version}'; exit; esac"#);
        with_git_script(&mut update, directory.path(), &script);
        Outcome::of(&mut update)
    };
    update("2.34.1").fails(&["git 2.35 or later", "is 2.34.1"]);
    update("2.100.0 (Apple Git-1)").ok();
}

fn the_umask_does_not_change_a_hash() {
    let (github, scope) = small_set(&[]);
    for name in ["ROCm/systems", "ROCm/half"] {
        let repo = github.repo(name);
        repo.file("shared/tool", "#!/bin/sh\n");
        fs::set_permissions(repo.0.join("shared/tool"), PermissionsExt::from_mode(0o755)).unwrap();
        repo.releases(NEXT);
    }
    let diff_with = |umask: &str| {
        let (update, cache) = (github.command("update", &scope.dir, &["--dry-run"]), temp());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"umask "$0" && exec "$@""#, umask])
            .arg(update.get_program())
            .args(update.get_args())
            .env_remove("GITHUB_TOKEN")
            .env("NO_PROXY", "127.0.0.1")
            .env("XDG_CACHE_HOME", cache.path());
        Outcome::of(&mut shell).ok().stdout
    };
    assert_eq!(diff_with("177"), diff_with("022"));
}
