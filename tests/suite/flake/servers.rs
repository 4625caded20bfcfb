//! nixpkgs' `services.ollama` and `services.llama-cpp` under `hardware.rocm`. `scripts/host-builds systemd` runs the units.

use serde_json::{Value, json};

use crate::support::{assert_has, nix};

tests! {
    [Nixpkgs] => [
        they_get_the_gpu_builds_and_wait_for_the_driver,
        the_users_package_and_filter_win,
        the_scope_can_be_given_to_ollama_and_blender,
    ],
}

const DESKTOP: &str = r#"hardware.rocm = { enable = true; gpus = [ "gfx1036" "gfx1201" ]; };"#;

/// `body` for each server, with its `package` and its `unit`.
fn for_each_server(settings: &str, body: &str) -> Value {
    nix::eval_flake(&format!(
        r#"let names = [ "llama-cpp" "ollama" ];
           modules = map (name: plain.path + "/nixos/modules/services/misc/${{name}}.nix") names;
           servers.services = lib.genAttrs names (_: {{ enable = true; }});
           inherit (smallNixos (modules ++ [ flake.nixosModules.default servers {{ {settings} }} ])) config;
           ours = flake.legacyPackages.x86_64-linux.gfx1201;
         in map (name: let inherit (config.services.${{name}}) package; unit = config.systemd.services.${{name}}; in {body}) names"#
    ))
}

fn they_get_the_gpu_builds_and_wait_for_the_driver() {
    let body = r#"[ (package.drvPath == ours.${name}.drvPath) (lib.elem "modprobe@amdgpu.service" unit.after) ]"#;
    assert_eq!(
        for_each_server(DESKTOP, body),
        json!([[true, true], [true, true]])
    );
    assert_eq!(
        for_each_server("", body),
        json!([[false, false], [false, false]])
    );

    let from_source = format!(r#"imports = [ {{ {DESKTOP} }} ]; hardware.rocm.from = "source";"#);
    for check in for_each_server(&from_source, "package.ownGpusCheck")
        .as_array()
        .unwrap()
    {
        assert_has(check.as_str().unwrap(), &["gfx1201 gfx1036)"]);
    }
}

fn the_users_package_and_filter_win() {
    let own = r#"environment.variables.ROCR_VISIBLE_DEVICES = "0"; services.llama-cpp.package = plain.hello;
        services.ollama = { package = plain.hello; environmentVariables.ROCR_VISIBLE_DEVICES = "1"; };"#;
    assert_eq!(
        for_each_server(
            &format!("{DESKTOP} {own}"),
            "[ package.pname unit.environment.ROCR_VISIBLE_DEVICES ]"
        ),
        json!([["hello", "0"], ["hello", "1"]])
    );
}

fn the_scope_can_be_given_to_ollama_and_blender() {
    let view = super::nixos::view(
        DESKTOP,
        "let rocmPackages = config.hardware.rocm.packages; in [
           (plain.ollama-rocm.override { inherit rocmPackages; }).preBuild
           (plain.blender.override { inherit rocmPackages; rocmSupport = true; }).postPatch ]",
    );
    assert_has(
        &view.to_string(),
        &["BACKENDS=rocm_v7_2", "/libamdhip64.so.7", "-hiprt-gfx1201-"],
    );
}
