//! The parser on every Nix file of nixpkgs.

use std::path::PathBuf;

use crate::support::scopes::Scope;
use crate::support::{Outcome, nix};

tests! {
    [Nixpkgs] => [every_file_is_parsed],
}

fn every_file_is_parsed() {
    let entries = walkdir::WalkDir::new(nix::nixpkgs()).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    let files: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|kind| kind == "nix")).collect();
    let mut understood = 0;
    for batch in files.chunks(1000) {
        let member = |(index, file)| {
            format!(
                "p{index} = stdenv.mkDerivation {{ pname = \"p\"; version = builtins.typeOf (import (/. + {file:?})); }};\n"
            )
        };
        let members: String = batch.iter().enumerate().map(member).collect();
        let scope =
            Scope::of_file(format!("{{ lib, newScope, stdenv }}: lib.makeScope newScope (self: {{\n{members}}})"));
        let outcome = scope.run(&["list", "--json"]);
        assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.stderr);
        for package in outcome.json()["packages"].as_array().unwrap() {
            understood += usize::from(package["version"].is_string());
            let file = &batch[package["name"].as_str().unwrap()[1..].parse::<usize>().unwrap()];
            let reason = package["unknown"][0]["reason"].as_str().unwrap_or("");
            if ["syntax error", "already defined", "limit"].iter().any(|words| reason.contains(words)) {
                let real = Outcome::of(nix::command("nix-instantiate").arg("--parse").arg(file));
                assert_ne!(real.code, Some(0), "Nix reads {}: {reason}", file.display());
            }
        }
    }
    println!("{understood} of {} files have a known type", files.len());
    assert!(files.len() > 10_000 && understood * 100 > files.len() * 99);
}
