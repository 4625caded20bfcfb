//! This flake is whole after its sources have moved, and after its binaries have.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::docs::commands::missing_attributes;
use crate::support::github::GitHub;
use crate::support::repo::Repo;
use crate::support::scopes::Scope;
use crate::support::sdk::{Setup, wheel};
use crate::support::{Outcome, PROJECT, assert_has, copy, nix, read, replace_in, snapshot, write};

tests! {
    [Nixpkgs] => [
        a_source_bump_leaves_the_binaries,
        the_binaries_move_together_or_not_at_all,
    ],
    [] => [check_names_a_manifest_that_cannot_be_read],
}

fn whole_flake() -> Scope {
    let scope = Scope::flake();
    for part in ["flake.nix", "templates"] {
        copy(format!("{PROJECT}/{part}"), scope.top.path().join(part));
    }
    scope
}

/// Those of the source scope, the binaries, the SDK, torch and Kyojin's torch. Each output of the manual evaluates.
fn releases(scope: &Scope) -> Value {
    let flake = nix::outputs_of(scope.top.path());
    assert_eq!(missing_attributes(&flake), json!([]));
    nix::eval_flake(&format!(
        "with {flake}; with legacyPackages.x86_64-linux; [ rocmPackages_10.sources.clr.pin.version rocmPackages_10-bin.gfx1201.sdk.version \
         packages.x86_64-linux.rocm-sdk.version gfx1151.pytorch.torch.version gfx1151.kyojin.torch.version ]"
    ))
}

fn a_source_bump_leaves_the_binaries() {
    let (scope, github) = (whole_flake(), GitHub::start());
    let repo = Repo::of_user(&scope.top.path().canonicalize().unwrap());
    scope.publish_pins(&github);
    scope.publish(&github, "therock-", &["therock-10.2"]);
    scope.publish(&github, "rocm-10.1", &["rocm-10.2"]);
    // Only a download by Nix could hash hipblaslt.
    let bump = || {
        let mut command = github.command(
            "bump",
            &scope.dir,
            &["--hold", "hipblaslt", "--commit", "--json", "--nixpkgs"],
        );
        let command = nix::provide(github.confine(command.arg(nix::nixpkgs())));
        Outcome::of(command.env("GIT_CONFIG_GLOBAL", "/dev/null")).json()
    };
    let report = bump();
    assert_eq!(
        report["nix_check"]["unchecked"],
        json!(["mivisionx", "mivisionx-cpu"])
    );
    // The stand-in for upstream has none of the files that the recipes change, and its repositories are alike.
    let codes = |list: &str| {
        let items = report[list].as_array().unwrap().iter();
        BTreeSet::from_iter(items.map(|item| item["code"].as_str().unwrap().to_owned()))
    };
    let of_stand_in = ["edit-fails", "patch-fails", "shared-hash"].map(str::to_owned);
    assert!(
        codes("by_hand").is_subset(&of_stand_in.into()),
        "{:?}",
        codes("by_hand")
    );
    assert!(
        codes("preexisting").contains("second-source-stays")
            && codes("preexisting").contains("unknown-source")
    );
    assert_has(
        &report["advice"].to_string(),
        &["rocm-scope update binaries --to 10.2"],
    );
    assert!(
        repo.titles("HEAD")
            .contains(&"rocmPackages_10.clr: 10.1 -> 10.2".to_owned())
    );
    assert_eq!(
        releases(&scope),
        json!([
            "10.2",
            "10.1.0",
            "10.1.0",
            "2.14.0+rocm10.1.0",
            "2.14.0+rocm10.1.0"
        ])
    );
}

fn publish_wheels(setup: &Setup, scope: &Scope) {
    let manifest: Value =
        serde_json::from_str(&read(scope.dir.join("releases/10.1.json"))).unwrap();
    for (project, file) in manifest["pytorch"]["files"].as_object().unwrap() {
        let name = file["url"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
            .replace("10.1.0", "10.2.0");
        let directory = format!("/whl-next/{project}/");
        setup.serve(
            &directory,
            format!("<a href=\"{name}\">{name}</a>").into_bytes(),
        );
        setup.serve(
            &(directory + &name),
            wheel("a.dist-info", &[("METADATA", project.as_bytes())]),
        );
    }
}

fn the_binaries_move_together_or_not_at_all() {
    let setup = Setup {
        scope: whole_flake(),
        ..Setup::new("10.2.0")
    };
    let (scope, command) = (
        &setup.scope,
        format!("update binaries --to 10.2 --sdk-url {}", setup.url),
    );
    publish_wheels(&setup, scope);
    let (page, before) = (
        setup.host.lock().unwrap().files.remove("/whl-next/triton/"),
        snapshot(&scope.dir),
    );
    setup
        .run(&command)
        .fails(&["nothing was written", "triton"]);
    assert_eq!(snapshot(&scope.dir), before);

    setup.serve("/whl-next/triton/", page.unwrap());
    setup.run(&command).ok();
    assert_eq!(
        releases(scope),
        json!([
            "10.1",
            "10.2.0",
            "10.2.0",
            "2.14.0+rocm10.2.0",
            "2.14.0+rocm10.2.0"
        ])
    );
    let moved = snapshot(&scope.dir);
    setup.take_requests();
    setup.run(&command).ok().prints(&["Nothing to move"]);
    assert_eq!(
        (snapshot(&scope.dir), setup.take_requests()),
        (moved, Vec::new())
    );
    scope.run(&["check"]).ok();
}

fn check_names_a_manifest_that_cannot_be_read() {
    let scope = Scope::flake();
    write(scope.dir.join("releases/10.2.json"), "<html>");
    replace_in(
        scope.dir.join("scope.toml"),
        "release = \"10.1\"",
        "release = \"10.3\"",
    );
    scope.run(&["check"]).exits(1).prints(&[
        "error[manifest]: expected value",
        "10.2.json:1",
        "the binaries of 10.3 have no manifest",
    ]);
}
