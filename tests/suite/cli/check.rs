//! `check` on real scopes.

use crate::support::scopes::rocm_modules;
use crate::support::{Outcome, PROJECT, tool};

tests! {
    [] => [our_scope_is_clean],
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
