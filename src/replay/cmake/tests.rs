use std::collections::BTreeMap;
use std::path::Path;

use super::{CmakeFacts, Configuration, ParsedFiles, configure};
use crate::model::Cone;
use crate::replay::Files;

/// The project is `projects/p`, and the recipe has the package `Given` and sets `ON_BY_RECIPE`.
fn facts_of(files: &[(&str, &str)]) -> CmakeFacts {
    let (top, cone) = (
        tempfile::tempdir().unwrap(),
        Cone::new(&["projects/p".to_owned()]),
    );
    let (mut source, root) = (Files::new(top.path(), &cone), Path::new("projects/p"));
    for (name, text) in files {
        source.write(&root.join(name), text.as_bytes().to_vec());
    }
    configure(&Configuration {
        files: &source,
        root,
        options: &BTreeMap::from([("ON_BY_RECIPE", "ON")]),
        has_package: &|name| name == "Given",
        may_be_in_environment: &|name| name == "BY_RECIPE",
        parsed: &ParsedFiles::default(),
    })
}

/// Each name, with `!` if it is required and `?` if it is conditional.
fn needs(code: &str) -> String {
    let facts = facts_of(&[
        ("CMakeLists.txt", code),
        ("test/CMakeLists.txt", "find_package(InDirectory)"),
        (
            "cmake/Deps.cmake",
            "function(want name)\n find_package(${name} ${ARGN})\nendfunction()",
        ),
    ]);
    let mark = |is_on: bool, mark| if is_on { mark } else { "" };
    let names = facts.needs.values().map(|need| {
        format!(
            "{}{}{}",
            need.names.join("|"),
            mark(need.is_required, "!"),
            mark(need.is_conditional, "?")
        )
    });
    Vec::from_iter(names).join(" ")
}

#[test]
fn comments_and_strings_ask_for_nothing() {
    let code = "FIND_PACKAGE (A 2\n REQUIRED) # find_package(B)\n#[[\nfind_package(C)\n]]\nmessage(\"find_package(D)\")\n\
                my_find_package(E)\nfind_package(\"F\")\nfind_package(";
    assert_eq!(needs(code), "A! F");
}

#[test]
fn a_project_may_set_an_environment_variable_itself() {
    let code = "set(ENV{OWN} 1)\nif(DEFINED ENV{OWN})\nfind_package(A)\nendif()";
    assert_eq!(needs(code), "A?");
}

#[test]
fn each_kind_of_need_is_read() {
    let code = "pkg_check_modules(X REQUIRED IMPORTED_TARGET libdrm>=2 zlib)\npkg_search_module(Y a b)\n\
                find_program(P NAMES xxd xd PATHS /bin)\nFetchContent_Declare(fmt URL x)\nExternalProject_Add(local SOURCE_DIR x)";
    assert_eq!(needs(code), "a|b libdrm! zlib! xxd|xd fmt!");
}

#[test]
fn options_and_the_platform_decide_what_is_reached() {
    for (condition, expected) in [
        ("WIN32", "Else"),
        ("NOT WIN32 AND (TESTS OR ON_BY_RECIPE)", "InDirectory"),
        ("TESTS", "Else"),
        ("CMAKE_SYSTEM_NAME STREQUAL \"Windows\"", "Else"),
        ("Given_FOUND", "InDirectory"),
        ("DEFINED ENV{DRM_DIR}", "Else"),
        ("DEFINED ENV{BY_RECIPE}", "Else? InDirectory?"),
        ("EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/test", "InDirectory"),
        ("Other_FOUND", "Else? InDirectory?"),
        ("Other_FOUND AND TESTS", "Else"),
        ("COMPUTED", "Else? InDirectory?"),
    ] {
        let code = format!(
            "option(TESTS \"\" OFF)\noption(ON_BY_RECIPE \"\" OFF)\nfind_package(Given)\nfind_package(Other)\n\
             execute_process(OUTPUT_VARIABLE COMPUTED)\nif({condition})\n add_subdirectory(test)\nelse()\n find_package(Else)\nendif()"
        );
        assert_eq!(
            needs(&code).replace("Given ", "").replace(" Other", ""),
            expected,
            "{condition}"
        );
    }
}

#[test]
fn functions_loops_and_modules_are_followed() {
    let code = "list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/cmake)\ninclude(Deps)\n\
                foreach(name A B)\n want(${name} REQUIRED)\nendforeach()\nreturn()\nfind_package(Never)";
    assert_eq!(needs(code), "A! B!");
}

#[test]
fn paths_outside_the_checkout_and_programs_are_found() {
    let code = "get_filename_component(TOP ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)\nset(UNUSED ${TOP}/unused/x)\n\
                add_subdirectory(../hrr hrr)\ninclude_directories(${TOP}/shared/x/include /usr/include ${CMAKE_BINARY_DIR}/../y)\n\
                add_custom_command(OUTPUT a COMMAND ${CMAKE_SOURCE_DIR}/gen.sh COMMAND bash other.sh)\nadd_custom_target(format COMMAND ./fmt.sh)";
    let facts = facts_of(&[("CMakeLists.txt", code)]);
    assert_eq!(
        Vec::from_iter(facts.outside.keys()),
        ["projects/hrr", "shared/x/include"].map(Path::new)
    );
    assert_eq!(
        Vec::from_iter(facts.programs.keys()),
        [Path::new("projects/p/gen.sh")]
    );
}

#[test]
fn code_without_an_end_is_cut_short() {
    let recursive = "function(f)\n set(x ${x}${x}y)\n f()\n f()\nendfunction()\nf()";
    assert!(!facts_of(&[("CMakeLists.txt", recursive)]).is_cut_short);
    let each = format!("foreach(x {})\n", "a ".repeat(40));
    let endless = format!("{}f()\n{}", each.repeat(8), "endforeach()\n".repeat(8));
    assert!(facts_of(&[("CMakeLists.txt", &endless)]).is_cut_short);
    assert_eq!(
        needs(&format!(
            "if({})\nfind_package(A)\nendif()\nendif()\nelse()",
            "NOT ".repeat(10_000)
        )),
        "A?"
    );
}
