//! `bump` on recipes that have a second source.

use serde_json::json;

use crate::cli::bump_edits::{CMAKE, bump_twice, codes, tool_with};
use crate::support::patched_tool::{NEW, OLD};
use crate::support::{assert_has, read, replace_in};

tests! {
    [] => [
        a_second_source_follows_the_commit_that_upstream_names,
        only_the_download_that_changed_is_named,
        an_edit_of_a_copied_second_source_is_tried,
    ],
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
