//! `update rocm-sdk`

use crate::support::assert_has;
use crate::support::sdk::{Setup, sdk_files, sdk_tarball, sri, tarball_path, wheel};

tests! {
    [] => [update_follows_the_channel, update_moves_all_wheels_together],
}

fn update_follows_the_channel() {
    let setup = Setup::new("10.1.0");
    for version in [
        "10.0.0",
        "10.9.0",
        "10.10.0",
        "tests-10.11.0",
        "10.12.0rc1",
        "10.13.0a20261031",
        "10.13.0a20261101",
    ] {
        setup.serve(&tarball_path(version), sdk_tarball(version));
    }
    let moves_to = |arguments: &str, version: &str| {
        let outcome = setup
            .run(format!("update rocm-sdk {arguments}").trim_end())
            .ok();
        let pin = setup.scope.pins()["rocm-sdk"].take();
        assert_eq!(
            [&pin["version"], &pin["url"], &pin["hash"]],
            [
                version,
                &(setup.url.clone() + &tarball_path(version)),
                &sri(&sdk_tarball(version))
            ]
        );
        outcome
    };
    moves_to("--dry-run", "10.1.0").prints(&["10.1.0 -> 10.10.0"]);
    moves_to("", "10.10.0");
    moves_to("", "10.10.0").prints(&["up to date"]);
    moves_to("--to 10.9", "10.9.0");
    moves_to(
        &format!("--channel nightly --sdk-url {}", setup.url),
        "10.13.0a20261101",
    )
    .prints(&["expires"]);
    // The download that was hashed is the one that is installed.
    setup.take_requests();
    assert_has(&setup.run("sdk fetch").ok().stderr, &["expires"]);
    assert!(setup.take_requests().is_empty());
    moves_to(
        &format!("--channel stable --sdk-url {}", setup.url),
        "10.10.0",
    );

    setup.serve(&tarball_path("10.20.0"), b"<html>".to_vec());
    setup
        .run("update rocm-sdk")
        .fails(&["neither a tarball nor a wheel"]);
    setup.run("update rocm-sdk --to 10.30.0").fails(&["404"]);
    assert_eq!(setup.scope.pins()["rocm-sdk"]["version"], "10.10.0");
}

fn update_moves_all_wheels_together() {
    let setup = Setup::new("10.1.0");
    let path = |name, version| {
        format!(
            "/core/whl-next/rocm-sdk-{name}/rocm_sdk_{name}-{version}-py3-none-linux_x86_64.whl"
        )
    };
    let content = |name, version| wheel(name, &sdk_files(version));
    setup.pin(
        "10.1.0",
        &[
            (&path("core", "10.1.0"), content("core", "10.1.0")),
            (&path("devel", "10.1.0"), content("devel", "10.1.0")),
        ],
    );
    let served = [("core", "10.2.0"), ("devel", "10.2.0"), ("core", "10.3.0")]
        .map(|(name, version)| setup.serve(&path(name, version), content(name, version)));
    setup
        .run(&format!("update rocm-sdk --sdk-url {}", setup.url))
        .ok();
    let pin = setup.scope.pins()["rocm-sdk"].take();
    assert_eq!(
        (&pin["hash"], &pin["extra_files"][0]),
        (&served[0]["hash"], &served[1])
    );
}
