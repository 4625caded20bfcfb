//! The printed commands and NixOS settings evaluate as they stand.

use std::process::Command;

use serde_json::{Value, json};

use super::host::Host;
use crate::flake::nixos::{failed_assertions, view};
use crate::support::{Outcome, PROJECT, assert_has, nix, read};

tests! {
    [Python, Nixpkgs] => [
        for_each_gpu_alone,
        for_hosts_where_one_kind_of_gpu_computes,
        for_kyojin_with_any_size_of_model,
        for_gpus_of_several_names,
        with_any_name_for_the_flake,
    ],
}

/// The expression for what a shell would make Nix run, with `get_flake` as `builtins.getFlake`.
fn program_of(line: &Value, get_flake: &str) -> String {
    let script = format!(
        r#"nix() {{ printf '%s\n' "$@"; }}; {}"#,
        line.as_str().unwrap()
    );
    let words = Outcome::of(Command::new("sh").args(["-c", &script]))
        .ok()
        .stdout;
    match Vec::from_iter(words.lines())[..] {
        ["run", "--impure", "--expr", set, attribute, ..] => {
            format!("(let builtins.getFlake = {get_flake}; in {set}).{attribute}")
        }
        ["run", installable, ..] => installable.replace(".#", "flake.legacyPackages.x86_64-linux."),
        _ => panic!("{line} is no `nix run`"),
    }
}

#[track_caller]
fn assert_evaluates(host: &Host, arguments: &[&str]) {
    let outcome = host.examine(&[&["--json"], arguments].concat());
    let report = outcome.json();
    for field in ["selftests", "commands"] {
        for line in report[field]
            .as_array()
            .filter(|lines| !lines.is_empty())
            .unwrap()
        {
            assert!(line.as_str().unwrap().starts_with("nix run "), "{line}");
            let derivation = nix::eval_flake(&format!("{}.drvPath", program_of(line, "_: flake")));
            assert_has(derivation.as_str().unwrap(), &[".drv"]);
        }
    }
    let settings = report["nixos"].as_str().unwrap();
    assert!(!settings.contains("VISIBLE_DEVICES"), "{settings}");
    assert_eq!(failed_assertions(settings), json!([]), "{settings}");
    let installed = view(settings, "toString config.environment.systemPackages");
    assert_has(installed.as_str().unwrap(), &["-rocminfo-"]);
}

fn for_each_gpu_alone() {
    let table: Value = serde_json::from_str(&read(format!("{PROJECT}/pkgs/gpus.json"))).unwrap();
    let supported = table["gpus"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|gpu| gpu["scope"] == true);
    let version = |gpu: &Value| {
        let name = gpu["name"].as_str().unwrap();
        let (major, rest) = name["gfx".len()..].split_at(name.len() - "gfx".len() - 2);
        let rest = u32::from_str_radix(rest, 16).ok()?;
        Some(major.parse::<u32>().ok()? * 10_000 + rest / 16 * 100 + rest % 16)
    };
    let versions = Vec::from_iter(supported.filter_map(version));
    assert!(versions.len() >= 28, "{versions:?}");
    for version in versions {
        assert_evaluates(&Host::new(124).gpu(version, 8), &[]);
    }
}

fn for_hosts_where_one_kind_of_gpu_computes() {
    let older_kernel = Host::strix_halo()
        .put("proc/sys/kernel/osrelease", "6.14.0-1018-oem")
        .property("cwsr_size", 19_185_664);
    let hosts: [(Host, &[&str]); 9] = [
        (
            Host::strix_halo()
                .page_limit("ttm", 62)
                .page_limit("amdttm", 120),
            &["--model-gb", "80"],
        ),
        (
            Host::strix_halo()
                .page_limit("ttm", 120)
                .page_limit("amdttm", 62),
            &["--model-gb", "80"],
        ),
        (older_kernel, &[]),
        (Host::desktop().without("dev/dri/renderD128"), &[]),
        (Host::desktop().export("CUDA_VISIBLE_DEVICES", "-1"), &[]),
        (Host::desktop().export("HIP_VISIBLE_DEVICES", "1"), &[]),
        (
            Host::new(32).gpu(90_006, 32).gpu(100_306, 1),
            &["--model-gb", "20"],
        ),
        (
            Host::new(128).gpu(110_000, 24).gpu(110_000, 24),
            &["--model-gb", "40"],
        ),
        (Host::strix_halo().gpu(120_001, 16), &["--kyojin"]),
    ];
    for (host, arguments) in hosts {
        assert_evaluates(&host, arguments);
    }
}

fn for_kyojin_with_any_size_of_model() {
    for gb in ["0", "30", "57.5", "100"] {
        assert_evaluates(
            &Host::new(62).gpu(110_501, 1),
            &["--kyojin", "--model-gb", gb],
        );
    }
}

fn for_gpus_of_several_names() {
    let hosts: [(Host, &[&str]); 4] = [
        (Host::new(62).gpu(120_000, 16).gpu(120_001, 16), &[]),
        (Host::desktop().gpu(120_001, 16), &["--model-gb", "35"]),
        (Host::strix_halo().gpu(120_001, 16), &[]),
        (
            Host::new(32).gpu(90_006, 32).gpu(120_001, 16),
            &["--model-gb", "40"],
        ),
    ];
    for (host, arguments) in hosts {
        assert_evaluates(&host, arguments);
    }
}

fn with_any_name_for_the_flake() {
    let host = Host::desktop().gpu(120_001, 16);
    let echo = "url: { legacyPackages.x86_64-linux.forGpuTargets = _: { llama-cpp = url; }; }";
    let odd = r#"/it's "a" ${b}\c"#;
    for (flake, url) in [
        ("github:owner/name", "github:owner/name".to_owned()),
        (odd, odd.to_owned()),
        ("./sub", format!("{PROJECT}/sub")),
        ("path:.?dir=sub", format!("path:{PROJECT}?dir=sub")),
    ] {
        let report = host.examine(&["--json", "--flake", flake]).ok().json();
        assert_eq!(nix::eval(&program_of(&report["commands"][0], echo)), url);
    }
}
