//! From the names that upstream asks for to those of a recipe's inputs, and of nixpkgs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::model::Package;
use crate::nix::syntax::identifiers;
use crate::nix_cli::nix::nixpkgs_directory;

/// Names in CMake that no rule turns into nixpkgs', each with the attributes that bring it. clr hands on what it needs.
const KNOWN_AS: [(&str, &[&str]); 16] = [
    ("absl", &["abseil-cpp"]),
    ("amd_comgr", &["rocm-comgr", "clr"]),
    ("AMDDeviceLibs", &["rocm-device-libs", "clr"]),
    ("Clang", &["llvm"]),
    ("hip", &["clr"]),
    ("hiprtc", &["clr"]),
    ("hsa-runtime64", &["rocm-runtime", "clr"]),
    ("hsakmt", &["rocm-runtime"]),
    ("LibElf", &["elfutils", "libelf"]),
    ("LLD", &["llvm"]),
    ("NUMA", &["numactl"]),
    ("PythonInterp", &["python3"]),
    ("ROCM", &["rocm-cmake"]),
    ("rocm-core", &["rocm-core", "clr"]),
    ("ROCmCMakeBuildTools", &["rocm-cmake"]),
    ("roctx", &["roctracer"]),
];
/// What stdenv and CMake bring, and what serves only to lint, to document or to make distributions' packages.
const NO_INPUTS: [&str; 34] = [
    "ar",
    "awk",
    "bash",
    "cat",
    "ccache",
    "clang-format",
    "clang-tidy",
    "cmake",
    "cmake-format",
    "cp",
    "cppcheck",
    "dpkg",
    "find",
    "gcc",
    "gcov",
    "grep",
    "gzip",
    "lcov",
    "ld",
    "make",
    "makensis",
    "nm",
    "objcopy",
    "objdump",
    "patch",
    "ranlib",
    "readelf",
    "rpmbuild",
    "sed",
    "sh",
    "strip",
    "tar",
    "Threads",
    "xz",
];

/// What `LibXml2`, `libxml-2.0` and `libxml2` have in common.
pub fn stem(name: &str) -> String {
    let plain = name
        .to_lowercase()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
    let bare = plain.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let bare = bare.strip_suffix("minimal").unwrap_or(bare);
    bare.strip_prefix("lib")
        .filter(|rest| rest.len() > 1)
        .unwrap_or(bare)
        .to_owned()
}

/// The attributes that may bring `name`, the likeliest first.
pub fn attributes_for(name: &str) -> Vec<&str> {
    let known = KNOWN_AS
        .iter()
        .filter(|(cmakes, _)| cmakes.eq_ignore_ascii_case(name));
    // As in `libdrm_amdgpu`.
    let family = name
        .split_once(['_', '-'])
        .map(|(family, _)| family)
        .filter(|family| family.starts_with("lib"));
    known
        .flat_map(|(_, attributes)| attributes.iter().copied())
        .chain([name])
        .chain(family)
        .collect()
}

/// The starts of the environment variables that stdenv and the setup hooks of ROCm's packages set.
const SET_BY_HOOKS: [&str; 17] = [
    "AR",
    "CC",
    "CFLAGS",
    "CMAKE_",
    "CXX",
    "DEVICE_LIB",
    "HIP",
    "HOME",
    "HSA",
    "LD",
    "NIX_",
    "PATH",
    "PKG_CONFIG",
    "PWD",
    "PYTHON",
    "ROCM",
    "SOURCE_DATE_EPOCH",
];

/// All that a recipe has.
pub struct Inputs {
    stems: HashSet<String>,
    code: String,
}

impl Inputs {
    pub fn of(package: &Package) -> Self {
        // Python's packages are no arguments of a recipe.
        let code = package
            .file
            .as_ref()
            .and_then(|file| std::fs::read_to_string(file).ok())
            .unwrap_or_default();
        let arguments = package
            .arguments
            .iter()
            .map(|argument| argument.name.as_str());
        let names = arguments
            .chain(package.deps.iter().map(String::as_str))
            .chain(identifiers(&code));
        let all = names.chain([package.name.as_str()]).chain(NO_INPUTS);
        let stems = all
            .map(|name| stem(name.trim_end_matches("Packages")))
            .collect();
        Self { stems, code }
    }

    pub fn may_set_variable(&self, name: &str) -> bool {
        self.code.contains(name) || SET_BY_HOOKS.iter().any(|start| name.starts_with(start))
    }

    pub fn has(&self, name: &str) -> bool {
        attributes_for(name)
            .iter()
            .any(|attribute| self.stems.contains(&stem(attribute)))
    }
}

/// nixpkgs' attributes by their stems, read from its files without Nix.
#[derive(Default)]
pub struct NixpkgsNames {
    top: HashMap<String, Vec<String>>,
    python: HashMap<String, Vec<String>>,
}

impl NixpkgsNames {
    pub fn read(scope: &std::path::Path, named: Option<&PathBuf>) -> Self {
        let Some(pkgs) = nixpkgs_directory(scope, named).map(|directory| directory.join("pkgs"))
        else {
            return Self::default();
        };
        let bound_in = |file: &str| {
            let text =
                std::fs::read_to_string(pkgs.join("top-level").join(file)).unwrap_or_default();
            let names = text.lines().filter_map(|line| {
                line.strip_prefix("  ")?
                    .split_once(" =")
                    .map(|(name, _)| name)
            });
            Vec::from_iter(
                names
                    .filter(|name| name.starts_with(char::is_alphabetic) && !name.contains(' '))
                    .map(str::to_owned),
            )
        };
        let by_name = walkdir::WalkDir::new(pkgs.join("by-name"))
            .min_depth(2)
            .max_depth(2)
            .into_iter()
            .flatten();
        let by_name = by_name.map(|entry| entry.file_name().to_string_lossy().into_owned());
        Self {
            top: by_stem(by_name.chain(bound_in("all-packages.nix"))),
            python: by_stem(bound_in("python-packages.nix")),
        }
    }

    pub fn is_known(&self) -> bool {
        !self.top.is_empty()
    }

    pub fn attribute(&self, name: &str, is_python: bool) -> Option<String> {
        let (names, prefix) = if is_python {
            (&self.python, "python3Packages.")
        } else {
            (&self.top, "")
        };
        let nearest = |wanted: &str| {
            names
                .get(&stem(wanted))?
                .iter()
                .min_by_key(|name| (strsim::levenshtein(name, &wanted.to_lowercase()), *name))
        };
        attributes_for(name)
            .into_iter()
            .find_map(nearest)
            .map(|name| format!("{prefix}{name}"))
    }
}

fn by_stem(names: impl IntoIterator<Item = String>) -> HashMap<String, Vec<String>> {
    let mut groups: HashMap<String, Vec<String>> = HashMap::new();
    for name in names {
        groups.entry(stem(&name)).or_default().push(name);
    }
    groups
}
