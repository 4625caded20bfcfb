//! `sdk check` and the checks in the builds give the verdicts of `cases/kernel-packs.toml`.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::support::packs::{Pack, compile_library, marked_source, split_source};
use crate::support::sdk::sdk_files;
use crate::support::{Outcome, PROJECT, nix, read, temp, tool, write};

tests! {
    [Nixpkgs, Python, Preloading] => [rust_and_python_give_each_case_its_verdict],
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Warning,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    verdict: Verdict,
    gpu: Option<String>,
    component: Option<String>,
    marker: Option<Value>,
    #[serde(default)]
    packs: Vec<PackFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PackFile {
    name: String,
    target: Option<String>,
    key: Option<String>,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    #[serde(default)]
    overwrite: (usize, Vec<u8>),
    #[serde(default)]
    cut: usize,
}

impl PackFile {
    fn write(&self, root: &Path) {
        let key = self.key.as_deref().unwrap_or("library#0");
        let mut pack = Pack::of(&[key], self.target.as_ref().unwrap_or(&self.name));
        for (pointer, value) in &self.set {
            *pack.table.pointer_mut(pointer).unwrap() = value.clone();
        }
        let (mut bytes, (offset, new)) = (pack.bytes(), &self.overwrite);
        bytes[*offset..][..new.len()].copy_from_slice(new);
        bytes.truncate(bytes.len() - self.cut);
        write(
            root.join(format!(".kpack/blas_lib_{}.kpack", self.name)),
            bytes,
        );
    }
}

fn verdict_of(outcome: &Outcome) -> Verdict {
    assert!(!outcome.stderr.contains("Traceback"), "{}", outcome.stderr);
    match outcome.code {
        Some(0) if outcome.stdout.contains("not checked") => Verdict::Warning,
        Some(0) => Verdict::Ok,
        Some(1) => Verdict::Error,
        _ => panic!("{}", outcome.stderr),
    }
}

fn python(script: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(format!("{PROJECT}/pkgs/{script}"));
    command.env(
        "PYTHONPATH",
        format!("{PROJECT}/pkgs/rocm-bin/kernel-packs"),
    );
    command
}

impl Case {
    /// An SDK that has the files which the component's build asks for.
    fn write_sdk(&self, root: &Path, wanted: &Value) {
        for (name, content) in sdk_files("10.1.0") {
            write(root.join(name), content);
            std::fs::set_permissions(root.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        compile_library(&root.join("lib/libamdhip64.so.7"), "int hip;", &[]);
        let source = match &self.marker {
            Some(marker) => marked_source(marker, 1),
            None => split_source("library", 1),
        };
        for file in wanted["files"].as_array().unwrap() {
            let path = root.join(file.as_str().unwrap());
            if *file == wanted["libraries"][0] {
                compile_library(&path, &source, &[]);
            } else {
                std::fs::create_dir_all(path).unwrap();
            }
        }
        self.packs.iter().for_each(|pack| pack.write(root));
    }

    /// By who gives it.
    fn verdicts(&self) -> Vec<(&'static str, Verdict)> {
        let gpu = self.gpu.as_deref().unwrap_or("gfx1100");
        let component = self.component.as_deref().unwrap_or("rocblas");
        let wanted = nix::eval_flake(&format!(
            "builtins.fromJSON pkgs.rocmPackages_10-bin.{gpu}.{component}.wanted"
        ));
        let (sdk, site) = (temp(), temp());
        self.write_sdk(sdk.path(), &wanted);

        let (mut in_tool, mut in_component) = (tool(), python("rocm-bin/check_component.py"));
        in_tool.args(["sdk", "check", "--targets", gpu, "--root"]);
        in_tool.arg(sdk.path()).current_dir("/");
        in_component.arg(sdk.path()).arg(wanted.to_string());
        let mut checks = vec![("sdk check", in_tool), ("component", in_component)];

        // The check of the wheels reads packs, and no library.
        let is_about_packs = self.component.is_none()
            && self.marker.is_none()
            && self.packs.iter().all(|pack| pack.key.is_none());
        if is_about_packs {
            for package in ["_rocm_sdk_libraries", "torch"] {
                let root = site.path().join(package);
                self.packs.iter().for_each(|pack| pack.write(&root));
            }
            let mut in_wheels = python("programs/pytorch/check_packs.py");
            in_wheels.arg(site.path()).arg(gpu);
            in_wheels.args(wanted["gpus"][gpu].as_str());
            in_wheels.args(["--packages", "torch"]);
            checks.push(("wheels", in_wheels));
        }
        let run = |(name, mut command)| (name, verdict_of(&Outcome::of(&mut command)));
        checks.into_iter().map(run).collect()
    }
}

fn rust_and_python_give_each_case_its_verdict() {
    let cases = read(format!("{PROJECT}/tests/suite/cases/kernel-packs.toml"));
    let cases: BTreeMap<String, Case> = toml::from_str(&cases).unwrap();
    let mut wrong = Vec::new();
    for (name, case) in &cases {
        for (check, verdict) in case.verdicts() {
            if verdict != case.verdict {
                wrong.push(format!("{name}: {check} says {verdict:?}"));
            }
        }
    }
    assert!(cases.len() > 20 && wrong.is_empty(), "{wrong:#?}");
}
