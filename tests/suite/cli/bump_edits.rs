//! The edits that `bump` makes by itself, and the ranked list of what it leaves.

use serde_json::{Value, json};

use crate::support::patched_tool::{NEW, OLD, PatchedTool, change, lines, package};
use crate::support::repo::Repo;
use crate::support::scopes::recipe;
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, write};

tests! {
    [Nixpkgs] => [
        a_required_package_of_nixpkgs_is_added,
        nix_checks_the_tree_that_is_written,
    ],
    [] => [
        a_required_package_of_the_scope_is_added,
        a_required_package_that_cannot_be_added_blocks_until_it_is_accepted,
        a_second_source_follows_the_commit_that_upstream_names,
        only_the_download_that_changed_is_named,
        an_edit_of_a_copied_second_source_is_tried,
        new_faults_come_first_and_old_advice_is_apart,
        what_check_found_before_the_bump_is_apart,
        a_second_bump_of_a_named_package_moves_nothing,
        a_variable_that_the_build_lacks_decides_a_condition,
        a_sed_that_has_lost_its_text_is_named,
        other_versions_of_inputs_are_one_item,
        a_patch_that_cannot_be_fetched_has_its_place,
        each_item_has_the_span_of_its_text,
        a_hash_for_another_system_is_named_until_it_changes,
        a_submodule_that_is_gone_stops_only_its_package,
        upstreams_words_are_neither_markup_nor_escape_codes,
    ],
}

const CMAKE: &str = "CMakeLists.txt";

/// `tool` is at the old release, with `attributes`, and committed.
fn tool_with(attributes: &str, old: &[(&str, &str)], new: &[(&str, &str)]) -> (PatchedTool, Repo) {
    let tool = PatchedTool::new(old, new, &[]);
    let text = package(attributes).replace("fetchpatch,", "fetchurl,");
    write(tool.scope.recipe("tool"), text);
    let repo = tool.before_its_bump();
    (tool, repo)
}

fn asking_for(call: &str, attributes: &str) -> (PatchedTool, Repo) {
    let new = format!("project(a)\n{call}\n");
    tool_with(attributes, &[(CMAKE, "project(a)\n")], &[(CMAKE, &new)])
}

fn add_package(tool: &PatchedTool, repo: &Repo, name: &str, text: &str) {
    write(tool.scope.recipe(name), text);
    let call = format!("  {name} = self.callPackage ./{name} {{ }};\n}})");
    replace_in(tool.scope.dir.join("default.nix"), "})", &call);
    repo.commit("Add a package");
}

fn codes(report: &Value, list: &str) -> Vec<String> {
    let items = report[list].as_array().unwrap().iter();
    items
        .map(|item| item["code"].as_str().unwrap().to_owned())
        .collect()
}

/// Runs it again, which must change nothing and give the same lists.
#[track_caller]
fn bump_twice(tool: &PatchedTool, code: i32) -> Value {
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

fn second_source(rev: &str) -> String {
    format!(
        r#"fetchFromGitHub {{ owner = "ROCm"; repo = "second"; rev = "{rev}"; hash = "sha256-{}A="; }}"#,
        "C".repeat(42)
    )
}

fn a_second_source_follows_the_commit_that_upstream_names() {
    let (tool, repo) = tool_with("", &[], &[]);
    let second = tool.github.repo("ROCm/second");
    let [old, new] = ["one", "two"].map(|tag| second.release(tag).commit_of(tag));
    for (tag, commit) in [(OLD, &old), (NEW, &new)] {
        tool.repo
            .file(CMAKE, "project(a)\n")
            .file("requirements.txt", format!("ROCm/second@{commit}\n"))
            .release(tag);
    }
    let attribute = format!("  second = {};\n}})", second_source(&old));
    replace_in(tool.scope.recipe("tool"), "\n})", &attribute);
    repo.commit("Add a second source");

    let report = bump_twice(&tool, 0);
    assert_eq!(codes(&report, "mended"), ["second-source-moved"]);
    assert_eq!(
        report["commits"],
        json!(["rocmPackages.tool: 7.2.3 -> 7.3.0"])
    );
    let text = read(tool.scope.recipe("tool"));
    assert!(text.contains(&new) && !text.contains("CCCC"), "{text}");
}

fn only_the_download_that_changed_is_named() {
    let [same, old, new] = ["1a", "2b", "3c"].map(|pair| pair.repeat(16));
    let pointer = |digest: &str| format!("outs:\n- md5: {digest}\n");
    let download = |digest: &str, letter: &str| {
        let (directory, name, hash) = (&digest[..2], &digest[2..], letter.repeat(42));
        format!(
            "(fetchurl {{ url = \"https://example.invalid/md5/{directory}/{name}\"; hash = \"sha256-{hash}A=\"; }})"
        )
    };
    let (tool, repo) = tool_with(
        &format!(
            "  databases = [\n    {}\n    {}\n  ];",
            download(&same, "C"),
            download(&old, "D")
        ),
        &[("a.dvc", &pointer(&same)), ("b.dvc", &pointer(&old))],
        &[("a.dvc", &pointer(&same)), ("b.dvc", &pointer(&new))],
    );
    let report = bump_twice(&tool, 1);
    assert_eq!(codes(&report, "by_hand"), ["second-source-changed"]);
    assert_has(
        report["by_hand"][0]["message"].as_str().unwrap(),
        &["b.dvc", &new],
    );
    assert_eq!(codes(&report, "preexisting"), ["second-source-stays"]);

    replace_in(
        tool.scope.recipe("tool"),
        &download(&old, "D"),
        &download(&new, "E"),
    );
    repo.commit("Take the new database");
    tool.bump(&[])
        .ok()
        .prints(&["Already so before this bump:\n- second-source-stays: tool\n"]);
}

fn an_edit_of_a_copied_second_source_is_tried() {
    let hook = format!(
        "  postPatch = ''\n    mkdir hip\n    cp -R ${{{}}}/* hip/\n    substituteInPlace hip/bin/hipcc --replace-fail perl python\n  '';",
        second_source("rocm-${finalAttrs.version}")
    );
    let (tool, _repo) = tool_with(&hook, &[], &[]);
    let second = tool.github.repo("ROCm/second");
    second
        .file("bin/hipcc", "perl\n")
        .release(OLD)
        .file("bin/hipcc", "bash\n")
        .release(NEW);
    let report = bump_twice(&tool, 1);
    assert_eq!(
        report["by_hand"][0]["message"],
        "replacing \"perl\" in hip/bin/hipcc: hip/bin/hipcc does not have this text"
    );
    assert_eq!(report["unchecked"], json!([]));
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
