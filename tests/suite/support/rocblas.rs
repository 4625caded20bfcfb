//! An installed rocBLAS or hipBLASLt in miniature, written byte by byte from the file formats.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::write;

/// The `e_flags` of a target, as `llvm-readelf` shows them for real code objects.
fn flags(target: &str) -> u32 {
    match target {
        "gfx1100" => 0x41,
        "gfx1101" => 0x46,
        "gfx1151" => 0x4a,
        "gfx90a" => 0x53f,
        "gfx942" => 0x54c,
        "gfx11-generic" => 0x54,
        "gfx12-generic" => 0x59,
        "gfx90a:sramecc+:xnack-" => 0xe3f,
        "gfx90a:xnack+" => 0x73f,
        "gfx90a:xnack-" => 0x63f,
        _ => panic!("no flags for {target}"),
    }
}

/// An ELF file with one named section.
fn elf(machine: u16, flags: u32, name: &str, data: &[u8]) -> Vec<u8> {
    let names = format!("\0{name}\0");
    let table = (64 + data.len() + names.len()).next_multiple_of(8);
    let mut file = b"\x7fELF\x02\x01\x01".to_vec();
    file.resize(16, 0);
    let fields = [
        (3, 2),
        (machine.into(), 2),
        (1, 4),
        (0, 8),
        (0, 8),
        (table as u64, 8),
        (flags.into(), 4),
        (64, 2),
        (0, 2),
        (0, 2),
        (64, 2),
        (3, 2),
        (2, 2),
    ];
    fields
        .iter()
        .for_each(|(value, size): &(u64, usize)| file.extend(&value.to_le_bytes()[..*size]));
    file.extend([data, names.as_bytes()].concat());
    file.resize(table + 64, 0);
    for (name, kind, offset, size) in [(1, 1, 64, data.len()), (0, 3, 64 + data.len(), names.len())]
    {
        file.extend(
            [
                name + (kind << 32),
                0,
                0,
                offset as u64,
                size as u64,
                0,
                1,
                0,
            ]
            .map(u64::to_le_bytes)
            .concat(),
        );
    }
    file
}

pub fn code_object(target: &str) -> Vec<u8> {
    elf(224, flags(target), ".text", target.as_bytes())
}

pub fn bundle(targets: &[&str]) -> Vec<u8> {
    let device = targets.iter().map(|target| {
        (
            format!("hipv4-amdgcn-amd-amdhsa--{target}"),
            code_object(target),
        )
    });
    let entries: Vec<_> = [("host-x86_64-unknown-linux-gnu-".to_owned(), Vec::new())]
        .into_iter()
        .chain(device)
        .collect();
    let (mut header, mut body) = (
        [
            &b"__CLANG_OFFLOAD_BUNDLE__"[..],
            &(entries.len() as u64).to_le_bytes(),
        ]
        .concat(),
        Vec::new(),
    );
    for (id, code) in entries {
        header.extend(
            [512 + body.len(), code.len(), id.len()]
                .map(|number| (number as u64).to_le_bytes())
                .concat(),
        );
        header.extend(id.bytes());
        body.extend(code);
    }
    header.resize(512, 0);
    [header, body].concat()
}

fn deflated(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// A `CCOB` bundle. Version 2 uses zlib here, and the others zstd.
pub fn compressed(plain: &[u8], version: u16) -> Vec<u8> {
    let payload = if version == 2 {
        deflated(plain)
    } else {
        zstd::bulk::compress(plain, 1).unwrap()
    };
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [24 + payload.len(), plain.len()]
            .map(|size| (size as u32).to_le_bytes())
            .concat(),
        _ => [32 + payload.len(), plain.len()]
            .map(|size| (size as u64).to_le_bytes())
            .concat(),
    };
    [
        &b"CCOB"[..],
        &version.to_le_bytes(),
        &u16::from(version != 2).to_le_bytes(),
        &sizes,
        &[0; 8],
        &payload,
    ]
    .concat()
}

pub fn host_library(bundles: &[Vec<u8>]) -> Vec<u8> {
    let padded = |bundle: &Vec<u8>| [bundle.clone(), vec![0; 64 - bundle.len() % 64]].concat();
    elf(
        62,
        0,
        ".hip_fatbin",
        &bundles.iter().flat_map(padded).collect::<Vec<_>>(),
    )
}

fn pack(path: PathBuf, value: &Value) {
    write(path, rmp_serde::to_vec(value).unwrap());
}

/// One processor's files as ROCm 7 names them: the fallback solutions name no target.
pub fn write_tensile(directory: &Path, processor: &str) {
    let solutions =
        |source: bool| json!({ "solutions": [{ "sizeMapping": { "sourceKernel": source } }] });
    let (tuned, fallback) = (
        format!("TensileLibrary_Type_SS_{processor}"),
        "TensileLibrary_Type_SS_fallback",
    );
    let rows = [tuned.as_str(), fallback]
        .map(|name| json!({ "library": { "type": "Placeholder", "value": name } }));
    pack(
        directory.join(format!("TensileLibrary_lazy_{processor}.dat")),
        &json!({ "library": { "rows": rows } }),
    );
    pack(directory.join(format!("{tuned}.dat")), &solutions(false));
    pack(directory.join(format!("{fallback}.dat")), &solutions(true));
    for target in modes_of(processor) {
        write(
            directory.join(format!("{tuned}.co")),
            compressed(&bundle(&[&target]), 3),
        );
        for stem in [format!("{fallback}_"), "Kernels.so-000-".to_owned()] {
            write(
                directory.join(format!("{stem}{}.hsaco", target.replace(':', "-"))),
                code_object(&target),
            );
        }
    }
}

fn modes_of(processor: &str) -> Vec<String> {
    if processor == "gfx90a" {
        vec!["gfx90a:xnack+".into(), "gfx90a:xnack-".into()]
    } else {
        vec![processor.into()]
    }
}

pub const ALL_CODE: &[&str] = &["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100", "gfx1151"];

/// gfx90a and gfx1100 lie flat, and gfx1151 has a directory of its own. Returns the library directory.
pub fn install(prefix: &Path) -> PathBuf {
    let plain = bundle(ALL_CODE);
    write(
        prefix.join("lib/librocblas.so.5.0"),
        host_library(&[
            compressed(&plain, 1),
            plain.clone(),
            compressed(&plain, 2),
            compressed(&plain, 3),
        ]),
    );
    std::os::unix::fs::symlink("librocblas.so.5.0", prefix.join("lib/librocblas.so")).unwrap();
    let library = prefix.join("lib/rocblas/library");
    write_tensile(&library, "gfx90a");
    write_tensile(&library, "gfx1100");
    write_tensile(&library.join("gfx1151"), "gfx1151");
    library
}

/// As ROCm 10 has it, for gfx1100 and gfx1151: no GPU code in the library, and compressed indexes. Returns the library directory.
pub fn install_hipblaslt(prefix: &Path) -> PathBuf {
    write(
        prefix.join("lib/libhipblaslt.so.1"),
        elf(62, 0, ".text", b"host"),
    );
    let library = prefix.join("lib/hipblaslt/library");
    for gpu in ["gfx1100", "gfx1151"] {
        let directory = library.join(gpu);
        write_tensile(&directory, gpu);
        for name in [
            format!("TensileLiteLibrary_lazy_{gpu}_Mapping.dat"),
            format!("hipblasltExtOpLibrary_{gpu}.dat"),
        ] {
            pack(directory.join(name), &json!({ "0": "a" }));
        }
        for name in [
            format!("extop_{gpu}.co"),
            format!("hipblasltTransform_{gpu}.hsaco"),
        ] {
            write(directory.join(name), code_object(gpu));
        }
        let files = Vec::from_iter(
            directory
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().path()),
        );
        for index in files
            .iter()
            .filter(|file| file.extension().unwrap() == "dat")
        {
            write(
                index.with_extension("dat.zlib"),
                deflated(&std::fs::read(index).unwrap()),
            );
            std::fs::remove_file(index).unwrap();
        }
    }
    library
}
