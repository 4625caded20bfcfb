//! Measures the tool beside what it replaces, in one run: `cargo bench [-- NAME]`.
//!
//! Times are medians. Memory is the peak of the largest single process, git included, from GNU time.

#[allow(dead_code, reason = "the benchmarks use only a part of the tests' support code")]
#[path = "../tests/suite/support/mod.rs"]
mod support;

use std::process::Command;
use std::time::{Duration, Instant};

use support::github::GitHub;
use support::needs::{Need, debian_rocblas};
use support::repo::fetch_like_nixpkgs;
use support::scopes::{Scope, in_monorepo, rocm_modules};
use support::{Outcome, Random, nix, read, temp, tool};

fn median(runs: usize, mut work: impl FnMut()) -> Duration {
    let mut time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(&mut time).collect();
    times.sort();
    times[runs / 2]
}

fn peak_memory(command: &Command) -> String {
    let folder = temp();
    let mut timed = Command::new("time");
    timed
        .args(["--format=%M", "--output"])
        .arg(folder.path().join("kib"))
        .arg(command.get_program())
        .args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    match timed.output() {
        Ok(output) if output.status.success() => {
            format!("{} MiB", read(folder.path().join("kib")).trim().parse::<u64>().unwrap() / 1024)
        }
        Ok(output) => panic!("{}", String::from_utf8_lossy(&output.stderr)),
        Err(_) => "not measured: no GNU time".to_owned(),
    }
}

fn report(title: &str, ours: Duration, theirs: Duration, baseline: &str, memory: &str) {
    println!(
        "{title}: {ours:.1?} against {theirs:.1?} for {baseline}: {:.1} times faster; memory {memory}",
        theirs.as_secs_f64() / ours.as_secs_f64()
    );
}

fn list() {
    let mut ours = tool();
    ours.args(["list", "--json", "--scope"]).arg(rocm_modules());
    let mut theirs =
        nix::eval_command(&nix::sources_of(&format!("(import {} {{ }}).rocmPackages", nix::nixpkgs().display())));
    let memory = format!("{} against {}", peak_memory(&ours), peak_memory(&theirs));
    let [ours, theirs] = [&mut ours, &mut theirs].map(|command| median(21, || drop(Outcome::of(command).ok())));
    report("list, nixpkgs' set", ours, theirs, "nix-instantiate", &memory);
}

/// Text that compresses about as well as source code.
fn filler(random: &mut Random, bytes: usize) -> String {
    (0..bytes / 16).map(|_| format!("value_{:04x} = 1;\n", random.below(1 << 16))).collect()
}

/// 24 projects beside a `shared` folder that each of them takes, as in ROCm's monorepos.
fn update() {
    const TAG: &str = "rocm-7.3.0";
    for scale in [1, 10] {
        let (github, mut random) = (GitHub::start(), Random(1));
        let names: Vec<String> = (0..24).map(|index| format!("p{index}")).collect();
        let repo = github.repo("ROCm/mono");
        let folders = names
            .iter()
            .map(|name| (format!("projects/{name}"), 40))
            .chain([("shared".into(), 400), ("unused".into(), 400)]);
        for (folder, files) in folders {
            for index in 0..files * scale {
                repo.file(&format!("{folder}/d{}/f{index}.cpp", index / 50), filler(&mut random, 16 << 10));
            }
        }
        repo.release(TAG).git(&["repack", "-adq"]);
        let scope = Scope::inline(&names.iter().map(|name| (name, in_monorepo("mono", name))).collect::<Vec<_>>());

        let mut command = github.command("update", &scope.dir, &["--dry-run"]);
        let memory = peak_memory(command.env("XDG_CACHE_HOME", scope.top.path().join("cache")));
        let caches: Vec<_> = (0..3).map(|_| temp()).collect();
        let mut empty_caches = caches.iter();
        let ours =
            median(3, || drop(Outcome::of(command.env("XDG_CACHE_HOME", empty_caches.next().unwrap().path())).ok()));
        let trees: Vec<_> = names.iter().map(|_| temp()).collect();
        let theirs = median(1, || {
            for (name, tree) in names.iter().zip(&trees) {
                fetch_like_nixpkgs(
                    &github.url,
                    "ROCm/mono",
                    TAG,
                    &[&format!("projects/{name}"), "shared"],
                    false,
                    tree.path(),
                );
                nix::hash("path", tree.path());
            }
        });
        let title = format!("update, 24 packages of a {} MiB monorepo", (24 * 40 + 800) * scale / 64);
        report(&title, ours, theirs, "a sparse fetch and hash for each", &memory);
    }
}

fn verify() {
    let mut ours = tool();
    ours.args(["shards", "verify", "--json"]).arg(debian_rocblas().unwrap());
    let found = Outcome::of(&mut ours).ok().json();
    let memory = peak_memory(&ours);
    let mut theirs = Command::new("find");
    theirs
        .args(["library", "library_dir"].map(|key| found[key].as_str().unwrap()))
        .args(["-type", "f", "-exec", "md5sum", "{}", "+"]);
    let [ours, theirs] = [&mut ours, &mut theirs].map(|command| median(5, || drop(Outcome::of(command).ok())));
    let title = format!("shards verify, {} targets", found["targets"].as_array().unwrap().len());
    report(&title, ours, theirs, "md5sum of the same files", &memory);
}

fn main() {
    let benchmarks: [(&str, Need, fn()); 3] =
        [("verify", Need::DebianRocblas, verify), ("list", Need::Nixpkgs, list), ("update", Need::Nix, update)];
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, need, run) in
        benchmarks.into_iter().filter(|(name, ..)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        if need.is_met() { run() } else { println!("{name}: skipped: no {need:?}") }
    }
}
