//! What the builders give a recipe, and how overrides reach it.

use serde_json::json;

use crate::flake::whole_set::paths;
use crate::support::{PROJECT, nix, read};

tests! {
    [Nixpkgs] => [
        the_unit_tests_of_nix_pass,
        each_package_has_its_stdenv,
        a_recipes_own_attributes_are_kept,
        a_recipe_with_its_own_source_needs_no_pin,
        edits_and_scripts_can_be_overridden,
        an_unsupported_option_throws_only_in_the_derivation,
        a_recipe_that_takes_clr_is_built_with_that_one,
        update_scripts_call_the_tool,
        overriding_a_member_changes_exactly_its_dependents,
    ],
}

fn each_package_has_its_stdenv() {
    let compilers = nix::eval_flake(
        "map (name: rocm.${name}.stdenv.cc.pname) [ \"half\" \"clr\" \"rocm-core\" \"amdsmi\" \"tensile\" ]",
    );
    assert_eq!(
        compilers,
        json!([
            "rocm-toolchain",
            "rocm-toolchain",
            "gcc-wrapper",
            "gcc-wrapper",
            "gcc-wrapper"
        ])
    );
    assert_eq!(
        nix::eval_flake(
            "with rocm.rocm-core.overrideAttrs { version = \"10.1\"; }; [ ROCM_VERSION ROCM_LIBPATCH_VERSION ]"
        ),
        json!(["10.1.0", "100100"])
    );
}

/// A list of what the file gives for each builder, which it takes as `build`.
fn with_each_builder(name: &str) -> String {
    let (view, builders) = (
        nix::call(name, "inherit build;"),
        nix::call("builders/each", ""),
    );
    format!("map (build: {view}) {builders}")
}

fn a_recipes_own_attributes_are_kept() {
    let views = nix::eval_flake(&with_each_builder("builders/own-attributes"));
    assert_eq!(
        views,
        json!(vec![
            json!([
                "0.5", "half", "own-0.5", "-DFLAG=1", true, "-O1", "-O1 -g"
            ]);
            4
        ])
    );
}

fn a_recipe_with_its_own_source_needs_no_pin() {
    let views = nix::eval_flake(&with_each_builder("builders/own-source"));
    assert_eq!(views, json!(vec![json!(["templates/hip", false]); 4]));
    nix::ask(r#"(rocm.mkRocmPackage rocm.stdenv.mkDerivation { pname = "mine"; }).drvPath"#)
        .fails(&["sources.json has no pin `mine`"]);
}

fn edits_and_scripts_can_be_overridden() {
    let scripts = nix::eval_flake(&with_each_builder("builders/overridden-edits"));
    assert_eq!(
        scripts,
        json!(vec![
            "substituteInPlace f --replace-fail a b\npatchShebangs --build new\nlast\n";
            4
        ])
    );
}

fn an_unsupported_option_throws_only_in_the_derivation() {
    let with_options = with_each_builder("builders/unsupported-options");
    let views = nix::eval_flake(&format!("lib.catAttrs \"view\" ({with_options})"));
    let version = nix::eval_flake("rocm.half.version");
    assert_eq!(
        views,
        json!(vec![json!(["Half", [], version, false, true]); 4])
    );
    nix::ask(&format!("(lib.head ({with_options})).refused.drvPath"))
        .fails(&["half does not support `buildDocs`;"]);
}

fn a_recipe_that_takes_clr_is_built_with_that_one() {
    let compilers_follow = nix::eval_file("builders/follows-clr");
    assert_eq!(compilers_follow["rocblas_base"], true);
    assert!(
        compilers_follow
            .as_object()
            .unwrap()
            .values()
            .all(|follows| follows == true),
        "{compilers_follow:#}"
    );
}

fn update_scripts_call_the_tool() {
    let found = nix::eval_file("builders/update-scripts");
    let pins = [
        "clr",
        "half",
        "rocblas",
        "composable_kernel",
        "hiprt",
        "kyojin",
        "rocm-sdk",
    ];
    let expected = pins.map(|pin| json!([found["tool"], "update", "--for", pin]));
    assert_eq!(found["scripts"], json!(expected));
}

fn overriding_a_member_changes_exactly_its_dependents() {
    let before = paths("rocm.gfx1151");
    // One scope has all the changes, and a dependent that ignores any of them shows.
    let members = ["rocm-core", "rocprim", "rocblas_base", "half"];
    let after = paths(&format!(
        "(rocm.overrideScope (_: prev: lib.genAttrs (builtins.fromJSON ''{}'') (name: prev.${{name}}.overrideAttrs {{ changed = true; }}))).gfx1151",
        json!(members)
    ));
    let closure = nix::requisites(after.values().map(|path| path.as_str().unwrap()));
    for member in members {
        let built = closure
            .iter()
            .filter(|path| name_of(path) == name_of(before[member].as_str().unwrap()));
        assert!(built.clone().any(|path| after[member] == *path), "{member}");
        for path in built {
            assert!(
                read(path).contains(r#"("changed","1")"#),
                "something still uses {path}"
            );
        }
    }
    assert_eq!(after["rocm-toolchain"], before["rocm-toolchain"]);
}

fn name_of(path: &str) -> &str {
    &path.rsplit('/').next().unwrap()[33..]
}

fn the_unit_tests_of_nix_pass() {
    let failed = nix::eval_flake(&format!("import {PROJECT}/nix/tests.nix lib"));
    assert_eq!(failed, json!([]), "{failed:#}");
}
