//! `nixosModules.default`, alone and in whole systems of real nixpkgs. They are instantiated, and not built.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, PROJECT, assert_has, nix, read, temp, write};

tests! {
    [Nixpkgs] => [
        it_changes_nothing_until_it_is_enabled,
        hardware_rocm_sets_up_the_scope,
        the_scope_can_serve_all_packages,
        the_service_is_closed_by_default,
        assertions_name_wrong_combinations,
        a_related_gpu_is_refused_under_the_general_overlay,
        a_whole_system_with_every_option_instantiates,
        the_manuals_systems_instantiate,
    ],
    [Nixpkgs, SystemdAnalyze] => [systemd_reads_the_unit_as_it_was_meant],
}

const SERVICE: &str = r#"services.kyojin = { enable = true; model = "/srv/qwen"; };"#;

#[track_caller]
fn view_with(nixos: &str, settings: &str, body: &str) -> Value {
    nix::eval_flake(&format!(
        "let inherit ({nixos} [ flake.nixosModules.default {{ {settings} }} ]) config pkgs; in {body}"
    ))
}

/// `body` with the `config` and `pkgs` of a small system.
#[track_caller]
pub fn view(settings: &str, body: &str) -> Value {
    view_with("smallNixos", settings, body)
}

#[track_caller]
pub fn failed_assertions(settings: &str) -> Value {
    view(
        settings,
        r#"lib.catAttrs "message" (lib.filter (entry: !entry.assertion) config.assertions)"#,
    )
}

fn rocm(gpus: &str, more: &str) -> String {
    format!("hardware.rocm = {{ enable = true; gpus = {gpus}; {more} }};")
}

fn it_changes_nothing_until_it_is_enabled() {
    let changed = |settings: &str| {
        nix::eval_flake(&format!(
            "let without = (smallNixos [ ]).config; twice = [ flake.nixosModules.default flake.nixosModules.default ];
               paths = map (option: option.loc) (lib.collect lib.isOption (removeAttrs (smallNixos [ ]).options [ \"_module\" ]));
               ours = (smallNixos (twice ++ [ {{ {settings} }} ])).config;
             in map lib.showOption (lib.filter (path: lib.getAttrFromPath path ours != lib.getAttrFromPath path without)
               (lib.remove [ \"boot\" \"kernelPackages\" ] paths))"
        ))
    };
    assert_eq!(changed(""), json!([]));
    assert_has(&changed(SERVICE).to_string(), &["systemd.services"]);
}

fn a_whole_system_with_every_option_instantiates() {
    let all = r#"from = "source"; replaceRocmPackages = true; opencl.enable = true; optRocm.enable = true; gpuMemoryGiB = 112;"#;
    let found = view_with(
        "nixos",
        &rocm(r#"[ "gfx1151" ]"#, all),
        "[ config.system.build.toplevel.drvPath pkgs.rocmPackages.clr.drvPath ]",
    );
    let closure = nix::requisites(found[0].as_str());
    assert!(closure.iter().any(|path| found[1] == *path));
}

fn hardware_rocm_sets_up_the_scope() {
    let all = "opencl.enable = true; optRocm.enable = true; gpuMemoryGiB = 112;";
    let body = r#"[
        config.hardware.rocm.packages.clr.localGpuTargets
        config.systemd.services.opt-rocm.serviceConfig.ExecStart
        (toString config.hardware.graphics.extraPackages)
        (toString config.boot.kernelParams)
        pkgs.rocmPackages.clr.version
        (toString config.environment.systemPackages)
    ]"#;
    for (settings, gpus, root) in [
        (
            rocm(r#"[ "gfx1151" ]"#, all),
            json!(["gfx1151"]),
            "-rocm-sdk-gfx1151-10.",
        ),
        (
            rocm(r#"[ "GFX1151" "gfx120X-all" "gfx1036" ]"#, all),
            json!(["gfx1151", "gfx1200", "gfx1201"]),
            "-rocm-sdk-multiarch-10.",
        ),
        (
            rocm(r#"[ "gfx1201" "gfx1200" ]"#, all),
            json!(["gfx1200", "gfx1201"]),
            "-rocm-sdk-gfx120X-all-10.",
        ),
        (
            rocm(
                r#"[ "gfx1201" "gfx906" ]"#,
                &format!(r#"{all} from = "source";"#),
            ),
            json!(["gfx906", "gfx1201"]),
            "-rocm-root",
        ),
    ] {
        let found = view(&settings, body);
        assert_eq!(found[0], gpus);
        for (index, part) in [
            (1, root),
            (2, "-icd"),
            (3, "ttm.pages_limit=29360128"),
            (4, "\"7."),
            (5, "-rocminfo-"),
        ] {
            assert_has(&found[index].to_string(), &[part]);
        }
    }
}

fn the_scope_can_serve_all_packages() {
    let body = "[
        (pkgs.rocmPackages.rocblas.drvPath == config.hardware.rocm.packages.rocblas.drvPath)
        (pkgs.kyojin.drvPath == flake.packages.x86_64-linux.kyojin.drvPath)
        pkgs.rocmPackages.clr.localGpuTargets
    ]";
    for from in ["binaries", "source"] {
        let settings = rocm(
            r#"[ "gfx1200" "gfx1201" ]"#,
            &format!(r#"replaceRocmPackages = true; from = "{from}";"#),
        );
        assert_eq!(
            view(&settings, body),
            json!([true, true, ["gfx1200", "gfx1201"]])
        );
    }

    let own = "nixpkgs.overlays = [ flake.overlays.default (final: _: { rocmPackages_10-bin = final.rocmPackages_10_2-bin; }) ];";
    for more in ["", "replaceRocmPackages = true;"] {
        let settings = rocm(r#"[ "gfx1201" ]"#, more) + own;
        assert_eq!(
            view(&settings, "config.hardware.rocm.packages.rocblas.version"),
            "10.2.0"
        );
    }
}

fn the_service_is_closed_by_default() {
    let body = r#"{
        inherit (config.systemd.services.kyojin.serviceConfig) ExecStart IPAddressAllow IPAddressDeny;
        ports = config.networking.firewall.allowedTCPPorts;
        torch = config.services.kyojin.package.torch.version;
        flakes = config.services.kyojin.package == flake.packages.x86_64-linux.kyojin;
        inherit (config) warnings;
    }"#;
    let alone = view(SERVICE, body);
    assert_has(
        alone["ExecStart"].as_str().unwrap(),
        &[r#"/bin/kyojin-serve-qwen" "--model" "/srv/qwen" "--host" "127.0.0.1" "--port" "8000""#],
    );
    assert_eq!(
        [&alone["ports"], &alone["flakes"]],
        [&json!([]), &json!(true)]
    );
    assert_eq!(
        [&alone["IPAddressDeny"], &alone["IPAddressAllow"]],
        [&json!("any"), &json!(["localhost"])]
    );
    assert_has(&alone["warnings"].to_string(), &["gpuMemoryGiB"]);
    let limit = r#"boot.extraModprobeConfig = "options ttm pages_limit=31457280";"#;
    assert_eq!(
        view(&[SERVICE, limit].concat(), "config.warnings"),
        json!([])
    );

    let open = r#"services.kyojin = { address = "::"; port = 81; openFirewall = true; allowedAddresses = [ "fd00::/8" ]; };"#;
    let older_kernel = "imports = [ ({ pkgs, ... }: { boot.kernelPackages = pkgs.linuxKernel.packages.linux_6_12; }) ];";
    let on_binaries = view(
        &[
            SERVICE,
            open,
            older_kernel,
            &rocm(r#"[ "gfx1151" ]"#, "gpuMemoryGiB = 112;"),
        ]
        .concat(),
        body,
    );
    assert_eq!(on_binaries["ports"], json!([81]));
    assert_eq!(
        on_binaries["IPAddressAllow"],
        json!(["localhost", "fd00::/8"])
    );
    assert_has(&on_binaries["torch"].to_string(), &["+rocm10."]);
    assert!(
        matches!(&on_binaries["warnings"].as_array().unwrap()[..], [only] if only.to_string().contains("6.18.4"))
    );
}

fn assertions_name_wrong_combinations() {
    let strix = |more| rocm(r#"[ "gfx1151" ]"#, more);
    let service = |more: &str| format!("{SERVICE} services.kyojin.{more};");
    let cases = [
        (
            rocm("[ ]", "replaceRocmPackages = true;"),
            "hardware.rocm.gpus is empty",
        ),
        (rocm(r#"[ "gfx1115" ]"#, ""), "no GPU: gfx1115"),
        (rocm(r#"[ "gfx906" ]"#, ""), "no binaries for gfx906"),
        (
            strix("gpuMemoryGiB = 96;")
                + r#"boot.extraModprobeConfig = "options amdgpu dc=1 gttsize=65536";"#,
            "amdgpu.gttsize=65536",
        ),
        (
            strix("optRocm.enable = true;")
                + r#"systemd.tmpfiles.rules = [ "L+ /opt/rocm/hip - - - - /x" ];"#,
            "both make /opt/rocm",
        ),
        (
            strix("gpuMemoryGiB = 96;") + r#"boot.kernelParams = [ "amdgpu.gttsize=1" ];"#,
            "amdgpu.gttsize=1",
        ),
        (
            strix("opencl.enable = true;") + "hardware.amdgpu.opencl.enable = true;",
            "two drivers",
        ),
        (
            strix("optRocm.enable = true;")
                + r#"systemd.tmpfiles.rules = [ "L+  /opt/rocm - - - - /x" ];"#,
            "both make /opt/rocm",
        ),
        (
            strix("") + r#"nixpkgs.hostPlatform = "aarch64-linux";"#,
            "x86_64-linux only",
        ),
        (
            "services.kyojin.enable = true;".to_owned(),
            "must be the absolute path",
        ),
        (
            SERVICE.replace("/srv/qwen", "~/qwen"),
            "must be the absolute path",
        ),
        (rocm(r#"[ "gfx1201" ]"#, "") + SERVICE, "only on gfx1151"),
        (
            service("openFirewall = true"),
            "of no use on the address 127.0.0.1",
        ),
        (service(r#"address = "0.0.0.0""#), "Name its clients"),
        (
            strix("gpuMemoryGiB = 8;") + SERVICE,
            "is 8, but Kyojin's model alone takes 89 GiB",
        ),
        (
            service(r#"environment = { HF_TOKEN = "x"; EXL3_MAX_TOKENS = "9"; }"#),
            "has HF_TOKEN, which every user could read",
        ),
        (
            service(r#"environmentFile = builtins.toFile "secrets" """#),
            "outside the Nix store",
        ),
        (
            service(r#"extraArgs = [ "--port=1" "--model-id" ]"#),
            "has --port=1. Use",
        ),
        (
            service(r#"environment.HSA_OVERRIDE_GFX_VERSION = "11.0.0""#),
            "another GPU",
        ),
    ];
    for (settings, message) in &cases {
        assert_has(&failed_assertions(settings).to_string(), &[message]);
    }
    assert_eq!(failed_assertions(&(strix("") + SERVICE)), json!([]));
    let too_old = view(
        &rocm(r#"[ "gfx803" ]"#, r#"from = "source";"#),
        "config.warnings",
    );
    assert_has(
        &too_old.to_string(),
        &["AMD does not build ROCm 10 for gfx803"],
    );
    // NixOS shows the assertion only if nothing asks for the scope before it.
    let asked = "[ config.environment.systemPackages config.nixpkgs.overlays ]";
    assert_eq!(view(&cases[0].0, asked), json!([[], []]));
}

fn the_manuals_systems_instantiate() {
    let page = read(format!("{PROJECT}/docs/first-token.md"));
    let blocks = Vec::from_iter(
        page.split("```nix\n")
            .skip(1)
            .map(|rest| rest.split_once("```").unwrap().0),
    );
    let [flake, llama, ollama, kyojin] = blocks[..] else {
        panic!("{blocks:?}")
    };
    for (module, unit, program) in [
        (kyojin, "kyojin", "kyojin-serve-qwen"),
        (llama, "llama-cpp", "llama-server"),
        (ollama, "ollama", "ollama serve"),
    ] {
        let directory = temp();
        for (name, text) in [
            ("flake.nix", flake),
            ("configuration.nix", "{ }"),
            ("llm.nix", module),
        ] {
            write(directory.path().join(name), text);
        }
        let outputs = format!(
            "(import {}/flake.nix).outputs {{ rocm-scope = flake; nixpkgs.lib.nixosSystem = {{ modules }}: nixos modules; }}",
            directory.path().display()
        );
        let found = nix::ask(&format!(
            "with ({outputs}).nixosConfigurations.my-host.config;
             [ system.build.toplevel.drvPath systemd.services.{unit}.serviceConfig.ExecStart warnings services.{unit}.package.drvPath ]"
        ));
        let found = found.ok().json();
        assert_has(&found[1].to_string(), &[program]);
        assert_eq!(found[2], json!([]));
        assert_has(
            &nix::requisites(found[3].as_str()).concat(),
            &["-rocm-sdk-gfx1"],
        );
    }
}

fn systemd_reads_the_unit_as_it_was_meant() {
    let settings = r#"services.kyojin = {
        enable = true;
        model = ''/home/a b/50%n: "q"'';
        extraArgs = [ "two words" "%n" "$HOME" ";" "" "line\nbreak" ];
        environment.NOTE = "%n $HOME";
    };"#;
    let found = view_with(
        "nixos",
        settings,
        r#"with config.systemd.services.kyojin.serviceConfig;
           [ config.systemd.units."kyojin.service".text builtins.storeDir "${config.services.kyojin.package}/bin/kyojin-serve-qwen"
             (builtins.head ExecStartPost) "${config.systemd.package}/bin/systemctl" ]"#,
    );
    let [unit, store, server, waiter, systemctl] =
        [0, 1, 2, 3, 4].map(|index| found[index].as_str().unwrap());

    // systemd wants the programs to exist, and they are not built.
    let directory = temp();
    let moved = |text: &str| text.replace(store, directory.path().to_str().unwrap());
    for program in [server, waiter, systemctl].map(moved) {
        write(&program, "#!/bin/sh\n");
        std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let file = directory.path().join("kyojin.service");
    let verify = |unit: &str, level| {
        write(&file, moved(unit));
        Outcome::of(
            Command::new("systemd-analyze")
                .args(["verify", "--man=no"])
                .arg(&file)
                .env("SYSTEMD_LOG_LEVEL", level),
        )
    };
    assert_eq!(verify(unit, "info").ok().stderr, "");
    assert_has(
        &verify(&unit.replace("LimitMEMLOCK", "LimitMemlock"), "info").stderr,
        &["LimitMemlock"],
    );

    // `$$` becomes `$` only as the command starts.
    verify(unit, "debug").ok().prints(&[
        r#"--model "/home/a b/50%n: \"q\"" --host 127.0.0.1 --port 8000 "two words" %n "\$\$HOME" ";" "" "line\nbreak""#,
        r#"BindReadOnlyPaths: /home/a b/50%n: "q":/home/a b/50%n: "q":rbind"#,
        r#"RequiresMountsFor: /home/a b/50%n: "q" "#,
        "Environment: NOTE=%n $HOME",
        "Environment: HOME=/var/lib/kyojin",
        "StateDirectory: kyojin",
        "User: kyojin",
        "SupplementaryGroups: render",
        "DeviceAllow: /dev/kfd rw",
        "DeviceAllow: char-drm rw",
        "LimitMEMLOCK: 18446744073709551615",
        "TimeoutStartSec: 40min",
    ]);
}

fn a_related_gpu_is_refused_under_the_general_overlay() {
    let under = |gpus: &str| {
        failed_assertions(&format!(
            "{} nixpkgs.overlays = [ flake.overlays.rocm10 ];",
            rocm(gpus, "")
        ))
    };
    assert_has(
        &under(r#"[ "gfx1035" ]"#).to_string(),
        &["without kernels for gfx1035"],
    );
    // Beside a larger GPU it only drives a display.
    assert_eq!(under(r#"[ "gfx1036" "gfx1100" ]"#), json!([]));
}
