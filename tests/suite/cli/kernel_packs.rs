//! What `sdk check` and `shards verify` find in libraries whose GPU code is in kernel packs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

use crate::support::packs::{Pack, compile_library, split_source};
use crate::support::rocblas::install;
use crate::support::sdk::sdk_files;
use crate::support::{Outcome, temp, tool, write};

tests! {
    [Preloading] => [
        a_sound_sdk_passes_and_says_what_was_checked,
        a_missing_pack_is_named,
        a_pack_without_the_librarys_code_is_named,
        a_pack_beside_a_link_does_not_count,
        a_library_that_amd_does_not_build_for_a_gpu_needs_no_pack,
        lying_sizes_are_refused,
        a_damaged_library_is_named,
        a_missing_dependency_is_named,
        shards_verify_counts_the_bundles_in_packs,
    ],
}

const NAME: &str = "math-libs/stage/lib/librocblas.so.5";
const KEYS: [&str; 2] = [
    "math-libs/stage/lib/librocblas.so.5#0",
    "math-libs/stage/lib/librocblas.so.5#1",
];

/// Its rocBLAS needs its HIP, and has packs for two GPUs.
struct Sdk(TempDir);

impl Sdk {
    fn new() -> Self {
        let sdk = Self(temp());
        for (name, content) in sdk_files("10.1.0") {
            write(sdk.path(name), content);
            fs::set_permissions(sdk.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        compile_library(&sdk.path("lib/libamdhip64.so.7"), "int hip;", &[]);
        compile_library(
            &sdk.rocblas(),
            &split_source(NAME, 2),
            &["libamdhip64.so.7"],
        );
        for target in ["gfx1100", "gfx1101"] {
            Pack::of(&KEYS, target).write(sdk.0.path(), target);
        }
        sdk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn rocblas(&self) -> PathBuf {
        self.path("lib/librocblas.so.5")
    }

    fn check(&self, arguments: &[&str]) -> Outcome {
        check(self.0.path(), arguments)
    }
}

fn check(root: &Path, arguments: &[&str]) -> Outcome {
    Outcome::of(
        tool()
            .args(["sdk", "check", "--root"])
            .arg(root)
            .args(arguments)
            .current_dir("/"),
    )
}

fn a_sound_sdk_passes_and_says_what_was_checked() {
    let sdk = Sdk::new();
    sdk.check(&[])
        .ok()
        .prints(&["Libraries checked: 2; with kernel packs: 1, for gfx1100 gfx1101"]);
    let report = sdk.check(&["--json", "--targets", "gfx1101"]).ok().json();
    assert_eq!(
        [
            &report["libraries"],
            &report["libraries_with_packs"],
            &report["targets"]
        ],
        [&json!(2), &json!(1), &json!(["gfx1101"])]
    );
    sdk.check(&["--target", "gfx1101"]).exits(2);
    check(&sdk.path("absent"), &[]).fails(&["is not a directory"]);
}

fn a_missing_pack_is_named() {
    let sdk = Sdk::new();
    let outcome = sdk.check(&["--targets", "gfx1100,gfx1102"]).exits(1);
    outcome.prints(&[
        "librocblas.so.5",
        "its kernel pack for gfx1102 is missing",
        ".kpack/blas_lib_gfx1102.kpack",
    ]);
    // As after `cp -r *`.
    fs::remove_dir_all(sdk.path(".kpack")).unwrap();
    sdk.check(&[])
        .exits(1)
        .prints(&["its code is in kernel packs, and the SDK has none"]);
}

fn a_pack_without_the_librarys_code_is_named() {
    for pack in [
        Pack::of(&["lib/librocfft.so#0"], "gfx1100"),
        Pack::of(&KEYS, "gfx1101"),
    ] {
        let sdk = Sdk::new();
        pack.write(sdk.0.path(), "gfx1100");
        sdk.check(&[])
            .exits(1)
            .prints(&["blas_lib_gfx1100.kpack has none of its code for gfx1100"]);
    }
}

fn a_pack_beside_a_link_does_not_count() {
    let (sdk, view) = (Sdk::new(), temp());
    for directory in ["bin", "lib"] {
        symlink(sdk.path(directory), view.path().join(directory)).unwrap();
    }
    check(view.path(), &[])
        .ok()
        .prints(&["with kernel packs: 1"]);
    fs::rename(sdk.path(".kpack"), view.path().join(".kpack")).unwrap();
    check(view.path(), &["--targets", "gfx1100"])
        .exits(1)
        .prints(&["its kernel pack for gfx1100 is missing"]);
}

fn a_library_that_amd_does_not_build_for_a_gpu_needs_no_pack() {
    let sdk = Sdk::new();
    compile_library(
        &sdk.path("lib/libhipsparselt.so.0"),
        &split_source("lib/libhipsparselt.so.0", 1),
        &[],
    );
    sdk.check(&[]).ok().prints(&["with kernel packs: 2"]);
    Pack::of(&KEYS, "gfx942").write(sdk.0.path(), "gfx942");
    sdk.check(&[])
        .exits(1)
        .prints(&["libhipsparselt.so.0", "none of its code for gfx942"]);
}

fn lying_sizes_are_refused() {
    let sdk = Sdk::new();
    let refused = |bytes: Vec<u8>, reason: &str| {
        write(sdk.path(".kpack/blas_lib_gfx1100.kpack"), bytes);
        sdk.check(&[])
            .exits(1)
            .prints(&["cannot read", "blas_lib_gfx1100.kpack", reason]);
    };
    let changed = |change: &dyn Fn(&mut Pack)| {
        let mut pack = Pack::of(&KEYS, "gfx1100");
        change(&mut pack);
        pack.bytes()
    };
    let with_kernel = |field: &str, value: u64| {
        changed(&|pack| pack.table["toc"][KEYS[0]]["gfx1100"][field] = json!(value))
    };
    refused(
        with_kernel("original_size", u64::MAX),
        "claims 18446744073709551615 bytes",
    );
    refused(with_kernel("original_size", 7), "claims 7 bytes, and has");
    refused(with_kernel("ordinal", 2), "is number 2 of 2");
    refused(
        changed(&|pack| pack.table["zstd_size"] = json!(u64::MAX)),
        "bytes of kernels at 64",
    );
    refused(
        changed(&|pack| pack.blob[..4].fill(0xff)),
        "it claims 4294967295 kernels",
    );
    refused(
        changed(&|pack| pack.blob[4..8].fill(0xff)),
        "reaches past the end",
    );
    refused(changed(&|pack| pack.blob[8] = 0), "is no zstd frame");

    let whole = changed(&|_| ());
    refused(whole[..100].to_vec(), "it claims a table at");
    refused(
        whole[..whole.len() - 1].to_vec(),
        "its table cannot be read",
    );
    refused(Vec::new(), "it is cut short");
}

/// The place of the first program header that is a `PT_LOAD` with an offset.
fn later_load_header(library: &[u8]) -> usize {
    const HEADER_BYTES: usize = 56;
    let number = |at: usize| u64::from_le_bytes(library[at..at + 8].try_into().unwrap());
    let mut headers = (0..).map(|index| number(0x20) as usize + index * HEADER_BYTES);
    headers
        .find(|&at| library[at..at + 4] == [1, 0, 0, 0] && number(at + 8) > 0)
        .unwrap()
}

fn a_damaged_library_is_named() {
    let sdk = Sdk::new();
    let whole = fs::read(sdk.rocblas()).unwrap();
    let header = later_load_header(&whole);
    let refused = |bytes: &[u8], reason: &str| {
        write(sdk.rocblas(), bytes);
        sdk.check(&[]).exits(1).prints(&["librocblas.so.5", reason]);
    };

    let mut stripped = whole.clone();
    stripped[header + 8] ^= 0x10;
    refused(&stripped, "is not aligned with its offset");

    let mut patched = whole.clone();
    patched[header] = 6;
    patched[header + 16..header + 24].copy_from_slice(&0xffff_ffff_ffff_b040_u64.to_le_bytes());
    refused(
        &patched,
        "the address that PT_PHDR gives, 0xffffffffffffb040",
    );

    refused(&whole[..whole.len() / 3], "it is cut short");
}

fn a_missing_dependency_is_named() {
    let (sdk, system) = (Sdk::new(), temp());
    let elsewhere =
        |name: &str| fs::rename(sdk.path("lib").join(name), system.path().join(name)).unwrap();
    let check_with_system = || {
        Outcome::of(
            tool()
                .args(["sdk", "check", "--root"])
                .arg(sdk.0.path())
                .env("LD_LIBRARY_PATH", system.path()),
        )
    };
    compile_library(&sdk.path("lib/libhelper.so.1"), "int helper;", &[]);
    compile_library(
        &sdk.path("lib/libamdhip64.so.7"),
        "int hip;",
        &["libhelper.so.1"],
    );
    elsewhere("libhelper.so.1");
    sdk.check(&[]).exits(1).prints(&[
        "libamdhip64.so.7",
        "it needs libhelper.so.1, which is not found",
    ]);
    check_with_system().ok();

    // Another ROCm's would load, and not fit.
    elsewhere("libamdhip64.so.7");
    check_with_system()
        .exits(1)
        .prints(&["it needs libamdhip64.so.7, which is not found"]);
}

fn shards_verify_counts_the_bundles_in_packs() {
    let prefix = temp();
    install(prefix.path());
    compile_library(
        &prefix.path().join("lib/librocblas.so"),
        &split_source(NAME, 2),
        &[],
    );
    Pack::of(&KEYS, "gfx1100").write(prefix.path(), "gfx1100");
    Pack::of(&KEYS[..1], "gfx90a").write(prefix.path(), "gfx90a");
    let verify = |target| {
        Outcome::of(
            tool()
                .args(["shards", "verify"])
                .arg(prefix.path())
                .args(["--targets", target])
                .current_dir("/"),
        )
    };
    verify("gfx1100").ok().prints(&["2/2"]);
    verify("gfx1151")
        .exits(1)
        .prints(&["its kernel pack for gfx1151 is missing"]);
    verify("gfx90a:xnack-")
        .exits(1)
        .prints(&["1 of librocblas.so's 2 bundles"]);
    // A pack for one mode adds to the plain one.
    Pack::of(&KEYS[1..], "gfx90a:xnack-").write(prefix.path(), "gfx90a:xnack-");
    verify("gfx90a:xnack-").ok().prints(&["2/2"]);
}
