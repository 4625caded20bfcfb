//! `update`, beside what maintainers do and beside the least that it could do.

use std::io::{BufReader, Read};
use std::process::Stdio;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::SCALES;
use crate::measure::{Measured, Run, measure, timed};
use crate::monorepo::{Monorepo, REPO, Shape, TAG};
use crate::report::Report;
use crate::support::repo::{fetch_like_nixpkgs, git};
use crate::support::{Outcome, nix, temp};

fn fetch_and_hash_each(monorepo: &Monorepo) -> Duration {
    let one = |name: &String| {
        let (tree, directories) = (temp(), monorepo.shape.directories_of(name));
        let directories = Vec::from_iter(directories.iter().map(String::as_str));
        timed(|| {
            fetch_like_nixpkgs(
                &monorepo.github.url,
                REPO,
                TAG,
                &directories,
                false,
                tree.path(),
            );
            nix::hash("path", tree.path());
        })
    };
    monorepo.names.iter().map(one).sum()
}

/// One bare shallow clone. Then each file that a package takes is unpacked once, and goes through SHA-256 for each taker.
pub fn clone_and_digest(monorepo: &Monorepo, tag: &str) -> Duration {
    let (clone, url) = (temp(), format!("{}/{REPO}.git", monorepo.github.url));
    let of_package = |name: &String| (monorepo.shape.directories_of(name), Sha256::new());
    let mut packages = Vec::from_iter(monorepo.names.iter().map(of_package));
    timed(|| {
        let mut cloning = git(clone.path());
        cloning.args([
            "clone",
            "--quiet",
            "--bare",
            "--depth=1",
            "--branch",
            tag,
            &url,
            ".",
        ]);
        Outcome::of(cloning.env("NO_PROXY", "127.0.0.1")).ok();
        let mut archive = git(clone.path())
            .args(["archive", tag])
            .args(packages.iter().flat_map(|(directories, _)| directories))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stream = BufReader::with_capacity(128 << 10, archive.stdout.take().unwrap());
        let (mut tar, mut bytes) = (tar::Archive::new(stream), Vec::new());
        for mut entry in tar.entries().unwrap().map(Result::unwrap) {
            bytes.clear();
            entry.read_to_end(&mut bytes).unwrap();
            let path = entry.path().unwrap();
            for (directories, digest) in &mut packages {
                if directories
                    .iter()
                    .any(|directory| path.starts_with(directory))
                {
                    digest.update(&bytes);
                }
            }
        }
        assert!(archive.wait().unwrap().success());
        std::hint::black_box(&packages);
    })
}

fn compare(report: &mut Report, shape: Shape) -> Measured {
    let monorepo = Monorepo::new(shape);
    let command = (monorepo.github).command("update", &monorepo.scope.dir, &["--dry-run"]);
    let mut update = Run::with_empty_cache(command);
    let [ours, floor] = measure(9, [&mut update, &mut || clone_and_digest(&monorepo, TAG)]);
    let [one_by_one] = measure(1, [&mut || fetch_and_hash_each(&monorepo)]);
    let title = format!("`update`, {shape}");
    report.speed_up(
        &title,
        ours,
        "a sparse fetch and a hash for each",
        one_by_one,
    );
    report.cost(&title, ours, "one clone, and SHA-256", floor);
    ours
}

pub fn update(report: &mut Report) {
    compare(report, Shape::SEPARATE);
    let shapes = SCALES.map(|scale| Shape::sharing(24, scale));
    let times = shapes.map(|shape| compare(report, shape));
    report.growth(&format!("`update`, {}", shapes[0]), times);
}
