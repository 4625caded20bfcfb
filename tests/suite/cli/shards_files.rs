//! `shards split`, `join` and `verify` on files.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::Strategy;

use crate::support::needs::debian_rocblas;
use crate::support::rocblas::{
    ALL_CODE, bundle, code_object, compressed, host_library, install, install_hipblaslt,
};
use crate::support::seeded::for_all;
use crate::support::{Outcome, assert_has, snapshot, temp, tool, write};

tests! {
    [] => [
        split_and_join_lose_nothing,
        a_clash_stops_the_join_and_leaves_nothing,
        an_output_that_holds_something_else_is_kept,
        a_whole_library_passes,
        a_library_for_the_first_target_only_fails,
        each_missing_or_wrong_file_is_named,
        a_linked_library_does_not_see_the_kernels_beside_the_link,
        generic_code_counts_for_its_family,
        an_output_too_large_for_hydra_gets_a_warning,
        lying_headers_are_errors,
        damaged_files_never_crash,
        hipblaslt_is_checked_through_its_compressed_indexes,
        beside_rocblas_hipblaslt_is_checked_on_request,
    ],
    [DebianRocblas] => [debians_rocblas_and_hipblaslt_pass_and_survive_split_and_join],
}

const TARGETS: &str = "gfx90a,gfx1100,gfx1151";

fn shards(action: &str, paths: &[impl AsRef<OsStr>], out: &Path) -> Outcome {
    Outcome::of(
        tool()
            .args(["shards", action])
            .args(paths)
            .arg("--out")
            .arg(out)
            .current_dir("/"),
    )
}

fn verify(prefix: &Path, targets: &str) -> Outcome {
    Outcome::of(
        tool()
            .args(["shards", "verify"])
            .arg(prefix)
            .args(["--targets", targets])
            .current_dir("/"),
    )
}

fn children(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

/// Splits and joins `library` below `work`, and returns how many shards there were.
fn assert_round_trip(library: &Path, work: &Path) -> usize {
    shards("split", &[library], &work.join("shards")).ok();
    let parts = children(&work.join("shards"));
    shards("join", &parts, &work.join("joined")).ok();
    Outcome::of(
        Command::new("diff")
            .args(["--recursive", "--no-dereference"])
            .arg(library)
            .arg(work.join("joined")),
    )
    .ok();
    parts.len()
}

fn split_and_join_lose_nothing() {
    let (prefix, work) = (temp(), temp());
    let library = install(prefix.path());
    write(library.join("TensileManifest.txt"), "no target");
    fs::create_dir(library.join("empty")).unwrap();
    std::os::unix::fs::symlink(
        "TensileLibrary_lazy_gfx1100.dat",
        library.join("alias_gfx1100.dat"),
    )
    .unwrap();
    assert_eq!(assert_round_trip(&library, work.path()), 3);
    assert_eq!(
        assert_round_trip(&library, work.path()),
        3,
        "running it again changes nothing"
    );

    // Each shard is enough for its own GPU.
    for target in TARGETS.split(',') {
        fs::remove_dir_all(&library).unwrap();
        fs::rename(work.path().join("shards").join(target), &library).unwrap();
        verify(prefix.path(), target).ok();
        verify(prefix.path(), TARGETS).exits(1);
    }
}

fn a_clash_stops_the_join_and_leaves_nothing() {
    let work = temp();
    let [a, b] = ["a", "b"].map(|name| work.path().join(name));
    for (shard, byte) in [(&a, 1), (&b, 2)] {
        write(shard.join("same.dat"), "same");
        write(
            shard.join("TensileLibrary_fallback.dat"),
            [vec![0; 20_000], vec![byte]].concat(),
        );
    }
    write(a.join("x"), "");
    write(b.join("x/y"), "");
    shards("join", &[&a, &b], &work.path().join("out")).fails(&[
        "a/TensileLibrary_fallback.dat and",
        "a/x and",
        "different contents",
    ]);
    shards(
        "join",
        &[&a, &work.path().join("absent")],
        &work.path().join("out"),
    )
    .fails(&["absent is not a directory"]);
    assert_eq!(children(work.path()), [a, b]);
}

fn an_output_that_holds_something_else_is_kept() {
    let (prefix, work) = (temp(), temp());
    let library = install(prefix.path());
    write(work.path().join("out/mine"), "mine");
    let before = (snapshot(prefix.path()), snapshot(work.path()));
    shards("split", &[&library], &work.path().join("out")).fails(&["holds something else"]);
    shards("join", &[&library], &library.join("new/inside")).fails(&["is inside the input"]);
    shards("split", &[work.path()], &prefix.path().join("none")).fails(&["names a GPU target"]);
    assert_eq!((snapshot(prefix.path()), snapshot(work.path())), before);
}

fn a_whole_library_passes() {
    let prefix = temp();
    install(prefix.path());
    verify(prefix.path(), "GFX90A:xnack+ gfx1100;gfx1151")
        .ok()
        .prints(&["gfx90a:xnack+  4/4", "of Hydra's output limit"]);
    let found = Outcome::of(
        tool()
            .args(["shards", "verify", "--json"])
            .arg(prefix.path()),
    )
    .ok()
    .json();
    assert_eq!(
        (
            found["ok"].as_bool(),
            found["targets"].as_array().unwrap().len()
        ),
        (Some(true), 3)
    );
    verify(prefix.path(), "gfx1201").exits(1).prints(&[
        "4 of librocblas.so's 4 bundles",
        "TensileLibrary_lazy_gfx1201.dat is missing",
    ]);
    verify(&prefix.path().join("lib/rocblas"), TARGETS).fails(&["no librocblas.so"]);
}

fn with_host_library(bundles: &[Vec<u8>], targets: &str) -> Outcome {
    let prefix = temp();
    install(prefix.path());
    write(
        prefix.path().join("lib/librocblas.so"),
        host_library(bundles),
    );
    verify(prefix.path(), targets)
}

fn a_library_for_the_first_target_only_fails() {
    let bundles = [bundle(ALL_CODE), compressed(&bundle(&["gfx90a:xnack-"]), 3)];
    with_host_library(&bundles, "gfx90a").ok();
    with_host_library(&bundles, "gfx90a:xnack+").exits(1);
    with_host_library(&bundles, TARGETS)
        .exits(1)
        .prints(&["gfx1151: 1 of librocblas.so's 2 bundles have no code for it"]);
}

fn generic_code_counts_for_its_family() {
    with_host_library(&[bundle(&["gfx11-generic"])], "gfx1100,gfx1151").ok();
    with_host_library(&[bundle(&["gfx11-generic"])], "gfx90a").exits(1);
}

fn each_missing_or_wrong_file_is_named() {
    let prefix = temp();
    let library = install(prefix.path());
    let files = snapshot(&library);
    assert!(!files.is_empty());
    for (path, bytes) in files {
        let (name, file) = (path.to_str().unwrap(), library.join(&path));
        write(&file, &bytes[..bytes.len() - 1]);
        verify(prefix.path(), TARGETS).exits(1).prints(&[name]);
        fs::remove_file(&file).unwrap();
        // No index names the helper kernels.
        if !name.contains("Kernels.so") {
            verify(prefix.path(), TARGETS)
                .exits(1)
                .prints(&[&format!("{name} is missing")]);
        }
        write(&file, bytes);
    }
    let mislabelled = {
        let mut bytes = bundle(&["gfx1100"]);
        bytes[512 + 48] = 0x4a;
        bytes
    };
    for (name, bytes, problem) in [
        (
            "Kernels.so-000-gfx1100.hsaco",
            code_object("gfx1151"),
            "code for gfx1151, not for gfx1100",
        ),
        (
            "Kernels.so-000-gfx90a-xnack+.hsaco",
            code_object("gfx90a:xnack-"),
            "not for gfx90a:xnack+",
        ),
        (
            "TensileLibrary_Type_SS_gfx1100.co",
            compressed(&bundle(&["gfx90a:xnack+"]), 3),
            "code for gfx90a:xnack+, not for gfx1100",
        ),
        (
            "TensileLibrary_Type_SS_gfx1100.co",
            mislabelled,
            "SS_gfx1100.co: it holds code for gfx1151",
        ),
    ] {
        write(library.join(name), bytes);
        verify(prefix.path(), TARGETS).exits(1).prints(&[problem]);
    }
}

fn a_linked_library_does_not_see_the_kernels_beside_the_link() {
    let (prefix, elsewhere) = (temp(), temp());
    install(prefix.path());
    let (file, real) = (
        prefix.path().join("lib/librocblas.so.5.0"),
        elsewhere.path().join("librocblas.so.5.0"),
    );
    fs::rename(&file, &real).unwrap();
    std::os::unix::fs::symlink(real, file).unwrap();
    verify(prefix.path(), TARGETS)
        .exits(1)
        .prints(&["no rocblas/library directory beside"]);
}

fn an_output_too_large_for_hydra_gets_a_warning() {
    let prefix = temp();
    let library = install(prefix.path());
    assert_eq!(verify(prefix.path(), TARGETS).ok().stderr, "");
    fs::File::create(library.join("sparse"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    assert_has(
        &verify(prefix.path(), TARGETS).ok().stderr,
        &["exceed Hydra's limit"],
    );
}

fn lying_headers_are_errors() {
    let (plain, packed) = (bundle(ALL_CODE), compressed(&bundle(ALL_CODE), 3));
    for (bytes, offset, lie, cause) in [
        (&plain, 24, u64::MAX, "entries"),
        (&plain, 32, u64::MAX, "reaches past the end"),
        (&plain, 40, 1 << 40, "reaches past the end"),
        (&plain, 48, 1 << 60, "entry name"),
        (&packed, 4, 9, "unknown version"),
        (&packed, 8, u64::MAX, "claims"),
        (&packed, 8, 0, "claims"),
        (&packed, 16, 1 << 50, "does not hold"),
    ] {
        let mut bytes = bytes.clone();
        bytes[offset..offset + 8].copy_from_slice(&lie.to_le_bytes());
        with_host_library(&[bytes], TARGETS).fails(&["librocblas.so", cause]);
    }
    let prefix = temp();
    let index = install(prefix.path()).join("TensileLibrary_lazy_gfx1100.dat");
    for bytes in [
        vec![0xdd, 0xff, 0xff, 0xff, 0xff],
        vec![0xdb, 0xff, 0xff, 0xff, 0xff],
        vec![0x91; 100_000],
        b"text".to_vec(),
    ] {
        write(&index, bytes);
        verify(prefix.path(), TARGETS)
            .exits(1)
            .prints(&["TensileLibrary_lazy_gfx1100.dat: it is no"]);
    }
}

#[derive(Debug)]
struct Damage {
    offset: usize,
    byte: u8,
}

fn damage_to(path: &Path, length: usize) -> impl Strategy<Value = Vec<Damage>> + use<> {
    // The host library is read first, and would hide the others.
    let is_host_library = path.parent() == Some(Path::new("lib"));
    let one = (0..length, select(&[0, 1, 0x7f, 0xff][..]));
    vec(
        one.prop_map(|(offset, byte)| Damage { offset, byte }),
        if is_host_library { 0..2 } else { 0..4 },
    )
}

fn damaged_files_never_crash() {
    let (prefix, refused) = (temp(), Cell::new(0));
    install(prefix.path());
    let files = snapshot(prefix.path());
    let damage = files
        .iter()
        .map(|(path, bytes)| damage_to(path, bytes.len()));
    for_all(40, Vec::from_iter(damage), |damage| {
        for ((path, original), own) in files.iter().zip(damage) {
            let mut bytes = original.clone();
            own.iter().for_each(|one| bytes[one.offset] = one.byte);
            write(prefix.path().join(path), bytes);
        }
        let outcome = verify(prefix.path(), TARGETS);
        assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.stderr);
        refused.set(refused.get() + usize::from(outcome.code == Some(1)));
    });
    assert!(refused.get() > 0, "no damage was noticed");
}

fn hipblaslt_is_checked_through_its_compressed_indexes() {
    let prefix = temp();
    let library = install_hipblaslt(prefix.path());
    assert_eq!(verify(prefix.path(), "gfx1100,gfx1151").ok().stderr, "");
    assert_eq!(assert_round_trip(&library, temp().path()), 2);

    for (file, says) in [
        (
            "TensileLibrary_Type_SS_gfx1151.dat.zlib",
            "TensileLibrary_Type_SS_gfx1151.dat is missing",
        ),
        (
            "TensileLibrary_Type_SS_gfx1151.co",
            "TensileLibrary_Type_SS_gfx1151.co is missing",
        ),
        (
            "TensileLiteLibrary_lazy_gfx1151_Mapping.dat.zlib",
            "gfx1151_Mapping.dat, which finds",
        ),
        ("TensileLibrary_lazy_gfx1151.dat.zlib", "the Tensile index"),
    ] {
        let path = library.join("gfx1151").join(file);
        let whole = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        assert_has(&verify(prefix.path(), "gfx1151").exits(1).stdout, &[says]);
        write(&path, &whole[..whole.len() - 5]);
        assert_has(&verify(prefix.path(), "gfx1151").exits(1).stdout, &[file]);
        verify(prefix.path(), "gfx1100").ok();
        write(&path, whole);
    }
    fs::remove_file(library.join("gfx1151/extop_gfx1151.co")).unwrap();
    assert_has(
        &verify(prefix.path(), "gfx1151").ok().stderr,
        &["extop_gfx1151.co, which holds softmax"],
    );
}

fn beside_rocblas_hipblaslt_is_checked_on_request() {
    let prefix = temp();
    install(prefix.path());
    let chosen = || {
        Outcome::of(
            tool()
                .args([
                    "shards",
                    "verify",
                    "--library=hipblaslt",
                    "--targets=gfx90a",
                ])
                .arg(prefix.path()),
        )
    };
    chosen().fails(&["there is no libhipblaslt.so under"]);
    install_hipblaslt(prefix.path());
    assert_has(
        &verify(prefix.path(), "gfx90a").ok().stderr,
        &["libhipblaslt.so.1 is not checked; --library hipblaslt"],
    );
    chosen().exits(1);
}

fn debians_rocblas_and_hipblaslt_pass_and_survive_split_and_join() {
    let prefix = debian_rocblas().unwrap();
    for (library, least) in [("rocblas", 14), ("hipblaslt", 8)] {
        let report = Outcome::of(
            tool()
                .args(["shards", "verify", "--json", "--library", library])
                .arg(&prefix),
        )
        .ok()
        .json();
        let targets = report["targets"].as_array().unwrap().len();
        assert!(
            targets >= least && report["warnings"] == serde_json::json!([]),
            "{report}"
        );
        let directory = report["library_dir"].as_str().unwrap();
        assert_eq!(
            assert_round_trip(directory.as_ref(), temp().path()),
            targets
        );
    }
}
