//! `build --since` and `--dependents`.

use serde_json::json;

use crate::support::builds::{BuildableScope, recipe, result_of, statuses};
use crate::support::{Outcome, assert_has, nix, replace_in, write};

tests! {
    [Nixpkgs] => [
        only_what_changed_is_built_and_a_grown_closure_names_its_cause,
        dependents_that_newly_fail_are_named,
    ],
}

fn only_what_changed_is_built_and_a_grown_closure_names_its_cause() {
    let set = BuildableScope::new(&[
        (
            "app",
            recipe(
                "app",
                &["inner"],
                r#"postInstall = "echo ${inner} >$out/a";"#,
            ),
        ),
        (
            "inner",
            recipe("inner", &["compiler"], r#"postInstall = "touch $out/a";"#),
        ),
        (
            "compiler",
            recipe(
                "compiler",
                &["data"],
                r#"postInstall = "echo ${data} >$out/a";"#,
            ),
        ),
        (
            "data",
            recipe(
                "data",
                &[],
                r#"postInstall = "head -c 3M /dev/zero >$out/a";"#,
            ),
        ),
    ]);
    let repo = set.repository();
    let earlier = set.build(&["--json"]).ok().json();
    set.build(&["--since", "start"])
        .ok()
        .prints(&["Nothing to build; 4 unchanged"]);

    replace_in(
        set.scope.recipe("inner"),
        "touch $out/a",
        "echo ${compiler} >$out/a",
    );
    let assert_compared = |options: &[&str]| {
        let report = set
            .build(&[&["--json", "--since", "start"], options].concat())
            .ok()
            .json();
        let (app, before) = (result_of(&report, "app"), result_of(&earlier, "app"));
        assert_eq!(
            (
                report["results"].as_array().unwrap().len(),
                &app["since"]["closure_bytes"]
            ),
            (2, &before["closure_bytes"])
        );
        let chain = app["since"]["grown_by"]
            .as_array()
            .unwrap()
            .iter()
            .map(|path| path.as_str().unwrap().rsplit('-').nth(1).unwrap());
        assert_eq!(Vec::from_iter(chain), ["app", "inner", "compiler"]);
    };
    assert_compared(&[]);
    set.build(&["--since", "start", "app"])
        .ok()
        .prints(&["(+3.00 MiB)", "app-1 → inner-1 → compiler-1"]);

    // The earlier build moves from the store to a cache.
    let (old, cache) = (
        format!(
            "{}^out",
            result_of(&earlier, "app")["derivation"].as_str().unwrap()
        ),
        format!(
            "file://{}?compression=none",
            set.beside("cache/nix").display()
        ),
    );
    Outcome::of(nix::command("nix").args(["copy", "--to", &cache, &old])).ok();
    let output = Outcome::of(nix::command("nix").args(["path-info", &old]))
        .ok()
        .stdout;
    Outcome::of(nix::command("nix-store").args(["--delete", output.trim()])).ok();
    set.build(&["--since", "start", "app"])
        .ok()
        .prints(&["With no earlier build to compare with, in the store or a cache: app."]);
    assert_compared(&["--", "--substituters", &cache]);
    assert_eq!(
        repo.git(&["status", "--short"]),
        "M scope/inner/default.nix"
    );
}

fn dependents_that_newly_fail_are_named() {
    let set = BuildableScope::new(&[
        ("blas", recipe("blas", &[], "passthru.flavour = \"a\";")),
        ("fft", recipe("fft", &[], "")),
    ]);
    set.set_overlay(
        r#"solver = final.runCommand "solver" { } "echo ${final.rocmPackages.blas} >$out";
           python.viewer = assert config.rocmSupport; final.runCommand "viewer" { } "echo ${final.rocmPackages.fft} >$out";
           picky = final.runCommand "picky" { } "echo ${final.rocmPackages.blas.flavour} ${final.rocmPackages.blas} >$out";
           hopeless = throw "never"; hopeless-too = final.hopeless;"#,
    );
    let list = json!({ "attrPaths": ["hopeless", "hopeless-too", "picky", "python.viewer", "rocmPackages.blas", "solver"] });
    write(
        set.scope.dir.join("release-attrPaths.json"),
        list.to_string(),
    );
    set.repository();
    assert_eq!(
        statuses(
            &set.build(&["--json", "--dependents", "fft"])
                .exits(1)
                .json()
        ),
        [
            "hopeless failed",
            "hopeless-too failed",
            "fft built",
            "python.viewer built"
        ]
    );

    let text = set
        .build(&["--dependents", "fft"])
        .prints(&["the same error: hopeless-too"])
        .stdout;
    assert_eq!(text.matches("error: never").count(), 1);

    replace_in(set.scope.recipe("blas"), "passthru.flavour", "flavor");
    let report = set
        .build(&["--json", "--dependents", "--since", "start"])
        .exits(1)
        .json();
    assert_eq!(
        statuses(&report),
        ["picky failed", "blas built", "solver built"]
    );
    let picky = result_of(&report, "picky");
    assert_eq!(
        json!([
            picky["change"],
            picky["dependent"],
            report["failing_before"]
        ]),
        json!(["new", true, ["hopeless", "hopeless-too"]])
    );
    assert_has(
        &picky["excerpt"].to_string(),
        &["attribute 'flavour' missing"],
    );
}
