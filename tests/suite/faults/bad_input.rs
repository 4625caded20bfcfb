//! Broken, oddly saved and oversized input.

use crate::support::scopes::{Scope, recipe};
use crate::support::{Outcome, tool};

tests! {
    [] => [
        evaluation_errors_name_their_cause,
        other_encodings_are_named,
        input_past_a_limit_names_the_file,
        wrong_usage_exits_2,
    ],
}

fn evaluation_errors_name_their_cause() {
    for (text, cause) in [
        ("", "the file ends early"),
        ("{ a = (1 ]; }", "expected `)`"),
        ("{ a = \"open; }", "expected the end of the string"),
        ("{ a = 1; a = 2; }", "`a` is defined twice"),
        ("{ a = 99999999999999999999; }", "out of range"),
        ("{ a = b; }", "undefined variable `b`"),
        (
            "{ a = { version = 1; }.verison; }",
            "did you mean `version`?",
        ),
        ("{ a = import ./gone.nix; }", "cannot read"),
        ("{ a = 1 / 0; }", "division by zero"),
        (
            "{ a = ({ x }: x) { x = 1; y = 2; }; }",
            "takes no argument `y`",
        ),
        ("[ ]", "expected a set"),
    ] {
        Scope::of_file(text)
            .run(&["list"])
            .fails(&["default.nix:1", cause]);
    }
}

fn other_encodings_are_named() {
    Scope::of_file(b"\xff\xfe{\0}\0")
        .run(&["list"])
        .fails(&["default.nix", "UTF-16"]);
    Scope::of_file(b"{\n# caf\xe9\n}")
        .run(&["list"])
        .fails(&["default.nix", "line 2 is not valid UTF-8"]);
}

fn input_past_a_limit_names_the_file() {
    let doubling = |seed: &str, step: &str| {
        format!("let f = n: x: if n == 0 then x else f (n - 1) ({step}); in f 60 {seed}")
    };
    let chain = |link: &str| link.repeat(200_000) + "1";
    for (text, cause) in [
        (
            "[".repeat(200_000) + &"]".repeat(200_000),
            "deeper than the limit",
        ),
        (
            "[".repeat(5000) + &"]".repeat(5000),
            "deeper than the limit",
        ),
        (chain("("), "deeper than the limit"),
        (chain("1 + "), "deeper than the limit"),
        (chain("1+"), "deeper than the limit"),
        // Each chain is within the limit, and starts with the one before.
        (
            "(".repeat(400) + "1" + &("+1".repeat(1500) + ")").repeat(400),
            "deeper than the limit",
        ),
        (chain("- "), "deeper than the limit"),
        (chain("x: "), "deeper than the limit"),
        (chain("with x; "), "deeper than the limit"),
        (chain("{ } "), "deeper than the limit"),
        (
            format!("{{ {} = 1; }}", "a . ".repeat(200_000) + "a"),
            "deeper than the limit",
        ),
        ("let a = a; in a".to_owned(), "infinite recursion"),
        ("import ./default.nix { }".to_owned(), "limit"),
        ("let f = x: f x; in f 1".to_owned(), "is a call endless?"),
        (
            "let f = { __functor = self: self; }; in f 1".to_owned(),
            "is a call endless?",
        ),
        ("let a = [ a ]; in a == [ a ]".to_owned(), "limit"),
        (doubling("\"ab\"", "x + x"), "larger than the limit"),
        (doubling("[ 1 ]", "x ++ x"), "larger than the limit"),
        (
            "builtins.genList (x: x) 1000000000000".to_owned(),
            "larger than the limit",
        ),
        (
            "let f = n: if n == 0 then 0 else f (n - 1) + f (n - 1); in f 60".to_owned(),
            "more than the limit",
        ),
        (" ".repeat(33 << 20), "limit of 32 MiB"),
    ] {
        let scope = Scope::inline(&[
            ("big", format!("{{ }}: {text}")),
            ("fine", recipe("fine", "1.0", "")),
        ]);
        let outcome = scope.run(&["list"]).fails(&["big/default.nix", cause]);
        assert!(outcome.stderr.len() < 2000, "{}", outcome.stderr);
    }
}

fn wrong_usage_exits_2() {
    for arguments in [
        &[][..],
        &["lits"],
        &["update", "--max-major", "ten"],
        &["update", "--api-url", "ftp://x"],
        &["update", "--timeout", "0s"],
    ] {
        Outcome::of(tool().args(arguments)).exits(2);
    }
}
