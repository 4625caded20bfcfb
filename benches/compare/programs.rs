//! What the owner of a GPU waits for: Nix's evaluation, and then the derivations that no public cache has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use regex_lite::Regex;

use crate::measure::{Run, measure};
use crate::report::{Report, Table};
use crate::support::{Outcome, PROJECT, nix, read, snapshot};

fn instantiation(expression: &str) -> std::process::Command {
    let mut command = nix::command("nix-instantiate");
    command.args(["--expr", expression]);
    command
}

fn plain_nixpkgs() -> String {
    format!(
        r#"(import {} {{ system = "x86_64-linux"; }})"#,
        nix::nixpkgs().display()
    )
}

fn of_gpu(program: &str) -> String {
    format!(
        "{}.legacyPackages.x86_64-linux.gfx1151.{program}",
        nix::outputs_of(PROJECT.as_ref())
    )
}

fn from_source(attribute: &str) -> String {
    let overlay = format!(r#"import {PROJECT}/nix/overlays/replace-rocm.nix "gfx1151""#);
    format!("({}.extend ({overlay})).{attribute}", plain_nixpkgs())
}

pub fn evaluation(report: &mut Report) {
    let [mut ours, mut theirs] = [
        of_gpu("llama-cpp"),
        format!("{}.llama-cpp-rocm", plain_nixpkgs()),
    ]
    .map(|expression| Run::of(instantiation(&expression)));
    let [ours, theirs] = measure(9, [&mut ours, &mut theirs]);
    let title = "evaluating `.#gfx1151.llama-cpp`";
    report.cost(title, ours, "nixpkgs' `llama-cpp-rocm`", theirs);
}

/// Those of the flake's pins, manifests and lists of wheels.
fn pinned_hashes() -> BTreeSet<String> {
    let hash = Regex::new(r"sha(256|512)-[A-Za-z0-9+/]{43,}=*").unwrap();
    let files = snapshot(&Path::new(PROJECT).join("pkgs"));
    let data = files
        .iter()
        .filter(|(path, _)| path.extension().is_some_and(|it| it == "json"));
    let text = String::from_iter(data.map(|(_, bytes)| String::from_utf8_lossy(bytes)));
    BTreeSet::from_iter(hash.find_iter(&text).map(|found| found.as_str().to_owned()))
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Download,
    Compile,
    OtherBuild,
}

/// What it takes to make `program`, from the flake's pins on.
fn steps_of(program: &str, pins: &BTreeSet<String>) -> Vec<Step> {
    let derivation = Outcome::of(&mut instantiation(program)).ok().stdout;
    let input = Regex::new(r#"\("([^"]+\.drv)",\["#).unwrap();
    // With structured attributes, it is in JSON.
    let hash = Regex::new(r#""outputHash\\?"[,:]\\?"([^"\\]+)"#).unwrap();
    let stdenv_without_compiler = nix::eval(&format!("{}.stdenvNoCC.outPath", plain_nixpkgs()));
    let mut steps = HashMap::new();
    // Inputs come first.
    for path in nix::requisites([derivation.trim()]) {
        let text = read(&path);
        let step = match hash.captures(&text) {
            Some(found) => pins.contains(&found[1]).then_some(Step::Download),
            None if !input
                .captures_iter(&text)
                .any(|it| steps.contains_key(&it[1])) =>
            {
                None
            }
            None if text.contains(stdenv_without_compiler.as_str().unwrap()) => {
                Some(Step::OtherBuild)
            }
            None => Some(Step::Compile),
        };
        if let Some(step) = step {
            steps.insert(path, step);
        }
    }
    steps.into_values().collect()
}

pub fn derivations(report: &mut Report) {
    let pins = pinned_hashes();
    for (title, program, on_source) in [
        ("llama.cpp", "llama-cpp", of_gpu("llama-cpp-from-source")),
        ("ollama", "ollama", from_source("ollama-rocm")),
        (
            "PyTorch",
            "pytorch",
            from_source("python3Packages.torchWithRocm"),
        ),
        ("Kyojin", "kyojin", from_source("kyojin")),
    ] {
        let ways = [
            ("AMD's binaries", of_gpu(program)),
            ("from source", on_source),
        ];
        for (way, expression) in ways {
            let steps = steps_of(&expression, &pins);
            let count = |kind| steps.iter().filter(|step| **step == kind).count();
            let (downloads, compiles) = (count(Step::Download), count(Step::Compile));
            let [downloads, builds, compiles] =
                [downloads, steps.len() - downloads, compiles].map(|count| count.to_string());
            report.row(
                Table::Derivations,
                &[title, way, &downloads, &builds, &compiles],
            );
        }
    }
}

/// For `pytorch.withPackages` on every GPU. Those with the same counts share a row.
pub fn python_builds(report: &mut Report) {
    let cached = nix::cached_derivations();
    let gpus = nix::eval(&format!(
        "(import {PROJECT}/nix/lib/gpu-table.nix).shippedGpus"
    ));
    let mut rows: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for gpu in gpus
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|gpu| gpu.as_str())
    {
        let counts = ["", "timm", "transformers peft trl datasets"].map(|packages| {
            let python =
                format!("pkgs.rocmPrograms.{gpu}.pytorch.withPackages (p: with p; [ {packages} ])");
            let path = nix::eval_flake(&format!("({python}).drvPath"));
            nix::builds_beyond(&cached, path.as_str().unwrap())
                .len()
                .to_string()
        });
        rows.entry(counts).or_default().push(gpu);
    }
    for ([none, timm, others], gpus) in &rows {
        let title = match gpus.len() {
            1..=3 => gpus.join(", "),
            count => format!("the other {count}"),
        };
        report.row(Table::PythonBuilds, &[&title, none, timm, others]);
    }
}
