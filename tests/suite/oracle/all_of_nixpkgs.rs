//! The parser on the Nix files of nixpkgs.
//!
//! `ROCM_SCOPE_SAMPLE` is the number of files to take.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::scopes::Scope;
use crate::support::seeded::sample_of_nixpkgs;
use crate::support::{Outcome, nix, temp, write};

tests! {
    [] => [each_refusal_is_recognised],
    [Nixpkgs] => [files_of_nixpkgs_are_parsed],
}

/// What `list` says of a package for each file, whose version is the type of that file's value.
pub fn list_types(files: &[PathBuf]) -> Vec<Value> {
    let members: String = files
        .iter()
        .enumerate()
        .map(|(index, file)| member(index, file))
        .collect();
    let scope = Scope::of_file(format!(
        "{{ lib, newScope, stdenv }}: lib.makeScope newScope (self: {{\n{members}}})"
    ));
    let outcome = scope.run(&["list", "--json"]);
    assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.stderr);
    let listed: Vec<Value> = serde_json::from_value(outcome.json()["packages"].take()).unwrap();
    assert_eq!(listed.len(), files.len());
    listed
}

fn member(index: usize, file: &Path) -> String {
    let version = format!("builtins.typeOf (import (/. + {file:?}))");
    format!("p{index:04} = stdenv.mkDerivation {{ pname = \"p\"; version = {version}; }};\n")
}

fn reason_of(package: &Value) -> &str {
    package["unknown"][0]["reason"].as_str().unwrap_or("")
}

pub fn is_refused_by_the_parser(package: &Value) -> bool {
    ["syntax error", "is defined twice", "nested or chained"]
        .iter()
        .any(|words| reason_of(package).contains(words))
}

/// If a message is reworded, the test of nixpkgs would pass without asking Nix.
fn each_refusal_is_recognised() {
    let directory = temp();
    let file = directory.path().join("refused.nix");
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    for text in ["{ a = ; }", "{ a = 1; a = 2; }", &deep] {
        write(&file, text);
        let listed = list_types(std::slice::from_ref(&file));
        assert!(is_refused_by_the_parser(&listed[0]), "{}", listed[0]);
    }
}

fn files_of_nixpkgs_are_parsed() {
    let files: Vec<PathBuf> = walkdir::WalkDir::new(nix::nixpkgs())
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|kind| kind == "nix"))
        .collect();
    assert!(files.len() > 10_000);
    let files = sample_of_nixpkgs(files, 800);
    let (mut understood, mut done) = (0, 0);
    while done < files.len() {
        let batch = &files[done..files.len().min(done + 1000)];
        for (package, file) in list_types(batch).iter().zip(batch) {
            done += 1;
            understood += usize::from(package["version"].is_string());

            let reason = reason_of(package);
            // A file that evaluates all of nixpkgs spends the budget of those after it.
            if reason.contains("more than the limit") {
                break;
            }
            if is_refused_by_the_parser(package) {
                let real = Outcome::of(nix::command("nix-instantiate").arg("--parse").arg(file));
                assert_ne!(real.code, Some(0), "Nix reads {}: {reason}", file.display());
            }
        }
    }
    println!("{understood} of {} files have a known type", files.len());
    assert!(understood * 100 > files.len() * 99);
}
