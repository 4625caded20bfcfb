//! Advice from a project's CMake files. It reads words, and does not run CMake.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex_lite::Regex;
use serde::Serialize;
use walkdir::WalkDir;

use super::jobs::Job;
use crate::model::Cone;
use crate::model::build::Build;
use crate::replay::Files;

/// Options that CMake itself, its modules, rocm-cmake or HIP's package read.
static READ_ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        "(CMAKE|CPACK|FETCHCONTENT|BLA|Boost|Python3?|ROCM|HIP|LLVM|CLANG)_.*",
        ".*_(DIR|ROOT)",
        "BUILD_(SHARED_LIBS|TESTING)",
        "(AMD)?GPU_TARGETS",
    ];
    Regex::new(&format!("^({})$", patterns.join("|"))).expect("the unit tests use this pattern")
});

#[derive(Serialize)]
pub struct Advice {
    pub package: String,
    pub item: String,
    pub message: String,
}

/// What the CMake files below a folder say.
#[derive(Default)]
pub struct Facts {
    words: HashSet<String>,
    /// As `find_package(X REQUIRED)` and `FetchContent_Declare(X)`.
    needs: BTreeSet<String>,
}

/// By folder, below the top of a source.
pub type Survey = HashMap<PathBuf, Facts>;

pub fn survey(top: &Path, jobs: &[Job<'_>]) -> Survey {
    let everything = Cone::default();
    let facts_in = |folder: &Path| match Files::new(top, &everything).on_disk(folder) {
        Some(real) => Facts::below(&real),
        None => Facts::default(),
    };
    let folders: BTreeSet<PathBuf> = jobs.iter().flat_map(folders_of).collect();
    folders
        .into_par_iter()
        .map(|folder| (folder.clone(), facts_in(&folder)))
        .collect()
}

/// The job's own folder, and then the other folders that its source has.
fn folders_of(job: &Job<'_>) -> Vec<PathBuf> {
    let root = job.build.root().unwrap_or_default();
    let shared = job
        .cone
        .folders()
        .iter()
        .filter(|folder| !folder.starts_with(&root))
        .cloned();
    [root.clone()].into_iter().chain(shared).collect()
}

fn is_cmake_file(name: &str) -> bool {
    name == "CMakeLists.txt" || name.ends_with(".cmake") || name.ends_with(".cmake.in")
}

impl Facts {
    fn below(folder: &Path) -> Self {
        let mut facts = Self::default();
        for entry in WalkDir::new(folder)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
        {
            if entry.file_type().is_file() && is_cmake_file(&entry.file_name().to_string_lossy()) {
                facts.read(&String::from_utf8_lossy(
                    &std::fs::read(entry.path()).unwrap_or_default(),
                ));
            }
        }
        facts
    }

    fn read(&mut self, text: &str) {
        let code =
            Vec::from_iter(text.lines().filter_map(|line| line.split('#').next())).join("\n");
        for word in code.split(|c| !is_in_word(c)) {
            if !self.words.contains(word) {
                self.words.insert(word.to_owned());
            }
        }
        for arguments in calls_of("find_package", &code) {
            if let [name, options @ ..] = arguments.as_slice()
                && options.contains(&"REQUIRED")
            {
                self.needs.insert(format!("find_package({name} REQUIRED)"));
            }
        }
        for arguments in calls_of("fetchcontent_declare", &code) {
            self.needs.extend(
                arguments
                    .first()
                    .map(|name| format!("FetchContent_Declare({name})")),
            );
        }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The arguments of each call. `command` is in lower case, and the code may have it in any.
fn calls_of<'c>(command: &str, code: &'c str) -> Vec<Vec<&'c str>> {
    let mut calls = Vec::new();
    for (start, _) in code.to_ascii_lowercase().match_indices(command) {
        if !code[..start].ends_with(is_in_word)
            && let Some(rest) = code[start + command.len()..].trim_start().strip_prefix('(')
            && let Some((arguments, _)) = rest.split_once(')')
        {
            calls.push(arguments.split_whitespace().collect());
        }
    }
    calls
}

/// `pinned` is given if the job moves.
pub fn advise(job: &Job<'_>, now: &Survey, pinned: Option<&Survey>) -> Vec<Advice> {
    let folders = folders_of(job);
    let mentions = |survey: &Survey, word: &str| {
        folders
            .iter()
            .any(|folder| survey[folder].words.contains(word))
    };
    let mut advice = Vec::new();
    let mut add = |item: String, message: &str| {
        advice.push(Advice {
            package: job.package.name.clone(),
            item,
            message: message.to_owned(),
        });
    };

    let has_cmake = folders.iter().any(|folder| !now[folder].words.is_empty());
    for option in options_of(job.build)
        .into_iter()
        .filter(|option| has_cmake && !mentions(now, option))
    {
        if pinned.is_some_and(|pinned| mentions(pinned, option)) {
            add(
                format!("-D{option}"),
                "the CMake files no longer mention this option",
            );
        } else if !READ_ELSEWHERE.is_match(option) {
            add(
                format!("-D{option}"),
                "the CMake files do not mention this option",
            );
        }
    }
    if let Some(pinned) = pinned {
        let own = &folders[0];
        for need in now[own].needs.difference(&pinned[own].needs) {
            add(need.clone(), "new since the pinned tag");
        }
    }
    advice
}

/// `NAME` in `-DNAME=…` and `-DNAME:TYPE=…`.
fn options_of(build: &Build) -> BTreeSet<&str> {
    let definitions = build
        .settings
        .iter()
        .filter_map(|flag| flag.text.strip_prefix("-D")?.split_once('='));
    definitions
        .filter_map(|(name, _)| name.split(':').next())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_required_packages_and_downloads_are_needs() {
        let mut facts = Facts::default();
        facts.read(
            "FIND_PACKAGE (A 2\n REQUIRED)\nfind_package(B)\n# find_package(C REQUIRED)\n\
             my_find_package(D REQUIRED)\nFetchContent_Declare(e URL x)\nfind_package(",
        );
        assert_eq!(
            Vec::from_iter(facts.needs),
            ["FetchContent_Declare(e)", "find_package(A REQUIRED)"]
        );
    }

    #[test]
    fn options_of_cmake_itself_are_told_from_a_projects() {
        assert!(
            ["CMAKE_X", "hip_DIR", "GPU_TARGETS"]
                .iter()
                .all(|option| READ_ELSEWHERE.is_match(option))
        );
        assert!(
            !["BUILD_TESTS", "MY_CMAKE_X"]
                .iter()
                .any(|option| READ_ELSEWHERE.is_match(option))
        );
    }
}
