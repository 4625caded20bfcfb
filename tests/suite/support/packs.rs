//! Kernel packs, and libraries that name them, as AMD's splitter lays them out.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::rocblas::code_object;
use super::{Outcome, temp, write};

const BLOB_OFFSET: usize = 64;

/// A pack in parts, so that a test can make one of them lie.
pub struct Pack {
    pub blob: Vec<u8>,
    pub table: Value,
}

impl Pack {
    /// Each key, such as `librocblas.so#0`, gets one kernel for `target`.
    pub fn of(keys: &[&str], target: &str) -> Self {
        let code = code_object(target);
        let frame = zstd::bulk::compress(&code, 3).unwrap();
        let mut blob = (keys.len() as u32).to_le_bytes().to_vec();
        let mut toc = BTreeMap::new();
        for (ordinal, key) in keys.iter().enumerate() {
            blob.extend((frame.len() as u32).to_le_bytes());
            blob.extend(&frame);
            let kernel =
                json!({ "type": "hsaco", "ordinal": ordinal, "original_size": code.len() });
            toc.insert(key, json!({ target: kernel }));
        }
        let table = json!({
            "format_version": 1,
            "group_name": "blas_lib",
            "gfx_arch_family": target,
            "gfx_arches": [target],
            "compression_scheme": "zstd-per-kernel",
            "zstd_offset": BLOB_OFFSET,
            "zstd_size": blob.len(),
            "toc": toc,
        });
        Self { blob, table }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = b"KPAK\x01\0\0\0".to_vec();
        bytes.extend(((BLOB_OFFSET + self.blob.len()) as u64).to_le_bytes());
        bytes.resize(BLOB_OFFSET, 0);
        bytes.extend(&self.blob);
        bytes.extend(rmp_serde::to_vec(&self.table).unwrap());
        bytes
    }

    pub fn write(&self, root: &Path, target: &str) {
        write(
            root.join(format!(".kpack/blas_lib_{target}.kpack")),
            self.bytes(),
        );
    }
}

fn c_section(variable: &str, section: &str, bytes: &[u8]) -> String {
    let numbers = Vec::from_iter(bytes.iter().map(u8::to_string));
    format!(
        "__attribute__((section(\"{section}\"))) const unsigned char {variable}[] = {{{}}};\n",
        numbers.join(",")
    )
}

/// C for a library that asks the packs for `bundles` bundles, under `name`.
pub fn split_source(name: &str, bundles: u64) -> String {
    let marker = json!({ "kpack_search_paths": ["../.kpack/blas_lib_@GFXARCH@.kpack"], "kernel_name": name });
    marked_source(&marker, bundles)
}

pub fn marked_source(marker: &Value, bundles: u64) -> String {
    let mut wrappers = Vec::new();
    for number in 0..bundles {
        wrappers.extend(0x4B50_4948_u32.to_le_bytes());
        wrappers.extend(1_u32.to_le_bytes());
        wrappers.extend([0; 8]);
        wrappers.extend(number.to_le_bytes());
    }
    c_section(
        "marker",
        ".rocm_kpack_ref",
        &rmp_serde::to_vec(marker).unwrap(),
    ) + &c_section("wrappers", ".hipFatBinSegment", &wrappers)
}

/// It finds each of `needed` beside itself.
pub fn compile_library(path: &Path, source: &str, needed: &[&str]) {
    let work = temp();
    write(work.path().join("library.c"), source);
    write(path, "");
    let mut cc = Command::new("cc");
    cc.args([
        "-shared",
        "-fPIC",
        "-Wl,-rpath,$ORIGIN",
        "-Wl,--no-as-needed",
        "-L",
    ])
    .arg(path.parent().unwrap())
    .arg(work.path().join("library.c"))
    .args(needed.iter().map(|name| format!("-l:{name}")))
    .arg("-o")
    .arg(path);
    Outcome::of(&mut cc).ok();
}
