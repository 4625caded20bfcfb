//! `update binaries`, and the `sdk` commands on the manifests that it writes.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::support::sdk::{Setup, family_tarball_path, sdk_tarball, sri};
use crate::support::{Outcome, assert_has, read, snapshot, write};

tests! {
    [] => [
        only_the_families_asked_for_are_added_and_moved,
        gpus_of_several_families_get_the_multiarch_archive,
        a_major_above_the_cap_is_named_and_left,
        candidates_and_bkc_builds_are_read,
        an_index_that_has_stopped_growing_is_named,
        one_failed_download_writes_nothing,
        mistaken_arguments_are_explained,
        sdk_commands_take_a_target_and_a_release,
        a_sha512_is_checked,
    ],
}

const RDNA3: &str = "gfx110X-all";
const RDNA4: &str = "gfx120X-all";

fn publish(setup: &Setup, family: &str, versions: &[&str]) {
    for version in versions {
        setup.serve(&family_tarball_path(family, version), sdk_tarball(version));
    }
}

fn update(setup: &Setup, arguments: &str) -> Outcome {
    setup.run(&format!(
        "update binaries --sdk-url {} --target {arguments}",
        setup.url
    ))
}

fn manifest(setup: &Setup, series: &str) -> Value {
    serde_json::from_str(&read(
        setup.scope.dir.join(format!("releases/{series}.json")),
    ))
    .unwrap()
}

fn pinned(setup: &Setup, family: &str, version: &str) -> Value {
    json!({ "version": version, "url": setup.url.clone() + &family_tarball_path(family, version), "hash": sri(&sdk_tarball(version)) })
}

fn only_the_families_asked_for_are_added_and_moved() {
    let setup = Setup::new("10.1.0");
    for family in [RDNA3, RDNA4] {
        publish(&setup, family, &["10.1.0", "10.1.1", "10.2.0", "10.3.0rc1"]);
    }
    update(&setup, "gfx1100,gfx1102,gfx1201 --to 10.1")
        .ok()
        .prints(&["multiarch, which these GPUs need together, is not pinned"]);
    // Two GPUs of one family share a download.
    assert_eq!(setup.take_requests().len(), 3);

    let before = snapshot(&setup.scope.dir);
    update(&setup, "gfx1100 --dry-run")
        .ok()
        .prints(&["10.1.0 -> 10.1.1", "releases/10.2.json"]);
    assert_eq!(snapshot(&setup.scope.dir), before);

    update(&setup, "gfx1100").ok();
    assert_eq!(
        manifest(&setup, "10.1"),
        json!({ "format": 1, "tarballs": { RDNA3: pinned(&setup, RDNA3, "10.1.1"), RDNA4: pinned(&setup, RDNA4, "10.1.0") } })
    );
    assert_eq!(
        manifest(&setup, "10.2")["tarballs"],
        json!({ RDNA3: pinned(&setup, RDNA3, "10.2.0") })
    );
    update(&setup, "gfx1100").ok().prints(&["up to date"]);
    assert_eq!(setup.scope.pins()["rocm-sdk"]["version"], "10.1.0");
}

fn gpus_of_several_families_get_the_multiarch_archive() {
    for (list, families) in [
        ("multiarch", vec!["multiarch"]),
        ("gfx1100,gfx1201", vec![RDNA3, RDNA4, "multiarch"]),
        // The second only drives a display.
        ("gfx1201,gfx1103", vec![RDNA3, RDNA4]),
    ] {
        let setup = Setup::new("10.1.0");
        for family in [RDNA3, RDNA4, "multiarch"] {
            publish(&setup, family, &["10.1.0"]);
        }
        update(&setup, list).ok();
        let expected = families
            .iter()
            .map(|family| (*family, pinned(&setup, family, "10.1.0")));
        assert_eq!(
            manifest(&setup, "10.1")["tarballs"],
            Value::from_iter(expected)
        );
        update(&setup, list).ok().prints(&["up to date"]);
    }

    // Only its absence is forgiven.
    let setup = Setup::new("10.1.0");
    for family in [RDNA3, RDNA4] {
        publish(&setup, family, &["10.1.0"]);
    }
    setup.serve(
        &family_tarball_path("multiarch", "10.1.0"),
        vec![0; 100_000],
    );
    setup.host.lock().unwrap().breaks_at = Some(50_000);
    update(&setup, "gfx1100,gfx1201").fails(&["multiarch"]);
}

fn a_major_above_the_cap_is_named_and_left() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA4, &["10.1.0", "11.0.0"]);
    update(&setup, "gfx1201 --to 10.1.0").ok();
    update(&setup, "gfx1201")
        .ok()
        .prints(&["11.0.0", "--max-major"]);
    assert!(!setup.scope.dir.join("releases/11.0.json").exists());
    update(&setup, "gfx1201 --max-major 11").ok();
    assert_eq!(
        manifest(&setup, "11.0")["tarballs"][RDNA4]["version"],
        "11.0.0"
    );

    publish(&setup, "gfx1151", &["11.0.0"]);
    setup.run("update rocm-sdk").ok().prints(&["11.0.0"]);
    assert_eq!(setup.scope.pins()["rocm-sdk"]["version"], "10.1.0");
}

fn candidates_and_bkc_builds_are_read() {
    let setup = Setup::new("10.1.0");
    let bkc = "10.4.0a20261031+bkc.20261112";
    publish(
        &setup,
        RDNA4,
        &[
            "10.3.0rc2",
            "10.3.0rc10",
            "10.4.0a20261031+bkc.20261105",
            bkc,
        ],
    );
    update(&setup, "gfx1201 --channel rc").ok();
    update(&setup, "gfx1201 --channel bkc").ok();
    assert_eq!(
        manifest(&setup, "10.3")["tarballs"][RDNA4],
        pinned(&setup, RDNA4, "10.3.0rc10")
    );
    assert_eq!(
        manifest(&setup, "10.4")["tarballs"][RDNA4],
        pinned(&setup, RDNA4, bkc)
    );
    update(&setup, "gfx1201").fails(&["lists no stable release"]);
}

fn an_index_that_has_stopped_growing_is_named() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA4, &["10.1.0"]);
    let last_grown = |days_ago: u64| {
        let mtime = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs()
            - days_ago * 24 * 3600;
        let files = [RDNA4, "gfx1151"].map(|family| json!({ "name": format!("therock-dist-linux-{family}-10.1.0.tar.gz"), "mtime": mtime as f64 }));
        setup.serve(
            "/core/tarball/",
            format!("<script>const files = {};</script>", json!(files)).into_bytes(),
        );
    };
    last_grown(30);
    assert!(!update(&setup, "gfx1201").ok().stdout.contains("stopped"));
    last_grown(200);
    for outcome in [update(&setup, "gfx1201"), setup.run("update rocm-sdk")] {
        outcome
            .ok()
            .prints(&["has stopped growing: its newest file is 200 days old"]);
    }
}

fn one_failed_download_writes_nothing() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA3, &["10.2.0"]);
    update(&setup, "gfx1100,gfx1201 --to 10.2").fails(&[RDNA4, "404"]);
    assert!(!setup.scope.dir.join("releases").exists());
}

fn mistaken_arguments_are_explained() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA4, &["10.1.0"]);
    update(&setup, "gfx906").fails(&["gfx906"]);
    update(&setup, "gfx906,gfx1201").ok().prints(&["gfx906"]);
    assert_has(&update(&setup, "gfx1209").exits(2).stderr, &["gfx1209"]);
    assert_has(
        &update(&setup, "gfx1201 --python 3.13").exits(2).stderr,
        &["for `pytorch`"],
    );
    assert_has(&setup.run("update binaries").exits(2).stderr, &["--target"]);
    assert_has(
        &setup.run("update clr --target gfx1201").exits(2).stderr,
        &["`binaries` or `pytorch`"],
    );

    write(
        setup.scope.dir.join("releases/10.1.json"),
        r#"{ "format": 2 }"#,
    );
    update(&setup, "gfx1201").fails(&["10.1.json", "format 2"]);
}

fn sdk_commands_take_a_target_and_a_release() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA3, &["10.1.0", "10.2.0"]);
    for version in ["10.1", "10.2"] {
        update(&setup, &format!("gfx1100 --to {version}")).ok();
    }
    setup.run("sdk fetch").ok();
    setup
        .run("sdk path --target gfx1101")
        .fails(&["sdk fetch --target"]);
    for (choice, version) in [
        ("--target gfx1101", "10.1.0"),
        ("--target gfx1103 --release 10.2", "10.2.0"),
    ] {
        assert_eq!(
            setup.run(&format!("sdk fetch --json {choice}")).ok().json()["version"],
            version
        );
    }
    // What is pinned anywhere is not stale.
    assert!(setup.root().is_dir());
    setup
        .run("sdk env --format cmake --target gfx1101")
        .ok()
        .prints(&["-DGPU_TARGETS=gfx1100;gfx1101;gfx1102;gfx1103"]);
    setup
        .run("sdk check --compile --target gfx1101")
        .ok()
        .prints(&["gfx1100 kernel", "gfx1103 kernel"]);

    setup
        .run("sdk fetch --target gfx1100 --release 10.3")
        .fails(&[
            "only 10.1.0 and 10.2.0",
            "update binaries --target gfx1100 --to 10.3",
        ]);
    setup
        .run("sdk fetch --target gfx1100,gfx1201")
        .fails(&["different tarballs"]);
}

fn a_sha512_is_checked() {
    let setup = Setup::new("10.1.0");
    publish(&setup, RDNA4, &["10.2.0"]);
    let fetch_expecting = |bytes: &[u8]| {
        let mut tarball = pinned(&setup, RDNA4, "10.2.0");
        tarball["hash"] = json!(format!(
            "sha512-{}",
            base64::engine::general_purpose::STANDARD.encode(Sha512::digest(bytes))
        ));
        write(
            setup.scope.dir.join("releases/10.2.json"),
            json!({ "format": 1, "tarballs": { RDNA4: tarball } }).to_string(),
        );
        setup.run("sdk fetch --target gfx1201 --release 10.2.0")
    };
    fetch_expecting(b"another file").fails(&["sha512-"]);
    fetch_expecting(&sdk_tarball("10.2.0")).ok();
}
