//! `preflight` against nixpkgs' own `patchPhase`, `substituteInPlace` and `fetchpatch`, in real builds.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any};
use proptest::sample::select;
use serde_json::Value;

use crate::support::github::{Answer, GitHub};
use crate::support::scopes::{Scope, recipe};
use crate::support::seeded::{case_count, samples};
use crate::support::{Outcome, nix, temp, write};

tests! {
    [Nixpkgs, Patch] => [chosen_hooks_agree, seeded_hooks_agree],
    [Nixpkgs, Patch, Patchutils] => [seeded_fetchpatch_calls_agree],
}

const TEXT: &str = "one\ntwo\nthree\n";
const FILES: [&str; 7] = [
    "f.c",
    "g1.c",
    "src/f.c",
    "src/g1.c",
    "src/lib/f.c",
    "lib/f.c",
    "bin/run",
];
/// Each download, and the files that it changes.
const DOWNLOADS: [(&str, &[&str]); 3] = [
    ("top.patch", &["f.c"]),
    ("nested.patch", &["src/f.c", "src/g1.c", "src/lib/f.c"]),
    (
        "project.patch",
        &[
            "projects/x/f.c",
            "projects/x/src/g1.c",
            "projects/y/gone2.c",
        ],
    ),
];

fn diff_of(file: &str) -> String {
    format!(
        "diff --git a/{file} b/{file}\nindex 1234567..89abcde 100644\n--- a/{file}\n+++ b/{file}\n@@ -1,3 +1,3 @@\n one\n-two\n+patched\n three\n"
    )
}

/// Builds a package with each of these sets of attributes. Returns how many are sound, fail, and are unchecked.
fn assert_agreement(cases: &[String]) -> [usize; 3] {
    let (github, downloads) = (GitHub::start(), temp());
    let repo = github.repo("ROCm/cases");
    FILES
        .iter()
        .fold(&repo, |repo, file| repo.file(file, TEXT))
        .release("rocm-7.2.3");
    for (name, files) in DOWNLOADS {
        write(
            downloads.path().join(name),
            String::from_iter(files.iter().map(|file| diff_of(file))),
        );
    }
    let directory = downloads.path().to_owned();
    github.intercept(move |path| {
        Some(Answer::new(
            200,
            &[],
            std::fs::read(directory.join(path.strip_prefix("/patches/")?)).ok()?,
        ))
    });
    let package = |(index, attributes): (usize, &String)| {
        let text = recipe("cases", "7.2.3", "").replace("{ stdenv,", "{ stdenv, fetchpatch2,");
        (
            format!("p{index}"),
            text.replace(
                "})\n",
                &format!("{}\n}})", attributes.replace("@url@", &github.url)),
            ),
        )
    };
    let scope = Scope::inline(&Vec::from_iter(cases.iter().enumerate().map(package)));
    write(scope.dir.join("f.patch"), diff_of("f.c"));
    write(scope.dir.join("gone.patch"), diff_of("gone.c"));

    let expression = format!(
        "import {} {{ importNixpkgs = {}; scope = {}; source = {}; downloads = {}; }}",
        nix::expression_file("preflight/patched"),
        nix::host_nixpkgs(),
        scope.dir.display(),
        repo.0.display(),
        downloads.path().display()
    );
    let arguments = ["--no-out-link", "--keep-going", "--max-jobs", "2", "--expr"];
    // The trace saves a second evaluation for the paths of the outputs.
    let traced = format!(
        r#"builtins.mapAttrs (name: it: builtins.trace "${{name}} ${{it.outPath}}" it) ({expression})"#
    );
    let log = Outcome::of(nix::command("nix-build").args(arguments).arg(traced)).stderr;
    let traces = log
        .lines()
        .filter_map(|line| line.strip_prefix("trace: ")?.split_once(' '));
    let outputs = BTreeMap::from_iter(traces);
    assert!(outputs.len() >= cases.len(), "{log}");
    let report = Outcome::of(&mut github.command("preflight", &scope.dir, &["--json"])).json();

    let (mut counts, mut disagreements) = ([0; 3], Vec::new());
    for (index, case) in cases.iter().enumerate() {
        let name = format!("p{index}");
        let is_own = |result: &&Value| result["package"] == name && result["item"] != "hash";
        let results = Vec::from_iter(report["results"].as_array().unwrap().iter().filter(is_own));
        let has = |status: &str| results.iter().any(|result| result["status"] == status);
        let fails = has("fails") || has("upstream");
        let builds = Path::new(outputs[&*name]).exists();
        if !fails && has("unchecked") {
            counts[2] += 1;
        } else if fails == builds {
            disagreements.push(format!(
                "it builds: {builds}\n{case}\n{}",
                serde_json::to_string(&results).unwrap()
            ));
        } else {
            counts[usize::from(fails)] += 1;
        }
    }
    println!("sound, failing, unchecked: {counts:?}");
    assert!(counts[0] > 0, "nothing builds: {log}");
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
    counts
}

fn post_patch(script: &str) -> String {
    format!("postPatch = ''\n{script}\n'';")
}

fn chosen_hooks_agree() {
    let scripts = [
        "LC_ALL=C substituteInPlace f.c --replace-fail absent x",
        "substitute f.c g.c --replace-fail absent x",
        "substitute f.c g.c --replace-fail one x\nsubstituteInPlace g.c --replace-fail x y",
        "LC_ALL=C sed -i s/one/1/ f.c\nsubstituteInPlace f.c --replace-fail 1 x",
        "rm cmake/Gone.cmake",
        "sed -i s/a/b/ gone.cpp",
        "patch -p1 < ${../gone.patch}",
        "patch -p1 -i ${../f.patch}\nsubstituteInPlace f.c --replace-fail patched x",
        "patchShebangs gone",
        "substituteInPlace f.c --replace absent x",
        "substituteInPlace gone.c --replace-quiet absent x",
        "substituteInPlace f.c --replace-fail \"\" x",
        "time substituteInPlace f.c --replace-fail absent x",
        "! rm gone\ntrue",
        "rm gone && rm f.c\nsubstituteInPlace f.c --replace-fail one x",
        "rm gone || true",
        "substitute f.c src --replace-fail one x",
        "substitute f.c src/*.c --replace-fail one x",
        "substituteInPlace f.c *.h --replace-fail one x",
    ];
    let others = [
        "patches = [ ../f.patch ../f.patch ];",
        "patches = [ ../f.patch ]; patchFlags = [ \"-p1\" \"-d\" \"src\" ]; postPatch = \"substituteInPlace src/f.c --replace-fail patched x\";",
        "patches = [ ../f.patch ]; prePatch = \"cd bin\";",
        "patches = [ ../f.patch ]; postUnpack = \"rm $sourceRoot/f.c\";",
        "sourceRoot = \"source/gone\";",
    ];
    let cases = Vec::from_iter(
        scripts
            .map(post_patch)
            .into_iter()
            .chain(others.map(str::to_owned)),
    );
    assert_eq!(assert_agreement(&cases)[2], 0);
}

fn any_command() -> impl Strategy<Value = String> {
    let forms = select(
        &[
            "substituteInPlace @a --replace-fail @w new",
            "substituteInPlace @a @b --replace-fail @w new",
            "substituteInPlace @a --replace-warn @w new",
            "substitute @a @b --replace-fail @w new",
            "sed -i 's/@w/new/' @a",
            "sed -i -e '/@w/d' @a",
            "rm @a",
            "rm -f @a",
            "rm -r @a",
            "mv @a @b",
            "cp @a @b",
            "cp -r @a @b",
            "mkdir @a",
            "mkdir -p @a",
            "touch @a",
            "chmod +x @a",
            "echo new >> @a",
            "cd @a",
            "patchShebangs @a",
            "patch -p1 < ${../f.patch}",
        ][..],
    );
    let path = || {
        select(
            &[
                "f.c", "f.c", "f.c", "g1.c", "src/f.c", "src/f.c", "src/*.c", "src", "lib",
                "new.c", "gone/f.c", "*.h",
            ][..],
        )
    };
    (
        forms,
        path(),
        path(),
        select(&["one", "two", "two", "new", "patched"][..]),
    )
        .prop_map(|(form, a, b, word)| form.replace("@a", a).replace("@b", b).replace("@w", word))
}

fn seeded_hooks_agree() {
    let any_case = (vec(any_command(), 1..=3), proptest::bool::weighted(0.2)).prop_map(
        |(commands, has_patch)| {
            let patches = if has_patch {
                "patches = [ ../f.patch ];\n"
            } else {
                ""
            };
            format!("{patches}{}", post_patch(&commands.join("\n")))
        },
    );
    let [sound, failing, unchecked] =
        assert_agreement(&Vec::from_iter(samples(any_case).take(case_count(24))));
    assert!(sound >= 3 && failing >= 3 && unchecked * 10 <= sound + failing);
}

fn seeded_fetchpatch_calls_agree() {
    let either =
        |choices: &'static [&'static str]| proptest::prop_oneof![Just(""), select(choices)];
    let options = [
        either(&[
            "stripLen = 1;",
            "stripLen = 1;",
            "stripLen = 2;",
            "stripLen = 3;",
        ]),
        either(&[
            "",
            "extraPrefix = \"src/\";",
            "extraPrefix = \"\";",
            "extraPrefix = \"lib/\";",
        ]),
        either(&[
            "",
            "relative = \"src\";",
            "relative = \"projects/x\";",
            "relative = \"projects\";",
        ]),
        either(&[
            "",
            "excludes = [ \"*[0-9].c\" ];",
            "includes = [ \"f.c\" ];",
            "includes = [ \"src/*\" ];",
            "excludes = [ \"lib/*\" ];",
        ]),
    ];
    let download = select(DOWNLOADS.map(|(name, _)| name).to_vec());
    let any_case = (download, options, any::<bool>(), select(&FILES[..5])).prop_map(|(name, options, looks, file)| {
        // Where the patch has landed shows in an edit after it.
        let edit = if looks { post_patch(&format!("substituteInPlace {file} --replace-fail two x")) } else { String::new() };
        format!("patches = [ (fetchpatch2 {{ url = \"@url@/patches/{name}\"; hash = \"\"; {} }}) ];\n{edit}", options.join(" "))
    });
    let [sound, failing, unchecked] =
        assert_agreement(&Vec::from_iter(samples(any_case).take(case_count(24))));
    assert!(sound >= 2 && failing >= 2, "{sound} and {failing}");
    assert_eq!(unchecked, 0);
}
