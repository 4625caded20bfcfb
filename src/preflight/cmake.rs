//! Advice from a project's CMake files. It reads words, and does not run CMake.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::result::Advice;
use crate::scope::build::Build;

/// Options that CMake itself, its modules, rocm-cmake or HIP's package read.
static READ_ELSEWHERE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^((CMAKE|CPACK|FETCHCONTENT|BLA|Boost|Python3?|ROCM|HIP|LLVM|CLANG)_.*|.*_(DIR|ROOT)|BUILD_(SHARED_LIBS|TESTING)|(AMD)?GPU_TARGETS)$").ok()
});
static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(find_package|FetchContent_Declare)\s*\(\s*([^\s()]+)([^)]*)\)").ok()
});

#[derive(Default)]
pub struct Facts {
    words: HashSet<String>,
    /// As `find_package(X REQUIRED)` and `FetchContent_Declare(X)`.
    needs: BTreeSet<String>,
}

impl Facts {
    pub fn below(folder: &Path) -> Self {
        let mut facts = Self::default();
        let is_cmake = |name: &str| {
            name == "CMakeLists.txt" || name.ends_with(".cmake") || name.ends_with(".cmake.in")
        };
        for entry in walkdir::WalkDir::new(folder)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
        {
            if entry.file_type().is_file() && is_cmake(&entry.file_name().to_string_lossy()) {
                facts.read(&String::from_utf8_lossy(
                    &std::fs::read(entry.path()).unwrap_or_default(),
                ));
            }
        }
        facts
    }

    fn read(&mut self, text: &str) {
        let code = text
            .lines()
            .map(|line| line.split('#').next().unwrap_or(""))
            .collect::<Vec<_>>()
            .join("\n");
        for word in code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if !self.words.contains(word) {
                self.words.insert(word.to_owned());
            }
        }
        let lower = code.to_ascii_lowercase();
        let starts = lower
            .match_indices("find_package")
            .chain(lower.match_indices("fetchcontent_declare"));
        for call in starts.filter_map(|(start, _)| CALL.as_ref()?.captures_at(&code, start)) {
            if call[1].len() > "find_package".len() {
                self.needs
                    .insert(format!("FetchContent_Declare({})", &call[2]));
            } else if call[3].split_whitespace().any(|word| word == "REQUIRED") {
                self.needs
                    .insert(format!("find_package({} REQUIRED)", &call[2]));
            }
        }
    }
}

/// The first of `now` is the project's own folder, and the others are those that it shares. So for `pinned`.
pub fn advise(
    package: &str,
    build: &Build,
    now: &[&Facts],
    pinned: Option<&[&Facts]>,
) -> Vec<Advice> {
    let advice = |item: String, message: &str| Advice {
        package: package.to_owned(),
        item,
        message: message.to_owned(),
    };
    let mentions =
        |facts: &[&Facts], option: &str| facts.iter().any(|facts| facts.words.contains(option));
    let options: BTreeSet<&str> = build
        .settings
        .iter()
        .filter_map(|flag| {
            flag.text
                .strip_prefix("-D")?
                .split_once('=')?
                .0
                .split(':')
                .next()
        })
        .collect();
    let has_cmake = now.iter().any(|facts| !facts.words.is_empty());
    let unmentioned = options
        .into_iter()
        .filter(|option| has_cmake && !mentions(now, option))
        .filter_map(|option| {
            let message = match pinned {
                Some(pinned) if mentions(pinned, option) => {
                    "the CMake files no longer mention this option"
                }
                _ if READ_ELSEWHERE.as_ref()?.is_match(option) => return None,
                _ => "the CMake files do not mention this option",
            };
            Some(advice(format!("-D{option}"), message))
        });
    let new_needs = now
        .first()
        .zip(pinned.and_then(<[_]>::first))
        .into_iter()
        .flat_map(|(now, pinned)| now.needs.difference(&pinned.needs));
    unmentioned
        .chain(new_needs.map(|need| advice(need.clone(), "new since the pinned tag")))
        .collect()
}
