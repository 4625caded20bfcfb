//! Our recipes have the inputs and the switches of nixpkgs' recipes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::support::{Outcome, PROJECT, assert_has, nix};

tests! {
    [Nixpkgs] => [
        every_input_of_nixpkgs_recipes_is_here_or_has_a_reason,
        a_lost_input_hook_or_propagation_is_noticed,
        a_reason_is_needless_only_if_we_have_the_input,
        every_switch_of_nixpkgs_recipes_is_obeyed_or_refused,
        a_switch_that_is_missing_or_ignored_is_noticed,
    ],
}

/// The Nix program of that name, which compares our recipes with nixpkgs'.
fn comparison(name: &str) -> String {
    format!("(import {PROJECT}/tests/suite/support/nixpkgs-recipes/{name}.nix)")
}

/// Each finding is `package: input`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InputFindings {
    compared: Vec<String>,
    without_reason: Vec<String>,
    needless_reasons: Vec<String>,
}

fn compare_inputs(arguments: &str) -> InputFindings {
    serde_json::from_value(nix::eval_flake(&format!(
        "{} {{ inherit pkgs; {arguments} }}",
        comparison("compare-inputs")
    )))
    .unwrap()
}

fn added(before: &[String], after: &[String]) -> Vec<String> {
    after
        .iter()
        .filter(|finding| !before.contains(finding))
        .cloned()
        .collect()
}

fn every_input_of_nixpkgs_recipes_is_here_or_has_a_reason() {
    let InputFindings {
        compared,
        without_reason,
        needless_reasons,
    } = compare_inputs("scope = rocm;");
    assert!(compared.len() > 55, "{compared:?}");
    for base in ["composable_kernel_base", "llvm.llvm", "rocblas_base"] {
        assert!(compared.iter().any(|name| name == base), "{base}");
    }
    assert!(
        without_reason.is_empty() && needless_reasons.is_empty(),
        "Fix the recipe, or tests/suite/cases/lacking-inputs.toml.\n\
         Lacking without a reason: {without_reason:#?}\nReasons that are not needed: {needless_reasons:#?}"
    );
}

fn a_lost_input_hook_or_propagation_is_noticed() {
    let damaged = format!("scope = {};", nix::call("recipes/damaged", ""));
    assert_eq!(
        added(
            &compare_inputs("scope = rocm;").without_reason,
            &compare_inputs(&damaged).without_reason
        ),
        [
            "hipfort: hook of gfortran-wrapper",
            "rocfft: sqlite",
            "rocm-core: export ROCM_LIBPATCH_VERSION",
            "rocm-smi: propagated libdrm",
            "roctracer: python-cppheaderparser",
        ]
    );
}

fn a_reason_is_needless_only_if_we_have_the_input() {
    let reasons = nix::expression_file("recipes/needless-reasons");
    let findings = compare_inputs(&format!("scope = rocm; reasons = import {reasons};"));
    assert_eq!(
        findings.needless_reasons,
        ["rocfft: sqlite", "no-member: hello"]
    );
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Effect {
    Differs,
    Same,
    Throws,
}

/// What a Boolean argument does when it has the opposite of nixpkgs' default.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Flip {
    default: bool,
    ours: Effect,
    is_ignored: bool,
}

/// The last of Nix's messages, without its trace.
fn error_of(outcome: &Outcome) -> &str {
    outcome
        .stderr
        .rsplit("error: ")
        .next()
        .and_then(|error| error.lines().next())
        .unwrap_or_default()
}

/// Each member has a question of its own, because `tryEval` neither catches an unknown argument nor gives a message.
fn switch_problems(scope: &str, member: &str) -> Vec<String> {
    let evaluate = |attribute: &str| {
        let pairs = format!(
            "{} {{ inherit pkgs; scope = {scope}; }}",
            comparison("pairs")
        );
        let body = format!(
            "({} {{ inherit lib; }} ({pairs}).{member}).{attribute}",
            comparison("switches")
        );
        nix::ask(&body)
    };
    let outcome = evaluate("flips");
    if outcome.code != Some(0) {
        return vec![format!(
            "{member}, at nixpkgs' deproblems: {}",
            error_of(&outcome)
        )];
    }
    let problem_of = |name: &str, flip: &Flip| {
        if flip.is_ignored {
            return Some("is ignored".to_owned());
        }
        if flip.ours != Effect::Throws {
            return None;
        }
        let thrown = evaluate(&format!("flipped.{name}"));
        let error = error_of(&thrown);
        let is_refusal = error.contains("does not support") && error.contains(&format!("`{name}`"));
        (flip.default || !is_refusal).then(|| format!("= {} throws: {error}", !flip.default))
    };
    let flips: BTreeMap<String, Flip> = serde_json::from_value(outcome.json()).unwrap();
    flips
        .iter()
        .filter_map(|(name, flip)| Some(format!("{member}: {name} {}", problem_of(name, flip)?)))
        .collect()
}

fn every_switch_of_nixpkgs_recipes_is_obeyed_or_refused() {
    let switches = nix::eval_flake(&format!(
        "lib.filterAttrs (_: found: found != {{ }}) (lib.mapAttrs (_: pair: pair.switches) ({} {{ inherit pkgs; scope = rocm; }}))",
        comparison("pairs")
    ));
    let members = switches.as_object().unwrap();
    assert!(members.len() > 25, "{switches}");
    assert_eq!(switches["rocdbgapi"], json!({ "buildDocs": true }));
    // Its default is no literal.
    assert_eq!(switches["openmpi"]["fabricSupport"], true);

    let problems: Vec<_> = members
        .keys()
        .flat_map(|member| switch_problems("rocm", member))
        .collect();
    assert!(problems.is_empty(), "{problems:#?}");
}

fn a_switch_that_is_missing_or_ignored_is_noticed() {
    let problems_with = |recipe: &str| {
        let scope = format!(
            "rocm.overrideScope (final: _: {{ rocdbgapi = final.callPackage ({recipe}) {{ }}; }})"
        );
        switch_problems(&scope, "rocdbgapi").join("\n")
    };
    assert_has(
        &problems_with("{ half }: half"),
        &["at nixpkgs' deproblems", "unexpected argument 'buildDocs'"],
    );
    assert_eq!(
        problems_with("{ half, buildDocs ? true }: half"),
        "rocdbgapi: buildDocs is ignored"
    );
    assert_eq!(
        problems_with(
            r#"{ half, buildDocs ? true }: half.overrideAttrs { a = lib.throwIfNot buildDocs "no" 1; }"#
        ),
        "rocdbgapi: buildDocs = false throws: no"
    );
}
