//! What `update` leaves to real Nix: the hashes that belong to no pin, and the last word.

use std::path::PathBuf;

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, small_set};
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, write};

tests! {
    [Nixpkgs] => [
        a_sound_bump_is_checked,
        an_overlay_is_checked,
        a_package_that_never_evaluated_is_named_as_unchecked,
        a_fetch_that_changes_and_keeps_its_hash_is_refused,
        a_package_that_would_no_longer_evaluate_is_refused,
    ],
    [Nixpkgs, CurlAndZstd] => [hashes_of_no_pin_are_renewed_in_order, a_fetch_that_nix_cannot_renew_stops_the_bump],
}

struct Bump {
    github: GitHub,
    scope: Scope,
    nixpkgs: PathBuf,
}

impl Bump {
    fn new() -> Self {
        let (github, scope) = small_set(&["rocm-7.3.0"]);
        Self {
            github,
            scope,
            nixpkgs: nix::nixpkgs().to_owned(),
        }
    }

    fn with_extra(recipe: &str) -> Self {
        let bump = Self::new();
        write(bump.scope.recipe("extra"), recipe);
        replace_in(
            bump.scope.dir.join("default.nix"),
            "})",
            "  extra = self.callPackage ./extra { };\n})",
        );
        bump
    }

    fn with_fixture(name: &str) -> Self {
        Self::with_extra(&read(nix::expression_file(&format!("update/{name}"))))
    }

    /// With the fixture `renewed`, whose fetches Nix can build here.
    fn with_data() -> Self {
        let mut bump = Self::with_fixture("renewed");
        bump.nixpkgs = bump.scope.top.path().join("host-nixpkgs.nix");
        write(&bump.nixpkgs, nix::host_nixpkgs());
        for (mark, text) in [
            ("@url@", bump.github.url.clone()),
            ("@data@", bump.hash_of("old data")),
            ("@vendored@", bump.hash_of("OLD DATA")),
        ] {
            replace_in(bump.scope.recipe("extra"), mark, &text);
        }
        bump
    }

    fn hash_of(&self, text: &str) -> String {
        let file = self.scope.top.path().join("to-hash");
        write(&file, text);
        nix::hash("file", &file)
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        let mut update = self.github.command("update", &self.scope.dir, arguments);
        Outcome::of(nix::provide(&mut update).env("NIXPKGS", &self.nixpkgs))
    }

    #[track_caller]
    fn assert_is_refused(&self, parts: &[&str]) {
        let before = snapshot(&self.scope.dir);
        self.run(&[]).fails(parts);
        assert_eq!(snapshot(&self.scope.dir), before);
    }

    #[track_caller]
    fn assert_moves_without_the_check(&self) {
        self.run(&["--no-nix-check"])
            .ok()
            .prints(&["Not instantiated with Nix: --no-nix-check is given."]);
        assert_eq!(self.scope.source("half", "rev"), "rocm-7.3.0");
    }
}

fn a_sound_bump_is_checked() {
    let report = Bump::new().run(&["--json"]).ok().json();
    assert_eq!(
        report["nix_check"],
        json!({ "checked": 3, "unchecked": [], "off": null })
    );
}

fn an_overlay_is_checked() {
    let bump = Bump::new();
    write(
        bump.scope.dir.join("default.nix"),
        "final: _: { half = final.callPackage ./half { }; clr = final.callPackage ./clr { }; }",
    );
    bump.run(&[])
        .ok()
        .prints(&["Instantiated with Nix, before and after: 2 packages."]);
}

fn a_package_that_never_evaluated_is_named_as_unchecked() {
    Bump::with_extra("{ zlib }: zlib.newer")
        .run(&[])
        .ok()
        .prints(&[
            "Instantiated with Nix, before and after: 3 packages.",
            "Not instantiated, since Nix did not evaluate them before either: extra.",
        ]);
}

fn a_fetch_that_changes_and_keeps_its_hash_is_refused() {
    let bump = Bump::with_fixture("hash-in-nixpkgs");
    bump.assert_is_refused(&["keep their hash", "hello-7.3.0.tar.gz", "--no-nix-check"]);
    bump.assert_moves_without_the_check();
}

fn a_package_that_would_no_longer_evaluate_is_refused() {
    let bump = Bump::with_fixture("breaks-in-nixpkgs");
    let place = format!("{}:", bump.scope.recipe("extra").display());
    bump.assert_is_refused(&["no longer evaluate extra", "'newer' missing", &place]);
    bump.assert_moves_without_the_check();
}

fn hashes_of_no_pin_are_renewed_in_order() {
    let bump = Bump::with_data();
    let repo = bump.github.repo("ROCm/half");
    write(repo.asset_path("rocm-7.3.0", "data.txt"), "new data");
    bump.run(&[]).ok().prints(&[
        "Hashes renewed by Nix:\n- extra.data in extra/default.nix\n- extra.vendored in",
        "Instantiated with Nix, before and after: 4 packages.",
    ]);
    assert_has(
        &read(bump.scope.recipe("extra")),
        &[
            &format!("hash = \"{}\"", bump.hash_of("new data")),
            &format!("outputHash = \"{}\"", bump.hash_of("NEW DATA")),
        ],
    );
}

fn a_fetch_that_nix_cannot_renew_stops_the_bump() {
    Bump::with_data().assert_is_refused(&["extra.data (extra/default.nix:11)", "404"]);
}
