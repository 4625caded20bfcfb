//! What the builders give a recipe, and how overrides reach it.

use serde_json::json;

use crate::support::{assert_has, nix};
use crate::whole_set::paths;

tests! {
    [Nixpkgs] => [
        each_package_has_its_stdenv,
        update_scripts_call_the_tool,
        overriding_a_member_changes_exactly_its_dependents,
    ],
}

fn each_package_has_its_stdenv() {
    let compilers = nix::eval_flake(
        "map (name: rocm.${name}.stdenv.cc.pname) [ \"half\" \"clr\" \"rocm-core\" \"amdsmi\" \"tensile\" ]",
    );
    assert_eq!(compilers, json!(["rocm-toolchain", "rocm-toolchain", "gcc-wrapper", "gcc-wrapper", "gcc-wrapper"]));
    assert_eq!(
        nix::eval_flake(
            "with rocm.rocm-core.overrideAttrs { version = \"10.1\"; }; [ ROCM_VERSION ROCM_LIBPATCH_VERSION ]"
        ),
        json!(["10.1.0", "100100"])
    );
}

fn update_scripts_call_the_tool() {
    let found = nix::eval_flake(
        "{ tool = lib.getExe pkgs.rocm-scope; install = pkgs.rocm-scope.postInstall; scripts = map (package: package.updateScript)
           [ rocm.clr rocm.half rocm.rocblas rocm.composable_kernel rocm.hiprt pkgs.kyojin pkgs.rocm-sdk ]; }",
    );
    let named = ["", "", "", "", "hiprt", "kyojin", "rocm-sdk"];
    let expected = named.map(|name| {
        Vec::from_iter([found["tool"].as_str().unwrap(), "update"].into_iter().chain(name.split_whitespace()))
    });
    assert_eq!(found["scripts"], json!(expected));
    assert_has(found["install"].as_str().unwrap(), &["installManPage", "installShellCompletion"]);
}

fn overriding_a_member_changes_exactly_its_dependents() {
    let before = paths("rocm.gfx1151");
    for member in ["rocm-core", "rocprim", "rocblas_base", "half"] {
        let after = paths(&format!(
            "(rocm.overrideScope (_: prev: {{ {member} = prev.{member}.overrideAttrs {{ changed = true; }}; }})).gfx1151"
        ));
        let old = before[member].as_str().unwrap();
        assert_ne!(after[member], old);
        let new_closure = nix::requisites(after.values().map(|path| path.as_str().unwrap()));
        assert!(!new_closure.iter().any(|path| path == old), "something still uses the old {member}");
        assert_eq!(after["rocm-toolchain"], before["rocm-toolchain"]);
    }
}
