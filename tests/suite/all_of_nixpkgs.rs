//! The parser on every Nix file of nixpkgs.

use std::path::PathBuf;

use crate::support::scopes::Scope;
use crate::support::{Outcome, nix};

tests! {
    [Nixpkgs] => [every_file_is_parsed],
}

fn every_file_is_parsed() {
    let entries = walkdir::WalkDir::new(nix::nixpkgs())
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let files = entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    let files: Vec<PathBuf> = files
        .filter(|path| path.extension().is_some_and(|kind| kind == "nix"))
        .collect();
    let (mut understood, mut done) = (0, 0);
    while done < files.len() {
        let batch = &files[done..files.len().min(done + 1000)];
        let member = |(index, file)| {
            format!(
                "p{index:04} = stdenv.mkDerivation {{ pname = \"p\"; version = builtins.typeOf (import (/. + {file:?})); }};\n"
            )
        };
        let members: String = batch.iter().enumerate().map(member).collect();
        let scope = Scope::of_file(format!(
            "{{ lib, newScope, stdenv }}: lib.makeScope newScope (self: {{\n{members}}})"
        ));
        let outcome = scope.run(&["list", "--json"]);
        assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.stderr);
        let listed = outcome.json()["packages"].take();
        assert_eq!(listed.as_array().unwrap().len(), batch.len());
        for (package, file) in listed.as_array().unwrap().iter().zip(batch) {
            done += 1;
            understood += usize::from(package["version"].is_string());

            let reason = package["unknown"][0]["reason"].as_str().unwrap_or("");
            // A file that evaluates all of nixpkgs spends the budget of those after it.
            if reason.contains("more than the limit") {
                break;
            }
            if ["syntax error", "already defined", "nested or chained"]
                .iter()
                .any(|words| reason.contains(words))
            {
                let real = Outcome::of(nix::command("nix-instantiate").arg("--parse").arg(file));
                assert_ne!(real.code, Some(0), "Nix reads {}: {reason}", file.display());
            }
        }
    }
    println!("{understood} of {} files have a known type", files.len());
    assert!(files.len() > 10_000 && understood * 100 > files.len() * 99);
}
