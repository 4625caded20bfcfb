//! `update pytorch`, against pages in the form of AMD's wheel index.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::sdk::{Setup, wheel};
use crate::support::{Outcome, PROJECT, assert_has, copy, read, temp, tool};

tests! {
    [] => [
        a_users_own_file_gains_the_wheels_of_one_gpu,
        the_scopes_manifest_keeps_its_other_gpus,
        without_torchvision_the_rest_is_pinned,
        a_lacking_wheel_writes_nothing,
        a_wheel_for_another_torch_writes_nothing,
    ],
}

const TORCH: &str = "2.14.0+rocm10.1.0";
const VISION: &str = "0.29.0a0+rocm10.1.0";
const CP312: &str = "cp312-cp312-linux_x86_64";

/// Returns the pin of the file for Linux. The page also lists one for Windows, which is not served.
fn publish(setup: &Setup, project: &str, version: &str, requirement: &str) -> Value {
    let stem = format!(
        "{}-{}",
        project.replace('-', "_"),
        version.replace('+', "%2B")
    );
    let names = [
        format!("{stem}-{CP312}.whl"),
        format!("{stem}-cp312-cp312-win_amd64.whl"),
    ];
    let links = names.each_ref().map(|name| {
        format!("<a href=\"{name}\" data-core-metadata=\"sha256=00\">{name}</a><br/>\n")
    });
    let directory = format!("/product/whl-next/{project}/");
    setup.serve(&directory, links.concat().into_bytes());
    setup
        .host
        .lock()
        .unwrap()
        .redirects
        .insert(format!("/whl-next/{project}/"), directory.clone());

    let metadata = format!("Name: {project}\nRequires-Dist: {requirement}\n");
    let content = wheel(
        &format!("{stem}.dist-info"),
        &[("METADATA", metadata.as_bytes())],
    );
    let mut pin = setup.serve(&(directory + &names[0]), content);
    pin["version"] = json!(version);
    pin
}

/// What gfx1201 needs beyond the wheels that are pinned already.
fn publish_gfx1201(setup: &Setup) -> Value {
    let projects = [
        ("amd-torch-device-gfx1201", TORCH),
        ("amd-torch-device-gfx12-0", TORCH),
        ("amd-torchvision-device-gfx1201", VISION),
    ];
    Value::from_iter(
        projects
            .map(|(project, version)| (project, publish(setup, project, version, "torch==2.14.0"))),
    )
}

fn withdraw(setup: &Setup, project: &str) {
    setup
        .host
        .lock()
        .unwrap()
        .redirects
        .remove(&format!("/whl-next/{project}/"));
}

/// In `folder`, which is no scope.
fn update_own_file(setup: &Setup, directory: &Path) -> Outcome {
    let arguments = "update pytorch --target gfx1201 --manifest rocm-release.json --sdk-url";
    Outcome::of(
        tool()
            .args(arguments.split(' '))
            .arg(&setup.url)
            .current_dir(directory)
            .env("XDG_CACHE_HOME", setup.store()),
    )
}

fn json_in(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

fn ours() -> Value {
    json_in(Path::new(PROJECT).join("pkgs/rocm/releases/10.1.json"))
}

fn a_users_own_file_gains_the_wheels_of_one_gpu() {
    let (setup, directory) = (Setup::new("10.1.0"), temp());
    let mut expected = publish_gfx1201(&setup);
    for shared in [
        "rocm",
        "rocm-sdk-core",
        "rocm-sdk-device-gfx1201",
        "rocm-sdk-libraries",
        "torch",
        "torchvision",
        "triton",
    ] {
        expected[shared] = ours()["pytorch"]["files"][shared].take();
    }
    let outcome = update_own_file(&setup, directory.path()).ok();
    assert_has(
        &outcome.stderr,
        &["pytorch.override { manifest = ./rocm-release.json; }"],
    );
    assert_eq!(
        json_in(directory.path().join("rocm-release.json"))["pytorch"],
        json!({ "version": "10.1.0", "python": "3.12", "files": expected })
    );
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);

    setup.take_requests();
    update_own_file(&setup, directory.path())
        .ok()
        .prints(&["up to date"]);
    assert!(setup.take_requests().is_empty());
}

fn the_scopes_manifest_keeps_its_other_gpus() {
    let setup = Setup::new("10.1.0");
    copy(
        Path::new(PROJECT).join("pkgs/rocm/releases"),
        &setup.scope.dir,
    );
    let mut expected = ours();
    for (project, pin) in publish_gfx1201(&setup).as_object().unwrap() {
        expected["pytorch"]["files"][project] = pin.clone();
    }
    setup
        .run(&format!(
            "update pytorch --target gfx1201 --sdk-url {}",
            setup.url
        ))
        .ok();
    assert_eq!(
        json_in(setup.scope.dir.join("releases/10.1.json")),
        expected
    );
}

fn without_torchvision_the_rest_is_pinned() {
    let (setup, directory) = (Setup::new("10.1.0"), temp());
    publish_gfx1201(&setup);
    withdraw(&setup, "amd-torchvision-device-gfx1201");
    update_own_file(&setup, directory.path())
        .ok()
        .prints(&["amd-torchvision-device-gfx1201", "it is left out"]);
    assert_has(
        &read(directory.path().join("rocm-release.json")),
        &["amd-torch-device-gfx1201"],
    );
}

fn a_lacking_wheel_writes_nothing() {
    let (setup, directory) = (Setup::new("10.1.0"), temp());
    publish_gfx1201(&setup);
    publish(
        &setup,
        "amd-torch-device-gfx1201",
        "2.13.0+rocm10.1.0",
        "torch",
    );
    let lack = [
        "nothing was written",
        "amd-torch-device-gfx1201/ has no file for ROCm 10.1.0 and Python 3.12",
    ];
    update_own_file(&setup, directory.path()).fails(&lack);
    withdraw(&setup, "amd-torch-device-gfx1201");
    update_own_file(&setup, directory.path()).fails(&lack);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

fn a_wheel_for_another_torch_writes_nothing() {
    let (setup, directory) = (Setup::new("10.1.0"), temp());
    publish_gfx1201(&setup);
    publish(
        &setup,
        "amd-torchvision-device-gfx1201",
        VISION,
        "torch==2.13.0",
    );
    update_own_file(&setup, directory.path()).fails(&["needs torch 2.13.0", TORCH]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}
