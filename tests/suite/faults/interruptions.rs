//! Kills, a full disk and runs at once: a tree is the old one or the new one.
//!
//! `CASES` is the number of system calls at which each command is struck.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use proptest::sample::subsequence;

use crate::support::repo::Repo;
use crate::support::rocblas::install;
use crate::support::scopes::{Scope, small_set};
use crate::support::sdk::{Setup, sdk_tarball, tarball_path};
use crate::support::seeded::{case_count, sample};
use crate::support::tiered::TieredSet;
use crate::support::{Outcome, PROJECT, assert_has, replace_in, temp, tool, write};

tests! {
    [Preloading] => [update_survives, generate_survives, fork_survives, join_survives, sdk_fetch_survives],
    [Preloading] => [bump_survives, commits_survive, series_survives],
    [Preloading] => [an_old_journal_does_not_undo_a_pull],
    [] => [runs_at_once_give_one_result, scopes_share_a_cache_at_once],
}

/// The last calls of a command, in which it writes the tree.
const WRITING_CALLS: usize = 25;

const FAULTS: [&str; 2] = ["kill", "full"];

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faults.so");
    let source = Path::new(PROJECT).join("tests/suite/support/faults.c");
    Outcome::of(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"])
            .args([&library, &source]),
    )
    .ok();
    library
});

/// Each file with its bytes, and each directory.
type State = BTreeMap<PathBuf, Option<Vec<u8>>>;

fn state(root: &Path) -> State {
    let entries = walkdir::WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .flatten();
    entries
        .map(|entry| {
            (
                entry.path().strip_prefix(root).unwrap().to_owned(),
                fs::read(entry.path()).ok(),
            )
        })
        .collect()
}

fn restore(root: &Path, state: &State) {
    if root.exists() {
        fs::remove_dir_all(root).unwrap();
    }
    fs::create_dir_all(root).unwrap();
    for (path, bytes) in state {
        bytes
            .as_ref()
            .map_or_else(
                || fs::create_dir(root.join(path)),
                |bytes| fs::write(root.join(path), bytes),
            )
            .unwrap();
    }
}

/// Returns the outcome, and how many calls changed files.
fn with_fault(mut command: Command, fault: &str, at: usize) -> (Outcome, usize) {
    let directory = temp();
    let counter = directory.path().join("counter");
    write(&counter, [0; 8]);
    command
        .env("LD_PRELOAD", &*LIBRARY)
        .env("FAULT_COUNTER", &counter)
        .env("FAULT", fault);
    let outcome = Outcome::of(command.env("FAULT_AT", at.to_string()).process_group(0));
    (
        outcome,
        usize::from_le_bytes(fs::read(counter).unwrap().try_into().unwrap()),
    )
}

/// Two thirds are spread over the last calls, and the others are seeded ones before those.
fn points(calls: usize, usual: usize) -> Vec<usize> {
    let (all, count) = (Vec::from_iter(1..=calls), case_count(usual));
    let (earlier, last) = all.split_at(calls.saturating_sub(WRITING_CALLS));
    let of_last = (count - earlier.len().min(count / 3)).min(last.len());
    let of_earlier = (count - of_last).min(earlier.len());
    let spread = (0..of_last).map(|index| last[(2 * index + 1) * last.len() / (2 * of_last)]);
    let mut points = sample(subsequence(earlier.to_vec(), of_earlier));
    points.extend(spread);
    points
}

/// `command` changes `root`. It starts each time without `cache`, and is usually struck at `count` calls.
fn assert_survives(root: &Path, cache: Option<&Path>, count: usize, command: &dyn Fn() -> Command) {
    let old = state(root);
    let attempt = |fault, at| {
        restore(root, &old);
        cache.iter().for_each(|cache| restore(cache, &State::new()));
        with_fault(command(), fault, at)
    };
    let (outcome, calls) = attempt("kill", i32::MAX as usize);
    outcome.ok();
    let new = state(root);
    assert!(new != old && calls >= 10, "{calls}");

    let mut struck = BTreeSet::new();
    let mut strikes = VecDeque::from_iter(
        points(calls, count)
            .into_iter()
            .flat_map(|at| FAULTS.map(|fault| (fault, at))),
    );
    while let Some((fault, at)) = strikes.pop_front() {
        let (outcome, context) = (
            attempt(fault, at).0,
            format!("{fault} at call {at} of {calls}"),
        );
        let mut left = state(root);
        match outcome.code {
            Some(0) => assert!(left == new, "{context}"),
            Some(1) if fault == "full" => {
                assert!(
                    outcome.stderr.contains("No space left"),
                    "{context}: {}",
                    outcome.stderr
                );
                // A download that was begun is kept, to be resumed.
                left.retain(|path, _| !path.to_string_lossy().starts_with(".rocm-scope-work-"));
                // A whole old SDK may still stand beside the new one.
                let both = State::from_iter(old.clone().into_iter().chain(new.clone()));
                assert!(
                    [&old, &new, &both].contains(&&left),
                    "{context}: {:?}",
                    left.keys()
                );
            }
            code => assert_eq!(
                (code, fault),
                (None, "kill"),
                "{context}: {}",
                outcome.stderr
            ),
        }
        struck.extend((outcome.code != Some(0)).then_some(fault));
        // The number of calls varies between runs, git's above all, so a fault can come after the last write.
        if !struck.contains(fault) && at > WRITING_CALLS / 2 {
            strikes.push_back((fault, at - WRITING_CALLS / 2));
        }

        let again = Outcome::of(&mut command());
        assert!(
            again.code == Some(0) || again.stderr.contains("already exists"),
            "{context}: {}",
            again.stderr
        );
        assert!(state(root) == new, "{context}: {:?}", state(root).keys());
    }
    assert_eq!(
        struck,
        BTreeSet::from(FAULTS),
        "a fault never stopped the command"
    );
}

fn in_scope(scope: &Path, arguments: &[&str]) -> Command {
    let mut command = tool();
    command.args(arguments).arg("--scope").arg(scope);
    command
}

fn update_survives() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    assert_survives(&scope.dir, Some(&github.cache()), 6, &|| {
        github.command("update", &scope.dir, &[])
    });
}

fn bump_survives() {
    let set = TieredSet::new();
    set.without_conflict();
    // Each attempt then finds the sources in the cache.
    set.run("bump", &["--to", "therock-10.1", "--dry-run"]).ok();
    assert_survives(&set.scope.dir, None, 2, &|| {
        set.command("bump", &["--to", "therock-10.1"])
    });
}

/// After a kill and a second run, the repository has what one run gives.
fn assert_commits_survive(set: &TieredSet, command: &dyn Fn() -> Command) {
    let (top, old) = (&set.repo.0, state(&set.repo.0));
    let result = || {
        let branches = set
            .repo
            .git(&["for-each-ref", "--format=%(refname) %(tree)", "refs/heads"]);
        (
            branches,
            set.repo.titles("--branches"),
            set.repo.git(&["status", "--porcelain"]),
        )
    };
    // The calls are counted with the sources in the cache, as each attempt finds them.
    Outcome::of(&mut command()).ok();
    let new = result();
    restore(top, &old);
    let calls = with_fault(command(), "kill", i32::MAX as usize).1;
    for at in points(calls, 2) {
        restore(top, &old);
        with_fault(command(), "kill", at);
        // As git's message asks of a user, when git itself was killed.
        state(top)
            .keys()
            .filter(|path| path.to_string_lossy().ends_with(".lock"))
            .for_each(|lock| fs::remove_file(top.join(lock)).unwrap());
        let again = Outcome::of(&mut command());
        assert_eq!(
            (again.code, &result()),
            (Some(0), &new),
            "at call {at} of {calls}: {}",
            again.stderr
        );
    }
}

fn commits_survive() {
    let set = TieredSet::new();
    set.without_conflict();
    assert_commits_survive(&set, &|| {
        set.command("bump", &["--to", "therock-10.1", "--commit"])
    });
    assert_commits_survive(&set, &|| {
        in_scope(&set.scope.dir, &["fork", "--major", "11", "--commit"])
    });
}

fn series_survives() {
    let set = TieredSet::new();
    set.without_conflict();
    assert_commits_survive(&set, &|| {
        set.command("series", &["--major", "10", "--out", "texts", "runtime"])
    });
}

fn an_old_journal_does_not_undo_a_pull() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let repo = Repo(scope.dir.clone());
    repo.git(&["init", "--quiet"]);
    repo.release("old");
    github.update(&scope.dir, &[]).ok();
    repo.release("new");
    let update_until = |at| {
        repo.git(&["reset", "--hard", "old"]);
        repo.git(&["clean", "-fdx"]);
        with_fault(github.command("update", &scope.dir, &[]), "kill", at).1
    };
    let is_half_written = |at: &usize| {
        update_until(*at);
        repo.git(&["diff", "--name-only"]).lines().count() == 2
    };
    (1..update_until(i32::MAX as usize))
        .rev()
        .find(is_half_written)
        .unwrap();

    for reading in [&["list"][..], &["generate", "--check"], &["graph"]] {
        assert_has(
            &scope.run(reading).stderr,
            &[".rocm-scope-journal records an unfinished change"],
        );
    }
    repo.git(&["checkout", "."]);
    repo.git(&["merge", "--ff-only", "new"]);
    let outcome = scope.run(&["generate"]).ok();
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert_has(&outcome.stderr, &["clr/default.nix was written since"]);
}

/// Two files are stale, and one of them is missing.
fn stale_scope() -> Scope {
    let scope = Scope::of_small_ck();
    scope.run(&["generate"]).ok();
    fs::remove_file(scope.dir.join("plan.json")).unwrap();
    replace_in(scope.dir.join("scope.toml"), "gfx1151", "gfx1100");
    scope
}

fn generate_survives() {
    let scope = stale_scope();
    assert_survives(&scope.dir, None, 12, &|| {
        in_scope(&scope.dir, &["generate"])
    });
}

fn fork_survives() {
    let (_github, scope) = small_set(&[]);
    assert_survives(&scope.dir, None, 6, &|| in_scope(&scope.dir, &["fork"]));
}

fn join_survives() {
    let (prefix, out) = (temp(), temp());
    let shards = prefix.path().join("shards");
    Outcome::of(
        tool()
            .args(["shards", "split"])
            .arg(install(prefix.path()))
            .arg("--out")
            .arg(&shards),
    )
    .ok();
    assert_survives(out.path(), None, 12, &|| {
        let mut command = tool();
        command
            .args(["shards", "join", "gfx90a", "gfx1100", "gfx1151", "--out"])
            .arg(out.path().join("library"));
        command.current_dir(&shards);
        command
    });
}

fn sdk_fetch_survives() {
    let setup = Setup::new("10.0.0");
    setup.run("sdk fetch").ok();
    setup.pin(
        "10.1.0",
        &[(&tarball_path("10.1.0"), sdk_tarball("10.1.0"))],
    );
    assert_survives(&setup.store(), None, 9, &|| setup.command("sdk fetch"));
}

fn at_once(commands: impl IntoIterator<Item = Command>) -> Vec<Outcome> {
    let runs = Vec::from_iter(
        commands
            .into_iter()
            .map(|mut command| std::thread::spawn(move || Outcome::of(&mut command))),
    );
    runs.into_iter().map(|run| run.join().unwrap()).collect()
}

fn runs_at_once_give_one_result() {
    let assert_one_result = |root: &Path, command: &dyn Fn() -> Command| {
        let old = state(root);
        let outcomes = at_once([(); 4].map(|()| command()));
        let together = state(root);
        restore(root, &old);
        Outcome::of(&mut command()).ok();
        assert!(together == state(root) && together != old);
        outcomes
            .iter()
            .filter(|outcome| outcome.code != Some(0))
            .for_each(|outcome| assert_has(&outcome.stderr, &["already exists"]));
    };
    let ((github, scope), stale) = (small_set(&["rocm-7.3.0"]), stale_scope());
    assert_one_result(&scope.dir, &|| github.command("update", &scope.dir, &[]));
    assert_one_result(&scope.dir, &|| in_scope(&scope.dir, &["fork"]));
    assert_one_result(&stale.dir, &|| in_scope(&stale.dir, &["generate"]));
}

/// More releases than the cache keeps, so that each run also clears what another has fetched.
fn scopes_share_a_cache_at_once() {
    let tags = [
        "rocm-7.3.0",
        "rocm-7.4.0",
        "rocm-7.5.0",
        "rocm-7.6.0",
        "rocm-7.7.0",
    ];
    let (github, scope) = small_set(&tags);
    let commands =
        || tags.map(|tag| github.command("update", &scope.dir, &["--dry-run", "--to", tag]));
    let together = Vec::from_iter(
        at_once(commands())
            .into_iter()
            .map(|outcome| outcome.ok().stdout),
    );
    fs::remove_dir_all(github.cache()).unwrap();
    assert_eq!(
        together,
        commands().map(|mut command| Outcome::of(&mut command).ok().stdout)
    );
}
