use super::{check, comments, identifiers};
use crate::text::SourceFile;

/// The message, and the text that it points at.
fn error_in(text: &str) -> Option<(String, String)> {
    let fault = check(&SourceFile::new("test.nix", text)).unwrap()?;
    Some((fault.message, text[fault.location.range].to_owned()))
}

#[test]
fn what_only_rnix_accepts_is_refused() {
    for (text, cause, place) in [
        ("(1 ]", "expected `)`", "]"),
        ("f x: x", "needs parentheses", "x: x"),
        ("[ x: x ]", "needs parentheses", "x: x"),
        ("a + { }: 1", "needs parentheses", "{ }: 1"),
        ("a.b or x: x", "needs parentheses", "x: x"),
        ("{ a, a }: a", "`a` is named twice", "a"),
        ("a@{ a }: a", "`a` is named twice", "a@{ a }"),
        ("let ${a} = 1; in 2", "needs a fixed name", "a"),
        ("./a ${b}", "a path cannot", " "),
        ("<a//b>", "search path", "<a//b>"),
        ("[ 1\u{a0}2 ]", "U+00A0", "\u{a0}"),
        ("1 # comment\r)", "expected the end of the file", ")"),
    ] {
        let (message, shown) = error_in(text).unwrap_or_else(|| panic!("{text} is accepted"));
        assert!(message.contains(cause), "{text}: {message}");
        assert_eq!(shown, place, "{text}");
    }
}

#[test]
fn long_but_shallow_code_is_accepted() {
    for text in [
        format!("[ {}]", "a.b or \"${c}\" (d e) ".repeat(5000)),
        format!("{{ {}}}", "${a} = b + c; ".repeat(5000)),
        format!("\"{}\"", "1+".repeat(20_000)),
        format!("\"\u{a0}\" # {}", "1+".repeat(20_000)),
    ] {
        assert_eq!(error_in(&text), None);
    }
}

#[test]
fn nesting_that_errors_hide_does_not_overflow_the_stack() {
    let (message, _) = error_in(&"[ a. ] ; b ".repeat(300_000)).unwrap();
    assert_eq!(message, "syntax error: expected a name");
}

#[test]
fn identifiers_and_comments_are_told_from_strings() {
    let code = "a \"b # c ${d}\" /* e */ # f\r\n";
    assert_eq!(identifiers(code), ["a", "d"]);
    assert_eq!(comments(code), ["/* e */", "# f"]);
}
