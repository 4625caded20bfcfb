//! Real Nix, with a store of its own under `target/` and no substituters.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

pub use super::evaluator::ask;
use super::{Outcome, PROJECT, read};

const CONFIG: &str = "substituters =\nflake-registry =\nbuild-users-group =\nbuilders =\nsandbox = false\n\
    experimental-features = nix-command flakes\nallow-import-from-derivation = false\nfsync-metadata = false\n\
    connect-timeout = 5\ndownload-attempts = 1\n";

pub fn cache() -> PathBuf {
    let home = || PathBuf::from(std::env::var_os("HOME").unwrap_or_default()).join(".cache");
    std::env::var_os("XDG_CACHE_HOME")
        .map_or_else(home, PathBuf::from)
        .join("rocm-scope")
}

/// A `PATH` on which Nix is recent enough for nixpkgs: the user's, or else with the one from `scripts/get-nix` first.
pub static SEARCH_PATH: LazyLock<Option<OsString>> = LazyLock::new(|| {
    let own = std::env::var_os("PATH")?;
    let with_ours = std::env::join_paths(
        [cache().join("nix/bin")]
            .into_iter()
            .chain(std::env::split_paths(&own)),
    )
    .ok()?;
    [own, with_ours].into_iter().find(|path| {
        let mut probe = Command::new("nix-instantiate");
        // This also creates the store, which two first users at once would trip over.
        set_up(&mut probe, path).args(["--eval", "--read-write-mode", "--expr"]);
        probe.arg(
            r#"builtins.seq (builtins.toFile "probe" "") (builtins.compareVersions builtins.nixVersion "2.18" >= 0)"#,
        );
        probe.output().is_ok_and(|output| output.stdout == b"true\n")
    })
});

/// From `$NIXPKGS`, else the cache, else `flake.lock`.
pub static NIXPKGS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    if let Some(named) = std::env::var_os("NIXPKGS")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
    {
        assert!(
            named.join("default.nix").is_file(),
            "$NIXPKGS is no nixpkgs tree: {}",
            named.display()
        );
        return named.canonicalize().ok();
    }
    let cached = cache().join("nixpkgs");
    if cached.join("default.nix").is_file() {
        return cached.canonicalize().ok();
    }
    let lock: Value = serde_json::from_str(&read(Path::new(PROJECT).join("flake.lock"))).unwrap();
    let locked = lock["nodes"]["nixpkgs"]["locked"].to_string();
    let fetched = try_eval(&format!(
        "(fetchTree (builtins.fromJSON ''{locked}'')).outPath"
    ));
    (fetched.code == Some(0)).then(|| fetched.json().as_str().unwrap().into())
});

pub fn nixpkgs() -> &'static Path {
    NIXPKGS.as_ref().unwrap()
}

fn set_up<'c>(command: &'c mut Command, path: &OsString) -> &'c mut Command {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .canonicalize()
        .unwrap()
        .join("nix");
    let directories = [
        ("NIX_STORE_DIR", "store"),
        ("NIX_STATE_DIR", "var"),
        ("NIX_LOG_DIR", "log"),
        ("NIX_CONF_DIR", "etc"),
    ];
    command.envs(directories.map(|(name, directory)| (name, home.join(directory))));
    command
        .env("PATH", path)
        .env("NIX_CONFIG", CONFIG)
        .env("NIX_REMOTE", "local")
        .env("NIX_USER_CONF_FILES", "")
        .env("NIX_PATH", "")
}

/// Lets `command` find the tests' Nix and its store.
pub fn provide(command: &mut Command) -> &mut Command {
    set_up(command, SEARCH_PATH.as_ref().unwrap())
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    provide(&mut command);
    command
}

pub fn eval_command(expression: &str) -> Command {
    let mut command = command("nix-instantiate");
    command.args(["--eval", "--strict", "--json", "--expr", expression]);
    command
}

pub fn try_eval(expression: &str) -> Outcome {
    Outcome::of(eval_command(expression).arg("--read-write-mode"))
}

#[track_caller]
pub fn eval(expression: &str) -> Value {
    try_eval(expression).ok().json()
}

/// Without writing derivations to the store, which is quicker where they are all new.
#[track_caller]
pub fn eval_read_only(expression: &str) -> Value {
    Outcome::of(&mut eval_command(expression)).ok().json()
}

/// `body` with `pkgs`, `lib`, `rocm` and `flake` in scope: strict nixpkgs with the overlay of the flake at `flake`.
pub fn with_overlay(flake: &Path, body: &str) -> String {
    let set = format!(
        "import {PROJECT}/tests/suite/support/with-overlay.nix {{ nixpkgs = {}; root = {}; }}",
        nixpkgs().display(),
        flake.display(),
    );
    format!(
        "let inherit ({set}) pkgs lib rocm; flake = {}; in {body}",
        outputs_of(flake)
    )
}

/// The file `name` of `tests/suite/expressions`.
pub fn expression_file(name: &str) -> String {
    format!("{PROJECT}/tests/suite/expressions/{name}.nix")
}

/// A body for `ask` or `with_overlay` that calls that file with the bindings in `arguments`,
/// and with those of `pkgs`, `lib`, `rocm` and `flake` that it takes.
pub fn call(name: &str, arguments: &str) -> String {
    format!(
        "(import {PROJECT}/tests/suite/support/call.nix {{ inherit pkgs lib rocm flake; }} {} {{ {arguments} }})",
        expression_file(name)
    )
}

#[track_caller]
pub fn eval_file(name: &str) -> Value {
    eval_flake(&call(name, ""))
}

#[track_caller]
pub fn eval_flake(body: &str) -> Value {
    ask(body).ok().json()
}

/// Asks about a copy of the flake, which may not change afterwards.
pub fn ask_in(flake: &Path, body: &str) -> Outcome {
    ask(&with_overlay(flake, body))
}

/// The outputs of a flake, with the tests' nixpkgs for every input.
pub fn outputs_of(flake: &Path) -> String {
    format!(
        "(with import {}/flake.nix; outputs (builtins.mapAttrs (_: _: {}) inputs))",
        flake.display(),
        nixpkgs().display()
    )
}

/// A Nix function like nixpkgs' own `default.nix`, whose builds use the host's tools.
pub fn host_nixpkgs() -> String {
    format!(
        "(args: import {PROJECT}/tests/suite/support/unsandboxed-nixpkgs.nix (args // {{ nixpkgs = {}; }}))",
        nixpkgs().display()
    )
}

pub fn hash(mode: &str, path: &Path) -> String {
    Outcome::of(command("nix").args(["hash", mode]).arg(path))
        .ok()
        .stdout
        .trim()
        .to_owned()
}

/// What `list` reports for each GitHub-sourced attribute of `scope`, as a Nix expression.
pub fn sources_of(scope: &str) -> String {
    format!("import {PROJECT}/tests/suite/support/sources-of.nix ({scope})")
}

/// The derivations that building these would need, themselves included.
pub fn requisites<'p>(derivations: impl IntoIterator<Item = &'p str>) -> Vec<String> {
    let listed = Outcome::of(
        command("nix-store")
            .args(["--query", "--requisites"])
            .args(derivations),
    )
    .ok();
    listed
        .stdout
        .lines()
        .filter(|path| path.ends_with(".drv"))
        .map(str::to_owned)
        .collect()
}

/// What stands for nixpkgs' cache, where the builds of Python's packages are counted.
pub fn cached_derivations() -> std::collections::BTreeSet<String> {
    let roots = eval_flake(&format!(
        "import {PROJECT}/tests/suite/expressions/pytorch/cached.nix {}",
        nixpkgs().display()
    ));
    let roots = roots
        .as_array()
        .unwrap()
        .iter()
        .map(|root| root.as_str().unwrap());
    requisites(roots).into_iter().collect()
}

/// The derivations that `derivation` needs and `cached` lacks, without the downloads.
pub fn builds_beyond(cached: &std::collections::BTreeSet<String>, derivation: &str) -> Vec<String> {
    let mut builds = requisites([derivation]);
    builds.retain(|path| !cached.contains(path) && !super::read(path).contains("outputHash"));
    builds
}
