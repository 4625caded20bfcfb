//! The settings in nixpkgs' `update.nix`: the set's name, its highest major version, and its tag prefixes.

use crate::read::references::NixFile;
use crate::text::{Edit, nix_string};

pub const FILE_NAME: &str = "update.nix";

/// Newer scripts take the settings as arguments. Older ones have them in their text.
pub fn edits(nix: &NixFile, major: u64, attribute: &str) -> Vec<Edit> {
    let arguments = [
        ("maxMajor", major.to_string()),
        ("setName", nix_string(attribute)),
        ("tagPrefixes", r#"[ "rocm" "therock" ]"#.to_owned()),
    ];
    let default_of = |name: &str| nix.formal(name)?.default.clone();
    let mut edits: Vec<Edit> = arguments
        .into_iter()
        .filter_map(|(name, text)| {
            Some(Edit {
                location: nix.file.at(default_of(name)?),
                text,
            })
        })
        .collect();

    let in_text = [
        (r"\b(rocmPackages)\.\$\{", attribute.to_owned()),
        (r"\[0\]\} > (\d+) \)\)", major.to_string()),
        (r"\^(rocm)-\[0-9\]", "(rocm|therock)".to_owned()),
        (
            r#"ltrimstr\(\\"rocm-\\"\)()"#,
            r#" | ltrimstr(\"therock-\")"#.to_owned(),
        ),
    ];
    for (pattern, text) in in_text {
        let Ok(pattern) = regex_lite::Regex::new(pattern) else {
            continue;
        };
        let places = pattern
            .captures_iter(&nix.file.text)
            .filter_map(|found| found.get(1));
        edits.extend(places.map(|place| Edit {
            location: nix.file.at(place.range()),
            text: text.clone(),
        }));
    }
    edits
}
