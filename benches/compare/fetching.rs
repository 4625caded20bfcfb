//! `update`, `preflight` and `sdk fetch`, against servers on loopback.

use std::process::Command;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};

use crate::SCALES;
use crate::measure::{median, peak_memory, report, time};
use crate::support::github::GitHub;
use crate::support::repo::fetch_like_nixpkgs;
use crate::support::scopes::{Scope, in_monorepo};
use crate::support::sdk::{Entry, Setup, sdk_files, tarball, tarball_path};
use crate::support::seeded::samples;
use crate::support::{Outcome, nix, read, replace_in, temp, write};

const TAG: &str = "rocm-7.3.0";
const FILE_KIB: usize = 16;

/// Text that compresses about as well as source code.
fn filler() -> impl Strategy<Value = String> {
    let line = any::<u16>().prop_map(|number| format!("value_{number:04x} = 1;\n"));
    vec(line, FILE_KIB << 6).prop_map(|lines| lines.concat())
}

/// Projects beside a `shared` folder that each of them takes, as in ROCm's monorepos.
struct Monorepo {
    github: GitHub,
    scope: Scope,
    names: Vec<String>,
    title: String,
}

impl Monorepo {
    fn new(projects: usize, scale: usize) -> Self {
        let (github, mut texts) = (GitHub::start(), samples(filler()));
        let names: Vec<String> = (0..projects).map(|index| format!("p{index}")).collect();
        let repo = github.repo("ROCm/mono");
        let own = names.iter().map(|name| (format!("projects/{name}"), 40));
        for (folder, files) in own.chain([("shared".into(), 400), ("unused".into(), 400)]) {
            for index in 0..files * scale {
                repo.file(
                    &format!("{folder}/d{}/f{index}.cpp", index / 50),
                    texts.next().unwrap(),
                );
            }
            repo.file(&format!("{folder}/CMakeLists.txt"), texts.next().unwrap());
        }
        repo.releases(&["rocm-7.2.3", TAG]).git(&["repack", "-adq"]);
        let scope = Scope::inline(&Vec::from_iter(
            names.iter().map(|name| (name, in_monorepo("mono", name))),
        ));
        let title = format!(
            "{projects} packages of a {} MiB monorepo",
            ((projects * 40 + 800) * scale * FILE_KIB) >> 10
        );
        Self {
            github,
            scope,
            names,
            title,
        }
    }
}

fn with_empty_cache(runs: usize, command: &mut Command) -> Duration {
    let caches: Vec<_> = (0..runs).map(|_| temp()).collect();
    let mut unused = caches.iter();
    median(runs, || {
        drop(Outcome::of(command.env("XDG_CACHE_HOME", unused.next().unwrap().path())).ok())
    })
}

pub fn update() {
    for scale in SCALES {
        let Monorepo {
            github,
            scope,
            names,
            title,
        } = Monorepo::new(24, scale);
        let mut command = github.command("update", &scope.dir, &["--dry-run"]);
        let (memory, ours) = (peak_memory(&command), with_empty_cache(3, &mut command));
        let trees: Vec<_> = names.iter().map(|_| temp()).collect();
        let theirs = median(1, || {
            for (name, tree) in names.iter().zip(&trees) {
                let paths = [&format!("projects/{name}"), "shared"];
                fetch_like_nixpkgs(&github.url, "ROCm/mono", TAG, &paths, false, tree.path());
                nix::hash("path", tree.path());
            }
        });
        report(
            &format!("`update`, {title}"),
            ours,
            &memory,
            "a sparse fetch and a hash for each",
            theirs,
        );
    }
}

fn cmake_calls(index: usize) -> String {
    format!(
        "option(O{index} \"\" ON)\nif(O{index})\n  find_package(P{index})\n  add_library(l{index} d0/f{index}.cpp)\nendif()\n"
    )
}

/// Each package has three patches, three replacements and a cmake option.
pub fn preflight() {
    let Monorepo {
        github,
        scope,
        names,
        title,
    } = Monorepo::new(60, 1);
    let (repo, calls) = (
        github.repo("ROCm/mono"),
        String::from_iter((0..100).map(cmake_calls)),
    );
    for (tag, more) in [("rocm-7.2.3", ""), (TAG, "find_package(New REQUIRED)\n")] {
        for name in &names {
            repo.file(
                &format!("projects/{name}/CMakeLists.txt"),
                format!("{calls}{more}"),
            );
        }
        repo.release(tag);
    }
    // The pins get their true hashes.
    let all = Vec::from_iter(
        names
            .iter()
            .map(String::as_str)
            .chain(["--to", "rocm-7.2.3"]),
    );
    github.update(&scope.dir, &all).ok();
    for name in &names {
        let mut steps = String::new();
        for index in 0..3 {
            let file = format!("d0/f{index}.cpp");
            let text = read(repo.0.join(format!("projects/{name}/{file}")));
            let line = text.lines().nth(500).unwrap();
            let patch = similar::TextDiff::from_lines(&text, text.replacen(line, "patched", 1));
            write(
                scope.dir.join(format!("{name}/{index}.patch")),
                patch
                    .unified_diff()
                    .header(&format!("a/{file}"), &format!("b/{file}"))
                    .to_string(),
            );
            steps += &format!("substituteInPlace {file} --replace-fail patched replaced\n");
        }
        let attributes = format!(
            "sourceRoot = \"source/projects/{name}\"; patches = [ ./0.patch ./1.patch ./2.patch ]; postPatch = ''{steps}''; cmakeFlags = [ \"-DX=1\" ];"
        );
        replace_in(scope.recipe(name), "pname", &format!("{attributes} pname"));
    }
    let mut command = github.command("preflight", &scope.dir, &["--to", TAG]);
    Outcome::of(&mut command)
        .ok()
        .prints(&["420 applies", "p59: find_package(New REQUIRED)"]);
    let (memory, warm) = (peak_memory(&command), time(3, &mut command));
    report(
        &format!("`preflight`, {title}"),
        warm,
        &memory,
        "the same with an empty cache",
        with_empty_cache(3, &mut command),
    );
}

pub fn sdk_fetch() {
    let (setup, library) = (Setup::new("10.1.0"), vec![1; 256 << 20]);
    let files = sdk_files("10.1.0")
        .into_iter()
        .chain([("lib/liblarge.so", &library[..])]);
    let archive = tarball(&Vec::from_iter(
        files.map(|(name, data)| Entry::File(name, data)),
    ));
    setup.pin("10.1.0", &[(&tarball_path("10.1.0"), archive)]);
    let mut command = setup.command("sdk fetch");
    let (first_memory, memory, again) = (
        peak_memory(&command),
        peak_memory(&command),
        time(21, &mut command),
    );
    let baseline = format!("the first, of 256 MiB ({first_memory})");
    report(
        "`sdk fetch` with nothing to do",
        again,
        &memory,
        &baseline,
        with_empty_cache(3, &mut command),
    );
}
