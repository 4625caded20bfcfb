//! The ranked list of what `bump` leaves.

use serde_json::{Value, json};

use crate::cli::bump_edits::{CMAKE, add_package, asking_for, bump_twice, codes, tool_with};
use crate::support::patched_tool::{NEW, OLD, PatchedTool, change, lines};
use crate::support::scopes::recipe;
use crate::support::{Outcome, assert_has, read, replace_in, snapshot, write};

tests! {
    [] => [
        new_faults_come_first_and_old_advice_is_apart,
        each_item_has_the_span_of_its_text,
        a_hash_for_another_system_is_named_until_it_changes,
        a_submodule_that_is_gone_stops_only_its_package,
        upstreams_words_are_neither_markup_nor_escape_codes,
        what_check_found_before_the_bump_is_apart,
        a_second_bump_of_a_named_package_moves_nothing,
        a_variable_that_the_build_lacks_decides_a_condition,
        a_sed_that_has_lost_its_text_is_named,
        other_versions_of_inputs_are_one_item,
        a_patch_that_cannot_be_fetched_has_its_place,
    ],
}

fn new_faults_come_first_and_old_advice_is_apart() {
    let attributes =
        "  postPatch = ''\n    rm never-there\n  '';\n  cmakeFlags = [ \"-DUNREAD=1\" ];";
    let (tool, repo) = asking_for("", attributes);
    assert_eq!(
        codes(&bump_twice(&tool, 1), "preexisting"),
        ["unused-option"]
    );
    replace_in(
        tool.scope.recipe("tool"),
        "rm never-there",
        "rm never-there\n    rm misspelt",
    );
    repo.commit("Remove another file");
    let report = bump_twice(&tool, 1);
    assert_eq!(
        [0, 1].map(|index| &report["by_hand"][index]["message"]),
        [
            "rm misspelt: misspelt does not exist",
            "rm never-there: never-there does not exist; it does not fit the old release either"
        ]
    );
    assert_eq!(
        codes(&report, "diagnostics"),
        ["edit-fails", "edit-fails", "unused-option"]
    );
}

fn marked_texts(scope: &std::path::Path, report: &Value) -> Vec<String> {
    let marked = |item: &Value| {
        let number = |field: &str| usize::try_from(item[field].as_u64().unwrap()).unwrap();
        let text = read(scope.join(item["file"].as_str().unwrap()));
        let offset = |line: &str, column: &str| {
            let earlier = text.split_inclusive('\n').take(number(line) - 1);
            earlier.map(|line| line.chars().count()).sum::<usize>() + number(column) - 1
        };
        text.chars()
            .take(offset("end_line", "end_column"))
            .skip(offset("line", "column"))
            .collect()
    };
    report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(marked)
        .collect()
}

/// Each text also stands earlier in the recipe, where a search would find it.
fn each_item_has_the_span_of_its_text() {
    let (old, new) = (lines(&[]), lines(&[(10, "theirs")]));
    let tool = PatchedTool::new(
        &[
            ("a.txt", &old),
            ("b.txt", "kept gone"),
            ("c.txt", ""),
            (CMAKE, "option(OLD \"\")\n"),
        ],
        &[("a.txt", &new), ("b.txt", "kept"), (CMAKE, "project(a)\n")],
        &[&change(&[(10, "ours")])],
    );
    let attributes = "  # 1.patch, gone, c.txt, OLD\n  postPatch = ''\n    substituteInPlace b.txt \\\n      --replace-fail kept é \\\n      \
        --replace-fail gone \"${stdenv.cc}/x\"\n    echo é; rm c.txt\n  '';\n  cmakeFlags = [ \"-DOLD=1\" ];\n  patches = [";
    replace_in(tool.scope.recipe("tool"), "  patches = [", attributes);
    let _repo = tool.before_its_bump();
    let expected = [
        "--replace-fail gone \"${stdenv.cc}/x\"",
        "rm c.txt",
        "./1.patch",
        "OLD",
    ];
    assert_eq!(
        marked_texts(&tool.scope.dir, &bump_twice(&tool, 1)),
        expected
    );

    let of = |command: &str| {
        let report = Outcome::of(&mut tool.github.command(command, &tool.scope.dir, &["--json"]))
            .exits(1)
            .json();
        marked_texts(&tool.scope.dir, &report)
    };
    assert_eq!(of("rebase"), ["./1.patch"]);
    assert_eq!(
        of("preflight"),
        [expected[2], expected[0], expected[1], expected[3]]
    );
}

fn a_hash_for_another_system_is_named_until_it_changes() {
    let (tool, repo) = tool_with("", &[], &[]);
    let [own, other] = ["B", "C"].map(|letter| format!("\"sha256-{}A=\"", letter.repeat(42)));
    let table = format!(
        "{{ x86_64-linux = {own}; aarch64-linux = {other}; }}.${{stdenv.hostPlatform.system}}"
    );
    replace_in(tool.scope.recipe("tool"), &own, &table);
    repo.commit("Add a system");
    let updated = tool
        .github
        .update(&tool.scope.dir, &["--dry-run", "--no-nix-check"]);
    updated
        .ok()
        .prints(&["the hash for aarch64-linux is still that of the old release"]);
    assert_eq!(
        marked_texts(&tool.scope.dir, &bump_twice(&tool, 1)),
        [other]
    );
    replace_in(tool.scope.recipe("tool"), "CCCC", "DDDD");
    tool.bump(&[]).ok();
}

fn a_submodule_that_is_gone_stops_only_its_package() {
    let (tool, repo) = tool_with("", &[], &[]);
    let url = format!("{}/ROCm/gone.git", tool.github.url);
    tool.repo
        .file("a/file", "")
        .file("b/file", "")
        .submodule("b/module", &url, &"1".repeat(40))
        .release(OLD);
    for (name, option) in [("a", ""), ("b", "fetchSubmodules = true;")] {
        let text = recipe(
            "tool",
            "7.2.3",
            &format!("sparseCheckout = [ \"{name}\" ]; {option}"),
        );
        add_package(
            &tool,
            &repo,
            name,
            &text.replace("\n})", &format!("postPatch = \"rm {name}/file\";\n}})")),
        );
    }
    let report = Outcome::of(&mut tool.github.command(
        "preflight",
        &tool.scope.dir,
        &["a", "b", "--json"],
    ))
    .exits(1)
    .json();
    let edits = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|step| step["item"] == "rm");
    let statuses = Vec::from_iter(edits.map(|step| json!([step["package"], step["status"]])));
    assert_eq!(
        statuses,
        [json!(["a", "applies"]), json!(["b", "unchecked"])]
    );
}

fn upstreams_words_are_neither_markup_nor_escape_codes() {
    let patches = [change(&[(5, "merged")]), change(&[(20, "ours")])];
    let tool = PatchedTool::of_lines(
        &[(5, "merged"), (20, "\u{1b}[2Jtheirs")],
        &[&patches[0], &patches[1]],
    );
    std::fs::rename(
        tool.patch(1),
        tool.scope.dir.join("tool/fix-__init__.patch"),
    )
    .unwrap();
    replace_in(
        tool.scope.recipe("tool"),
        "./1.patch",
        "./fix-__init__.patch\n    ./missing.patch",
    );
    let _repo = tool.before_its_bump();
    let before = snapshot(&tool.scope.dir);
    let text = tool.bump(&["--markdown", "--dry-run"]).exits(1).stdout;
    assert_has(
        &text,
        &[
            "- `tool: dropped fix-__init__.patch",
            "cannot read tool/missing.patch",
            "## Automation",
        ],
    );
    let temporary = std::env::temp_dir();
    assert!(!text.contains(temporary.to_str().unwrap()), "{text}");
    assert_eq!(snapshot(&tool.scope.dir), before);

    replace_in(tool.scope.recipe("tool"), "7.2.3", "7.3.0");
    let text = tool.run(&[]).exits(1).stdout;
    assert!(
        text.contains(r"\u{1b}[2Jtheirs") && !text.contains('\u{1b}'),
        "{text}"
    );
}

fn what_check_found_before_the_bump_is_apart() {
    let (tool, repo) = tool_with("", &[], &[]);
    write(tool.scope.dir.join("tool/old.patch"), "");
    repo.commit("Forget a file");
    let report = bump_twice(&tool, 0);
    assert_eq!(codes(&report, "preexisting"), ["unused-file"]);
    assert_eq!(report["advice"], json!([]));

    write(tool.scope.dir.join("tool/new.patch"), "");
    repo.commit("Forget another");
    let report = bump_twice(&tool, 0);
    assert_eq!(report["preexisting"][0]["file"], "tool/old.patch");
    assert_eq!(report["advice"][0]["file"], "tool/new.patch");
}

fn a_second_bump_of_a_named_package_moves_nothing() {
    let (tool, _repo) = tool_with("", &[], &[]);
    let bump = || tool.bump(&["tool", "--to", NEW, "--commit"]).ok();
    bump().prints(&["7.2.3 -> 7.3.0"]);
    bump().prints(&["Nothing to move", "already there, and its hash is right"]);
}

fn a_variable_that_the_build_lacks_decides_a_condition() {
    let code = "if(NOT DEFINED ENV{BLAS_DIR})\nfind_package(hipblas REQUIRED)\nendif()";
    for (attributes, made) in [("", 1), ("  env.BLAS_DIR = \"x\";", 0)] {
        let (tool, repo) = asking_for(code, attributes);
        add_package(
            &tool,
            &repo,
            "hipblas",
            r#"{ stdenv }: stdenv.mkDerivation { name = "hipblas"; }"#,
        );
        let report = bump_twice(&tool, 0);
        assert_eq!(
            [
                codes(&report, "mended").len(),
                codes(&report, "advice").len()
            ],
            [made, 1 - made]
        );
    }
}

fn a_sed_that_has_lost_its_text_is_named() {
    let attributes = r#"  postPatch = ''sed -i -e 's,^\($CC=\).*,\1"${stdenv.cc}";,' hipconfig'';"#;
    let (tool, _repo) = tool_with(
        attributes,
        &[("hipconfig", "$CC=1;\n")],
        &[("hipconfig", "exec hipconfig.pl\n")],
    );
    assert_has(
        &bump_twice(&tool, 0)["advice"].to_string(),
        &["idle-edit", "it changes nothing in hipconfig"],
    );
}

fn other_versions_of_inputs_are_one_item() {
    let [old, new] = [
        "a/stdenv@1\na/fetchurl@1 -DX\na/other@1\n",
        "a/stdenv@2\nb/fetchurl@3\na/other@2\n",
    ];
    let (tool, _repo) = tool_with(
        "",
        &[("requirements.txt", old)],
        &[("requirements.txt", new)],
    );
    let report = bump_twice(&tool, 0);
    assert_eq!(codes(&report, "advice"), ["input-version-changed"]);
    assert!(
        report["advice"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with(": stdenv 1 -> 2, fetchurl 1 -> 3")
    );
}

fn a_patch_that_cannot_be_fetched_has_its_place() {
    let (tool, repo) = tool_with("", &[], &[]);
    let patches = format!(
        "  patches = [\n    (fetchurl {{ url = \"{}/gone.patch\"; hash = \"sha256-{}A=\"; }})\n  ];\n}})",
        tool.github.url,
        "C".repeat(42)
    );
    replace_in(tool.scope.recipe("tool"), "\n})", &format!("\n{patches}"));
    repo.commit("Add a patch");
    let report = bump_twice(&tool, 1);
    assert_eq!(codes(&report, "by_hand"), ["fetch-failed"]);
    assert_eq!(report["by_hand"][0]["package"], "tool");
    assert_has(&marked_texts(&tool.scope.dir, &report)[0], &["gone.patch"]);
}
