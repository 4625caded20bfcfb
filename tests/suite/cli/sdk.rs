//! `sdk`. `scripts/host-builds` does the same with a real compiler.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::sdk::{
    Entry, Setup, sdk_files, sdk_tarball, sri, tarball, tarball_path, wheel,
};
use crate::support::{Outcome, assert_has, copy, read, snapshot, temp, tool, write};

tests! {
    [] => [
        it_fetches_once_and_checks_offline,
        the_pin_decides_and_only_our_stale_trees_go,
        a_cut_off_download_resumes,
        a_wrong_hash_installs_nothing,
        entries_that_would_escape_are_refused,
        every_layout_works,
        the_devel_root_gets_the_device_wheels_kernels,
        a_blank_library_is_named,
        runs_at_once_share_one_download,
        check_names_what_is_missing_and_makes_up_no_digest,
        env_is_quoted,
        outside_a_scope_the_built_in_pin_counts,
    ],
}

fn entries_in_store(setup: &Setup) -> usize {
    setup.store().read_dir().unwrap().count()
}

fn it_fetches_once_and_checks_offline() {
    let setup = Setup::new("10.1.0");
    setup.run("sdk path").fails(&["run `rocm-scope sdk fetch`"]);
    assert_eq!(setup.run("sdk fetch --json").ok().json()["installed"], true);
    assert_eq!(
        setup.run("sdk fetch --json").ok().json()["installed"],
        false
    );
    // The digest of "abc", from FIPS 180.
    setup.run("sdk check --compile").ok().prints(&[
        "gfx1151 kernel",
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    ]);
    assert_eq!(
        (setup.take_requests(), entries_in_store(&setup)),
        (vec![0], 1)
    );
}

fn the_pin_decides_and_only_our_stale_trees_go() {
    let setup = Setup::new("10.3.0");
    let pin = |version| setup.pin(version, &[(&tarball_path(version), sdk_tarball(version))]);
    setup.run("sdk fetch").ok();
    let (old, backup) = (
        setup.root(),
        setup.store().join("rocm-sdk-10.3.0-gfx1151-backup"),
    );
    copy(&old, &backup);
    pin("10.4.0");
    setup
        .run("sdk env")
        .fails(&["10.4.0 for gfx1151, is not in"]);
    setup.run("sdk fetch --keep-stale").ok();
    for version in ["10.3.0", "10.4.0"] {
        pin(version);
        assert_eq!(read(setup.root().join(".info/version")), version);
    }
    assert_eq!(
        setup.run("sdk fetch --json").ok().json()["removed"],
        serde_json::json!([old])
    );
    assert!(!old.exists() && backup.join("bin/hipcc").exists());
}

fn a_cut_off_download_resumes() {
    for ignores_ranges in [false, true] {
        let setup = Setup::new("10.1.0");
        setup.host.lock().unwrap().breaks_at = Some(1000);
        setup.run("sdk fetch").fails(&["cut off"]);
        setup.run("sdk path").exits(1);
        let mut host = setup.host.lock().unwrap();
        (host.breaks_at, host.ignores_ranges) = (None, ignores_ranges);
        drop(host);
        setup.run("sdk fetch").ok();
        assert_eq!(setup.take_requests(), [0, 1000, 1000, 1000, 1000]);
    }
    // What is left of a download may be damaged, or too long.
    for damage in [vec![7; 10], vec![7; 99_999]] {
        let setup = Setup::new("10.1.0");
        setup.host.lock().unwrap().breaks_at = Some(1);
        setup.run("sdk fetch").exits(1);
        let left = snapshot(&setup.store());
        assert!(!left.is_empty());
        left.keys()
            .for_each(|name| write(setup.store().join(name), &damage));
        setup.host.lock().unwrap().breaks_at = None;
        setup.run("sdk fetch").ok();
    }
}

fn a_wrong_hash_installs_nothing() {
    let setup = Setup::new("10.1.0");
    setup.run("sdk fetch").ok();
    let old = setup.root();
    setup.pin("10.2.0", &[("/new.tar.gz", sdk_tarball("10.2.0"))]);
    setup.serve("/new.tar.gz", b"<html>".to_vec());
    setup
        .run("sdk fetch")
        .fails(&[&sri(b"<html>"), "nothing was installed"]);
    assert!(old.exists() && entries_in_store(&setup) == 1);
}

fn entries_that_would_escape_are_refused() {
    let outside = temp();
    let absolute = format!("{}/file", outside.path().display());
    for archive in [
        tarball(&[Entry::File("../file", b"x")]),
        tarball(&[Entry::File(&absolute, b"x")]),
        tarball(&[
            Entry::Symlink("out", outside.path().to_str().unwrap()),
            Entry::File("out/file", b"x"),
        ]),
        tarball(&[Entry::Symlink("lib/up", "../..")]),
        tarball(&[
            Entry::Symlink("a/b/top", "../.."),
            Entry::Symlink("up", "a/b/top/.."),
        ]),
        tarball(&[Entry::Symlink("loop", "loop")]),
        tarball(&[Entry::HardLink("copy", "../../other")]),
        wheel("..", &[("file", b"x")]),
    ] {
        let setup = Setup::new("10.1.0");
        setup.pin("10.1.0", &[("/sdk", archive)]);
        setup
            .run("sdk fetch")
            .fails(&["would escape the destination"]);
        // Only the download is left.
        assert_eq!(
            (entries_in_store(&setup), snapshot(outside.path()).len()),
            (1, 0)
        );
    }
}

fn every_layout_works() {
    let files = sdk_files("10.1.0");
    let names = files.map(|(name, _)| format!("./rocm/{name}"));
    let mut enclosed: Vec<Entry<'_>> = names
        .iter()
        .zip(files)
        .map(|(name, (_, data))| Entry::File(name, data))
        .collect();
    enclosed.extend([
        Entry::Symlink("rocm/amdgcn", "lib/llvm/amdgcn"),
        Entry::HardLink("rocm/bin/hipconfig", "rocm/bin/hipcc"),
    ]);
    let links = tarball(&[
        Entry::Symlink("_rocm_sdk_devel/bin", "../_rocm_sdk_core/bin"),
        Entry::Symlink("_rocm_sdk_devel/lib", "../_rocm_sdk_core/lib"),
    ]);
    let core = ("/core.whl", wheel("_rocm_sdk_core", &files));
    for (archives, root) in [
        (vec![("/sdk.tar.gz", tarball(&enclosed))], "rocm"),
        (vec![core.clone()], "_rocm_sdk_core"),
        (
            vec![
                core,
                (
                    "/devel.whl",
                    wheel("rocm_sdk_devel", &[("_devel.tar", &links)]),
                ),
            ],
            "_rocm_sdk_devel",
        ),
    ] {
        let setup = Setup::new("10.1.0");
        setup.pin("10.1.0", &archives);
        setup.run("sdk fetch").ok();
        setup.run("sdk check --compile").ok();
        assert!(setup.root().ends_with(root));
    }
}

fn runs_at_once_share_one_download() {
    let setup = Setup::new("10.1.0");
    let runs = [(); 4].map(|()| {
        setup
            .command("sdk fetch")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    assert!(
        runs.map(|mut run| run.wait().unwrap())
            .iter()
            .all(|status| status.success())
    );
    assert_eq!(setup.take_requests(), [0]);
    setup.run("sdk check").ok();
}

fn check_names_what_is_missing_and_makes_up_no_digest() {
    let setup = Setup::new("10.1.0");
    setup.run("sdk fetch").ok();
    let runtime = setup.root().join("lib/libhsa-runtime64.so.1");
    fs::remove_file(&runtime).unwrap();
    fs::create_dir(&runtime).unwrap();
    fs::remove_file(setup.root().join("lib/llvm/amdgcn/bitcode/ocml.bc")).unwrap();
    let report = setup.run("sdk check --compile --json").exits(1).json();
    let problems: Vec<&str> = report["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|item| item["problem"].as_str())
        .collect();
    assert_eq!(problems.len(), 3);
    assert_has(
        &problems.join("\n"),
        &[
            "ocml.bc: No such file",
            "libhsa-runtime64.so.1: it is not a file",
            "the compiler failed",
        ],
    );
    let mut items = report["items"].as_array().unwrap().iter();
    let runtime = items.find(|item| item["name"] == "HSA runtime").unwrap();
    assert_eq!(runtime.get("sha256"), Some(&serde_json::Value::Null));
}

fn env_is_quoted() {
    let setup = Setup::new("10.1.0");
    setup.run("sdk fetch").ok();
    let (json, root) = (setup.run("sdk env --json").ok().json(), setup.root());
    let shell = |script: String| {
        Outcome::of(Command::new("sh").args(["-c", &script]))
            .ok()
            .stdout
    };
    let flags = format!(
        "--rocm-path={0}\n--rocm-device-lib-path={0}/lib/llvm/amdgcn/bitcode\n-isystem{0}/include\n",
        root.display()
    );
    let printed = shell(format!(
        r#"{} eval "set -- $HIPFLAGS"; printf '%s\n' "$@" "$HIPCXX""#,
        setup.run("sdk env").ok().stdout
    ));
    assert_eq!(
        printed,
        format!("{flags}{}\n", json["compiler"].as_str().unwrap())
    );
    let arguments = shell(format!(
        r"printf '%s\n' {}",
        setup.run("sdk env --format cmake").ok().stdout
    ));
    assert_eq!(
        serde_json::json!(Vec::from_iter(arguments.lines())),
        json["cmake"]
    );
    assert_has(
        &arguments,
        &["-DCMAKE_HIP_COMPILER=", "-DCMAKE_HIP_ARCHITECTURES=gfx1151"],
    );
}

fn outside_a_scope_the_built_in_pin_counts() {
    let directory = temp();
    let version = crate::support::scopes::Scope::flake().pins()["rocm-sdk"]["version"].take();
    Outcome::of(
        tool()
            .args(["sdk", "path", "--dir", "."])
            .current_dir(directory.path()),
    )
    .fails(&[version.as_str().unwrap()]);
}

fn the_devel_root_gets_the_device_wheels_kernels() {
    let devel = tarball(&[Entry::Symlink(
        "_rocm_sdk_devel/bin",
        "../_rocm_sdk_core/bin",
    )]);
    let fetch = |target: &str| {
        let list = serde_json::json!({ "version": "10.1.0", "links": [{ "relpath": ".kpack/blas.kpack", "target": target }] }).to_string();
        let device = [
            (".kpack/blas.kpack", &b"kernels"[..]),
            (".devel_links/gfx1151.json", list.as_bytes()),
        ];
        let setup = Setup::new("10.1.0");
        setup.pin(
            "10.1.0",
            &[
                ("/core.whl", wheel("_rocm_sdk_core", &sdk_files("10.1.0"))),
                (
                    "/devel.whl",
                    wheel("rocm_sdk_devel", &[("_devel.tar", &devel)]),
                ),
                ("/device.whl", wheel("_rocm_sdk_libraries", &device)),
            ],
        );
        (setup.run("sdk fetch"), setup)
    };
    let (outcome, setup) = fetch("../../_rocm_sdk_libraries/.kpack/blas.kpack");
    outcome.ok();
    assert_eq!(
        crate::support::read(setup.root().join(".kpack/blas.kpack")),
        "kernels"
    );
    fetch("../../../outside")
        .0
        .fails(&["would escape the destination"]);
}

fn a_blank_library_is_named() {
    let setup = Setup::new("10.1.0");
    setup.run("sdk fetch").ok();
    for (name, bytes) in [
        ("empty", &[][..]),
        ("zeros", &[0; 4096]),
        ("script", b"INPUT(libother.so)"),
    ] {
        crate::support::write(setup.root().join(format!("lib/lib{name}.so")), bytes);
    }
    let outcome = setup.run("sdk check").exits(1).prints(&[
        "libempty.so",
        "libzeros.so",
        "it is empty, or starts with zeros",
    ]);
    assert!(!outcome.stdout.contains("libscript"));
}
