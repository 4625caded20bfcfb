//! `update pytorch`, against pages in the form of AMD's wheel index.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::sdk::{Setup, sri, wheel};
use crate::support::{Outcome, PROJECT, assert_has, copy, read, snapshot, temp, tool};

tests! {
    [] => [
        a_users_own_file_gains_the_wheels_of_one_gpu,
        the_scopes_manifest_keeps_its_other_gpus,
        without_torchvision_the_rest_is_pinned,
        a_lacking_wheel_writes_nothing,
        a_wheel_for_another_torch_writes_nothing,
        the_newest_whole_set_is_taken,
        a_release_and_a_cached_python_come_before_a_newer_torch,
        torch_chooses_and_takes_its_own_triton,
        pytorchs_own_index_is_pinned_without_a_download,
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

/// Leaves the pages, so that any download fails.
fn withdraw_files(setup: &Setup) {
    let files = &mut setup.host.lock().unwrap().files;
    files.retain(|path, _| path.ends_with('/') || path.ends_with(".metadata"));
}

fn update_own_file(setup: &Setup, directory: &Path) -> Outcome {
    update_with(setup, directory, &[])
}

/// In `directory`, which is no scope.
fn update_with(setup: &Setup, directory: &Path, options: &[&str]) -> Outcome {
    let arguments = "update pytorch --target gfx1201 --manifest rocm-release.json --sdk-url";
    Outcome::of(
        tool()
            .args(arguments.split(' '))
            .arg(&setup.url)
            .args(options)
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

    withdraw_files(&setup);
    let before = snapshot(directory.path());
    update_own_file(&setup, directory.path()).ok();
    assert_eq!(snapshot(directory.path()), before);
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
    update_own_file(&setup, directory.path()).fails(&["needs torch==2.13.0", TORCH]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

/// An index of ROCm 10.2.0 for gfx1201.
struct Index {
    setup: Setup,
    base: &'static str,
}

impl Index {
    const AMD: &str = "/whl-next";
    const PYTORCH_ORG: &str = "/whl/rocm10.2";

    fn new(base: &'static str) -> Self {
        let index = Self {
            setup: Setup::new("10.1.0"),
            base,
        };
        index.list("rocm", "rocm-10.2.0.tar.gz", "");
        for project in ["core", "libraries", "device-gfx1201"] {
            index.add(&format!("rocm-sdk-{project}"), "10.2.0", "py3-none", "");
        }
        index
    }

    fn list(&self, project: &str, name: &str, requirement: &str) {
        let (page, name) = (
            format!("{}/{project}/", self.base),
            name.replace('+', "%2B"),
        );
        let metadata = format!("Requires-Dist: {requirement}\n");
        let content = wheel(
            &format!("{name}.dist-info"),
            &[("METADATA", metadata.as_bytes())],
        );
        let mut link = name.clone();
        if self.base == Self::PYTORCH_ORG {
            link += &format!("#sha256={}", hex::encode(Sha256::digest(&content)));
            self.setup
                .serve(&format!("{page}{name}.metadata"), metadata.into_bytes());
        }
        self.setup.serve(&format!("{page}{name}"), content);
        let files = &mut self.setup.host.lock().unwrap().files;
        files
            .entry(page)
            .or_default()
            .extend(format!("<a href=\"{link}\">a</a>\n").bytes());
    }

    fn add(&self, project: &str, version: &str, tags: &str, requirement: &str) {
        let name = format!(
            "{}-{version}-{tags}-linux_x86_64.whl",
            project.replace('-', "_")
        );
        self.list(project, &name, requirement);
    }

    /// `python` is as in `cp312`.
    fn add_amds(&self, projects: &[&str], version: &str, python: &str) {
        let triton = if version.starts_with("2.14") {
            "3.8.0"
        } else {
            "3.9.0"
        };
        for project in projects {
            let requirement = if *project == "torch" {
                format!("triton=={triton}")
            } else {
                String::new()
            };
            self.add(
                project,
                &format!("{version}+rocm10.2.0"),
                &format!("{python}-{python}"),
                &requirement,
            );
        }
    }

    fn add_set(&self, torch: &str, vision: &str, python: &str) {
        self.add_amds(&TORCH_PROJECTS, torch, python);
        self.add_amds(
            &["torchvision", "amd-torchvision-device-gfx1201"],
            vision,
            python,
        );
        self.add_amds(&["torchaudio"], "2.11.0.3", python);
        for version in ["3.8.0", "3.9.0"] {
            self.add_amds(&["triton"], version, python);
        }
    }

    /// Runs it twice. Returns what it printed, and the Python with the versions of torch, torchvision and Triton.
    fn pin(&self, options: &[&str]) -> (Outcome, String, Value) {
        let (directory, options) = (temp(), [&["--to", "10.2.0"], options].concat());
        let outcome = update_with(&self.setup, directory.path(), &options).ok();
        let before = snapshot(directory.path());
        update_with(&self.setup, directory.path(), &options).ok();
        assert_eq!(snapshot(directory.path()), before);

        let set = json_in(directory.path().join("rocm-release.json"))["pytorch"].take();
        let versions = ["torch", "torchvision", "triton", "triton-rocm"]
            .into_iter()
            .filter_map(|project| set["files"][project]["version"].as_str()?.split('+').next());
        let words = Vec::from_iter(set["python"].as_str().into_iter().chain(versions));
        (outcome, words.join(" "), set)
    }
}

const TORCH_PROJECTS: [&str; 3] = [
    "torch",
    "amd-torch-device-gfx1201",
    "amd-torch-device-gfx12-0",
];

fn the_newest_whole_set_is_taken() {
    let index = Index::new(Index::AMD);
    index.add_set("2.14.0", "0.29.0", "cp312");
    index.add_amds(&TORCH_PROJECTS, "2.15.0", "cp312");
    index.add_amds(&TORCH_PROJECTS[..2], "2.16.0", "cp312");
    let (outcome, versions, set) = index.pin(&[]);
    assert_eq!(versions, "3.12 2.14.0 0.29.0 3.8.0");
    assert_eq!(set["files"]["torchaudio"]["version"], "2.11.0.3+rocm10.2.0");
    outcome.prints(&[
        "torch 2.15.0 was passed over",
        "/torchvision/ has no file",
        "torch 2.16.0 was passed over",
        "/amd-torch-device-gfx12-0/ has no file",
        "nixpkgs does not cache",
    ]);

    // This one goes with every later torch.
    index.add_amds(
        &["torchvision", "amd-torchvision-device-gfx1201"],
        "0.29.2",
        "cp312",
    );
    assert_eq!(index.pin(&[]).1, "3.12 2.15.0 0.29.2 3.9.0");
}

fn a_release_and_a_cached_python_come_before_a_newer_torch() {
    let index = Index::new(Index::AMD);
    index.add_set("2.14.0", "0.29.0", "cp313");
    index.add_amds(
        &["torchvision", "amd-torchvision-device-gfx1201"],
        "0.29.1a0",
        "cp313",
    );
    index.add_set("2.15.0", "0.30.0", "cp312");
    index.add_set("2.16.0a0", "0.31.0a0", "cp314");
    let (outcome, versions, _) = index.pin(&[]);
    assert_eq!(versions, "3.13 2.14.0 0.29.0 3.8.0");
    outcome.prints(&["it is for Python 3.12", "it is a pre-release"]);
    assert_eq!(
        index.pin(&["--python", "3.12"]).1,
        "3.12 2.15.0 0.30.0 3.9.0"
    );
}

fn torch_chooses_and_takes_its_own_triton() {
    let index = Index::new(Index::AMD);
    index.add_set("2.14.0", "0.29.0", "cp314");
    index.add_set("2.15.0", "0.30.0", "cp314");
    assert_eq!(index.pin(&[]).1, "3.14 2.15.0 0.30.0 3.9.0");
    assert_eq!(
        index.pin(&["--torch", "2.14"]).1,
        "3.14 2.14.0 0.29.0 3.8.0"
    );

    let directory = temp();
    update_with(
        &index.setup,
        directory.path(),
        &["--to", "10.2.0", "--torch", "2.1"],
    )
    .fails(&["no torch 2.1 for", "2.14.0+rocm10.2.0, 2.15.0+rocm10.2.0"]);
    assert_eq!(
        update_with(&index.setup, directory.path(), &["--torch", "new"]).code,
        Some(2)
    );
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

fn pytorchs_own_index_is_pinned_without_a_download() {
    let index = Index::new(Index::PYTORCH_ORG);
    index.add(
        "torch",
        "2.15.0+rocm10.2",
        "cp314-cp314",
        "triton-rocm~=3.9.0",
    );
    index.add("torch", "2.16.0+rocm10.2", "cp314-cp314t", "");
    index.add("torchvision", "0.29.2+rocm10.2", "py3-none", "torch>=2.14");
    for version in ["3.9.0", "3.10.0"] {
        index.add("triton-rocm", version, "cp312-abi3", "");
    }
    let torch = "/whl/rocm10.2/torch/torch-2.15.0%2Brocm10.2-cp314-cp314-linux_x86_64.whl";
    let hash = sri(&index.setup.host.lock().unwrap().files[torch]);
    withdraw_files(&index.setup);

    let url = format!("{}/whl", index.setup.url);
    let (outcome, versions, set) = index.pin(&["--torch-url", &url]);
    assert_eq!(versions, "3.14 2.15.0 0.29.2 3.9.0");
    assert_eq!(set["index"], "pytorch.org");
    assert_eq!(set["files"]["torch"]["hash"], hash);
    assert_eq!(
        set["files"]["torch"]["url"],
        format!("{}{torch}", index.setup.url)
    );
    outcome.prints(&["pytorch.torchaudio", "it is left out"]);

    index.add("rocm-sdk-device-gfx1010", "10.2.0", "py3-none", "");
    let options = ["--to", "10.2.0", "--torch-url", &url, "--target", "gfx1010"];
    update_with(&index.setup, temp().path(), &options).fails(&["has no code for gfx1010"]);
}
