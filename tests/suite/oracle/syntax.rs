//! The parser takes what Nix takes, and refuses what Nix refuses.

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::Strategy;

use crate::oracle::all_of_nixpkgs::{is_refused_by_the_parser, list_types};
use crate::support::seeded::samples;
use crate::support::{Outcome, nix, temp, write};

tests! {
    [Nix] => [damaged_code_is_refused_as_by_nix],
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

fn damaged_code_is_refused_as_by_nix() {
    let count = std::env::var("CASES").map_or(250, |count| count.parse().unwrap());
    let texts = SOUND.map(str::to_owned).into_iter();
    let texts = Vec::from_iter(texts.chain(samples(damaged()).take(count)));
    let folder = temp();
    let files = Vec::from_iter(texts.iter().enumerate().map(|(index, text)| {
        let file = folder.path().join(format!("{index}.nix"));
        // Nix also looks for unknown variables, and the function keeps ours from evaluating.
        write(&file, format!("_: with {{ }}; {text}\n"));
        file
    }));
    let (mut refused, mut differing) = (0, Vec::new());
    for ((text, file), listed) in texts.iter().zip(&files).zip(list_types(&files)) {
        let real = Outcome::of(nix::command("nix-instantiate").arg("--parse").arg(file));
        refused += usize::from(real.code != Some(0));
        if is_refused_by_the_parser(&listed) == (real.code == Some(0)) {
            differing.push((text, real.stderr));
        }
    }
    assert_eq!(differing, []);
    assert!((count / 10..count * 9 / 10).contains(&refused), "{refused}");
}
