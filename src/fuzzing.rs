//! What the fuzzers in `tests/fuzz` call. Each tells whether its reader accepted the input.

use crate::device::bundle::{self, BundleDepth};
use crate::device::kpack::Pack;
use crate::device::solutions;
use crate::nix::syntax;
use crate::replay::{diff, hunks, shell};
use crate::text::SourceFile;

pub fn bundle(input: &[u8]) -> bool {
    let available = input.len() as u64;
    let [listing, whole] = [BundleDepth::Listing, BundleDepth::Contents]
        .map(|depth| bundle::read(&mut &*input, available, depth));
    if let Ok(listing) = &listing {
        // A host library is read bundle by bundle, which must come to an end.
        assert!((1..=available).contains(&listing.length));
    }
    assert!(listing.is_ok() || whole.is_err());
    whole.is_ok()
}

pub fn kpack(input: &[u8]) -> bool {
    Pack::read(&mut std::io::Cursor::new(input)).is_ok()
}

pub fn nix(input: &[u8]) -> bool {
    let file = SourceFile::new("fuzzed.nix", String::from_utf8_lossy(input));
    let is_sound = syntax::check(&file).is_ok_and(|fault| fault.is_none());
    let names = syntax::identifiers(&file.text);
    assert!(names.iter().all(|name| name.is_ascii()));
    is_sound
}

pub fn tensile(input: &[u8]) -> bool {
    solutions::parse(input).is_ok()
}

/// The input is a patch, a NUL, and the text to patch.
pub fn patch(input: &[u8]) -> bool {
    let mut halves = input.splitn(2, |byte| *byte == 0);
    let (patch, text) = (
        halves.next().unwrap_or_default(),
        halves.next().unwrap_or_default(),
    );
    let applies = |file: &diff::FileDiff| {
        let patched = hunks::apply(text, &file.hunks, 2);
        if patched.failed.len() == file.hunks.len() {
            assert_eq!(patched.text, text);
        }
        patched.failed.is_empty()
    };
    diff::parse(patch).is_ok_and(|files| !files.is_empty() && files.iter().all(applies))
}

pub fn shell(input: &[u8]) -> bool {
    let text =
        String::from_utf8_lossy(input).replace(|c: char| c.is_control() && !c.is_whitespace(), "");
    let quoted = shell::commands(&format!("echo {}", crate::text::shell_word(&text)));
    assert_eq!(quoted[0].words[1].text, text);
    !shell::commands(&String::from_utf8_lossy(input)).is_empty()
}

#[cfg(test)]
mod tests {
    /// An input that once broke a reader is kept as a seed. Its name starts with `refused` unless it is sound.
    #[test]
    fn seeds_are_read_as_their_names_say() {
        let readers: [fn(&[u8]) -> bool; 6] = [
            super::bundle,
            super::kpack,
            super::nix,
            super::tensile,
            super::patch,
            super::shell,
        ];
        for (name, read) in ["bundle", "kpack", "nix", "tensile", "patch", "shell"]
            .into_iter()
            .zip(readers)
        {
            let directory = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/fuzz/seeds")
                .join(name);
            for seed in directory.read_dir().unwrap().map(Result::unwrap) {
                let is_sound = !seed.file_name().to_string_lossy().starts_with("refused");
                assert_eq!(
                    read(&std::fs::read(seed.path()).unwrap()),
                    is_sound,
                    "{}",
                    seed.path().display()
                );
            }
        }
    }
}
