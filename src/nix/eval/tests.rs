//! What real Nix cannot be asked: unknown values, and the places of literals.

use super::{Cause, Machine, Outcome, Piece, Unsaved, Value, evaluate};

/// `outside` comes from nixpkgs, and so is unknown.
fn with_value<T: Send>(
    expression: &str,
    read: impl for<'a> FnOnce(&Machine<'a>, Outcome<'a>) -> T + Send,
) -> T {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("default.nix");
    let text = format!("{{ lib, outside }}: {{ value = {expression}; }}");
    std::fs::write(&file, text).unwrap();
    let outcome = evaluate(&file, &Unsaved::new(), |machine, set| {
        read(machine, set.and_then(|set| machine.select(set, "value")))
    });
    outcome.unwrap()
}

/// A string has `?` for each unknown stretch.
fn shown(expression: &str) -> String {
    with_value(expression, |_, outcome| match outcome {
        Ok(Value::Int(number)) => number.to_string(),
        Ok(Value::Bool(truth)) => truth.to_string(),
        Ok(Value::Str(text)) => String::from_iter(text.0.iter().map(|piece| match piece {
            Piece::Known { text, .. } => text,
            Piece::Hole(_) => "?",
        })),
        Ok(other) => other.type_name().to_owned(),
        Err(unknown) => match unknown.cause {
            Cause::Outside => "unknown".to_owned(),
            Cause::Thrown => "thrown".to_owned(),
            Cause::Error => format!("error: {}", unknown.reason),
        },
    })
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        assert_eq!(shown(expression), *expected, "{expression}");
    }
}

#[test]
fn what_depends_on_an_unknown_is_unknown() {
    assert_values(&[
        ("outside.a.b", "unknown"),
        ("outside 1", "unknown"),
        ("if outside then 1 else 2", "unknown"),
        ("outside == 1", "unknown"),
        ("builtins.length ([ 1 ] ++ outside)", "unknown"),
        ("<nixpkgs>", "unknown"),
    ]);
}

#[test]
fn what_does_not_need_an_unknown_is_known() {
    assert_values(&[
        ("builtins.length [ outside outside ]", "2"),
        ("{ a = 1; b = outside; }.a", "1"),
        ("false && outside", "false"),
        ("(outside // { a = 1; }).a", "1"),
        ("let a = 1; in with outside; a", "1"),
        (r#""a${outside}b""#, "a?b"),
    ]);
}

#[test]
fn an_unknown_attribute_is_not_taken_as_absent() {
    assert_values(&[
        ("outside.a or 1", "unknown"),
        ("outside ? a", "unknown"),
        ("({ a = 1; } // outside).a", "unknown"),
        ("lib.notInThePrelude or 1", "unknown"),
        ("with { a = 1; }; with outside; a", "unknown"),
        ("{ }.a or 1", "1"),
    ]);
}

#[test]
fn errors_are_told_from_throws_and_unknowns() {
    assert_values(&[
        ("1 / 0", "error: division by zero"),
        ("{ }.a", "error: attribute `a` is missing"),
        (r#"throw "no""#, "thrown"),
        ("assert false; 1", "thrown"),
        (r#"(builtins.tryEval (throw "no")).success"#, "false"),
        ("(builtins.tryEval outside).success", "unknown"),
    ]);
}

#[test]
fn each_piece_of_a_string_knows_its_literal() {
    let expression = r#"let v = "é7.2.3"; in "rocm-${builtins.substring 2 3 v}" + "\t""#;
    let pieces = with_value(expression, |machine, outcome| {
        let text = outcome.and_then(|value| machine.as_text(value)).ok()?;
        let written = |piece: &Piece<'_>| match *piece {
            Piece::Known { text, origin } => origin.map(|origin| {
                let there = &origin.file.text[origin.start()..][..4];
                format!("{text} at {there}, {}", origin.is_verbatim)
            }),
            Piece::Hole(_) => None,
        };
        text.0.iter().map(written).collect::<Option<Vec<_>>>()
    });
    let expected = [
        "rocm- at rocm, true",
        "7.2 at 7.2., true",
        "\t at \\t\";, false",
    ];
    assert_eq!(pieces.unwrap(), expected);
}

#[test]
fn a_file_of_json_is_parsed_once_and_so_stays_within_the_limits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("[7, {:?}]", "a".repeat(1 << 20))).unwrap();
    let first = format!("builtins.head (lib.importJSON {})", file.path().display());
    assert_eq!(
        shown(&format!(
            "builtins.foldl' builtins.add 0 (builtins.genList (_: {first}) 200)"
        )),
        "1400"
    );
}
