//! `check`

use crate::support::scopes::{OLD_HASH, Scope, in_monorepo, recipe, rocm_modules};
use crate::support::{Outcome, PROJECT, replace_in, tool, write};

tests! {
    [] => [our_scope_is_clean, every_fault_is_found_at_once, findings_can_be_allowed, annotations_are_escaped, faults_of_this_flakes_kind_are_found],
    [Nixpkgs] => [nixpkgs_set_has_its_known_faults],
}

fn found(outcome: &Outcome) -> Vec<String> {
    let line = |finding: &serde_json::Value| {
        format!(
            "{} {}",
            finding["code"].as_str().unwrap(),
            finding["file"].as_str().unwrap()
        )
    };
    outcome.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn our_scope_is_clean() {
    assert_eq!(
        found(&Outcome::of(tool().args(["check", "--json"]).current_dir(PROJECT)).ok()),
        [""; 0]
    );
}

fn faulty() -> Scope {
    let with = |name: &'static str, arguments: &str, attributes: &str| {
        let text = in_monorepo("systems", name).replace(OLD_HASH, &format!("sha256-{name}1="));
        (
            name,
            text.replace("{ stdenv,", &format!("{{ lib, {arguments} stdenv,"))
                .replace("})\n", &format!("{attributes}\n}})\n")),
        )
    };
    let scope = Scope::inline(&[
        with(
            "clr",
            "localGpuTargets ? null,",
            "passthru = { inherit localGpuTargets; };",
        ),
        with(
            "follows",
            "clr,",
            "cmakeFlags = [ \"-DGPU_TARGETS=${toString clr.localGpuTargets}\" ]; patches = [ ./used.patch ];",
        ),
        with(
            "fixed",
            "",
            "cmakeFlags = [ \"-DGPU_TARGETS=gfx90a;gfx942\" ];",
        ),
        with("empty", "gpuTargets ? [ ],", ""),
        with(
            "outside",
            "rocmPackages,",
            "buildInputs = [ rocmPackages.clr ];",
        ),
        with("ping", "pong,", "buildInputs = [ pong ];"),
        with("pong", "ping,", "buildInputs = [ ping ];"),
        with("lost", "", "patches = [ ./gone.patch ]; # ./stray.patch"),
        with("rooted", "", "sourceRoot = \"source/projects/elsewhere\";"),
        with("typo", "", "buildInputs = [ lib.versions.major.x ];"),
        ("behind", recipe("behind", "6.3.3", "")),
        ("twin", recipe("twin", "7.2.3", "")),
        ("fake", recipe("fake", "7.2.3", "").replace(OLD_HASH, "")),
        (
            "short",
            with(
                "short",
                "",
                "env.PATCH = lib.versions.patch finalAttrs.version;",
            )
            .1
            .replace("7.2.3", "1.2")
            .replace("rocm-", "v")
            .replace("systems", "own"),
        ),
    ]);
    replace_in(
        scope.dir.join("default.nix"),
        "  clr =",
        "gfx1151 = self.overrideScope (_: prev: { clr = prev.clr.override { localGpuTargets = [ \"gfx1151\" ]; }; });\n  clr =",
    );
    for file in ["follows/used.patch", "lost/stray.patch", "README.md"] {
        write(scope.dir.join(file), "x");
    }
    scope
}

fn every_fault_is_found_at_once() {
    let scope = faulty();
    let expected = [
        "off-release behind",
        "shared-hash behind",
        "fixed-targets empty",
        "placeholder-hash fake",
        "fixed-targets fixed",
        "missing-file lost",
        "unused-file lost/stray.patch",
        "outside-member outside",
        "cycle ping",
        "source-root rooted",
        "short-version short",
        "shared-hash twin",
        "evaluation-error typo",
    ];
    let mut lines = found(&scope.run(&["check", "--json"]).exits(1))
        .iter()
        .map(|line| line.replace("/default.nix", ""))
        .collect::<Vec<_>>();
    lines[..2].sort();
    assert_eq!(lines, expected);
    scope.run(&["check"]).prints(&[
        "error[cycle]: these packages need each other: ping -> pong -> ping",
        "patches = [ ./gone.patch ]",
        "mend: ",
        "# rocm-scope: allow cycle ping",
    ]);
}

fn findings_can_be_allowed() {
    let scope = faulty();
    replace_in(
        scope.recipe("fixed"),
        "{ lib,",
        "# rocm-scope: allow fixed-targets\n{ lib,",
    );
    replace_in(
        scope.dir.join("default.nix"),
        "{ lib,",
        "# rocm-scope: allow unused-file stray.patch, no: allow it\n# rocm-scope: allow cycle ping because\n{ lib,",
    );
    let outcome = scope.run(&[
        "check",
        "--json",
        "--allow",
        "shared-hash",
        "--allow",
        "off-release:twin",
    ]);
    assert_eq!(outcome.json()["allowed"], 4);
    assert!(found(&outcome).contains(&"fixed-targets empty/default.nix".into()));
    scope.run(&["check", "--allow", "cycles"]).exits(2);
}

fn annotations_are_escaped() {
    let scope = Scope::of_file("{ }");
    write(scope.dir.join("a,b:\n::c.patch"), "x");
    let outcome = Outcome::of(
        tool()
            .args(["check", "--format", "github", "--scope", "scope"])
            .current_dir(scope.top.path()),
    )
    .exits(1);
    assert!(
        outcome
            .stdout
            .starts_with("::error file=scope/a%2Cb%3A%0A%3A%3Ac.patch,line=1,title=unused-file::")
            && outcome.stdout.lines().count() == 1,
        "{}",
        outcome.stdout
    );
}

fn faults_of_this_flakes_kind_are_found() {
    let scope = Scope::flake();
    let mut pins = scope.pins();
    pins["half"]["tag"] = "rocm-7.2.3".into();
    pins["rocrand"]["root"] = "projects/hiprand".into();
    write(
        scope.dir.join("sources.json"),
        format!("{:#}", serde_json::json!({ "format": 1, "pins": pins })),
    );
    write(scope.recipe("extra"), recipe("extra", "1.0", ""));
    assert_eq!(
        found(&scope.run(&["check", "--json"])),
        [
            "stale-file default.nix",
            "off-release sources.json",
            "source-root sources.json"
        ]
    );
}

/// Each was read, in the nixpkgs of July 2026. A later nixpkgs may have mended some.
fn nixpkgs_set_has_its_known_faults() {
    let lines = found(&Outcome::of(
        tool()
            .args(["check", "--json", "--scope"])
            .arg(rocm_modules()),
    ));
    let takes_top_level =
        crate::support::read(rocm_modules().join("rocprof-trace-decoder/default.nix"))
            .contains("  rocmPackages,");
    assert_eq!(
        lines.contains(&"outside-member rocprof-trace-decoder/default.nix".into()),
        takes_top_level
    );
    // Its data names a script, which names this file.
    assert!(!lines.contains(&"unused-file release-attrPaths-gen.nix".into()));
    let plausible = [
        "fixed-targets",
        "off-release",
        "outside-member",
        "unused-file",
    ];
    assert!(
        lines.len() < 12
            && lines
                .iter()
                .all(|line| plausible.iter().any(|code| line.starts_with(code))),
        "{lines:#?}"
    );
}
