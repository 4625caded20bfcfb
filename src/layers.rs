//! Holds the source to the layout in docs/architecture.md.

use std::collections::BTreeMap;
use std::path::Path;

use regex_lite::Regex;

/// From the bottom up. Each may use only those before it.
const LAYERS: [&str; 22] = [
    "text", "threads", "progress", "disk", "process", "retry", "nix", "model", "read", "release",
    "http", "git", "nix_cli", "upstream", "replay", "port", "device", "binaries", "ck", "builds",
    "commands", "cli",
];
/// A command, and another of which it is made. It sees only what that one exports.
const MADE_OF: [(&str, &str); 5] = [
    ("bump", "check"),
    ("bump", "generate"),
    ("bump", "update"),
    ("series", "bump"),
    ("check", "generate"),
];

/// Each file of a layer, by its path below `src` without `.rs`.
fn sources() -> BTreeMap<String, String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&src).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&src).unwrap().to_str().unwrap();
        if let Some(name) = path
            .strip_suffix(".rs")
            .filter(|name| !["fuzzing", "layers", "lib", "main"].contains(name))
        {
            sources.insert(
                name.to_owned(),
                std::fs::read_to_string(entry.path()).unwrap(),
            );
        }
    }
    sources
}

fn is_allowed(file: &str, layer: &str, module: &str) -> bool {
    let height = |name| LAYERS.iter().position(|layer| *layer == name);
    let mut directories = file.split('/');
    let (own_layer, own_module) = (
        directories.next().unwrap(),
        directories.next().unwrap_or(""),
    );
    match (own_layer, layer) {
        ("model", "nix") => false,
        ("release", "disk") => false,
        ("http" | "git" | "nix_cli", "http" | "git" | "nix_cli") => own_layer == layer,
        ("commands", "commands") => own_module == module || MADE_OF.contains(&(own_module, module)),
        _ => height(layer).is_some_and(|used| Some(used) <= height(own_layer)),
    }
}

fn forbidden_uses(file: &str, text: &str) -> Vec<String> {
    let uses = Regex::new(r"\bcrate::(\w*)(?:::(\w+))?").unwrap();
    let forbidden = uses.captures_iter(text).filter(|found| {
        !is_allowed(
            file,
            &found[1],
            found.get(2).map_or("", |module| module.as_str()),
        )
    });
    let mut faults = Vec::from_iter(forbidden.map(|found| format!("{file} uses {}", &found[0])));
    // By `super` a file could reach another layer or command unseen.
    let depth = file.trim_end_matches("/mod").matches('/').count();
    let climb = "super::".repeat(depth + usize::from(!file.starts_with("commands/")));
    if !climb.is_empty()
        && text
            .lines()
            .any(|line| line.starts_with(&format!("use {climb}")))
    {
        faults.push(format!("{file} uses {climb}"));
    }
    if !file.starts_with("cli/") && text.contains("clap") {
        faults.push(format!("{file} uses clap"));
    }
    faults
}

#[test]
fn imports_lead_downward() {
    let faults = Vec::from_iter(
        sources()
            .iter()
            .flat_map(|(file, text)| forbidden_uses(file, text)),
    );
    assert_eq!(faults, [""; 0]);
}

#[test]
fn each_kind_of_wrong_import_is_noticed() {
    for (file, text) in [
        ("text/file", "use crate::model::Scope;"),
        ("text/file", "use crate::{model, text};"),
        ("text/mod", "use super::model::Scope;"),
        ("git/command", "use crate::http::client::Client;"),
        ("http/client", "use crate::upstream::Upstream;"),
        ("model/config", "crate::nix::eval::evaluate()"),
        ("model/config", "#[derive(clap::ValueEnum)]"),
        ("commands/fork/mod", "use crate::commands::update::Options;"),
        ("commands/fork/mod", "use super::update::Options;"),
    ] {
        assert_eq!(forbidden_uses(file, text).len(), 1, "{text} in {file}");
    }
}

/// In `cli` each command has its own `Args`.
#[test]
fn no_shared_type_name_means_two_things() {
    let definition = Regex::new(r"(?m)^pub (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut files_by_name: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (file, text) in sources()
        .iter()
        .filter(|(file, _)| !file.starts_with("cli/"))
    {
        for found in definition.captures_iter(text) {
            files_by_name
                .entry(found[1].to_owned())
                .or_default()
                .push(file.clone());
        }
    }
    assert!(files_by_name.contains_key("Pin"));
    files_by_name.retain(|_, files| files.len() > 1);
    assert_eq!(files_by_name, BTreeMap::new());
}
