//! What a build needs to use an SDK.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Serialize, Serializer};

use super::Sdk;
use crate::binaries::SdkPin;
use crate::text::shell_word;

#[derive(Serialize)]
pub struct Environment {
    version: String,
    target: String,
    pub root: PathBuf,
    compiler: PathBuf,
    hipcc: PathBuf,
    device_lib_path: PathBuf,
    flags: [String; 3],
    /// Arguments for cmake.
    pub cmake: Vec<String>,
    #[serde(rename = "env", serialize_with = "as_object")]
    pub variables: Vec<Setting>,
}

pub struct Setting {
    pub name: &'static str,
    pub value: String,
}

fn setting(name: &'static str, value: impl ToString) -> Setting {
    Setting {
        name,
        value: value.to_string(),
    }
}

fn as_object<S: Serializer>(settings: &[Setting], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(
        settings
            .iter()
            .map(|setting| (setting.name, &setting.value)),
    )
}

impl Environment {
    pub fn of(pin: &SdkPin, sdk: Sdk) -> Result<Self> {
        for path in [&sdk.compiler, &sdk.device_lib] {
            ensure!(
                path.exists(),
                "the SDK lacks {}; remove its tree, and run `rocm-scope sdk fetch`",
                path.display()
            );
        }
        let options = cmake_options(pin, &sdk).into_iter();
        Ok(Self {
            version: pin.version.clone(),
            target: pin.target.clone(),
            flags: sdk.compile_flags(),
            cmake: options
                .map(|Setting { name, value }| format!("-D{name}={value}"))
                .collect(),
            variables: variables(&sdk),
            root: sdk.root,
            compiler: sdk.compiler,
            hipcc: sdk.hipcc,
            device_lib_path: sdk.device_lib,
        })
    }
}

/// cmake and make split this again, as a shell does.
fn flag_line(sdk: &Sdk) -> String {
    sdk.compile_flags().map(|flag| shell_word(&flag)).join(" ")
}

fn variables(sdk: &Sdk) -> Vec<Setting> {
    let compiler_directory: &Path = sdk.compiler.parent().unwrap_or(&sdk.root);
    vec![
        setting("ROCM_PATH", sdk.root.display()),
        setting("HIP_PATH", sdk.root.display()),
        setting("HIP_PLATFORM", "amd"),
        setting("HIP_CLANG_PATH", compiler_directory.display()),
        setting("HIP_DEVICE_LIB_PATH", sdk.device_lib.display()),
        setting("HIPCXX", sdk.compiler.display()),
        setting("HIPFLAGS", flag_line(sdk)),
    ]
}

fn cmake_options(pin: &SdkPin, sdk: &Sdk) -> Vec<Setting> {
    let mut options = vec![
        setting("CMAKE_CXX_COMPILER", sdk.compiler.display()),
        setting("CMAKE_CXX_FLAGS", flag_line(sdk)),
        setting("CMAKE_HIP_COMPILER", sdk.compiler.display()),
        setting("CMAKE_HIP_FLAGS", flag_line(sdk)),
        setting("CMAKE_PREFIX_PATH", sdk.root.display()),
        setting("ROCM_PATH", sdk.root.display()),
        // A list, for custom commands, which inherit none of the above.
        setting("ROCM_SDK_FLAGS", sdk.compile_flags().join(";")),
    ];
    let gpus = pin.gpus();
    if !gpus.is_empty() {
        options.extend(
            ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS"].map(|name| setting(name, gpus.join(";"))),
        );
    }
    options
}
