//! Where things are in an unpacked SDK, whether it came as a tarball or as wheels.

use std::path::{Path, PathBuf};

/// The expanded devel wheel links into the others, and is the fullest root.
const WHEEL_ROOTS: [&str; 2] = ["_rocm_sdk_devel", "_rocm_sdk_core"];

/// Each path is inside the tree. One that is missing is where it ought to be.
pub struct Sdk {
    /// All that was unpacked. With wheels it has more than the root.
    pub tree: PathBuf,
    pub root: PathBuf,
    pub hipcc: PathBuf,
    pub compiler: PathBuf,
    pub device_lib: PathBuf,
    pub hsa_runtime: PathBuf,
}

fn root_in(tree: &Path) -> Option<PathBuf> {
    let is_root = |directory: &PathBuf| {
        ["include/hip/hip_runtime.h", "bin/hipcc"]
            .iter()
            .any(|mark| directory.join(mark).exists())
    };
    WHEEL_ROOTS
        .iter()
        .map(|name| tree.join(name))
        .chain([tree.to_owned()])
        .find(is_root)
}

fn only_directory_in(tree: &Path) -> Option<PathBuf> {
    let directories: Vec<PathBuf> = tree
        .read_dir()
        .ok()?
        .flatten()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    <[PathBuf; 1]>::try_from(directories)
        .ok()
        .map(|[only]| only)
}

impl Sdk {
    pub fn in_tree(tree: &Path) -> Self {
        let root = root_in(tree)
            .or_else(|| root_in(&only_directory_in(tree)?))
            .unwrap_or_else(|| tree.to_owned());
        let first = |places: &[&str]| {
            root.join(
                places
                    .iter()
                    .find(|place| root.join(place).exists())
                    .unwrap_or(&places[0]),
            )
        };
        Self {
            tree: tree.to_owned(),
            hipcc: root.join("bin/hipcc"),
            compiler: first(&[
                "lib/llvm/bin/amdclang++",
                "llvm/bin/amdclang++",
                "bin/amdclang++",
            ]),
            device_lib: first(&["lib/llvm/amdgcn/bitcode", "amdgcn/bitcode"]),
            hsa_runtime: root.join("lib/libhsa-runtime64.so.1"),
            root,
        }
    }

    /// What the compiler needs to use this SDK and no other. The first alone does not find the device library.
    pub fn compile_flags(&self) -> [String; 3] {
        let root = self.root.display();
        // Without the third, HIP headers in /usr/include would come first.
        [
            format!("--rocm-path={root}"),
            format!("--rocm-device-lib-path={}", self.device_lib.display()),
            format!("-isystem{root}/include"),
        ]
    }
}
