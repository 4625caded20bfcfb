//! The evaluator against real Nix: single expressions, the prelude's `lib`, and random programs.

mod programs;

use serde_json::Value;

use self::programs::any_expression;
use crate::support::scopes::Scope;
use crate::support::seeded::{case_count, samples};
use crate::support::{nix, temp, write};

tests! {
    [Nix] => [language_agrees_with_nix, expressions_that_posix_reads_otherwise_are_unknown, random_programs_agree_with_nix_or_are_unknown],
    [Nixpkgs] => [lib_agrees_with_nixpkgs],
}

/// Each expression's value as ours and as Nix's evaluator sees it. Ours is `None` if unknown.
fn evaluate_both(expressions: &[String], lib: &str) -> Vec<(Option<String>, String)> {
    let entries: String = expressions
        .iter()
        .enumerate()
        .map(|(index, text)| format!("e{index} = show (\n{text}\n);\n"))
        .collect();
    let show = nix::expression_file("evaluator/show");
    let values = format!("lib: let show = import {show}; in {{\n{entries}}}");
    let scope = Scope::of_file(
        "{ lib, stdenv }: builtins.mapAttrs (pname: version: stdenv.mkDerivation { inherit pname version; }) (import ./values.nix lib)",
    );
    write(scope.dir.join("values.nix"), values);
    let (ours, theirs) = (
        scope.packages(),
        nix::eval(&format!("import {}/values.nix {lib}", scope.dir.display())),
    );
    let text = |value: &Value| value.as_str().map(str::to_owned);
    (0..expressions.len())
        .map(|index| format!("e{index}"))
        .map(|name| (text(&ours[&name]["version"]), text(&theirs[&name]).unwrap()))
        .collect()
}

/// `cases` holds expressions, with a blank line between them.
fn assert_all_agree(cases: &str, lib: &str) {
    let expressions: Vec<String> = cases.split("\n\n").map(str::to_owned).collect();
    for (expression, (ours, theirs)) in expressions.iter().zip(evaluate_both(&expressions, lib)) {
        assert_eq!(ours, Some(theirs), "{expression}");
    }
}

fn language_agrees_with_nix() {
    let directory = temp();
    write(
        directory.path().join("data.json"),
        r#"{ "a": [1, true, null, "é\n"], "a": 2, "b": { "c": 1.5 } }"#,
    );
    let extra = format!(
        "\n\n\"a\r\nb\rc\"\n\n''\r\n  a\r\n  b''\n\nbuiltins.fromJSON (builtins.readFile {}/data.json)",
        directory.path().display()
    );
    assert_all_agree(
        &(include_str!("../cases/language.txt").to_owned() + &extra),
        "null",
    );
}

fn expressions_that_posix_reads_otherwise_are_unknown() {
    let lazy = [r#"builtins.match "(.*?)-(.*)" "a-b-c""#.to_owned()];
    assert_eq!(evaluate_both(&lazy, "null")[0].0, None);
    // Nix refuses these, or takes the letter itself.
    for pattern in [r"\\d", r"\\w", "(?:1)"] {
        let scope = Scope::of_file(format!(
            r#"{{ stdenv }}: {{ a = stdenv.mkDerivation {{ pname = "a"; version = if builtins.match "{pattern}" "1" == null then "no" else "yes"; }}; }}"#
        ));
        assert_eq!(scope.packages()["a"]["version"], Value::Null, "{pattern}");
    }
}

fn lib_agrees_with_nixpkgs() {
    assert_all_agree(
        include_str!("../cases/lib.txt"),
        &format!("(import {}/lib)", nix::nixpkgs().display()),
    );
}

fn random_programs_agree_with_nix_or_are_unknown() {
    // The tool does not know `outside`.
    let variables = r#"let n = 5; s = "s-2"; outside = builtins.langVersion; in"#;
    let programs: Vec<String> = samples(any_expression(5))
        .take(case_count(1500))
        .map(|expression| format!("{variables} {expression}"))
        .collect();
    let results = evaluate_both(&programs, "null");
    for (program, (ours, theirs)) in programs.iter().zip(&results) {
        match ours {
            Some(ours) => assert_eq!(ours, theirs, "{program}"),
            None => assert!(
                program.matches("outside").count() > 1,
                "unknown for no reason: {program}"
            ),
        }
    }
    assert!(results.iter().any(|(ours, _)| ours.is_none()));
}
