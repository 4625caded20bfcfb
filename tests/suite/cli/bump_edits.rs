//! The edits that `bump` makes by itself.

use serde_json::{Value, json};

use crate::support::patched_tool::{PatchedTool, change, package};
use crate::support::repo::Repo;
use crate::support::{Outcome, assert_has, nix, read, replace_in, write};

tests! {
    [Nixpkgs] => [
        a_required_package_of_nixpkgs_is_added,
        nix_checks_the_tree_that_is_written,
    ],
    [] => [
        a_required_package_of_the_scope_is_added,
        a_required_package_that_cannot_be_added_blocks_until_it_is_accepted,
    ],
}

pub const CMAKE: &str = "CMakeLists.txt";

/// `tool` is at the old release, with `attributes`, and committed.
pub fn tool_with(
    attributes: &str,
    old: &[(&str, &str)],
    new: &[(&str, &str)],
) -> (PatchedTool, Repo) {
    let tool = PatchedTool::new(old, new, &[]);
    let text = package(attributes).replace("fetchpatch,", "fetchurl,");
    write(tool.scope.recipe("tool"), text);
    let repo = tool.before_its_bump();
    (tool, repo)
}

pub fn asking_for(call: &str, attributes: &str) -> (PatchedTool, Repo) {
    let new = format!("project(a)\n{call}\n");
    tool_with(attributes, &[(CMAKE, "project(a)\n")], &[(CMAKE, &new)])
}

pub fn add_package(tool: &PatchedTool, repo: &Repo, name: &str, text: &str) {
    write(tool.scope.recipe(name), text);
    let call = format!("  {name} = self.callPackage ./{name} {{ }};\n}})");
    replace_in(tool.scope.dir.join("default.nix"), "})", &call);
    repo.commit("Add a package");
}

pub fn codes(report: &Value, list: &str) -> Vec<String> {
    let items = report[list].as_array().unwrap().iter();
    items
        .map(|item| item["code"].as_str().unwrap().to_owned())
        .collect()
}

/// Runs it again, which must change nothing and give the same lists.
#[track_caller]
pub fn bump_twice(tool: &PatchedTool, code: i32) -> Value {
    let run = || tool.bump(&["--commit", "--json"]).exits(code).json();
    let (first, files) = (run(), tool.files());
    let second = run();
    for list in ["by_hand", "advice", "unchecked", "preexisting", "accepted"] {
        assert_eq!(first[list], second[list], "{list}");
    }
    assert_eq!((tool.files(), &second["commits"]), (files, &json!([])));
    first
}

fn a_required_package_of_the_scope_is_added() {
    for (inputs, expected) in [
        ("", "  };\n  buildInputs = [ hipblas ];\n"),
        ("  buildInputs = [ ];", "buildInputs = [ hipblas ];"),
        (
            "  buildInputs = [stdenv] ++ [ ];",
            "buildInputs = [ hipblas stdenv] ++",
        ),
        (
            "  buildInputs = [\n    stdenv\n  ];",
            "[\n    hipblas\n    stdenv\n",
        ),
    ] {
        let (tool, repo) = asking_for("find_package(hipblas REQUIRED)", inputs);
        let library = r#"{ stdenv }: stdenv.mkDerivation { name = "hipblas"; }"#;
        add_package(&tool, &repo, "hipblas", library);
        assert_eq!(codes(&bump_twice(&tool, 0), "mended"), ["input-added"]);
        assert_has(
            &read(tool.scope.recipe("tool")),
            &["fetchFromGitHub, hipblas }", expected],
        );
        assert_has(
            &repo.git(&["log", "-1", "--format=%B"]),
            &[
                "tool: 7.2.3 -> 7.3.0",
                "hipblas is added to buildInputs",
                "\n\nGenerated-by: rocm-scope",
            ],
        );
    }
}

fn with_nix(tool: &PatchedTool) -> Outcome {
    let mut command = tool
        .github
        .command("bump", &tool.scope.dir, &["--json", "--nixpkgs"]);
    Outcome::of(nix::provide(command.arg(nix::nixpkgs())))
}

fn a_required_package_of_nixpkgs_is_added() {
    let calls = "find_package(SQLite3 REQUIRED)\nfind_package(Git REQUIRED)\nfind_package(ZLIB QUIET)\nfind_package(NoSuchThing QUIET)\nfind_program(X no-such-tool)";
    let (tool, _repo) = asking_for(calls, "");
    let report = with_nix(&tool).ok().json();
    assert_has(
        &read(tool.scope.recipe("tool")),
        &["buildInputs = [ sqlite ];", "nativeBuildInputs = [ git ];"],
    );
    assert_eq!(report["nix_check"]["checked"], 1);
    assert_eq!(codes(&report, "advice"), ["new-dependency"]);
    assert_has(
        report["advice"][0]["message"].as_str().unwrap(),
        &["find_package(ZLIB QUIET)", "nixpkgs has `zlib`"],
    );
}

/// The recipe evaluates with its pin moved, and no longer once the patch is dropped.
fn nix_checks_the_tree_that_is_written() {
    let tool = PatchedTool::of_lines(&[(5, "ours")], &[&change(&[(5, "ours")])]);
    let first_patch = "  pname = \"any\";\n  env.NAME = fetchpatch.name or (baseNameOf (builtins.head finalAttrs.patches));";
    replace_in(tool.scope.recipe("tool"), "  pname = \"any\";", first_patch);
    let (_repo, before) = (tool.before_its_bump(), tool.files());
    with_nix(&tool).fails(&["Nix would no longer evaluate tool"]);
    assert_eq!(tool.files(), before);
}

fn a_required_package_that_cannot_be_added_blocks_until_it_is_accepted() {
    let (tool, repo) = asking_for("find_package(user REQUIRED)", "");
    // It would close a cycle.
    let user =
        r#"{ stdenv, tool }: stdenv.mkDerivation { name = "user"; buildInputs = [ tool ]; }"#;
    add_package(&tool, &repo, "user", user);
    let report = bump_twice(&tool, 1);
    assert_eq!(codes(&report, "by_hand"), ["new-dependency"]);
    assert_has(
        &repo.git(&["log", "-1", "--format=%b"]),
        &["Still to fix: find_package(user REQUIRED)"],
    );

    let (id, reason) = (
        report["by_hand"][0]["id"].as_str().unwrap(),
        "It is \"vendored\".\n[[accepted]]",
    );
    tool.bump(&["--accept", id]).exits(2);
    tool.bump(&["--accept", "0123", "--reason", reason])
        .fails(&["the list has no item 0123"]);
    tool.bump(&["--accept", id, "--reason", reason, "--commit"])
        .ok();
    assert_eq!(
        repo.titles("HEAD~1.."),
        ["rocmPackages: accept what the bump has found"]
    );
    let report = bump_twice(&tool, 0);
    assert_eq!(
        (&report["accepted"][0]["reason"], &report["diagnostics"]),
        (&json!(reason), &json!([]))
    );

    let file = tool.scope.dir.join("accepted.toml");
    write(
        &file,
        format!("\u{feff}{}", read(&file).replace('\n', "\r\n")),
    );
    tool.bump(&[])
        .ok()
        .prints(&["accepted: It is \"vendored\"."]);
    replace_in(&file, "format = 1", "format = 2");
    tool.bump(&[]).fails(&["accepted.toml", "format 2"]);
    std::fs::remove_file(file).unwrap();
    tool.bump(&[]).exits(1).prints(&[id]);
}
