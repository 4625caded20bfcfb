//! The evaluator against real Nix: single expressions, the prelude's `lib`, and random programs.

use serde_json::Value;

use crate::support::scopes::Scope;
use crate::support::{Random, nix, temp, write};

tests! {
    [Nix] => [language_agrees_with_nix, random_programs_agree_with_nix_or_are_unknown],
    [Nixpkgs] => [lib_agrees_with_nixpkgs],
}

/// Writes any value as a string, in Nix itself, so that both evaluators run the same code.
const SHOW: &str = r#"show = v:
  if builtins.isList v then "[${builtins.concatStringsSep "," (map show v)}]"
  else if builtins.isAttrs v then "{${builtins.concatStringsSep "," (map (n: "${n}=${show v.${n}}") (builtins.attrNames v))}}"
  else "${builtins.typeOf v}:${toString v}";"#;

/// Each expression's value as ours and as Nix's evaluator sees it. Ours is `None` if unknown.
fn evaluate_both(expressions: &[String], lib: &str) -> Vec<(Option<String>, String)> {
    let entries: String = expressions
        .iter()
        .enumerate()
        .map(|(index, text)| format!("e{index} = show (\n{text}\n);\n"))
        .collect();
    let values = format!("lib: let {SHOW} in {{\n{entries}}}");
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
    let folder = temp();
    write(
        folder.path().join("data.json"),
        r#"{ "a": [1, true, null, "é\n"], "a": 2, "b": { "c": 1.5 } }"#,
    );
    let extra = format!(
        "\n\n\"a\r\nb\rc\"\n\n''\r\n  a\r\n  b''\n\nbuiltins.fromJSON (builtins.readFile {}/data.json)",
        folder.path().display()
    );
    assert_all_agree(
        &(include_str!("cases/language.txt").to_owned() + &extra),
        "null",
    );
}

fn lib_agrees_with_nixpkgs() {
    assert_all_agree(
        include_str!("cases/lib.txt"),
        &format!("(import {}/lib)", nix::nixpkgs().display()),
    );
}

#[derive(Clone, Copy)]
enum Type {
    Int,
    Bool,
    Str,
    List,
    Set,
}

/// A well-typed expression. In a template `I`, `B`, `S`, `L` and `A` stand for subexpressions of each type.
fn random_expression(random: &mut Random, wanted: Type, depth: usize) -> String {
    let (leaves, templates): (&[&str], &[&str]) = match wanted {
        Type::Int => (
            &["0", "7", "n", "outside"],
            &[
                "<I> + <I>",
                "<I> - <I>",
                "-<I>",
                "<I> / 3",
                "builtins.length <L>",
                "builtins.stringLength <S>",
                "<A>.a or <I>",
                "builtins.foldl' (n: _: n + 1) <I> <L>",
            ],
        ),
        Type::Bool => (
            &["true", "false"],
            &[
                "<B> && <B>",
                "<B> || <B>",
                "<B> -> <B>",
                "!<B>",
                "<I> < <I>",
                "<S> == <S>",
                "<L> != <L>",
                "<A> ? b",
                "<A> == <A>",
                "builtins.elem <S> <L>",
            ],
        ),
        Type::Str => (
            &[r#""""#, r#""a.1""#, "s", "''\n   x\n  y''"],
            &[
                "<S> + <S>",
                r#""-${<S>}\n""#,
                "''\n  ${<S>}\n   ''$ '''\n ''",
                "toString <I>",
                "toString <L>",
                "builtins.substring 1 3 <S>",
                "builtins.concatStringsSep <S> <L>",
                r#"builtins.replaceStrings [ "a" "" ] [ <S> "_" ] <S>"#,
            ],
        ),
        Type::List => (
            &["[ ]", r#"[ "b" s ]"#],
            &[
                "<L> ++ <L>",
                "[ <S> <S> ]",
                "map (s: <S>) <L>",
                "builtins.filter (s: <B>) <L>",
                "builtins.attrNames <A>",
                "builtins.splitVersion <S>",
                "builtins.sort (a: b: a < b) <L>",
            ],
        ),
        Type::Set => (
            &["{ }", "{ a = 1; }"],
            &[
                "<A> // <A>",
                "{ b = <I>; ${\"k\" + <S>} = <I>; }",
                "rec { a = b; b = <I>; }",
                "{ inherit n; }",
                "removeAttrs <A> <L>",
                "builtins.mapAttrs (s: n: <I>) <A>",
            ],
        ),
    };
    if depth == 0 {
        return random.pick(leaves).to_string();
    }
    let any_type = [
        "if <B> then <T> else <T>",
        "let n = 3; in <T>",
        "with { n = 9; }; <T>",
        "(s: <T>) <S>",
        "({ n ? 2, ... }: <T>) <A>",
    ];
    let template = if random.below(4) == 0 {
        *random.pick(&any_type)
    } else {
        *random.pick(templates)
    };
    let holes = [
        ("<I>", Type::Int),
        ("<B>", Type::Bool),
        ("<S>", Type::Str),
        ("<L>", Type::List),
        ("<A>", Type::Set),
        ("<T>", wanted),
    ];
    let mut text = template.to_owned();
    for (hole, kind) in holes {
        while text.contains(hole) {
            let inner_depth = random.below(depth);
            text = text.replacen(
                hole,
                &format!("({})", random_expression(random, kind, inner_depth)),
                1,
            );
        }
    }
    text
}

fn random_programs_agree_with_nix_or_are_unknown() {
    let mut random = Random(1);
    let program = |_| {
        let kind = *random.pick(&[Type::Int, Type::Bool, Type::Str, Type::List, Type::Set]);
        format!(
            "let n = 5; s = \"s-2\"; outside = builtins.langVersion; in {}",
            random_expression(&mut random, kind, 5)
        )
    };
    let programs: Vec<String> = (0..1500).map(program).collect();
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
