//! What is downloaded is checked before it is pinned.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::cli::update_pins::with_pin;
use crate::support::github::GitHub;
use crate::support::scopes::small_set;
use crate::support::sdk::{Setup, asset, sdk_files, sdk_tarball, sri, tarball_path, wheel};
use crate::support::write;

tests! {
    [] => [
        an_asset_must_be_whole_and_what_its_name_says,
        half_an_sdk_is_not_pinned,
        an_archive_that_will_drift_gets_a_warning,
    ],
}

const TAG: &str = "rocm-7.3.0";

fn half(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len() / 2].to_vec()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn an_asset_must_be_whole_and_what_its_name_says() {
    let github = GitHub::start();
    let repo = github.repo("ROCm/mono");
    repo.release(TAG);
    let (packed, zip) = (asset("x"), wheel("top", &[("a", b"x")]));
    let mut plain = Vec::new();
    GzDecoder::new(&packed[..]).read_to_end(&mut plain).unwrap();
    let page = b"\n<!DOCTYPE html><p>log in".to_vec();
    let cases = [
        ("a.tar.gz", page.clone(), Some("an HTML page")),
        ("a.bin", page.clone(), Some("an HTML page")),
        ("a.tar.gz", Vec::new(), Some("is empty")),
        ("a.tar.gz", b"Not Found".to_vec(), Some("no archive")),
        ("a.tar.gz", half(&packed), Some("cut off")),
        ("a.tar.gz", gzip(&page), Some("cut off or damaged")),
        ("a.tar", plain[..1024].to_vec(), Some("cut off")),
        ("a.zip", half(&zip), Some("cut off")),
        ("a.tar.gz", packed, None),
        ("a.tar", plain, None),
        ("a.zip", zip, None),
        ("a.txt.gz", gzip(b"text"), None),
        ("a.bin", b"any bytes".to_vec(), None),
        ("a.html", page, None),
    ];
    for (name, bytes, fault) in cases {
        write(repo.asset_path(TAG, name), &bytes);
        let pin = json!({ "kind": "github-asset", "owner": "ROCm", "repo": "mono", "asset": name, "hash": null });
        let flake = with_pin("half", pin);
        let before = flake.pins();
        let outcome = github.update(&flake.dir, &["half", "--to", TAG]);
        if let Some(fault) = fault {
            outcome.fails(&[name, fault]);
            assert_eq!(flake.pins(), before);
        } else {
            outcome.ok();
            assert_eq!(flake.pins()["half"]["hash"], sri(&bytes));
        }
    }
}

fn half_an_sdk_is_not_pinned() {
    let setup = Setup::new("10.1.0");
    for whole in [sdk_tarball("10.2.0"), wheel("core", &sdk_files("10.2.0"))] {
        setup.serve(&tarball_path("10.2.0"), half(&whole));
        setup.run("update rocm-sdk").fails(&["cut off or damaged"]);
        assert_eq!(setup.scope.pins()["rocm-sdk"]["version"], "10.1.0");
    }
}

fn an_archive_that_will_drift_gets_a_warning() {
    let (github, scope) = small_set(&[]);
    let repo = github.repo("ROCm/half");
    repo.file("src/.gitattributes", "*.in export-subst\n")
        .file("unmarked", "$Format:%D$");
    for (tag, format, drifts) in [
        ("rocm-7.3.0", "$Format:%H %cI$", false),
        ("rocm-7.4.0", "$Format:%D$", true),
    ] {
        repo.file("src/deep/version.in", format).release(tag);
        let outcome = github.update(&scope.dir, &["half", "--to", tag]).ok();
        assert_eq!(
            outcome.stderr.contains("drift"),
            drifts,
            "{}",
            outcome.stderr
        );
        assert_eq!(
            outcome
                .stderr
                .contains("`$Format:%D$` in src/deep/version.in;"),
            drifts
        );
    }
}
