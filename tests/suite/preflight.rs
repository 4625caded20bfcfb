//! `preflight`, on small scopes and on nixpkgs' own.

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::scopes::{OLD_HASH, Scope, in_monorepo};
use crate::support::{Outcome, assert_has, read, replace_in, snapshot, write};

tests! {
    [] => [
        each_patch_gets_its_status_in_build_order,
        fix_removes_what_is_upstream_and_nothing_else,
        fix_keeps_a_patch_that_only_resembles_upstream,
        replacements_are_followed_through_the_shell,
        what_cannot_be_followed_is_unchecked_and_never_run,
        a_package_sees_only_its_own_paths,
        advice_is_kept_apart_from_failures,
        markdown_keeps_text_as_text,
        it_shares_the_cache_of_update,
        a_damaged_tree_is_unpacked_again,
        what_cannot_be_fetched_is_named,
        all_of_our_own_edits_are_understood,
    ],
    [Nixpkgs] => [it_understands_nixpkgs_set],
}

const NEW: &str = "rocm-7.3.0";

fn numbered(change: impl Fn(usize) -> Option<&'static str>) -> String {
    (1..=60)
        .map(|number| change(number).map_or_else(|| format!("line {number}\n"), str::to_owned))
        .collect()
}

fn patch(file: &str, line: usize, to: &str) -> String {
    let context = |range: std::ops::Range<usize>| {
        range
            .map(|number| format!(" line {number}\n"))
            .collect::<String>()
    };
    format!(
        "--- a/{file}\n+++ b/{file}\n@@ -{0},7 +{0},7 @@\n{1}-line {line}\n+{to}\n{2}",
        line - 3,
        context(line - 3..line),
        context(line + 1..line + 4)
    )
}

/// clr, with `attributes` in its recipe. Upstream's next release changes two lines and adds two.
fn set_with(attributes: &str) -> (GitHub, Scope) {
    let text = in_monorepo("systems", "clr").replace(
        "fetchFromGitHub }",
        "fetchFromGitHub, fetchpatch, lib, bash }",
    );
    let scope = Scope::inline(&[(
        "clr",
        text.replace(
            "})\n",
            &format!(
                "  sourceRoot = \"${{finalAttrs.src.name}}/projects/clr\";\n{attributes}\n}})\n"
            ),
        ),
    )]);
    let github = GitHub::start();
    let repo = github.repo("ROCm/systems");
    repo.file("shared/x.cmake", "option(SHARED)")
        .file("projects/other/secret.txt", "x")
        .file("projects/clr/bin/run.sh", "#!/bin/sh\n");
    repo.file(
        "projects/clr/CMakeLists.txt",
        "option(OLD)\nfind_package(A REQUIRED)\n",
    )
    .file("projects/clr/a.txt", numbered(|_| None))
    .release("rocm-7.2.3");
    repo.file("projects/clr/CMakeLists.txt", "# OLD\nfind_package(A REQUIRED)\nfind_package(B 2\n REQUIRED)\nfind_package(C)\nFetchContent_Declare(d URL x)\n");
    let changes = |number| {
        [
            (15, "merged\n"),
            (25, "rewritten 25\n"),
            (33, "line 33\nmore\nmore\n"),
        ]
        .iter()
        .find(|(line, _)| *line == number)
        .map(|(_, text)| *text)
    };
    repo.file("projects/clr/a.txt", numbered(changes))
        .release(NEW);
    (github, scope)
}

fn run(github: &GitHub, scope: &Scope, arguments: &[&str]) -> Outcome {
    Outcome::of(&mut github.command("preflight", &scope.dir, arguments))
}

/// `item status` for each result after the source root.
fn statuses(outcome: &Outcome) -> Vec<String> {
    let results = outcome.json()["results"].take();
    results
        .as_array()
        .unwrap()
        .iter()
        .skip(1)
        .map(|result| {
            format!(
                "{} {}",
                result["item"].as_str().unwrap(),
                result["status"].as_str().unwrap()
            )
        })
        .collect()
}

fn set_with_patches() -> (GitHub, Scope) {
    let (github, scope) = set_with(&format!(
        r#"  patches = [
    ./clean.patch
    # Sent upstream.
    ./merged.patch # since May
    ./broken.patch ./shifted.patch
    ./second.patch
    (fetchpatch {{
      name = "remote.patch";
      url = "https://github.com/ROCm/systems/commit/COMMIT.patch";
      relative = "projects/clr";
      hash = "{OLD_HASH}";
    }})
  ];"#
    ));
    let commit = github
        .repo("ROCm/systems")
        .file("projects/clr/new.txt", "new\n")
        .release(NEW)
        .commit_of(NEW);
    replace_in(scope.recipe("clr"), "COMMIT", &commit);
    for (name, line, to) in [
        ("clean", 5, "clean"),
        ("merged", 15, "merged"),
        ("broken", 25, "broken"),
        ("shifted", 45, "shifted"),
    ] {
        write(
            scope.dir.join(format!("clr/{name}.patch")),
            patch("a.txt", line, to),
        );
    }
    write(
        scope.dir.join("clr/second.patch"),
        patch("a.txt", 5, "again").replace("-line 5", "-clean"),
    );
    (github, scope)
}

fn each_patch_gets_its_status_in_build_order() {
    let (github, scope) = set_with_patches();
    let before = snapshot(&scope.dir);
    assert!(
        statuses(&run(&github, &scope, &["--json"]).ok())
            .iter()
            .all(|line| line.ends_with(" applies"))
    );
    assert_eq!(
        statuses(&run(&github, &scope, &["--json", "--to", NEW]).exits(1)),
        [
            "clean.patch applies",
            "merged.patch upstream",
            "broken.patch fails",
            "shifted.patch offset",
            "second.patch applies",
            "remote.patch upstream"
        ]
    );
    run(&github, &scope, &["clr", "--to", NEW])
        .exits(1)
        .prints(&[
            "| -line 25\n",
            "offset 2",
            "3 applies, 1 offset, 2 upstream, 1 fails, 0 unchecked",
        ]);
    run(&github, &scope, &["crl"]).fails(&["did you mean `clr`?"]);
    assert_eq!(snapshot(&scope.dir), before);
}

fn fix_removes_what_is_upstream_and_nothing_else() {
    let (github, scope) = set_with_patches();
    let old = read(scope.recipe("clr"));
    assert_eq!(
        run(&github, &scope, &["--to", NEW, "--fix", "--json"]).json()["removed"],
        json!(["merged.patch", "remote.patch"])
    );
    let fetched = &old[old.find("    (fetchpatch").unwrap()..old.find("  ];").unwrap()];
    assert_eq!(
        read(scope.recipe("clr")),
        old.replace(fetched, "")
            .replace("    # Sent upstream.\n    ./merged.patch # since May\n", "")
    );
    assert!(
        !scope.dir.join("clr/merged.patch").exists() && scope.dir.join("clr/broken.patch").exists()
    );

    // A package that was not checked still names the file.
    let (github, scope) = set_with_patches();
    write(
        scope.recipe("other"),
        in_monorepo("systems", "other").replace("})\n", "patches = [ ../clr/merged.patch ]; })"),
    );
    replace_in(
        scope.dir.join("default.nix"),
        "  clr =",
        "other = self.callPackage ./other { }; clr =",
    );
    run(&github, &scope, &["clr", "--to", NEW, "--fix"]).fails(&["remove merged.patch by hand"]);
    assert!(scope.dir.join("clr/merged.patch").exists());
}

fn fix_keeps_a_patch_that_only_resembles_upstream() {
    let (above, below) = (
        "if(NOT WIN32)\n  set(OS unix)\nendif()\n",
        "\nadd_library(a a.c)\ninstall(TARGETS a)\n",
    );
    let context = |lines: &str| String::from_iter(lines.lines().map(|line| format!(" {line}\n")));
    let patch = format!(
        "--- a/b.cmake\n+++ b/b.cmake\n@@ -1,7 +1,6 @@\n{}-add_compile_options(-Werror)\n{}",
        context(above),
        context(below)
    );
    for (source, expected) in [
        // With fuzz, the reverse fits at the second `endif()`.
        (
            format!(
                "{above}add_compile_options(-Werror -Wall)\n{below}if(A)\n  a()\nendif()\n\nb()\nc()\n"
            ),
            "fails",
        ),
        // The reverse fits as it is, but the line has only moved.
        (
            format!("{above}{below}if(UNIX)\n  add_compile_options(-Werror)\nendif()\n"),
            "fails",
        ),
        (format!("project(a)\n{above}{below}"), "upstream"),
    ] {
        let (github, scope) = set_with("patches = [ ./b.patch ];");
        write(scope.dir.join("clr/b.patch"), &patch);
        github
            .repo("ROCm/systems")
            .file("projects/clr/b.cmake", &source)
            .release("rocm-7.2.3");
        let outcome = run(&github, &scope, &["--fix", "--json"]);
        assert_eq!(
            statuses(&outcome),
            [format!("b.patch {expected}")],
            "{source}"
        );
        assert_eq!(scope.dir.join("clr/b.patch").exists(), expected == "fails");
        outcome.exits(i32::from(expected == "fails"));
    }
}

fn replacements_are_followed_through_the_shell() {
    let (github, scope) = set_with(
        r#"patches = [ ./clean.patch ];
        postPatch = ''
          # substituteInPlace a.txt --replace-fail comment x
          substituteInPlace a.txt --replace-fail clean ${bash} \
            --replace-fail 'line 25' "" --replace-warn "line 7"'
          line 8' "\$new" --replace-fail '$new' x --replace-quiet never x
          substituteInPlace {a,gone}.txt --replace-fail line\ 60 x
          pushd bin; substituteInPlace *.sh --replace-fail /bin/sh x; popd
          patchShebangs --build bin/*.sh tools
        '';"#,
    );
    write(
        scope.dir.join("clr/clean.patch"),
        patch("a.txt", 5, "clean"),
    );
    let outcome = run(&github, &scope, &["--json", "--to", NEW]).exits(1);
    let expected = [
        "clean applies",
        "line 25 fails",
        "line 7\nline 8 applies",
        "$new applies",
        "never unchecked",
        "line 60 applies",
        "line 60 fails",
        "/bin/sh applies",
        "bin/*.sh applies",
        "tools fails",
    ];
    assert_eq!(statuses(&outcome)[1..], expected);
    assert!(
        outcome.json()["results"][3]["excerpt"]
            .as_str()
            .unwrap()
            .contains("line 2")
    );
}

fn what_cannot_be_followed_is_unchecked_and_never_run() {
    let marker = crate::support::temp();
    let (github, scope) = set_with(&format!(
        r#"postPatch = ''
          if true; then substituteInPlace a.txt --replace-fail conditional x; fi
          substituteInPlace $(touch {}/ran) --replace-fail computed x
          substituteInPlace a.txt --replace-fail "$variable" x
          cat >made.txt <<END
          substituteInPlace a.txt --replace-fail heredoc x
          END
          sed -i s/line/row/ CMakeLists.txt
          substituteInPlace made.txt CMakeLists.txt --replace-fail row x
          cd "$somewhere" && substituteInPlace a.txt --replace-fail lost x
        '';
        postInstall = "substituteInPlace $out/x --replace-fail installed x";"#,
        marker.path().display()
    ));
    let expected = [
        "conditional",
        "computed",
        "…",
        "row",
        "row",
        "lost",
        "installed",
    ]
    .map(|item| format!("{item} unchecked"));
    assert_eq!(statuses(&run(&github, &scope, &["--json"]).ok()), expected);
    assert!(snapshot(marker.path()).is_empty());
}

fn a_package_sees_only_its_own_paths() {
    let (github, scope) = set_with(
        r#"postPatch = "substituteInPlace ../other/secret.txt ../../../../../../../../../../etc/passwd --replace-fail x y";"#,
    );
    write(scope.recipe("other"), in_monorepo("systems", "other"));
    replace_in(
        scope.dir.join("default.nix"),
        "  clr =",
        "other = self.callPackage ./other { }; clr =",
    );
    assert_eq!(
        statuses(&run(&github, &scope, &["--json"])),
        ["x fails", "x fails"]
    );
    replace_in(scope.recipe("clr"), "}/projects/clr", "}/projects/moved");
    run(&github, &scope, &[])
        .exits(1)
        .prints(&["sourceRoot projects/moved", "its sourceRoot does not exist"]);
}

fn advice_is_kept_apart_from_failures() {
    let (github, scope) = set_with(
        r#"cmakeFlags = [ (lib.cmakeBool "OLD" true) "-DSHARED=${bash}" "-DCMAKE_X=1" "-DNEVER=1" ];"#,
    );
    let advice = run(&github, &scope, &["--json", "--to", NEW]).ok().json()["advice"].take();
    assert_eq!(
        Value::from_iter(
            advice
                .as_array()
                .unwrap()
                .iter()
                .map(|advice| advice["item"].clone())
        ),
        json!([
            "-DNEVER",
            "-DOLD",
            "FetchContent_Declare(d)",
            "find_package(B REQUIRED)"
        ])
    );
    assert_has(advice[1]["message"].as_str().unwrap(), &["no longer"]);
}

fn markdown_keeps_text_as_text() {
    let (github, scope) =
        set_with(r#"postPatch = "substituteInPlace a.txt --replace-fail '`line` <b>\n# x' y";"#);
    run(&github, &scope, &["--markdown"])
        .exits(1)
        .prints(&["- [ ] `clr`: `` `line` <b>\\n# x `` in `a.txt` **fails**"]);
}

fn it_shares_the_cache_of_update() {
    let (github, scope) = set_with("");
    assert_has(
        &github.update(&scope.dir, &[]).ok().stderr,
        &["rocm-scope preflight"],
    );
    github.take_requests();
    run(&github, &scope, &[]).ok();
    assert!(
        github
            .take_requests()
            .iter()
            .all(|request| request.path.contains("/tags"))
    );
}

fn what_cannot_be_fetched_is_named() {
    let (github, scope) = set_with_patches();
    replace_in(scope.recipe("clr"), "systems/commit", "nowhere/commit");
    assert_eq!(
        statuses(&run(&github, &scope, &["--json"]).fails(&["404"]))[5],
        "remote.patch unchecked"
    );
    github.repo("ROCm/half").release("rocm-7.2.3");
    write(
        scope.recipe("half"),
        crate::support::scopes::recipe("half", "7.2.3", ""),
    );
    replace_in(
        scope.dir.join("default.nix"),
        "  clr =",
        "half = self.callPackage ./half { }; clr =",
    );
    run(&github, &scope, &["half", "--to", NEW])
        .exits(1)
        .prints(&["fails     half: src", "has no tag for rocm-7.3.0"]);
}

/// The patches and replacements that were checked, and those that were not. The sources hold
/// the source roots and nothing else, so all that is understood fails.
fn coverage(scope: &Scope) -> (usize, Vec<Value>) {
    let github = GitHub::start();
    scope.publish_pins(&github);
    github.intercept(|path| {
        path.ends_with(".patch")
            .then(|| crate::support::github::Answer::new(200, &[], patch("a.txt", 5, "x")))
    });
    let results = run(&github, scope, &["--json"]).json()["results"].take();
    let items = results
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["kind"] == "patch" || result["kind"] == "replacement");
    // A doubted failure was followed to its file.
    let (checked, unchecked): (Vec<_>, Vec<_>) = items.cloned().partition(|result| {
        result["status"] != "unchecked"
            || result["detail"]
                .as_str()
                .unwrap()
                .contains("may have changed")
    });
    (checked.len(), unchecked)
}

fn all_of_our_own_edits_are_understood() {
    let (checked, mut unchecked) = coverage(&Scope::flake());
    // An unpinned source has no revision to check against.
    let without_source = [
        "its source could not be fetched",
        "its source is not a known revision on GitHub",
    ];
    unchecked.retain(|result| {
        result["package"] != "llvm" && without_source.iter().all(|why| result["detail"] != *why)
    });
    assert!(
        checked >= 30 && unchecked.is_empty(),
        "{checked} {unchecked:#?}"
    );
}

fn it_understands_nixpkgs_set() {
    let (checked, unchecked) = coverage(&Scope::of_nixpkgs());
    println!("{checked} checked, {} unchecked", unchecked.len());
    assert!(
        checked >= 100 && checked >= 9 * unchecked.len(),
        "{checked} {}",
        Value::from(unchecked)
    );
}

fn a_damaged_tree_is_unpacked_again() {
    let (github, scope) = crate::support::scopes::small_set(&[]);
    let edit = "postPatch = \"substituteInPlace RELEASES --replace-fail rocm x\"; pname";
    replace_in(scope.recipe("half"), "pname", edit);
    let expected = run(&github, &scope, &["half"])
        .ok()
        .prints(&["1 applies"])
        .stdout;
    let kept = snapshot(&github.cache())
        .into_keys()
        .find(|path| path.ends_with("RELEASES"))
        .unwrap();
    let kept = github.cache().join(kept);
    write(&kept, "x".repeat(read(&kept).len()));
    assert_eq!(run(&github, &scope, &["half"]).ok().stdout, expected);
    std::fs::remove_file(kept).unwrap();
    assert_eq!(run(&github, &scope, &["half"]).ok().stdout, expected);
}
