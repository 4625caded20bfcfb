//! Options that a recipe sets, and that the project does not read.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Advice, Step};
use crate::model::build::Build;
use crate::replay::Files;
use crate::replay::cmake::words_below;

const LEAST_SIMILARITY: f64 = 0.5;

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

/// Those of `options` that no CMake file of the project, or of another directory of its source, has.
fn lacking<'o>(mut options: Vec<&'o str>, files: &Files<'_>, root: &Path) -> Vec<&'o str> {
    let shared = files
        .cone()
        .directories()
        .iter()
        .filter(|directory| !directory.starts_with(root));
    let mut has_cmake = false;
    for directory in [root]
        .into_iter()
        .chain(shared.map(|directory| directory.as_path()))
    {
        let words = if options.is_empty() {
            HashSet::new()
        } else {
            words_below(files, directory)
        };
        has_cmake |= !words.is_empty();
        options.retain(|option| !words.contains(*option));
    }
    options.retain(|_| has_cmake);
    options
}

pub(super) fn unmentioned(
    build: &Build,
    files: &Files<'_>,
    root: &Path,
    step: Option<&Step<'_>>,
) -> Vec<Advice> {
    let is_cmakes = |option: &&str| {
        option.starts_with("CMAKE_") || (step.is_none() && READ_ELSEWHERE.is_match(option))
    };
    let now = lacking(
        build
            .cmake_options()
            .into_keys()
            .filter(|option| !is_cmakes(option))
            .collect(),
        files,
        root,
    );
    let always = step.map_or_else(
        || now.clone(),
        |step| lacking(now.clone(), step.old.files, &step.old.root),
    );
    let remark = |option: &str| {
        let message = match step.filter(|_| !always.contains(&option)) {
            Some(step) => format!(
                "the CMake files no longer mention this option{}",
                nearest_new_name(option, step)
            ),
            None if READ_ELSEWHERE.is_match(option) => return None,
            None => "the CMake files do not mention this option".to_owned(),
        };
        let flag = format!("-D{option}");
        let setting = build.settings.iter().find(|setting| {
            setting
                .text
                .strip_prefix(&flag)
                .is_some_and(|rest| rest.starts_with([':', '=']))
        });
        Some(Advice {
            place: setting.and_then(|setting| setting.slice(2..flag.len()).span()),
            attribute: Some("cmakeFlags"),
            is_preexisting: always.contains(&option)
                && step.is_some_and(|step| was_set(option, step)),
            ..Advice::new("unused-option", flag, message)
        })
    };
    now.iter().filter_map(|option| remark(option)).collect()
}

fn was_set(option: &str, step: &Step<'_>) -> bool {
    step.job
        .former_build()
        .is_some_and(|build| build.cmake_options().contains_key(option))
}

fn nearest_new_name(option: &str, step: &Step<'_>) -> String {
    // A renamed option mostly gains or loses its project's name.
    let own_name = format!(
        "{}_",
        step.job.package.name.to_uppercase().replace('-', "_")
    );
    let score = |name: &str| {
        strsim::sorensen_dice(
            option.trim_start_matches(&own_name),
            name.trim_start_matches(&own_name),
        )
    };
    let scored = step
        .new
        .facts
        .options
        .difference(&step.old.facts.options)
        .map(|name| (score(name), name));
    let best = scored
        .filter(|(score, _)| *score >= LEAST_SIMILARITY)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or_else(String::new, |(_, name)| {
        format!("; the nearest new one is {name}")
    })
}

#[cfg(test)]
mod tests {
    use super::READ_ELSEWHERE;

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
