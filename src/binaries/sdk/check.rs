//! Whether an installed SDK is usable. It needs no network and no GPU.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Sdk, libraries};
use crate::disk::TemporaryDirectory;
use crate::model::gpu::Target;
use crate::process;

/// `sinf` is in the device library, so this links only if that is found.
const KERNEL: &str = "#include <hip/hip_runtime.h>\n__global__ void sine(float* x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }\n";
const ANY_GPU: &str = "gfx1151";
const CODE_OBJECT_MAGICS: [&[u8]; 3] = [b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];

#[derive(Serialize)]
pub struct SdkReport {
    pub ok: bool,
    pub root: String,
    pub items: Vec<Item>,
    /// How many libraries, and programs with kernel packs, were checked. Only those with a problem or a warning are items.
    pub libraries: usize,
    pub libraries_with_packs: usize,
    /// The GPUs whose packs were looked for.
    pub targets: Vec<String>,
}

#[derive(Serialize)]
pub struct Item {
    pub name: String,
    pub path: String,
    pub sha256: Option<String>,
    pub problem: Option<String>,
    /// What could not be checked.
    pub warning: Option<String>,
}

impl Item {
    fn new(name: &str, path: &Path, outcome: Result<Option<String>>) -> Self {
        let problem = outcome.as_ref().err().map(|error| format!("{error:#}"));
        Self {
            name: name.to_owned(),
            path: path.display().to_string(),
            sha256: outcome.ok().flatten(),
            problem,
            warning: None,
        }
    }
}

/// Without `targets`, those count that the SDK has kernel packs for.
pub fn check(sdk: &Sdk, targets: Option<Vec<Target>>, with_kernel: bool) -> Result<SdkReport> {
    let bitcode = || {
        ["ocml.bc", "ockl.bc"]
            .iter()
            .try_for_each(|name| open(&sdk.device_lib.join(name)).map(drop))
    };
    let mut items = vec![
        Item::new("hipcc", &sdk.hipcc, program(&sdk.hipcc).map(|()| None)),
        Item::new(
            "amdclang++",
            &sdk.compiler,
            program(&sdk.compiler).map(|()| None),
        ),
        Item::new("device library", &sdk.device_lib, bitcode().map(|()| None)),
        Item::new(
            "HSA runtime",
            &sdk.hsa_runtime,
            sha256(&sdk.hsa_runtime).map(Some),
        ),
    ];
    let libraries = libraries::check(sdk, targets)?;
    let targets = Vec::from_iter(libraries.targets.iter().map(Target::to_string));
    if with_kernel {
        // An SDK that names no GPU can compile for any.
        for gpu in targets
            .iter()
            .map(String::as_str)
            .chain(targets.is_empty().then_some(ANY_GPU))
        {
            items.push(Item::new(
                &format!("{gpu} kernel"),
                &sdk.compiler,
                compile(sdk, gpu).map(|()| None),
            ));
        }
    }
    items.extend(libraries.items);
    Ok(SdkReport {
        ok: items.iter().all(|item| item.problem.is_none()),
        root: sdk.root.display().to_string(),
        items,
        libraries: libraries.checked,
        libraries_with_packs: libraries.with_packs,
        targets,
    })
}

fn open(path: &Path) -> Result<File> {
    let open = || {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() > 0, "it is empty");
        Ok(File::open(path)?)
    };
    open().with_context(|| format!("cannot read {}", path.display()))
}

fn program(path: &Path) -> Result<()> {
    ensure!(
        open(path)?.metadata()?.permissions().mode() & 0o111 != 0,
        "{} is not executable",
        path.display()
    );
    Ok(())
}

fn sha256(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(hex::encode(Sha256::digest(bytes)))
}

fn compile(sdk: &Sdk, gpu: &str) -> Result<()> {
    let directory = TemporaryDirectory::new()?;
    fs::write(directory.path().join("kernel.hip"), KERNEL)?;
    let mut command = Command::new(&sdk.compiler);
    command
        .env_clear()
        .current_dir(directory.path())
        .args(sdk.compile_flags())
        .arg(format!("--offload-arch={gpu}"));
    command.args([
        "--offload-device-only",
        "-x",
        "hip",
        "kernel.hip",
        "-o",
        "kernel",
    ]);
    let output = process::output(&mut command)
        .with_context(|| format!("cannot run {}", sdk.compiler.display()))?;
    ensure!(
        output.status.success(),
        "the compiler failed ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    let code = fs::read(directory.path().join("kernel")).unwrap_or_default();
    ensure!(
        CODE_OBJECT_MAGICS
            .iter()
            .any(|magic| code.starts_with(magic)),
        "the compiler wrote no code object"
    );
    Ok(())
}
