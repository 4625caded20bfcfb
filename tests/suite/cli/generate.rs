//! `generate` on this flake.

use serde_json::json;

use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, nix, replace_in, tool, write};

tests! {
    [] => [
        the_committed_files_are_current,
    ],
    [Nixpkgs] => [odd_names_stay_data],
}

fn the_committed_files_are_current() {
    Outcome::of(tool().args(["generate", "--check"]).current_dir(PROJECT)).ok();
}

fn odd_names_stay_data() {
    let odd = "a \"b\" ${c} ''\\";
    let scope = Scope::flake();
    write(scope.recipe(odd), "{ }: { found = true; }");
    replace_in(
        scope.dir.join("scope.toml"),
        "\ntargets = [",
        &format!("\ntargets = [{}, ", json!(format!("gfx {odd}"))),
    );
    scope.run(&["generate"]).ok();
    let body = r#"[ (lib.head rocm.allGpuTargets) rocm.${lib.removePrefix "gfx " (lib.head rocm.allGpuTargets)}.found ]"#;
    assert_eq!(
        nix::eval(&nix::with_overlay(scope.top.path(), body)),
        json!([format!("gfx {odd}"), true])
    );
}
