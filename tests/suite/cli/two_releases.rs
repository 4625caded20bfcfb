//! `preflight` as a difference between two releases: its verdicts, and its advice.

use serde_json::Value;

use crate::support::github::GitHub;
use crate::support::repo::{Repo, git};
use crate::support::scopes::{Scope, recipe};
use crate::support::{Outcome, assert_has, nix, replace_in, write};

tests! {
    [] => [
        what_fitted_before_fails_whatever_may_have_touched_it,
        a_fetchers_script_casts_doubt_only_on_its_files,
        a_series_that_upstream_took_is_upstream,
        the_new_release_may_be_a_branch_or_a_short_commit,
        advice_is_the_same_before_and_after_an_update,
        a_version_edited_by_hand_has_a_wrong_hash,
        failing_hunks_in_a_huge_file_are_counted,
        only_needs_that_the_build_reaches_and_lacks_are_named,
        other_names_for_an_old_need_are_no_news,
        a_path_outside_the_sparse_checkout_names_its_directory,
        an_option_that_has_gone_names_its_successor,
        a_script_that_cannot_start_is_named,
        a_project_that_no_package_takes_is_named,
        a_second_source_follows_what_upstream_dictates,
    ],
    [Nixpkgs] => [a_new_need_names_nixpkgs_attribute],
}

const OLD: &str = "rocm-7.2.3";
const NEW: &str = "rocm-7.3.0";
const CMAKE: &str = "projects/clr/CMakeLists.txt";

/// `clr` at the old release of a monorepo.
struct Move {
    github: GitHub,
    repo: Repo,
    scope: Scope,
}

impl Move {
    /// The new release also has the files of the old one that `new` does not replace.
    fn new(attributes: &str, old: &[(&str, &str)], new: &[(&str, &str)]) -> Self {
        let text = recipe("systems", "7.2.3", "sparseCheckout = [ \"projects/clr\" ];")
            .replace("{ stdenv,", "{ stdenv, zlib,");
        let text = text.replace(
            "})\n",
            &format!("sourceRoot = \"source/projects/clr\";\n{attributes}\n}})\n"),
        );
        let (github, scope) = (GitHub::start(), Scope::inline(&[("clr", text)]));
        let repo = github.repo("ROCm/systems");
        for (files, tag) in [(old, OLD), (new, NEW)] {
            files
                .iter()
                .fold(&repo, |repo, (file, text)| repo.file(file, text))
                .release(tag);
        }
        github.update(&scope.dir, &["clr", "--to", OLD]).ok();
        Self {
            github,
            repo,
            scope,
        }
    }

    fn of_cmake(attributes: &str, old: &str, new: &str) -> Self {
        Self::new(attributes, &[(CMAKE, old)], &[(CMAKE, new)])
    }

    fn with_patch(self, name: &str, text: &str) -> Self {
        write(self.scope.dir.join("clr").join(name), text);
        self
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.github.command(
            "preflight",
            &self.scope.dir,
            &[&["--json"], arguments].concat(),
        ))
    }

    /// The status before and after, of each step but the first, which enters the source.
    fn verdicts(&self, arguments: &[&str], code: i32) -> Vec<String> {
        let results = self.run(arguments).exits(code).json()["results"].take();
        let shown =
            |result: &Value| format!("{} {}", result["before"], result["status"]).replace('"', "");
        results
            .as_array()
            .unwrap()
            .iter()
            .skip(1)
            .map(shown)
            .collect()
    }

    fn advice_with(&self, arguments: &[&str]) -> Vec<String> {
        let advice = self.run(arguments).ok().json()["advice"].take();
        let shown = |advice: &Value| {
            format!(
                "{}: {}",
                advice["item"].as_str().unwrap(),
                advice["message"].as_str().unwrap()
            )
        };
        advice.as_array().unwrap().iter().map(shown).collect()
    }

    fn advice(&self) -> Vec<String> {
        self.advice_with(&["--to", NEW])
    }
}

fn patch(from: &str, to: &str) -> String {
    format!(
        "--- a/CMakeLists.txt\n+++ b/CMakeLists.txt\n@@ -1,3 +1,3 @@\n # a\n-{from}\n+{to}\n # b\n"
    )
}

fn around(line: &str) -> String {
    format!("# a\n{line}\n# b\n")
}

fn what_fitted_before_fails_whatever_may_have_touched_it() {
    let moved = Move::of_cmake(
        "prePatch = \"python3 prepare\"; patches = [ ./a.patch ./b.patch ];",
        &around("# old"),
        &around("# new"),
    )
    .with_patch("a.patch", &patch("# old", "# ours"))
    .with_patch("b.patch", &patch("# prepared", "# ours again"));
    assert_eq!(
        moved.verdicts(&["--to", NEW], 1),
        ["applies fails", "unchecked unchecked"]
    );
}

fn a_fetchers_script_casts_doubt_only_on_its_files() {
    let moved = Move::of_cmake(
        "patches = [ ./a.patch ];",
        &around("# new"),
        &around("# new"),
    )
    .with_patch("a.patch", &patch("# old", "# ours"));
    let script = "postFetch = \"find $out -name '*.yaml' -exec zstd --rm {} +\"; sparseCheckout";
    replace_in(moved.scope.recipe("clr"), "sparseCheckout", script);
    assert_eq!(moved.verdicts(&[], 1), ["fails fails"]);
    assert_eq!(moved.run(&[]).json()["unhashed"][0]["package"], "clr");
}

fn a_series_that_upstream_took_is_upstream() {
    let moved = Move::of_cmake(
        "patches = [ ./a.patch ./b.patch ];",
        &around("# old"),
        &around("# second"),
    )
    .with_patch("a.patch", &patch("# old", "# first"))
    .with_patch("b.patch", &patch("# first", "# second"));
    assert_eq!(
        moved.verdicts(&["--to", NEW], 1),
        ["applies upstream", "applies upstream"]
    );
}

fn the_new_release_may_be_a_branch_or_a_short_commit() {
    let moved = Move::of_cmake(
        "patches = [ ./a.patch ];",
        &around("# old"),
        &around("# old"),
    )
    .with_patch("a.patch", &patch("# old", "# ours"));
    moved
        .repo
        .git(&["switch", "--quiet", "--create", "develop"]);
    let commit = |line| {
        moved.repo.file(CMAKE, around(line)).git(&[
            "commit",
            "--quiet",
            "--all",
            "--message",
            line,
        ]);
        moved.repo.commit_of("HEAD")
    };
    let first = commit("# new");
    assert_eq!(moved.verdicts(&["--to", "develop"], 1), ["applies fails"]);
    commit("# ours");
    assert_eq!(
        moved.verdicts(&["--to", "develop"], 1),
        ["applies upstream"]
    );
    assert_eq!(moved.verdicts(&["--to", &first[..8]], 1), ["applies fails"]);
    moved.run(&["--to", "developp"]).fails(&["developp"]);

    replace_in(
        moved.scope.recipe("clr"),
        "rocm-${finalAttrs.version}",
        &first,
    );
    moved
        .run(&["--to", "develop"])
        .fails(&["name those to try at `develop`"]);
    assert_eq!(
        moved.verdicts(&["clr", "--to", "develop"], 1),
        ["fails upstream"]
    );
}

fn advice_is_the_same_before_and_after_an_update() {
    let moved = Move::of_cmake("", "", "find_package(fmt REQUIRED)\n");
    let expected = moved.advice();
    assert_eq!(
        expected,
        [format!(
            "find_package(fmt REQUIRED): new at {CMAKE}:1, and the recipe does not have it"
        )]
    );
    for arguments in [
        &["init", "--quiet"][..],
        &["add", "--all"],
        &["commit", "--quiet", "--message", "Start"],
    ] {
        Outcome::of(git(moved.scope.top.path()).args(arguments)).ok();
    }
    moved.github.update(&moved.scope.dir, &[]).ok();
    assert_eq!(moved.advice_with(&[]), expected);
    assert_eq!(moved.advice(), expected);
    Outcome::of(git(moved.scope.top.path()).args([
        "commit",
        "--quiet",
        "--all",
        "--message",
        "Update",
    ]))
    .ok();
    assert_eq!(moved.advice_with(&[]), expected);
    assert_eq!(moved.advice_with(&["--from", OLD]), expected);
}

fn a_version_edited_by_hand_has_a_wrong_hash() {
    let moved = Move::of_cmake("", "", "# new\n");
    moved.run(&[]).ok();
    replace_in(moved.scope.recipe("clr"), "7.2.3", "7.3.0");
    moved
        .run(&[])
        .exits(1)
        .prints(&["\"hash\"", "it is not that of ROCm/systems rocm-7.3.0"]);
    moved
        .github
        .update(&moved.scope.dir, &["clr", "--to", NEW])
        .ok();
    moved.run(&[]).ok();
    moved.repo.file(CMAKE, "# retagged\n").release(NEW);
    moved.run(&[]).exits(1).prints(&["it is not that of"]);
}

fn failing_hunks_in_a_huge_file_are_counted() {
    let text = String::from_iter((0..200_000).map(|number| format!("line {number}\n")));
    let hunk = |number: usize| {
        format!(
            "@@ -{0},3 +{0},3 @@\n gone\n-gone {number}\n+ours\n gone\n",
            1 + number * 100
        )
    };
    let patch = format!(
        "--- a/big\n+++ b/big\n{}",
        String::from_iter((0..2000).map(hunk))
    );
    let moved = Move::new(
        "patches = [ ./a.patch ];",
        &[("projects/clr/big", &text)],
        &[],
    )
    .with_patch("a.patch", &patch);
    moved
        .run(&[])
        .exits(1)
        .prints(&["2000 of 2000 hunks in big failed"]);
}

fn only_needs_that_the_build_reaches_and_lacks_are_named() {
    let new = "find_package(Old REQUIRED)\nfind_package(ZLIB REQUIRED)\nfind_package(Threads)\n\
        # find_package(Commented)\nif(WIN32)\n  find_package(Windows)\nendif()\n\
        option(BUILD_TESTS \"\" ON)\nif(BUILD_TESTS)\n  find_package(GTest)\nendif()\n\
        add_subdirectory(src)\nfind_program(XXD NAMES xxd REQUIRED)\n";
    let below = "pkg_check_modules(DRM REQUIRED\n  libdrm>=2.4)\nFetchContent_Declare(fmt URL https://example.invalid/fmt.tar)\nFetchContent_MakeAvailable(fmt)\n";
    let moved = Move::new(
        "buildInputs = [ zlib ]; cmakeFlags = [ \"-DBUILD_TESTS=OFF\" ];",
        &[
            (CMAKE, "find_package(Old REQUIRED)\n"),
            ("projects/clr/requirements.txt", "pyyaml\n"),
        ],
        &[
            (CMAKE, new),
            ("projects/clr/src/CMakeLists.txt", below),
            (
                "projects/clr/unreached/CMakeLists.txt",
                "find_package(Unreached REQUIRED)\n",
            ),
            ("projects/clr/requirements.txt", "PyYAML>=6\njoblib\n"),
        ],
    );
    let items = Vec::from_iter(
        moved
            .advice()
            .iter()
            .map(|advice| advice.split(':').next().unwrap().to_owned()),
    );
    assert_eq!(
        items,
        [
            "FetchContent_Declare(fmt)",
            "Python's joblib",
            "find_program(xxd REQUIRED)",
            "pkg_check_modules(libdrm REQUIRED)"
        ]
    );
}

fn other_names_for_an_old_need_are_no_news() {
    let recursion =
        "macro(each n)\nforeach(x a b c d)\neach(${n}${x})\nendforeach()\nendmacro()\neach(0)\n";
    let moved = Move::of_cmake(
        "",
        "find_package(msgpack REQUIRED)\nfind_program(P python3.12-config)\n",
        &format!(
            "{recursion}find_package(msgpackc-cxx REQUIRED NAMES msgpackc-cxx msgpack)\nfind_program(P python3.13-config)\n"
        ),
    );
    assert_eq!(moved.advice(), [""; 0]);
}

fn a_new_need_names_nixpkgs_attribute() {
    let moved = Move::new(
        "",
        &[(CMAKE, "")],
        &[
            (
                CMAKE,
                "find_package(nlohmann_json REQUIRED)\nfind_package(NoSuchThing)\n",
            ),
            ("projects/clr/requirements.txt", "PyYAML\n"),
        ],
    );
    let advice = moved.advice_with(&["--to", NEW, "--nixpkgs", nix::nixpkgs().to_str().unwrap()]);
    assert_has(&advice[0], &["nixpkgs has `python3Packages.pyyaml`"]);
    assert!(!advice[1].contains("nixpkgs"), "{advice:?}");
    assert_has(&advice[2], &["nixpkgs has `nlohmann_json`"]);
}

fn a_path_outside_the_sparse_checkout_names_its_directory() {
    let reaching =
        "set(HRR \"${CMAKE_CURRENT_SOURCE_DIR}/../hrr\")\nadd_subdirectory(${HRR}/src hrr)\n";
    let moved = Move::new(
        "",
        &[(CMAKE, ""), ("projects/hrr/src/CMakeLists.txt", "")],
        &[(CMAKE, reaching)],
    );
    let advice = moved.advice();
    assert_eq!(advice.len(), 1, "{advice:?}");
    assert_has(
        &advice[0],
        &["outside the sparse checkout; add \"projects/hrr\""],
    );
    replace_in(
        moved.scope.recipe("clr"),
        "[ \"projects/clr\"",
        "[ \"projects/hrr\" \"projects/clr\"",
    );
    assert!(
        moved
            .advice()
            .iter()
            .all(|advice| advice.starts_with("hash"))
    );
}

fn an_option_that_has_gone_names_its_successor() {
    let moved = Move::of_cmake(
        "cmakeFlags = [ \"-DBUILD_CLIENTS=OFF\" \"-DKEPT=ON\" \"-DCMAKE_BUILD_TYPE=Release\" ];",
        "option(BUILD_CLIENTS \"\" ON)\noption(KEPT \"\")\n",
        "option(CLR_BUILD_CLIENT \"\" ON)\noption(CLR_OTHER \"\")\noption(KEPT \"\")\n",
    );
    assert_eq!(
        moved.advice(),
        [
            "-DBUILD_CLIENTS: the CMake files no longer mention this option; the nearest new one is CLR_BUILD_CLIENT"
        ]
    );
}

fn a_script_that_cannot_start_is_named() {
    let running = "execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/env.py)\nexecute_process(COMMAND ${CMAKE_SOURCE_DIR}/mended.sh)\n\
        add_custom_command(OUTPUT x COMMAND ${PROJECT_SOURCE_DIR}/bash.sh)\nexecute_process(COMMAND ${CMAKE_SOURCE_DIR}/plain.sh)\n\
        execute_process(COMMAND bash ${CMAKE_SOURCE_DIR}/given.sh)\n";
    let moved = Move::new(
        "postPatch = \"patchShebangs mended.sh\";",
        &[
            (CMAKE, "project(clr)\n"),
            ("projects/clr/mended.sh", "#!/bin/bash\n"),
        ],
        &[
            (CMAKE, &format!("project(clr)\n{running}")),
            ("projects/clr/env.py", "#!/usr/bin/env python3\n"),
            ("projects/clr/bash.sh", "#!/bin/bash\n"),
            ("projects/clr/plain.sh", "#!/bin/sh\n"),
            ("projects/clr/given.sh", "#!/bin/bash\n"),
            ("projects/clr/never-run.sh", "#!/bin/bash\n"),
        ],
    );
    let advice = moved.advice();
    assert_eq!(advice.len(), 2, "{advice:?}");
    assert_has(&advice[0], &["bash.sh: ", "no `/bin/bash`"]);
    assert_has(&advice[1], &["env.py: ", "no `/usr/bin/env python3`"]);
}

fn a_project_that_no_package_takes_is_named() {
    let moved = Move::new(
        "",
        &[(CMAKE, ""), ("projects/old/a", "")],
        &[("projects/hrr/a", ""), ("docs/new/a", "")],
    );
    assert_eq!(
        moved.advice(),
        ["projects/hrr: a new project, which no package takes"]
    );
}

fn a_second_source_follows_what_upstream_dictates() {
    let [old, new] = ["a", "b"].map(|digit| digit.repeat(40));
    let second = format!(
        "env.MLIR = fetchFromGitHub {{ owner = \"ROCm\"; repo = \"rocMLIR\"; rev = \"{old}\"; hash = \"\"; }};"
    );
    let forms = [
        ("projects/clr/requirements.txt", "ROCm/rocMLIR@{} -DX=1\n"),
        (
            CMAKE,
            "FetchContent_Declare(mlir GIT_REPOSITORY https://github.com/ROCm/rocMLIR.git GIT_TAG {})\n",
        ),
    ];
    for (file, form) in forms {
        let moved = Move::new(
            &second,
            &[(CMAKE, ""), (file, &form.replace("{}", &old))],
            &[(file, &form.replace("{}", &new))],
        );
        assert_eq!(
            moved.advice(),
            [format!(
                "ROCm/rocMLIR: {file}:1 now asks for {new}, and the pin is at {old}"
            )]
        );
        replace_in(moved.scope.recipe("clr"), &old, &new);
        assert_eq!(moved.advice(), [""; 0]);
    }
}
