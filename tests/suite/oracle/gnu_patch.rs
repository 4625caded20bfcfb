//! `preflight` against GNU patch, as stdenv calls it.

use std::path::Path;
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::{Strategy, any, prop_compose};
use proptest::sample::{Index, select};

use crate::support::github::GitHub;
use crate::support::needs::debian_sources;
use crate::support::scopes::{Scope, recipe};
use crate::support::seeded::{case_count, samples};
use crate::support::{Outcome, snapshot, temp, write};

tests! {
    [Patch] => [seeded_patches_agree, odd_patches_agree],
    [Patch, DebianSources] => [patches_between_real_releases_agree],
}

/// A source of one file, or of none, and a patch.
#[derive(Debug)]
struct Case {
    file: String,
    text: Option<Vec<u8>>,
    patch: Vec<u8>,
}

fn gnu_verdict(case: &Case, patch: &Path) -> &'static str {
    let run = |flags: &[&str]| {
        let directory = temp();
        case.text
            .iter()
            .for_each(|text| write(directory.path().join(&case.file), text));
        Outcome::of(
            Command::new("patch")
                .arg("-p1")
                .args(flags)
                .stdin(std::fs::File::open(patch).unwrap())
                .current_dir(directory.path()),
        )
    };
    // Without a terminal, stdenv's call takes the default answers, as --forward does.
    match run(&["--forward", "--batch"]) {
        forward if forward.code == Some(0) => {
            if forward.stdout.contains("succeeded at") {
                "offset"
            } else {
                "applies"
            }
        }
        _ if run(&["--reverse", "--force", "--fuzz=0"]).code == Some(0) => "upstream",
        _ => "fails",
    }
}

/// The patch has no context, or the line that `detail` names is indeed removed, and still there.
fn reverse_proves_nothing(case: &Case, detail: &str) -> bool {
    let patch = String::from_utf8_lossy(&case.patch);
    let text = String::from_utf8_lossy(case.text.as_deref().unwrap_or_default());
    let named = detail
        .split_once("still has `")
        .and_then(|(_, rest)| Some(rest.rsplit_once('`')?.0));
    let survives = |named| {
        patch
            .lines()
            .filter_map(|line| line.strip_prefix('-'))
            .any(|line| line.trim() == named)
            && text.lines().any(|line| line.trim() == named)
    };
    patch.contains(",0 @@") || named.is_some_and(survives)
}

/// Returns how often each status came up.
fn assert_agreement(cases: &[Case]) -> [usize; 4] {
    let github = GitHub::start();
    let repo = github.repo("ROCm/cases");
    let package = |index| {
        (
            format!("p{index}"),
            recipe("cases", "7.2.3", "").replace(
                "})\n",
                &format!("sourceRoot = \"source/{index}\"; patches = [ ./the.patch ]; }})"),
            ),
        )
    };
    let scope = Scope::inline(&Vec::from_iter((0..cases.len()).map(package)));
    for (index, case) in cases.iter().enumerate() {
        repo.file(&format!("{index}/.keep"), "");
        case.text
            .iter()
            .for_each(|text| write(repo.0.join(format!("{index}/{}", case.file)), text));
        write(scope.dir.join(format!("p{index}/the.patch")), &case.patch);
    }
    repo.release("rocm-7.2.3");
    let results =
        Outcome::of(&mut github.command("preflight", &scope.dir, &["--json"])).json()["results"]
            .take();
    let ours: Vec<_> = results
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["kind"] == "patch")
        .collect();
    assert_eq!(ours.len(), cases.len());
    for result in &ours {
        let name = result["package"].as_str().unwrap();
        let case = &cases[name[1..].parse::<usize>().unwrap()];
        let gnu = gnu_verdict(case, &scope.dir.join(name).join("the.patch"));
        let is_weak_proof = gnu == "upstream"
            && result["status"] == "fails"
            && reverse_proves_nothing(case, result["detail"].as_str().unwrap());
        let shown = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .chars()
                .take(1500)
                .collect::<String>()
        };
        assert!(
            result["status"] == gnu || is_weak_proof,
            "GNU: {gnu}\n{result}\n{}\n{}",
            shown(&case.patch),
            shown(case.text.as_deref().unwrap_or_default())
        );
    }
    ["applies", "offset", "upstream", "fails"].map(|status| {
        ours.iter()
            .filter(|result| result["status"] == status)
            .count()
    })
}

fn diff(file: &str, old: &[u8], new: &[u8], context: usize) -> Vec<u8> {
    let directory = temp();
    write(directory.path().join("a").join(file), old);
    write(directory.path().join("b").join(file), new);
    Command::new("diff")
        .arg(format!("-U{context}"))
        .args(["a", "b"].map(|side| format!("{side}/{file}")))
        .current_dir(directory.path())
        .output()
        .unwrap()
        .stdout
}

#[derive(Debug)]
struct Edit {
    at: Index,
    removed: usize,
    added: Vec<String>,
}

prop_compose! {
    fn any_edit()(at in any::<Index>(), removed in 0..2usize, added in vec("new [0-8]\n", 0..3)) -> Edit {
        Edit { at, removed, added }
    }
}

fn edited(text: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut lines = Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n'));
    for edit in edits {
        let at = edit.at.index(lines.len().max(1));
        let end = (at + edit.removed).min(lines.len());
        lines.splice(at..end, edit.added.iter().map(String::as_bytes));
    }
    lines.concat()
}

prop_compose! {
    fn any_text()(
        // Few kinds of line make many places that nearly fit.
        kinds in select(&[3, 1000][..]),
        numbers in vec(0..3000u32, 1..=30),
        lacks_last_newline in proptest::bool::weighted(0.125),
    ) -> Vec<u8> {
        let mut text = String::from_iter(numbers.iter().map(|number| format!("line {}\n", number % kinds)));
        text.truncate(text.len() - usize::from(lacks_last_newline));
        text.into_bytes()
    }
}

prop_compose! {
    /// The patch is tried on a source that has drifted from one of its two sides.
    fn any_case()(
        old in any_text(),
        change in vec(any_edit(), 3),
        is_merged in proptest::bool::weighted(0.33),
        drift in vec(any_edit(), 0..4),
        context in select(&[0, 1, 3, 3, 3][..]),
    ) -> Case {
        let new = edited(&old, &change);
        Case {
            file: "f".into(),
            text: Some(edited(if is_merged { &new } else { &old }, &drift)),
            patch: diff("f", &old, &new, context),
        }
    }
}

fn seeded_patches_agree() {
    let count = case_count(120);
    let with_patch = any_case().prop_filter("no change", |case| !case.patch.is_empty());
    let counts = assert_agreement(&Vec::from_iter(samples(with_patch).take(count)));
    assert!(counts.iter().all(|count| *count >= 5), "{counts:?}");
}

fn odd_patches_agree() {
    let change = "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\n-b\n+c\n \n";
    let patches = [
        change.to_owned(),
        change.replace('\n', "\r\n"),
        change.replace("\n \n", "\n\n"),
        change.replace("\n \n", "\n"),
        change.trim_end_matches('\n').to_owned(),
        change.replace("\n \n", "\n more"),
        change.replace("-b\n+c\n \n", "-b\n \n+c"),
        change.replace("a/f", "a/f.orig"),
        change.replace("a/f", "f").replace("b/f", "f"),
        change.replace("/f", "/../f"),
        change.replace("-b", "?b"),
        format!(
            "From 1\nSubject: x\n\n--- a note\n---\n f | 2\n\ndiff --git a/f b/f\nindex 1..2 100644\n{change}-- \n2.40\n"
        ),
        "diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n@@ -0,0 +1,3 @@\n+a\n+b\n+\n".into(),
        "diff --git a/f b/f\ndeleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-\n".into(),
        "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n".into(),
        "only words\n".into(),
    ];
    let texts = [
        None,
        Some("a\nb\n\n"),
        Some("a\nc\n\n"),
        Some("a\r\nb\r\n\r\n"),
        Some("x\na\nb\n\n"),
    ];
    let cases = patches.iter().flat_map(|patch| {
        texts.map(|text| Case {
            file: "f".into(),
            text: text.map(Into::into),
            patch: patch.clone().into(),
        })
    });
    assert_agreement(&Vec::from_iter(cases));
}

/// Patches made against the older release, some of them upstream's own hunks, are tried on the newer one.
fn patches_between_real_releases_agree() {
    for pair in [
        ["rocr-runtime_6.1.2", "rocr-runtime_6.4.3"],
        ["rocm-hipamd_5.7.1", "rocm-hipamd_6.4.3"],
    ] {
        let [old, new] = pair.map(|release| {
            let directory = temp();
            let mut tarballs = debian_sources()
                .unwrap()
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().path());
            let tarball = tarballs
                .find(|path| {
                    [release, ".orig."]
                        .iter()
                        .all(|part| path.to_string_lossy().contains(part))
                })
                .unwrap();
            Outcome::of(
                Command::new("tar")
                    .arg("-xf")
                    .arg(tarball)
                    .arg("--strip-components=1")
                    .current_dir(directory.path()),
            )
            .ok();
            // By name, since the runtime's files moved between these releases.
            let sources = snapshot(directory.path())
                .into_iter()
                .filter(|(path, _)| path.extension().is_some_and(|kind| kind == "cpp"));
            std::collections::BTreeMap::from_iter(sources.map(|(path, text)| {
                (
                    path.file_name().unwrap().to_string_lossy().into_owned(),
                    text,
                )
            }))
        });
        let mut choices = samples((any::<Index>(), vec(any_edit(), 3)));
        let mut cases = Vec::new();
        for (file, before, after) in old
            .iter()
            .filter_map(|(file, before)| {
                Some((
                    file,
                    before,
                    new.get(file).filter(|after| *after != before)?,
                ))
            })
            .take(case_count(25))
        {
            let (hunk, edits) = choices.next().unwrap();
            let upstreams = String::from_utf8_lossy(&diff(file, before, after, 3)).into_owned();
            let parts: Vec<&str> = upstreams.split("\n@@ ").collect();
            let one_hunk = format!(
                "{}\n@@ {}\n",
                parts[0],
                hunk.get(&parts[1..]).trim_end_matches('\n')
            );
            let patches = [
                one_hunk.into_bytes(),
                diff(file, before, &edited(before, &edits), 3),
            ];
            cases.extend(
                patches
                    .into_iter()
                    .filter(|patch| !patch.is_empty())
                    .map(|patch| Case {
                        file: file.clone(),
                        text: Some(after.clone()),
                        patch,
                    }),
            );
        }
        let counts = assert_agreement(&cases);
        println!("{pair:?}: applies, offset, upstream, fails: {counts:?}");
        assert!(counts[1..].iter().all(|count| *count > 0));
    }
}
