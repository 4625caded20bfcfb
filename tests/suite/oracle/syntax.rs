//! The parser takes what Nix takes, and refuses what Nix refuses.
//!
//! `CASES` is the number of damaged texts to try.

use std::path::PathBuf;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::Strategy;
use regex_lite::Regex;

use crate::oracle::all_of_nixpkgs::{is_refused_by_the_parser, list_types};
use crate::support::seeded::{case_count, samples};
use crate::support::{Outcome, nix, temp, write};

tests! {
    [Nix] => [damaged_code_is_refused_as_by_nix, the_gaps_of_rnix_are_syntax_errors],
}

const SOUND: [&str; 12] = [
    "{ a, b ? 1, ... }@c: a",
    "c@{ }: x: -1.5e3",
    "let a.b = 1; inherit (c) d \"e\"; in a",
    "rec { ${a}.\"b${c}\" = 1; or = 2; }",
    "a.b or c d ? e.f",
    "!a == b && c < d -> e // f ++ g",
    "if a then [ b (c) ] else with d; assert e; f",
    "\"a\\\"${b}$$\"",
    "''a''${b}'''${c}''",
    "./a/${b}.c ~/d <e/f> {}~/g",
    "a:b /* c */ 1/2 # d",
    "let { body = 0.5; }",
];
const INSERTED: [&str; 33] = [
    " ", "\n", "\u{a0}", "é", "a", "c", "_", "1", "0", ".", "/", ":", ";", ",", "@", "?", "=",
    "==", "<", ">", "-", "!", "~", "$", "${", "{", "}", "(", "]", "\"", "''", "\\", " or ",
];

/// What Nix accepts and rnix does not: a pattern, and an example. nixpkgs has none of them.
const GAPS_OF_RNIX: [(&str, &str); 4] = [
    (r#"[\w.]/[("{\[~<]"#, "a/(b)"),
    (r"[-+*/] *!", "a + !b"),
    (r"\S *let *\{|^let *\{.*\} *\S", "f let { body = 1; }"),
    (r"\.\d*e[-+]?(\D|$)", "1.5e"),
];

/// One of the sound texts with a character or two taken out, and something put in.
fn damaged() -> impl Strategy<Value = String> {
    let edit = (0..60usize, 0..3usize, select(&INSERTED[..]));
    (select(&SOUND[..]), vec(edit, 1..3)).prop_map(|(sound, edits)| {
        let mut characters = Vec::from_iter(sound.chars());
        for (place, removed, inserted) in edits {
            let start = place % (characters.len() + 1);
            let end = characters.len().min(start + removed);
            characters.splice(start..end, inserted.chars());
        }
        String::from_iter(characters)
    })
}

/// Whether the tool and Nix accept each text.
fn verdicts(texts: &[String]) -> Vec<(bool, bool)> {
    let directory = temp();
    let files = Vec::from_iter(texts.iter().enumerate().map(|(index, text)| {
        let file = directory.path().join(format!("{index}.nix"));
        // Nix also looks for unknown variables, and the function keeps ours from evaluating.
        write(&file, format!("_: with {{ }}; {text}\n"));
        file
    }));
    let listed = list_types(&files);
    let ours = Vec::from_iter(listed.iter().map(|it| !is_refused_by_the_parser(it)));
    let nix_accepts = |files: &[&PathBuf]| {
        Outcome::of(nix::command("nix-instantiate").arg("--parse").args(files)).code == Some(0)
    };
    // Nix stops at the first error, so only the files that should have none can share a run.
    let accepted = files.iter().zip(&ours).filter(|(_, accepts)| **accepts);
    let accepted = Vec::from_iter(accepted.map(|(file, _)| file));
    let agrees_on_those = !accepted.is_empty() && nix_accepts(&accepted);
    let both = |(file, ours)| (ours, (ours && agrees_on_those) || nix_accepts(&[file]));
    files.iter().zip(ours).map(both).collect()
}

fn damaged_code_is_refused_as_by_nix() {
    let count = case_count(60);
    let texts = SOUND.map(str::to_owned).into_iter();
    let texts = Vec::from_iter(texts.chain(samples(damaged()).take(count)));
    let verdicts = verdicts(&texts);
    assert_eq!(verdicts[..SOUND.len()], [(true, true); SOUND.len()]);
    let gaps = GAPS_OF_RNIX.map(|(pattern, _)| Regex::new(pattern).unwrap());
    for (text, &(ours, real)) in texts.iter().zip(&verdicts) {
        let is_gap = real && gaps.iter().any(|gap| gap.is_match(text));
        assert!(ours == real || is_gap, "{text:?}: Nix accepts it: {real}");
    }
    let refused = verdicts.iter().filter(|(_, real)| !real).count();
    assert!((count / 10..count * 9 / 10).contains(&refused), "{refused}");
}

/// So none of them is ever read as something else. This fails when rnix closes a gap.
fn the_gaps_of_rnix_are_syntax_errors() {
    let examples = GAPS_OF_RNIX.map(|(_, example)| example.to_owned());
    assert_eq!(verdicts(&examples), [(false, true); GAPS_OF_RNIX.len()]);
}
