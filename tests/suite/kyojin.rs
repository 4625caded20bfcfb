//! Kyojin and the SDK as derivations, and kyojin-doctor. `scripts/host-builds` runs their recipes.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::github::GitHub;
use crate::support::scopes::Scope;
use crate::support::{Outcome, PROJECT, assert_has, nix, temp, write};

tests! {
    [Python] => [the_doctor_says_what_is_lacking],
    [Nixpkgs] => [there_is_one_torch_and_the_rest_stays_cached, swapping_the_jit_compiler_rebuilds_only_the_launchers, it_can_be_repinned],
}

fn there_is_one_torch_and_the_rest_stays_cached() {
    let view = nix::eval_file("kyojin/python-modules");
    assert_eq!(view, json!([true, 1, true]));
}

fn swapping_the_jit_compiler_rebuilds_only_the_launchers() {
    let before = crate::shards_nix::closure("pkgs.kyojin");
    let sdk = crate::shards_nix::closure("pkgs.rocm-sdk");
    let after = crate::shards_nix::closure("pkgs.kyojin.override { jitSdk = pkgs.rocm-sdk; }");
    let new: Vec<&str> = after
        .iter()
        .filter(|path| !before.contains(path) && !sdk.contains(path))
        .map(|path| &path[33..])
        .collect();
    assert!(
        matches!(new[..], [only] if only.starts_with("kyojin-")),
        "{new:?}"
    );
    let has_sdk = |closure: &[String]| closure.iter().any(|path| path.contains("rocm-sdk"));
    assert!(has_sdk(&after) && !has_sdk(&before));
}

fn it_can_be_repinned() {
    let (github, scope) = (GitHub::start(), Scope::flake());
    github
        .repo("Yamz-Labs/kyojin")
        .releases(&["v1.3", "v1.99.0"]);
    for (arguments, version) in [
        (&["kyojin", "--to", "v1.3"][..], "1.3"),
        (&["kyojin"], "1.99.0"),
    ] {
        github.update(&scope.dir, arguments).ok();
        let view = nix::eval(&nix::with_overlay(
            scope.top.path(),
            "with pkgs.kyojin; [ version engine.src.url ]",
        ));
        assert_eq!(view[0], version);
        assert_has(
            view[1].as_str().unwrap(),
            &[&github
                .repo("Yamz-Labs/kyojin")
                .commit_of(&format!("v{version}"))],
        );
    }
}

fn the_doctor_says_what_is_lacking() {
    const GIB: u64 = 1 << 30;
    let (node, gtt) = (
        "sys/class/kfd/kfd/topology/nodes/1/properties",
        "sys/class/drm/renderD128/device/mem_info_gtt_total",
    );
    let sound = [
        ("dev/kfd", String::new()),
        ("dev/dri/renderD128", String::new()),
        ("proc/sys/kernel/osrelease", "7.1.0-rc2".into()),
        ("proc/meminfo", "MemTotal: 130000000 kB".into()),
        (
            node,
            "gfx_target_version 110501\ndrm_render_minor 128\n".into(),
        ),
        (gtt, (110 * GIB).to_string()),
    ];
    for (path, content, expected) in [
        ("unrelated", Some(String::new()), &[][..]),
        ("dev/kfd", None, &["/dev/kfd", "modprobe amdgpu"]),
        (
            node,
            Some("gfx_target_version 90010\n".into()),
            &["gfx90a", "only on Strix Halo"],
        ),
        (
            "proc/sys/kernel/osrelease",
            Some("6.9.12".into()),
            &["Linux 6.18 or later"],
        ),
        (
            gtt,
            Some((62 * GIB).to_string()),
            &["62.0 GiB", "ttm.pages_limit=27000832"],
        ),
        (
            "sys/module/ttm/parameters/pages_limit",
            Some("262144".into()),
            &["1.0 GiB"],
        ),
    ] {
        let root = temp();
        sound
            .iter()
            .filter(|(own, _)| *own != path)
            .for_each(|(own, text)| write(root.path().join(own), text));
        content
            .into_iter()
            .for_each(|text| write(root.path().join(path), text));
        let mut doctor = Command::new("python3");
        doctor
            .arg(format!("{PROJECT}/pkgs/kyojin/doctor.py"))
            .args(["--json", "--root"])
            .arg(root.path())
            .env_remove("HSA_OVERRIDE_GFX_VERSION");
        let report = Outcome::of(&mut doctor)
            .exits(i32::from(!expected.is_empty()))
            .json();
        let lacking = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["ok"] == false);
        assert_has(&Value::from_iter(lacking.cloned()).to_string(), expected);
    }
}
